package jobs

import (
	"fmt"
	"slices"
	"testing"

	"logmill/internal/crawler"
	"logmill/internal/robots"
)

func timeline(text string) *robots.Timeline { return robots.History{{Text: []byte(text)}}.Compile() }

func withRobots(text string) Settings {
	return Settings{Robots: map[string]*robots.Timeline{"": timeline(text)}}
}

func TestConductRow(t *testing.T) {
	const agent = "GPTBot (+https://openai.com/gptbot)"
	made := run(t, Conduct, withRobots("User-agent: GPTBot\nCrawl-delay: 5\nDisallow: /private\n\nUser-agent: *\nDisallow: /"), slices.Concat(
		by("GPTBot", hit{url: "/robots.txt", agent: agent}, hit{at: 4, url: "/private?a"}, hit{at: 9, url: "/private?a", status: 403}, hit{at: 9},
			hit{at: 9, verification: crawler.Spoofed, agent: "GPTBot (no way of reaching anybody)"}),
		by("ChatGPT-User", hit{at: 7}), hitsAt(9))...)
	wantRows(t, made, ConductTable,
		ConductRow{Week: monday, Crawler: "ChatGPT-User", Purpose: "user-fetch", Verification: "unverified", Requests: 1, Visits: 1,
			Judged: 1, Violations: 1, PeakPerSecond: 1, PeakPerMinute: 1},
		ConductRow{Week: monday, Crawler: "GPTBot", Purpose: "ai-training", Verification: "unverified", Requests: 4, RobotsFetches: 1,
			Visits: 1, VisitsRobotsFirst: 1, VisitsRobots24h: 1, Judged: 4, Violations: 2, PeakPerSecond: 2, PeakPerMinute: 4,
			CrawlDelay: new(5.0), TooSoon: 2, TooSoonShare: 0.5, Contact: true},
		ConductRow{Week: monday, Crawler: "GPTBot", Purpose: "ai-training", Verification: "spoofed", Requests: 1, Visits: 1,
			Judged: 1, PeakPerSecond: 1, PeakPerMinute: 1, CrawlDelay: new(5.0)})
	wantRows(t, made, RobotsViolations,
		RobotsViolationsRow{"", monday, "ChatGPT-User", "user-fetch", "unverified", "/", "Disallow: /", 1, ms(7), ms(7)},
		RobotsViolationsRow{"", monday, "GPTBot", "ai-training", "unverified", "/private?a", "Disallow: /private", 2, ms(4), ms(9)})
}

func TestLookingBackForRobotsFile(t *testing.T) {
	missing := func(at int64, client string) hit { return hit{at: at, client: client, url: "/robots.txt", status: 404} }
	type counts = [4]int64 // fetches, visits, those that began with a fetch, those with one in 24 hours
	for name, c := range map[string]struct {
		hits []hit
		want []counts
	}{
		"as the first page":        {[]hit{{url: "/robots.txt?x"}, {at: 1}}, []counts{{1, 1, 1, 1}}},
		"as the second page":       {[]hit{{}, {at: 1, url: "/robots.txt"}}, []counts{{1, 1, 0, 0}}},
		"in the same second":       {[]hit{{at: 1}, missing(1, "a")}, []counts{{1, 1, 1, 1}}},
		"other files":              {[]hit{{url: "/robots.txt.bak"}, {url: "/a/robots.txt"}}, []counts{{0, 1, 0, 0}}},
		"alone, and missing":       {[]hit{missing(0, "a")}, []counts{{1, 0, 0, 0}}},
		"30 minutes before":        {[]hit{missing(100, "a"), {at: 1900}, missing(1901, "a")}, []counts{{2, 1, 1, 1}}},
		"a second earlier":         {[]hit{missing(99, "a"), {at: 1900}, missing(1901, "a")}, []counts{{2, 1, 0, 1}}},
		"from another address":     {[]hit{missing(0, "a"), {at: 1, client: "b"}}, []counts{{1, 1, 0, 1}}},
		"24 hours before":          {[]hit{missing(0, "a"), missing(50, "a"), {at: day + 50}, missing(day+51, "a")}, []counts{{3, 1, 0, 1}}},
		"over 24 hours before":     {[]hit{missing(49, "a"), {at: day + 50}, missing(day+51, "a")}, []counts{{2, 1, 0, 0}}},
		"just before the week":     {[]hit{missing(-1800, "a"), {}}, []counts{{1, 0, 0, 0}, {0, 1, 1, 1}}},
		"a day before the week":    {[]hit{missing(-day, "a"), {}, {at: 1, client: "b"}}, []counts{{1, 0, 0, 0}, {0, 2, 0, 1}}},
		"by an impostor":           {[]hit{{url: "/robots.txt", verification: crawler.Spoofed}, {at: 1}}, []counts{{0, 1, 0, 0}, {1, 1, 1, 1}}},
		"on another site":          {[]hit{{url: "/robots.txt"}, {at: 1, site: "x"}}, []counts{{1, 1, 1, 1}, {0, 1, 0, 0}}},
		"for the first visit only": {[]hit{{url: "/robots.txt"}, {at: hour}, {at: 2 * day}}, []counts{{1, 3, 1, 2}}},
	} {
		t.Run(name, func(t *testing.T) {
			wantColumns(t, run(t, Conduct, Settings{}, by("Googlebot", c.hits...)...), ConductTable, func(r ConductRow) counts {
				return counts{r.RobotsFetches, r.Visits, r.VisitsRobotsFirst, r.VisitsRobots24h}
			}, c.want...)
		})
	}
}

