package mapreduce

import (
	"bytes"
	"math/bits"
)

// table is an open-addressing hash table of one bucket's entries in an arena.
type table struct {
	Bucket
	// A slot holds the top half of an entry's hash above the entry's offset, and the hash's top bits
	// choose the slot, so growing never touches the entries.
	slots []uint64
	shift uint
	count int

	slotsPiece extent
	// usualSlots is how many the aggregate needed for its last group. A table that is no longer small takes as many at once.
	usualSlots int

	// Entries lie back to back in chunks of the table's own, so that sorting can stream through them.
	chunks []chunk

	lastUsed int  // the Emitter's tick
	retired  bool // set once the table has been written out for being idle
}

type chunk struct {
	extent
	filled int // an offset in the arena
}

const (
	minSlots = 64
	minChunk = 64
	maxChunk = 8 << 10
	// emptyShift sends every hash to the empty slots of noSlots.
	emptyShift = 63
)

var noSlots = make([]uint64, 2)

func (t *table) clear() {
	*t = table{Bucket: t.Bucket, slots: noSlots, shift: emptyShift, retired: t.retired}
}

// storedSize is a guess, from what entries usually take.
func (t *table) storedSize() int64 { return int64(t.count) * int64(12+3*t.Shape.words) }

func (t *table) home(hash uint64) uint64 { return hash >> (t.shift & 63) }

// growth returns the slots that the table needs before it takes another entry, or 0.
func (t *table) growth() int {
	if 2*t.count < len(t.slots)-2 {
		return 0
	}
	if len(t.slots) >= minRetired {
		return max(2*len(t.slots), t.usualSlots)
	}
	return max(2*len(t.slots), minSlots)
}

func (t *table) grow(a *arena, size int) {
	old, oldPiece := t.slots, t.slotsPiece
	t.slotsPiece, t.shift = a.take(size), uint(65-bits.Len(uint(size)))
	t.slots = a.words[t.slotsPiece.start:t.slotsPiece.end]
	clear(t.slots)
	for _, slot := range old[:compact(old)] {
		t.place(slot)
	}
	a.giveBack(oldPiece)
}

// compact moves the slots in use to the front, with no branch to mispredict, and returns their number.
func compact(slots []uint64) (n int) {
	if &slots[0] == &noSlots[0] {
		return 0
	}
	for _, slot := range slots {
		slots[n] = slot
		n += int(min(slot, 1))
	}
	return n
}

func (t *table) place(slot uint64) {
	slots := t.slots
	mask := uint64(len(slots) - 1)
	i := t.home(slot)
	for slots[i] != 0 {
		i = (i + 1) & mask
	}
	slots[i] = slot
}

// candidate returns the offset of an entry with the same top half of a hash, or 0. To do without
// branches it looks at only the first three slots, where nearly every entry is.
func (t *table) candidate(hash uint64) uint32 {
	slots := t.slots
	home, mask := t.home(hash), uint64(len(slots)-1)
	hash &^= 1<<32 - 1
	nearest := min(slots[home]^hash, slots[(home+1)&mask]^hash, slots[(home+2)&mask]^hash)
	if nearest>>32 != 0 {
		nearest = 0
	}
	return uint32(nearest)
}

// find returns the slot of an emit's entry, or else the free one where that belongs.
func (t *table) find(words []uint64, m *emit) *uint64 {
	slots, hash := t.slots, m.hash
	i, mask := t.home(hash), uint64(len(slots)-1)
	// The first slots of other entries are passed by arithmetic, which the compiler does not turn into branches.
	other := func(slot uint64) uint64 { return (slot | -slot) & -((slot ^ hash) >> 32) >> 63 }
	first := other(slots[i])
	second := first & other(slots[(i+1)&mask])
	for i += first + second + second&other(slots[(i+2)&mask]); ; i++ {
		slot := &slots[i&mask]
		if *slot == 0 {
			return slot
		}
		if (*slot^hash)>>32 == 0 {
			if head := bytesOf(m.head()); bytes.HasPrefix(bytesOf(words[uint32(*slot):]), head) {
				return slot
			}
		}
	}
}

// chunkFor returns the size of the chunk that the table needs before it takes an entry of so many words, or 0.
func (t *table) chunkFor(words int) int {
	if n := len(t.chunks); n > 0 && t.chunks[n-1].filled+words <= t.chunks[n-1].end {
		return 0
	}
	return 1 << bits.Len(uint(max(words, min(t.count, maxChunk), minChunk)-1))
}
