package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"logmill/internal/crawler"
	"logmill/internal/parquetio"
	"logmill/jobs"
)

// history is the small tables, for the whole period. Several sections draw on it.
type history struct {
	jobs  []jobs.JobsRow
	sites []string // busiest first
	weeks []week   // those with requests, oldest first

	answers       []answer
	statuses      []statusTotal // of answers
	answersSource source
	answersDaily  bool // or else weekly

	// watched is the weeks that the crawlers job has seen whole, which are all unless it was added later.
	watched         []week
	watchedRequests int64
	crawlers        []*crawlerHistory // in those weeks, most requests first
	crawlersSource  source
	detailed        map[string]int // the place of each crawler that has a panel of its own
}

// week is one week of all the chosen sites together.
type week struct {
	monday   parquetio.Date
	hasDay   [7]bool
	requests int64
}

func (w week) complete() bool { return !slices.Contains(w.hasDay[:], false) }

// answer counts the requests answered with one status on a day, or in the week that starts on it.
type answer struct {
	Day      parquetio.Date `parquet:"day"`
	Status   int            `parquet:"status"`
	Requests int64          `parquet:"requests"`
	Bytes    int64          `parquet:"bytes"`
}

// crawlerHistory is one crawler's figures. Only spoofed counts the requests of its impostors.
type crawlerHistory struct {
	name, operator string
	purpose        crawler.Purpose
	activity
	bytes, verified, spoofed int64
	weekly                   map[parquetio.Date]activity
}

type activity struct{ requests, visits, pages int64 }

func (a activity) plus(row *jobs.CrawlerWeeklyRow) activity {
	return activity{a.requests + row.Requests, a.visits + row.Visits, a.pages + row.Pages}
}

func readHistory(f *folder) *history {
	h := &history{jobs: rowsOf[jobs.JobsRow](unfiltered(f.whole(jobs.Jobs.Name())))}
	watchedFrom := parquetio.Date(math.MinInt32)
	for _, job := range h.jobs {
		if job.Job == jobs.Crawlers.Name && job.WholeFrom != nil {
			watchedFrom = *job.WholeFrom
		}
	}
	var readers sync.WaitGroup
	readers.Go(func() { h.readWeeks(f) })
	readers.Go(func() { h.readAnswers(f) })
	readers.Go(func() { h.readCrawlers(f, watchedFrom) })
	readers.Wait()
	h.statuses = statusTotals(h.answers)
	h.watched = slices.DeleteFunc(slices.Clone(h.weeks), func(w week) bool { return w.monday < watchedFrom })
	h.watchedRequests = sum(h.watched, func(w week) int64 { return w.requests })
	return h
}

func (h *history) readWeeks(f *folder) {
	bySite := map[string]int64{}
	for _, row := range rowsOf[jobs.WeeksRow](f.whole(jobs.Weeks.Name())) {
		if len(h.weeks) == 0 || h.weeks[len(h.weeks)-1].monday != row.Week {
			h.weeks = append(h.weeks, week{monday: row.Week})
		}
		w := &h.weeks[len(h.weeks)-1]
		for i := range w.hasDay {
			w.hasDay[i] = w.hasDay[i] || row.Complete || !strings.Contains(row.MissingDays, (row.Week+parquetio.Date(i)).String())
		}
		w.requests += row.Requests
		bySite[row.Site] += row.Requests
	}
	h.sites = slices.SortedFunc(maps.Keys(bySite), func(a, b string) int {
		return cmp.Or(cmp.Compare(bySite[b], bySite[a]), cmp.Compare(a, b))
	})
}

// readAnswers takes the one table of statuses that can follow the filters.
func (h *history) readAnswers(f *folder) {
	switch {
	case len(f.Filter.Crawlers) > 0:
		h.answersSource = f.whole(jobs.CrawlerStatus.Name()).genuine()
	case len(f.Filter.Clients)+len(f.Filter.Networks) > 0:
		h.answersSource = f.whole(jobs.StatusClients.Name())
	default:
		h.answersSource, h.answersDaily = f.whole(jobs.StatusDaily.Name()), true
		h.answers = rowsOf[answer](h.answersSource)
		return
	}
	for _, g := range h.answersSource.totals([]string{"week", "status"}, 0, "requests", "bytes").Top {
		h.answers = append(h.answers, answer{parquetio.Date(g.Key[0].Int), int(g.Key[1].Int), g.Values[0].Int, g.Values[1].Int})
	}
}

func (h *history) readCrawlers(f *folder, from parquetio.Date) {
	h.crawlersSource = f.whole(jobs.CrawlerWeekly.Name())
	byName := map[string]*crawlerHistory{}
	for _, row := range rowsOf[jobs.CrawlerWeeklyRow](h.crawlersSource) {
		if row.Week < from {
			continue
		}
		c := byName[row.Crawler]
		if c == nil {
			c = &crawlerHistory{name: row.Crawler, weekly: map[parquetio.Date]activity{}}
			byName[row.Crawler], h.crawlers = c, append(h.crawlers, c)
		}
		c.operator, c.purpose = row.Operator, crawler.Purpose(row.Purpose) // the latest week's
		if isSpoofed(row.Verification) {
			c.spoofed += row.Requests
			continue
		}
		c.activity, c.weekly[row.Week] = c.plus(&row), c.weekly[row.Week].plus(&row)
		c.bytes += row.Bytes
		if row.Verification == crawler.Verified.String() {
			c.verified += row.Requests
		}
	}
	slices.SortFunc(h.crawlers, func(a, b *crawlerHistory) int {
		return cmp.Or(cmp.Compare(b.requests, a.requests), cmp.Compare(a.name, b.name))
	})
	h.detailed = map[string]int{}
	for i, c := range first(h.genuineCrawlers(), maxDetailed) {
		h.detailed[c.name] = i
	}
}

// genuineCrawlers leaves out the names that only impostors used.
func (h *history) genuineCrawlers() []*crawlerHistory {
	if end := slices.IndexFunc(h.crawlers, func(c *crawlerHistory) bool { return c.requests == 0 }); end >= 0 {
		return h.crawlers[:end]
	}
	return h.crawlers
}

func completeOf(weeks []week) []week {
	return slices.DeleteFunc(slices.Clone(weeks), func(w week) bool { return !w.complete() })
}

// typicalWeek is the week for lists that are kept by week: the last complete one, or else the busiest.
func (h *history) typicalWeek() parquetio.Date {
	var best week
	for _, w := range h.weeks {
		if w.complete() || !best.complete() && w.requests >= best.requests {
			best = w
		}
	}
	return best.monday
}

// days returns the days that have requests, in order.
func (h *history) days() []parquetio.Date {
	var days []parquetio.Date
	for _, w := range h.weeks {
		for i, has := range w.hasDay {
			if has {
				days = append(days, w.monday+parquetio.Date(i))
			}
		}
	}
	return days
}

// urlKey is the columns that name a URL. The same path on two sites is two URLs.
func (h *history) urlKey() []string {
	if len(h.sites) > 1 {
		return []string{"site", "url"}
	}
	return []string{"url"}
}

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

func sum[T any](items []T, of func(T) int64) (total int64) {
	for _, item := range items {
		total += of(item)
	}
	return total
}