func TestTooSoon(t *testing.T) {
	for _, c := range []struct {
		delay string
		times []int64
		want  []int64 // by week
	}{
		{"", []int64{0, 10, 19, 19, 29}, []int64{2}},
		{"", []int64{-9, 0}, []int64{0, 1}},
		{"", []int64{-20, -10, 0}, []int64{0, 0}},
		{"0", []int64{0, 0, 0}, []int64{0}},
		{"1", []int64{0, 0, 1, 2}, []int64{1}},
		{"0.5", []int64{0, 0, 1, 1, 1}, []int64{1}},
		{"0.3", []int64{0, 0, 0, 0, 0}, []int64{1}},
		{"2.5", []int64{0, 2, 3}, []int64{1}}, // 0.0 and 2.9 would be logged so
		{"3600", []int64{-3599, 0, 3600}, []int64{0, 1}},
		{"999999", []int64{-day + 1, 0, day}, []int64{0, 1}},
	} {
		t.Run(fmt.Sprint(c.delay, c.times), func(t *testing.T) {
			made := run(t, Conduct, withRobots("User-agent: *\nCrawl-delay: "+c.delay), by("Bingbot", hitsAt(c.times...)...)...)
			wantColumns(t, made, ConductTable, func(r ConductRow) int64 { return r.TooSoon }, c.want...)
		})
	}
}

func TestPeaksSpanAddressesButNotMinutes(t *testing.T) {
	hits := append(hitsAt(-1, -1, -1, -1, -1, 0, 58, 59, 60, 60, 61, 119, 120), hit{at: 60, client: "b"})
	wantColumns(t, run(t, Conduct, Settings{}, by("Bingbot", hits...)...), ConductTable,
		func(r ConductRow) [3]int64 { return [3]int64{r.PeakPerSecond, r.PeakPerMinute, r.Judged} }, [3]int64{5, 5, 0}, [3]int64{3, 5, 0})
}

func TestRequestsMeetTheVersionOfTheirTime(t *testing.T) {
	history := robots.History{
		{From: start + day, Text: []byte("User-agent: *\nDisallow: /old\nCrawl-delay: 1")},
		{From: start + 2*day, Text: []byte("User-agent: *\nDisallow: /new\nCrawl-delay: 60")},
	}
	made := run(t, Conduct, Settings{Robots: map[string]*robots.Timeline{"": history.Compile()}}, by("Bingbot",
		hit{url: "/old"}, hit{at: 2*day - 2, url: "/new"}, hit{at: 2*day - 1, url: "/old"}, hit{at: 2 * day, url: "/old"},
		hit{at: 3*day - 1, url: "/new"}, hit{at: 3 * day, url: "/new"})...)
	wantRows(t, made, RobotsViolations,
		RobotsViolationsRow{"", monday, "Bingbot", "search", "unverified", "/new", "Disallow: /new", 1, ms(3 * day), ms(3 * day)},
		RobotsViolationsRow{"", monday, "Bingbot", "search", "unverified", "/old", "Disallow: /old", 2, ms(0), ms(2*day - 1)})
	wantColumns(t, made, ConductTable, func(r ConductRow) [2]float64 { return [2]float64{float64(r.TooSoon), *r.CrawlDelay} }, [2]float64{2, 60})
}

func TestEachSiteHasItsOwnRobotsFile(t *testing.T) {
	hits := by("Bingbot", hit{site: "x", url: "/a"}, hit{site: "x", url: "/b"}, hit{site: "y", url: "/a"}, hit{site: "y", url: "/b"})
	settings := Settings{Robots: map[string]*robots.Timeline{"x": timeline("User-agent: *\nDisallow: /a")}}
	wantColumns(t, run(t, Conduct, settings, hits...), ConductTable, func(r ConductRow) int64 { return r.Judged }, 2, 0)
	settings.Robots[""] = timeline("User-agent: *\nDisallow: /b")
	wantColumns(t, run(t, Conduct, settings, hits...), RobotsViolations, func(r RobotsViolationsRow) string { return r.Site + r.URL }, "x/a", "y/b")
}

func TestJudgesAreBounded(t *testing.T) {
	origin, known := &Origin{Settings: completed(t, withRobots("User-agent: odd\nDisallow: /"))}, judges{}
	for i := range 2*maxJudges + 1 {
		origin.Crawler = origin.Settings.Catalogue.Lookup([]string{"even", "odd"}[i%2])
		if verdict, _ := known.of(origin).Verdict([]byte("/"), start); (verdict == robots.Violation) != (i%2 == 1) || len(known) > maxJudges {
			t.Fatalf("crawler %d: verdict is %v, with %d judges", i, verdict, len(known))
		}
	}
}
