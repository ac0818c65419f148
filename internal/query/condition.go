package query

import (
	"slices"
	"strings"
	"time"

	"logmill/internal/civil"
)

// condition is one filter at work. It has one of the three tests.
type condition struct {
	name    string   // for messages
	columns []string // a row passes if one of them does; only anyKind takes several
	text    func(string) bool
	integer func(int64) bool
	anyKind func(Value) bool // the only test that a null can pass
}

// listFilter is a filter that is a list of choices for one column.
type listFilter struct {
	condition
	given bool
	clear func()
}

func (f *Filter) lists() []listFilter {
	texts := func(column string, list *[]string, test func(string) bool) listFilter {
		if test == nil {
			test = func(text string) bool { return containsFold(*list, text) }
		}
		return listFilter{condition{name: column, columns: []string{column}, text: test}, len(*list) > 0, func() { *list = nil }}
	}
	status := condition{name: "status", columns: []string{"status"}, integer: func(status int64) bool { return f.MatchStatus(int(status)) }}
	return []listFilter{
		texts("site", &f.Sites, f.MatchSite),
		texts("crawler", &f.Crawlers, nil),
		{texts("client", &f.Clients, f.MatchClient).condition, len(f.Clients)+len(f.Networks) > 0, func() { f.Clients, f.Networks = nil, nil }},
		{status, len(f.Statuses) > 0, func() { f.Statuses = nil }},
		texts("kind", &f.Kinds, nil),
		texts("purpose", &f.Purposes, nil),
		texts("verification", &f.Verifications, nil),
		texts("method", &f.Methods, nil),
		texts("url", &f.URLs, f.MatchURL),
	}
}

func (t *Table) canTest(c condition) bool {
	for _, name := range c.columns {
		column, ok := t.Column(name)
		if !ok || c.text != nil && column.Kind != Text || c.integer != nil && column.Kind != Integer {
			return false
		}
	}
	return len(c.columns) > 0
}

// Applicable splits f into what t has columns for and the names of the rest, such as "date" or "client".
// Reads refuse a filter that does not apply; a caller that drops one must tell the user.
func (t *Table) Applicable(f Filter) (kept Filter, dropped []string) {
	if f.IsZero() {
		return f, nil
	}
	if f.when() != "" && !t.hasDate("day") && !t.hasDate("week") {
		f.Period, f.Times, dropped = Period{}, nil, append(dropped, "date")
	}
	for _, list := range f.lists() {
		if list.given && !t.canTest(list.condition) {
			list.clear()
			dropped = append(dropped, list.name)
		}
	}
	f.Matches = slices.DeleteFunc(slices.Clone(f.Matches), func(m Match) bool {
		c := m.condition()
		if !t.canTest(c) {
			dropped = append(dropped, c.name)
		}
		return !t.canTest(c)
	})
	return f, dropped
}

// Period returns the days that f really chooses in t: whole weeks, unless t has a day column.
func (t *Table) Period(f Filter) Period {
	f, _ = t.resolve(f) // reading the rows reports the error
	if t.hasDate("day") {
		return f.Period
	}
	return f.Period.Weeks()
}

// WidenedTo returns "" if t follows f's dates and times exactly, and otherwise what it takes whole: "hours", "days" or "weeks".
func (t *Table) WidenedTo(f Filter) string {
	f, _ = t.resolve(f) // reading the rows reports the error
	cuts := func(whole func(clock time.Time) bool) bool {
		return slices.ContainsFunc(f.Times, func(s Span) bool {
			return !s.From.IsZero() && !whole(s.From) || !s.To.IsZero() && !whole(s.To.Add(time.Second))
		})
	}
	cutsHour := cuts(func(clock time.Time) bool { return clock.Minute()+clock.Second() == 0 })
	cutsDay := cutsHour || cuts(func(clock time.Time) bool { return clock.Hour() == 0 })
	switch column, _ := t.timeColumn(); {
	case column.Name == "hour_start" && cutsHour:
		return "hours"
	case column.Name != "":
		return ""
	case !t.hasDate("day") && (cutsDay || f.Period.Weeks() != f.Period):
		return "weeks"
	case cutsDay:
		return "days"
	}
	return ""
}

// timeColumn returns the column that a time of day is tested on, if there is one, and how long each of its rows lasts.
func (t *Table) timeColumn() (Column, time.Duration) {
	if column, _ := t.Column("time"); column.Kind == Timestamp {
		return column, time.Second
	}
	if column, _ := t.Column("hour_start"); column.Kind == Timestamp {
		return column, time.Hour
	}
	return Column{}, 0
}

// conditions returns the tests that f comes to in t.
func (t *Table) conditions(f Filter) ([]condition, error) {
	if _, dropped := t.Applicable(f); len(dropped) > 0 {
		return nil, Misusef("%s cannot be filtered by %s: its columns are %s",
			t.Name, strings.Join(dropped, " or "), strings.Join(Names(t.Columns), ", "))
	}
	f, err := t.resolve(f)
	if err != nil {
		return nil, err
	}
	all := t.dateConditions(f)
	for _, list := range f.lists() {
		if list.given {
			all = append(all, list.condition)
		}
	}
	for _, m := range f.Matches {
		all = append(all, m.condition())
	}
	return all, nil
}

func (t *Table) dateConditions(f Filter) (all []condition) {
	add := func(column string, test func(int64) bool) {
		all = append(all, condition{name: "date", columns: []string{column}, integer: test})
	}
	switch {
	case f.Period.IsZero():
	case t.hasDate("day"):
		add("day", func(day int64) bool { return f.MatchDate(civil.Date(day)) })
	default:
		add("week", func(week int64) bool { return f.MatchWeek(civil.Date(week).Time()) })
	}
	if column, length := t.timeColumn(); length > 0 && len(f.Times) > 0 {
		first, last := f.Seconds()
		perSecond, lasting := int64(time.Second/column.Unit), int64(length/time.Second)
		add(column.Name, func(start int64) bool { return start/perSecond <= last && start/perSecond+lasting > first })
	}
	return all
}
