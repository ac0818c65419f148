// Package label gives each visitor of a day its site, client, crawler and kind. Labels are a pure function of
// the day's segments and the rules, and are made again only for the days where either has changed.
package label

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/judge"
	"logmill/internal/requests"
	"logmill/internal/rules"
	"logmill/internal/task"
)

// version changes with any code that could move a label, so that a release reaches history.
const version = 1

// Result is what labelling met.
type Result struct {
	// Tally is of the requests that this run added.
	*rules.Tally
	// TooManyNames counts the days on which robots gave themselves more than [rules.MaxNames].
	TooManyNames int
}

type labeller struct {
	store  *requests.Store
	folder *dataset.Snapshot
	rules  *rules.Rules
	judge  *judge.Rules
	// These pass an *observer and a *judge.Day, with their memory, from day to day.
	observers, judgeDays sync.Pool

	mu sync.Mutex
	Result
}

// Update labels the days whose labels may be out of date. It stages only the labels that come out different.
func Update(ctx context.Context, env *task.Env) (Result, error) {
	l, r := newLabeller(env), env.Rules
	s := r.Settings
	ruleSum := fingerprint(version, r.Jobs.Catalogue.Version(), l.judge.Version(), s.Zone, s.Anonymize, s.TrustedProxies, s.VerifyDNS,
		s.Site, s.Sites, s.Aliases, slices.Sorted(maps.Keys(r.Jobs.Robots)))
	rangesOn := r.Ranges.DailyVersions(r.Jobs.Catalogue)

	stale, err := l.staleDays(ctx, env, ruleSum, rangesOn)
	if err != nil {
		return l.Result, err
	}
	rest, err := l.labelBusyDays(ctx, env, stale)
	if err != nil {
		return l.Result, err
	}
	results, err := labelling.Run(ctx, env, task.None{}, rest, env.PerDay(task.Rows))
	l.addAll(results)
	for date, day := range l.store.Index.Days {
		day.Labelled, day.Ranges = l.sumOf(day, ruleSum), rangesOn(int32(date))
	}
	if r.DNS != nil && r.DNS.Failures() > 0 { // the next run asks again
		for _, date := range stale {
			l.store.Index.Days[date].Labelled = 0
		}
	}
	return l.Result, err
}

func (r *Result) addAll(others []Result) {
	for _, other := range others {
		r.Add(other.Tally)
		r.TooManyNames += other.TooManyNames
	}
}

func newLabeller(env *task.Env) *labeller {
	return &labeller{store: env.Requests, folder: env.Tx.Snapshot(), rules: env.Rules, judge: judge.Load(env.Rules.Jobs.Catalogue),
		Result: Result{Tally: rules.NewTally()}}
}

var labelling = task.NewStep("label visitors", func(ctx context.Context, env *task.Env, _ task.None, dates []civil.Date) (Result, error) {
	l := newLabeller(env)
	err := l.store.EachDay(ctx, dates, l.labelDay)
	return l.Result, err
})

func fingerprint(parts ...any) uint64 {
	text, _ := json.Marshal(parts) // plain data
	return xxh3.Hash(text)
}

func (l *labeller) sumOf(day *requests.Day, sum uint64) uint64 {
	for _, info := range day.Segments {
		sum = xxh3.HashStringSeed(info.Name, sum)
	}
	return sum
}

// staleDays tests new ranges on each day's claims, since those change every night and seldom move a verdict.
func (l *labeller) staleDays(ctx context.Context, env *task.Env, ruleSum uint64, rangesOn func(int32) uint64) (stale []civil.Date, err error) {
	var doubtful []civil.Date
	for date, day := range l.store.Index.Days {
		unlabelled := slices.ContainsFunc(day.Segments, func(info *requests.Info) bool { return !l.folder.Has(info.LabelsFile()) })
		switch {
		case len(day.Segments) == 0:
		case unlabelled || day.Labelled != l.sumOf(day, ruleSum):
			stale = append(stale, date)
		case day.Ranges != rangesOn(int32(date)):
			doubtful = append(doubtful, date)
		}
	}
	const requestsPerClaim = 64
	slices.Sort(doubtful)
	moved, err := testingRanges.Run(ctx, env, task.None{}, doubtful, env.PerDay(func(info *requests.Info) int64 { return int64(info.Rows / requestsPerClaim) }))
	stale = append(stale, slices.Concat(moved...)...)
	slices.Sort(stale)
	return stale, err
}

// testingRanges returns the days on which a verdict moves.
var testingRanges = task.NewStep("test new ranges", func(ctx context.Context, env *task.Env, _ task.None, dates []civil.Date) (moved []civil.Date, err error) {
	l := newLabeller(env)
	err = requests.Each(ctx, env.Limits.Workers, dates, func(ctx context.Context, _ *requests.Reader, date civil.Date) error {
		moves, err := l.verdictMoves(ctx, date)
		if moves {
			l.mu.Lock()
			defer l.mu.Unlock()
			moved = append(moved, date)
		}
		return err
	})
	return moved, err
})

func (l *labeller) verdictMoves(ctx context.Context, date civil.Date) (bool, error) {
	var labels requests.Labels
	for _, info := range l.store.On(date) {
		if err := labels.ReadClaims(ctx, l.folder, info); err != nil {
			return false, err
		}
		crawlers := make([]*crawler.Crawler, len(labels.Distinct))
		for _, claim := range labels.Claims {
			label := &labels.Distinct[claim.Label]
			if crawlers[claim.Label] == nil {
				crawlers[claim.Label] = l.rules.Jobs.Catalogue.Lookup(label.Crawler)
			}
			if l.rules.Verifier.Verify(crawlers[claim.Label], claim.Client, int32(date)) != label.Verification {
				return true, nil
			}
		}
	}
	return false, nil
}
