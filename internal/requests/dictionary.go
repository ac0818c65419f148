package requests

import (
	"encoding/binary"
	"unsafe"

	"logmill/internal/parquetio"
	"logmill/internal/prefetch"
)

// Dictionary is the distinct texts of one column of a segment, numbered from 0. They are valid UTF-8.
type Dictionary struct {
	page   []byte   // each text behind its length, as Parquet stores them
	starts []uint32 // of each length in the page, and last the page's end
}

const lengthBytes = 4

// Len returns the number of texts.
func (d *Dictionary) Len() int { return max(len(d.starts)-1, 0) }

// At returns a text, which must not be changed.
func (d *Dictionary) At(number int32) []byte {
	return d.page[d.starts[number]+lengthBytes : d.starts[number+1]]
}

// Lend makes a string without a copy. One of a segment's texts must not be kept once the next segment is read.
func Lend(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Append adds a text, and returns its number.
func (d *Dictionary) Append(text []byte) int32 {
	if len(d.starts) == 0 {
		d.starts = append(d.starts, 0)
	}
	d.page = parquetio.AppendText(withRoom(d.page, lengthBytes+len(text)), text)
	d.starts = append(withRoom(d.starts, 1), uint32(len(d.page)))
	return int32(d.Len() - 1)
}

// Prefetch starts bringing the texts of some rows into the processor's cache.
func (d *Dictionary) Prefetch(numbers, rows []int32) {
	addresses := make([]uintptr, 0, 64)
	for _, row := range rows {
		addresses = append(addresses, prefetch.Address(&d.page[d.starts[numbers[row]]]))
	}
	prefetch.Lines(addresses)
}

// index finds the texts in the page, and reports whether it holds just so many.
func (d *Dictionary) index(count int) bool {
	d.starts = resized(d.starts, count+1)
	at := 0
	for i := range count {
		if at+lengthBytes > len(d.page) {
			return false
		}
		d.starts[i] = uint32(at)
		at += lengthBytes + int(binary.LittleEndian.Uint32(d.page[at:]))
	}
	d.starts[count] = uint32(at)
	return at == len(d.page)
}
