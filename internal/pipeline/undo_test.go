package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"

	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/internal/settings"
	"logmill/jobs"
)

type storedRequest struct {
	Time   int64  `parquet:"time,timestamp(millisecond)"`
	Client string `parquet:"client"`
	Source string `parquet:"source"`
}

func segmentsOf(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "requests/*.parquet"))
	return paths
}

// storedRequests reads the segments as a query engine does.
func storedRequests(t *testing.T, dir string) (all []storedRequest) {
	t.Helper()
	for _, path := range segmentsOf(dir) {
		rows, err := parquet.ReadFile[storedRequest](path)
		check(t, err)
		all = append(all, rows...)
	}
	return all
}

func mustForget(t *testing.T, dir string, target Target) *Forgotten {
	t.Helper()
	forgotten, err := Forget(t.Context(), optionsFor(dir), target)
	check(t, err)
	return forgotten
}

func mustRebuild(t *testing.T, dir string, choices settings.Choices) *Summary {
	t.Helper()
	options := optionsFor(dir)
	options.Choices = choices
	summary, err := Rebuild(t.Context(), options, false)
	check(t, err)
	return summary
}

func wantNoTrace(t *testing.T, dir, text string) {
	t.Helper()
	if strings.Contains(fmt.Sprint(tablesOf(t, dir), storedRequests(t, dir)), text) {
		t.Errorf("a table or a request holds %s", text)
	}
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		if labels, err := s2.Decode(nil, data); strings.Contains(path, "labels.") && err == nil {
			data = labels
		}
		if bytes.Contains(data, []byte(text)) {
			t.Errorf("%s holds %s", path, text)
		}
		return err
	}))
}

const personsLine = `203.0.113.77 - - [03/Mar/2026:10:00:%02d +0000] "GET /mine HTTP/1.1" 401 1 "-" "Googlebot/2.1"` + "\n"

func TestAnErasedClientLeavesNoTraceAndStaysOut(t *testing.T) {
	lines, dir := logLines(1, 600, 1), t.TempDir()
	text := join(lines[:100]) + fmt.Sprintf(personsLine+personsLine, 1, 2) + "203.0.113.77:4711 torn\n" + join(lines[100:])
	mustRun(t, optionsFor(dir, put(t, t.TempDir(), "access.log", text)))
	target := Target{Filter: &query.Filter{Clients: []string{"203.0.113.77"}}, DryRun: true}
	if got := mustForget(t, dir, target); got.Requests != 2 || got.Summary != nil {
		t.Errorf("the dry run gives %+v", got)
	}
	wantRequests(t, dir, 602)
	target.DryRun = false
	mustForget(t, dir, target)
	wantNoTrace(t, dir, "203.0.113.77")

	again := strings.Replace(text, "203.0.113.77:4711 torn\n", "", 1)
	if got := mustRun(t, optionsFor(dir, put(t, t.TempDir(), "copy.log", strings.ReplaceAll(again, "\n", "\r\n")))).Lines; got.Erased != 2 || got.Known != 600 {
		t.Errorf("offered again: %+v", got)
	}
	wantNoTrace(t, dir, "203.0.113.77")
	wantTables(t, dir, batchOf(t, join(lines)))
}

func TestAClientIsErasedFromWeeksWithoutRequests(t *testing.T) {
	dir := t.TempDir()
	options := optionsFor(dir, put(t, t.TempDir(), "access.log", join(logLines(1, 300, 1))+fmt.Sprintf(personsLine, 1)+strings.TrimSpace(fmt.Sprintf(personsLine, 2))))
	options.Choices.Jobs = []string{"status", "crawlers", "conduct", "agents"}
	mustRun(t, options)
	before := tablesOf(t, dir)["status_daily"]
	if got := mustForget(t, dir, Target{Filter: &query.Filter{Clients: []string{"203.0.113.77"}}}); len(got.Notes) != 1 {
		t.Errorf("the notes are %q", got.Notes)
	}
	wantNoTrace(t, dir, "203.0.113.77")
	if !slices.Equal(tablesOf(t, dir)["status_daily"], before) {
		t.Error("the counts have changed")
	}
	if _, err := Forget(t.Context(), optionsFor(dir), Target{Run: 1}); err == nil || !strings.Contains(err.Error(), "not kept") {
		t.Errorf("forgetting the run: %v", err)
	}
}

