package report

import (
	"fmt"
	"strings"

	"logmill/internal/crawler"
	"logmill/internal/parquetio"
	"logmill/internal/query"
)

// source is a table as far as the report reads it.
type source struct {
	folder *folder
	table  *query.Table // nil if the folder has none
	filter query.Filter
	// ignored names the filters for which the table has no column.
	ignored []string
	// since is the first week read, if earlier ones were left out.
	since *parquetio.Date
}

func (s source) exists() bool { return s.table != nil }

// inWeek narrows s to one week. A weekly list of only the busiest would not add up over more.
func (s source) inWeek(week parquetio.Date) source {
	s.filter.Period = query.Period{First: week.Time(), Last: (week + 6).Time()}
	return s
}

// where keeps the rows whose text in a column passes a test.
func (s source) where(column string, keep func(string) bool) source {
	if s.exists() {
		s.table = s.table.Where(column, keep)
	}
	return s
}

func isSpoofed(verification string) bool { return verification == crawler.Spoofed.String() }

// genuine keeps the rows of crawlers, without those of people and impostors.
func (s source) genuine() source {
	return s.where("verification", func(v string) bool { return v != "" && !isSpoofed(v) })
}

// everyone keeps people and impostors, unless the report is about some crawlers.
func (s source) everyone() source {
	if len(s.filter.Crawlers) > 0 {
		return s.genuine()
	}
	return s
}

// totals adds up measures by key, the most requests first. A top of 0 gives every group.
func (s source) totals(by []string, top int, measures ...string) *query.Groups {
	if all := s.totalsEach(nil, by, top, measures...); len(all) > 0 {
		return all[0]
	}
	return &query.Groups{}
}

// totalsEach is totals for each value of some columns.
func (s source) totalsEach(each, by []string, top int, measures ...string) []*query.Groups {
	if !s.exists() {
		return nil
	}
	all, err := s.table.GroupEach(s.folder.ctx, s.filter, each, query.Grouping{By: by, Measures: measures, SortBy: measures[0], Top: top})
	s.folder.fail(err)
	return all
}

func rowsOf[Row any](s source) []Row {
	if !s.exists() {
		return nil
	}
	var rows []Row
	for row, err := range query.RowsOf[Row](s.folder.ctx, s.table, s.filter) {
		if err != nil {
			s.folder.fail(err)
			return nil
		}
		rows = append(rows, row)
	}
	return rows
}

// scope tells the reader how s differs from what the report's heading promises.
func (s source) scope() string {
	var notes []string
	if s.since != nil {
		notes = append(notes, fmt.Sprintf("From %s on; “logmill report DIR --all-weeks” reads the earlier weeks too.", spellDay(*s.since)))
	}
	if len(s.ignored) > 0 {
		notes = append(notes, "Not filtered by "+strings.Join(s.ignored, " or ")+".")
	}
	return strings.Join(notes, " ")
}

// during is scope's period as the end of a sentence.
func (s source) during() string {
	if s.since == nil {
		return ""
	}
	return " since " + spellDay(*s.since)
}

// unfiltered is for the tables that describe runs, to which a request's site and date mean nothing.
func unfiltered(s source) source {
	s.filter = query.Filter{}
	return s
}

func is(wanted string) func(string) bool { return func(text string) bool { return text == wanted } }
