package mapreduce

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"logmill/internal/swar"
)

// Key is a sequence of fields, encoded so that byte order is the order of the fields' values.
// Start one with [Emitter.Key], and read it back through [Fields] in the same order.
type Key []byte

// Text appends a text field. NUL and each byte that is not part of valid UTF-8 become %XX. That happens
// before grouping, so that a table's keys are both valid and unique.
func (k Key) Text(text []byte) Key {
	if !plainASCII(text) {
		return append(k.mend(text), 0)
	}
	return append(append(k, text...), 0)
}

// String is Text for a string.
func (k Key) String(text string) Key {
	return k.Text(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// plainASCII reports whether every byte is in 1..127, eight at a time.
func plainASCII(text []byte) bool {
	if len(text) < 8 {
		var seen byte
		for _, c := range text {
			seen |= c | (c - 1)
		}
		return seen < utf8.RuneSelf
	}
	last := binary.LittleEndian.Uint64(text[len(text)-8:])
	seen := last | (last - swar.Ones)
	for ; len(text) > 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		seen |= word | (word - swar.Ones)
	}
	return seen&swar.Highs == 0
}

func (k Key) mend(text []byte) Key {
	const hex = "0123456789ABCDEF"
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			k = append(k, '%', hex[text[0]>>4], hex[text[0]&15])
		} else {
			k = append(k, text[:size]...)
		}
		text = text[size:]
	}
	return k
}

// Mend returns text as it reads after a trip through a Key.
func Mend(text []byte) string { return string(Key(nil).mend(text)) }

// Int appends an integer field: a byte that orders by sign and length, then the significant bytes.
func (k Key) Int(n int64) Key {
	sign := n >> 63
	size := (bits.Len64(uint64(n^sign)) + 7) >> 3
	at := len(k)
	if cap(k)-at < 9 {
		k = slices.Grow(k, 9)
	}
	field := (*[9]byte)(k[at : at+9])
	field[0] = byte(0x80+size) ^ byte(sign)
	binary.BigEndian.PutUint64(field[1:], uint64(n)<<(uint(64-8*size)&63))
	return k[:at+1+size]
}

// Fields appends all the fields of another key, which is quicker than encoding them again.
func (k Key) Fields(fields Key) Key { return append(k, fields...) }

// Rest appends bytes as they are, as the key's last field.
func (k Key) Rest(data []byte) Key { return append(k, data...) }

// Read returns a reader of the key's fields.
func (k Key) Read() *Fields { return &Fields{rest: k} }

// Fields reads a key's fields in the order in which they were appended. It is valid for one turn of a loop.
type Fields struct {
	rest []byte
	// Sorted keys mostly repeat the texts of the key before, and then share its strings.
	previous [6]string
	texts    int
	chunk    strings.Builder
}

// Text reads a text field. The string may be kept.
func (f *Fields) Text() string {
	previous := &f.previous[min(f.texts, len(f.previous)-1)]
	f.texts++
	if n := len(*previous); n < len(f.rest) && f.rest[n] == 0 && string(f.rest[:n]) == *previous {
		f.rest = f.rest[n+1:]
		return *previous
	}
	end := bytes.IndexByte(f.rest, 0)
	if f.chunk.Cap()-f.chunk.Len() < end {
		f.chunk.Reset()
		f.chunk.Grow(max(end, 4<<10))
	}
	f.chunk.Write(f.rest[:end])
	*previous = f.chunk.String()[f.chunk.Len()-end:]
	f.rest = f.rest[end+1:]
	return *previous
}

// Int reads an integer field.
func (f *Fields) Int() int64 {
	sign := ^(int64(int8(f.rest[0])) >> 7)
	size := int(f.rest[0]^byte(sign)) - 0x80
	n := sign
	for _, c := range f.rest[1 : 1+size] {
		n = n<<8 | int64(c)
	}
	f.rest = f.rest[1+size:]
	return n
}

// Rest returns the unread bytes, which are valid only as long as f is.
func (f *Fields) Rest() []byte { return slices.Clip(f.rest) }