func TestAForgottenRunOfAGrowingLogCanBeLoadedAgain(t *testing.T) {
	lines, logs, dir := logLines(1, 900, 1), t.TempDir(), t.TempDir()
	options := optionsFor(dir, logs)
	for _, text := range []string{join(lines[:300]), join(lines[:600]), join(lines[:800]) + lines[800][:len(lines[800])-20]} {
		put(t, logs, "access.log", text)
		mustRun(t, options)
	}
	put(t, logs, "mistake.log", join(logLines(2, 100, 2))+"junk\n")
	mustRun(t, options)
	check(t, os.Remove(filepath.Join(logs, "mistake.log")))
	mustForget(t, dir, Target{Log: "mistake.log"})
	wantNoTrace(t, dir, "mistake.log")
	if got := mustForget(t, dir, Target{Run: 2}).Requests; got != 300 {
		t.Errorf("forgot %d requests", got)
	}
	put(t, logs, "access.log", join(lines))
	mustRun(t, options)
	wantTables(t, dir, batchOf(t, join(lines)))
}

func TestEveryFileButTheRequestsCanBeLost(t *testing.T) {
	text, first := strings.TrimSpace(join(logLines(1, 30, 1)[:8])), t.TempDir()
	tokyo := func(o *Options) { o.Zone, o.Choices.Jobs = new("Asia/Tokyo"), []string{"requests", "status"} }
	options := optionsFor(first, put(t, t.TempDir(), "access.log", text))
	tokyo(&options)
	mustRun(t, options)
	want := batchOf(t, text, tokyo)
	check(t, filepath.WalkDir(first, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains(segmentsOf(first), path) {
			return err
		}
		for _, spoil := range []func(string) error{os.Remove, func(path string) error { return os.WriteFile(path, []byte("junk"), 0o600) }} {
			options.Dir = t.TempDir()
			copyFolder(t, first, options.Dir)
			check(t, spoil(options.Dir+path[len(first):]))
			folder, err := dataset.Open(t.Context(), testStore, options.Dir)
			if err == nil {
				err = errors.Join(folder.Check(t.Context())...)
			}
			if err == nil || !strings.Contains(err.Error(), "logmill rebuild") {
				t.Errorf("without %s, the fault is %v", path, err)
			}
			mustRebuild(t, options.Dir, settings.Choices{})
			mustRun(t, options)
			wantTables(t, options.Dir, want)
			wantSound(t, options.Dir)
		}
		return nil
	}))
}

func TestTheSegmentsAloneAreEnough(t *testing.T) {
	text, dir, bare := join(logLines(1, 500, 2)), t.TempDir(), t.TempDir()
	options := optionsFor(dir, put(t, t.TempDir(), "access.log", text))
	options.Site, options.Anonymize = new("shop"), new(true)
	mustRun(t, options)
	check(t, os.Mkdir(filepath.Join(bare, "requests"), 0o700))
	for _, path := range segmentsOf(dir) {
		check(t, os.Rename(path, bare+path[len(dir):]))
	}
	mustFail(t, optionsFor(bare, options.Inputs...), "logmill rebuild")
	if warnings := mustRebuild(t, bare, settings.Choices{}).Warnings; len(warnings) != 1 {
		t.Errorf("the warnings are %q", warnings)
	}
	mustRun(t, optionsFor(bare, options.Inputs...))
	wantTables(t, bare, tablesOf(t, dir).OfRequests())
}

