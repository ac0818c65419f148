package jobs

import (
	"bytes"
	"slices"

	"logmill/internal/crawler"
	"logmill/internal/robots"
	"logmill/internal/secrets"
	"logmill/mapreduce"
)

// ConductRow tells how one crawler behaved in one week.
type ConductRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Crawler      string `parquet:"crawler,dict"`
	Purpose      string `parquet:"purpose,dict"`
	Verification string `parquet:"verification,dict"`
	Requests     int64  `parquet:"requests" total:"sum"`

	RobotsFetches int64 `parquet:"robots_fetches" total:"sum"`
	Visits        int64 `parquet:"visits" total:"sum"`
	// The visits that began with a fetch of robots.txt, and those with one in the 24 hours before.
	VisitsRobotsFirst int64 `parquet:"visits_robots_first" total:"sum"`
	VisitsRobots24h   int64 `parquet:"visits_robots_24h" total:"sum"`
	// Judged counts the requests for which the site's robots.txt was known, and no hidden value left the answer open.
	// Only they can be violations.
	Judged     int64 `parquet:"judged" total:"sum"`
	Violations int64 `parquet:"violations" total:"sum"`

	PeakPerSecond int64 `parquet:"peak_per_second" total:"max"`
	PeakPerMinute int64 `parquet:"peak_per_minute" total:"max"`
	// CrawlDelay is what robots.txt asked, in seconds, at the week's last request. Where it is nil, 10 applied.
	CrawlDelay   *float64 `parquet:"crawl_delay" total:"max"`
	TooSoon      int64    `parquet:"too_soon" total:"sum"`
	TooSoonShare float64  `parquet:"too_soon_share" total:"none"`

	// Contact tells whether the agent of any request gave a URL or mail address.
	Contact bool `parquet:"contact" total:"none"`
}

// RobotsViolationsRow counts one crawler's requests in one week for a URL that robots.txt denied it.
type RobotsViolationsRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Crawler      string `parquet:"crawler,dict"`
	Purpose      string `parquet:"purpose,dict"`
	Verification string `parquet:"verification,dict"`
	URL          string `parquet:"url"`
	Rule         string `parquet:"rule,dict"`
	Requests     int64  `parquet:"requests" total:"sum"`
	FirstSeen    int64  `parquet:"first_seen,timestamp(millisecond)" total:"min"`
	LastSeen     int64  `parquet:"last_seen,timestamp(millisecond)" total:"max"`
}

// The tables of the conduct job.
var (
	ConductTable     = NewTable[ConductRow]("conduct")
	RobotsViolations = NewTable[RobotsViolationsRow]("robots_violations")
)

const secondsPerDay = 24 * 60 * 60

// oddities counts what few requests are, so that most need no emit.
type oddities struct{ RobotsFetches, NoContact int64 }

func (o *oddities) add(other *oddities) {
	o.RobotsFetches += other.RobotsFetches
	o.NoContact += other.NoContact
}

// In conductSlots a slot's fetches of robots.txt sort before its pages.
const robotsLane, pagesLane = 0, 1

var (
	conductOddities = mapreduce.NewAggregate("conduct.oddities", (*oddities).add)
	conductSlots    = mapreduce.NewAggregate("conduct.slots", (*span).widen)
	robotsDays      = mapreduce.NewAggregate("conduct.robots", (*span).widen)
	violations      = mapreduce.NewAggregate("conduct.violations", (*Seen).Add)
	doubts          = mapreduce.NewAggregate("conduct.doubts", mapreduce.Sum)
)

// Conduct tells which crawlers read and obey robots.txt, and how hard they press the server.
var Conduct = &Job{
	Name:         "conduct",
	Aggregates:   []mapreduce.AnyAggregate{conductOddities, conductSlots, robotsDays, violations, doubts, bySecond, lastBeforeWeek},
	Tables:       []AnyTable{ConductTable, RobotsViolations},
	CrawlersOnly: true,
	Map:          mapConduct,
	mapSegment:   siftConduct,
	mapTotals: totalling{
		origin: func(b *Burst, out *mapreduce.Emitter) { emitPace(b, out, b.crawlerKey(out)) },
		agent: func(b *Burst, out *mapreduce.Emitter) {
			if !crawler.HasContact(b.Agent) {
				conductOddities.Emit(out, b.Week.Group(), b.crawlerKey(out), oddities{NoContact: b.Requests})
			}
		},
		visitor: func(b *Burst, out *mapreduce.Emitter) { emitStays(conductSlots, out, b, b.crawlerKey(out), pagesLane) },
	},
	Finish: finishConduct,
}

