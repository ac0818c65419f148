package hdfsio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestContractOnDisk(t *testing.T) { testContract(t, t.TempDir()) }

// folder is a test's own place in a store.
type folder struct {
	*testing.T
	store *Stores
	root  string
}

func newFolder(t *testing.T, root string) folder {
	store := New()
	t.Cleanup(func() { store.Close() })
	return folder{t, store, root}
}

func (f folder) path(name string) string { return Join(f.root, name) }

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// fails checks the kind of an error, and that it mentions text.
func (f folder) fails(err, kind error, text string) {
	f.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		f.Errorf("got error %v, want %v mentioning %q", err, kind, text)
	}
}

func (f folder) write(name, content string) {
	f.Helper()
	f.must(WriteFile(f.Context(), f.store, f.path(name), []byte(content)))
}

func (f folder) holds(name, want string) {
	f.Helper()
	got, err := ReadFile(f.Context(), f.store, f.path(name))
	f.must(err)
	if string(got) != want {
		f.Errorf("%s holds %d bytes, %.40q; want %d, %.40q", name, len(got), got, len(want), want)
	}
}

// lists checks a folder's children; a child folder is written with a final slash.
func (f folder) lists(name string, want ...string) {
	f.Helper()
	entries, err := f.store.List(f.Context(), f.path(name))
	f.must(err)
	var got []string
	for _, entry := range entries {
		if entry.Path != Join(f.path(name), Base(entry.Path)) {
			f.Errorf("%s is not a child of %s", entry.Path, f.path(name))
		}
		got = append(got, Base(entry.Path)+map[bool]string{true: "/"}[entry.Dir])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("listing of %s (-want +got):\n%s", name, diff)
	}
}

func (f folder) open(name string) File {
	f.Helper()
	file, err := f.store.Open(f.Context(), f.path(name))
	f.must(err)
	f.Cleanup(func() { file.Close() })
	return file
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func inParallel(n int, do func(i int) error) []error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = do(i) })
	}
	group.Wait()
	return errs
}

// testContract holds any store to the promises of the Store interface.
func testContract(t *testing.T, root string) {
	for name, test := range map[string]func(folder){
		"missing": testMissing, "list": testList, "names": testNames, "read": testRead, "replaced": testReplacedWhileOpen,
		"cancel": testCancel, "rename": testRename, "claim": testClaim, "remove": testRemove, "replace": testReplace,
		"expand": testExpand, "put": testPut,
	} {
		t.Run(name, func(t *testing.T) { test(newFolder(t, Join(root, name))) })
	}
}

func testMissing(f folder) {
	f.write("present", "")
	missing := f.path("pre") // only a prefix of a key
	_, err := f.store.List(f.Context(), missing)
	f.fails(err, fs.ErrNotExist, missing)
	_, err = f.store.Open(f.Context(), missing)
	f.fails(err, fs.ErrNotExist, missing)
	f.fails(f.store.Rename(f.Context(), missing, f.path("new/file")), fs.ErrNotExist, missing)
	f.must(f.store.Remove(f.Context(), missing))
	f.lists("", "present")
	_, err = f.store.Open(f.Context(), f.root)
	f.fails(err, nil, f.root)
}

func testList(f folder) {
	f.write("b", "a longer first version")
	f.write("b", "four")
	f.write("a/deep/er", "x")
	f.write("a.log", "")
	f.must(f.store.Sync(f.Context(), []string{f.path("b"), f.path("a/deep/er")}))
	f.lists("", "a/", "a.log", "b")
	f.holds("a.log", "")
	opened := f.open("b").Info()
	if opened.Path != f.path("b") || opened.Size != 4 || time.Since(opened.ModTime).Abs() > time.Hour {
		f.Errorf("opened as %+v", opened)
	}
	for _, path := range []string{f.path("b"), f.root + "/"} {
		entries, err := f.store.List(f.Context(), path)
		f.must(err)
		if diff := cmp.Diff(opened, entries[len(entries)-1]); diff != "" {
			f.Errorf("Open and List(%s) disagree:\n%s", path, diff)
		}
	}
}

func testNames(f folder) {
	names := []string{"a b,c.log", "100%25 + 5%", "x=1&y;z#", "журнал 日志", "[1]{2}", "it's@$~"}
	slices.Sort(names)
	for _, name := range names {
		f.write("from "+name+"/"+name, name)
		f.must(f.store.Rename(f.Context(), f.path("from "+name+"/"+name), f.path("to/"+name)))
		f.holds("to/"+name, name)
	}
	f.lists("to", names...)
}

func testRead(f folder) {
	for _, size := range []int{1000, 3<<20 + 17} {
		data := noise(size)
		f.write("file", string(data))
		checkReads(f, "file", data)
	}
}

