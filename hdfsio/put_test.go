package hdfsio

import (
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func testPut(f folder) {
	local := newFolder(f.T, f.TempDir())
	for _, name := range []string{"web1/a.log", "web1/old/b.log", "web1/.swap", "web2/a.log"} {
		local.write(name, name)
	}
	put := func(destination string, overwrite bool, names ...string) error {
		for i, name := range names {
			if name != "-" {
				names[i] = local.path(name)
			}
		}
		copies, _, err := PlanCopies(f.Context(), f.store, names, f.root+"/"+destination, overwrite)
		if err != nil {
			return err
		}
		return f.store.Put(f.Context(), copies, strings.NewReader("piped"), nil)
	}
	f.must(put("one", false, "web1/a.log"))
	f.holds("one", "web1/a.log")
	f.must(put("into/", false, "web1/a.log"))
	f.must(put("into", false, "web1/old/b.log"))
	f.lists("into", "a.log", "b.log")
	f.must(put("tree", false, "web1", "web2/"))
	f.lists("tree/web1", "a.log", "old/")
	f.holds("tree/web2/a.log", "web2/a.log")
	f.must(put("glob", false, "web*/*.log"))
	f.lists("glob", "web1/", "web2/")
	f.must(put("piped", false, "-"))
	f.holds("piped", "piped")

	f.fails(put("one", false, "web2/a.log"), fs.ErrExist, "one")
	f.holds("one", "web1/a.log")
	f.must(put("one", true, "web2/a.log"))
	f.holds("one", "web2/a.log")
	f.fails(put("clash/", true, "web1/a.log", "web2/a.log"), nil, "would both become")
	for _, source := range []string{"tree/web1/a.log", "tree/web1/*"} {
		_, _, err := PlanCopies(f.Context(), f.store, []string{f.path(source)}, f.path("tree/web1"), true)
		f.fails(err, nil, "would replace it")
	}
	f.fails(put("one", true, "web1"), nil, "not a folder")
	f.fails(put("into", true, "-"), nil, "standard input")
	f.fails(put("none/", true, "web1/a.log", "gone"), fs.ErrNotExist, "gone")
	f.lists("", "glob/", "into/", "one", "piped", "tree/")
}

func TestCopyOfShrinkingFileFails(t *testing.T) {
	f := newFolder(t, t.TempDir())
	f.write("log", "a line\n")
	file := f.open("log")
	f.must(os.Truncate(f.path("log"), 2))
	_, err := io.ReadAll(io.NewSectionReader(fixedSize{file}, 0, file.Info().Size))
	f.fails(err, nil, "shrank")
}
