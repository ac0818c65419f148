package jobs

import (
	"maps"
	"slices"
	"strings"

	"logmill/internal/crawler"
	"logmill/internal/secrets"
	"logmill/mapreduce"
)

// URLsRow is one URL's week with one crawler and kind. Those that give no name have an empty Crawler and Verification.
type URLsRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Crawler      string `parquet:"crawler,dict"`
	Verification string `parquet:"verification,dict"`
	URL          string `parquet:"url"`
	Requests     int64  `parquet:"requests,dict" total:"sum"`
	Redirects    int64  `parquet:"redirects,dict" total:"sum"` // 3xx but for 304
	Errors       int64  `parquet:"errors,dict" total:"sum"`    // 400 and above
	FirstSeen    int64  `parquet:"first_seen,timestamp(millisecond),uncompressed" total:"min"`
	LastSeen     int64  `parquet:"last_seen,timestamp(millisecond),uncompressed" total:"max"`
	LastStatus   int32  `parquet:"last_status,dict" total:"none"` // the highest in the last second
	// RevisitSeconds is the mean time between the requests, or nil if there was only one.
	RevisitSeconds *float64 `parquet:"revisit_seconds" total:"none"`
	Kind           string   `parquet:"kind,dict"`
}

// StatusURLsRow counts the answers with one status for one URL to one crawler, or to people, in one week.
// Redirects and errors are all there. Any other status has only its MaxRanked busiest URLs a site and week.
type StatusURLsRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Status       int32  `parquet:"status,dict"`
	Crawler      string `parquet:"crawler,dict"`
	Verification string `parquet:"verification,dict"`
	URL          string `parquet:"url"`
	Requests     int64  `parquet:"requests,dict" total:"sum"`
}

// TopPagesRow is one of the MaxRanked URLs with the most GETs answered below 400, for a site, week,
// audience and value of Asset.
type TopPagesRow struct {
	Site     string `parquet:"site,dict"`
	Week     Date   `parquet:"week,date"`
	Audience string `parquet:"audience,dict"`
	Asset    bool   `parquet:"asset"` // an image, style sheet, script or font, by its extension
	URL      string `parquet:"url"`
	Requests int64  `parquet:"requests" total:"sum"`
}

// The audiences of top_pages. Impostors, and robots that give no name, are in neither.
const (
	AudiencePeople   = "people"
	AudienceCrawlers = "crawlers"
)

// The tables of the urls job.
var (
	URLsTable  = NewTable[URLsRow]("urls")
	StatusURLs = NewTable[StatusURLsRow]("status_urls")
	TopPages   = NewTable[TopPagesRow]("top_pages")
)

// urlUse is Seen and how many of the requests were GETs.
type urlUse struct {
	Seen
	Gets int64
}

func (u *urlUse) merge(other *urlUse) {
	u.Add(&other.Seen)
	u.Gets += other.Gets
}

// The URL comes before the crawler in the key, so that one pass sees all of a URL's requests together.
var byURL = mapreduce.NewAggregate("urls.urls", (*urlUse).merge)

// URLs tells who asked for what, and with which answer.
var URLs = &Job{
	Name:       "urls",
	Aggregates: []mapreduce.AnyAggregate{byURL},
	Tables:     []AnyTable{URLsTable, StatusURLs, TopPages},
	MapFetches: func(f *Fetches, out *mapreduce.Emitter) {
		key := f.siteKey(out)
		switch {
		case f.plain:
			key = key.Rest(f.URL).Text(nil) // the same as Text, with no look for bytes to mend
		case f.Crawler == nil:
			key = key.Text(f.publicPath())
		default:
			key = key.Text(secrets.Shown(f.URL))
		}
		byURL.Emit(out, f.Week.Group(), key.Fields(f.kindID).Int(int64(f.Status)), urlUse{f.Seen, f.Gets})
	},
	Finish: func(w *Week) {
		f := urlFinisher{w: w, respondents: map[string]*respondent{}}
		for key, use := range byURL.All(w.State) {
			site, url := key.Text(), key.Text()
			if site != f.site || url != f.url {
				f.endURL()
				if site != f.site {
					f.endSite()
				}
				f.site, f.url = site, url
			}
			f.answers = append(f.answers, answer{f.respondentOf(key), use})
		}
		f.endURL()
		f.endSite()
	},
}

// respondent is the end of a key of byURL: a crawler and kind, and the status that it got.
type respondent struct {
	kindID
	status            int32
	verdict, kindName string
	// busiest ranks the URLs that got the status. It is nil for redirects and errors, of which all are kept.
	busiest *ranking[rankedURL]
}

// rankedURL is a URL's rows of status_urls for one status.
type rankedURL struct {
	url  string
	rows []respondentCount
}

type respondentCount struct {
	*respondent
	requests int64
}

// answer is the requests of one crawler and kind for one URL that got one status.
type answer struct {
	*respondent
	urlUse
}

func (r *respondent) isError() bool    { return r.status >= 400 }
func (r *respondent) isRedirect() bool { return r.status/100 == 3 && r.status != 304 }

func (a *answer) sameCrawler(b *answer) bool {
	return a.name == b.name && a.verification == b.verification
}

// urlFinisher holds one URL's answers, and the rankings of one site.
type urlFinisher struct {
	w         *Week
	site, url string
	answers   []answer // by crawler and kind, then status

	pages    [2][2]ranking[TopPagesRow] // people's and crawlers'; pages and assets
	byStatus rowsByKey[int32, ranking[rankedURL]]
	statuses []respondentCount // one for each status of the URL, but for redirects and errors
	revisits []float64         // spares an allocation for each row

	respondents map[string]*respondent
}

