package query

import (
	"math"
	"sync"

	"logmill/internal/mapreduce"
	"logmill/internal/parquetio"
)

// A group's totals are a row of 64-bit cells. The first is the tally: the number of rows in the group. The others
// are the measures that combine, such as sums. A group that is one row of a stored table has a negative tally instead:
// the row's [place] with its bits inverted. The columns that do not combine are read from that place afterwards.

const (
	// nullCell is a measure with no value. It is the least integer, so it sorts last and loses every maximum.
	nullCell = math.MinInt64
	// overflowCell is a sum that does not fit.
	overflowCell = nullCell + 1
)

// rule is how a column's cells combine.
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
func (c Column) Combines() bool { return ruleFor(c) != onlyOne || c.summary != 0 }

func (r rule) combine(a, b int64) int64 {
	switch {
	case r == onlyOne:
		return nullCell
	case a == nullCell || b == nullCell || r == greatest:
		return max(a, b)
	case r == least:
		return min(a, b)
	case r == sumFloats:
		return floatCell(cellFloat(a) + cellFloat(b))
	case a == overflowCell || b == overflowCell || (a+b > a) != (b > 0):
		return overflowCell
	}
	return a + b
}

// rules has the rule of each cell after the tally.
type rules []rule

// merge adds a group's cells to another's.
func (all rules) merge(into, from []int64) {
	into[0] = max(into[0], 1) + max(from[0], 1)
	for i, r := range all {
		into[1+i] = r.combine(into[1+i], from[1+i])
	}
}

var aggregates sync.Map // the aggregates made so far, by the rules for combining their cells

// aggregate returns the engine's aggregate of such cells.
func (all rules) aggregate() *mapreduce.RowAggregate {
	name := string(all)
	known, ok := aggregates.Load(name)
	if !ok {
		known, _ = aggregates.LoadOrStore(name, mapreduce.NewRowAggregate(name, 1+len(all), all.merge))
	}
	return known.(*mapreduce.RowAggregate)
}

// cell returns a number as a cell.
func (v *Value) cell() int64 {
	switch {
	case v.Null:
		return nullCell
	case v.Kind == Float:
		return floatCell(v.Float)
	}
	return v.Int
}

// floatCell maps floats to integers in the same order, so that only sums need tell the two apart.
func floatCell(f float64) int64 {
	magnitude := int64(math.Float64bits(math.Abs(f)))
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
