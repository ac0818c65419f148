// Package textsort sorts texts in byte order, by a most-significant-digit radix sort that reads each a word at a time.
// Keys and URLs share long prefixes, which a sort by comparison would read again and again.
package textsort

import (
	"encoding/binary"
	"math/bits"
)

// Item is a text.
type Item struct {
	chunk uint64 // the eight bytes that are being compared
	// At is the word at which the text starts, and Length is in bytes.
	At, Length uint32
}

const (
	maxDigitBits     = 12
	insertionSortMax = 24
)

// Sort orders items by their texts, which lie in data at multiples of eight bytes and are padded with zeros up to the next.
// It needs as many spare items. Equal texts stay in their order.
func Sort(data []byte, items, spare []Item) {
	if len(items) > 1 {
		s := sorter{data: data, spare: spare}
		s.byText(items, 0)
	}
}

type sorter struct {
	data   []byte
	spare  []Item
	counts [1 << maxDigitBits]uint32
}

func (s *sorter) text(item *Item) []byte { return s.data[8*int(item.At):][:item.Length] }

// word returns the word at a depth of an item's text, or zero past its end.
func (s *sorter) word(item *Item, depth uint32) uint64 {
	if 8*depth >= item.Length {
		return 0
	}
	at := 8 * (int(item.At) + int(depth))
	return binary.BigEndian.Uint64(s.data[at : at+8])
}

// byText sorts items whose texts agree before the word at depth.
func (s *sorter) byText(items []Item, depth uint32) {
	for ; ; depth = s.firstDifference(items, depth+1) {
		var longest uint32
		anyBits, allBits := uint64(0), ^uint64(0)
		for i := range items {
			item := &items[i]
			item.chunk = s.word(item, depth)
			longest, anyBits, allBits = max(longest, item.Length), anyBits|item.chunk, allBits&item.chunk
		}
		if anyBits != allBits {
			s.byChunk(items, anyBits^allBits, depth)
			return
		}
		if 8*(depth+1) >= longest { // the texts differ at most in trailing zeros
			for i := range items {
				items[i].chunk = uint64(items[i].Length)
			}
			insertionSort(items)
			return
		}
	}
}

// firstDifference returns the first word from depth on in which the texts differ or one has ended. Finding it takes
// one visit to each text, however long their common part.
func (s *sorter) firstDifference(items []Item, depth uint32) uint32 {
	first := &items[0]
	end := first.Length / 8
	for i := 1; i < len(items) && end > depth; i++ {
		at := depth
		for end = min(end, items[i].Length/8); at < end && s.word(&items[i], at) == s.word(first, at); {
			at++
		}
		end = at
	}
	return max(end, depth)
}

// byChunk sorts items by their chunks, which differ in the given bits, and then by the rest of their texts.
func (s *sorter) byChunk(items []Item, differing uint64, depth uint32) {
	var shift uint
	if len(items) <= insertionSortMax {
		insertionSort(items)
	} else {
		width := min(bits.Len(uint(len(items)))+1, maxDigitBits)
		shift = uint(max(bits.Len64(differing)-width, bits.TrailingZeros64(differing)))
		s.scatter(items, shift, 1<<(uint(bits.Len64(differing))-shift)-1)
	}
	for len(items) > 1 {
		first, n := items[0].chunk, 1
		differing = 0
		for ; n < len(items) && (items[n].chunk^first)>>(shift&63) == 0; n++ {
			differing |= items[n].chunk ^ first
		}
		switch {
		case differing != 0:
			s.byChunk(items[:n], differing, depth)
		case n > 2:
			s.byText(items[:n], depth+1)
		case n == 2 && string(s.text(&items[0])) > string(s.text(&items[1])):
			items[0], items[1] = items[1], items[0]
		}
		items = items[n:]
	}
}

// scatter orders items by one digit of their chunks.
func (s *sorter) scatter(items []Item, shift uint, mask uint64) {
	counts := &s.counts
	mask &= uint64(len(counts) - 1)
	clear(counts[:mask+1])
	for i := range items {
		counts[items[i].chunk>>(shift&63)&mask]++
	}
	var start uint32
	for digit, count := range counts[:mask+1] {
		counts[digit], start = start, start+count
	}
	spare := s.spare[:len(items)]
	for _, item := range items {
		next := &counts[item.chunk>>(shift&63)&mask]
		spare[*next] = item
		*next++
	}
	copy(items, spare)
}

func insertionSort(items []Item) {
	for i := 1; i < len(items); i++ {
		item, j := items[i], i
		for ; j > 0 && items[j-1].chunk > item.chunk; j-- {
			items[j] = items[j-1]
		}
		items[j] = item
	}
}
