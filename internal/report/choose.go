package report

import (
	"slices"
	"strings"

	"logmill/internal/civil"
	"logmill/internal/facets"
	"logmill/internal/query"
	"logmill/jobs"
)

// listedURL is the column of the requests that has a URL as the tables do: a crawler's whole, and anyone else's without its query.
const listedURL = "listed_url"

var _ = query.Declare(query.Worked{Column: query.Column{Name: listedURL}, From: []string{"url", "crawler"}, Value: func(from []query.Value) query.Value {
	if from[1].Text != "" {
		return from[0]
	}
	path, _, _ := strings.Cut(facets.Path(from[0].Text), "#")
	for { // path parameters go too
		start := strings.IndexByte(path, ';')
		if start < 0 {
			return query.TextValue(path)
		}
		path = path[:start] + path[start+strings.IndexByte(path[start:]+"/", '/'):]
	}
}})

// summary is a table that holds exact totals of the requests.
type summary struct {
	name  string
	large bool
	// holds reports whether it has every request that a question is about. If nil, it has all.
	holds func(question) bool
}

// summaries are tried in this order, which is that of their size.
var summaries = []summary{
	{name: jobs.StatusDaily.Name()},
	{name: "audience"},
	{name: jobs.CrawlerWeekly.Name(), holds: question.aboutCrawlers},
	{name: jobs.CrawlerStatus.Name(), holds: question.aboutCrawlers},
	{name: jobs.Weeks.Name()},
	{name: jobs.TrafficTable.Name(), large: true},
	{name: jobs.CrawlerClients.Name(), large: true, holds: question.aboutCrawlers},
	{name: jobs.StatusClients.Name(), large: true},
	{name: jobs.StatusURLs.Name(), large: true, holds: question.aboutFailures},
	{name: jobs.URLsTable.Name(), large: true},
}

// question is what a view needs of a source.
type question struct {
	filter  query.Filter
	columns []string
	// crawlersOnly is set if the view will keep only the rows that have a crawler's name.
	crawlersOnly bool
	// impostors keeps those who only use the name of a chosen crawler.
	impostors bool
}

func (q question) aboutCrawlers() bool {
	return q.crawlersOnly || len(q.filter.Crawlers)+len(q.filter.Purposes)+len(q.filter.Verifications) > 0
}

func (q question) aboutFailures() bool {
	return len(q.filter.Statuses) > 0 && !slices.ContainsFunc(q.filter.Statuses, func(r query.StatusRange) bool {
		return r.Low < 300 || r.Low <= 304 && 304 <= r.High
	})
}

// having returns the cheapest source of the chosen requests that has some columns.
func (f *folder) having(columns ...string) source {
	return f.choose(question{filter: f.Filter, columns: columns})
}

// namedAsCrawlers is having, for the requests of crawlers and of their impostors.
func (f *folder) namedAsCrawlers(columns ...string) source {
	q := question{filter: f.Filter, columns: append([]string{"crawler", "verification"}, columns...), crawlersOnly: true, impostors: true}
	return f.choose(q).isNot("verification", "")
}

// choose prefers a source that has all that a question is about, then one that has a part, then one that can say what it lacks.
func (f *folder) choose(q question) source {
	var partial, unusable source
	for _, candidate := range summaries {
		if candidate.holds != nil && !candidate.holds(q) {
			continue
		}
		s := f.read(candidate.name, q)
		switch {
		case !s.has(q.columns...):
		case s.exact() && candidate.large:
			return f.newest(s)
		case s.exact():
			return s
		case s.usable() && !partial.exists():
			partial = f.newest(s)
		case !unusable.exists() || len(s.ignored) < len(unusable.ignored):
			unusable = s
		}
	}
	requests := f.requestsFor(q)
	switch {
	case requests.has(q.columns...) && (requests.exact() || !partial.exists()):
		return requests
	case partial.exists():
		return partial
	}
	unusable.folder = f
	return unusable
}

// whole returns a small table for all the chosen period.
func (f *folder) whole(name string) source { return f.read(name, question{filter: f.Filter}) }

