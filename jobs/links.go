package jobs

import (
	"slices"

	"logmill/internal/crawler"
	"logmill/internal/judge"
	"logmill/internal/referrers"
	"logmill/internal/requests"
	"logmill/internal/secrets"
	"logmill/mapreduce"
)

// BrokenLinksRow counts the week's requests for one missing URL that came from one page.
type BrokenLinksRow struct {
	Site     string `parquet:"site,dict"`
	Week     Date   `parquet:"week,date"`
	URL      string `parquet:"url"`
	Referrer string `parquet:"referrer"`
	Requests int64  `parquet:"requests" total:"sum"`
	LastSeen int64  `parquet:"last_seen,timestamp(millisecond)" total:"max"`
}

// BrokenLinks is the table of the links job. It holds each site's most followed ones.
var BrokenLinks = NewTable[BrokenLinksRow]("broken_links")

// MeantToFind tells a request for a missing URL that follows a link or a memory of the site from one that guesses.
func MeantToFind(method string, kind Kind, purpose crawler.Purpose, linked bool) bool {
	switch {
	case method != "GET" && method != "HEAD":
		return false
	case kind == judge.Crawler:
		return purpose != crawler.Library && purpose != crawler.Scanner
	}
	return kind == judge.Person || kind == judge.Unknown && linked
}

var byLink = mapreduce.NewAggregate("links.broken", (*Seen).Add)

// Links tells which pages send people and crawlers to URLs that are missing.
var Links = &Job{
	Name:          "links",
	Aggregates:    []mapreduce.AnyAggregate{byLink},
	Tables:        []AnyTable{BrokenLinks},
	NeedsRequests: true,
	mapSegment: func(s *segment, out *mapreduce.Emitter) {
		s.marks = mark(s.marks, &s.Referrers, func(referrer []byte) bool { return len(referrer) > len("-") })
		s.notes = s.notes[:0]
		for row, status := range s.Status {
			if (status == 404 || status == 410) && s.marks[s.Referrer[row]] != 0 {
				s.notes = append(s.notes, int32(row))
			}
		}
		visitor := int32(0)
		for rows := range slices.Chunk(s.notes, 64) {
			s.URLs.Prefetch(s.URL, rows)
			s.Referrers.Prefetch(s.Referrer, rows)
			for _, row := range rows {
				for s.Visitors[visitor].End <= row {
					visitor++
				}
				mapMissing(s.requestAt(visitor, row), out)
			}
		}
	},
	Finish: func(w *Week) {
		var busiest ranking[BrokenLinksRow]
		add, lastSite := func(row BrokenLinksRow) { BrokenLinks.Add(w, row) }, ""
		for key, seen := range byLink.All(w.State) {
			if site := key.Text(); site != lastSite {
				busiest.drain(add)
				lastSite = site
			}
			if busiest.admits(seen.Requests) {
				busiest.add(seen.Requests, BrokenLinksRow{lastSite, w.Monday, key.Text(), key.Text(), seen.Requests, w.timestamp(seen.Last)})
			}
		}
		busiest.drain(add)
	},
}

func mapMissing(r *Request, out *mapreduce.Emitter) {
	url, referrer := secrets.Shown(r.URL), secrets.Shown(r.Referrer)
	var purpose crawler.Purpose
	if r.Crawler != nil {
		purpose = r.Crawler.Purpose
	}
	if MeantToFind(string(r.Method), r.Kind, purpose, true) && referrers.IsLink(requests.Lend(referrer), requests.Lend(url)) {
		byLink.Emit(out, r.Week.Group(), r.siteKey(out).Text(url).Text(referrer), r.seen())
	}
}
