package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logmill/internal/ingest"
	"logmill/mapreduce/local"
)

// night is what a folder of logs holds at one run, by name.
type night map[string]string

// wantNights runs each night into one output folder, and checks that it ends as a batch over all would.
func wantNights(t *testing.T, all string, nights ...night) {
	t.Helper()
	logs, dir := filepath.Join(t.TempDir(), "logs"), t.TempDir()
	for _, files := range nights {
		check(t, os.RemoveAll(logs))
		check(t, os.Mkdir(logs, 0o700))
		for name, text := range files {
			if strings.HasSuffix(name, ".gz") {
				text = gzipped(text)
			}
			old := time.Unix(1e9, 0)
			check(t, os.Chtimes(put(t, logs, name, text), old, old))
		}
		mustRun(t, optionsFor(dir, logs))
	}
	wantTables(t, dir, batchOf(t, all))
}

func TestHoleLeftByCopytruncate(t *testing.T) {
	lines := logLines(1, 60, 1)
	a, b, c := join(lines[:20]), join(lines[20:40]), join(lines[40:])
	long, short := strings.Repeat("\x00", 1500_000), strings.Repeat("\x00", 100_000)
	wantNights(t, a+b+c,
		night{"a.log": long + a},
		night{"a.log": long + a, "b.log": short + b[:1000]},
		night{"a.log.gz": long + a, "b.log": short + b, "c.log.gz": short + c})
}

func TestShorterLogThatDiffersOnlyAtItsEnd(t *testing.T) {
	lines := logLines(1, 1100, 1)
	for _, shared := range []int{100, 1000} {
		alike := join(lines[:shared])
		long, short := alike+join(lines[1001:]), alike+lines[1000]
		for _, later := range []night{
			{"a.log": long, "b.log": short},
			{"a.log.gz": long, "b.log.gz": short, "older.log": alike},
		} {
			wantNights(t, long+lines[1000], night{"a.log": long}, later, later)
		}
		wantNights(t, long+lines[1000], night{"a.gz": long}, night{"a.gz": long, "b.log": short, "older.log": alike})
	}
}

func TestLineCutInTwoByCopytruncate(t *testing.T) {
	lines := logLines(1, 30, 1)
	old, rest := join(lines[:10])+lines[10][:30], lines[10][30:]
	wantNights(t, join(lines[:10])+join(lines[11:]),
		night{"access.log.1": old, "access.log": rest},
		night{"access.log.1": old, "access.log": rest + lines[11][:20], "quiet.log.gz": rest},
		night{"access.log.1": old, "access.log": rest + strings.TrimSpace(lines[11])},
		night{"access.log.1": old, "access.log": rest + join(lines[11:])})
}

func TestSmallFilesThatAreNoScraps(t *testing.T) {
	lines := logLines(1, 5, 1)
	for text, cause := range map[string]string{"\xfd7zXZ\x00\x00\x04": "xz", "GET /a -> 200\rGET /b -> 200\r": "unknown log format"} {
		logs := t.TempDir()
		put(t, logs, "good.log", join(lines))
		put(t, logs, "other.log", text)
		mustFail(t, optionsFor(t.TempDir(), logs), "other.log", cause)
	}
}

func TestExpiredLogWithAFewRejectsIsNotMostlyRejects(t *testing.T) {
	options := optionsFor(t.TempDir(), put(t, t.TempDir(), "old.log", join(logLines(1, 100, 1))+"junk\njunk\n"))
	options.Now, options.KeepWeeks = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC), new(2)
	if got := mustRun(t, options).Lines.Lines; got != (ingest.Lines{Rejected: 2, Skipped: 100}) {
		t.Errorf("the lines are %+v", got)
	}
}

func TestArchiveStillBeingWrittenWaits(t *testing.T) {
	lines := logLines(1, 3000, 1)
	archive := gzipped(join(lines[:2900]))
	for _, original := range []string{join(lines[:2900]), ""} { // found out when planning, and when mapping
		logs, dir := t.TempDir(), t.TempDir()
		put(t, logs, "access.log", join(lines[2900:]))
		put(t, logs, "access.log.1", original)
		written := len(archive) / 2
		packing := put(t, logs, "access.log.1.gz", archive[:written])
		options := optionsFor(dir, logs)
		options.Store = spyStore{testStore, logs, func(path string) {
			if path == packing {
				written++
				put(t, "", packing, archive[:written])
			}
		}}
		if skipped := mustRun(t, options).Skipped; len(skipped) != 1 || skipped[0] != (FileNote{packing, "the archive is still being written"}) {
			t.Errorf("skipped %v", skipped)
		}
		put(t, "", packing, archive)
		mustRun(t, optionsFor(dir, logs))
		wantTables(t, dir, batchOf(t, join(lines)))
	}
}

func TestFormatThatChangesMidFile(t *testing.T) {
	const line = `{"time":"2026-03-02T10:00:00Z","remote_addr":"192.0.2.1","request":"GET / HTTP/1.1","status":200}` + "\n"
	before, logs, dir := join(logLines(1, 2000, 1)), t.TempDir(), t.TempDir()
	options := optionsFor(dir, logs)
	put(t, logs, "access.log", before)
	mustRun(t, options)
	put(t, logs, "access.log", before+strings.Repeat(line, 1500))
	if got := mustRun(t, options).Lines.Lines; got != (ingest.Lines{Counted: 1500}) {
		t.Errorf("after the change: %+v", got)
	}
	before += strings.Repeat(line, 1500)
	put(t, logs, "access.log", before+strings.Repeat("no request\n", 1500))
	mustFail(t, options, "line 3501", "logmill inspect")

	put(t, logs, "access.log", before+strings.Repeat("no request\n", 50))
	if got := mustRun(t, options).Warnings; len(got) != 1 || !strings.Contains(got[0], "50 of 50 new lines") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestJoinedSegmentsStayAsTheyAreInLittleMemory(t *testing.T) {
	logs, dir := t.TempDir(), t.TempDir()
	segmentsAfter := func(from, to int) []string {
		var text strings.Builder
		for i := from; i < to; i++ {
			fmt.Fprintf(&text, "198.51.100.7 - - [02/Mar/2026:10:00:00 +0000] \"GET /%d/%s HTTP/1.1\" 200 5 \"-\" \"curl/8\"\n", i, strings.Repeat("page/", 100))
		}
		options := optionsFor(dir, put(t, logs, fmt.Sprint(from, ".log"), text.String()))
		options.Memory, options.Runner = 1<<20, local.Runner{Workers: 2, Memory: 1 << 20}
		mustRun(t, options)
		names, err := filepath.Glob(filepath.Join(dir, "requests", "2026-*.parquet"))
		check(t, err)
		return names
	}
	const lines = 12_000
	before, after := segmentsAfter(0, lines), segmentsAfter(lines, lines+1)
	for _, name := range before {
		if !slices.Contains(after, name) {
			t.Errorf("one more line has replaced %s", name)
		}
	}
}