// checkReads reads pieces of a file from several goroutines, by both methods.
func checkReads(f folder, name string, data []byte) {
	f.Helper()
	file := f.open(name)
	f.must(errors.Join(inParallel(4, func(worker int) error {
		random := rand.New(rand.NewPCG(1, uint64(worker)))
		for _, offset := range []int{random.IntN(len(data)), random.IntN(len(data)), 0, len(data) - 1, len(data), len(data) + 5} {
			length := 1 + random.IntN(1<<(5+5*worker))
			want := data[min(offset, len(data)):min(offset+length, len(data))]
			got := make([]byte, length)
			n, err := file.ReadAt(got, int64(offset))
			if !bytes.Equal(got[:n], want) || err != map[bool]error{true: io.EOF}[n < length] { //nolint:errorlint // must be bare
				return fmt.Errorf("ReadAt(%d bytes, %d) gave %d bytes of %d: %w", length, offset, n, len(want), err)
			}
			r := file.Range(int64(offset), int64(length))
			if got, err = io.ReadAll(r); err != nil || !bytes.Equal(got, want) || r.Close() != nil {
				return fmt.Errorf("Range(%d, %d) gave %d bytes of %d: %w", offset, length, len(got), len(want), err)
			}
		}
		return nil
	})...))
	f.holds(name, string(data))
}

func testReplacedWhileOpen(f folder) {
	f.write("log", "old text")
	file := f.open("log")
	f.write("next", "new text")
	f.must(f.store.Rename(f.Context(), f.path("next"), f.path("log")))
	if got, err := io.ReadAll(file.Range(0, 8)); err != nil {
		f.fails(err, errReplaced, f.path("log"))
	} else if string(got) != "old text" {
		f.Errorf("read %q from the file that took the name", got)
	}
}

func testCancel(f folder) {
	f.write("kept", "text")
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	file, err := f.store.Open(ctx, f.path("kept"))
	f.must(err)
	defer file.Close()
	w, err := f.store.Create(ctx, f.path("abandoned"))
	f.must(err)
	_, err = w.Write(noise(spoolMemory + 1))
	f.must(err)
	cancel()
	f.fails(w.Close(), context.Canceled, "abandoned")
	_, err = file.ReadAt(make([]byte, 1), 0)
	f.fails(err, context.Canceled, "kept")
	f.fails(f.store.Remove(ctx, f.path("kept")), context.Canceled, "kept")
	f.lists("", "kept")
}

func testRename(f folder) {
	for _, version := range []string{"first", "second", ""} {
		f.write("staged", version)
		moved := 0
		for _, err := range inParallel(4, func(int) error { return f.store.Rename(f.Context(), f.path("staged"), f.path("a/b/table")) }) {
			if err == nil {
				moved++
			} else {
				f.fails(err, fs.ErrNotExist, "staged")
			}
		}
		if moved == 0 {
			f.Error("nobody moved the file")
		}
		f.holds("a/b/table", version)
		f.lists("", "a/")
	}
}

func testClaim(f folder) {
	for round := range 3 {
		name := fmt.Sprintf("state/%d/manifest", round)
		var winners []int
		for i, err := range inParallel(8, func(i int) error {
			store := New() // a connection of its own, as another process has
			defer store.Close()
			// A loser must be told at once, and not when the retries run out.
			ctx, cancel := context.WithTimeout(f.Context(), 45*time.Second)
			defer cancel()
			return store.Claim(ctx, f.path(name), fmt.Append(nil, i))
		}) {
			if err == nil {
				winners = append(winners, i)
			} else {
				f.fails(err, fs.ErrExist, Join(f.path(name), ".."))
			}
		}
		if len(winners) != 1 {
			f.Fatalf("winners: %v", winners)
		}
		f.fails(f.store.Claim(f.Context(), f.path(name), fmt.Append(nil, winners[0])), fs.ErrExist, "")
		f.fails(f.store.Claim(f.Context(), f.path(name+"2"), nil), fs.ErrExist, "")
		f.holds(name, fmt.Sprint(winners[0]))
	}
	f.lists("state", "0/", "1/", "2/")
}

func testRemove(f folder) {
	for _, name := range []string{"1/a", "1/b/c", "10/a", "1.log", "file"} {
		f.write(name, name)
	}
	f.must(f.store.Remove(f.Context(), f.path("1")))
	f.must(f.store.Remove(f.Context(), f.path("file")))
	f.lists("", "1.log", "10/")
}

func testReplace(f folder) {
	broken := errors.New("broken")
	for _, result := range []error{nil, broken} {
		err := Replace(f.Context(), f.store, f.path("report"), func(w io.Writer) error {
			fmt.Fprint(w, result)
			return result
		})
		if !errors.Is(err, result) {
			f.Errorf("got %v, want %v", err, result)
		}
		f.holds("report", "<nil>")
		f.lists("", "report")
	}
}
