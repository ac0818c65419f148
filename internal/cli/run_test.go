package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func oneLineLog(t *testing.T) string {
	log := filepath.Join(t.TempDir(), "access.log")
	if err := os.WriteFile(log, []byte(`192.0.2.1 - - [02/Mar/2026:00:00:00 +0000] "GET / HTTP/1.1" 200 1`), 0o600); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestRunSaysThatItIsCommittedIfOnlyMetricsFail(t *testing.T) {
	var out strings.Builder
	log := oneLineLog(t)
	code := Main(t.Context(), []string{"run", log, "-o", t.TempDir(), "--metrics", filepath.Join(log, "m.prom")}, nil, &out, &out)
	if code != exitFailed || !strings.Contains(out.String(), "the run is committed") {
		t.Errorf("exit %d, and %s", code, &out)
	}
}

func TestRunRefusesAPasswordWithoutRepeatingIt(t *testing.T) {
	const url = "s3://key:SECRET@bucket/x"
	log, dir := oneLineLog(t), t.TempDir()
	for _, flag := range []string{"--keep-going", "-o", "--exclude", "--metrics", "--config", "--robots", "--catalogue", "--ranges"} {
		var out strings.Builder
		code := Main(t.Context(), []string{"run", log, "-o", dir, flag, url}, nil, &out, &out)
		written, _ := os.ReadDir(dir)
		if code == exitDone || len(written) > 0 || strings.Contains(out.String(), "SECRET") || !strings.Contains(out.String(), "password") {
			t.Errorf("%s: exit %d, %d files, and %s", flag, code, len(written), &out)
		}
	}
}

func TestRunSaysWhenNewRulesReachThePast(t *testing.T) {
	log, dir := oneLineLog(t), t.TempDir()
	for _, c := range []struct {
		zone string
		says bool
	}{{"Europe/Berlin", false}, {"Europe/Berlin", false}, {"Asia/Tokyo", true}} {
		var out strings.Builder
		code := Main(t.Context(), []string{"run", log, "-o", dir, "--tz", c.zone}, nil, &out, &out)
		if code != exitDone || strings.Contains(out.String(), "the week of 2026-03-02 were derived again") != c.says {
			t.Errorf("--tz %s: exit %d, and %s", c.zone, code, &out)
		}
	}
}

func TestEveryCommandThatUpgradesAFolderSaysSoOnce(t *testing.T) {
	sitemap := filepath.Join(t.TempDir(), "sitemap.xml")
	if err := os.WriteFile(sitemap, []byte("<urlset><url><loc>https://example.org/</loc></url></urlset>"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"run", oneLineLog(t), "-o"},
		{"run", oneLineLog(t), "--jobs", "status", "-o"},
		{"rebuild"},
		{"forget", "--client", "192.0.2.1"},
		{"report"},
		{"spider", sitemap, "--sitemap-only", "-o"},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("../pipeline/testdata/format1")); err != nil {
			t.Fatal(err)
		}
		for _, want := range []int{1, 0} {
			var out strings.Builder
			code := Main(t.Context(), append(args, dir), nil, &out, &out)
			if code != exitDone || strings.Count(out.String(), "upgraded to format 2") != want {
				t.Errorf("%q: exit %d, and %s", args, code, &out)
			}
		}
	}
}

func TestReadersSayFromWhenALateTableIsWhole(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../pipeline/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args []string
		says bool
	}{
		{[]string{"rebuild", dir}, false},
		{[]string{"show", dir, "audience"}, true},
		{[]string{"ask", dir, "referrals"}, true},
		{[]string{"ask", dir, "referrals", "--since", "2026-03-13"}, false},
		{[]string{"show", dir, "traffic"}, false},
	} {
		var out strings.Builder
		code := Main(t.Context(), c.args, nil, &out, &out)
		if code != exitDone || strings.Contains(out.String(), "whole only from 2026-03-13") != c.says {
			t.Errorf("%q: exit %d, and %s", c.args, code, &out)
		}
	}
}
