package pipeline

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logmill/internal/dataset"
	"logmill/internal/intake"
	"logmill/internal/query"
	"logmill/internal/settings"
	"logmill/internal/stats"
	"logmill/jobs"
	"logmill/mapreduce/local"
)

func TestSettingsComeFromTheFolder(t *testing.T) {
	lines := logLines(1, 1000, 2)
	logs, dir := t.TempDir(), t.TempDir()
	chosen := func(o *Options) {
		o.Zone, o.VisitGap, o.Site, o.Anonymize = new("Asia/Tokyo"), new(time.Hour), new("shop"), new(true)
		coreJobs(o)
	}
	options := optionsFor(dir, put(t, logs, "a.log", join(lines[:500])))
	chosen(&options)
	mustRun(t, options)

	rest := put(t, logs, "b.log", join(lines[500:]))
	for flag, choices := range map[string]settings.Choices{
		"--tz": {Zone: new("UTC")}, "--visit-gap": {VisitGap: new(time.Minute)}, "--anonymize": {Anonymize: new(false)},
	} {
		options = optionsFor(dir, rest)
		options.Choices = choices
		mustFail(t, options, flag, "new output folder")
	}
	mustRun(t, optionsFor(dir, rest))
	wantTables(t, dir, batchOf(t, join(lines), chosen))
}

func TestAddedJobKnowsFromWhenItIsWhole(t *testing.T) {
	lines := logLines(1, 1400, 2)
	logs, dir := t.TempDir(), t.TempDir()
	for i, job := range []string{"status", "crawlers"} {
		options := optionsFor(dir, put(t, logs, "access.log", join(lines[:350+1050*i])))
		options.Choices.Jobs = []string{job}
		mustRun(t, options)
	}
	rows := rowsOf(t, dir, jobs.Jobs)
	if len(rows) != 2 || rows[0].WholeFrom.String() != "2026-03-06" || rows[1].WholeFrom != nil {
		t.Errorf("the jobs are %+v", rows)
	}
	if got, want := tablesOf(t, dir)["status_clients"], batchOf(t, join(lines))["status_clients"]; !slices.Equal(got, want) {
		t.Error("a job that was left out of --jobs has a hole")
	}
}

func TestRetentionDropsOldWeeksForGood(t *testing.T) {
	lines := logLines(1, 2000, 4)
	logs, dir := t.TempDir(), t.TempDir()
	options := optionsFor(dir, put(t, logs, "a.log", join(lines[100:])))
	options.Now = time.Date(2026, 3, 30, 1, 0, 0, 0, time.UTC)
	mustRun(t, options)
	options.KeepWeeks = new(2)
	mustRun(t, options)
	options.Inputs, options.KeepWeeks = []string{put(t, logs, "late.log", join(lines[:100]))}, new(0)
	if summary := mustRun(t, options); summary.Lines.Skipped != 100 {
		t.Errorf("lines before the horizon: %+v", summary.Lines)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*/*/2026-03-0*"))
	state, _ := filepath.Glob(filepath.Join(dir, "state/runs/*/*2026-03-0*"))
	if rows := rowsOf(t, dir, jobs.Weeks); len(files)+len(state) > 0 || len(rows) != 2 || rows[0].Week.String() != "2026-03-16" {
		t.Errorf("left: %v, %v and the weeks %v", files, state, rows)
	}
	wantSound(t, dir)
}

func TestAnonymizeKeepsNoAddressOfAPerson(t *testing.T) {
	const line = `%s - - [02/Mar/2026:00:00:00 +0000] "GET / HTTP/1.1" 200 1 "-" "%s"`
	text := fmt.Sprintf(line+"\n"+line+"\n203.0.113.77 junk\n"+line, "66.249.66.1", "Googlebot/2.1", "203.0.113.77", "curl/8.0",
		"203.0.113.77", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0")
	dir := t.TempDir()
	options := optionsFor(dir, put(t, t.TempDir(), "access.log", text))
	options.Inputs = append(options.Inputs, put(t, t.TempDir(), "strange.log", strings.Repeat("2026 203.0.113.77 asked for / 200\n", 3)))
	options.Anonymize, options.KeepGoing = new(true), true
	if got := mustRun(t, options).LeftOut; len(got) != 1 || got[0].Reason != "unknown log format" {
		t.Errorf("left out: %v", got)
	}
	tables := fmt.Sprint(tablesOf(t, dir))
	if strings.Contains(tables, "113.77") || !strings.Contains(tables, "203.0.113.0") || !strings.Contains(tables, "66.249.66.1") {
		t.Error(tables)
	}
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("113.77")) {
			t.Errorf("%s holds the address", path)
		}
		return err
	}))
}

