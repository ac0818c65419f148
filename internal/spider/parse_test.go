package spider

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"logmill/internal/spider/inventory"
	"logmill/internal/testkit"
)

var somePage = &url.URL{Scheme: "http", Host: "site.test", Path: "/dir/page"}

const tangledPage = `<A HREF=" one?a=1&amp;b=2 "><base href="/base/"><!-- <a href=comment> --><script>"<a href=script>"</script>
<script src=app.js /><noscript><a href=two></a></noscript><area href=three><iframe src=four></iframe>
<meta http-equiv=Refresh content="0; URL='five'"><link rel=canonical href=/six><link rel=stylesheet href=s.css>
<link rel=alternate hreflang=de href=/de/><a href="mailto:a@site.test"><a href="javascript:go()"><a href=two#again><a href="caf` + "\xe9\">"

func TestParseHTML(t *testing.T) {
	doc := parseHTML(somePage, []byte(tangledPage), "text/html; charset=iso-8859-1")
	got := strings.ReplaceAll(strings.Join(slices.Concat(doc.Links, []string{"|", doc.Canonical, "|"}, doc.Resources), " "), "http://site.test", "")
	want(t, strings.Fields(got), "/base/one?a=1&b=2 /base/two /base/three /base/four /base/five /six /de/ /base/caf%C3%A9 | /six | /base/app.js /base/s.css")
}

func sitemapSpellings() []string {
	const a, b = "http://site.test/a?x=1&y=2", "http://site.test/b"
	plain := urlset(strings.ReplaceAll(a, "&", "&amp;"), b)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + plain)
	return []string{
		plain, testkit.Gzip(plain), wide, urlset(a, "\n  <![CDATA["+b+"]]>\n"),
		"\ufeff\r\n<?xml version='1.0' encoding='ISO-8859-1'?>" + plain,
		`<s:urlset xmlns:s="x"><s:url><s:loc>` + a + `</s:loc><image:image><image:loc>http://site.test/i.png</image:loc></image:image></s:url><s:url><s:loc>` + b + `</s:loc></s:url></s:urlset>`,
		"\ufeffAddress\r\n" + a + "\r\n\r\n\"" + b + "\"",
		"<rss><channel><link>http://site.test/</link><item><link>" + a + "</link></item><item><link>" + b + "</link></item></channel></rss>",
		`<feed><entry><link href="` + a + `"/><link rel="edit" href="/e"/></entry><entry><link rel="alternate" href="` + b + `"/></entry></feed>`,
	}
}

func TestParseSitemap(t *testing.T) {
	for _, text := range sitemapSpellings() {
		s, err := parseSitemap(strings.NewReader(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		}
		want(t, s.pages, "http://site.test/a?x=1&y=2 http://site.test/b")
	}
	for message, text := range map[string]string{
		"starts with <html>":  "<!DOCTYPE html><html><body>Not found",
		"line 2: unexpected":  "<urlset>\n<url><loc>http://site.test/",
		"line 2: not a whole": "http://site.test/\n/relative",
		"line 1: not a whole": "Not found",
		"nested more than":    strings.Repeat("<urlset>", 100),
		"larger than 64 MiB":  strings.Repeat(testkit.Gzip(strings.Repeat(" ", 1<<20)), 65),
	} {
		if _, err := parseSitemap(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("error %v, want one with %q", err, message)
		}
	}
}

func FuzzParseHTML(f *testing.F) {
	f.Add(tangledPage, "text/html")
	f.Fuzz(func(t *testing.T, body, contentType string) {
		doc := parseHTML(somePage, []byte(body), contentType)
		doc.Meta.add(contentType)
		for _, link := range slices.Concat(doc.Links, doc.Unfollowed, doc.Resources) {
			if u, err := inventory.Resolve(nil, link); err != nil || u.String() != link {
				t.Errorf("%q is not normalised: %v, %v", link, u, err)
			}
		}
	})
}

func FuzzParseSitemap(f *testing.F) {
	for _, text := range sitemapSpellings() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSitemap(strings.NewReader(text)); err != nil && len(s.pages)+len(s.children) > 0 {
			t.Errorf("%v, with part of a list", err)
		}
	})
}
