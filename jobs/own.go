package jobs

// This file gives jobs outside this module what the built-in ones use.

import (
	"slices"

	"logmill/internal/crawler"
	"logmill/internal/judge"
	"logmill/internal/secrets"
	"logmill/mapreduce"
)

// withoutDigests returns a copy of an own job that sees URLs and referrers as tables show them. The stored form ends in a
// digest of the hidden values, which must not reach a table.
func (j *Job) withoutDigests() *Job {
	shown := *j
	if j.Map != nil {
		shown.Map = func(r *Request, out *mapreduce.Emitter) {
			url, referrer := r.URL, r.Referrer
			r.URL, r.Referrer = slices.Clip(secrets.Shown(url)), slices.Clip(secrets.Shown(referrer))
			j.Map(r, out)
			r.URL, r.Referrer = url, referrer
		}
	}
	if j.MapFetches != nil {
		shown.MapFetches = func(f *Fetches, out *mapreduce.Emitter) {
			url := f.URL
			f.URL = slices.Clip(secrets.Shown(url))
			j.MapFetches(f, out)
			f.URL = url
		}
	}
	return &shown
}

// Crawler is a named robot. It has a Name, an Operator and a Purpose such as "search". Listed is false for one that is
// not in the catalogue.
type Crawler = crawler.Crawler

// Verification says whether a request came from the crawler that it names. Its String is the value of a verification column.
type Verification = crawler.Verification

// The verdicts.
const (
	Unverified = crawler.Unverified
	Verified   = crawler.Verified
	Spoofed    = crawler.Spoofed
)

// The kinds. A Kind's String is the value of a kind column.
const (
	KindUnknown = judge.Unknown
	KindPerson  = judge.Person
	KindCrawler = judge.Crawler
	KindScraper = judge.Scraper
	KindScanner = judge.Scanner
)

// Who is a crawler or kind of visitor on a site. Each verdict stands apart, so that impostors stay out of a crawler's figures.
type Who struct {
	Site string
	// Crawler is nil for visitors that give no name.
	Crawler      *Crawler
	Verification Verification
	Kind         Kind
}

// WhoKey starts a key with the request's [Who], which is quicker than adding its fields.
func (o *Origin) WhoKey(out *mapreduce.Emitter) mapreduce.Key { return o.kindKey(out) }

// ReadWho reads the start of a key that [Origin.WhoKey] began.
func (w *Week) ReadWho(key *mapreduce.Fields) Who {
	id := readKindID(key.Text(), key)
	who := Who{Site: id.site, Verification: id.verification, Kind: id.kind}
	if id.name != "" {
		who.Crawler = w.Settings.Catalogue.Lookup(id.name)
	}
	return who
}

// Ranking keeps the [MaxRanked] items with the highest counts. Of equals the earlier stays. The zero value is empty.
type Ranking[Item any] struct{ busiest ranking[Item] }

// Add offers an item, whose count must be above zero.
func (r *Ranking[Item]) Add(count int64, item Item) {
	if r.busiest.admits(count) {
		r.busiest.add(count, item)
	}
}

// Drain yields the items, highest first, and leaves the Ranking empty.
func (r *Ranking[Item]) Drain(yield func(Item)) { r.busiest.drain(yield) }
