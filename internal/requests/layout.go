package requests

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"
)

// A segment has one row group, and each column one page of values, most behind a page with their dictionary.

// column is a column's place in the file.
type column int

const (
	timeColumn column = iota
	hostColumn
	clientColumn
	methodColumn
	urlColumn
	statusColumn
	bytesColumn
	referrerColumn
	agentColumn
	millisColumn
	forwardedColumn
	sourceColumn
	columnCount
)

// codec is none for differences, which do not pack. Only where it saves much is it worth the time that zstd takes.
func (c column) codec() format.CompressionCodec {
	switch c {
	case timeColumn, bytesColumn:
		return format.Uncompressed
	case clientColumn, referrerColumn, agentColumn:
		return format.Snappy
	}
	return format.Zstd
}

// schema gives the columns their names and types, in the order above.
type schema struct {
	Time      int64  `parquet:"time,timestamp(millisecond)"`
	Host      string `parquet:"host"`
	Client    string `parquet:"client"`
	Method    string `parquet:"method"`
	URL       string `parquet:"url"`
	Status    int32  `parquet:"status"`
	Bytes     int64  `parquet:"bytes"`
	Referrer  string `parquet:"referrer"`
	Agent     string `parquet:"agent"`
	Millis    *int32 `parquet:"millis"`
	Forwarded string `parquet:"forwarded"`
	Source    string `parquet:"source"`
}

// contentsKey names the entry of Parquet's own metadata that holds a segment's contents.
const contentsKey = "logmill.segment"

// contents lets a segment be read and checked in parts, and with no other file at hand.
type contents struct {
	First, Last          int64
	Rows                 int
	Anonymized           bool
	Dictionaries, Values [columnCount]page
}

// page is where a page's bytes lie, past its header.
type page struct {
	Offset int64
	Size   int
	Raw    int // the size once unpacked
	Count  int
	Sum    uint64
}

// text returns the contents as varints behind their own checksum, in base64.
func (c *contents) text() string {
	var anonymized uint64
	if c.Anonymized {
		anonymized = 1
	}
	numbers := []uint64{uint64(c.First), uint64(c.Last), uint64(c.Rows), anonymized}
	for _, p := range slices.Concat(c.Dictionaries[:], c.Values[:]) {
		numbers = append(numbers, uint64(p.Offset), uint64(p.Size), uint64(p.Raw), uint64(p.Count), p.Sum)
	}
	data := make([]byte, sumBytes)
	for _, n := range numbers {
		data = binary.AppendUvarint(data, n)
	}
	binary.LittleEndian.PutUint64(data, xxh3.Hash(data[sumBytes:]))
	return base64.StdEncoding.EncodeToString(data)
}

const sumBytes = 8

func (c *contents) parse(text string) bool {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < sumBytes || binary.LittleEndian.Uint64(data) != xxh3.Hash(data[sumBytes:]) {
		return false
	}
	in := fields{rest: data[sumBytes:]}
	c.First, c.Last, c.Rows, c.Anonymized = int64(in.number()), int64(in.number()), int(in.number()), in.number() != 0
	for _, pages := range [...][]page{c.Dictionaries[:], c.Values[:]} {
		for i := range pages {
			pages[i] = page{int64(in.number()), int(in.number()), int(in.number()), int(in.number()), in.number()}
		}
	}
	return !in.failed && c.Rows > 0 && c.Rows <= maxRows
}
