package web

import (
	"bufio"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"logmill/internal/pipeline"
	"logmill/internal/report"
	kit "logmill/internal/report/reporttest"
	"logmill/internal/testkit"
)

// upload sends files and returns the last line of the answer.
func (s site) upload(query string, files ...string) (last update) {
	s.t.Helper()
	got := s.ask(http.MethodPost, "/upload?"+query, form(files...), "Content-Type", formType)
	for line := range strings.Lines(got.body) {
		last = update{}
		if err := json.Unmarshal([]byte(line), &last); err != nil {
			s.t.Fatalf("%d: %s", got.status, got.body)
		}
	}
	return last
}

// wantTemporary checks the names of the temporary files, apart from those of an output folder.
func (s site) wantTemporary(want ...string) {
	s.t.Helper()
	var names []string
	err := filepath.WalkDir(s.Run.TempDir, func(_ string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "out":
			names = append(names, "out")
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, entry.Name())
		}
		return nil
	})
	if slices.Sort(names); err != nil || !slices.Equal(names, want) {
		s.t.Errorf("temporary files: %v, %v; want %v", names, err, want)
	}
}

func TestUploadAddsToTheFolder(t *testing.T) {
	options := kit.Options(t)
	options.Anonymize = new(true)
	s := start(t, Config{Run: options, MaxUpload: 1 << 20})
	done := s.upload("status=404&status=401&requests=csv", "access.log.gz", testkit.Gzip(smallLog()))
	if done.Error != "" || !strings.Contains(done.Message, "Counted: 9.") {
		t.Fatalf("%+v", done)
	}
	kit.Parse(t, s.get(done.Report).body).Want("statuses", "Sent|\n404 Not Found|5|100%|")
	requests := s.get(done.Requests).body
	if strings.Count(requests, "\n") != 1+5 || strings.Count(requests, "/gone") != 3 || strings.Contains(requests, "192.0.2.2") {
		t.Errorf("the cleaned requests:\n%s", requests)
	}
	s.wantTemporary("requests.csv")

	if again := s.upload("", "renamed.log", smallLog()); !strings.Contains(again.Message, "no line that the report lacked") {
		t.Errorf("%+v", again)
	}
	kit.Parse(t, s.get("/").body).Want("statuses", "404 Not Found|5|")
}

// startWithoutFolder starts a server that only takes uploads.
func startWithoutFolder(t *testing.T) site {
	options := kit.Options(t)
	options.Dir = ""
	return start(t, Config{Run: options, MaxUpload: 1 << 30})
}

func TestEachUploadHasItsOwnAddress(t *testing.T) {
	s := startWithoutFolder(t)
	first := s.upload("requests=parquet", "first.log", smallLog())
	second := s.upload("requests=csv", "second.log", kit.WithMarkup())
	kit.Parse(t, s.get(first.Report).body).Want("statuses", "404 Not Found|5|")
	kit.Parse(t, s.get(second.Report).body).Want("statuses", "404 Not Found|42|")
	if !strings.HasPrefix(s.get(first.Requests).body, "PAR1") || !strings.Contains(s.get(first.Receipt).body, first.Requests) {
		t.Error("the first upload has lost its cleaned requests")
	}
	if got := s.get("/"); got.header.Get("Location") != "/upload" || s.get("/requests").status != http.StatusNotFound {
		t.Errorf("someone with no address is shown an upload: %d", got.status)
	}
	s.wantTemporary("out", "out", "requests.csv", "requests.parquet")

	s.ask(http.MethodPost, second.Undo, nil)
	for _, address := range []string{second.Report, second.Requests, second.Receipt, "/u/GUESSED/"} {
		if got := s.get(address); got.status != http.StatusGone || !strings.Contains(got.body, "has expired") {
			t.Errorf("%s: %d", address, got.status)
		}
	}
	s.wantTemporary("out", "requests.parquet")
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	s.wantTemporary()
}

func TestReceiptsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all receipts
		isLive := func(id int) bool {
			synctest.Wait()
			found, release := all.use(strconv.Itoa(id))
			release()
			return found != nil
		}
		home := t.TempDir()
		for id := range maxReceipts + 1 {
			all.add(&receipt{id: strconv.Itoa(id), home: home})
		}
		time.Sleep(uploadLifetime - time.Second)
		if _, err := os.Stat(home); isLive(0) || !isLive(1) || err == nil {
			t.Errorf("one too many does not end just the oldest, with its files: %v", err)
		}
		if time.Sleep(time.Second); isLive(maxReceipts) {
			t.Error("an upload outlasts its day")
		}
	})
}

func TestAnUploadWithNoRequestsSaysWhy(t *testing.T) {
	s := startWithoutFolder(t)
	for content, want := range map[string]string{"": "logs/a.log is empty", testkit.Gzip(""): "logs/a.log is empty",
		"Dear diary,\ntoday nobody came.\n": "give its format in the field above"} {
		got := s.upload("", "logs/a.log", content)
		if !strings.Contains(got.Error, want) || got.Report != "" || strings.Contains(got.Error, "--") || strings.Contains(got.Error, s.scratch) {
			t.Errorf("%q: %+v", content, got)
		}
		s.wantTemporary()
	}
}

