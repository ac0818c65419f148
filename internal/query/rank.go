package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"logmill/internal/mapreduce"
)

// keeper takes the groups of one section, in the order of their keys. Their memory is reused after each call.
type keeper interface {
	add(key mapreduce.Key, cells []int64)
	// groups returns those that belong in the answer.
	groups() []Group
}

// section gathers the answer for one value of a plan's leading keys.
type section struct {
	*plan
	name   mapreduce.Key
	answer *Groups
	kept   keeper
	totals []int64
	values []Value // for Having
}

func (p *plan) newSection(name mapreduce.Key, kept keeper) *section {
	totals := append([]int64{0}, slices.Repeat([]int64{nullCell}, len(p.folded))...)
	return &section{p, slices.Clone(name), p.header(), kept, totals, make([]Value, len(p.shown))}
}

// add takes the next group, whose key starts with the section's name.
func (s *section) add(key mapreduce.Key, cells []int64) {
	if s.totals[0] == 0 {
		copy(s.totals, cells)
	} else {
		s.rules.merge(s.totals, cells)
	}
	if s.Having == nil || s.Having(s.plan.values(s.values, cells)) {
		s.kept.add(key[len(s.name):], cells)
		s.answer.Distinct++
	}
}

func (s *section) finish(summaries summaryReaders) (*Groups, error) {
	s.answer.Top = append(s.answer.Top, s.kept.groups()...)
	s.answer.Total = s.groupOf(new(keyReader).values(s.name, s.keys[:s.each]), summaries.appendSection(s.totals, s.name))
	return s.answer, s.checkSums(s.totals)
}

// rank reads a plan's groups from the engine, and returns the answer for each section.
func (p *plan) rank(ctx context.Context, from *mapreduce.Shuffle, newKeeper func() keeper) (answers []*Groups, err error) {
	groups, summaries := p.aggregate.Open(from, p.group), p.openSummaries(from)
	defer func() { err = cmp.Or(groups.Close(), summaries.close(), err) }()
	var cells []int64
	read := 0
	key, folded := groups.Next()
	for folded != nil || p.each == 0 && len(answers) == 0 {
		name, _ := cutKey(key, p.each)
		s := p.newSection(name, newKeeper())
		for ; folded != nil && bytes.HasPrefix(key, s.name); key, folded = groups.Next() {
			read++
			if read%batchRows == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if len(p.summarised) > 0 {
				cells = summaries.appendGroup(append(cells[:0], folded...), key)
				folded = cells
			}
			s.add(key, folded)
		}
		answer, err := s.finish(summaries)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}
