package spider

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"logmill/internal/spider/inventory"
)

// sitemap is one file of the sitemaps protocol, its URLs as written.
type sitemap struct {
	pages    []string
	children []string // the sitemaps that an index lists
}

// parseSitemap reads an XML sitemap or index, an RSS or Atom feed, a list with one URL a line, or a CSV export,
// each of them plain or gzipped.
func parseSitemap(r io.Reader) (sitemap, error) {
	data, err := readSitemapBytes(r)
	if err == nil && bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		r, err = gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = readSitemapBytes(r)
		}
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	switch {
	case err != nil:
		return sitemap{}, err
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")):
		return parseXMLSitemap(data)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if s, isTable, err := parseExport(text); isTable {
		return s, err
	}
	return parseURLList(text)
}

func readSitemapBytes(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSitemapSize+1))
	if len(data) > maxSitemapSize {
		return nil, fmt.Errorf("larger than %d MiB", maxSitemapSize>>20)
	}
	return data, err
}

// parseURLList passes over empty lines, comments and one title line.
func parseURLList(text string) (s sitemap, _ error) {
	var title error
	for i, line := range strings.Split(text, "\n") {
		line = strings.Trim(line, " \t\"")
		if line == "" || line[0] == '#' {
			continue
		}
		if _, err := inventory.Resolve(nil, line); err == nil {
			s.pages = append(s.pages, line)
		} else if err = fmt.Errorf("line %d: %w", i+1, err); title == nil && len(s.pages) == 0 {
			title = err
		} else {
			return sitemap{}, err
		}
	}
	if len(s.pages) == 0 {
		return s, title
	}
	return s, nil
}

const maxSitemapNesting = 32

func parseXMLSitemap(data []byte) (s sitemap, _ error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false // generators often leave "&" bare
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil // decoded already, or the declaration could not have been read
		}
		return charset.NewReaderLabel(label, r)
	}
	var path []string
	var text []byte
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return sitemap{}, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			path, text = append(path, token.Name.Local), text[:0]
			if !slices.Contains([]string{"urlset", "sitemapindex", "rss", "feed"}, path[0]) {
				return sitemap{}, fmt.Errorf("not a sitemap: it starts with <%s>", path[0])
			}
			if len(path) > maxSitemapNesting {
				return sitemap{}, fmt.Errorf("nested more than %d deep", maxSitemapNesting)
			}
			if slices.Equal(path, []string{"feed", "entry", "link"}) {
				s.addAtomLink(token.Attr)
			}
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			switch link := string(bytes.TrimSpace(text)); {
			case link == "":
			case slices.Equal(path, []string{"urlset", "url", "loc"}), slices.Equal(path, []string{"rss", "channel", "item", "link"}):
				s.pages = append(s.pages, link)
			case slices.Equal(path, []string{"sitemapindex", "sitemap", "loc"}):
				s.children = append(s.children, link)
			}
			path = path[:len(path)-1]
		}
	}
}

func (s *sitemap) addAtomLink(attributes []xml.Attr) {
	href := ""
	for _, a := range attributes {
		if a.Name.Local == "rel" && a.Value != "alternate" {
			return
		} else if a.Name.Local == "href" {
			href = a.Value
		}
	}
	s.pages = append(s.pages, href)
}
