package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"logmill/internal/crawler"
	"logmill/internal/intake"
	"logmill/internal/rules"
	"logmill/jobs"
)

// streamLines is enough of logLines to go on past a stream's saved start.
const streamLines = intake.StreamStart / 200

func piping(dir, text string, change func(*Options)) Options {
	options := optionsFor(dir, "-")
	options.Stdin = strings.NewReader(text)
	change(&options)
	return options
}

func TestAPipeCountsAsItsFileWould(t *testing.T) {
	lines := logLines(1, streamLines+1000, 2)
	start, whole := join(lines[:streamLines]), join(lines)
	for _, chosen := range []func(*Options){someJobs, coreJobs} {
		dir := t.TempDir()
		mustRun(t, piping(dir, start[:len(start)-20], chosen))
		wantTables(t, dir, batchOf(t, start[:len(start)-20], chosen))
		if got := mustRun(t, piping(dir, whole, chosen)).Lines.Read; got != 1001 {
			t.Errorf("%d lines of the grown log were read, want 1001", got)
		}
		if got := mustRun(t, optionsFor(dir, put(t, t.TempDir(), "access.log", start))).Lines.Read; got != 0 {
			t.Errorf("%d lines of its file were read again", got)
		}
		wantTables(t, dir, batchOf(t, whole, chosen))
	}
}

func TestAPipeWhoseStartDoesNotTellIsSaved(t *testing.T) {
	text := join(logLines(1, 500, 1))
	want := batchOf(t, text, coreJobs)
	const message = "2026/03/02 00:00:00 [error] 7#7: nothing of a request\n"
	for _, before := range []string{strings.Repeat("\x00", intake.StreamStart-1000), strings.Repeat(message, intake.StreamStart/len(message)+1)} {
		dir := t.TempDir()
		mustRun(t, piping(dir, before+text, coreJobs))
		wantTables(t, dir, want)
	}
}

func TestAStreamKeepsTheBusiestSelfGivenNames(t *testing.T) {
	text := join(logLines(1, streamLines, 1))
	var robots strings.Builder
	for i := range rules.MaxNames + 100 {
		name := string([]byte{'A' + byte(i%26), 'a' + byte(i/26%26), 'a' + byte(i/676)})
		line := fmt.Sprintf(`192.0.2.1 - - [02/Mar/2026:00:00:00 +0000] "GET /%d HTTP/1.1" 200 %d "-" "%sqzBot/1.0"`+"\n", i, i, name)
		robots.WriteString(strings.Repeat(line, 1+i/1000))
	}
	fed := func(o *Options) { o.Choices.Jobs = []string{"status", "crawlers", "urls", "conduct", "agents"} }
	dir := t.TempDir()
	summary := mustRun(t, piping(dir, text+robots.String(), fed))
	wantTables(t, dir, batchOf(t, text+robots.String(), fed))
	others := slices.ContainsFunc(rowsOf(t, dir, jobs.CrawlerWeekly), func(row jobs.CrawlerWeeklyRow) bool { return row.Crawler == crawler.OtherRobot })
	if !others || !strings.Contains(fmt.Sprint(summary.Warnings), "gave themselves a name") {
		t.Errorf("other robots: %v, warnings: %v", others, summary.Warnings)
	}
}

func TestAStreamOrAnArchiveGainsFieldsAsItsFileDoes(t *testing.T) {
	lines := logLines(1, streamLines+4000, 1)
	for _, c := range []struct {
		unchanged     int
		before, after string
	}{
		{streamLines, "", " shop.example.com"},
		{1000, "", ` "shop.example.com" 0.125`},
		{len(lines) - 100, "", " shop.example.com"},
		{streamLines, ` "-"`, ` "shop.example.com"`},
	} {
		text := strings.ReplaceAll(join(lines[:c.unchanged]), "\n", c.before+"\n") + strings.ReplaceAll(join(lines[c.unchanged:]), "\n", c.after+"\n")
		text = strings.TrimSuffix(text, "\n")
		dir := t.TempDir()
		mustRun(t, piping(dir, text, coreJobs))
		wantTables(t, dir, batchOf(t, text, coreJobs))
		wantTables(t, dir, batchOf(t, gzipped(text), coreJobs))
		var onSite int64
		for _, row := range rowsOf(t, dir, jobs.StatusDaily) {
			if row.Site == "shop.example.com" {
				onSite += row.Requests
			}
		}
		if want := int64(len(lines) - c.unchanged); onSite != want {
			t.Errorf("%+v: %d requests have the host, want %d", c, onSite, want)
		}
	}
}

// endingIn calls itself when it is read.
type endingIn func() error

func (e endingIn) Read([]byte) (int, error) { return 0, e() }

func TestAStreamThatBreaksOrStallsCommitsNothing(t *testing.T) {
	text := join(logLines(1, streamLines, 1))
	ctx, cancel := context.WithCancel(t.Context())
	for _, c := range []struct {
		end  endingIn
		want error
	}{
		{func() error { return os.ErrDeadlineExceeded }, os.ErrDeadlineExceeded},
		{func() error { cancel(); <-t.Context().Done(); return io.EOF }, context.Canceled},
	} {
		dir := t.TempDir()
		options := piping(dir, "", coreJobs)
		options.Stdin = io.MultiReader(strings.NewReader(text), c.end)
		if _, err := Run(ctx, options); !errors.Is(err, c.want) {
			t.Errorf("the error is %v, want %v", err, c.want)
		}
		if got := mustRun(t, piping(dir, text, coreJobs)).Lines.Read; got != streamLines {
			t.Errorf("afterwards %d of %d lines are new", got, streamLines)
		}
	}
	cancel()
}
