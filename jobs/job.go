// Package jobs defines what logmill computes. A job maps each request to mergeable aggregates, and
// finishes each week's merged state into table rows; the engine does the rest, on every runner.
package jobs

import (
	"slices"
	"time"

	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/networks"
	"logmill/internal/robots"
	"logmill/mapreduce"
)

// Job is one analysis. Its functions are called from many goroutines at once, so they keep no state.
type Job struct {
	Name       string
	Aggregates []mapreduce.AnyAggregate
	Tables     []AnyTable
	// Map emits the facts of a request, in the group of its week. It must not keep the request.
	Map func(r *Request, out *mapreduce.Emitter)
	// These are cheaper than Map. MapFetches is for what needs no client, agent or referrer; MapBurst for what needs no URL,
	// method or referrer; and MapDay for each day's totals by status. A job may have any of the four, and each sees every request.
	MapFetches func(f *Fetches, out *mapreduce.Emitter)
	MapBurst   func(b *Burst, out *mapreduce.Emitter)
	MapDay     func(d *Day, out *mapreduce.Emitter)
	// CrawlersOnly keeps people's requests from all but MapDay.
	CrawlersOnly bool
	// NeedsRequests keeps the job out of a folder that lacks the job [Requests].
	NeedsRequests bool
	// OfRuns is set for a job that describes runs, and sees no request.
	OfRuns bool
	// Finish reads one week's aggregates and adds its rows to the tables.
	Finish func(w *Week)

	mapTotals totalling
	// mapSegment, if set, takes the place of Map where requests are kept. It passes over the rows of no use to the job by
	// the numbers of their texts.
	mapSegment func(s *segment, out *mapreduce.Emitter)
}

// Requests keeps every request in the output folder. The other jobs are then fed from there, so that they can be
// run again when the rules change.
var Requests = &Job{Name: "requests"}

// Default returns the jobs that a new output folder runs unless told otherwise.
func Default() []*Job {
	return []*Job{Requests, Status, Crawlers, Conduct, URLs, Traffic, Agents, Audience, Referrals, Budget, Timing, Links}
}

// NameOfMaker returns the name of the built-in job that makes a table. Any other table is taken to be named after its job.
func NameOfMaker(table string) string {
	for _, job := range Default() {
		if slices.ContainsFunc(job.Tables, func(t AnyTable) bool { return t.Name() == table }) {
			return job.Name
		}
	}
	return table
}

func (j *Job) isBuiltIn() bool { return j == Calendar || slices.Contains(Default(), j) }

// LookingBack returns those of some jobs that may need a week's last requests for the week after.
func LookingBack(all []*Job) []*Job {
	return slices.DeleteFunc(slices.Clone(all), func(job *Job) bool {
		return slices.Contains([]*Job{Calendar, Status, URLs, Agents, Audience, Referrals, Budget, Timing, Links}, job)
	})
}

// Date is a calendar day. Tag its columns `date`.
type Date = civil.Date

// Settings are what a run tells its jobs. They do not change.
type Settings struct {
	Zone      *time.Location
	VisitGap  int64 // seconds, from 1 to a day
	Catalogue *crawler.Catalogue
	Networks  *networks.Files // nil without --networks
	// Robots holds each site's robots.txt versions. Those under "" apply to a site with none of its own.
	Robots map[string]*robots.Timeline
}

// Period is a week in the run's time zone.
type Period struct {
	Monday     Date
	Start, End int64 // Unix seconds; End is the next week's Start
}

// PeriodOf returns the week that a day lies in.
func PeriodOf(day Date, zone *time.Location) Period {
	monday := day.Week()
	return Period{monday, monday.Start(zone), (monday + 7).Start(zone)}
}

// Group returns the group that holds the week's entries.
func (p *Period) Group() mapreduce.Group { return mapreduce.Group(p.Monday) }

// timestamp turns seconds from the start of the week into the value of a timestamp column.
func (p *Period) timestamp(seconds int64) int64 { return 1000 * (p.Start + seconds) }

// Totals is the value of most aggregates.
type Totals struct{ Requests, Bytes int64 }

// Add is the merge function of Totals.
func (t *Totals) Add(other *Totals) {
	t.Requests += other.Requests
	t.Bytes += other.Bytes
}