func TestSitesAndMissingDays(t *testing.T) {
	lines := logLines(1, 700, 1)
	logs, dir := t.TempDir(), t.TempDir()
	put(t, logs, "shop.access.log", join(lines[:150]))
	put(t, logs, "other.log", join(lines[450:]))
	options := optionsFor(dir, logs)
	options.Site, options.Sites = new("main"), []intake.SiteRule{{Pattern: "shop.*", Site: "shop"}}
	if gaps := fmt.Sprint(mustRun(t, options).MissingDays); gaps != "[{2026-03-04 2026-03-05}]" {
		t.Error(gaps)
	}
	if rows := rowsOf(t, dir, jobs.Weeks); len(rows) != 2 || rows[0].Site != "main" || rows[0].Days != 3 || rows[1].Site != "shop" || rows[1].Requests != 150 {
		t.Errorf("the weeks are %+v", rows)
	}
}

func TestAVisitorOfTwoSitesAtOnceCountsForEach(t *testing.T) {
	const line = `192.0.2.1 - - [02/Mar/2026:10:00:00 +0000] "GET /%s HTTP/1.1" 200 5 "-" "curl/8.0"` + "\n"
	logs, dir := t.TempDir(), t.TempDir()
	options := optionsFor(dir, logs)
	options.Runner = local.Runner{Workers: 1, Memory: 64 << 20} // so that the first log's burst is still open
	for _, site := range []string{"blog", "shop"} {
		put(t, logs, site+".log", fmt.Sprintf(line, site))
		options.Sites = append(options.Sites, intake.SiteRule{Pattern: site + ".*", Site: site})
	}
	mustRun(t, options)
	if rows := rowsOf(t, dir, jobs.Weeks); len(rows) != 2 || rows[0].Requests != 1 || rows[1].Requests != 1 {
		t.Errorf("the weeks are %+v", rows)
	}
}

func TestFoldersThatMustNotBeWritten(t *testing.T) {
	log := put(t, t.TempDir(), "access.log", join(logLines(1, 50, 1)))
	foreign := t.TempDir()
	put(t, foreign, "thesis.tex", "years of work")
	mustFail(t, optionsFor(foreign, log), "not a logmill output folder")
	mustFail(t, optionsFor(log, log), "not a logmill output folder")
	if entries, _ := os.ReadDir(foreign); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}

	dir := t.TempDir()
	options := optionsFor(dir, log)
	coreJobs(&options)
	mustRun(t, options)
	state, _ := filepath.Glob(filepath.Join(dir, "state/runs/*/weeks.2026-03-02.status"))
	put(t, "", state[0], "\x0bstatus.days\x03\x00\x00\x00")
	mustFail(t, optionsFor(dir, put(t, t.TempDir(), "more.log", join(logLines(2, 50, 1)))), state[0], "checksum")
	put(t, dir, "state/commits/000001/commit.json", `{"format": 3}`)
	mustFail(t, optionsFor(dir, log), "format 3", "upgrade")
}

func TestStatisticsLeaveOutWhatAnAddedJobMissed(t *testing.T) {
	lines := logLines(1, 12000, 6)
	for _, c := range []struct{ first, weeks, note string }{
		{"status", "[2026-04-06]", "crawlers job was added"},
		{"crawlers", "[2026-03-02 2026-03-09 2026-03-16 2026-03-23 2026-03-30 2026-04-06]", ""},
	} {
		logs, dir := t.TempDir(), t.TempDir()
		options := optionsFor(dir, put(t, logs, "access.log", join(lines[:9800])))
		options.Choices.Jobs = []string{c.first}
		mustRun(t, options)
		put(t, logs, "access.log", join(lines))
		coreJobs(&options)
		mustRun(t, options)
		folder, err := dataset.Open(t.Context(), testStore, dir)
		check(t, err)
		r, err := stats.Analyse(t.Context(), folder, query.Filter{}, stats.DefaultOptions())
		check(t, err)
		if fmt.Sprint(r.Weeks) != c.weeks || len(r.Changes.Findings) > 0 || !strings.Contains(fmt.Sprint(r.Notes), c.note) {
			t.Errorf("%s first: weeks %v, changes %v, notes %v", c.first, r.Weeks, r.Changes.Findings, r.Notes)
		}
	}
}