func TestADamagedSegmentCostsOnlyItsRows(t *testing.T) {
	text, dir := join(logLines(1, 700, 1)), t.TempDir()
	options := optionsFor(dir, put(t, t.TempDir(), "access.log", text))
	mustRun(t, options)
	paths := segmentsOf(dir)
	rows, err := parquet.ReadFile[storedRequest](paths[2])
	check(t, err)
	for path, at := range map[string]int{paths[2]: 200, paths[3]: 1} { // the second is hit where no row lies
		data, err := os.ReadFile(path)
		check(t, err)
		data[at]++
		check(t, os.WriteFile(path, data, 0o600))
	}
	if warnings := mustRebuild(t, dir, settings.Choices{}).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], fmt.Sprint(len(rows), " requests")) {
		t.Errorf("the warnings are %q", warnings)
	}
	wantRequests(t, dir, 700-len(rows))
	wantSound(t, dir)
	mustRun(t, options)
	wantTables(t, dir, batchOf(t, text))
}

func TestOnlyWeeksWhoseResultCanChangeAreDerived(t *testing.T) {
	const rare = `192.0.2.9 - - [11/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 1 "-" "Mozilla/5.0 (X11; Linux) Kiosk/7 Firefox/140.0"` + "\n"
	dir, files, ranges := t.TempDir(), t.TempDir(), t.TempDir()
	options := optionsFor(dir, put(t, files, "access.log", join(logLines(1, 2000, 3))+rare))
	put(t, ranges, "googlebot.2026-04-01.txt", wideRanges(11))
	options.Ranges = &ranges
	mustRun(t, options)
	wantDerived := func(choices settings.Choices, want string) {
		t.Helper()
		if got := fmt.Sprint(mustRebuild(t, dir, choices).Derived); got != want {
			t.Errorf("derived %s, want %s", got, want)
		}
	}
	put(t, ranges, "googlebot.2026-04-02.txt", wideRanges(11)+"198.51.100.0/24")
	wantDerived(settings.Choices{}, "[]")
	wantDerived(settings.Choices{TrustedProxies: []string{"none"}}, "[]")
	wantDerived(settings.Choices{Catalogue: new(put(t, files, "ours.txt", "Kiosk | Acme | monitor\n"))}, "[2026-03-09]")
	wantDerived(settings.Choices{Robots: []settings.RobotsFile{{Path: put(t, files, "robots.txt", "")}}}, "[2026-03-02 2026-03-09 2026-03-16]")
	later := settings.RobotsFile{Path: put(t, files, "robots.txt", "User-agent: *\nDisallow: /\n"), From: new(jobs.Date(20514 + 16))}
	if derived := mustRebuild(t, dir, settings.Choices{Robots: []settings.RobotsFile{later}}).Derived; !slices.Contains(derived, 20514+14) {
		t.Errorf("derived %s", derived)
	}
}

func TestExpiredRequestsGoAndTheirTablesStay(t *testing.T) {
	text, dir := join(logLines(1, 1500, 3)), t.TempDir()
	options := optionsFor(dir, put(t, t.TempDir(), "access.log", text))
	options.Now, options.KeepRequests = time.Date(2026, 3, 24, 0, 0, 0, 0, time.UTC), new(1)
	mustRun(t, options)
	for _, r := range storedRequests(t, dir) {
		if r.Time < 1000*(20514+14)*86400 {
			t.Fatalf("a request of %v is kept", time.UnixMilli(r.Time))
		}
	}
	got, want := tablesOf(t, dir).OfRequests(), batchOf(t, text)
	got["jobs"] = want["jobs"]
	if diff := got.Diff(want); diff != "" {
		t.Error(diff)
	}
	options.Robots = []settings.RobotsFile{{Path: put(t, t.TempDir(), "robots.txt", "")}}
	if warnings := fmt.Sprint(mustRun(t, options).Warnings); !strings.Contains(warnings, "2 weeks from 2026-03-02 to 2026-03-09 stayed") {
		t.Error(warnings)
	}
	options.Zone = new("Asia/Tokyo")
	mustFail(t, options, "--tz", "does not keep")
}

