package crawler

import (
	"encoding/binary"
	"slices"

	"logmill/internal/swar"
)

// maxAgentLength is how much of an agent is read. Real ones stay under 600 bytes.
const maxAgentLength = 2048

// foldedAgent is an agent as it is compared, and what one quick pass over it tells.
type foldedAgent struct {
	text []byte
	// buffer holds the text between two edges. What follows is read, but changes no answer.
	buffer [1 + maxAgentLength + 64]byte
	// starts has a bit for each position at which a pattern may start, and may have some just past the end.
	starts [maxAgentLength / 64]uint64
	// mayHoldAddress is true at least of text that has "@", ":/", "w." or a dot before a letter.
	mayHoldAddress bool
}

// edge is a byte that folding leaves in no text.
const edge = '+'

// wordAt returns the eight bytes at a position in the text.
func (a *foldedAgent) wordAt(i int) uint64 {
	i &= maxAgentLength - 1 // spares a bounds check
	return binary.LittleEndian.Uint64(a.buffer[1+i : 9+i])
}

func (a *foldedAgent) setPortable(agent []byte) {
	a.text = appendFolded(a.buffer[1:1], agent)
	a.buffer[0], a.buffer[1+len(agent)] = edge, edge
}

// appendFolded appends text as it is compared: in lower case, and with a space for a plus, as IIS writes one.
func appendFolded(dst, text []byte) []byte {
	at := len(dst)
	dst = append(slices.Grow(dst, len(text)+8), text...)
	for rest := dst[at : len(dst)+7]; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		capitals, pluses := swar.Within(word, 'A', 'Z'), swar.Within(word, '+', '+')
		binary.LittleEndian.PutUint64(rest, word|capitals>>2^pluses>>7*('+'^' '))
	}
	return dst
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }
func isDigit(b byte) bool  { return b-'0' < 10 }

const (
	filterBits = 13
	// slotFactor ends in a zero byte, so that a product leaves out the fourth byte of a window.
	slotFactor = 0x3779B100
)

// filter rules out most positions with no branch. Under a hash of a pattern's first three bytes, it has a bit for
// the fourth.
type filter [1 << filterBits]uint32

func slotOf(window uint64) uint32 { return uint32(window) * slotFactor >> (32 - filterBits) }

func (f *filter) add(prefix uint64, length int) {
	f[slotOf(prefix)] |= 1 << (prefix >> 24 & 31)
	if length < 4 {
		f[slotOf(prefix)] = 1<<32 - 1
	}
}

// siftPortable sets a's starts, as far as the text goes, and mayHoldAddress.
func (f *filter) siftPortable(a *foldedAgent) {
	for from := 0; from < len(a.text); from += 64 {
		var starts uint64
		for at := min(len(a.text)-1, from+63) &^ 3; at >= from; at -= 4 {
			word := a.wordAt(at)
			starts = 16*starts + f.bit(word) + 2*f.bit(word>>8) + 4*(f.bit(word>>16)+2*f.bit(word>>24))
		}
		a.starts[from/64] = starts
	}
	a.mayHoldAddress = true // to find out would cost about what it saves
}

func (f *filter) bit(window uint64) uint64 {
	return uint64(f[slotOf(window)] >> (window >> 24 & 31) & 1)
}
