package query

import (
	"slices"
)

// maxVerdicts bounds the small integers and dictionary codes whose verdict is remembered.
const maxVerdicts = 1000

// check is a condition at work on a row group.
type check struct {
	condition
	*cursor  // of the first column
	all      []*cursor
	verdicts []verdict // by small integer, or by dictionary code
}

type verdict uint8

const (
	untried verdict = iota
	fails
	passes
)

// narrow keeps those of the loaded rows that pass.
func (c *check) narrow(rows []int32) []int32 {
	if c.anyKind != nil && len(c.all) == 1 && c.Kind == Text && len(c.Nulls) == 0 && len(c.codes) == len(c.Texts) {
		return passingSmall(rows, c.codes, c.verdicts, func(code int32) bool { return c.anyKind(TextValue(c.dictionary.Texts[code])) })
	}
	if c.anyKind != nil {
		return slices.DeleteFunc(rows, func(row int32) bool {
			return !slices.ContainsFunc(c.all, func(column *cursor) bool { return c.anyKind(column.Value(int(row))) })
		})
	}
	if len(c.Nulls) > 0 {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return c.Nulls[row] })
	}
	switch {
	case c.Kind != Text:
		return passingSmall(rows, c.Ints, c.verdicts, c.integer)
	case len(c.codes) == len(c.Texts):
		return passingSmall(rows, c.codes, c.verdicts, func(code int32) bool { return c.text(c.dictionary.Texts[code]) })
	}
	kept, ok := 0, false
	var last string
	for i, row := range rows {
		if text := c.Texts[row]; i == 0 || text != last {
			last, ok = text, c.text(text)
		}
		rows[kept] = row
		kept += oneIf(ok)
	}
	return rows[:kept]
}

// passingSmall keeps the rows whose value passes. It tests a small value once, and a run of a larger one once.
func passingSmall[T int32 | int64](rows []int32, values []T, verdicts []verdict, test func(T) bool) []int32 {
	var large T
	var ofLarge verdict
	kept := 0
	for _, row := range rows {
		value, known := values[row], &ofLarge
		if uint64(value) < uint64(len(verdicts)) {
			known = &verdicts[value]
		} else if value != large {
			large, ofLarge = value, untried
		}
		if *known == untried {
			*known = fails + verdict(oneIf(test(value)))
		}
		rows[kept] = row
		kept += oneIf(*known == passes)
	}
	return rows[:kept]
}
