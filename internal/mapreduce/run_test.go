package mapreduce

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"
)

// boundaries returns the least and greatest number of each length in bits.
func boundaries() (numbers []uint64) {
	for shift := range 64 {
		numbers = append(numbers, 1<<shift-1, 1<<shift)
	}
	return append(numbers, math.MaxUint64)
}

func TestNumbersTakeSevenBitsAByteWhateverFollowsThem(t *testing.T) {
	for _, n := range boundaries() {
		var room [maxNumber]byte
		size := putNumber(room[:], 0, n)
		if want := min((bits.Len64(n|1)+6)/7, maxNumber); size != want {
			t.Errorf("%#x takes %d bytes, want %d", n, size, want)
		}
		copy(room[size:], bytes.Repeat([]byte{0xff}, maxNumber))
		if got, read := number(&room); got != n || read != size {
			t.Errorf("%#x in %d bytes comes back as %#x in %d", n, size, got, read)
		}
	}
}

func TestAStoredRunKeepsKeysAndValuesOfEverySize(t *testing.T) {
	var keys []string
	for _, shared := range []int{0, 7, 8, 9, 127, 128, 1<<14 - 1, 1 << 14} {
		for i, fresh := range []int{0, 1, 127, 128, 1 << 14, 2 * runBlockBytes} {
			keys = append(keys, strings.Repeat("z", shared)+strings.Repeat(string(rune('a'+i)), fresh))
		}
	}
	slices.Sort(keys)
	numbers := boundaries()
	valueAt := func(i int) []uint64 { return []uint64{numbers[i], -numbers[i]} }
	for len(keys) < len(numbers) {
		keys = append(keys, keys[len(keys)-1][:1]+strings.Repeat("~", len(keys)))
	}

	var stored bytes.Buffer
	writer := NewRunWriter(&stored, &testCounts.Shape)
	for i, key := range keys {
		writer.Add([]byte(key), valueAt(i))
	}
	if err := writer.Flush(); err != nil {
		t.Fatal(err)
	}
	cursor := StoredRun(&testCounts.Shape, storedIn(stored.Bytes()))()
	for i, want := range keys {
		if key, value := cursor.Next(); string(key) != want || !slices.Equal(value, valueAt(i)) {
			t.Fatalf("entry %d has a key of %d bytes and %x, want %d and %x", i, len(key), value, len(want), valueAt(i))
		}
	}
	if _, value := cursor.Next(); value != nil || cursor.Close() != nil {
		t.Errorf("the run does not end cleanly")
	}
}

func TestAnEntryThatIsCutOffIsDamage(t *testing.T) {
	writer := NewRunWriter(nil, &testCounts.Shape)
	writer.Add([]byte("key"), []uint64{1 << 62, 1 << 20})
	for size := 1; size < len(writer.entries); size++ {
		block := append([]byte("\x06counts"), byte(size))
		cursor := StoredRun(&testCounts.Shape, storedIn(append(block, writer.entries[:size]...)))()
		if _, value := cursor.Next(); value != nil || !errors.Is(cursor.Close(), errDamagedRun) {
			t.Errorf("%d of an entry's %d bytes are not refused", size, len(writer.entries))
		}
	}
}