// respondentOf reads the rest of a key, which few URLs have to themselves.
func (f *urlFinisher) respondentOf(key *mapreduce.Fields) *respondent {
	const remembered = 1 << 14
	rest := key.Rest()
	r := f.respondents[string(rest)]
	if r != nil {
		return r
	}
	if len(f.respondents) == remembered {
		clear(f.respondents)
	}
	r = &respondent{kindID: readKindID("", key), status: int32(key.Int())}
	r.name, r.verdict, r.kindName = strings.Clone(r.name), r.kindID.verdict(), r.kind.String()
	if !r.isError() && !r.isRedirect() {
		r.busiest = f.byStatus.get(r.status)
	}
	f.respondents[string(rest)] = r
	return r
}

func (f *urlFinisher) endURL() {
	var peoplesPages, crawlersPages int64
	f.statuses = f.statuses[:0]
	start := 0
	for i := range f.answers {
		a := &f.answers[i]
		if i+1 == len(f.answers) || a.kind != f.answers[i+1].kind || !a.sameCrawler(&f.answers[i+1]) {
			f.addURLsRow(f.answers[start : i+1])
			start = i + 1
		}
		switch {
		case a.isError():
		case !a.kind.IsRobot():
			peoplesPages += a.Gets
		case a.name != "" && a.verification != crawler.Spoofed:
			crawlersPages += a.Gets
		}
	}
	f.joinKinds()
	for i := range f.answers {
		if a := &f.answers[i]; a.busiest == nil {
			f.addStatusRow(f.url, respondentCount{a.respondent, a.Requests})
		} else {
			f.countStatus(a)
		}
	}
	for _, count := range f.statuses {
		f.rankByStatus(count)
	}
	f.rankPage(&f.pages[0], AudiencePeople, peoplesPages)
	f.rankPage(&f.pages[1], AudienceCrawlers, crawlersPages)
	f.answers = f.answers[:0]
}

// joinKinds adds up the requests of the answers that differ only in kind, which status_urls does not tell apart.
func (f *urlFinisher) joinKinds() {
	joined := f.answers[:0]
	for _, a := range f.answers {
		i := len(joined) - 1
		for i >= 0 && joined[i].name == a.name && (joined[i].status != a.status || joined[i].verification != a.verification) {
			i--
		}
		if i >= 0 && joined[i].name == a.name {
			joined[i].Requests += a.Requests
		} else {
			joined = append(joined, a)
		}
	}
	f.answers = joined
}

// addURLsRow adds up one crawler's answers.
func (f *urlFinisher) addURLsRow(answers []answer) {
	row, who := URLsTable.next(f.w), answers[0].respondent
	row.Site, row.Week, row.Crawler, row.Verification, row.URL, row.Kind = f.site, f.w.Monday, who.name, who.verdict, f.url, who.kindName
	row.Errors, row.Redirects, row.RevisitSeconds = 0, 0, nil
	var seen Seen
	for i := range answers {
		a := &answers[i]
		seen.Add(&a.Seen)
		if a.Last == seen.Last {
			row.LastStatus = a.status
		}
		if a.isError() {
			row.Errors += a.Requests
		} else if a.isRedirect() {
			row.Redirects += a.Requests
		}
	}
	row.Requests, row.FirstSeen, row.LastSeen = seen.Requests, f.w.timestamp(seen.First), f.w.timestamp(seen.Last)
	if seen.Requests > 1 {
		if len(f.revisits) == 0 {
			f.revisits = make([]float64, 512)
		}
		row.RevisitSeconds, f.revisits = &f.revisits[0], f.revisits[1:]
		*row.RevisitSeconds = float64(seen.Last-seen.First) / float64(seen.Requests-1)
	}
}

func (f *urlFinisher) addStatusRow(url string, c respondentCount) {
	StatusURLs.Add(f.w, StatusURLsRow{f.site, f.w.Monday, c.status, c.name, c.verdict, url, c.requests})
}

func (f *urlFinisher) countStatus(a *answer) {
	for i := range f.statuses {
		if f.statuses[i].status == a.status {
			f.statuses[i].requests += a.Requests
			return
		}
	}
	f.statuses = append(f.statuses, respondentCount{a.respondent, a.Requests})
}

// rankByStatus keeps all of a URL's rows for a status or none, so that they add up to its true count.
func (f *urlFinisher) rankByStatus(count respondentCount) {
	if !count.busiest.admits(count.requests) {
		return
	}
	ranked := rankedURL{strings.Clone(f.url), make([]respondentCount, 0, len(f.answers))}
	for i := range f.answers {
		if a := &f.answers[i]; a.status == count.status {
			ranked.rows = append(ranked.rows, respondentCount{a.respondent, a.Requests})
		}
	}
	count.busiest.add(count.requests, ranked)
}

func (f *urlFinisher) rankPage(rankings *[2]ranking[TopPagesRow], audience string, requests int64) {
	busiest, assets := &rankings[0], &rankings[1]
	if !busiest.admits(requests) && !assets.admits(requests) {
		return
	}
	asset := IsAsset(f.url)
	if asset {
		busiest = assets
	}
	if busiest.admits(requests) {
		busiest.add(requests, TopPagesRow{f.site, f.w.Monday, audience, asset, strings.Clone(f.url), requests})
	}
}

func (f *urlFinisher) endSite() {
	for audience := range f.pages {
		for kind := range f.pages[audience] {
			f.pages[audience][kind].drain(func(row TopPagesRow) { TopPages.Add(f.w, row) })
		}
	}
	for _, status := range slices.Sorted(maps.Keys(f.byStatus.rows)) {
		f.byStatus.rows[status].drain(func(ranked rankedURL) {
			for _, row := range ranked.rows {
				f.addStatusRow(ranked.url, row)
			}
		})
	}
}