func siftConduct(s *segment, out *mapreduce.Emitter) {
	s.marks = mark(s.marks, &s.URLs, func(url []byte) bool { return bytes.HasPrefix(url, []byte(robotsFile)) })
	for visitor, v := range s.Visitors {
		origin := &s.origins[s.labels.Of[visitor]]
		for row := v.Start; row < v.End && origin.Crawler != nil; row++ {
			if origin.judge != nil || s.marks[s.URL[row]] != 0 {
				mapConduct(s.requestAt(int32(visitor), row), out)
			}
		}
	}
}

// mapConduct emits what depends on the URL.
func mapConduct(r *Request, out *mapreduce.Emitter) {
	url := secrets.Shown(r.URL)
	if r.judge != nil && len(url) > 0 { // what was not HTTP asked for nothing
		switch verdict, rule := r.judge.Verdict(r.URL, r.Time); verdict {
		case robots.Violation:
			violations.Emit(out, r.Week.Group(), r.crawlerKey(out).Text(url).String(rule), r.seen())
		case robots.Doubtful:
			doubts.Emit(out, r.Week.Group(), r.crawlerKey(out), 1)
		case robots.Allowed:
		}
	}
	if isRobotsFile(url) {
		key, at := r.crawlerKey(out), span{r.Time - r.Week.Start, r.Time - r.Week.Start}
		conductOddities.Emit(out, r.Week.Group(), key, oddities{RobotsFetches: 1})
		emitSlot(robotsDays, out, &r.Week, key, at, secondsPerDay, robotsLane)
		emitSlot(conductSlots, out, &r.Week, key.Text(r.Client), at, r.Settings.VisitGap, robotsLane)
	}
}

// conductState is a crawler's row and what is looked back at to fill it in.
type conductState struct {
	ConductRow
	noContact  int64
	robotsDays []span
	pace       pace
}

type conductStates = rowsByKey[crawlerID, conductState]

func finishConduct(w *Week) {
	var states conductStates
	order := measurePace(w, &states)
	for key, odd := range conductOddities.All(w.State) {
		state := states.get(readCrawlerID(key))
		state.RobotsFetches, state.noContact = odd.RobotsFetches, odd.NoContact
	}
	for key, day := range robotsDays.All(w.State) {
		state := states.get(readCrawlerID(key))
		state.robotsDays = append(state.robotsDays, day)
	}
	countPoliteVisits(w, &states)
	for key, seen := range violations.All(w.State) {
		row := states.get(readCrawlerID(key))
		row.Violations += seen.Requests
		RobotsViolations.Add(w, RobotsViolationsRow{row.Site, w.Monday, row.Crawler, row.Purpose, row.Verification,
			key.Text(), key.Text(), seen.Requests, w.timestamp(seen.First), w.timestamp(seen.Last)})
	}
	for key, requests := range doubts.All(w.State) {
		states.get(readCrawlerID(key)).Judged -= requests
	}
	for _, state := range order {
		state.Contact = state.noContact < state.Requests
		state.TooSoonShare = float64(state.TooSoon) / float64(state.Requests)
		state.CrawlDelay = state.pace.crawlDelay()
		ConductTable.Add(w, state.ConductRow)
	}
}

// countPoliteVisits finds the same visits as the crawlers job, and looks back from each for robots.txt.
func countPoliteVisits(w *Week, states *conductStates) {
	gap := w.Settings.VisitGap
	visits := visitFinder[crawlerClient]{gap: gap}
	var fetcher crawlerClient
	var fetches [2]span // the fetcher's latest slots with robots.txt; the gap reaches no further back
	for key, slot := range conductSlots.All(w.State) {
		visitor := crawlerClient{readCrawlerID(key), key.Text()}
		if key.Int()&1 == robotsLane {
			if visitor != fetcher {
				fetcher, fetches[1] = visitor, slot
			}
			fetches = [2]span{fetches[1], slot}
		} else if visits.starts(visitor, slot) {
			state := states.get(visitor.crawlerID)
			state.Visits++
			if visitor == fetcher && anyTouches(fetches[:], slot.First, gap) {
				state.VisitsRobotsFirst++
			}
			if anyTouches(state.robotsDays, slot.First, secondsPerDay) {
				state.VisitsRobots24h++
			}
		}
	}
}

func anyTouches(slots []span, at, window int64) bool {
	return slices.ContainsFunc(slots, func(s span) bool { return s.touches(at, window) })
}
