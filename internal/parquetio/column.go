package parquetio

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"logmill/internal/civil"
)

// column takes one field of the rows.
type column interface {
	// add takes rows that lie so many bytes apart.
	add(first unsafe.Pointer, rows int, stride uintptr)
	// endValues ends a row group's values, and returns their bounds in the plain encoding if those are known.
	endValues() (least, most []byte)
	base() *chunk
}

// newColumn returns nil for a field that only the library can write.
func newColumn(field reflect.StructField, node parquet.Node) column {
	t, c := field.Type, chunk{codec: format.Snappy}
	c.nullable = t.Kind() == reflect.Pointer
	if c.nullable {
		t = t.Elem()
	}
	if !node.Leaf() || node.Optional() != c.nullable || node.Repeated() || isOddNumber(node.Type()) {
		return nil
	}
	if codec := node.Compression(); codec != nil {
		c.codec = codec.CompressionCodec()
	}
	c.indexed = node.Encoding() == &parquet.RLEDictionary || t == reflect.TypeFor[civil.Date]()
	if c.codec != format.Snappy && c.codec != format.Uncompressed || node.ID() != 0 {
		return nil
	}
	switch kind := node.Type().Kind(); {
	case t.Kind() == reflect.Int32 && kind == parquet.Int32:
		return &integers[int32]{values: values[int32]{chunk: c, offset: field.Offset}}
	case t.Kind() == reflect.Int64 && kind == parquet.Int64 && t.PkgPath() != "time":
		return &integers[int64]{values: values[int64]{chunk: c, offset: field.Offset}}
	case t.Kind() == reflect.String && kind == parquet.ByteArray:
		return &texts{values: values[string]{chunk: c, offset: field.Offset}}
	case t.Kind() == reflect.Float64 && !c.indexed:
		return &floats{values[float64]{chunk: c, offset: field.Offset}}
	case t.Kind() == reflect.Bool && !c.indexed && !c.nullable:
		return &flags{values[bool]{chunk: c, offset: field.Offset}}
	}
	return nil
}

// isOddNumber reports whether a type is a decimal, which needs more in the footer, or is unsigned, and so has other bounds.
func isOddNumber(t parquet.Type) bool {
	converted := t.ConvertedType()
	return converted != nil && slices.Contains([]deprecated.ConvertedType{
		deprecated.Decimal, deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64}, *converted)
}

// values is what all columns have.
type values[T any] struct {
	chunk
	offset uintptr // of the field
	batch  [batchRows]T
}

func (v *values[T]) base() *chunk { return &v.chunk }

func (v *values[T]) endValues() (least, most []byte) { return nil, nil }

// gather counts some rows in the open page, and returns their values that are not null.
func (v *values[T]) gather(first unsafe.Pointer, rows int, stride uintptr) []T {
	batch, fields := v.batch[:rows], unsafe.Add(first, v.offset)
	v.rows += rows
	if !v.nullable {
		for row := range batch {
			batch[row] = *(*T)(unsafe.Add(fields, uintptr(row)*stride))
		}
		return batch
	}
	n := 0
	for row := range batch {
		var level byte
		if value := *(**T)(unsafe.Add(fields, uintptr(row)*stride)); value != nil {
			batch[n], level = *value, 1
			n++
		}
		v.levels = append(v.levels, level)
	}
	v.meta.Statistics.NullCount += int64(rows - n)
	return batch[:n]
}

// recent is a dictionary's entry that was asked for lately. Its number counts from 1.
type recent[T any] struct {
	value  T
	number int32
}

// numbering gives the places in a dictionary. A quick look at the recent values spares most a trip through the map.
type numbering[T comparable] struct {
	all    map[T]int32
	recent [256]recent[T]
}

// number puts a value and its place in r, and reports whether it is new.
func (n *numbering[T]) number(value T, r *recent[T]) (isNew bool) {
	if n.all == nil {
		n.all = map[T]int32{}
	}
	*r = recent[T]{value, n.all[value]}
	if r.number != 0 {
		return false
	}
	r.number = int32(len(n.all) + 1)
	n.all[value] = r.number
	return true
}

