//go:build unix

package e2e

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"logmill/internal/testkit"
)

func TestNoCommandReplacesALog(t *testing.T) {
	const format, custom = "$msec|$remote_addr|$request|$status", "1772445600.000|192.0.2.1|GET / HTTP/1.1|200\n"
	u := withOutput(t)
	u.write("logs/x", logText(1, 50))
	u.write("logs/x.1.gz", testkit.Gzip(logText(2, 50)))
	u.write("logs/just-rotated", "")
	u.write("logs/error.log", errorLine)
	u.write("own/custom", custom)
	u.write("json/traffic.jsonl", `{"time":"2026-03-02T10:00:00Z","ip":"192.0.2.1","method":"GET","url":"/","status":200}`+"\n")
	u.check(cmp.Or(os.Symlink("logs", u.path("link")), os.Symlink("logs/just-rotated", u.path("current"))))
	u.check(cmp.Or(os.Symlink("out/tables", u.path("shared")), os.Symlink("out/report.html", u.path("index.html"))))
	const isLog, isInput, isOwn = "is an access log", "is among the inputs", "belongs to an output folder"
	u.leavesNoTrace(func() {
		for args, cause := range map[string]string{
			"extract logs --to csv -o logs/x":                     isLog,
			"extract logs/x* --to csv -o link/x.1.gz":             isLog,
			"extract link --to csv -o logs/just-rotated":          isInput,
			"extract logs --to csv -o current":                    isInput,
			"extract logs --to csv -o logs/error.log":             isInput,
			"extract logs --to csv -o logs":                       "is a folder",
			"extract - --to csv -o own/custom --format " + format: isLog,
			"run logs -o out --metrics logs/x":                    isLog,
			"run own -o out --keep-going --metrics own/custom":    isInput,
			"run logs -o out --metrics out/run.json":              isOwn,
			"report out --status 404 -o index.html":               isOwn,
			"extract logs -o shared/urls/new.parquet":             isOwn,
			"export out --to csv -o shared/new/csv":               isOwn,
			"report out -o logs/x":                                isLog,
			"export out --to xlsx -o logs/x":                      isLog,
			"export out --to ddl --dialect duckdb -o logs/x":      isLog,
			"export out --to jsonl -o json":                       isLog,
		} {
			u.logmill(strings.Fields(args)...).input(custom).exits(2, cause)
		}
	})
	u.logmill("run", "logs", "-o", "new", "--metrics", "new/run.json").exits(1, "the run is committed", isOwn)
	u.logmill("check", "new").exits(0)
}

func TestOutputsAmongTheLogsAreReplacedAndNeverCounted(t *testing.T) {
	u, text := newUser(t), logText(1, 200)
	u.write("logs/access.log", text)
	for range 2 {
		for _, name := range []string{"logs/r.jsonl", "logs/r.csv", "logs/r.parquet"} {
			u.logmill("extract", "logs", "-o", name).exits(0, "Wrote 200 of 200")
		}
		u.logmill("run", "logs", "-o", "out", "--metrics", "logs/m.prom").exits(0, "as logmill writes them")
		u.logmill("export", "out", "--to", "csv", "-o", "logs/csv").exits(0)
	}
	u.wantBatch("out", text)
}
