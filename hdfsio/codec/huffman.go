package codec

import "math/bits"

// A symbol packs what a Huffman code stands for: the code's length in its low byte, how many extra bits
// follow in the next four bits, then flags, and a value in the top half. Zero is no symbol.
type symbol uint32

const (
	literalFlag symbol = 1 << 15
	endFlag     symbol = 1 << 14
	matchFlag   symbol = 1 << 13 // a length or a distance

	maxCodeBits = 15
	tableBits   = 10
)

func (s symbol) codeBits() uint  { return uint(s & 63) }
func (s symbol) extraBits() uint { return uint(s >> 8 & 15) }
func (s symbol) value() int      { return int(s >> 16) }

// The alphabets of RFC 1951, section 3.2.5. Their last two symbols have no meaning.
var lengthAlphabet, distanceAlphabet = func() (lengths [288]symbol, distances [32]symbol) {
	for i := range 256 {
		lengths[i] = symbol(i)<<16 | literalFlag
	}
	ranges := func(symbols []symbol, base, perWidth int) {
		for i := range symbols {
			extra := max(i/perWidth-1, 0)
			symbols[i] = symbol(base)<<16 | matchFlag | symbol(extra)<<8
			base += 1 << extra
		}
	}
	ranges(lengths[257:285], 3, 4)
	ranges(distances[:30], 1, 2)
	lengths[256], lengths[285] = endFlag, 258<<16|matchFlag
	return lengths, distances
}()

// huffman decodes one canonical code.
type huffman struct {
	table  [1 << tableBits]symbol // by the next bits, for the codes that fit
	counts [maxCodeBits + 1]int   // of the codes of each length
	sorted [288]symbol            // by code
}

// build sets up the code with the given length for each symbol, and reports whether there is such a code.
func (h *huffman) build(lengths []byte, alphabet []symbol) bool {
	h.counts, h.table = [maxCodeBits + 1]int{}, [1 << tableBits]symbol{}
	for _, n := range lengths {
		h.counts[n]++
	}
	var nextCode, nextPlace [maxCodeBits + 2]int
	for n := 1; n <= maxCodeBits; n++ {
		if nextCode[n]+h.counts[n] > 1<<n {
			return false
		}
		nextCode[n+1], nextPlace[n+1] = 2*(nextCode[n]+h.counts[n]), nextPlace[n]+h.counts[n]
	}
	for i, n := range lengths {
		if n == 0 {
			continue
		}
		s := alphabet[i] | symbol(n)
		h.sorted[nextPlace[n]] = s
		for at := int(bits.Reverse16(uint16(nextCode[n])) >> (16 - n)); n <= tableBits && at < len(h.table); at += 1 << n {
			h.table[at] = s
		}
		nextCode[n]++
		nextPlace[n]++
	}
	return true
}

// decodeLong finds a code that is not in the table, bit by bit.
func (h *huffman) decodeLong(next uint64) symbol {
	code, first, place := 0, 0, 0
	for _, count := range h.counts[1:] {
		code |= int(next & 1)
		if code < first+count {
			return h.sorted[place+code-first]
		}
		place, first, code, next = place+count, 2*(first+count), 2*code, next>>1
	}
	return 0
}
