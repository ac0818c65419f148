package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"logmill/internal/civil"
	"logmill/internal/query"
	"logmill/jobs"
)

// A faint site has at most faintRequests a week, and under one in faintShare of the busiest site's.
const (
	faintRequests = 5
	faintShare    = 100
)

// calendar is what the logs of the chosen sites cover in the chosen period.
type calendar struct {
	sites []string // busiest first
	// faint are the last of the sites. They have so few requests that they may only be names that a client sent as its Host header.
	faint []string
	weeks []week // those with requests in the period, oldest first
	jobs  []jobs.JobsRow
}

// week is one week of all the chosen sites together, whatever part of it is chosen.
type week struct {
	monday      civil.Date
	hasDay      [7]bool
	requests    int64
	first, last int64 // the Unix times of its requests
	inside      bool  // the period holds all its requests
}

func (w week) complete() bool { return !slices.Contains(w.hasDay[:], false) }

func (w week) days() []civil.Date {
	var days []civil.Date
	for i, has := range w.hasDay {
		if has {
			days = append(days, w.monday+civil.Date(i))
		}
	}
	return days
}

func (f *folder) readCalendar() {
	f.jobs = rowsOf[jobs.JobsRow](f.unfiltered(jobs.Jobs.Name()))
	weeks := f.unfiltered(jobs.Weeks.Name())
	weeks.filter = query.Filter{Sites: f.Filter.Sites, Period: f.Filter.Period}
	bySite := map[string]int64{}
	for _, row := range rowsOf[jobs.WeeksRow](weeks) {
		if len(f.weeks) == 0 || f.weeks[len(f.weeks)-1].monday != row.Week {
			f.weeks = append(f.weeks, week{monday: row.Week, first: row.FirstSeen / 1000, last: row.LastSeen / 1000})
		}
		w := &f.weeks[len(f.weeks)-1]
		for i := range w.hasDay {
			w.hasDay[i] = w.hasDay[i] || row.Complete || !strings.Contains(row.MissingDays, (row.Week+civil.Date(i)).String())
		}
		w.requests, w.first, w.last = w.requests+row.Requests, min(w.first, row.FirstSeen/1000), max(w.last, row.LastSeen/1000)
		bySite[row.Site] += row.Requests
	}
	f.sites = slices.SortedFunc(maps.Keys(bySite), func(a, b string) int {
		return cmp.Or(cmp.Compare(bySite[b], bySite[a]), cmp.Compare(a, b))
	})
	if i := slices.IndexFunc(f.sites, func(site string) bool {
		return bySite[site] <= faintRequests*int64(len(f.weeks)) && bySite[site] < bySite[f.sites[0]]/faintShare
	}); i > 0 {
		f.faint = f.sites[i:]
	}
	from, to := f.Filter.Seconds()
	f.weeks = slices.DeleteFunc(f.weeks, func(w week) bool { return w.last < from || w.first > to || !slices.ContainsFunc(w.days(), f.chosenDay) })
	for i, w := range f.weeks {
		f.weeks[i].inside = from <= w.first && w.last <= to && !slices.ContainsFunc(w.days(), func(day civil.Date) bool { return !f.chosenDay(day) })
	}
}

func (f *folder) chosenDay(day civil.Date) bool { return f.Filter.MatchDate(day) }

// days returns the chosen days that have requests, in order.
func (f *folder) days() []civil.Date {
	var days []civil.Date
	for _, w := range f.weeks {
		days = append(days, w.days()...)
	}
	return slices.DeleteFunc(days, func(day civil.Date) bool { return !f.chosenDay(day) })
}

// weeksIn returns the weeks that a source covers.
func (c *calendar) weeksIn(s source) []week {
	return slices.DeleteFunc(slices.Clone(c.weeks), func(w week) bool { return !s.usable() || !s.filter.MatchWeek(w.monday.Time()) })
}

func completeOf(weeks []week) []week {
	return slices.DeleteFunc(slices.Clone(weeks), func(w week) bool { return !w.complete() })
}

// typicalWeek is the week for lists that are kept by week: the last complete one, or else the busiest.
func typicalWeek(weeks []week) civil.Date {
	var best week
	for _, w := range weeks {
		if w.complete() || !best.complete() && w.requests >= best.requests {
			best = w
		}
	}
	return best.monday
}

// wholeFrom returns the day from which a table has every request, if its job was added later.
func (c *calendar) wholeFrom(table string) *civil.Date {
	for _, row := range c.jobs {
		if row.WholeFrom != nil && row.Job == jobs.NameOfMaker(table) {
			return row.WholeFrom
		}
	}
	return nil
}

// urlKey is the columns that name a URL. The same path on two sites is two URLs.
func (c *calendar) urlKey() []string { return c.bySite(listedURL) }

// bySite puts the site before some columns, if there are several.
func (c *calendar) bySite(columns ...string) []string {
	if len(c.sites) > 1 {
		return slices.Concat([]string{"site"}, columns)
	}
	return columns
}
