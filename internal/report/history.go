package report

import (
	"cmp"
	"slices"
	"sync"

	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/query"
	"logmill/jobs"
)

const allRequests = "all requests"

// history is the totals that the heading and several sections draw on.
type history struct {
	statuses     []statusTotal // the most requests first
	statusSource source

	crawlers       []*crawlerHistory // the most requests first
	crawlersSource source
	// crawlersWhole is the requests of which the crawlers' share is given, and wholeName what the page calls them.
	crawlersWhole int64
	wholeName     string
	// weeklySource has the crawlers' visits and pages, for the watched weeks.
	weeklySource source
	watched      []week
	detailed     map[string]int // the place of each crawler that has a panel of its own
}

// statusTotal is one status over the whole period.
type statusTotal struct {
	status          int
	requests, bytes int64
}

// crawlerHistory is one crawler's figures. Only spoofed counts the requests of its impostors.
type crawlerHistory struct {
	name, operator                     string
	purpose                            crawler.Purpose
	requests, bytes, verified, spoofed int64
	activity                           // in the watched weeks
	weekly                             map[civil.Date]activity
}

type activity struct{ visits, pages int64 }

func (a activity) plus(row *jobs.CrawlerWeeklyRow) activity {
	return activity{a.visits + row.Visits, a.pages + row.Pages}
}

func readHistory(f *folder) *history {
	h := &history{}
	if len(f.weeks) == 0 {
		return h
	}
	var readers sync.WaitGroup
	readers.Go(func() { h.readStatuses(f) })
	readers.Go(func() { h.readCrawlers(f) })
	readers.Wait()
	h.readWhole(f)
	return h
}

func (h *history) readStatuses(f *folder) {
	h.statusSource = f.having("status", "bytes")
	for _, g := range h.statusSource.totals([]string{"status"}, 0, "requests", "bytes").Top {
		h.statuses = append(h.statuses, statusTotal{int(g.Key[0].Int), g.Values[0].Int, g.Values[1].Int})
	}
}

// requestsWith counts the requests with a status from low to high.
func (h *history) requestsWith(low, high int) (requests int64) {
	for _, t := range h.statuses {
		if low <= t.status && t.status <= high {
			requests += t.requests
		}
	}
	return requests
}

func (h *history) readCrawlers(f *folder) {
	described := f.unfiltered(jobs.CrawlerWeekly.Name())
	if !described.exists() {
		h.crawlersSource, h.weeklySource = described, described
		return
	}
	h.crawlersSource = f.namedAsCrawlers("bytes")
	byName := map[string]*crawlerHistory{}
	for _, g := range h.crawlersSource.totals([]string{"crawler", "verification"}, 0, "requests", "bytes").Top {
		name, verification, requests := g.Key[0].Text, g.Key[1].Text, g.Values[0].Int
		c := byName[name]
		if c == nil {
			c = &crawlerHistory{name: name, weekly: map[civil.Date]activity{}}
			byName[name], h.crawlers = c, append(h.crawlers, c)
		}
		if isSpoofed(verification) {
			c.spoofed += requests
			continue
		}
		c.requests, c.bytes = c.requests+requests, c.bytes+g.Values[1].Int
		if verification == crawler.Verified.String() {
			c.verified += requests
		}
	}
	slices.SortFunc(h.crawlers, func(a, b *crawlerHistory) int {
		return cmp.Or(cmp.Compare(b.requests, a.requests), cmp.Compare(a.name, b.name))
	})
	h.detailed = map[string]int{}
	for i, c := range first(h.genuineCrawlers(), maxDetailed) {
		h.detailed[c.name] = i
	}

	h.weeklySource = f.whole(jobs.CrawlerWeekly.Name())
	h.watched = f.weeksIn(h.weeklySource)
	rows := rowsOf[jobs.CrawlerWeeklyRow](h.weeklySource)
	for _, row := range rows {
		if c := byName[row.Crawler]; c != nil && !isSpoofed(row.Verification) {
			c.activity, c.weekly[row.Week] = c.plus(&row), c.weekly[row.Week].plus(&row)
		}
	}
	if !h.weeklySource.exact() {
		described.filter = query.Filter{Sites: f.Filter.Sites, Period: f.Filter.Period}
		rows = rowsOf[jobs.CrawlerWeeklyRow](described)
	}
	for _, row := range rows {
		if c := byName[row.Crawler]; c != nil {
			c.operator, c.purpose = row.Operator, crawler.Purpose(row.Purpose) // the latest week's
		}
	}
}

// readWhole counts the requests that the crawlers are given as a share of. A filter on who made the requests is
// left out of that count, or the share would be all or none.
func (h *history) readWhole(f *folder) {
	filter := f.Filter
	h.wholeName = "the chosen requests"
	if !f.narrowed() || len(filter.Crawlers)+len(filter.Purposes)+len(filter.Verifications)+len(filter.Kinds) > 0 {
		filter, h.wholeName = f.base(), allRequests
	}
	h.crawlersWhole = f.countBeside(h.crawlersSource, filter)
}

// countBeside counts what another filter chooses in the part of the period that a source covers.
func (f *folder) countBeside(s source, filter query.Filter) int64 {
	if !s.usable() {
		return 0
	}
	filter.Period, filter.Times = s.filter.Period, s.filter.Times
	if s.isRequests() && !s.exact() {
		s.filter = filter
		return s.count()
	}
	// The heading has often asked just this, and then the answer is remembered.
	q := question{filter: filter, columns: []string{"status", "bytes"}, impostors: true}
	if statuses := f.choose(q); statuses.exact() {
		return requestsIn(statuses.totals([]string{"status"}, 0, "requests", "bytes"))
	}
	q.columns = nil
	return f.choose(q).count()
}

// genuineCrawlers leaves out the names that only impostors used.
func (h *history) genuineCrawlers() []*crawlerHistory {
	if end := slices.IndexFunc(h.crawlers, func(c *crawlerHistory) bool { return c.requests == 0 }); end >= 0 {
		return h.crawlers[:end]
	}
	return h.crawlers
}

// countsVisits reports whether the crawlers' visits and pages are of the same days as their requests.
func (h *history) countsVisits() bool {
	return h.weeklySource.usable() && h.weeklySource.scope() == h.crawlersSource.scope()
}

// lacksAgents reports whether the logs are known to have no user agents, by which most robots are told from people.
func (f *folder) lacksAgents() bool {
	agents := f.unfiltered(jobs.AgentsTable.Name())
	monday := typicalWeek(f.weeks)
	agents.filter = query.Filter{Sites: f.Filter.Sites, Period: query.Period{First: monday.Time(), Last: (monday + 6).Time()}}
	top := agents.totals([]string{"agent"}, 2, "requests").Top
	return len(top) > 0 && !slices.ContainsFunc(top, func(g query.Group) bool { return g.Key[0].Text != "" && g.Key[0].Text != blank })
}

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

func sum[T any](items []T, of func(T) int64) (total int64) {
	for _, item := range items {
		total += of(item)
	}
	return total
}