func TestDeletedOutputIsWrittenAgain(t *testing.T) {
	text, dir := strings.TrimSpace(join(logLines(1, 500, 2))), t.TempDir()
	options := optionsFor(dir, put(t, t.TempDir(), "access.log", text))
	mustRun(t, options)
	want := tablesOf(t, dir).OfRequests()
	check(t, dataset.Update(t.Context(), testStore, dir, func(tx *dataset.Tx) error {
		return dataset.WritePart(t.Context(), tx, "crawled", dataset.Whole, slices.Values([]jobs.JobsRow{{}}))
	}))
	options.Inputs = []string{t.TempDir()} // the log is gone
	for i, name := range []string{"tables/crawled", "report.html", "tables/weeks/2026-03-02.parquet", "tables"} {
		check(t, os.RemoveAll(filepath.Join(dir, name)))
		if summary := mustRun(t, options); len(summary.Notes) != 1 || (len(summary.Warnings) == 1) != (i == 0) {
			t.Errorf("without %s: notes %v, warnings %v", name, summary.Notes, summary.Warnings)
		}
		wantTables(t, dir, want)
		wantSound(t, dir)
		if _, err := os.Stat(filepath.Join(dir, "report.html")); err != nil || len(rowsOf(t, dir, jobs.Runs.Table)) != i+2 {
			t.Errorf("without %s: the report or a run is lost (%v)", name, err)
		}
	}
}

func TestOneLineFromTheFuture(t *testing.T) {
	const line = `192.0.2.1 - - [02/Mar/2099:00:00:00 +0000] "GET / HTTP/1.1" 200 1` + "\n"
	options := optionsFor(t.TempDir(), put(t, t.TempDir(), "access.log", join(logLines(1, 100, 1))+line))
	options.Now, options.Choices.Jobs = time.Date(2026, 3, 9, 1, 0, 0, 0, time.UTC), []string{"status"}
	s := mustRun(t, options)
	if s.Lines.Counted != 101 || !s.Newest.Equal(options.Now) || len(s.MissingDays) > 0 || !strings.Contains(fmt.Sprint(s.Warnings), "2099-03-02") {
		t.Errorf("the summary is %+v", s)
	}
	coreJobs(&options)
	if s = mustRun(t, options); s.Jobs["crawlers"].String() != "2026-03-10" || len(s.Warnings) > 0 {
		t.Errorf("whole from %s, with the warnings %v", s.Jobs["crawlers"], s.Warnings)
	}
}

func TestRobotsRulesSeeAHiddenValue(t *testing.T) {
	const line = `192.0.2.1 - - [03/Mar/2026:10:00:00 +0000] "GET /?flav=%s HTTP/1.1" 200 1 "-" "Feedly/1.0"` + "\n"
	for _, chosen := range [][]string{{"conduct"}, {"requests", "conduct"}} {
		dir, files := t.TempDir(), t.TempDir()
		options := optionsFor(dir, put(t, files, "access.log", fmt.Sprintf(line+line, "rss", "atom")))
		options.Choices.Jobs, options.Robots = chosen, []settings.RobotsFile{{Path: put(t, files, "robots.txt", "User-agent: *\nDisallow: /*?flav=rss\n")}}
		notes := fmt.Sprint(mustRun(t, options).Notes)
		if rows := rowsOf(t, dir, jobs.RobotsViolations); len(rows) != 1 || rows[0].URL != "/?flav=*" || rows[0].Requests != 1 || !strings.Contains(notes, "hidden") {
			t.Errorf("%v: the violations are %+v, and the notes %s", chosen, rows, notes)
		}
		if rows := rowsOf(t, dir, jobs.ConductTable); len(rows) != 1 || rows[0].Requests != 2 || rows[0].Judged != 1 {
			t.Errorf("%v: the request in doubt must not count as judged: %+v", chosen, rows)
		}
	}
}
