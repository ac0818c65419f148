package jobs

import (
	"bytes"
	"math/bits"
	"strings"

	"github.com/zeebo/xxh3"

	"logmill/internal/facets"
	"logmill/internal/judge"
	"logmill/internal/referrers"
	"logmill/internal/requests"
	"logmill/mapreduce"
)

// ReferralsRow counts the people that one source sent on one day.
type ReferralsRow struct {
	Site     string `parquet:"site,dict"`
	Day      Date   `parquet:"day,date"`
	Source   string `parquet:"source,dict"`
	Channel  string `parquet:"channel,dict"`
	Operator string `parquet:"operator,dict"`
	Visits   int64  `parquet:"visits" total:"sum"`
}

// ReferralsTable is the table of the referrals job.
var ReferralsTable = NewTable[ReferralsRow]("referrals")

// ownership is the evidence that a referrer's host is the site's own, which most logs do not name.
// Each field is a set of bits, so that seeing a thing twice changes nothing.
type ownership struct {
	Code  int64 // 1 if the host's pages load the site's style sheets or scripts, or the log names the host
	Paths int64 // a bit for each of the host's pages that refers, by hash
}

func (o *ownership) add(other *ownership) {
	o.Code |= other.Code
	o.Paths |= other.Paths
}

// leastOwnPaths is how many of a host's pages must refer to a site that serves no code, for the host to be its own.
const leastOwnPaths = 8

var (
	referringHosts = mapreduce.NewAggregate("referrals.hosts", (*ownership).add)
	arrivals       = mapreduce.NewAggregate("referrals.arrivals", (*count).add)
)

// Referrals tells which search engines, AI assistants and other sites send people.
var Referrals = &Job{
	Name:          "referrals",
	Aggregates:    []mapreduce.AnyAggregate{referringHosts, arrivals},
	Tables:        []AnyTable{ReferralsTable},
	NeedsRequests: true,
	mapSegment:    mapReferrals,
	Finish:        finishReferrals,
}

// What is noted of a referrer, beside the label, from 1, of a site that it is known to belong to.
const (
	noReferrer    = -1
	otherReferrer = 0
)

// mapReferrals passes over most requests, whose referrer is the site's own, or which have neither that nor a query.
func mapReferrals(s *segment, out *mapreduce.Emitter) {
	s.notes = sized(s.notes, s.Referrers.Len())
	for number := range s.notes {
		s.notes[number] = otherReferrer
		if len(s.Referrers.At(int32(number))) <= len("-") {
			s.notes[number] = noReferrer
		}
	}
	for o, visitors := range s.visitorsByOrigin {
		if o.Kind != judge.Person && o.Kind != judge.Unknown {
			continue
		}
		for _, visitor := range visitors {
			own := 1 + s.labels.Of[visitor]
			for row := range s.Visitors[visitor].Rows() {
				note := s.notes[s.Referrer[row]]
				if note == own || note == noReferrer && s.plain[s.URL[row]] != 0 || s.served(row) == 0 {
					continue
				}
				r := s.requestAt(visitor, row)
				s.noteOwn(s.Referrer[row], r.Referrer[:mapReferred(r, out)], own)
			}
		}
	}
}

// noteOwn notes a referrer that starts as a site's own do, and its neighbours in the dictionary that do too.
func (s *segment) noteOwn(number int32, start []byte, own int32) {
	if len(start) == 0 {
		return
	}
	const nearby = 64
	for n := max(number-nearby, 0); n < min(number+nearby, int32(len(s.notes))); n++ {
		if bytes.HasPrefix(s.Referrers.At(n), start) {
			s.notes[n] = own
		}
	}
}

// mapReferred returns the length of a start by which referrers are known to be the site's own, or 0.
func mapReferred(r *Request, out *mapreduce.Emitter) (ownStart int) {
	url, referrer := requests.Lend(r.URL), requests.Lend(r.Referrer)
	host, page := referrers.Split(referrer)
	isOwn := host != "" && (referrers.IsAddress(host) || sameDomain(host, string(r.Site)))
	if host != "" && !isOwn && !referrers.Listed(host) {
		extension := facets.Extension(url)
		evidence := ownership{Paths: 1 << (xxh3.HashString(facets.Path(page)) % 64)}
		isOwn = extension == "css" || extension == "js" || sameDomain(host, string(r.Host))
		if isOwn {
			evidence.Code = 1
		}
		referringHosts.Emit(out, r.Week.Group(), r.siteKey(out).String(host), evidence)
	}
	if start := strings.TrimSuffix(referrer, page); isOwn && strings.HasSuffix(start, "/") {
		return len(start)
	}
	if isOwn || facets.Type(url) != facets.Page {
		return 0
	}
	if source, ok := referrers.Of(referrer, referrers.Tag(url)); ok {
		key := r.siteKey(out).Int(int64(r.Day)).String(source.Name).String(string(source.Channel)).String(source.Operator).String(host)
		arrivals.Emit(out, r.Week.Group(), key, count{1})
	}
	return 0
}

// sameDomain reports whether a referrer's host is a site's, or lies above or below it.
func sameDomain(host, site string) bool {
	site, _ = referrers.Split(site)
	return site != "" && (host == site || isBelow(host, site) || isBelow(site, host))
}

func isBelow(host, domain string) bool {
	label, ok := strings.CutSuffix(host, domain)
	return ok && strings.HasSuffix(label, ".")
}

func finishReferrals(w *Week) {
	own := ownHosts(w)
	var row ReferralsRow
	flush := func() {
		if row.Visits > 0 {
			ReferralsTable.Add(w, row)
		}
	}
	for key, visits := range arrivals.All(w.State) {
		next := ReferralsRow{key.Text(), Date(key.Int()), key.Text(), key.Text(), key.Text(), row.Visits}
		if own[siteAndHost{next.Site, key.Text()}] {
			continue
		}
		if next != row {
			flush()
			next.Visits = 0
			row = next
		}
		row.Visits += visits.N
	}
	flush()
}

type siteAndHost struct{ site, host string }

// ownHosts returns the hosts whose pages loaded a site's code. For a site that served none, it returns the host
// that refers from the most pages, since browsers tell the page to its own site and only the host to others.
func ownHosts(w *Week) map[siteAndHost]bool {
	type guess struct {
		host     string
		paths    int
		needless bool
	}
	own, guesses := map[siteAndHost]bool{}, map[string]guess{}
	for key, evidence := range referringHosts.All(w.State) {
		site, host := key.Text(), key.Text()
		g := guesses[site]
		if paths := bits.OnesCount64(uint64(evidence.Paths)); paths > g.paths {
			g.host, g.paths = host, paths
		}
		if evidence.Code != 0 {
			own[siteAndHost{site, host}], g.needless = true, true
		}
		guesses[site] = g
	}
	for site, g := range guesses {
		if !g.needless && g.paths >= leastOwnPaths && !strings.Contains(site, ".") {
			own[siteAndHost{site, g.host}] = true
		}
	}
	return own
}
