//go:build services

package spider_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"logmill/hdfsio"
	"logmill/internal/coverage"
	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/internal/testkit/clitest"
	"logmill/internal/testkit/nginx"
	"logmill/jobs"
)

func TestNginxLogClearsTheSpiderAndConvictsARudeClient(t *testing.T) {
	const sections = 3
	server, dir := nginx.Start(t, nginx.Config{Server: "absolute_redirect off; location = /offer { return 302 /private/offer.html; }"}), t.TempDir()
	server.Put("robots.txt", "User-agent: *\nDisallow: /private/\nAllow: /private/open.html\nDisallow: /*.pdf$\nCrawl-delay: 1\n")
	home := "<a href=/offer></a><a href=/private/open.html></a>"
	for i := range sections {
		home += fmt.Sprintf("<a href=/%d.html></a>", i)
		server.Put(fmt.Sprintf("%d.html", i), fmt.Sprintf("<a href=/private/%d.html></a><a href=/%d.pdf></a>", i, i))
		server.Put(fmt.Sprintf("private/%d.html", i), "private")
		server.Put(fmt.Sprintf("%d.pdf", i), "%PDF")
	}
	server.Put("index.html", home)
	server.Put("private/open.html", "open")

	logmill(t, "spider", server.URL, "-o", dir, "--delay", "0", "--contact", "ops@example.com")
	wantViolations, sent := map[string]int64{}, int64(0)
	for i := range sections {
		for url, rule := range map[string]string{
			fmt.Sprintf("/%d.html", i): "", "/private/open.html": "", fmt.Sprintf("/%d.pdf?page=2", i): "",
			fmt.Sprintf("/private/%d.html", i): "Disallow: /private/", fmt.Sprintf("/%d.pdf", i): "Disallow: /*.pdf$",
		} {
			for range 10 * (i + 1) {
				getRudely(t, server.URL+url)
				if sent++; rule != "" {
					wantViolations["rudebot "+url+" "+rule]++
				}
			}
		}
	}
	server.Stop()
	logmill(t, "run", server.AccessLog, "-o", dir, "--robots", filepath.Join(server.Root, "robots.txt"))

	gotViolations := map[string]int64{}
	for _, row := range table[jobs.RobotsViolationsRow](t, dir, "robots_violations", "") {
		gotViolations[strings.ToLower(row.Crawler)+" "+row.URL+" "+row.Rule] += row.Requests
	}
	if diff := cmp.Diff(wantViolations, gotViolations); diff != "" {
		t.Error(diff)
	}
	// robots.txt, the guess at a sitemap, the home page, the redirect, the open page and the sections.
	polite := table[jobs.ConductRow](t, dir, "conduct", "logmill")[0]
	if polite.Requests != 5+sections || polite.Judged != polite.Requests || polite.Violations != 0 || polite.TooSoon != 0 ||
		polite.PeakPerSecond != 1 || polite.RobotsFetches != 1 || polite.VisitsRobotsFirst != 1 || !polite.Contact {
		t.Errorf("the spider: %+v", polite)
	}
	rude := table[jobs.ConductRow](t, dir, "conduct", "RudeBot")[0]
	if peak := busiestSecond(t, server.AccessLog); rude.Requests != sent || rude.PeakPerSecond != peak || peak < 2 || rude.RobotsFetches != 0 || rude.Contact {
		t.Errorf("the rude client sent %d, %d in its busiest second: %+v", sent, peak, rude)
	}
	if row := table[coverage.Row](t, dir, coverage.Table, "RudeBot")[0]; row.Pages != 2+sections || row.NeverCrawled != 1 || row.Orphans != sections {
		t.Errorf("want all crawled but the home page, and the PDFs with a query as orphans: %+v", row)
	}
}

func TestRefreshOfNginxFetchesOnlyWhatChanged(t *testing.T) {
	server, dir := nginx.Start(t, nginx.Config{Server: "gzip on; gzip_min_length 1;"}), t.TempDir()
	server.Put("index.html", "<a href=a.html></a><a href=b.html></a>")
	server.Put("a.html", "a")
	server.Put("b.html", "b")
	logmill(t, "spider", server.URL, "-o", dir, "--delay", "0")
	server.Put("b.html", "changed")
	if out := logmill(t, "spider", server.URL, "-o", dir, "--delay", "0"); !strings.Contains(out, "3  fetched") || !strings.Contains(out, "2  unchanged") {
		t.Error(out)
	}
}

func logmill(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr := clitest.Run(t, args...)
	return stdout + stderr
}

func getRudely(t *testing.T, url string) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	request.Header.Set("User-Agent", "RudeBot/1.0")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
}

// busiestSecond counts the rude client's lines by the text of nginx's time stamp.
func busiestSecond(t *testing.T, path string) int64 {
	log, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int64{}
	for _, match := range regexp.MustCompile(`\[(.*?)\].*RudeBot`).FindAllSubmatch(log, -1) {
		counts[string(match[1])]++
	}
	return slices.Max(slices.Collect(maps.Values(counts)))
}

// table returns one crawler's rows, or with no name all rows, and fails if there are none.
func table[Row any](t *testing.T, dir, name, crawler string) []Row {
	t.Helper()
	snapshot, err := dataset.Open(t.Context(), hdfsio.New(), dir)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := query.Collect[Row](t.Context(), snapshot, name, query.Filter{Crawlers: strings.Fields(crawler)})
	if err != nil || len(rows) == 0 {
		t.Fatalf("%s has no rows for %q (%v)", name, crawler, err)
	}
	return rows
}
