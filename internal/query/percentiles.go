package query

import (
	"context"
	"slices"
)

// Percentiles are costly where groups are many, as by URL, yet an answer shows only those of its top groups. So a
// sample of the segments tells which groups are likely to be at the top, and only their response times are gathered.
// A top group that the sample missed takes a second scan. The answer is exact either way.
const (
	sampleEvery = 16
	// leastSampledSegments is the size below which a sample saves nothing.
	leastSampledSegments = 4
	// guessesPerLeader is how many groups are guessed for each that is wanted.
	guessesPerLeader = 4
	// manyPerLeader is how many groups a sample must have for each that is wanted, for guessing to pay.
	manyPerLeader = 16
)

// sparing is a grouping whose percentiles are found apart from its other measures.
type sparing struct {
	Grouping
	place       int      // among the query's groupings
	percentiles []string // the names of those measures
	guesses     []Group
}

// groupRequests is GroupAll for the requests.
func (t *Table) groupRequests(ctx context.Context, f Filter, groupings []Grouping) ([]*Groups, error) {
	spared, err := t.guessLeaders(ctx, f, groupings)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(groupings)
	for _, s := range spared {
		all[s.place] = s.Grouping
		all = append(all, Grouping{Measures: s.percentiles, Only: s.Only}, s.percentilesOf(s.guesses))
	}
	answers, err := t.answer(ctx, f, nil, all)
	if err != nil {
		return nil, err
	}
	for i, s := range spared {
		answer, total, guessed := answers[s.place], answers[len(groupings)+2*i], answers[len(groupings)+2*i+1]
		copyPercentiles(answer, &answer.Total, total.Total)
		if missed := fillPercentiles(answer, answer.Top, guessed); len(missed) > 0 {
			found, err := t.answer(ctx, f, nil, []Grouping{s.percentilesOf(missed)})
			if err != nil {
				return nil, err
			}
			fillPercentiles(answer, missed, found[0])
		}
	}
	return answers[:len(groupings)], nil
}

// guessLeaders returns the groupings whose percentiles are worth finding apart, with the groups that lead in a sample.
func (t *Table) guessLeaders(ctx context.Context, f Filter, groupings []Grouping) ([]sparing, error) {
	var candidates []sparing
	var trials []Grouping
	for i, g := range groupings {
		p, err := t.plan(nil, g, 0)
		if err != nil {
			return nil, err
		}
		percentiles := Names(slices.DeleteFunc(slices.Clone(p.shown), func(c Column) bool { return !c.summary.isPercentile() }))
		wanted := wantedFor(g.Top, g.Offset)
		if len(percentiles) == 0 || len(g.By) == 0 || wanted == 0 || wanted > streamedGroups || slices.Contains(percentiles, p.header().SortBy) {
			continue
		}
		g.withoutPercentiles = true
		candidates = append(candidates, sparing{Grouping: g, place: i, percentiles: percentiles})
		g.Top, g.Offset, g.Having = guessesPerLeader*wanted, 0, nil
		trials = append(trials, g)
	}
	if len(candidates) == 0 || len(t.segments(f)) < leastSampledSegments {
		return nil, nil
	}
	sample := *t
	sample.sampled = true
	timed, err := sample.answer(ctx, f, nil, []Grouping{{Measures: []string{"timed"}}})
	if err != nil || timed[0].Total.Values[0].Int == 0 {
		return nil, err
	}
	leaders, err := sample.answer(ctx, f, nil, trials)
	if err != nil {
		return nil, err
	}
	var spared []sparing
	for i, s := range candidates {
		if leaders[i].Distinct >= manyPerLeader*wantedFor(s.Top, s.Offset) {
			s.guesses = leaders[i].Top
			spared = append(spared, s)
		}
	}
	return spared, nil
}

// percentilesOf asks for the percentiles of some groups, and of any other whose key mixes theirs.
func (s *sparing) percentilesOf(groups []Group) Grouping {
	only := s.Only
	for i, column := range s.By {
		var values []string
		for _, g := range groups {
			values = append(values, g.Key[i].String())
		}
		only = only.Is(column, values...)
	}
	return Grouping{By: s.By, Measures: s.percentiles, Only: only}
}

// fillPercentiles completes some of an answer's groups, and returns those that found does not have.
func fillPercentiles(answer *Groups, groups []Group, found *Groups) (missed []Group) {
	for _, g := range groups {
		// With nothing to sort by, found is in the order of its keys.
		place, ok := slices.BinarySearchFunc(found.Top, g.Key, func(other Group, key []Value) int { return slices.CompareFunc(other.Key, key, Value.Compare) })
		if ok {
			copyPercentiles(answer, &g, found.Top[place])
		} else {
			missed = append(missed, g)
		}
	}
	return missed
}

func copyPercentiles(answer *Groups, into *Group, from Group) {
	for i, c := range answer.Measures {
		if c.summary.isPercentile() {
			into.Values[i], from.Values = from.Values[0], from.Values[1:]
		}
	}
}
