//go:build unix

// Package e2e tests the real program from outside, as users and schedulers run it.
package e2e

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"logmill/hdfsio"
	"logmill/internal/testkit/genlog"
	"logmill/internal/testkit/globread"
)

const version = "v0.0.0-e2e"

// program is the path of the binary under test.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "logmill-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	program = filepath.Join(dir, "logmill")
	build := exec.Command("go", "build", "-ldflags", "-s -w -X logmill/internal/cli.version="+version, "-o", program, "logmill/cmd/logmill")
	build.Stderr = os.Stderr
	code := 1
	if err := cmp.Or(build.Run(), os.Chmod(dir, 0o755)); err != nil {
		log.Print(err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// user is someone with a working folder, a folder for temporary files, and an empty environment.
type user struct {
	*testing.T
	home, temp string
}

func newUser(t *testing.T) *user { return &user{t, t.TempDir(), t.TempDir()} }

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

// write adds text to the end of a file, making it if need be.
func (u *user) write(name, text string) {
	u.Helper()
	u.check(os.MkdirAll(filepath.Dir(u.path(name)), 0o755))
	file, err := os.OpenFile(u.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	u.check(err)
	_, err = file.WriteString(text)
	u.check(cmp.Or(err, file.Close()))
}

func (u *user) read(path string) string {
	u.Helper()
	data, err := os.ReadFile(path)
	u.check(err)
	return string(data)
}

// process is a command, with what it printed.
type process struct {
	*exec.Cmd
	u              *user
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

func (u *user) command(name string, args ...string) *process {
	p := &process{Cmd: exec.Command(name, args...), u: u, ended: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = u.home, &p.stdout, &p.stderr
	p.Env = []string{"HOME=" + u.home, "TMPDIR=" + u.temp, "PATH=" + os.Getenv("PATH")}
	return p
}

func (u *user) logmill(args ...string) *process { return u.command(program, args...) }

func (p *process) env(variables ...string) *process {
	p.Env = append(p.Env, variables...)
	return p
}

func (p *process) input(text string) *process {
	p.Stdin = strings.NewReader(text)
	return p
}

func (p *process) start() *process {
	p.u.Helper()
	p.u.check(p.Start())
	go func() { _ = p.Wait(); close(p.ended) }()
	p.u.Cleanup(func() { _ = p.Process.Kill(); <-p.ended })
	return p
}

// code runs the process to its end, and returns its exit code, or -1 if a signal ended it.
func (p *process) code() int {
	p.u.Helper()
	if p.Process == nil {
		p.start()
	}
	<-p.ended
	return p.ProcessState.ExitCode()
}

// exits checks the exit code, and that standard error holds each of the texts.
func (p *process) exits(code int, texts ...string) *process {
	p.u.Helper()
	if got := p.code(); got != code {
		p.u.Fatalf("%q exited %d, want %d:\n%s%s", p.Args, got, code, &p.stdout, &p.stderr)
	}
	p.u.holds(p.stderr.String(), texts...)
	return p
}

// prints checks that the process succeeds, and that standard output holds each of the texts.
func (p *process) prints(texts ...string) {
	p.u.Helper()
	p.u.holds(p.exits(0).stdout.String(), texts...)
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

// until waits for a condition, and reports false if the process ends first.
func (p *process) until(condition func() bool) bool {
	for !condition() {
		select {
		case <-p.ended:
			return false
		case <-time.After(100 * time.Microsecond):
		}
	}
	return true
}

func (u *user) holds(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (u *user) glob(pattern string) []string {
	paths, _ := filepath.Glob(pattern) // the patterns are well formed
	return paths
}

var store = hdfsio.New()

func (u *user) tables(dir string) globread.Tables {
	u.Helper()
	tables, err := globread.Read(u.Context(), store, u.path(dir))
	u.check(err)
	return tables
}

// wantBatch checks that dir is sound, and that its tables are those of one run over text.
func (u *user) wantBatch(dir, text string) {
	u.Helper()
	other := newUser(u.T)
	other.write("all.log", text)
	other.logmill("run", "all.log", "-o", "out").exits(0)
	want := other.tables("out").OfRequests()
	if len(want["status_daily"]) == 0 {
		u.Fatal("the batch run counted nothing")
	}
	if diff := u.tables(dir).OfRequests().Diff(want); diff != "" {
		u.Fatal(diff)
	}
	u.logmill("check", dir).exits(0)
}

// contents returns the checksum of every file of the user's, and an entry for every folder and link.
func (u *user) contents() map[string]string {
	u.Helper()
	sums := map[string]string{}
	visit := func(path string, entry fs.DirEntry, err error) error {
		if sums[path] = ""; err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if sums[path] = fmt.Sprintf("%x", sha256.Sum256(data)); errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	}
	u.check(cmp.Or(filepath.WalkDir(u.home, visit), filepath.WalkDir(u.temp, visit)))
	return sums
}

// leavesNoTrace checks that action adds, changes and removes no file or folder, temporary ones included.
func (u *user) leavesNoTrace(action func()) {
	u.Helper()
	before := u.contents()
	action()
	if after := u.contents(); !maps.Equal(before, after) {
		u.Fatalf("files changed:\n%s", gocmp.Diff(before, after))
	}
}

func logText(seed int64, lines int) string {
	return strings.Join(genlog.Lines(genlog.Options{Lines: lines, Seed: seed, Weeks: 2}), "")
}

func wideText(lines int) string {
	return strings.Join(genlog.Lines(genlog.Options{Lines: lines, Seed: 1, Weeks: 2, Wide: true}), "")
}
