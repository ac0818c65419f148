package mapreduce

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

type extremes struct{ Count, Least int64 }

var testCounts = NewAggregate("counts", func(into, from *extremes) {
	*into = extremes{into.Count + from.Count, min(into.Least, from.Least)}
})

var testAggregates = []AnyAggregate{testCounts}

// randomKey favours what a radix sort finds hard: long shared prefixes, and keys that differ only in length.
func randomKey(random *rand.Rand) []byte {
	key := []byte(strings.Repeat("prefix/", []int{0, 1, 3, 7, 8, 12}[random.IntN(6)]))
	for range random.IntN(7) {
		key = append(key, "\x00\x00ab\xff"[random.IntN(5)])
	}
	return key
}

func entriesOf(t *testing.T, group Group, from Sources, state io.Writer) (entries []string) {
	t.Helper()
	err := Reduce(t.Context(), testAggregates, group, from, state, func(in *Reduction) error {
		for key, value := range testCounts.All(in) {
			entries = append(entries, fmt.Sprintf("%q %v", key.Rest(), value))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func storedIn(state []byte) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(state)), nil }
}

func TestMergingEqualsAMapWhateverTheBudget(t *testing.T) {
	for seed, memory := range []int64{0, 2 << 10, 64 << 10, 64 << 20} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		tempDir := t.TempDir()
		model, states := [2]map[string]extremes{{}, {}}, [2][]byte{}
		for range 3 { // each round merges with the state of those before
			shuffle := NewShuffle(tempDir)
			for range 3 {
				out, err := shuffle.NewEmitter(memory)
				if err != nil {
					t.Fatal(err)
				}
				for range min(300+int(memory), 20000) {
					group, key, value := random.IntN(2), randomKey(random), extremes{1, random.Int64() - 1<<62}
					testCounts.Emit(out, Group(group), out.Key().Rest(key), value)
					if old, ok := model[group][string(key)]; ok {
						value = extremes{old.Count + 1, min(old.Least, value.Least)}
					}
					model[group][string(key)] = value
				}
				if err := out.Close(); err != nil {
					t.Fatal(err)
				}
			}
			for group := range model {
				var want []string
				for _, key := range slices.Sorted(maps.Keys(model[group])) {
					want = append(want, fmt.Sprintf("%q %v", key, model[group][key]))
				}
				var state bytes.Buffer
				got := entriesOf(t, Group(group), Sources{Fresh: []*Shuffle{shuffle}, Stored: storedIn(states[group])}, &state)
				if !slices.Equal(got, want) {
					t.Fatalf("with %d bytes: %d entries, want %d, or they differ", memory, len(got), len(want))
				}
				states[group] = state.Bytes()
			}
			shuffle.Close()
		}
		if left, _ := os.ReadDir(tempDir); len(left) > 0 {
			t.Errorf("%s is left behind", left[0].Name())
		}
	}
}

func shuffleOf(t *testing.T, keys ...string) *Shuffle {
	t.Helper()
	recorder := NewRecorder()
	for _, key := range keys {
		testCounts.Emit(recorder.Emitter, 0, recorder.Key().Rest([]byte(key)), extremes{1, 7})
	}
	shuffle := NewShuffle(t.TempDir())
	t.Cleanup(shuffle.Close)
	out, err := shuffle.NewEmitter(1 << 20)
	shapes, _ := Shapes(testAggregates)
	for _, record := range recorder.Take() {
		err = errors.Join(err, out.Replay(record, shapes))
	}
	if err = errors.Join(err, out.Close()); err != nil {
		t.Fatal(err)
	}
	return shuffle
}