// recent returns a large table, of which the report of a run reads only as much as its budget allows.
func (f *folder) recent(name string) source { return f.newest(f.whole(name)) }

// unfiltered is for the tables that describe runs, to which a request's site and date mean nothing.
func (f *folder) unfiltered(name string) source { return source{folder: f, table: f.openTable(name)} }

// read returns a table under a question's filter.
func (f *folder) read(name string, q question) source {
	s := f.unfiltered(name)
	if !s.exists() {
		return s
	}
	if !s.isRequests() {
		q.filter, s.ignored = forTable(q.filter)
	}
	var dropped []string
	s.filter, dropped = s.table.Applicable(q.filter)
	s.ignored = slices.Compact(append(s.ignored, dropped...))
	if f.leavesOutImpostors() && !q.impostors && s.has("verification") {
		s = s.isNot("verification", spoofed)
	}
	if s.usable() && !s.isRequests() {
		s = f.fitPeriod(s)
	}
	return s
}

// leavesOutImpostors reports whether the filter chooses crawlers by what they are called, and so means the real ones.
func (f *folder) leavesOutImpostors() bool {
	return len(f.Filter.Crawlers)+len(f.Filter.Purposes) > 0 && len(f.Filter.Verifications)+len(f.Filter.Kinds) == 0
}

// forTable rewords a filter for a table, in which people's URLs have no query, and names what such a table cannot follow.
func forTable(filter query.Filter) (_ query.Filter, ignored []string) {
	if slices.ContainsFunc(filter.URLs, func(prefix string) bool { return strings.ContainsAny(prefix, "?;#@") }) {
		ignored = append(ignored, "url")
	}
	filter.Matches = slices.Clone(filter.Matches)
	for i, m := range filter.Matches {
		switch m.Columns[0] {
		case "url":
			ignored = append(ignored, "url")
		case listedURL:
			filter.Matches[i].Columns = []string{"url"}
		}
	}
	return filter, ignored
}

// fitPeriod narrows a table to the part of the period that it has exactly, so that no row reaches outside it.
func (f *folder) fitPeriod(s source) source {
	if unit := s.table.WidenedTo(s.filter); unit != "" {
		switch inside := slices.DeleteFunc(slices.Clone(f.weeks), func(w week) bool { return !w.inside }); {
		case len(inside) == len(f.weeks):
		case unit == "weeks" && len(inside) > 0:
			s.filter.Times = nil
			s = s.within(inside[0].monday, inside[len(inside)-1].monday+6, "this is counted in whole weeks")
		default:
			s.ignored = []string{"less than whole " + unit}
			return s
		}
	}
	from := f.wholeFrom(s.table.Name)
	if from == nil {
		return s
	}
	weeks := f.weeksIn(s)
	switch {
	case len(weeks) == 0 || *from <= weeks[0].monday:
		return s
	case *from > weeks[len(weeks)-1].monday+6:
		return source{folder: f}
	}
	last := weeks[len(weeks)-1].monday + 6
	if !s.filter.Period.Last.IsZero() {
		last = min(last, civil.DateOf(s.filter.Period.Last))
	}
	return s.within(*from, last, "the "+jobs.NameOfMaker(s.table.Name)+" job was added later")
}

// requests returns the stored requests.
func (f *folder) requests() source { return f.requestsFor(question{filter: f.Filter}) }

func (f *folder) requestsFor(q question) source {
	s := f.read(query.Requests, q)
	if !s.usable() {
		return s
	}
	unkept := slices.DeleteFunc(s.table.Unkept(s.filter), func(monday civil.Date) bool {
		return !slices.ContainsFunc(f.weeks, func(w week) bool { return w.monday == monday })
	})
	if len(unkept) > 0 {
		if len(s.table.Days(s.filter)) == 0 {
			return source{folder: f}
		}
		s.part = "the requests of " + plural(len(unkept), "week") + " are not all kept"
	}
	return f.newestRequests(s)
}
