package query

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sort"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// cursor reads one column of a row group forwards, and never reads the pages that it is not asked about.
type cursor struct {
	Vector
	chunk *parquet.FileColumnChunk // nil if the part lacks the column
	pages parquet.Pages
	first int64   // the row that Vector starts at, or -1
	codes []int32 // of the rows loaded that came from the dictionary

	// lends is set if texts may point into the pages, and so last only until the next load. That spares a copy of each page.
	lends bool
	spent []parquet.Page // earlier pages that the loaded texts point into

	page       parquet.Page
	start, end int64  // the page's rows
	row        int64  // the next row of the page
	value      int    // and its place among the page's values, which leave out nulls
	bytes      string // the content of a page of plain text, which the page's strings are cut from
	dictionary Vector
}

func (c *cursor) open(chunk *parquet.FileColumnChunk) {
	c.chunk, c.first, c.start, c.end = chunk, -1, 0, 0
	c.dictionary.reset()
}

func (c *cursor) close() {
	c.releaseSpent()
	parquet.Release(c.page)
	if c.pages != nil {
		c.pages.Close()
	}
	c.page, c.pages = nil, nil
}

func (c *cursor) releaseSpent() {
	for _, page := range c.spent {
		parquet.Release(page)
	}
	c.spent = c.spent[:0]
}

// load fills the Vector with n rows from first, unless it holds them already.
func (c *cursor) load(first int64, n int) error {
	if c.first == first {
		return nil
	}
	c.first, c.codes = first, c.codes[:0]
	c.reset()
	c.releaseSpent()
	if c.chunk == nil {
		c.Nulls = append(c.Nulls, slices.Repeat([]bool{true}, n)...)
	}
	for row, end := first, first+int64(n); c.chunk != nil && row < end; row = c.row {
		if err := c.seek(row); err != nil {
			return err
		}
		c.read(row, min(end, c.end))
	}
	if slices.Contains(c.Nulls, true) {
		c.spread()
	} else {
		c.Nulls = c.Nulls[:0]
	}
	return nil
}

// seek makes the current page the one that holds row.
func (c *cursor) seek(row int64) error {
	if c.pages == nil {
		c.pages = c.chunk.Pages()
	}
	if row > c.end {
		if err := c.jump(row); err != nil {
			return err
		}
	}
	for row >= c.end {
		if c.lends && len(c.Texts) > 0 {
			c.spent = append(c.spent, c.page)
		} else {
			parquet.Release(c.page)
		}
		var err error
		c.page, err = c.pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		c.start, c.end = c.end, c.end+c.page.NumRows()
		c.row, c.value, c.bytes = c.start, 0, ""
	}
	return nil
}

// jump passes over whole pages before row, if the file says where they end.
func (c *cursor) jump(row int64) error {
	index, err := c.chunk.OffsetIndex()
	if errors.Is(err, parquet.ErrMissingOffsetIndex) {
		return nil
	} else if err != nil {
		return err
	}
	page := sort.Search(index.NumPages(), func(i int) bool { return index.FirstRowIndex(i) > row }) - 1
	if page < 0 || index.FirstRowIndex(page) <= c.end {
		return nil
	}
	c.end = index.FirstRowIndex(page)
	return c.pages.SeekToRow(c.end)
}

// read appends the values of the current page's rows from first up to end.
func (c *cursor) read(first, end int64) {
	from, to := int(first-c.start), int(end-c.start)
	if levels := c.page.DefinitionLevels(); len(levels) > 0 {
		for _, level := range levels[from:to] {
			c.Nulls = append(c.Nulls, level == 0)
		}
		present := []byte{1}
		values := bytes.Count(levels[from:to], present)
		from = c.value + bytes.Count(levels[c.row-c.start:from], present)
		to = from + values
	}
	c.row, c.value = end, to

	data := c.page.Data()
	dictionary := c.page.Dictionary()
	if dictionary == nil {
		if c.lends && data.Kind() == encoding.ByteArray {
			all, _ := data.ByteArray()
			c.bytes = unsafe.String(unsafe.SliceData(all), len(all))
		}
		c.appendPlain(data, from, to, &c.bytes)
		return
	}
	if d := &c.dictionary; len(d.Ints)+len(d.Floats)+len(d.Texts) == 0 {
		d.appendPlain(dictionary.Page().Data(), 0, dictionary.Len(), new(""))
	}
	switch codes := data.Int32()[from:to]; c.Kind {
	case Text:
		c.Texts, c.codes = appendCoded(c.Texts, c.dictionary.Texts, codes), append(c.codes, codes...)
	case Float:
		c.Floats = appendCoded(c.Floats, c.dictionary.Floats, codes)
	default:
		c.Ints = appendCoded(c.Ints, c.dictionary.Ints, codes)
	}
}

// appendPlain appends some of a page's values. Text is cut from *text, which it fills on first use.
func (v *Vector) appendPlain(data encoding.Values, from, to int, text *string) {
	if from == to {
		return
	}
	switch data.Kind() {
	case encoding.Int64:
		v.Ints = append(v.Ints, data.Int64()[from:to]...)
	case encoding.Int32:
		v.Ints = appendWidened(v.Ints, data.Int32()[from:to])
	case encoding.Double:
		v.Floats = append(v.Floats, data.Double()[from:to]...)
	case encoding.Float:
		v.Floats = appendWidened(v.Floats, data.Float()[from:to])
	case encoding.Boolean:
		bits := data.Boolean()
		for i := from; i < to; i++ {
			v.Ints = append(v.Ints, int64(bits[i/8]>>(i%8)&1))
		}
	case encoding.ByteArray:
		all, offsets := data.ByteArray()
		if *text == "" {
			*text = string(all)
		}
		var added []string
		v.Texts, added = extended(v.Texts, to-from)
		page, offsets := *text, offsets[from:to+1]
		for i := range added {
			added[i] = page[offsets[i]:offsets[i+1]]
		}
	}
}

func appendWidened[Wide int64 | float64, Narrow int32 | float32](out []Wide, values []Narrow) []Wide {
	out, added := extended(out, len(values))
	for i, value := range values {
		added[i] = Wide(value)
	}
	return out
}

func appendCoded[T any](out, dictionary []T, codes []int32) []T {
	out, added := extended(out, len(codes))
	for i, code := range codes {
		added[i] = dictionary[code]
	}
	return out
}
