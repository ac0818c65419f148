package query

import (
	"iter"
	"unsafe"
)

const (
	wordBytes     = 8
	minChunkWords = 32
	offsetBits    = 13 // of an entry's place in its chunk
	maxChunkWords = 1 << offsetBits
	// quickSlots is the size up to which a table grows fourfold: rehashing costs more than the room does.
	quickSlots = 32 << 10
)

// keyTable gives each distinct key some cells of 64 bits. It holds no pointers a key, which would cost a map
// of a million keys most of its time in the allocator and the collector.
type keyTable struct {
	memory *arena
	cells  int       // a key
	slots  []int64   // open addressing: 32 bits of hash, then the entry's chunk (from 1) and offset
	chunks [][]int64 // of entries, which never move: the key's length, the cells, and the key
	spare  []int64   // outgrown slots, to make chunks of
	count  int
}

func (t *keyTable) at(slot int64) []int64 {
	return t.chunks[uint32(slot)>>offsetBits-1][slot&(maxChunkWords-1):]
}

func (t *keyTable) keyOf(entry []int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(entry[1+t.cells:]))), entry[0])
}

func (t *keyTable) entryWords(keyBytes int) int {
	return 1 + t.cells + (keyBytes+wordBytes-1)/wordBytes
}

// reserve makes room for more keys. It must come before expect and find.
func (t *keyTable) reserve(more int) {
	size := max(len(t.slots), 8)
	for (t.count+more)*8 > size*5 {
		if size *= 2; size < quickSlots {
			size *= 2
		}
	}
	if size == len(t.slots) {
		return
	}
	used := 0
	for _, slot := range t.slots { // packed first, without a branch that would go either way
		t.slots[used] = slot
		used += oneIf(slot != 0)
	}
	slots, mask := t.memory.take(size), uint32(size-1)
	for _, slot := range t.slots[:used] {
		i := uint32(slot>>32) & mask
		for slots[i] != 0 {
			i = (i + 1) & mask
		}
		slots[i] = slot
	}
	t.slots, t.spare = slots, t.slots
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// expect starts loading what find will need: the slot of a later key, and the entry of a sooner one, whose slot has come.
func (t *keyTable) expect(later, sooner uint32) {
	if t.count == 0 {
		return
	}
	mask, likely := uint32(len(t.slots)-1), int64(1<<offsetBits) // the first entry, for want of a better
	home, next := t.slots[sooner&mask], t.slots[(sooner+1)&mask]
	likely ^= (likely ^ next) & maskIfHas(next, sooner)
	likely ^= (likely ^ home) & maskIfHas(home, sooner)
	prefetch(&t.slots[later&mask], &t.at(likely)[0])
}

// maskIfHas is all ones if a slot holds a hash, and otherwise zero.
func maskIfHas(slot int64, hash uint32) int64 {
	return -int64(oneIf(uint32(slot>>32) == hash) & oneIf(slot != 0))
}

// find returns key's cells. Those of a key that it has just added hold anything.
func (t *keyTable) find(key []byte, hash uint32) (cells []int64, added bool) {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := t.slots[i]
		if slot == 0 {
			place, cells := t.add(key)
			t.slots[i] = int64(hash)<<32 | place
			return cells, true
		}
		if uint32(slot>>32) == hash {
			if entry := t.at(slot); string(t.keyOf(entry)) == string(key) {
				return entry[1 : 1+t.cells], false
			}
		}
	}
}

func (t *keyTable) add(key []byte) (place int64, cells []int64) {
	size, last := t.entryWords(len(key)), len(t.chunks)-1
	if last < 0 || len(t.chunks[last])+size > cap(t.chunks[last]) {
		last++
		t.chunks = append(t.chunks, t.newChunk(max(size, min(minChunkWords<<min(last, offsetBits), maxChunkWords))))
	}
	chunk := &t.chunks[last]
	offset := len(*chunk)
	*chunk = (*chunk)[:offset+size]
	entry := (*chunk)[offset:]
	entry[0] = int64(len(key))
	copy(t.keyOf(entry), key)
	t.count++
	return int64(last+1)<<offsetBits | int64(offset), entry[1 : 1+t.cells]
}

func (t *keyTable) newChunk(words int) []int64 {
	if words > len(t.spare) {
		return t.memory.take(words)[:0]
	}
	chunk := t.spare[:0:words]
	t.spare = t.spare[words:]
	return chunk
}

// entries yields each key and its cells.
func (t *keyTable) entries() iter.Seq2[[]byte, []int64] {
	return func(yield func([]byte, []int64) bool) {
		for _, chunk := range t.chunks {
			for ; len(chunk) > 0; chunk = chunk[t.entryWords(int(chunk[0])):] {
				if !yield(t.keyOf(chunk), chunk[1:1+t.cells]) {
					return
				}
			}
		}
	}
}
