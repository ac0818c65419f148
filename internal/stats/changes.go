package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
)

const (
	leastBaseline = 3    // complete weeks before the last one
	mostBaseline  = 12   // older weeks say little about what is usual now
	leastScore    = 5    // robust standard deviations
	leastCount    = 30   // a smaller difference is never news
	leastSpread   = 0.15 // of the logarithm
	// beyondRange is how far outside its earlier weeks' range a figure must be, as a factor.
	beyondRange = 2
)

// Kinds of Change.
const (
	ChangeNew          = "new"
	ChangeGone         = "gone"
	ChangeUp           = "up"
	ChangeDown         = "down"
	ChangeClientErrors = "client_errors"
	ChangeServerErrors = "server_errors"
)

// Changes is what stood out in the last complete week of the period.
type Changes struct {
	Week          string   `json:"week"` // empty if there is none
	BaselineWeeks int      `json:"baseline_weeks"`
	Verdict       string   `json:"verdict"`
	Findings      []Change `json:"findings"` // the largest difference first
}

// Change is one finding.
type Change struct {
	Kind     string  `json:"kind"`
	Crawler  string  `json:"crawler,omitempty"` // empty for errors, which are the whole site's
	Count    int64   `json:"count"`             // requests that week; from a CSV file, pages
	Usual    float64 `json:"usual"`             // the baseline's median; for errors, at that week's traffic
	Score    float64 `json:"score"`             // robust standard deviations from Usual, on a log scale
	Sentence string  `json:"sentence"`
}

func (h *history) changes(crawlers []*series, withErrors bool) Changes {
	var complete []int
	for i, w := range h.weeks {
		if w.complete {
			complete = append(complete, i)
		}
	}
	c := Changes{Findings: []Change{}}
	if len(complete) == 0 || !h.weeks[complete[len(complete)-1]].chosen {
		c.Verdict = "There is no complete week to look for changes in."
		return c
	}
	last := complete[len(complete)-1]
	baseline := complete[max(0, len(complete)-1-mostBaseline) : len(complete)-1]
	c.Week, c.BaselineWeeks = h.weeks[last].label, len(baseline)
	if len(baseline) < leastBaseline {
		c.Verdict = fmt.Sprintf("Too little data to say what changed in week %s: that takes %d complete weeks before it, and the logs have %d.",
			c.Week, leastBaseline, len(baseline))
		return c
	}

	add := func(change Change, found bool) {
		if found {
			c.Findings = append(c.Findings, change)
		}
	}
	for _, s := range crawlers {
		add(h.crawlerChange(s, baseline, last))
	}
	baseline = slices.DeleteFunc(baseline, func(i int) bool { return h.weeks[i].errorsMissed })
	if withErrors && len(baseline) >= leastBaseline {
		add(h.errorChange(ChangeClientErrors, "Client errors (4xx)", baseline, last, func(w week) int64 { return w.clientErrors }))
		add(h.errorChange(ChangeServerErrors, "Server errors (5xx)", baseline, last, func(w week) int64 { return w.serverErrors }))
	}
	slices.SortFunc(c.Findings, func(a, b Change) int {
		return cmp.Or(cmp.Compare(math.Abs(float64(b.Count)-b.Usual), math.Abs(float64(a.Count)-a.Usual)), cmp.Compare(a.Sentence, b.Sentence))
	})
	what := "Nothing"
	if n := len(c.Findings); n > 0 {
		what = english.Plural(n, "change", "")
	}
	c.Verdict = fmt.Sprintf("%s stood out in week %s, against the %d complete weeks before it.", what, c.Week, c.BaselineWeeks)
	return c
}

func (h *history) crawlerChange(s *series, baseline []int, last int) (Change, bool) {
	c, unusual := judge(s.activity[last], floats(at(s.activity, baseline)))
	c.Crawler = s.name
	count := comma(c.Count) + " " + h.activity
	switch {
	case c.Count >= leastCount && slices.Max(s.activity[:last]) == 0:
		c.Kind, c.Sentence = ChangeNew, fmt.Sprintf("%s is new: %s, and none in any earlier week.", s.name, count)
	case c.Count == 0 && unusual:
		c.Kind, c.Sentence = ChangeGone, fmt.Sprintf("%s is gone: no %s, against a usual %s a week.", s.name, h.activity, rounded(c.Usual))
	case unusual && c.Score > 0:
		c.Kind, c.Sentence = ChangeUp, fmt.Sprintf("%s rose to %s, from a usual %s a week.", s.name, count, rounded(c.Usual))
	case unusual:
		c.Kind, c.Sentence = ChangeDown, fmt.Sprintf("%s fell to %s, from a usual %s a week.", s.name, count, rounded(c.Usual))
	}
	return c, c.Kind != ""
}

// errorChange looks at the share of errors, so that a busy week is not a jump. Nor is a week in which only
// the other requests fell away, so the count must rise too.
func (h *history) errorChange(kind, label string, baseline []int, last int, errorsOf func(week) int64) (Change, bool) {
	now := h.weeks[last]
	var usual, counts []float64
	for _, i := range baseline {
		count := float64(errorsOf(h.weeks[i]))
		usual = append(usual, count/float64(max(1, h.weeks[i].requests))*float64(now.requests))
		counts = append(counts, count)
	}
	c, unusual := judge(errorsOf(now), usual)
	if !unusual || c.Score < 0 || float64(c.Count) <= slices.Max(counts) {
		return c, false
	}
	percent := 100 / float64(max(1, now.requests))
	c.Kind = kind
	c.Sentence = fmt.Sprintf("%s rose to %s, %.2f%% of requests, from a usual %.2f%%.", label, comma(c.Count), float64(c.Count)*percent, c.Usual*percent)
	return c, true
}

// judge scores a count against earlier ones. Crawlers vary by factors, so it works on logarithms, with the
// median and the median absolute deviation, which one odd week cannot move.
func judge(count int64, earlier []float64) (c Change, unusual bool) {
	x := float64(count)
	c = Change{Count: count, Usual: median(earlier)}
	centre := math.Log1p(c.Usual)
	deviations := make([]float64, len(earlier))
	for i, value := range earlier {
		deviations[i] = math.Abs(math.Log1p(value) - centre)
	}
	// 1.4826 makes the deviation a standard one. Its floors are what any crawler varies by, a doubt that fades
	// as weeks add up, since a few can agree by luck, and what chance alone does to a small count.
	spread := max(1.4826*median(deviations), leastSpread, 1.5/float64(len(earlier)), 1/math.Sqrt(c.Usual+1))
	c.Score = (math.Log1p(x) - centre) / spread
	outside := x > beyondRange*slices.Max(earlier) || x*beyondRange < slices.Min(earlier)
	return c, outside && math.Abs(c.Score) >= leastScore && math.Abs(x-c.Usual) >= leastCount
}

func median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