func (n *numbering[T]) reset() {
	clear(n.all)
	clear(n.recent[:])
}

type integers[T int32 | int64] struct {
	values[T]
	numbering   numbering[T]
	bounded     bool
	least, most T
}

func appendInteger[T int32 | int64](page []byte, n T) []byte {
	if unsafe.Sizeof(n) == 4 {
		return appendInt32(page, int32(n))
	}
	return appendInt64(page, int64(n))
}

func (c *integers[T]) add(first unsafe.Pointer, rows int, stride uintptr) {
	batch := c.gather(first, rows, stride)
	if !c.indexed {
		plain := c.plain
		for _, n := range batch {
			plain = appendInteger(plain, n)
		}
		c.plain = plain
		c.bound(batch)
		return
	}
	numbers := c.numbers
	for i, n := range batch {
		r := &c.numbering.recent[uint8(n)]
		if (r.value != n || r.number == 0) && c.numbering.number(n, r) {
			c.dictionary, c.entries = appendInteger(c.dictionary, n), c.entries+1
			c.bound(batch[i : i+1])
		}
		numbers = append(numbers, r.number-1)
	}
	c.numbers = numbers
}

func (c *integers[T]) bound(batch []T) {
	if !c.bounded && len(batch) > 0 {
		c.bounded, c.least, c.most = true, batch[0], batch[0]
	}
	least, most := c.least, c.most
	for _, n := range batch {
		least, most = min(least, n), max(most, n)
	}
	c.least, c.most = least, most
}

func (c *integers[T]) endValues() (least, most []byte) {
	if c.bounded {
		least, most = appendInteger(nil, c.least), appendInteger(nil, c.most)
	}
	c.numbering.reset()
	c.bounded = false
	return least, most
}

type texts struct {
	values[string]
	numbering   numbering[string]
	bounded     bool
	least, most string
}

func (c *texts) add(first unsafe.Pointer, rows int, stride uintptr) {
	batch := c.gather(first, rows, stride)
	if !c.indexed {
		for _, text := range batch {
			c.plain = AppendText(c.plain, text)
			c.bound(text)
		}
		return
	}
	numbers := c.numbers
	for _, text := range batch {
		r := &c.numbering.recent[0]
		if n := len(text); n > 0 {
			r = &c.numbering.recent[uint8(n)+7*text[0]+31*text[n/2]]
		}
		if (r.value != text || r.number == 0) && c.numbering.number(text, r) {
			c.dictionary, c.entries = AppendText(c.dictionary, text), c.entries+1
			c.bound(text)
		}
		numbers = append(numbers, r.number-1)
	}
	c.numbers = numbers
}

func (c *texts) bound(text string) {
	switch {
	case !c.bounded:
		c.bounded, c.least, c.most = true, text, text
	case text >= c.most:
		c.most = text
	case text < c.least:
		c.least = text
	}
}

func (c *texts) endValues() (least, most []byte) {
	const longestBound = 1 << 10
	if c.bounded && max(len(c.least), len(c.most)) <= longestBound {
		least, most = []byte(c.least), []byte(c.most)
	}
	c.numbering.reset()
	c.bounded = false
	return least, most
}

type floats struct{ values[float64] }

func (c *floats) add(first unsafe.Pointer, rows int, stride uintptr) {
	for _, x := range c.gather(first, rows, stride) {
		c.plain = appendInt64(c.plain, int64(math.Float64bits(x)))
	}
}

type flags struct{ values[bool] }

// add relies on every batch but the last having a multiple of eight rows.
func (c *flags) add(first unsafe.Pointer, rows int, stride uintptr) {
	for eight := range slices.Chunk(c.gather(first, rows, stride), 8) {
		var bits byte
		for i, set := range eight {
			if set {
				bits |= 1 << i
			}
		}
		c.plain = append(c.plain, bits)
	}
}
