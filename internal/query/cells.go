package query

import (
	"fmt"
	"math"
	"sync/atomic"

	"logmill/internal/parquetio"
)

// A group's totals are cells of 64 bits: its tally, and then one for each measure that is folded.
// The tally is the number of its rows or, while it has only one, the complement of that row's place.

// nullCell is a measure with no value. It is the least integer, so it sorts last and loses every maximum.
const nullCell = math.MinInt64

func rowsIn(tally int64) int64 { return max(tally, 1) }

// measure is a column and how its cells combine.
type measure struct {
	rule       rule
	overflowed *atomic.Bool
	*Column
}

type rule uint8

const (
	sumIntegers rule = iota
	sumFloats
	greatest
	least
	onlyOne // has a value only in a group of one row
)

func ruleFor(c Column) rule {
	switch {
	case c.Total == parquetio.Sum && c.Kind == Integer:
		return sumIntegers
	case c.Total == parquetio.Sum && c.Kind == Float:
		return sumFloats
	case c.Total == parquetio.Max && c.Kind != Text:
		return greatest
	case c.Total == parquetio.Min && c.Kind != Text:
		return least
	}
	return onlyOne
}

// Combines reports whether a group of several rows has a value for the column.
func (c Column) Combines() bool { return ruleFor(c) != onlyOne }

func (m *measure) combine(a, b int64) int64 {
	switch {
	case m.rule == onlyOne:
		return nullCell
	case a == nullCell || b == nullCell || m.rule == greatest:
		return max(a, b)
	case m.rule == least:
		return min(a, b)
	case m.rule == sumFloats:
		return floatCell(cellFloat(a) + cellFloat(b))
	}
	if (a+b > a) != (b > 0) {
		m.overflowed.Store(true)
	}
	return a + b
}

type measures []measure

func measuresOf(columns []Column) measures {
	all := make(measures, len(columns))
	for i := range columns {
		all[i] = measure{ruleFor(columns[i]), new(atomic.Bool), &columns[i]}
	}
	return all
}

// merge adds a group's cells to another's.
func (all measures) merge(into, from []int64) {
	into[0] = rowsIn(into[0]) + rowsIn(from[0])
	into, from = into[1:][:len(all)], from[1:][:len(all)]
	for i := range all {
		a, b, rule := into[i], from[i], all[i].rule
		switch greater, lesser := max(a, b), min(a, b); { // the first three cases only save a call
		case rule == sumIntegers && a|b|(a+b) >= 0:
			into[i] = a + b
		case rule == greatest:
			into[i] = greater
		case rule == least && lesser != nullCell:
			into[i] = lesser
		default:
			into[i] = all[i].combine(a, b)
		}
	}
}

func (all measures) overflow() error {
	for _, m := range all {
		if m.overflowed.Load() {
			return fmt.Errorf("the total of %s does not fit in 64 bits", m.Name)
		}
	}
	return nil
}

// fold combines each run of v's rows into a cell, and stores these stride apart. starts is 1 where a run starts.
func (m *measure) fold(cells []int64, stride int, starts []uint8, v *Vector) {
	if v.Kind != Float && len(v.Nulls) == 0 && foldIntegers(m.rule, cells, stride, starts, v.Ints) {
		return
	}
	at := -stride
	for row, start := range starts {
		cell := int64(nullCell)
		switch {
		case v.IsNull(row):
		case v.Kind == Float:
			cell = floatCell(v.Floats[row])
		default:
			cell = v.Ints[row]
		}
		if start == 0 {
			cell = m.combine(cells[at], cell)
		}
		at += stride * int(start)
		cells[at] = cell
	}
}

// foldIntegers is fold for nearly every column, with no branch on where runs end, which cannot be foreseen.
// It reports false if it cannot vouch for the result.
func foldIntegers(rule rule, cells []int64, stride int, starts []uint8, values []int64) bool {
	var cell, signs int64
	at := -stride
	starts = starts[:len(values)]
	switch rule {
	case sumIntegers:
		for row, value := range values {
			start := int64(starts[row])
			cell = cell&(start-1) + value
			signs |= cell | value
			at += stride & int(-start)
			cells[at] = cell
		}
	case greatest, least:
		flip := -int64(oneIf(rule == least)) // the least is the greatest of the complements
		for row, value := range values {
			start := int64(starts[row])
			cell = max(cell&(start-1)|nullCell&-start, value^flip)
			at += stride & int(-start)
			cells[at] = cell ^ flip
		}
	default:
		return false
	}
	return signs >= 0
}

// floatCell maps floats to integers in the same order, so that only sums need tell the two apart.
func floatCell(f float64) int64 {
	magnitude := int64(math.Float64bits(f) &^ signBit)
	if f < 0 {
		return -magnitude
	}
	return magnitude
}

func cellFloat(cell int64) float64 {
	if cell < 0 {
		return -math.Float64frombits(uint64(-cell))
	}
	return math.Float64frombits(uint64(cell))
}
