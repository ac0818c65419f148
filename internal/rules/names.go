package rules

import (
	"cmp"
	"iter"
	"slices"

	"logmill/internal/crawler"
)

// MaxNames is how many names robots outside the catalogue can give themselves in a day, or in a run that keeps no requests.
const MaxNames = 2000

// OtherRobot stands for the robots past MaxNames.
var OtherRobot = &crawler.Crawler{Name: crawler.OtherRobot, Purpose: crawler.Other}

// BusiestNames takes the requests of each such name, and returns the MaxNames that stay, or nil if all do.
func BusiestNames(all iter.Seq2[string, int64]) map[string]bool {
	type count struct {
		name     string
		requests int64
	}
	var counts []count
	trim := func() {
		slices.SortFunc(counts, func(a, b count) int { return cmp.Or(cmp.Compare(b.requests, a.requests), cmp.Compare(a.name, b.name)) })
		counts = counts[:MaxNames]
	}
	names := 0
	for name, requests := range all {
		if name == crawler.OtherRobot {
			continue
		}
		names++
		counts = append(counts, count{name, requests})
		if len(counts) == 2*MaxNames {
			trim()
		}
	}
	if names <= MaxNames {
		return nil
	}
	trim()
	kept := map[string]bool{}
	for _, c := range counts {
		kept[c.name] = true
	}
	return kept
}
