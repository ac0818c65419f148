package requests

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"logmill/internal/mapreduce"
	"logmill/internal/prefetch"
	"logmill/internal/texthash"
)

// slot is a text's number, and 95 bits of hash that stand for the text. Comparing the texts themselves would cost two
// more trips to memory.
type slot struct {
	high   uint64 // odd, so that zero means free; its top bits choose the slot
	low    uint32
	number int32
}

func slotFor(hash texthash.Hash) slot { return slot{high: hash.High | 1, low: uint32(hash.Low >> 32)} }

// hashes numbers hashes from 0.
type hashes struct {
	slots []slot
	shift uint
	count int
}

const (
	firstSlots = 16
	// entryBytes is about what a text takes in slots, which are from a quarter to half full.
	entryBytes = 48
)

func (h *hashes) reset() {
	if h.slots == nil {
		h.moveTo(make([]slot, firstSlots))
	}
	clear(h.slots)
	h.count = 0
}

// home returns the address of a hash's first slot.
func (h *hashes) home(hash texthash.Hash) uintptr {
	return prefetch.Address(&h.slots[hash.High>>(h.shift&63)])
}

// glance gives each hash the number in its first slot, which is mostly right, and returns the places of those for which
// it is not. The loop has no branch to mispredict.
func (h *hashes) glance(wanted []texthash.Hash, g *glance) (missed []uint8) {
	n := 0
	for i, hash := range wanted {
		w := slotFor(hash)
		s := &h.slots[w.high>>(h.shift&63)]
		g.numbers[i%batchRows], g.missed[n%batchRows] = s.number, uint8(i)
		n += int(min(s.high^w.high|uint64(s.low^w.low), 1))
	}
	return g.missed[:n]
}

type glance struct {
	numbers [batchRows]int32
	missed  [batchRows]uint8
}

// find returns the slot with the wanted hash, or else the free one where that belongs.
func (h *hashes) find(wanted slot) *slot {
	mask := uint64(len(h.slots) - 1)
	for i := wanted.high >> (h.shift & 63); ; i++ {
		if s := &h.slots[i&mask]; s.high == wanted.high && s.low == wanted.low || s.high == 0 {
			return s
		}
	}
}

// add gives the next number to a hash, in the free slot that find returned.
func (h *hashes) add(free *slot, wanted slot) int32 {
	wanted.number = int32(h.count)
	*free = wanted
	h.count++
	if 2*h.count > len(h.slots) {
		h.moveTo(make([]slot, 2*len(h.slots)))
	}
	return wanted.number
}

func (h *hashes) inherit(done *hashes) {
	if larger := done.slots; len(larger) > len(h.slots) {
		done.slots, done.shift = h.slots, h.shift
		h.moveTo(larger)
	}
}

func (h *hashes) moveTo(slots []slot) {
	old := h.slots
	h.slots, h.shift = slots, uint(65-bits.Len(uint(len(slots))))
	clear(h.slots) // even fresh ones, since a page that is read before it is written faults twice
	for _, s := range old {
		if s.high != 0 {
			*h.find(s) = s
		}
	}
}

// numbering is a Dictionary that is being made. Texts are mended just as the tables' keys are.
type numbering struct {
	Dictionary
	hashes hashes
}

func (n *numbering) reset() {
	n.page, n.starts = n.page[:0], append(n.starts[:0], 0)
	n.hashes.reset()
}

func (n *numbering) number(text []byte) int32 { return n.numberHashed(text, texthash.Of(text)) }

// likelyFirst is number for a column that mostly has one text.
func (n *numbering) likelyFirst(text []byte) int32 {
	if len(n.starts) > 1 && int(n.starts[1]) == lengthBytes+len(text) && (len(text) == 0 || string(n.At(0)) == string(text)) {
		return 0
	}
	return n.number(text)
}

func (n *numbering) numberHashed(text []byte, hash texthash.Hash) int32 {
	wanted := slotFor(hash)
	s := n.hashes.find(wanted)
	switch {
	case s.high != 0:
		return s.number
	case needsMending(text):
		return n.number([]byte(mapreduce.Mend(text)))
	}
	n.Append(text)
	return n.hashes.add(s, wanted)
}

func needsMending(text []byte) bool { return !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 }

// size is about how many bytes the texts so far need, with their slots.
func (n *numbering) size() int { return len(n.page) + 4*len(n.starts) + entryBytes*n.hashes.count }
