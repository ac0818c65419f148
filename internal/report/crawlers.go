package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"logmill/internal/crawler"
	"logmill/internal/report/chart"
)

const maxCrawlers = 200 // rows of a table of crawlers

func requestsOf(crawlers []*crawlerHistory) int64 {
	return sum(crawlers, func(c *crawlerHistory) int64 { return c.requests })
}

func (h *history) spoofedRequests() int64 {
	return sum(h.crawlers, func(c *crawlerHistory) int64 { return c.spoofed })
}

func (h *history) crawlersFor(purposes ...crawler.Purpose) []*crawlerHistory {
	return slices.DeleteFunc(slices.Clone(h.genuineCrawlers()), func(c *crawlerHistory) bool { return !slices.Contains(purposes, c.purpose) })
}

func (h *history) aiCrawlers() []*crawlerHistory {
	return h.crawlersFor(crawler.AITraining, crawler.AISearch)
}

// needsCrawlers reports whether there is no crawler to show, and if so says why.
func (s *section) needsCrawlers() bool {
	if s.needsJob(s.crawlersSource, "crawlers") {
		return true
	}
	switch {
	case len(s.genuineCrawlers()) > 0:
		return false
	case len(s.Filter.Crawlers) > 0:
		s.nothing("No crawler matches the filters.")
	case s.id == "crawlers":
		s.nothing("No crawler was seen. Crawlers are known by their user agent, which a log in Combined format has and one in Common format lacks.")
	default:
		s.nothing("This needs requests by crawlers.")
	}
	return true
}

func crawlersSection(s *section) {
	if s.needsCrawlers() {
		if s.crawlersSource.exists() && len(s.Filter.Crawlers) == 0 {
			s.find(aboutShare, "No crawler was seen in %s.", plural(s.watchedRequests, "request"))
		}
		return
	}
	crawlers := s.genuineCrawlers()
	crawled := requestsOf(crawlers)
	who, others := "Crawlers", "People and unknown"
	if len(s.Filter.Crawlers) > 0 {
		who, others = "The chosen crawlers", "Everyone else"
	}
	s.find(aboutShare, "%s made %s of all requests (%s of %s). %s", who, percentOf(crawled, s.watchedRequests), comma(crawled), comma(s.watchedRequests), busiest(crawlers))

	s.sideBySide(func() {
		parts := []chart.Part{{Name: who, Class: colour(0), Value: crawled}}
		if spoofed := s.spoofedRequests(); spoofed > 0 {
			parts = append(parts, chart.Part{Name: "Impostors", Class: "s5", Value: spoofed})
		}
		s.pie("Who makes the requests", s.crawlersSource.scope(), append(parts, chart.Part{Name: others, Class: "rest", Value: s.watchedRequests - crawled - s.spoofedRequests()}))
		s.pie("Requests by crawler", "", topParts(crawlers, func(c *crawlerHistory) (string, int64) { return c.name, c.requests }))
	})
	s.table(crawlerTable("crawler-totals", "Every crawler",
		"A page is a GET answered below 400. A visit is a run of pages from one address with no long pause. "+
			"Verified is the share of requests known to come from the operator. Impostors are left out.", crawlers, s.watchedRequests))
}

// busiest names the first few crawlers in a sentence.
func busiest(crawlers []*crawlerHistory) string {
	var names []string
	for _, c := range first(crawlers, 3) {
		names = append(names, fmt.Sprintf("%s (%s)", clip(c.name, maxName), comma(c.requests)))
	}
	if len(crawlers) == 1 {
		return "The only one was " + clip(crawlers[0].name, maxName) + "."
	}
	return "The busiest were " + english.WordSeries(names, "and") + "."
}

// topParts gives the first items a slice each, and the rest one together.
func topParts[T any](items []T, describe func(T) (string, int64)) []chart.Part {
	var parts []chart.Part
	for i, item := range items {
		switch name, value := describe(item); {
		case i < colours:
			parts = append(parts, chart.Part{Name: clip(name, maxName), Class: colour(i), Value: value})
		case len(items) == colours+1:
			parts = append(parts, chart.Part{Name: clip(name, maxName), Class: "rest", Value: value})
		case i == colours:
			parts = append(parts, chart.Part{Name: "The remaining " + comma(len(items)-colours), Class: "rest", Value: value})
		default:
			parts[colours].Value += value
		}
	}
	return parts
}

func crawlerTable(id, title, note string, crawlers []*crawlerHistory, all int64) *Table {
	t := newTable(id, title, note, Column{"Crawler", asCrawler}, Column{"Requests", asBar}, Column{"Of all requests", asShare},
		Column{"Visits", asCount}, Column{"Pages", asCount}, Column{"Sent", asBytes}, Column{"Verified", asShare}, Column{"Purpose", asText}, Column{"Operator", asText})
	t.of = len(crawlers)
	for _, c := range first(crawlers, maxCrawlers) {
		var verified *float64
		if c.verified > 0 {
			verified = ratio(c.verified, c.requests)
		}
		t.add(c.name, c.requests, ratio(c.requests, all), c.visits, c.pages, c.bytes, verified, spellPurpose(c.purpose), c.operator)
	}
	return t
}

func purposesSection(s *section) {
	if s.needsCrawlers() {
		return
	}
	var purposes [][]*crawlerHistory
	for _, c := range s.genuineCrawlers() {
		i := slices.IndexFunc(purposes, func(p []*crawlerHistory) bool { return p[0].purpose == c.purpose })
		if i < 0 {
			i, purposes = len(purposes), append(purposes, nil)
		}
		purposes[i] = append(purposes[i], c)
	}
	slices.SortStableFunc(purposes, func(a, b []*crawlerHistory) int { return cmp.Compare(requestsOf(b), requestsOf(a)) })
	t := newTable("purpose-totals", "Crawlers by purpose", "", Column{"Purpose", asText}, Column{"Requests", asBar}, Column{"Crawlers", asCount}, Column{"Sent", asBytes})
	for _, p := range purposes {
		t.add(spellPurpose(p[0].purpose), requestsOf(p), len(p), sum(p, func(c *crawlerHistory) int64 { return c.bytes }))
	}
	s.sideBySide(func() {
		s.pie("What crawlers come for", s.crawlersSource.scope(),
			topParts(purposes, func(p []*crawlerHistory) (string, int64) { return spellPurpose(p[0].purpose), requestsOf(p) }))
		s.table(t)
	})
	if ai := s.aiCrawlers(); len(ai) == 0 {
		s.nothing("No AI crawler was seen.")
	} else {
		s.find(aboutAI, "AI crawlers made %s, %s of the crawlers' total. %s", plural(requestsOf(ai), "request"),
			percentOf(requestsOf(ai), requestsOf(s.crawlers)), busiest(ai))
		s.table(crawlerTable("ai-crawlers", "AI crawlers", "Those that gather text to train models, and those that index it for AI search.", ai, s.watchedRequests))
	}
	if fetchers := s.crawlersFor(crawler.UserFetch); len(fetchers) > 0 {
		s.table(crawlerTable("user-fetchers", "AI assistants and other fetchers", "These fetch a page when a person asks for it.", fetchers, s.watchedRequests))
	}
}
