package accesslog

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"logmill/internal/swar"
)

const (
	windowSize = 8 << 10 // text, copy and index together stay in the first-level cache
	pageSize   = 1 << 16 // the short cuts read only lines that end within so many bytes
	padding    = 128     // lets vector code and word loads run past the end of the text
)

var le = binary.LittleEndian

// window is a private copy of a few whole lines, with an index made in one vector pass. Parsers
// jump from mark to mark rather than reading bytes, and decode fields in place.
type window struct {
	text  []byte   // at least a page long, whatever it holds
	marks []uint32 // where the newlines and the format's two delimiters are
	ends  []uint32 // for each line, how many marks there are up to and including its newline
	flags []byte   // a bit for each byte of text, set where that is the alphabet's flagged byte
	dense bool     //nolint:unused // marks stood close together in the last text; only the AVX2 code uses it
}

// alphabet is what a family of formats wants indexed: two delimiters to mark, and one byte to flag.
type alphabet struct {
	a, b, flagged byte
	// loose makes b stand for several bytes: one is marked if it equals b once these bits are set in it.
	loose byte
}

var quotesAndSpaces = alphabet{a: '"', b: '\\', flagged: ' '}

// load takes the first few lines of block, and returns their size.
func (w *window) load(block []byte, set alphabet) int {
	if len(block) > windowSize {
		w.reserve(windowSize)
		w.ends = w.ends[:index(w, block[:windowSize], set)]
		if len(w.ends) > 0 {
			return int(w.marks[w.ends[len(w.ends)-1]-1]) + 1
		}
		if n := bytes.IndexByte(block, '\n'); n >= 0 {
			block = block[:n+1]
		}
	}
	w.loadAll(block, set)
	return len(block)
}

// loadAll takes all of lines, and adds the last newline if it is missing.
func (w *window) loadAll(lines []byte, set alphabet) {
	w.reserve(len(lines))
	n := copy(w.text, lines)
	if n == 0 || lines[n-1] != '\n' {
		w.text[n] = '\n'
		n++
	}
	*(*[64]byte)(w.text[n:]) = [64]byte{}
	w.ends = w.ends[:index(w, w.text[:(n+63)&^63], set)]
}

// loadLine takes one line, without its newline.
func (w *window) loadLine(text []byte, set alphabet) line {
	if n := bytes.IndexByte(text, '\n'); n >= 0 {
		text = text[:n]
	}
	w.loadAll(text, set)
	return line{window: w, end: len(text), delimiters: w.marks[:w.ends[0]]}
}

func (w *window) reserve(size int) {
	if room := size + padding; room > len(w.marks) {
		room = max(room, windowSize+padding, 2*len(w.marks))
		w.text = make([]byte, max(room, pageSize+padding))
		w.flags = make([]byte, len(w.text)/8+8)
		w.marks = make([]uint32, room)
		w.ends = make([]uint32, room)
	}
	w.ends = w.ends[:cap(w.ends)]
}

// indexPortable copies and indexes source, a multiple of 64 bytes, and returns the number of lines.
func indexPortable(w *window, source []byte, set alphabet) int {
	copy(w.text, source)
	const sevens = ones * 0x7f
	a, b, flagged := ones*uint64(set.a), ones*uint64(set.b), ones*uint64(set.flagged)
	marks, lines, loose := 0, 0, ones*uint64(set.loose)
	for at := 0; at < len(source); at += 64 {
		var marked, flags uint64
		chunk := (*[64]byte)(source[at:])
		for i := 0; i < 64; i += 8 {
			// A sum has its top bit set where the bytes differ. All wanted bytes are ASCII.
			word := le.Uint64(chunk[i : i+8])
			low := word & sevens
			marked = marked>>1 | ^((low^a+sevens)&((low|loose)^b+sevens)&(low^ones*'\n'+sevens)|word)&highs
			flags = flags>>1 | ^(low^flagged+sevens|word)&highs
		}
		marked = transpose(marked)
		le.PutUint64(w.flags[at/8:], transpose(flags))
		for ; marked != 0; marked &= marked - 1 {
			i := bits.TrailingZeros64(marked)
			w.marks[marks] = uint32(at + i)
			marks++
			if chunk[i&63] == '\n' {
				w.ends[lines] = uint32(marks)
				lines++
			}
		}
	}
	return lines
}

// transpose swaps the rows and columns of eight bytes of eight bits.
func transpose(x uint64) uint64 {
	t := (x ^ x>>7) & 0x00aa00aa00aa00aa
	x ^= t ^ t<<7
	t = (x ^ x>>14) & 0x0000cccc0000cccc
	x ^= t ^ t<<14
	t = (x ^ x>>28) & 0x00000000f0f0f0f0
	return x ^ t ^ t<<28
}

// flagsAt returns the flags of the 56 bytes from i on.
func (w *window) flagsAt(i int) uint64 {
	return le.Uint64(w.flags[i>>3:i>>3+8]) >> (i & 7) & (1<<56 - 1)
}

// nextFlag returns the position of the first flagged byte from i on, or end if none comes before it.
func (w *window) nextFlag(i, end int) int {
	for ; i < end; i += 56 {
		if ahead := w.flagsAt(i); ahead != 0 {
			return min(i+bits.TrailingZeros64(ahead), end)
		}
	}
	return end
}

// nthFlag is nextFlag after passing n flagged bytes.
func (w *window) nthFlag(i, n, end int) int {
	for ; i < end; i += 56 {
		for ahead := w.flagsAt(i); ahead != 0; ahead &= ahead - 1 {
			n--
			if n < 0 {
				return min(i+bits.TrailingZeros64(ahead), end)
			}
		}
	}
	return end
}

// line is the part of a window's line that is still to be parsed.
type line struct {
	*window
	start, end int
	origin     int      // where the line started, with its prefix
	delimiters []uint32 // the marks from start on; the last is the newline, at or after end
}

func (l *line) bytes() []byte { return l.text[l.start:l.end] }

// advance moves the start of the line.
func (l *line) advance(start int) {
	l.start = start
	for int(l.delimiters[0]) < start {
		l.delimiters = l.delimiters[1:]
	}
}

const ones, highs = swar.Ones, swar.Highs

func capitals(word uint64) uint64 { return swar.Within(word, 'A', 'Z') }

// nonDigits marks the first byte over 9, and perhaps later ones. Text must be XORed with '0' first.
func nonDigits(word uint64) uint64 { return (word + ones*0x76 | word) & highs }

// eightDigits returns the number that a word spells. Each byte is a digit from 0 to 9, and the lowest comes first.
func eightDigits(word uint64) int64 {
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32)
}
