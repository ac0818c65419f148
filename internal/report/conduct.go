package report

import (
	"cmp"
	"fmt"
	"slices"

	"logmill/internal/crawler"
	"logmill/internal/query"
	"logmill/jobs"
)

// The measures read from conduct, in the order of conductMeasures.
const (
	conductRequests = iota
	conductJudged
	conductViolations
	conductFetches
	conductVisits
	conductVisitsAfterRobots
	conductTooSoon
	conductPeakSecond
	conductPeakMinute
)

var conductMeasures = []string{"requests", "judged", "violations", "robots_fetches", "visits", "visits_robots_24h",
	"too_soon", "peak_per_second", "peak_per_minute"}

// conduct is how the crawlers behave.
type conduct struct {
	from     source
	robots   []query.Group // the most violations first
	fetchers []query.Group
	judged   bool // some requests were judged by a robots.txt
}

func readConduct(s *section) conduct {
	c := conduct{from: s.recent(jobs.ConductTable.Name()).genuine()}
	fetchers := s.crawlersFor(crawler.UserFetch)
	for _, g := range c.from.totals([]string{"crawler"}, 0, conductMeasures...).Top {
		c.judged = c.judged || g.Values[conductJudged].Int > 0
		if slices.ContainsFunc(fetchers, func(fetcher *crawlerHistory) bool { return fetcher.name == g.Key[0].Text }) {
			c.fetchers = append(c.fetchers, g)
		} else {
			c.robots = append(c.robots, g)
		}
	}
	slices.SortStableFunc(c.robots, func(a, b query.Group) int { return cmp.Compare(violationsOf(b), violationsOf(a)) })
	return c
}

func violationsOf(g query.Group) int64 { return g.Values[conductViolations].Int }

func conductSection(s *section) {
	c := readConduct(s)
	if len(s.genuineCrawlers()) == 0 || s.cannotShow(c.from, "conduct") {
		return
	}
	givesContact := map[string]bool{}
	for _, g := range c.from.totals([]string{"crawler", "contact"}, 0, "requests").Top {
		givesContact[g.Key[0].Text] = givesContact[g.Key[0].Text] || g.Key[1].Int != 0
	}
	if !c.judged {
		s.nothing(sentences("Who breaks robots.txt is not known, since logmill has no copy of the site's file that decides these requests.",
			"“logmill run LOG -o DIR --robots robots.txt” gives it."))
	}
	s.table(conductTable("conduct-crawlers", "How each crawler behaves", sentences(
		"“Checked first” is the share of visits with a fetch of robots.txt in the day before. “Too soon” is the share of requests that came "+
			"sooner after the last than the site's Crawl-delay, or 10 seconds. “Contact” tells whether the agent gives an address.", c.from.scope()),
		c.robots, givesContact))
	if len(c.fetchers) > 0 {
		s.table(conductTable("conduct-fetchers", "Fetchers that act for a user", sentences(
			"These fetch a page because a person asked, and their operators say that robots.txt need not bind them.", c.from.scope()), c.fetchers, givesContact))
	}
	if c.judged {
		violations := s.recent(jobs.RobotsViolations.Name()).genuine().isNot("purpose", string(crawler.UserFetch))
		s.list("violations", "Requests that robots.txt forbids", "", violations, slices.Concat([]string{"crawler"}, s.urlKey(), []string{"rule"}))
	}
}

func conductFindings(s *section) {
	c := readConduct(s)
	violators := slices.DeleteFunc(c.robots, func(g query.Group) bool { return violationsOf(g) == 0 })
	if len(violators) == 0 {
		if c.judged {
			s.fact("No crawler broke robots.txt%s.", c.from.during())
		}
		return
	}
	worst, violations := violators[0].Key[0].Text, sum(violators, violationsOf)
	s.problem(finding{harm: violations, narrow: narrowing{"crawler": worst, viewChoice: s.id},
		sentence: fmt.Sprintf("%s broke robots.txt%s, with %s. The worst was %s (%s).", plural(len(violators), "crawler"), c.from.during(),
			plural(violations, "forbidden request"), clip(worst, maxName), comma(violationsOf(violators[0]))),
		advice: "Check that the rules say what you mean, and refuse at the server any crawler that ignores them."})
}

func conductTable(id, title, note string, crawlers []query.Group, givesContact map[string]bool) *Table {
	t := newTable(id, title, note, Column{"Crawler", asCrawler}, Column{"Requests", asCount}, Column{"Forbidden", asBar},
		Column{"robots.txt fetches", asCount}, Column{"Checked first", asShare}, Column{"Too soon", asShare},
		Column{"Peak a second", asCount}, Column{"Peak a minute", asCount}, Column{"Contact", asText})
	t.most = maxCrawlers
	for _, g := range crawlers {
		v, contact := g.Values, "no"
		if givesContact[g.Key[0].Text] {
			contact = "yes"
		}
		var violations any
		if v[conductJudged].Int > 0 {
			violations = v[conductViolations]
		}
		t.add(g.Key[0], v[conductRequests], violations, v[conductFetches], ratio(v[conductVisitsAfterRobots].Int, v[conductVisits].Int),
			ratio(v[conductTooSoon].Int, v[conductRequests].Int), v[conductPeakSecond], v[conductPeakMinute], contact)
	}
	return t
}
