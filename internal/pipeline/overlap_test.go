package pipeline

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"logmill/internal/ingest"
	"logmill/jobs"
)

// realLines returns the first lines of one of other people's logs.
func realLines(t *testing.T, name string, n int) []string {
	t.Helper()
	file, err := os.Open(filepath.Join("../../../shared/data", name))
	if err != nil {
		t.Skip("the shared data is absent:", err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	check(t, err)
	text, err := io.ReadAll(unpacked)
	check(t, err)
	return strings.SplitAfter(string(text), "\n")[:n]
}

// someJobs keeps these tests quick. Every job is fed the same requests.
func someJobs(o *Options) { o.Choices.Jobs = []string{"requests", "status", "crawlers"} }

// offer runs texts into a folder as new files, which are then deleted.
func offer(t *testing.T, dir string, texts ...string) *Summary {
	t.Helper()
	logs := t.TempDir()
	for i, text := range texts {
		put(t, logs, fmt.Sprintf("%d.log", i), text)
	}
	options := optionsFor(dir, logs)
	someJobs(&options)
	summary := mustRun(t, options)
	check(t, os.RemoveAll(logs))
	return summary
}

// reshape returns another shape in which some of a server's lines come back.
func reshape(random *rand.Rand, lines []string) string {
	from := random.IntN(len(lines) - 100)
	to := from + 100 + random.IntN(len(lines)-from-100)
	switch random.IntN(8) {
	case 0:
		return join(lines[from:to])
	case 1:
		return join(lines[len(lines)-1-random.IntN(200):])
	case 2:
		return join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, `" 200 `) }))
	case 3:
		return join(slices.Sorted(slices.Values(lines)))
	case 4:
		return join(slices.Delete(slices.Clone(lines), from, from+1))
	case 5:
		return strings.ReplaceAll(join(lines), "\n", "\r\n")
	case 6:
		return "\ufeff" + join(lines[from:])
	}
	return gzipped(join(lines[to:]) + join(lines[:to]))
}

func TestARequestCountsOnceInAnyShapeAndOrder(t *testing.T) {
	sources := []string{"", "modern/wordpress-2025-01.log.gz", "modern/small-site-2022-09.log.gz", "logs/blog-2015-05.log.gz", "logs/nasa-1995-08-01.log.gz"}
	for seed := range 15 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, lines := rand.New(rand.NewPCG(uint64(seed), 7)), logLines(int64(seed), 3000, 1)
			if name := sources[seed%len(sources)]; name != "" {
				lines = realLines(t, name, 4500)
			}
			servers := make([][]string, 1+seed%2)
			for i, line := range lines {
				at := random.IntN(len(servers))
				servers[at] = append(servers[at], line)
				for s := 0; i%40 == 0 && s < len(servers); s++ { // the balancer asks all servers at once
					servers[s] = append(servers[s], "10.0.0.1 - - "+line[strings.IndexByte(line, '['):strings.IndexByte(line, ']')]+`] "GET /health HTTP/1.1" 200 2`+
						map[bool]string{true: ` "-" "probe"`}[strings.HasSuffix(line, "\"\n")]+"\n")
				}
			}
			var offers []string
			for _, own := range servers {
				cut, lap := 300+random.IntN(len(own)-600), random.IntN(2)*(50+random.IntN(200))
				offers = append(offers, join(own[:cut+lap]), join(own[cut:]))
				for range 3 {
					offers = append(offers, reshape(random, own))
				}
			}
			random.Shuffle(len(offers), func(i, j int) { offers[i], offers[j] = offers[j], offers[i] })
			dir := t.TempDir()
			for len(offers) > 0 {
				n := 1 + random.IntN(min(len(offers), 3))
				offer(t, dir, offers[:n]...)
				offers = offers[n:]
			}
			wantTables(t, dir, batchOf(t, join(slices.Concat(servers...)), someJobs))
		})
	}
}

func wantRequests(t *testing.T, dir string, want int) {
	t.Helper()
	var counted int64
	for _, row := range rowsOf(t, dir, jobs.StatusDaily) {
		counted += row.Requests
	}
	if stored := len(storedRequests(t, dir)); counted != int64(want) || stored != want {
		t.Fatalf("the tables count %d requests and %d are stored, want %d", counted, stored, want)
	}
}

func TestPipedWindowsNightAfterNight(t *testing.T) {
	lines, dir := logLines(1, 7000, 1), t.TempDir()
	for night := 1; night <= 7; night++ {
		var text string
		for day := night; day > max(night-3, 0); day-- { // as cat gives access.log, access.log.1 and so on
			text += join(lines[1000*(day-1) : 1000*day])
		}
		options := optionsFor(dir, "-")
		someJobs(&options)
		options.Stdin = strings.NewReader(text)
		known := int64(1000 * min(night-1, 2))
		if got := mustRun(t, options).Lines; got.Known != known || got.Lines != (ingest.Lines{Counted: 1000, Skipped: known}) {
			t.Fatalf("night %d: %+v", night, got)
		}
	}
	wantTables(t, dir, batchOf(t, join(lines), someJobs))
}

