package intake

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/s2"

	"logmill/hdfsio"
	"logmill/hdfsio/codec"
	"logmill/internal/tempfile"
	"logmill/internal/testkit"
)

func saveWithRoom(t *testing.T, source io.Reader, room int) ([]byte, error) {
	t.Helper()
	var files [2]*tempfile.File
	for i := range files {
		var err error
		if files[i], err = tempfile.NewWithPath(t.TempDir()); err != nil {
			t.Fatal(err)
		}
		defer files[i].Close()
	}
	saved, err := save(source, files[0], files[1], int64(room))
	if err != nil {
		return nil, err
	}
	return os.ReadFile(saved.Path)
}

func TestAPipeIsPackedOnlyWhenItOutgrowsItsRoom(t *testing.T) {
	text := make([]byte, 1<<20+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := zipper.Write(text); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		piped []byte
		room  int
		want  codec.Codec
	}{
		{text, len(text) + 1, codec.Plain}, {text, len(text), codec.Snappy}, {text, 100_001, codec.Snappy},
		{text, 0, codec.Snappy}, {zipped.Bytes(), 0, codec.Gzip},
	} {
		stored, err := saveWithRoom(t, iotest.HalfReader(bytes.NewReader(c.piped)), c.room)
		if err != nil || codec.Sniff(stored) != c.want {
			t.Fatalf("with room for %d it is stored as %q, want %q: %v", c.room, codec.Sniff(stored), c.want, err)
		}
		content, err := c.want.NewReader(bytes.NewReader(stored))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(content); err != nil || !bytes.Equal(got, text) {
			t.Errorf("with room for %d, %d of %d bytes come back: %v", c.room, len(got), len(text), err)
		}
	}
}

func TestStandardInputComesWholeFromAPipeOrAFile(t *testing.T) {
	text := bytes.Repeat([]byte("a line\n"), 500_000)
	pipe := func() *os.File {
		out, in, err := os.Pipe()
		testkit.Must(t, err)
		t.Cleanup(func() { out.Close() })
		go func() { _, _ = in.Write(text); in.Close() }()
		return out
	}
	stored, err := saveWithRoom(t, pipe(), len(text)/2)
	testkit.Must(t, err)
	if got, err := io.ReadAll(s2.NewReader(bytes.NewReader(stored))); !bytes.Equal(got, text) {
		t.Errorf("past its room, a pipe gives %d bytes: %v", len(got), err)
	}

	path := filepath.Join(t.TempDir(), "log")
	testkit.Must(t, os.WriteFile(path, text, 0o600))
	fileAt := func(offset int64) *os.File {
		file, err := os.Open(path)
		testkit.Must(t, err)
		t.Cleanup(func() { file.Close() })
		_, err = file.Seek(offset, io.SeekStart)
		testkit.Must(t, err)
		return file
	}
	for stdin, want := range map[*os.File][]byte{pipe(): text, fileAt(0): text, fileAt(7): text[7:]} {
		lister := Lister{Stdin: stdin, TempDir: t.TempDir()}
		input := Input{Input: hdfsio.Input{Info: hdfsio.Info{Path: "-"}}}
		testkit.Must(t, lister.takePipe(t.Context(), &input))
		stored, err := os.ReadFile(input.Path)
		testkit.Must(t, err)
		content, err := codec.Sniff(stored).NewReader(bytes.NewReader(stored))
		testkit.Must(t, err)
		if got, err := io.ReadAll(content); !bytes.Equal(got, want) {
			t.Errorf("%s gives %d bytes for %d: %v", stdin.Name(), len(got), len(want), err)
		}
		lister.Close()
	}
}

func TestAPipeThatFailsIsNotTakenForWhole(t *testing.T) {
	for _, room := range []int{0, 10_000, 1 << 20} {
		source := io.MultiReader(bytes.NewReader(bytes.Repeat([]byte("line\n"), 10_000)), iotest.ErrReader(os.ErrDeadlineExceeded))
		if _, err := saveWithRoom(t, source, room); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("with room for %d the error is %v", room, err)
		}
	}
}
