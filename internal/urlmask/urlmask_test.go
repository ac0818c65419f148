package urlmask

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"testing"
)

var plain = regexp.MustCompile(`^[A-Za-z0-9/._:-]{0,64}$`)

func check(t *testing.T, url []byte) {
	t.Helper()
	m, ok := Plain(url)
	if ok != plain.Match(url) {
		t.Fatalf("%q: plain is %v", url, ok)
	}
	var want Masks
	for i, c := range url {
		switch c {
		case '/':
			want.Slashes |= 1 << i
		case '.':
			want.Dots |= 1 << i
		}
	}
	if ok && m != want {
		t.Fatalf("%q: got %b, want %b", url, m, want)
	}
	if ok {
		folder, name, extension := m.CutName(url)
		wantFolder, wantName := path.Split(strings.TrimRight(string(url), "/"))
		if string(folder) != wantFolder || string(name) != wantName || string(extension) != strings.TrimPrefix(path.Ext(wantName), ".") {
			t.Fatalf("%q is cut into %q, %q and %q", url, folder, name, extension)
		}
	}
}

func TestEveryByteAtEveryPlace(t *testing.T) {
	for c := range 256 {
		for at := range Width + 1 {
			text := []byte(strings.Repeat("/a.B-7_", 20))
			text[at] = byte(c)
			for _, length := range []int{at, at + 1, Width} {
				check(t, text[:length])
				check(t, text[:length:length])
			}
		}
	}
}

func FuzzPlain(f *testing.F) {
	f.Add([]byte("/a/b.html?x=1"))
	f.Fuzz(func(t *testing.T, url []byte) { check(t, append(bytes.Clone(url), "?/."...)[:len(url)]) })
}