func TestAdviceForATerminalIsLeftOut(t *testing.T) {
	for message, want := range map[string]string{
		"a.log: no known format: pass --format, or leave it out with --exclude": "a.log: no known format",
		"It is odd. Try 'logmill inspect a.log'. Or do not.":                    "It is odd. Or do not.",
		`a--b.log: line 1 is "x --y"; give --format`:                            `a--b.log: line 1 is "x --y"`,
	} {
		if got := report.WithoutCommands(message); got != want {
			t.Errorf("%q gives %q", message, got)
		}
	}
}

func TestUploadsTakeTurns(t *testing.T) {
	s := start(t, Config{Run: kit.Options(t), MaxUpload: 1 << 20})
	s.running.TryAcquire(1)
	response, err := http.Post(s.url+"/upload", formType, form("a.log", smallLog()))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	waiting, _ := lines.ReadString('\n')
	s.running.Release(1)
	if rest, _ := io.ReadAll(lines); !strings.Contains(waiting, "Waiting for another upload") || !strings.Contains(string(rest), "Counted: 9.") {
		t.Errorf("%s%s", waiting, rest)
	}
}

func TestUploadRefusals(t *testing.T) {
	log := smallLog()
	s := start(t, Config{Run: kit.Options(t), MaxUpload: int64(len(log))})
	whole := form("a.log", log).String()
	for name, c := range map[string]struct {
		query  string
		body   io.Reader
		status int
	}{
		"a byte too many":      {"", form("a.log", log+"\n"), http.StatusRequestEntityTooLarge},
		"too much in all":      {"", form("a.log", log, "b.log", "\n"), http.StatusRequestEntityTooLarge},
		"of no stated length":  {"", io.MultiReader(form("a.log", log+log)), http.StatusRequestEntityTooLarge},
		"too many files":       {"", form(slices.Repeat([]string{"a.log", ""}, maxFiles+1)...), http.StatusRequestEntityTooLarge},
		"no file":              {"", form(), http.StatusBadRequest},
		"cut short":            {"", strings.NewReader(whole[:len(whole)/2]), http.StatusBadRequest},
		"a status that is not": {"status=lost", form("a.log", log), http.StatusBadRequest},
		"a path as the format": {"requests=../x", form("a.log", log), http.StatusBadRequest},
	} {
		if got := s.ask(http.MethodPost, "/upload?"+c.query, c.body, "Content-Type", formType); got.status != c.status {
			t.Errorf("%s: %d %s", name, got.status, got.body)
		}
		s.wantTemporary()
	}
	if done := s.upload("", "a.log", log); done.Report == "" {
		t.Errorf("exactly the limit: %+v", done)
	}

	closed := startOn(t, log, Config{})
	if got := closed.ask(http.MethodPost, "/upload", form("a.log", log), "Content-Type", formType); got.status != http.StatusNotFound {
		t.Errorf("with uploads off: %d", got.status)
	}
}

func FuzzStoredName(f *testing.F) {
	for _, name := range []string{"../../x", `..\..\x`, "..", "CON", "*.log", "a\x00b", kit.Markup, strings.Repeat("é", 300)} {
		f.Add(name)
	}
	plain := regexp.MustCompile(`^0001-[\w.-]{0,80}$`)
	f.Fuzz(func(t *testing.T, sentAs string) {
		if name := storedName(1, sentAs); !plain.MatchString(name) || !filepath.IsLocal(name) {
			t.Errorf("%q is stored as %q", sentAs, name)
		}
	})
}

func TestUndoSaysWhenALaterUploadContinuedTheLog(t *testing.T) {
	const continued = "A later run continued one of these logs"
	s := start(t, Config{Run: kit.Options(t), MaxUpload: 1 << 20})
	lines := slices.Collect(strings.Lines(smallLog()))
	first := s.upload("", "a.log", strings.Join(lines[:6], ""))
	s.upload("", "a.log", smallLog())
	for run, want := range map[int]bool{1: true, 2: false} {
		got, err := pipeline.Forget(t.Context(), s.Run, pipeline.Target{Run: run, DryRun: true})
		if err != nil || strings.Contains(strings.Join(got.Notes, " "), continued) != want {
			t.Errorf("forgetting run %d: %+v, %v", run, got, err)
		}
	}
	if got := s.ask(http.MethodPost, first.Undo, nil); !strings.Contains(got.body, continued) {
		t.Errorf("the page does not say so: %d", got.status)
	}
	s.upload("", "a.log", smallLog())
	kit.Parse(t, s.get("/").body).Want("statuses", "404 Not Found|5|")
}

func TestKnownLinesAreShownApart(t *testing.T) {
	s := start(t, Config{Run: kit.Options(t), MaxUpload: 1 << 20})
	s.upload("", "a.log", smallLog())
	s.upload("", "b.log", "# a copy\n"+strings.ReplaceAll(smallLog(), "\n", "\r\n"))
	kit.Parse(t, s.get("/?view=quality").body).Want("quality", "Counted|9|", "Skipped|1|", "Already known|9|")
}

func TestABadFormatGetsNoAdviceForAShell(t *testing.T) {
	got := startWithoutFolder(t).upload("format=nonsense", "a.log", smallLog()).Error
	if !strings.HasPrefix(got, `the format: "nonsense" is not one of combined`) || !strings.HasSuffix(got, "a JSON key mapping") || strings.Contains(got, "shell") {
		t.Errorf("got %q", got)
	}
}
