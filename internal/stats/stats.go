// Package stats compares crawlers week by week: summaries, rank tests, correlations, and what changed last week.
//
// A figure that the data cannot give is nil, with a verdict that says why. No result holds a NaN.
package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"logmill/internal/crawler"
)

// Options choose the crawlers to test and the level to test at.
type Options struct {
	MinVisits float64 // crawlers that average fewer visits a week are left out
	Alpha     float64 // the significance level
	// Purposes are the ones to test. With none, all are, except that libraries, monitors and scanners
	// must be named in the filter.
	Purposes []crawler.Purpose
}

// DefaultOptions returns the options behind the report and the published tables.
func DefaultOptions() Options { return Options{MinVisits: 5, Alpha: 0.05} }

// Check reports an option that is out of range.
func (o Options) Check() error {
	if !(o.MinVisits >= 0) || math.IsInf(o.MinVisits, 0) {
		return fmt.Errorf("--min-visits must be 0 or more, not %v", o.MinVisits)
	}
	if !(o.Alpha > 0 && o.Alpha < 1) {
		return fmt.Errorf("--alpha must lie between 0 and 1, such as 0.05, not %v", o.Alpha)
	}
	return nil
}

// Result is everything that `logmill stats` says about one site.
type Result struct {
	Site            string                   `json:"site"`
	OtherSites      []string                 `json:"other_sites"`      // not tested; busiest first
	Weeks           []string                 `json:"weeks"`            // the weeks tested, in order
	IncompleteWeeks []string                 `json:"incomplete_weeks"` // in the period, but not tested
	MinVisits       float64                  `json:"min_visits"`
	Alpha           float64                  `json:"alpha"`
	KruskalWallis   ByMeasure[KruskalWallis] `json:"kruskal_wallis"`
	Pearson         Correlation              `json:"pearson"`
	Spearman        Correlation              `json:"spearman"`
	Changes         Changes                  `json:"changes"`
	Notes           []string                 `json:"notes"`    // sentences on choices made for the user
	Crawlers        []Crawler                `json:"crawlers"` // those tested, most visits first
	LeftOut         []LeftOut                `json:"left_out"` // most visits first
	Dunn            ByMeasure[Dunn]          `json:"dunn"`
}

// ByMeasure holds a test's result for each of the two weekly counts.
type ByMeasure[T any] struct {
	Visits T `json:"visits"`
	Pages  T `json:"pages"`
}

// Crawler is a tested crawler's weekly counts.
type Crawler struct {
	Name    string  `json:"crawler"`
	Purpose string  `json:"purpose,omitempty"`
	Visits  Summary `json:"visits"`
	Pages   Summary `json:"pages"`
}

// Summary describes one count of one crawler.
type Summary struct {
	Weekly []int64  `json:"weekly"` // one for each of Result.Weeks
	Total  int64    `json:"total"`
	Mean   float64  `json:"mean"`
	SD     *float64 `json:"sd"` // the sample standard deviation; nil for a single week
}

// LeftOut is a crawler that came in the tested weeks but was not tested.
type LeftOut struct {
	Name       string  `json:"crawler"`
	Purpose    string  `json:"purpose,omitempty"`
	Reason     string  `json:"reason"` // ReasonFewVisits or ReasonPurpose
	MeanVisits float64 `json:"mean_visits"`
}

// Why a crawler was left out.
const (
	ReasonFewVisits = "min_visits"
	ReasonPurpose   = "purpose"
)

// summarise needs at least one week.
func summarise(weekly []int64) Summary {
	s := Summary{Weekly: weekly}
	for _, n := range weekly {
		s.Total += n
	}
	s.Mean = float64(s.Total) / float64(len(weekly))
	if len(weekly) > 1 {
		s.SD = new(stat.StdDev(floats(weekly), nil))
	}
	return s
}

// test orders r's crawlers and runs every test on them.
func (r *Result) test() {
	slices.SortFunc(r.Crawlers, func(a, b Crawler) int {
		return cmp.Or(cmp.Compare(b.Visits.Total, a.Visits.Total), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(r.LeftOut, func(a, b LeftOut) int {
		return cmp.Or(cmp.Compare(b.MeanVisits, a.MeanVisits), cmp.Compare(a.Name, b.Name))
	})
	visits := rankWeeks(r.Crawlers, len(r.Weeks), "visits", func(c Crawler) []int64 { return c.Visits.Weekly })
	pages := rankWeeks(r.Crawlers, len(r.Weeks), "pages", func(c Crawler) []int64 { return c.Pages.Weekly })
	r.KruskalWallis = ByMeasure[KruskalWallis]{visits.kruskalWallis(r.Alpha), pages.kruskalWallis(r.Alpha)}
	r.Dunn = ByMeasure[Dunn]{visits.dunn(r.Alpha, maxPairs), pages.dunn(r.Alpha, maxPairs)}
	r.Pearson, r.Spearman = correlate(r.Crawlers, r.Alpha)
}