func TestAnExpiredLastLineIsNotCountedAgain(t *testing.T) {
	lines, logs, dir := logLines(1, 300, 1), t.TempDir(), t.TempDir()
	options := optionsFor(dir, logs)
	options.Now, options.KeepRequests = time.Date(2026, 4, 24, 0, 0, 0, 0, time.UTC), new(1)
	coreJobs(&options)
	options.Choices.Jobs = append(options.Choices.Jobs, "requests")
	head := strings.TrimSuffix(join(lines[:200]), "\n")
	for _, text := range []string{head, head + "\r", head + "\r\n" + join(lines[200:])} {
		put(t, logs, "access.log", text)
		mustRun(t, options)
		if kept, _ := filepath.Glob(filepath.Join(dir, "requests", "*.parquet")); len(kept) > 0 {
			t.Fatalf("%s are kept", kept)
		}
	}
	got, want := tablesOf(t, dir).OfRequests(), batchOf(t, join(lines), someJobs)
	got["jobs"] = want["jobs"]
	if diff := got.Diff(want); diff != "" {
		t.Error(diff)
	}
}

func TestAClientIsErasedBehindAnUntrustedProxyAndInRejectedLines(t *testing.T) {
	line := func(second int, peer, forwarded string) string {
		return fmt.Sprintf(`%s - - [02/Mar/2026:10:00:%02d +0000] "GET / HTTP/1.1" 200 2 "-" "curl/8" %q`+"\n", peer, second, forwarded)
	}
	stay := line(1, "10.0.0.1", "5.5.5.5") + line(2, "10.0.0.1", "6.6.6.6, 5.5.5.5") + line(3, "10.0.0.1", "7.7.7.7")
	text := stay + line(4, "10.0.0.1", "81.2.69.77") + line(5, "10.0.0.1", "81.2.69.77, 5.5.5.5") + "81.2.69.77 - - [02/Mar/2026:10:0\n"
	dir := t.TempDir()
	offer(t, dir, text)
	mustForget(t, dir, Target{Filter: &query.Filter{Clients: []string{"81.2.69.77"}}})
	offer(t, dir, "# again\n"+text)
	wantRequests(t, dir, 3)
	if rejects := fmt.Sprint(tablesOf(t, dir)["rejects"]); strings.Contains(rejects, "81.2.69.77") {
		t.Error(rejects)
	}
}

func TestRebuildSparesTheTablesWhenAllRequestsAreGone(t *testing.T) {
	dir := t.TempDir()
	offer(t, dir, join(logLines(1, 300, 1)))
	before := tablesOf(t, dir)
	check(t, os.RemoveAll(filepath.Join(dir, "requests")))
	if _, err := Rebuild(t.Context(), optionsFor(dir), false); err == nil {
		t.Error("it went on")
	}
	if diff := tablesOf(t, dir).Diff(before); diff != "" {
		t.Error(diff)
	}
}

func TestScatteredDatesStopTheRun(t *testing.T) {
	var text strings.Builder
	for week := range maxSparseWeeks + 1 {
		fmt.Fprintf(&text, `192.0.2.1 - - [%s +0000] "GET / HTTP/1.1" 200 1`+"\n", time.Unix(1e9+int64(week)*7*86400, 0).UTC().Format("02/Jan/2006:15:04:05"))
	}
	dir := filepath.Join(t.TempDir(), "out")
	mustFail(t, optionsFor(dir, put(t, t.TempDir(), "access.log", text.String())), "access.log", "scattered over 201 weeks")
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder is left behind")
	}
}

