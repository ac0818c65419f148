package jobs

import (
	"slices"
	"testing"

	"logmill/internal/crawler"
	"logmill/internal/mapreduce"
)

func TestStatusCountsByDayAndClientInTheZone(t *testing.T) {
	made := run(t, Status, Settings{Zone: zone(t, "America/New_York")},
		hit{at: 5*hour - 1, bytes: 1}, hit{at: 5 * hour, bytes: 2}, hit{at: 6 * hour, bytes: 4, client: "b"},
		hit{at: 2 * day, bytes: 8}, hit{at: 2 * day, status: 404, site: "x"})
	wantRows(t, made, StatusDaily,
		StatusDailyRow{"", monday - 1, 200, 1, 1}, StatusDailyRow{"", monday, 200, 2, 6},
		StatusDailyRow{"", monday + 1, 200, 1, 8}, StatusDailyRow{"x", monday + 1, 404, 1, 0})
	wantRows(t, made, StatusClients,
		StatusClientsRow{"", monday - 7, 200, "a", 1, 1}, StatusClientsRow{"", monday, 200, "a", 2, 10},
		StatusClientsRow{"", monday, 200, "b", 1, 4}, StatusClientsRow{"x", monday, 404, "a", 1, 0})
}

func TestCrawlersCountPagesAndKeepImpostorsApart(t *testing.T) {
	made := run(t, Crawlers, Settings{}, append(by("Googlebot",
		hit{url: "/a", bytes: 1}, hit{url: "/a", status: 304}, hit{url: "/a?b", bytes: 2}, hit{url: "/c", method: "HEAD"},
		hit{url: "/d", status: 400, bytes: 4}, hit{verification: crawler.Spoofed, bytes: 8}), hit{})...)
	wantRows(t, made, CrawlerWeekly,
		CrawlerWeeklyRow{"", monday, "Googlebot", "Google", "search", "unverified", 5, 1, 3, 2, 7},
		CrawlerWeeklyRow{"", monday, "Googlebot", "Google", "search", "spoofed", 1, 1, 1, 1, 8})
	wantRows(t, made, CrawlerStatus,
		CrawlerStatusRow{"", monday, "Googlebot", "unverified", 200, 3, 3}, CrawlerStatusRow{"", monday, "Googlebot", "unverified", 304, 1, 0},
		CrawlerStatusRow{"", monday, "Googlebot", "unverified", 400, 1, 4}, CrawlerStatusRow{"", monday, "Googlebot", "spoofed", 200, 1, 8})
}

func TestCrawlersAndConductFindTheSameVisits(t *testing.T) {
	for name, c := range map[string]struct {
		gap    int64
		hits   []hit
		visits []int64 // by week
	}{
		"a gap of exactly 30 minutes":  {0, hitsAt(100, 1900, 3700), []int64{1}},
		"one second more":              {0, hitsAt(100, 1901), []int64{2}},
		"a shorter gap":                {10, hitsAt(0, 10, 21), []int64{2}},
		"two clients":                  {0, []hit{{}, {client: "b"}}, []int64{2}},
		"an error bridges nothing":     {0, []hit{{}, {at: 1000, status: 404}, {at: 2000}}, []int64{2}},
		"across the week's end":        {0, hitsAt(weekLong-1800, weekLong), []int64{1, 0}},
		"too far across it":            {0, hitsAt(weekLong-1800, weekLong+1), []int64{1, 1}},
		"context alone makes no row":   {0, hitsAt(weekLong - 1), []int64{1}},
		"context of another's visit":   {0, []hit{{at: weekLong - 1}, {at: weekLong, client: "b"}}, []int64{1, 1}},
		"a gap of a day across a week": {day, hitsAt(weekLong-day, weekLong, weekLong+day+1), []int64{1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			settings, hits := Settings{VisitGap: c.gap}, by("Googlebot", c.hits...)
			wantColumns(t, run(t, Crawlers, settings, hits...), CrawlerWeekly, func(r CrawlerWeeklyRow) int64 { return r.Visits }, c.visits...)
			wantColumns(t, run(t, Conduct, settings, hits...), ConductTable, func(r ConductRow) int64 { return r.Visits }, c.visits...)
		})
	}
}

func TestCalendarNamesMissingDays(t *testing.T) {
	hits := append(hitsAt(5, day, 2*day, 3*day, 4*day, 5*day, 6*day), hit{site: "x", at: day}, hit{site: "x", at: 3 * day},
		hit{site: "x", at: 4 * day}, hit{site: "x", at: 5 * day}, hit{site: "x", at: 6 * day}, hit{site: "x", at: 6*day + 1})
	wantRows(t, run(t, Calendar, Settings{}, hits...), Weeks,
		WeeksRow{"", monday, true, "", 7, 7, ms(5), ms(6 * day)},
		WeeksRow{"x", monday, false, "2026-03-02 2026-03-04", 5, 6, ms(day), ms(6*day + 1)})
}

func TestMapDoesNotAllocate(t *testing.T) {
	shuffle := mapreduce.NewShuffle(t.TempDir())
	defer shuffle.Close()
	out, err := shuffle.NewEmitter(16 << 20)
	must(t, err)
	settings := completed(t, withRobots("User-agent: *\nDisallow: /a\nCrawl-delay: 2"))
	for _, h := range slices.Concat([]hit{{url: "/a;b/c?d", at: weekLong - 1}},
		by("Googlebot", hit{url: "/a%20b", agent: "x http://a.example"}, hit{url: "/robots.txt", site: "x", at: weekLong - 1})) {
		for _, job := range Default() {
			r, line, origin := new(Request), h.line(), h.origin(settings)
			mapper := NewMapper([]*Job{job}, r, func() { r.Origin = origin }, out)
			burst := func() {
				for range 2 {
					r.Request = line
					mapper.Map()
				}
				mapper.bursts[mapper.newest].end(out, &mapper.days)
			}
			for range openBursts {
				burst()
			}
			if allocations := testing.AllocsPerRun(1000, burst); allocations > 0 {
				t.Errorf("%s allocates %v times for %+v", job.Name, allocations, h)
			}
		}
	}
}
