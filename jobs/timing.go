package jobs

import (
	"slices"

	"logmill/internal/requests"
	"logmill/mapreduce"
)

// ResponseTimesRow describes the response times of one kind of visitor, or of one crawler, on one day.
type ResponseTimesRow struct {
	Site         string `parquet:"site,dict"`
	Day          Date   `parquet:"day,date"`
	Kind         string `parquet:"kind,dict"`
	Crawler      string `parquet:"crawler,dict"`
	Timed        int64  `parquet:"timed" total:"sum"`
	ServerMillis int64  `parquet:"server_millis" total:"sum"`
	MedianMillis int64  `parquet:"median_millis" total:"none"`
	P95Millis    int64  `parquet:"p95_millis" total:"none"`
	MaxMillis    int64  `parquet:"max_millis" total:"max"`
}

// ResponseTimes is the table of the timing job.
var ResponseTimes = NewTable[ResponseTimesRow]("response_times")

// count is the value of an aggregate that only counts.
type count struct{ N int64 }

func (c *count) add(other *count) { c.N += other.N }

var byMillis = mapreduce.NewAggregate("timing.millis", (*count).add)

// Timing tells how long the server took, and for whom.
var Timing = &Job{
	Name:          "timing",
	Aggregates:    []mapreduce.AnyAggregate{byMillis},
	Tables:        []AnyTable{ResponseTimes},
	NeedsRequests: true,
	mapSegment:    mapTiming,
	Finish: func(w *Week) {
		var whose ResponseTimesRow
		var times []timeCount
		for key, requests := range byMillis.All(w.State) {
			if next := (ResponseTimesRow{Site: key.Text(), Day: Date(key.Int()), Kind: Kind(key.Int()).String(), Crawler: key.Text()}); next != whose {
				addResponseTimes(w, whose, times)
				whose, times = next, times[:0]
			}
			times = append(times, timeCount{key.Int(), requests.N})
		}
		addResponseTimes(w, whose, times)
	},
}

func mapTiming(s *segment, out *mapreduce.Emitter) {
	if slices.Max(s.Millis) == requests.NoMillis {
		return
	}
	for o, visitors := range s.visitorsByOrigin {
		key := o.siteKey(out).Int(int64(o.Day)).Int(int64(o.Kind)).String(o.crawlerName())
		for _, visitor := range visitors {
			for _, millis := range s.Millis[s.Visitors[visitor].Start:s.Visitors[visitor].End] {
				if millis != requests.NoMillis {
					byMillis.Emit(out, o.Week.Group(), key.Int(int64(millis)), count{1})
				}
			}
		}
	}
}

type timeCount struct{ millis, requests int64 }

// addResponseTimes completes a row from its times, shortest first. A percentile is the least time within which
// that share was answered.
func addResponseTimes(w *Week, row ResponseTimesRow, times []timeCount) {
	for _, t := range times {
		row.Timed += t.requests
	}
	var before int64
	for _, t := range times {
		if 2*before < row.Timed {
			row.MedianMillis = t.millis
		}
		if 100*before < 95*row.Timed {
			row.P95Millis = t.millis
		}
		before += t.requests
		row.ServerMillis, row.MaxMillis = row.ServerMillis+t.millis*t.requests, t.millis
	}
	if row.Timed > 0 {
		ResponseTimes.Add(w, row)
	}
}
