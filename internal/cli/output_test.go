package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"logmill/internal/testkit"
)

func TestNoCommandWritesOverAFoldersOwnFiles(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	testkit.Must(t, os.Rename(oneLineLog(t), "a.log"))
	for _, c := range []struct {
		command, output string
		code            int
	}{
		{"run a.log", "out", exitDone},
		{"report out --status 404", filepath.Join(root, "out", "report.html"), exitUsage},
		{"report out", "out/run.json", exitUsage},
		{"export out --to ddl --dialect duckdb", "out/report.html", exitUsage},
		{"export out --to csv", "out/tables/", exitUsage},
		{"extract a.log", "out/tables/urls/2026-03-02.parquet", exitUsage},
		{"extract a.log", "out/state/a.csv", exitUsage},
		{"extract a.log", "out/requests.parquet", exitDone},
		{"report out", "report.html", exitDone},
		{"export out --to csv", "tables", exitDone},
	} {
		var out strings.Builder
		if code := Main(t.Context(), append(strings.Fields(c.command), "-o", c.output), nil, &out, &out); code != c.code {
			t.Errorf("%s -o %s: exit %d\n%s", c.command, c.output, code, &out)
		}
	}
}
