package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"logmill/internal/civil"
	"logmill/internal/coverage"
	"logmill/internal/dataset"
	"logmill/internal/pipeline"
	"logmill/internal/query"
	"logmill/internal/report"
	kit "logmill/internal/report/reporttest"
	"logmill/internal/settings"
	"logmill/internal/testkit"
	"logmill/internal/testkit/genlog"
	"logmill/jobs"
)

func render(t testing.TB, snapshot *dataset.Snapshot, filters query.FilterText, allWeeks bool) string {
	t.Helper()
	filter, err := filters.Parse()
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := report.Write(t.Context(), &page, snapshot, report.Options{Filter: filter, AllWeeks: allWeeks}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// written returns the report that a run left.
func written(t testing.TB, snapshot *dataset.Snapshot) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(snapshot.Dir(), dataset.ReportFile))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// withRobots gives a folder that keeps no requests, so that its report has only the tables to go by.
func withRobots(t testing.TB, rules string) pipeline.Options {
	options := kit.Options(t)
	options.Choices.Jobs = []string{"status", "crawlers", "conduct", "urls", "traffic", "agents"}
	options.Robots = []settings.RobotsFile{{Path: kit.File(t, "robots.txt", "User-agent: *\n"+rules)}}
	return options
}

// fiveWeeks has, each day, 10 requests by people, 3 by Googlebot and 2 by an impostor. GPTBot comes in
// the last week. After those weeks come a day with no request and a day with one.
func fiveWeeks(t *testing.T) *dataset.Snapshot {
	var log kit.Log
	for day := range 35 {
		log.Add(7, kit.Request{Day: day, Client: "192.0.2.1", URL: "/", Agent: kit.Person, Status: 200})
		log.Add(3, kit.Request{Day: day, Client: "192.0.2.2", URL: "/gone?secret=1", Agent: kit.Person, Status: 404})
		log.Add(2, kit.Request{Day: day, Client: kit.Google, URL: "/a", Agent: kit.Googlebot, Status: 200})
		log.Add(1, kit.Request{Day: day, Client: kit.Google, URL: "/old", Agent: kit.Googlebot, Status: 404})
		log.Add(2, kit.Request{Day: day, Client: "203.0.113.9", URL: "/private/login", Agent: kit.Googlebot, Status: 404})
		if day >= 28 {
			log.Add(10, kit.Request{Day: day, Client: "198.51.100.7", URL: "/private/x", Agent: kit.GPTBot, Status: 200})
		}
	}
	log.Add(1, kit.Request{Day: 36, Client: "192.0.2.1", URL: "/", Agent: kit.Person, Status: 503})
	return kit.Run(t, withRobots(t, "Disallow: /private/\n"), kit.File(t, "access.log", log.String()+"not a request\n"))
}

func TestFigures(t *testing.T) {
	text := written(t, fiveWeeks(t))
	page := kit.Parse(t, text)
	page.Want("findings",
		"Crawlers made 29.4% of all requests (175 of 596). The busiest were Googlebot (105) and GPTBot (70).",
		"AI crawlers made 70 requests, 11.7% of all requests.",
		"GPTBot is new: 70 requests",
		"1 crawler broke robots.txt, with 70 forbidden requests. The worst was GPTBot (70).",
		"The commonest error is 404 Not Found: 210 requests, 35.2% of the total. Its top URL is /gone (105).",
		"The server failed (5xx) on 1 request",
		"70 requests used a crawler's name from an address that is not its operator's",
		"1 line (0.2%) could not be read.", "The logs lack 1 day between")
	page.Want("statuses", "200 OK|385|64.6%|385 kB|\n404 Not Found|210|35.2%|210 kB|\n503 Service Unavailable|1|")
	page.Want("status-404-clients", "192.0.2.2|105|50.0%|\n203.0.113.9|70|33.3%|\n66.249.66.1|35|16.7%|\n")
	page.Want("status-404-urls", "/gone|105|50.0%|\n/private/login|70|33.3%|\n/old|35|16.7%|\n")
	page.Want("status-200", "Only 30 Mar 2026 to 5 Apr 2026", "/private/x|70|52.6%|\n/|49|36.8%|\n/a|14|10.5%|\n")
	page.Want("crawler-totals", "Googlebot|105|17.6%|35|70|105 kB|100%|Search engine|Google|\n")
	page.Want("pages-by-week", "|6 Apr*|30 Mar|", "Googlebot|70|14.00|0.00|0|14|14|14|14|14|\n", "GPTBot|70|14.00|31.30|0|70|0|0|0|0|\n")
	page.Want("impostor-names", "Googlebot|70|40.0%|\n")
	page.Want("impostor-clients", "203.0.113.9|Googlebot|70|100%|\n")
	page.Want("conduct-crawlers", "GPTBot|70|70|0|", "Googlebot|105|0|0|")
	page.Want("violations", "GPTBot|/private/x|Disallow: /private/|70|100%|\n")
	page.Want("crawler-hours", "Mon|"+strings.Repeat("0|", 10)+"25|0|")
	page.Want("pages-crawlers", "/private/x|70|83.3%|\n/a|14|16.7%|\n")
	page.Want("crawler-1-urls", "URL|Requests|Share|\n/a|70|66.7%|\n/old|35|33.3%|\n")
	page.Want("crawler-1-statuses", "200 OK|70|66.7%|\n404 Not Found|35|33.3%|\n")
	page.Want("missing-days", "2026-04-06|2026-04-06|1|\n")
	page.Want("incomplete-weeks", "2026-04-06|Mon Wed Thu Fri Sat Sun|1|\n")
	page.Want("quality", "Counted|596|99.8%|Rejected|1|0.2%|")
	page.Want("coverage", "logmill spider")
	for _, id := range []string{"crawler-1", "violations", "pages-crawlers"} {
		if text := page.Text(id); strings.Contains(text, "/private/login") || strings.Contains(text, "203.0.113.9") {
			t.Errorf("%s counts the impostor:\n%s", id, text)
		}
	}
	if strings.Contains(text, "secret") {
		t.Error("the report holds a person's query string")
	}
}

func TestFilters(t *testing.T) {
	snapshot := fiveWeeks(t)
	for _, c := range []struct {
		filters  query.FilterText
		id, want string
	}{
		{query.FilterText{Status: "4xx"}, "statuses", "Sent|\n404 Not Found|210|100%|210 kB|\n"},
		{query.FilterText{Status: "4xx"}, "crawler-totals", "Of the chosen requests|Sent|Verified|Purpose|Operator|\nGooglebot|35|16.7%|"},
		{query.FilterText{Status: "4xx"}, "conduct", "Left out: this cannot be filtered by status."},
		{query.FilterText{Crawler: "GPTBot"}, "headline", "11.7% of all 596 in the period"},
		{query.FilterText{Crawler: "GPTBot"}, "findings", "The chosen crawlers made 11.7% of all requests (70 of 596)."},
		{query.FilterText{Crawler: "googlebot"}, "statuses", "200 OK|70|66.7%|70 kB|\n404 Not Found|35|33.3%|"},
		{query.FilterText{Crawler: "googlebot"}, "status-404-urls", "Share|\n/old|35|100%|\n"},
		{query.FilterText{Crawler: "googlebot"}, "status-200-urls", "Share|\n/a|14|100%|\n"},
		{query.FilterText{Crawler: "googlebot"}, "status-404", "Left out: this cannot be filtered by crawler."},
		{query.FilterText{Client: "192.0.2.0/24"}, "statuses", "200 OK|245|69.8%|245 kB|\n404 Not Found|105|"},
		{query.FilterText{Since: "2026-03-03", Until: "2026-03-04"}, "statuses", "200 OK|18|60.0%|"},
		{query.FilterText{Since: "2026-03-03", Until: "2026-03-04"}, "findings", "(6 of 30)"},
		{query.FilterText{Since: "2026-03-03", Until: "2026-03-04"}, "status-404", "cannot be filtered by less than whole weeks."},
		{query.FilterText{Since: "2026-03-03", Until: "2026-03-17"}, "status-404", "Only 9 Mar 2026 to 15 Mar 2026: this is counted in whole weeks."},
		{query.FilterText{Since: "2026-03-03", Until: "2026-03-17"}, "status-404-clients", "192.0.2.2|21|"},
		{query.FilterText{Status: "418"}, "status", "There are no requests to show."},
		{query.FilterText{Crawler: "Nobot"}, "crawlers", "No crawler matches the filters."},
	} {
		t.Run(fmt.Sprint(c.filters, c.id), func(t *testing.T) { kit.Parse(t, render(t, snapshot, c.filters, false)).Want(c.id, c.want) })
	}
}

func TestASmallFolderIsCoveredWhole(t *testing.T) {
	var log kit.Log
	for week := range 10 {
		log.Add(1, kit.Request{Day: 7 * week, Site: "new.example", Client: "192.0.2.1", URL: "/", Agent: kit.Person, Status: 404})
	}
	log.Add(1, kit.Request{Day: -730, Site: "old.example", Client: "192.0.2.7", URL: "/old", Agent: kit.Person, Status: 404})
	snapshot := kit.Run(t, kit.Options(t), kit.File(t, "access.log", log.String()))
	page := kit.Parse(t, written(t, snapshot))
	page.Want("status-404-clients", "192.0.2.1|10|90.9%|\n192.0.2.7|1|")
	page.Want("findings", "Its top URL is / (10).")
	old := kit.Parse(t, render(t, snapshot, query.FilterText{Site: "old.example"}, false))
	old.Want("status-404-clients", "192.0.2.7|1|100%|")
	old.Want("status-404-urls", "/old|1|100%|")
	old.Want("load", "Everyone else: 1")
}

func TestALargeFolderIsCutToItsNewestWeeks(t *testing.T) {
	monday := civil.DateOf(kit.Monday)
	for perWeek, want := range map[int]string{40_000: "Only 9 Mar 2026 to 22 Mar 2026", 110_000: "Only 16 Mar 2026 to 22 Mar 2026"} {
		options := withRobots(t, "")
		var log kit.Log
		log.Add(1, kit.Request{Client: "192.0.2.1", URL: "/", Agent: kit.Person, Status: 404})
		kit.Run(t, options, kit.File(t, "access.log", log.String()))
		err := dataset.Update(t.Context(), options.Store, options.Dir, func(tx *dataset.Tx) error {
			for week := monday; week < monday+21; week += 7 {
				rows := make([]jobs.StatusClientsRow, perWeek)
				for i := range rows {
					rows[i] = jobs.StatusClientsRow{Week: week, Status: 404, Client: fmt.Sprint(i), Requests: 1}
				}
				testkit.Must(t, dataset.WritePart(t.Context(), tx, "status_clients", week.String(), slices.Values(rows)))
				testkit.Must(t, dataset.WritePart(t.Context(), tx, "weeks", week.String(), slices.Values([]jobs.WeeksRow{{Week: week, Complete: true, Requests: 260_000}})))
			}
			kit.Parse(t, render(t, tx.Snapshot(), query.FilterText{}, false)).Want("status-404", want, "of "+fmt.Sprint(perWeek/1000)+",000.")
			kit.Parse(t, render(t, tx.Snapshot(), query.FilterText{}, true)).Want("status-404-clients", "\n0|3|")
			return nil
		})
		testkit.Must(t, err)
	}
}

func TestCoverage(t *testing.T) {
	snapshot, options := fiveWeeks(t), kit.Options(t)
	err := dataset.Update(t.Context(), options.Store, snapshot.Dir(), func(tx *dataset.Tx) error {
		stageCoverage(t, tx, []coverage.Row{
			{Crawler: "GPTBot", Pages: 4, Crawled: 4, CrawledShare: new(1.0)},
			{Crawler: "Googlebot", Pages: 4, Crawled: 3, NeverCrawled: 1, Orphans: 1, CrawledShare: new(0.75), WastedShare: 0.25},
		}, []coverage.PageRow{
			{Crawler: "GPTBot", Finding: coverage.Orphan, URL: "/other", Fetches: 9},
			{Crawler: "Googlebot", Finding: coverage.NeverCrawled, URL: "/deep"},
			{Crawler: "Googlebot", Finding: coverage.Orphan, URL: "/old", Fetches: 35},
		})
		return report.Stage(t.Context(), tx, report.Options{})
	})
	if err != nil {
		t.Fatal(err)
	}
	page := kit.Parse(t, written(t, snapshot))
	page.Want("findings", "Googlebot has crawled 3 of the site's 4 pages (75.0%), and wasted 25.0%")
	page.Want("coverage-crawlers", "Googlebot|3|75.0%|1|1|25.0%|\n")
	page.Want("never-crawled", "URL|\n/deep|\n")
	page.Want("orphans", "Fetches|\n/old|35|\n")
}

func stageCoverage(t *testing.T, tx *dataset.Tx, rows []coverage.Row, pages []coverage.PageRow) {
	if err := dataset.WritePart(t.Context(), tx, coverage.Table, dataset.Whole, slices.Values(rows)); err != nil {
		t.Fatal(err)
	}
	if err := dataset.WritePart(t.Context(), tx, coverage.PagesTable, dataset.Whole, slices.Values(pages)); err != nil {
		t.Fatal(err)
	}
}

func TestSectionsWithoutDataSayHowToGetIt(t *testing.T) {
	line := kit.File(t, "access.log", `192.0.2.1 - - [02/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5`+"\n")
	page := kit.Parse(t, written(t, kit.Run(t, kit.Options(t), line)))
	page.Want("statuses", "200 OK|1|100%|5 B|")
	page.Want("crawlers", "Combined format")
	page.Want("impostors", "logmill crawlers update")

	for job, lacks := range map[string]string{"status": "crawlers", "crawlers": "status", "traffic": "status"} {
		options := kit.Options(t)
		options.Choices.Jobs = []string{job}
		kit.Parse(t, written(t, kit.Run(t, options, line))).Want(lacks, "This needs the "+lacks+" job")
	}
	if empty := written(t, kit.Run(t, kit.Options(t), kit.File(t, "access.log", ""))); !strings.Contains(empty, "There are no requests to report on.") {
		t.Error("the report of an empty log does not say so")
	}
}

func TestADamagedTableFailsTheReport(t *testing.T) {
	snapshot := fiveWeeks(t)
	if err := os.WriteFile(filepath.Join(snapshot.Dir(), "tables", "traffic", "2026-03-09.parquet"), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := report.Build(t.Context(), snapshot, report.Options{}); err == nil || !strings.Contains(err.Error(), "2026-03-09.parquet") {
		t.Errorf("got %v", err)
	}
}

func TestRealLog(t *testing.T) {
	log := filepath.Join("..", "..", "..", "shared", "data", "logs", "blog-2015-05.log.gz")
	if _, err := os.Stat(log); err != nil {
		t.Skip("the real logs are not here")
	}
	kit.Parse(t, written(t, kit.Run(t, kit.Options(t), log))).Want("statuses",
		"200 OK|9,126|", "206 Partial Content|45|", "301 Moved Permanently|164|", "304 Not Modified|445|", "403 Forbidden|2|", "404 Not Found|213|", "500 Internal Server Error|3|")
}

func BenchmarkReport(b *testing.B) {
	for _, o := range []genlog.Options{{Lines: 10_000, Weeks: 1}, {Lines: 80_000, Weeks: 8}, {Lines: 800_000, Weeks: 80}} {
		b.Run(fmt.Sprintf("%d-weeks", o.Weeks), func(b *testing.B) {
			snapshot := kit.Run(b, kit.Options(b), kit.File(b, "access.log", strings.Join(genlog.Lines(o), "")))
			for b.Loop() {
				render(b, snapshot, query.FilterText{}, false)
			}
		})
	}
}

func TestWeeksBeforeTheCrawlersJobAreNotZeros(t *testing.T) {
	options := kit.Options(t)
	var snapshot *dataset.Snapshot
	for week, job := range []string{"status", "crawlers"} {
		var log kit.Log
		for day := 7 * week; day < 7*week+7; day++ {
			log.Add(1, kit.Request{Day: day, Client: "192.0.2.1", URL: "/", Agent: kit.Person, Status: 200})
			log.Add(1, kit.Request{Day: day, Client: kit.Google, URL: "/", Agent: kit.Googlebot, Status: 200})
		}
		options.Choices.Jobs = []string{job}
		snapshot = kit.Run(t, options, kit.File(t, "access.log", log.String()))
	}
	kit.Parse(t, written(t, snapshot)).Want("findings", "(7 of 14)", "added later")
}

func TestVisitorsThatWereNotJudgedStayOutOfTheShares(t *testing.T) {
	options := kit.Options(t)
	week := func(first int, jobs ...string) string {
		var log kit.Log
		for day := first; day < first+7; day++ {
			log.Add(3, kit.Request{Day: day, Client: "192.0.2.1", URL: "/.env", Agent: kit.Person, Status: 404})
			log.Add(1, kit.Request{Day: day, Client: kit.Google, URL: "/", Agent: kit.Googlebot, Status: 200})
		}
		options.Choices.Jobs = jobs
		page := written(t, kit.Run(t, options, kit.File(t, "access.log", log.String())))
		if strings.Contains(page, "robots of all kinds") {
			t.Error("a share of all robots is given")
		}
		return page
	}
	kit.Parse(t, week(0, "status", "crawlers", "traffic")).Want("kinds", "Everyone else", "75.0%")
	kit.Parse(t, week(7, "requests", "audience")).Want("who", "Scanners", "75.0%", "earlier visitors were not judged")
}

func TestTheTitleLeavesOutHostsThatAClientMayHaveMadeUp(t *testing.T) {
	for other, want := range map[string]string{"": "example.org and requests that name no site", "b.org": "example.org and 1 other site"} {
		var log kit.Log
		for site, requests := range map[string]int{"example.org": 300, other: 10, "made-up.example": 1} {
			log.Add(requests, kit.Request{Site: site, Client: "192.0.2.1", URL: "/", Agent: kit.Person, Status: 200})
		}
		page := written(t, kit.Run(t, kit.Options(t), kit.File(t, "access.log", log.String())))
		if !strings.Contains(page, want+"</title>") {
			t.Errorf("the title is not %q", want)
		}
		kit.Parse(t, page).Want("findings", "1 more site with hardly any requests, such as made-up.example")
	}
}
