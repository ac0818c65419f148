package query

import (
	"logmill/internal/mapreduce"
)

// selection is some rows of a segment, in order, and what has been worked out for them. A row's place among
// them is its position. All its slices last until it is released.
type selection struct {
	*frame
	rows      []int32
	byVisitor *split

	// A selection that was narrowed from another takes over the columns that the other has worked out.
	wider  *selection
	places []int32           // for each position, the same row's in wider
	splits map[*split]*split // each of wider's splits, cut down to these rows

	columns map[*requestColumn]*coded
	numbers map[*requestColumn]*numbers
	totals  map[totalsKey][]int64

	taken32 [][]int32
	taken64 [][]int64
}

// split sorts a selection's rows into parts, of which some may be empty.
type split struct {
	of    []int32 // the part of the row at each position
	parts int
	// sample has for each part one of its positions, or -1. It is made when first needed.
	sample []int32
}

// coded is a column whose values are numbered. Rows of one part have one code, and rows of one code one value.
// Columns that share a split, as all those of a visitor or of a URL do, are totalled in one pass over the rows.
type coded struct {
	*split
	codes []int32 // for each part; nil if that is the part's own number
	count int     // how many different codes there are
	values
}

// values gives each code's text or, for any other kind of column, its cell. A text is never null.
type values struct {
	text func(code int32) string
	cell func(code int32) int64
}

func (f *frame) newSelection(n int) *selection {
	s := &selection{frame: f, columns: map[*requestColumn]*coded{}, numbers: map[*requestColumn]*numbers{}, totals: map[totalsKey][]int64{}}
	s.rows, s.byVisitor = s.int32s(n), &split{of: s.int32s(n), parts: len(f.Visitors)}
	return s
}

func (s *selection) int32s(n int) []int32 {
	s.taken32 = append(s.taken32, s.spare32.take(n))
	return s.taken32[len(s.taken32)-1]
}

func (s *selection) int64s(n int) []int64 {
	s.taken64 = append(s.taken64, s.spare64.take(n))
	return s.taken64[len(s.taken64)-1]
}

func (s *selection) release() {
	s.spare32.giveBack(s.taken32)
	s.spare64.giveBack(s.taken64)
	s.taken32, s.taken64 = nil, nil
}

// scratch returns a selection of the same rows that has memory of its own, and so can be released sooner.
func (s *selection) scratch() *selection {
	return &selection{frame: s.frame, rows: s.rows, totals: map[totalsKey][]int64{}}
}

func zeros[T any](items []T) []T {
	clear(items)
	return items
}

func filled[T any](items []T, value T) []T {
	for i := range items {
		items[i] = value
	}
	return items
}

func gather[T any](into, from []T, places []int32) []T {
	into = into[:len(places)]
	for i, place := range places {
		into[i] = from[place]
	}
	return into
}

// selected returns the selected rows' values of one of the segment's columns.
func (s *selection) selected(column []int32) []int32 {
	if len(s.rows) == len(column) {
		return column
	}
	return gather(s.int32s(len(s.rows)), column, s.rows)
}

// coded returns a column, whose needs must have been loaded.
func (s *selection) coded(column *requestColumn) *coded {
	c := s.inherited(column)
	if c == nil {
		c = column.code(s, column)
		s.sample(c.split) // now, so that it does not come from a scratch selection's memory
		s.columns[column] = c
	}
	return c
}

// inherited returns a column that s or a wider selection has worked out already, or nil.
func (s *selection) inherited(column *requestColumn) *coded {
	if c := s.columns[column]; c != nil || s.wider == nil {
		return c
	}
	wide := s.wider.inherited(column)
	if wide == nil {
		return nil
	}
	if s.splits[wide.split] == nil {
		s.splits[wide.split] = &split{of: gather(s.int32s(len(s.rows)), wide.of, s.places), parts: wide.parts}
	}
	c := *wide
	c.split = s.splits[wide.split]
	s.sample(c.split)
	s.columns[column] = &c
	return &c
}

func (s *selection) codedAll(columns []*requestColumn) []*coded {
	all := make([]*coded, len(columns))
	for i, column := range columns {
		all[i] = s.coded(column)
	}
	return all
}

// constant returns a column that has one number. It is split by visitor, to share the totals of the visitors' columns.
func (s *selection) constant(cell int64) *coded {
	return &coded{s.byVisitor, zeros(s.int32s(s.byVisitor.parts)), 1, values{cell: func(int32) int64 { return cell }}}
}

// set makes v, which has the column's Kind, a code's value. Returning a Value would cost several times as much.
func (c *coded) set(v *Value, code int32) {
	if c.text != nil {
		v.Text = c.text(code)
		return
	}
	cell := c.cell(code)
	v.Null, v.Int, v.Float = cell == nullCell, 0, 0
	switch {
	case v.Null:
	case v.Kind == Float:
		v.Float = cellFloat(cell)
	default:
		v.Int = cell
	}
}

// appendKey appends a code's value to a key.
func (c *coded) appendKey(key mapreduce.Key, code int32) mapreduce.Key {
	if c.text != nil {
		return appendText(key, c.text(code))
	}
	return appendCell(key, c.cell(code))
}

func (c *coded) codeAt(position int32) int32 {
	if c.count == 1 { // as the site usually has; looking it up would miss the cache
		return 0
	} else if c.codes == nil {
		return c.of[position]
	}
	return c.codes[c.of[position]]
}

func (s *selection) sample(by *split) []int32 {
	if by.sample == nil {
		sample := filled(s.int32s(by.parts), -1)
		for position, part := range by.of {
			sample[part] = int32(position)
		}
		by.sample = sample
	}
	return by.sample
}

// positions returns for each code a position that has it, or -1.
func (s *selection) positions(c *coded) []int32 {
	if c.codes == nil {
		return s.sample(c.split)
	}
	positions := filled(s.int32s(c.count), -1)
	for part, position := range s.sample(c.split) {
		positions[c.codes[part]] = max(positions[c.codes[part]], position)
	}
	return positions
}

// byPosition returns the code at each position.
func (s *selection) byPosition(c *coded) []int32 {
	if c.codes == nil {
		return c.of
	}
	return gather(s.int32s(len(c.of)), c.codes, c.of)
}
