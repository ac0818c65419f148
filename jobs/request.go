package jobs

import (
	"logmill/accesslog"
	"logmill/internal/crawler"
	"logmill/internal/judge"
	"logmill/internal/robots"
	"logmill/mapreduce"
)

// Request is a parsed line whose client has been resolved, named, verified and, if asked for, masked.
// Each worker reuses one, so it is borrowed, with all that it refers to.
type Request struct {
	accesslog.Request
	*Origin
}

// Origin is what logmill works out about a request, beyond what its line says.
type Origin struct {
	Site []byte
	Day  Date
	Week Period
	// From and Until are the Unix times between which all this holds.
	From, Until  int64
	Crawler      *crawler.Crawler // nil for people
	Verification crawler.Verification
	// Kind is judged by the visitor's whole day, which takes the job [Requests]. Without that, a visitor is
	// a crawler by its name, a scraper if the name is shown to be false, and otherwise unknown.
	Kind     Kind
	Reasons  string // for a scanner or scraper
	Settings *Settings

	id         mapreduce.Key // the crawlerID, ready to be copied
	kindID     mapreduce.Key // likewise, without its site
	siteLength int           // of its first field
	maps       *mapFuncs     // those for crawlers, or for people
	public     bool          // its requests keep the values in their queries
	judge      *robots.Judge // nil for people, and if the site's robots.txt is unknown
}

// Kind is what a visitor is taken for.
type Kind = judge.Kind

// IsPage reports whether the request is a crawler's GET that was answered below 400.
func (r *Request) IsPage() bool {
	return r.Crawler != nil && r.Status < 400 && string(r.Method) == "GET"
}

// Totals returns the request's own count and size.
func (r *Request) Totals() Totals { return Totals{1, r.Bytes} }

// seen returns the request's own count and time, in seconds from the start of its week.
func (r *Request) seen() Seen { return Seen{1, r.Time - r.Week.Start, r.Time - r.Week.Start} }

// siteKey starts a key with the site.
func (o *Origin) siteKey(out *mapreduce.Emitter) mapreduce.Key {
	return out.Key().Fields(o.id[:o.siteLength])
}

// crawlerKey starts a key with a crawlerID.
func (o *Origin) crawlerKey(out *mapreduce.Emitter) mapreduce.Key {
	return out.Key().Fields(o.id)
}

// crawlerID is a crawler on a site. Each verdict stands apart, so that impostors stay out of its figures.
// People have no name.
type crawlerID struct {
	site, name   string
	verification crawler.Verification
}

func readCrawlerID(key *mapreduce.Fields) crawlerID {
	return crawlerID{key.Text(), key.Text(), crawler.Verification(key.Int())}
}

// verdict is the value of a verification column.
func (id crawlerID) verdict() string {
	if id.name == "" {
		return ""
	}
	return id.verification.String()
}

// purpose is the value of a purpose column.
func (id crawlerID) purpose(w *Week) string {
	if id.name == "" {
		return ""
	}
	return string(w.Settings.Catalogue.Lookup(id.name).Purpose)
}
