package stats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"logmill/internal/crawler"
	"logmill/internal/query"
)

// history is one site's weekly counts, from a folder or a file. Weeks after the chosen period are left out.
type history struct {
	site     string
	weeks    []week // oldest first
	crawlers []*series
	activity string // what series.activity counts
}

type week struct {
	label    string
	complete bool
	chosen   bool // in the period; earlier weeks still tell what is usual
	// A job that was added later has missed lines of earlier weeks, whose counts are then no zeros.
	crawlersMissed, errorsMissed bool

	requests, clientErrors, serverErrors int64 // of the whole site, where known
}

// series is a crawler's counts, one for each week of its history.
type series struct {
	name, purpose           string
	activity, visits, pages []int64
}

func (h *history) addCrawler(name, purpose string) *series {
	n := len(h.weeks)
	s := &series{name, purpose, make([]int64, n), make([]int64, n), make([]int64, n)}
	h.crawlers = append(h.crawlers, s)
	return s
}

// weight ranks sites: one with a complete week in the period before any without, then by requests in it.
func (h *history) weight() (testable, requests int64) {
	for _, w := range h.weeks {
		if w.chosen {
			requests += w.requests
		}
		if w.chosen && w.complete {
			testable = 1
		}
	}
	return testable, requests
}

// analyseBusiest tests one site. Sites are not added up, since a hole in one's logs would then pass for a quiet week.
func analyseBusiest(sites []*history, f query.Filter, o Options) *Result {
	if len(sites) == 0 {
		r := (&history{site: strings.Join(f.Sites, ", ")}).analyse(f, o)
		r.Notes = append(r.Notes, "There are no requests for "+cmp.Or(f.String(), "any site")+".")
		return r
	}
	slices.SortFunc(sites, func(a, b *history) int {
		aTestable, aRequests := a.weight()
		bTestable, bRequests := b.weight()
		return cmp.Or(cmp.Compare(bTestable, aTestable), cmp.Compare(bRequests, aRequests), cmp.Compare(a.site, b.site))
	})
	r := sites[0].analyse(f, o)
	var others []string
	for _, other := range sites[1:] {
		r.OtherSites = append(r.OtherSites, other.site)
		others = append(others, cmp.Or(other.site, query.NoSite))
	}
	if len(others) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("These figures are for %s, the busiest of %s sites. Choose another with --site: %s.",
			cmp.Or(r.Site, "the lines that name no site"), comma(len(sites)), firstFew(others)))
	}
	return r
}

func (h *history) analyse(f query.Filter, o Options) *Result {
	r := &Result{Site: h.site, MinVisits: o.MinVisits, Alpha: o.Alpha, OtherSites: []string{}, Weeks: []string{},
		IncompleteWeeks: []string{}, Notes: []string{}, Crawlers: []Crawler{}, LeftOut: []LeftOut{}}
	var tested []int
	var missed []string
	for i, w := range h.weeks {
		switch {
		case w.chosen && w.complete:
			tested, r.Weeks = append(tested, i), append(r.Weeks, w.label)
		case w.chosen && w.crawlersMissed:
			missed = append(missed, w.label)
		case w.chosen:
			r.IncompleteWeeks = append(r.IncompleteWeeks, w.label)
		}
	}
	if len(r.IncompleteWeeks) > 0 {
		r.Notes = append(r.Notes, "Weeks left out because the logs lack some of their days: "+firstFew(r.IncompleteWeeks)+".")
	}
	if len(missed) > 0 {
		r.Notes = append(r.Notes, "Weeks left out because the crawlers job was added after their lines were counted: "+firstFew(missed)+".")
	}

	var watched []*series // for changes, however few their visits
	var came []string
	for _, s := range h.crawlers {
		if !f.MatchCrawler(s.name) {
			continue
		}
		wanted := o.wants(crawler.Purpose(s.purpose), len(f.Crawlers) > 0)
		if wanted {
			watched = append(watched, s)
		}
		if !slices.ContainsFunc(tested, func(i int) bool { return s.activity[i]+s.visits[i] > 0 }) {
			continue
		}
		came = append(came, s.name)
		switch visits := summarise(at(s.visits, tested)); {
		case !wanted:
			r.LeftOut = append(r.LeftOut, LeftOut{s.name, s.purpose, ReasonPurpose, visits.Mean})
		case visits.Mean < o.MinVisits:
			r.LeftOut = append(r.LeftOut, LeftOut{s.name, s.purpose, ReasonFewVisits, visits.Mean})
		default:
			r.Crawlers = append(r.Crawlers, Crawler{s.name, s.purpose, visits, summarise(at(s.pages, tested))})
		}
	}
	for _, name := range f.Crawlers {
		if !slices.ContainsFunc(came, func(c string) bool { return strings.EqualFold(c, name) }) {
			r.Notes = append(r.Notes, fmt.Sprintf("No crawler named %s came in the weeks tested.", name))
		}
	}
	r.test()
	r.Changes = h.changes(watched, len(f.Crawlers) == 0)
	return r
}

func (o Options) wants(purpose crawler.Purpose, named bool) bool {
	if len(o.Purposes) > 0 {
		return slices.Contains(o.Purposes, purpose)
	}
	return named || purpose != crawler.Library && purpose != crawler.Monitor && purpose != crawler.Scanner
}

func at(counts []int64, weeks []int) []int64 {
	out := make([]int64, len(weeks))
	for i, week := range weeks {
		out[i] = counts[week]
	}
	return out
}

// checkFilter refuses the filters that weekly counts by crawler cannot follow.
func checkFilter(f query.Filter) error {
	f.Sites, f.Period, f.Times, f.Crawlers = nil, (query.Period{}), nil, nil
	if !f.IsZero() {
		return query.Misusef("visits and pages are not kept by client or status, nor by kind, verification, method or URL; " +
			"statistics can be filtered by site, date, crawler and purpose")
	}
	return nil
}
