package pipeline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"logmill/internal/settings"
	"logmill/jobs"
)

// testdata/format1 was written by the first release, and must never be made again. It holds lines 1 to 150
// of this log from an archive, and 151 to 300 from a file with no final newline.
func format1Lines() []string { return logLines(11, 400, 2) }

// format1Choices are those that testdata/format1 was made with.
func format1Choices(t *testing.T) settings.Choices {
	robots := put(t, t.TempDir(), "robots.txt", "User-agent: *\nDisallow: /forum/\nCrawl-delay: 5\n")
	return settings.Choices{Zone: new("Europe/Berlin"), Site: new("example.org"), VisitGap: new(7 * time.Hour), Robots: []settings.RobotsFile{{Path: robots}}}
}

func TestAFolderOfFormat1GoesOn(t *testing.T) {
	lines := format1Lines()
	logs, dir := t.TempDir(), t.TempDir()
	copyFolder(t, "testdata/format1", dir)
	wantSound(t, dir)

	put(t, logs, "access.log.2", join(lines[:150]))
	put(t, logs, "access.log.1", join(lines[150:]))
	if summary := mustRun(t, optionsFor(dir, logs)); summary.Lines.Counted != 101 {
		t.Errorf("counted %d lines, want the last 100 and the unterminated one", summary.Lines.Counted)
	}
	want := batchOf(t, join(lines), func(o *Options) { o.Choices = format1Choices(t) })
	if diff := withoutKinds(tablesOf(t, dir).OfRequests()).Diff(withoutKinds(want)); diff != "" {
		t.Error(diff)
	}
	for _, table := range []string{"traffic", "urls", "agents"} {
		var counted int64
		for _, row := range rowsOf(t, dir, jobs.NewTable[struct {
			Requests int64 `parquet:"requests"`
		}](table)) {
			counted += row.Requests
		}
		if counted != 400 {
			t.Errorf("%s counts %d requests", table, counted)
		}
	}
	if stored := len(storedRequests(t, dir)); stored != 101 {
		t.Errorf("%d requests are stored", stored)
	}
	wantSound(t, dir)
}

func TestAFolderOfFormat1MayDeclineToKeepRequests(t *testing.T) {
	dir := t.TempDir()
	copyFolder(t, "testdata/format1", dir)
	options := optionsFor(dir, put(t, t.TempDir(), "access.log", join(format1Lines()[150:])))
	coreJobs(&options)
	mustRun(t, options)
	mustRun(t, optionsFor(dir, options.Inputs...))
	if _, err := os.Stat(filepath.Join(dir, "requests")); err == nil {
		t.Error("requests are kept")
	}
	wantSound(t, dir)
}

// Once format 2 is released, testdata/format2 must never be made again. It holds the
// requests of lines 1 to 300 of this log but for one erased client's, and the last line had no newline.
func TestAFolderOfFormat2GoesOn(t *testing.T) {
	lines, dir := logLines(12, 400, 1), t.TempDir()
	copyFolder(t, "testdata/format2", dir)
	wantSound(t, dir)
	erased, _, _ := strings.Cut(lines[0], " ")
	wantTablesOf := func(count int) {
		t.Helper()
		var kept []string
		for i, line := range lines[:count] {
			if i >= 300 || !strings.HasPrefix(line, erased+" ") {
				kept = append(kept, line)
			}
		}
		want := batchOf(t, join(kept), func(o *Options) { o.Zone, o.Site = new("Europe/Berlin"), new("example.org") })
		if diff := tablesOf(t, dir).OfRequests().Diff(want); diff != "" {
			t.Error(diff)
		}
		wantSound(t, dir)
	}
	_, err := Rebuild(t.Context(), optionsFor(dir), true)
	check(t, err)
	wantTablesOf(300)
	mustRun(t, optionsFor(dir, put(t, t.TempDir(), "access.log", join(lines))))
	wantTablesOf(400)
}
