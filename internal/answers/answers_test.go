package answers_test

import (
	"os"
	"strings"
	"testing"

	"logmill/internal/testkit"
	"logmill/internal/testkit/clitest"
)

func TestTheManualsCommandsRun(t *testing.T) {
	page, err := os.ReadFile("../../docs/questions.md")
	testkit.Must(t, err)
	inSiteFolder(t)
	commands := 0
	for line := range strings.Lines(string(page)) {
		if args, isCommand := strings.CutPrefix(line, "logmill "); isCommand {
			commands++
			if stdout, _ := clitest.Run(t, strings.Fields(args)...); strings.Count(stdout, "\n") < 2 || strings.Contains(stdout, "No rows") {
				t.Errorf("%sprints only\n%s", line, stdout)
			}
		}
	}
	if commands < 10 {
		t.Errorf("found only %d commands", commands)
	}
}

func TestAnswers(t *testing.T) {
	inSiteFolder(t)
	const weeks = "compare out 2025-W10 2025-W11"
	for _, c := range []struct{ command, table, columns, want string }{
		{"ask out slow --top 1", "urls", "path timed server_millis median_millis p95_millis", "/shop 70 35000 100 900"},
		{"ask out slow", "crawlers", "crawler server_millis", "Googlebot 35458; GPTBot 980"},
		{"ask out referrals", "sources", "source channel operator visits", "Google search Google 28; ChatGPT ai OpenAI 14; blog.example.org other  14"},
		{"ask out referrals", "operators", "operator html_pages visits", "Google 106 28; OpenAI 98 14"},
		{"ask out referrals --since 2025-03-16", "operators", "operator html_pages visits pages_per_visit", "OpenAI 12 1 12; Google 7 2 3.5"},
		{"ask out broken-links", "links", "url referrer requests", "/old/a " + home + "/about 7"},
		{"ask out broken-links", "missing", "url requests", "/old/a 7"},
		{"ask out broken-links --kind scanner --top 1", "missing", "url requests", "/.aws/credentials 14"},
		{"ask out crawl-budget --crawler Googlebot", "crawlers", "device requests html_pages assets robots_txt", "smartphone 98 98 0 0; desktop 43 15 14 14"},
		{"ask out crawl-budget", "parameters", "parameter requests bytes server_millis", "colour 70 70000 35000; size 70 70000 35000"},
		{"ask out traps", "traps", "place trap distinct_url", "/shop many queries 70; /events/ calendar 14"},
		{"ask out flips", "flips", "url requests errors last_status", "/flaky 14 7 503"},
		{"ask out last-crawled --url /about --url /old", "pages", "url days_since_crawl", "/about 12; /old/a 7"},
		{"ask out last-crawled --url /about --until 2025-03-06", "pages", "url days_since_crawl", "/about 2"},
		{"ask out never-crawled sitemap.xml", "never-crawled", "url", home + "/; " + home + "/new/0"},
		{"ask out never-crawled sitemap.xml --purpose search,ai-training", "crawlers", "crawler crawled never_crawled", "Googlebot 2 2; GPTBot 1 3"},
		{"ask out never-crawled export.csv", "never-crawled", "url", home + "/contact"},
		{weeks, "crawlers", "crawler before after verdict", "GPTBot 14 84 up; Googlebot 71 70 noise"},
		{weeks + " --top 2", "sections", "section before_per_day after_per_day verdict", "/new/ 0 13 new; /old/ 4 1 down"},
		{weeks, "violations", "crawler before after verdict", "GPTBot 0 84 new"},
		{weeks, "times", "figure before after verdict", "median_millis 10 10 noise; p95_millis 100 900 up"},
		{weeks + " --top 2", "lost", "path requests last_served last_status verdict", "/old/a 21 2025-03-09 404 gone; /old/0 7 2025-03-09 200 noise"},
		{weeks + " --top 1", "gained", "path requests", "/new/0 7"},
		{"compare out ..2025-03-09 2025-03-10..2025-03-13 --crawler GPTBot", "crawlers", "before after before_per_day after_per_day change", "14 48 2 12 5"},
		{"compare out 2025-03-09 2025-03-10 --crawler GPTBot", "crawlers", "verdict", "too few days"},
	} {
		wantRows(t, c.command+": "+c.table, strings.Split(c.want, "; "), rowsOf(t, c.table, c.columns, strings.Fields(c.command)...))
	}
}

func TestMisuseIsExplained(t *testing.T) {
	inSiteFolder(t)
	for command, want := range map[string]string{
		"ask out":                                       "name a question: broken-links",
		"ask out slow sitemap.xml":                      "only never-crawled",
		"ask out slow --table days,urls":                "this answer has kinds",
		"ask out never-crawled":                         "name a sitemap",
		"ask out referrals --client 192.0.2.1":          "cannot be filtered by client",
		"compare out 2025-03 2025-W11":                  "overlap",
		"compare out 2025-02 2025-03":                   "it has 2025-03-03 to 2025-03-16",
		"compare out 2025-W10 soon":                     "is not a date",
		"compare out 2025-W10 2025-03-12..2025-03-11":   "not a run of whole days",
		"compare out 2025-W10 2025-W11 --since 2025-03": "leave out since",
	} {
		if _, stderr := clitest.Exits(t, 2, "", strings.Fields(command)...); !strings.Contains(stderr, want) {
			t.Errorf("%s: %s", command, stderr)
		}
	}
}

func TestFetchesAreNotCalledPages(t *testing.T) {
	inSiteFolder(t)
	if stdout, _ := clitest.Run(t, "ask", "out", "referrals"); !strings.Contains(stdout, "Google fetched pages 106 times and sent 28 visits.") {
		t.Error(stdout)
	}
}
