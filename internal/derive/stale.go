// Package derive feeds stored requests and their labels to the jobs, for the weeks whose result can have changed.
package derive

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"logmill/internal/requests"
	"logmill/internal/robots"
	"logmill/internal/rules"
	"logmill/internal/secrets"
	"logmill/jobs"
)

// version changes with any code of a built-in job that could move a figure, so that a release reaches history.
const version = 2

// lookBack is the furthest, in seconds, that a job looks into the week before.
const lookBack = 24 * 60 * 60

// StaleWeeks returns the weeks that a changed day bears on, and records each day as derived. The days must be labelled.
func StaleWeeks(store *requests.Store, r *rules.Rules) map[jobs.Date]bool {
	s, folder, zone := r.Settings, store.Tx.Snapshot(), r.Jobs.Zone
	text, _ := json.Marshal([]any{version, secrets.Version, s.Zone, s.VisitGap, slices.Sorted(maps.Keys(s.Jobs)), r.Jobs.Networks.Version()}) // plain data
	ruleSum, stale := xxh3.Hash(text), map[jobs.Date]bool{}
	versions := sumVersions(r.Robots)
	for date, day := range store.Index.Days {
		sum := ruleSum + versions.inForce(date.Start(zone)-lookBack, (date+1).Start(zone))
		for _, info := range day.Segments {
			sum = xxh3.HashStringSeed(info.Name, sum^folder.Files[info.LabelsFile()].Sum)
		}
		if len(day.Segments) == 0 {
			delete(store.Index.Days, date)
		} else if sum == day.Derived {
			continue
		}
		day.Derived, stale[date.Week()] = sum, true
		if next := date.Week() + 7; (date + 1).Start(zone) > next.Start(zone)-lookBack {
			stale[next] = true
		}
	}
	return stale
}

// robotsVersion is a robots.txt, and the times between which it is in force.
type robotsVersion struct {
	from, until int64
	sum         uint64
}

type robotsVersions []robotsVersion

func sumVersions(bySite map[string]robots.History) (all robotsVersions) {
	for site, history := range bySite {
		until := int64(math.MaxInt64)
		for i, v := range slices.Backward(history) {
			text, _ := json.Marshal([]any{site, v}) // plain data
			if i == 0 {
				v.From = math.MinInt64
			}
			all, until = append(all, robotsVersion{v.From, until, xxh3.Hash(text)}), v.From
		}
	}
	return all
}

// inForce returns a fingerprint of the versions that may be in force between two times.
func (all robotsVersions) inForce(from, until int64) (sum uint64) {
	for _, v := range all {
		if v.from < until && v.until > from {
			sum += v.sum
		}
	}
	return sum
}

// SegmentsOf returns the segments that the jobs need to see for some weeks, in order of time.
func SegmentsOf(weeks map[jobs.Date]bool, store *requests.Store) []*requests.Info {
	return slices.DeleteFunc(store.Index.Segments(), func(info *requests.Info) bool {
		return !weeks[info.Day.Week()] && (!weeks[info.Day.Week()+7] || !bearsOnNextWeek(info, store.Zone))
	})
}

func bearsOnNextWeek(info *requests.Info, zone *time.Location) bool {
	return info.Last >= (info.Day.Week()+7).Start(zone)-lookBack
}
