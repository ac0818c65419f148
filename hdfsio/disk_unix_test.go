//go:build unix

package hdfsio

import (
	"io"
	"os"
	"strconv"
	"syscall"
	"testing"
)

func TestLinksAndPipes(t *testing.T) {
	f := newFolder(t, t.TempDir())
	f.write("logs/a.log", "x")
	f.write("elsewhere/b.log", "x")
	for link, target := range map[string]string{"loop": ".", "more": "../elsewhere", "dangling": "gone", "self": "self"} {
		f.must(os.Symlink(target, f.path("logs/"+link)))
	}
	f.must(syscall.Mkfifo(f.path("logs/fifo"), 0o600))
	f.lists("logs", "a.log", "fifo", "loop/", "more/")
	f.expands([]string{"logs"}, nil, "logs/a.log logs/more/b.log | logs/fifo")
	f.expands([]string{"logs/**/*.log"}, nil, "logs/a.log logs/more/b.log |")
	listing, err := Expand(t.Context(), f.store, []string{f.path("logs/fifo")}, nil)
	if err != nil || len(listing.Files) != 1 || !listing.Files[0].Pipe {
		t.Errorf("a named FIFO gave %+v, %v", listing, err)
	}
}

func BenchmarkSync200Files(b *testing.B) {
	store, root := New(), b.TempDir()
	for run := 0; b.Loop(); run++ {
		b.StopTimer()
		paths := make([]string, 200)
		for i := range paths {
			paths[i] = Join(root, strconv.Itoa(run), strconv.Itoa(i%10), strconv.Itoa(i))
			if err := WriteFile(b.Context(), store, paths[i], make([]byte, 2000)); err != nil {
				b.Fatal(err)
			}
		}
		b.StartTimer()
		if err := store.Sync(b.Context(), paths); err != nil {
			b.Fatal(err)
		}
	}
}

func TestReplaceKeepsLinksAndPipes(t *testing.T) {
	f := newFolder(t, t.TempDir())
	f.write("target", "old")
	f.must(os.Symlink("target", f.path("link")))
	f.must(syscall.Mkfifo(f.path("fifo"), 0o600))
	piped := make(chan []byte)
	go func() {
		data, _ := os.ReadFile(f.path("fifo"))
		piped <- data
	}()
	for _, name := range []string{"link", "fifo"} {
		f.must(Replace(t.Context(), f.store, f.path(name), func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return err
		}))
	}
	f.holds("target", "new")
	if got := <-piped; string(got) != "new" || !isPipe(f.path("fifo")) {
		t.Errorf("the pipe gave %q", got)
	}
}

func TestReplaceKeepsAFilePrivate(t *testing.T) {
	f := newFolder(t, t.TempDir())
	f.write("requests.csv", "old")
	f.must(os.Chmod(f.path("requests.csv"), 0o600))
	f.must(Replace(t.Context(), f.store, f.path("requests.csv"), func(io.Writer) error { return nil }))
	f.holds("requests.csv", "")
	if info, err := os.Stat(f.path("requests.csv")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the new file is %v, %v", info, err)
	}
}
