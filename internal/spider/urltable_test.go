package spider

import (
	"strings"
	"testing"
)

func TestExports(t *testing.T) {
	const both = "http://s.test/ http://s.test/a,b"
	for text, expected := range map[string]string{
		"\ufeff\"Address\",\"Status Code\"\r\n\"http://s.test/\",\"200\"\r\n\"http://s.test/a,b\",\"200\"\r\n":             both,
		"Internal - All\n\nTitle;Canonical;URL\n\"Two\nlines\";http://s.test/c;http://s.test/\n;;\nB;;http://s.test/a,b\n": both,
		"sep=;\nSeite;Klicks\nhttp://s.test/;1,5\nhttp://s.test/a,b;2,5":                                                   both,
		"1\thttp://s.test/\r2\thttp://s.test/a,b\r":                                                                        both,
		"http://s.test/,200\n\"http://s.test/a,b\",404\n":                                                                  both,
		"url,status\nhttp://s.test/,200\n":                                                                                 "http://s.test/",
		"My pages\nhttp://s.test/\nhttp://s.test/a,b\n":                                                                    both,
		"http://s.test/a,b\nhttp://s.test/\n":                                                                              "http://s.test/a,b http://s.test/",
		"URL\nhttp://s.test/a,b\nhttp://s.test/c,d\n":                                                                      "http://s.test/a,b http://s.test/c,d",
		"url,status\nhttp://s.test/,200\n/a,200\n":                                                                         "line 3, column 1: not a whole http:// or https:// URL",
	} {
		s, err := parseSitemap(strings.NewReader(text))
		got := strings.Join(s.pages, " ")
		if err != nil {
			got = err.Error()
		}
		if got != expected {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
