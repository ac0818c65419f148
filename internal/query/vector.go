package query

import "slices"

// Vector is one column's values for a run of rows. Only the slice for its Kind is filled, as in [Value].
type Vector struct {
	Column
	Ints   []int64
	Floats []float64
	Texts  []string // the strings may be kept, though each holds on to its whole page
	Nulls  []bool   // empty when no row is null
}

// IsNull reports whether a row is null.
func (v *Vector) IsNull(row int) bool { return len(v.Nulls) > 0 && v.Nulls[row] }

// Value returns one row's value.
func (v *Vector) Value(row int) Value {
	value := Value{Kind: v.Kind, Null: v.IsNull(row), unit: v.Unit}
	switch v.Kind {
	case Text:
		value.Text = v.Texts[row]
	case Float:
		value.Float = v.Floats[row]
	default:
		value.Int = v.Ints[row]
	}
	return value
}

func (v *Vector) cell(row int) int64 {
	switch {
	case v.IsNull(row):
		return nullCell
	case v.Kind == Float:
		return floatCell(v.Floats[row])
	}
	return v.Ints[row]
}

// add appends a value to a vector of so many rows.
func (v *Vector) add(rows int, value *Value) {
	switch v.Kind {
	case Text:
		v.Texts = append(v.Texts, value.Text)
	case Float:
		v.Floats = append(v.Floats, value.Float)
	default:
		v.Ints = append(v.Ints, value.Int)
	}
	if value.Null || len(v.Nulls) > 0 {
		v.Nulls = append(append(v.Nulls, make([]bool, rows-len(v.Nulls))...), value.Null)
	}
}

func (v *Vector) reset() {
	v.Ints, v.Floats, v.Texts, v.Nulls = v.Ints[:0], v.Floats[:0], v.Texts[:0], v.Nulls[:0]
}

// keep drops all but the given rows, which are in order.
func (v *Vector) keep(rows []int32) {
	v.Ints, v.Floats, v.Texts, v.Nulls = pick(v.Ints, rows), pick(v.Floats, rows), pick(v.Texts, rows), pick(v.Nulls, rows)
}

func pick[T any](values []T, rows []int32) []T {
	if len(values) == 0 {
		return values
	}
	for i, row := range rows {
		values[i] = values[row]
	}
	return values[:len(rows)]
}

// spread moves the values that were read to their rows among Nulls.
func (v *Vector) spread() {
	switch v.Kind {
	case Text:
		v.Texts = spread(v.Texts, v.Nulls)
	case Float:
		v.Floats = spread(v.Floats, v.Nulls)
	default:
		v.Ints = spread(v.Ints, v.Nulls)
	}
}

func spread[T any](values []T, nulls []bool) []T {
	next := len(values) - 1
	values = append(values, make([]T, len(nulls)-len(values))...)
	for row := len(nulls) - 1; row > next; row-- {
		var value T
		if !nulls[row] {
			value = values[next]
			next--
		}
		values[row] = value
	}
	return values
}

// resized returns a slice of length n whose contents are of no use.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// extended returns s with n more elements, and those elements.
func extended[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Batch is a run of rows, by column. It and its slices are reused once the visit returns.
type Batch struct {
	Rows    int
	Vectors []*Vector

	first  place   // where the rows that were read begin
	chosen []int32 // which of them are here
}

// NewBatch returns a batch of no rows.
func NewBatch(columns []Column) *Batch {
	b := new(Batch)
	for _, c := range columns {
		b.Vectors = append(b.Vectors, &Vector{Column: c})
	}
	return b
}

// Columns returns the batch's columns.
func (b *Batch) Columns() []Column {
	columns := make([]Column, len(b.Vectors))
	for i, v := range b.Vectors {
		columns[i] = v.Column
	}
	return columns
}

// Reset drops the rows.
func (b *Batch) Reset() {
	b.Rows = 0
	for _, v := range b.Vectors {
		v.reset()
	}
}

// add appends a row, whose values may come in several pieces.
func (b *Batch) add(pieces ...[]Value) {
	vectors := b.Vectors
	for _, values := range pieces {
		for i := range values {
			vectors[i].add(b.Rows, &values[i])
		}
		vectors = vectors[len(values):]
	}
	b.Rows++
}

func (b *Batch) place(row int) place { return b.first + place(b.chosen[row]) }
