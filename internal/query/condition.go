package query

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"logmill/internal/parquetio"
)

// maxProbedRange bounds the values that a condition is tried on to judge a whole row group, and those whose verdict is kept.
const maxProbedRange = 1000

// condition is one filter on one column. It has one of the two tests, and no null passes it.
type condition struct {
	column  Column
	text    func(string) bool
	integer func(int64) bool
}

func (t *Table) conditions(f Filter) ([]condition, error) {
	if _, dropped := t.Applicable(f); len(dropped) > 0 {
		return nil, Misusef("%s cannot be filtered by %s: its columns are %s",
			t.Name, strings.Join(dropped, " or "), strings.Join(Names(t.Columns), ", "))
	}
	var all []condition
	add := func(wanted bool, name string, c condition) {
		if wanted {
			c.column, _ = t.Column(name)
			all = append(all, c)
		}
	}
	for _, c := range t.where {
		if !t.has(c.column.Name, Text) {
			return nil, Misusef("%s has no text column %q", t.Name, c.column.Name)
		}
		add(true, c.column.Name, c)
	}
	dated, daily := !f.Period.IsZero(), t.has("day", Date)
	add(dated && daily, "day", condition{integer: func(day int64) bool { return f.MatchDay(parquetio.Date(day).Time()) }})
	add(dated && !daily, "week", condition{integer: func(week int64) bool { return f.MatchWeek(parquetio.Date(week).Time()) }})
	add(len(f.Statuses) > 0, "status", condition{integer: func(status int64) bool { return f.MatchStatus(int(status)) }})
	add(f.Site != "", "site", condition{text: f.MatchSite})
	add(len(f.Crawlers) > 0, "crawler", condition{text: f.MatchCrawler})
	add(len(f.Clients)+len(f.Networks) > 0, "client", condition{text: f.MatchClient})
	return all, nil
}

// check is a condition at work on a row group.
type check struct {
	condition
	*cursor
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

// judgeChunk tells from a row group's statistics whether some of its rows may pass, and whether all must.
func (c *check) judgeChunk() (some, all bool) {
	chunk := c.chunk
	if chunk == nil {
		return false, false
	}
	least, most, ok := chunk.Bounds()
	if !ok {
		return true, false
	}
	if c.Kind == Text {
		if !parquet.Equal(least, most) {
			return true, false
		}
		some = c.text(least.String())
		return some, some && chunk.NullCount() == 0
	}
	low, high := least.Int64(), most.Int64()
	if low < 0 || high < low || high-low > maxProbedRange {
		return true, false
	}
	all = chunk.NullCount() == 0
	for offset := range high - low + 1 {
		ok := c.integer(low + offset)
		some, all = some || ok, all && ok
	}
	return some, all
}
