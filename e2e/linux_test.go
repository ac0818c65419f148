//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func (u *user) openFiles(pid string) (paths []string) {
	for _, fd := range u.glob("/proc/" + pid + "/fd/*") {
		path, _ := os.Readlink(fd) // it may have been closed since
		paths = append(paths, path)
	}
	return paths
}

func TestCtrlCDuringASpillLeavesNoTrace(t *testing.T) {
	u := withOutput(t)
	u.write("access.log", wideText(100_000))
	for _, dir := range folders {
		u.leavesNoTrace(func() {
			p := u.logmill("run", "access.log", "-o", dir, "--memory", "1MiB").start()
			spilling := p.until(func() bool { // a spill file has no name, so look among those that are open
				return strings.Contains(strings.Join(u.openFiles(fmt.Sprint(p.Process.Pid)), " "), u.temp)
			})
			if !spilling {
				t.Fatalf("the run never spilled:\n%s", p.output())
			}
			u.check(p.Process.Signal(os.Interrupt))
			p.exits(1, "interrupted")
		})
	}
}

// onTerminal gives a process a pseudo-terminal for standard error, starts it, and returns the screen.
func (p *process) onTerminal() *bufio.Reader {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	p.u.check(err)
	p.u.Cleanup(func() { screen.Close() })
	p.u.check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	p.u.check(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	p.u.check(err)
	defer terminal.Close()
	p.Stderr = terminal
	p.start()
	return bufio.NewReader(screen)
}

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	u := newUser(t)
	var pipes []io.WriteCloser
	waiting := func(args ...string) *process { // for its input
		p := u.logmill(append([]string{"run", "-", "-o", fmt.Sprint("out", len(pipes))}, args...)...)
		pipe, err := p.StdinPipe()
		u.check(err)
		pipes = append(pipes, pipe)
		return p
	}
	redirected, quiet, dumb, watched := waiting().start(), waiting("--quiet"), waiting().env("TERM=dumb"), waiting()
	blank := map[*process]io.Reader{quiet: quiet.onTerminal(), dumb: dumb.onTerminal()}
	screen := watched.onTerminal()
	for range 4 { // the others have been waiting for as long
		_, err := screen.ReadString('\r')
		u.check(err)
	}
	for _, pipe := range pipes {
		_, err := io.WriteString(pipe, logText(1, 100))
		u.check(err)
		u.check(pipe.Close())
	}

	shown, _ := io.ReadAll(screen) // a terminal ends with an error
	watched.prints("100 counted")
	if u.holds(string(shown), "Looking at the inputs"); !strings.HasSuffix(string(shown), "\r\x1b[K") {
		t.Errorf("the bar was not erased: %q", shown)
	}
	for p, screen := range blank {
		if shown, _ := io.ReadAll(screen); p.code() != 0 || len(shown) > 0 {
			t.Errorf("%q exited %d and showed %q", p.Args, p.code(), shown)
		}
	}
	if text := redirected.exits(0).stderr.String(); text != "" {
		t.Errorf("a pipe got %q", text)
	}
}

func TestAKilledRunLeavesNoCopyOfItsPipe(t *testing.T) {
	u := withOutput(t)
	u.leavesNoTrace(func() {
		p, _ := u.startPiped("out", logText(1, 3000))
		u.check(p.Process.Kill())
		p.code()
		// A file has a name for an instant, before anything is written to it.
		for _, path := range u.glob(u.temp + "/logmill-*") {
			if info, err := os.Stat(path); err == nil && info.Size() == 0 {
				u.check(os.Remove(path))
			}
		}
	})
}