func TestTheSameTrafficWithFewerFields(t *testing.T) {
	lines := logLines(1, 2000, 1)
	short := regexp.MustCompile(`(?m)^(\S+) - - (\[.*?\]) (".*?") \d+ (\S+) .*$`).ReplaceAllString(join(lines), "$2 $1 TLSv1.3 TLS_AES_256_GCM_SHA384 $3 $4")
	for _, order := range [][]string{{short, join(lines)}, {join(lines), short}} {
		dir := t.TempDir()
		offer(t, dir, order[0])
		offer(t, dir, order[1])
		wantTables(t, dir, batchOf(t, join(lines), someJobs))
		mustForget(t, dir, Target{Run: 1})
		wantTables(t, dir, batchOf(t, order[1], someJobs))
	}
}

func TestRealRepeatsStay(t *testing.T) {
	line := func(minute int, path string) string {
		return fmt.Sprintf(`10.0.0.1 - - [%02d/Mar/2026:%02d:%02d:00 +0000] "GET /%s HTTP/1.1" 200 2 "-" "probe"`+"\n", 2+minute/1440, minute/60%24, minute%60, path)
	}
	var busy, idle string
	for minute := 0; minute < 2880; minute += 10 {
		busy, idle = busy+line(minute, "health")+line(minute+1, fmt.Sprint("a", minute)), idle+line(minute, "health")
	}
	t.Run("a server that was idle at first", func(t *testing.T) {
		dir, logs := t.TempDir(), t.TempDir()
		options := optionsFor(dir, logs)
		someJobs(&options)
		put(t, logs, "busy.log", busy+line(2900, "health")+line(3000, "a")+line(3100, "health"))
		put(t, logs, "idle.log", idle)
		mustRun(t, options)
		put(t, logs, "idle.log", idle+line(2900, "health")+line(2950, "b")+line(3100, "health"))
		if notes := fmt.Sprint(mustRun(t, options).Notes); !strings.Contains(notes, "two servers") {
			t.Error(notes)
		}
		wantRequests(t, dir, 3*288+6)
	})
	t.Run("equal lines on both sides of a rotation", func(t *testing.T) {
		dir := t.TempDir()
		offer(t, dir, line(1, "a")+line(5, "x")+line(5, "x"))
		if notes := fmt.Sprint(offer(t, dir, line(5, "x")+line(9, "b")).Notes); !strings.Contains(notes, "two sides of a rotation") {
			t.Error(notes)
		}
		wantRequests(t, dir, 5)
	})
	t.Run("servers that are chosen by URL", func(t *testing.T) {
		dir := t.TempDir()
		offer(t, dir, busy, strings.ReplaceAll(busy, "GET /a", "GET /b"))
		wantRequests(t, dir, 4*288)
	})
	t.Run("equal logs of two sites", func(t *testing.T) {
		dir := t.TempDir()
		for _, site := range []string{"blog", "shop"} {
			options := optionsFor(dir, put(t, t.TempDir(), "access.log", idle))
			options.Site = &site
			mustRun(t, options)
		}
		wantRequests(t, dir, 2*288)
	})
}

func TestASparseFilteredCopyOfDailyLogs(t *testing.T) {
	var days []string
	var failures string
	for day := 2; day < 5; day++ {
		var text string
		for minute := 0; minute < 1440; minute += 5 {
			line := fmt.Sprintf(`192.0.2.1 - - [%02d/Mar/2026:%02d:%02d:00 +0000] "GET /%d HTTP/1.1" 200 2 "-" "probe"`+"\n", day, minute/60, minute%60, minute)
			if minute == []int{1430, 600, 5}[day-2] {
				failures += line
			}
			text += line
		}
		days = append(days, text)
	}
	for _, order := range [][][]string{{days, {failures}}, {{failures}, days}} {
		dir := t.TempDir()
		offer(t, dir, order[0]...)
		offer(t, dir, order[1]...)
		wantRequests(t, dir, 3*288)
	}
}

func TestTwoFilteredCopiesCountWhatTheyShareOnce(t *testing.T) {
	for _, c := range [][3]string{ // a log, and what each copy was searched for
		{"", `" 404 `, `bot`},
		{"", `" [23].. `, `" (200|404) `},
		{"logs/blog-2015-05.log.gz", `" 404 `, `Googlebot`},
		{"logs/blog-2015-05.log.gz", `GET /blog/`, `^66\.249\.`},
		{"modern/wordpress-2025-01.log.gz", `"POST `, `" 200 `},
	} {
		t.Run(strings.Join(c[:], " "), func(t *testing.T) {
			t.Parallel()
			lines, dir := logLines(1, 3000, 1), t.TempDir()
			if c[0] != "" {
				lines = realLines(t, c[0], 4500)
			}
			grep := func(pattern string) string {
				matches := regexp.MustCompile(pattern).MatchString
				return join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !matches(line) }))
			}
			offer(t, dir, grep(c[1]))
			if offer(t, dir, grep(c[2])).Lines.Known == 0 {
				t.Error("no line was known")
			}
			wantTables(t, dir, batchOf(t, grep(c[1]+"|"+c[2]), someJobs))
		})
	}
}
