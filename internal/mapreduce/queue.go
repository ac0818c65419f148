package mapreduce

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"

	"logmill/internal/prefetch"
)

// A lookup misses the cache twice: at its slot, and then at its entry. So an aggregate's emits move
// through three stages in batches, and each stage prefetches for the next while mapping goes on.
// Keys of up to shortKey bytes are handled as a fixed number of words, since a branch on their length
// would be mispredicted more often than not.
const (
	batchSize = 32 // a bit each in a uint32
	shortKey  = 56
)

// queue holds one aggregate's emits that are not yet in their tables.
type queue struct {
	filling, hashed, probed *batch
	shape                   *Shape
	group                   Group
	usualSlots              int    // for its new tables
	table                   *table // the last used: logs run in time order, so the group seldom changes
}

type batch struct {
	n      int
	emits  [batchSize]emit
	values []uint64
}

type emit struct {
	short     [1 + shortKey/8]uint64 // an entry's head; the length is here for a long key too
	long      []uint64
	table     *table
	hash      uint64
	candidate uint32 // the offset of an entry with the same hash, or 0
}

func newQueue(shape *Shape) *queue {
	newBatch := func() *batch { return &batch{values: make([]uint64, batchSize*shape.words)} }
	return &queue{filling: newBatch(), hashed: newBatch(), probed: newBatch(), shape: shape}
}

// setKey copies a key, and hashes it if it is long.
func (m *emit) setKey(key Key) {
	m.short[0] = uint64(len(key))
	if len(key) <= shortKey {
		copy(bytesOf(m.short[1:]), key)
		return
	}
	head := headWords(m.short[0])
	m.long = slices.Grow(m.long[:0], head)[:head]
	m.long[0], m.long[head-1] = m.short[0], 0
	copy(bytesOf(m.long[1:]), key)
	m.hash = hashLong(m.long)
}

// head returns the words that the emit's entry starts with, once it has been hashed.
func (m *emit) head() []uint64 {
	if m.short[0] > shortKey {
		return m.long
	}
	return m.short[:headWords(m.short[0])]
}

// keyMasks holds for each length of a short key the bits of an entry's first words that belong to its head.
var keyMasks = func() (masks [64][8]uint64) {
	for length := range shortKey + 1 {
		var ones [shortKey]byte
		for i := range length {
			ones[i] = 0xff
		}
		masks[length][0] = ^uint64(0)
		for word := range shortKey / 8 {
			masks[length][1+word] = binary.NativeEndian.Uint64(ones[8*word:])
		}
	}
	return masks
}()

// secrets differ in each process, so that no log can be written to make keys collide.
var secrets = func() (s [8]uint64) {
	for i := range s {
		s[i] = rand.Uint64()
	}
	return s
}()

// spread carries every bit of a hash into its top half.
const spread = 0x9E3779B97F4A7C15

func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func hashLong(head []uint64) uint64 {
	hash := secrets[0]
	for ; len(head) >= 2; head = head[2:] {
		hash = fold(head[0]^hash, head[1]^secrets[1])
	}
	if len(head) == 1 {
		hash ^= head[0]
	}
	return hash * spread
}

// hashKeysPortable is the first stage: it clears what follows each short key, and hashes it.
func (b *batch) hashKeysPortable() {
	var slots [2 * batchSize]uintptr
	for i := range b.emits[:b.n] {
		m := &b.emits[i]
		if w := &m.short; w[0] <= shortKey {
			mask := &keyMasks[w[0]%64]
			w1, w2, w3, w4, w5, w6, w7 := w[1]&mask[1], w[2]&mask[2], w[3]&mask[3], w[4]&mask[4], w[5]&mask[5], w[6]&mask[6], w[7]&mask[7]
			w[1], w[2], w[3], w[4], w[5], w[6], w[7] = w1, w2, w3, w4, w5, w6, w7
			m.hash = spread * (fold(w[0]^secrets[0], w1^secrets[1]) ^ fold(w2^secrets[2], w3^secrets[3]) ^
				fold(w4^secrets[4], w5^secrets[5]) ^ fold(w6^secrets[6], w7^secrets[7]))
		}
		slots[2*i] = prefetch.Address(&m.table.slots[m.table.home(m.hash)])
		slots[2*i+1] = slots[2*i] + 16
	}
	prefetch.Lines(slots[:2*b.n])
}

// findCandidates is the second stage.
func (b *batch) findCandidates(words []uint64) {
	var entries [2 * batchSize]uintptr
	base, last := prefetch.Address(&words[0]), uintptr(len(b.values)/batchSize*8+15)
	for i := range b.emits[:b.n] {
		m := &b.emits[i]
		m.candidate = m.table.candidate(m.hash)
		entries[2*i] = base + 8*uintptr(m.candidate)
		entries[2*i+1] = entries[2*i] + uintptr(m.short[0])&^7 + last
	}
	prefetch.Lines(entries[:2*b.n])
}

// checkCandidatesPortable returns a bit for each short key whose candidate is its entry, as offset 0 never is.
func (b *batch) checkCandidatesPortable(words []uint64) (confirmed uint32) {
	for i := range b.emits[:b.n] {
		m := &b.emits[i]
		w := &m.short
		if w[0] > shortKey {
			continue
		}
		e, mask := (*[8]uint64)(words[m.candidate:]), &keyMasks[w[0]%64]
		differing := e[0] ^ w[0] | (e[1]&mask[1] ^ w[1]) | (e[2]&mask[2] ^ w[2]) | (e[3]&mask[3] ^ w[3]) |
			(e[4]&mask[4] ^ w[4]) | (e[5]&mask[5] ^ w[5]) | (e[6]&mask[6] ^ w[6]) | (e[7]&mask[7] ^ w[7])
		confirmed |= uint32(1-min(differing, 1)) << (i % batchSize)
	}
	return confirmed
}