func TestErasedRequestsStayOutOfLogsWithOtherFields(t *testing.T) {
	const (
		common    = `66.249.66.1 - - [03/Mar/2026:10:00:00 +0000] "GET /mine HTTP/1.1" 200 1`
		combined  = common + ` "-" "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"`
		forwarded = combined + ` "192.168.1.5"`
	)
	for name, c := range map[string]struct {
		first, again string
		anonymize    bool
		want         int
	}{
		"without the forwarded address": {first: forwarded, again: combined},
		"with it":                       {first: combined, again: forwarded},
		"masked for want of an agent":   {first: combined, again: common, anonymize: true},
		"someone else behind the proxy": {first: forwarded, again: combined + ` "192.168.1.6"`, want: 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			options := optionsFor(dir, put(t, t.TempDir(), "first.log", c.first+"\n"))
			someJobs(&options)
			options.Anonymize = &c.anonymize
			mustRun(t, options)
			mustForget(t, dir, Target{Filter: &query.Filter{Clients: []string{"66.249.66.1"}}})
			offer(t, dir, c.again+"\n")
			wantRequests(t, dir, c.want)
		})
	}
}

func TestALostRecordOfErasuresIsNotCalledMended(t *testing.T) {
	dir := t.TempDir()
	offer(t, dir, join(logLines(1, 50, 1))+fmt.Sprintf(personsLine, 1))
	mustForget(t, dir, Target{Filter: &query.Filter{Clients: []string{"203.0.113.77"}}})
	check(t, os.Remove(filepath.Join(dir, "requests", "_erased-2026-03-03")))
	if got := mustRebuild(t, dir, settings.Choices{}); !strings.Contains(fmt.Sprint(got.Warnings), "erased on 2026-03-03 is lost") || len(got.Notes) > 0 {
		t.Errorf("the warnings are %q, and the notes %q", got.Warnings, got.Notes)
	}
}

func TestLostStateLeavesTheTablesOfAPartlyKeptWeek(t *testing.T) {
	lines, dir := logLines(1, 300, 1), t.TempDir()
	options := optionsFor(dir, put(t, t.TempDir(), "first.log", join(lines[:200])))
	coreJobs(&options)
	mustRun(t, options)
	offer(t, dir, join(lines[200:]))
	before := tablesOf(t, dir).OfRequests()
	check(t, os.RemoveAll(filepath.Join(dir, "state")))
	mustRebuild(t, dir, settings.Choices{})
	wantTables(t, dir, before)
}

func TestAClientErasedWithoutRequestsStaysOut(t *testing.T) {
	const later = `203.0.113.77 - - [20/Mar/2026:10:00:00 +0000] "GET /later HTTP/1.1" 200 1 "-" "Googlebot/2.1"` + "\n"
	const proxied = `5.5.5.5 - - [03/Mar/2026:10:00:09 +0000] "GET /mine HTTP/1.1" 401 1 "-" "curl/8" "203.0.113.77:4711"` + "\n"
	expiring := func(o *Options) { o.Now, o.KeepRequests = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC), new(1) }
	address := query.Filter{Clients: []string{"203.0.113.77"}}
	for name, c := range map[string]struct {
		first, then func(*Options)
		filter      query.Filter
	}{
		"expired":    {expiring, expiring, address},
		"never kept": {coreJobs, coreJobs, address},
		"kept later": {coreJobs, someJobs, query.Filter{Networks: []netip.Prefix{netip.MustParsePrefix("203.0.113.64/26")}}},
	} {
		t.Run(name, func(t *testing.T) {
			dir, logs := t.TempDir(), t.TempDir()
			run := func(text string, change func(*Options)) int64 {
				options := optionsFor(dir, put(t, logs, "access.log", text))
				change(&options)
				return mustRun(t, options).Lines.Counted
			}
			text := join(logLines(1, 50, 1)) + fmt.Sprintf(personsLine+personsLine, 1, 2)
			run(strings.TrimSpace(text), c.first)
			mustForget(t, dir, Target{Filter: &c.filter})
			if counted := run(text, c.then) + run(fmt.Sprintf(personsLine, 1), c.then) + run(proxied, c.then); counted != 0 {
				t.Errorf("%d of its lines came back", counted)
			}
			wantNoTrace(t, dir, "203.0.113.")
			if counted := run(later, c.then); counted != 1 {
				t.Errorf("%d of its later lines count", counted)
			}
		})
	}
}