func TestStateHoldsUnreadEntriesButNoProvisionalOnes(t *testing.T) {
	from := Sources{Fresh: []*Shuffle{shuffleOf(t, "a", "b")}, Provisional: []*Shuffle{shuffleOf(t, "b", "c")}}
	if got, want := entriesOf(t, 0, from, nil), []string{`"a" {1 7}`, `"b" {2 7}`, `"c" {1 7}`}; !slices.Equal(got, want) {
		t.Errorf("finish saw %q", got)
	}
	var state bytes.Buffer
	if err := Reduce(t.Context(), testAggregates, 0, from, &state, func(*Reduction) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if got, want := entriesOf(t, 0, Sources{Stored: storedIn(state.Bytes())}, nil), []string{`"a" {1 7}`, `"b" {1 7}`}; !slices.Equal(got, want) {
		t.Errorf("the state holds %q", got)
	}
}

func TestMistakesInAJobAreErrors(t *testing.T) {
	if _, err := Shapes([]AnyAggregate{NewAggregate("text", func(_, _ *string) {})}); err == nil {
		t.Error("a value with a pointer was accepted")
	}
	if _, err := Shapes([]AnyAggregate{testCounts, NewAggregate("counts", Sum)}); err == nil {
		t.Error("a name was accepted twice")
	}
	err := Reduce(t.Context(), nil, 0, Sources{}, nil, func(in *Reduction) error {
		for range testCounts.All(in) {
			t.Error("an entry came from nowhere")
		}
		return nil
	})
	if err == nil {
		t.Error("an unlisted aggregate was read")
	}
}

func TestSpillFailureIsReported(t *testing.T) {
	shuffle := NewShuffle("/no/such/folder")
	defer shuffle.Close()
	out, _ := shuffle.NewEmitter(0)
	for i := range 100 {
		testCounts.Emit(out, 0, out.Key().Int(int64(i)), extremes{})
	}
	if err := out.Close(); err == nil || !strings.Contains(err.Error(), "/no/such/folder") {
		t.Errorf("got %v", err)
	}
}

func FuzzStoredRun(f *testing.F) {
	f.Add([]byte("\x06counts\x05\x01\x03a\x05\x1d"))
	f.Fuzz(func(t *testing.T, data []byte) {
		cursor := StoredRun(&testCounts.Shape, storedIn(data))()
		entries := 0
		for _, value := cursor.Next(); value != nil; _, value = cursor.Next() {
			entries++
		}
		if _ = cursor.Close(); entries > len(data)/4 {
			t.Fatalf("%d entries from %d bytes", entries, len(data))
		}
	})
}

func TestDivideMakesEvenAdjoiningPieces(t *testing.T) {
	got := Divide([]Split{{Divisible: true, Start: 5, End: 15, Bytes: 10}, {Input: 1, End: 99, Bytes: 50}}, 4)
	want := []Split{{Divisible: true, Start: 5, End: 8, Bytes: 3}, {Divisible: true, Start: 8, End: 11, Bytes: 3},
		{Divisible: true, Start: 11, End: 15, Bytes: 4}, {Input: 1, End: 99, Bytes: 50}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestIdleTablesAreRetiredAndMayComeBack(t *testing.T) {
	for _, tempDir := range []string{t.TempDir(), "/no/such/folder"} {
		shuffle := NewShuffle(tempDir)
		defer shuffle.Close()
		out, err := shuffle.NewEmitter(64 << 20)
		const groups = 6
		var used []int
		for round := range 2 * groups {
			for i := range 2 * minRetired {
				testCounts.Emit(out, Group(round%groups), out.Key().Int(int64(i)), extremes{1, int64(round)})
			}
			for range 2 * idleTicks {
				err = errors.Join(err, out.Tick())
			}
			used = append(used, out.arena.used)
		}
		if err = errors.Join(err, out.Close()); err != nil {
			t.Fatal(err)
		}
		if reused := used[groups-1] == used[2]; reused != (out.spills != nil) {
			t.Errorf("in %s the arena grew as %v", tempDir, used)
		}
		for group := range Group(groups) {
			entries := entriesOf(t, group, Sources{Fresh: []*Shuffle{shuffle}}, nil)
			if len(entries) != 2*minRetired || entries[1] != fmt.Sprintf(`"\x81\x01" {2 %d}`, group) {
				t.Errorf("group %d has %d entries, such as %s", group, len(entries), entries[1])
			}
		}
	}
}

func TestHandLendsAWholeGroupAndReusesItsMemory(t *testing.T) {
	shuffle := NewShuffle(t.TempDir())
	defer shuffle.Close()
	out, err := shuffle.NewEmitter(64 << 20)
	var used []int
	for group := range Group(5) {
		for round := range 2 {
			for i := range 2 * minRetired {
				testCounts.Emit(out, group, out.Key().Int(int64(i)), extremes{1, 7})
			}
			if round == 0 && group%2 == 0 {
				out.Leave(group) // so that half of it lies on disk
			}
		}
		err = errors.Join(err, out.Hand(group, []AnyAggregate{testCounts}, func(whole *Shuffle) error {
			if entries := entriesOf(t, group, Sources{Fresh: []*Shuffle{whole}}, nil); len(entries) != 2*minRetired || entries[1] != `"\x81\x01" {2 7}` {
				t.Errorf("group %d has %d entries, such as %s", group, len(entries), entries[1])
			}
			return nil
		}))
		used = append(used, out.arena.used)
	}
	if err = errors.Join(err, out.Close()); err != nil {
		t.Fatal(err)
	}
	if left := shuffle.Buckets(); len(left) > 0 || used[4] != used[2] {
		t.Errorf("%d buckets are left, and the arena grew as %v", len(left), used)
	}
}
