package report

import (
	"fmt"
	"slices"

	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/query"
)

// source is a table as far as the report reads it. All its rows pass the page's filters: one that cannot
// follow them has no rows, and one that covers only a part of them says so in its scope.
type source struct {
	folder *folder
	table  *query.Table // nil if the folder has none
	filter query.Filter
	// ignored names the filters that the table cannot follow.
	ignored []string
	// tooLarge is set if too little of it fits into the report of a run.
	tooLarge bool
	// part is why it covers only some of the chosen requests, as the end of a sentence.
	part string
	// cut is set if it covers only a part because the filter's period has been shortened.
	cut bool

	// each is set by oneOf: a column, and the value of it whose totals are wanted.
	each []string
}

func (s source) exists() bool { return s.table != nil }

func (s source) usable() bool { return s.exists() && len(s.ignored) == 0 && !s.tooLarge }

// exact reports whether s has all that the filters choose.
func (s source) exact() bool { return s.usable() && s.part == "" }

func (s source) isRequests() bool { return s.exists() && s.table.IsRequests() }

// has reports whether s has some columns.
func (s source) has(columns ...string) bool {
	return s.exists() && !slices.ContainsFunc(columns, func(name string) bool {
		_, ok := s.table.Column(s.column(name))
		return !ok
	})
}

// column returns the table's own name for a column of the requests.
func (s source) column(name string) string {
	if name == listedURL && !s.isRequests() {
		return "url"
	}
	return name
}

func (s source) columns(names []string) []string {
	own := make([]string, len(names))
	for i, name := range names {
		own[i] = s.column(name)
	}
	return own
}

// inOwnNames returns g with the table's own names for its columns.
func (s source) inOwnNames(g query.Grouping) query.Grouping {
	g.By, g.SortBy = s.columns(g.By), s.column(g.SortBy)
	return g
}

// within narrows s to the days from first to last, for a reason.
func (s source) within(first, last civil.Date, reason string) source {
	s.filter.Period = query.Period{First: first.Time(), Last: last.Time()}
	s.part, s.cut = reason, true
	return s
}

// inWeek narrows s to one week. A weekly list of only the busiest would not add up over more.
func (s source) inWeek(monday civil.Date) source {
	if !s.usable() || len(s.folder.weeks) == 1 {
		return s
	}
	return s.within(monday, monday+6, "this list is kept for one week at a time")
}

// is keeps the rows that have one of some values in a column.
func (s source) is(column string, values ...string) source {
	s.filter = s.filter.Is(column, values...)
	return s
}

// isNot keeps the rows that have none of some values in a column.
func (s source) isNot(column string, values ...string) source {
	s.filter = s.filter.IsNot(column, values...)
	return s
}

// oneOf keeps the rows with one of the values that s has in a column. A file shows all of them, and totals them in one pass.
func (s source) oneOf(column, value string) source {
	if s.folder.Served != nil {
		return s.is(column, value)
	}
	s.each = []string{column, value}
	return s
}

var spoofed = crawler.Spoofed.String()

func isSpoofed(verification string) bool { return verification == spoofed }

// genuine keeps the rows of crawlers, without those of people and impostors.
func (s source) genuine() source { return s.isNot("verification", "", spoofed) }

// totals adds up measures by key, the most of the first measure first. A top of 0 gives every group.
func (s source) totals(by []string, top int, measures ...string) *query.Groups {
	return s.group(query.Grouping{By: by, Measures: measures, SortBy: measures[0], Top: top})
}

// count returns how many requests s has.
func (s source) count() int64 { return requestsIn(s.totals(nil, 0, "requests")) }

// group answers a grouping. The result is shared, and must not be changed.
func (s source) group(g query.Grouping) *query.Groups {
	for _, groups := range s.groupEach(first(s.each, 1), s.inOwnNames(g)) {
		if s.each == nil || groups.Total.Key[0].String() == s.each[1] {
			return groups
		}
	}
	return &query.Groups{}
}

func (s source) groupEach(each []string, g query.Grouping) []*query.Groups {
	if !s.usable() {
		return nil
	}
	f := s.folder
	all, err := remembered(f, fmt.Sprintf("%s %#v %q %#v", s.table.Name, s.filter, each, g),
		func() ([]*query.Groups, error) {
			if s.isRequests() && len(each) == 0 {
				return s.groupInOneScan(g)
			}
			return s.table.GroupEach(f.ctx, s.filter, each, g)
		},
		func(all []*query.Groups) int64 {
			return sum(all, func(some *query.Groups) int64 { return int64(len(some.Top)) })
		})
	f.fail(err)
	return all
}

func rowsOf[Row any](s source) []Row {
	if !s.usable() {
		return nil
	}
	var rows []Row
	for row, err := range query.RowsOf[Row](s.folder.ctx, s.table, s.filter) {
		if s.folder.fail(err) {
			return nil
		}
		rows = append(rows, row)
	}
	return rows
}

// scope tells the reader how s differs from what the page's heading promises.
func (s source) scope() string {
	switch {
	case !s.usable():
	case s.cut:
		return "Only " + s.days() + ": " + s.part + "."
	case s.part != "":
		return "Not all of the period: " + s.part + "."
	}
	return ""
}

// during is scope's period as the end of a sentence.
func (s source) during() string {
	switch {
	case s.cut:
		return " (" + s.days() + ")"
	case s.part != "":
		return " (where requests are kept)"
	}
	return ""
}

// days spells the days with requests that s covers.
func (s source) days() string {
	days := slices.DeleteFunc(s.folder.days(), func(day civil.Date) bool { return !s.filter.MatchDate(day) })
	if len(days) == 0 {
		return s.filter.Period.String()
	}
	return spellDays(days[0], days[len(days)-1])
}
