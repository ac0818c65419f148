package parquetio

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// chunk is one column of the row group that is being made.
type chunk struct {
	codec             format.CompressionCodec
	nullable, indexed bool

	// These are the open page's. Its values are in plain, or are numbers in the dictionary. A level is 0 for null.
	rows    int
	levels  []byte
	plain   []byte
	numbers []int32

	dictionary []byte
	entries    int

	// pages are those that are done, at locations that count from the first.
	pages     []byte
	locations []format.PageLocation
	meta      format.ColumnMetaData
}

// scratch is room for encoding a page.
type scratch struct{ encoded, page, packed []byte }

func (c *chunk) openBytes() int { return len(c.plain) + 4*len(c.numbers) + len(c.levels) }

func (c *chunk) size() int { return len(c.pages) + len(c.dictionary) + c.openBytes() }

func (c *chunk) endPage(s *scratch) {
	if c.rows == 0 {
		return
	}
	content, encoding := c.plain, format.Plain
	if c.indexed {
		s.encoded, _ = parquet.RLEDictionary.EncodeInt32(s.encoded, c.numbers) // it fails only on too wide a number
		content, encoding = s.encoded, format.RLEDictionary
	}
	if c.nullable {
		s.packed, _ = (&rle.Encoding{BitWidth: 1}).EncodeLevels(s.packed, c.levels) // likewise
		s.page = append(AppendText(s.page[:0], s.packed), content...)
		content = s.page
	}
	location := format.PageLocation{Offset: int64(len(c.pages)), FirstRowIndex: c.meta.NumValues}
	page := Page{Packed: c.pack(content, s), Size: len(content), Count: c.rows, Encoding: encoding}
	c.pages = page.Append(c.pages, &c.meta)
	location.CompressedPageSize = int32(len(c.pages) - int(location.Offset))
	c.locations = append(c.locations, location)
	c.rows, c.levels, c.plain, c.numbers = 0, c.levels[:0], c.plain[:0], c.numbers[:0]
}

// pack uses a faster encoder than Snappy's own, whose files are about a sixth larger.
func (c *chunk) pack(content []byte, s *scratch) []byte {
	if c.codec == format.Uncompressed {
		return content
	}
	s.packed = s2.EncodeSnappy(s.packed[:cap(s.packed)], content)
	return s.packed
}

// end appends the chunk's dictionary to a part of a file that starts at an offset, and leaves the chunk empty. The pages
// that must follow are valid until it is used again.
func (c *chunk) end(file []byte, offset int64, s *scratch) (_, pages []byte, meta format.ColumnMetaData, index format.OffsetIndex) {
	if c.indexed {
		c.meta.DictionaryPageOffset = offset + int64(len(file))
		page := Page{Packed: c.pack(c.dictionary, s), Size: len(c.dictionary), Count: c.entries, Dictionary: true}
		file = page.Append(file, &c.meta)
	}
	meta, index.PageLocations = c.meta, c.locations
	meta.Codec, meta.DataPageOffset = c.codec, offset+int64(len(file))
	for i := range index.PageLocations {
		index.PageLocations[i].Offset += meta.DataPageOffset
	}
	pages = c.pages
	c.pages, c.locations, c.meta, c.dictionary, c.entries = c.pages[:0], nil, format.ColumnMetaData{}, c.dictionary[:0], 0
	return file, pages, meta, index
}

func appendInt32(page []byte, n int32) []byte {
	return binary.LittleEndian.AppendUint32(page, uint32(n))
}
func appendInt64(page []byte, n int64) []byte {
	return binary.LittleEndian.AppendUint64(page, uint64(n))
}
