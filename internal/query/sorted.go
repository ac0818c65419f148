package query

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"logmill/internal/mapreduce"
)

var (
	errUnsorted = errors.New("the rows are not in the order of the key")
	errCutGroup = errors.New("two workers have rows of one group")
)

// groupSorted is GroupEach for a table of one part whose every section is stored in the order of g.By, as a
// week's clients and URLs are. That takes neither a hash table nor a sort. It fails with errUnsorted otherwise.
func (t *Table) groupSorted(ctx context.Context, f Filter, each []string, g Grouping, workers int) ([]*Groups, error) {
	t = t.pinned()
	p, planErr := t.plan(each, g, 0)
	conditions, err := t.conditions(f)
	if err := cmp.Or(planErr, err); err != nil {
		return nil, err
	}
	parts := t.Parts(f)
	shares := sharesOf(parts, workers)
	found := make([]sortedSections, len(shares))
	err = inParallel(ctx, workers, len(shares), func(ctx context.Context, _, i int) error {
		found[i] = sortedSections{}
		return t.scannerFor(p, conditions, found[i].feeder(p).add).scanShare(ctx, parts, shares[i])
	})
	if err != nil {
		return nil, err
	}
	all, err := joinSorted(found)
	if errors.Is(err, errCutGroup) { // which is rare
		return t.groupSorted(ctx, f, each, g, 1)
	} else if err != nil {
		return nil, err
	}
	var answers []*Groups
	for _, name := range slices.Sorted(maps.Keys(all)) {
		answer, err := all[name].finish(nil)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, t.lookUp(ctx, f, p)
}

// sortedSection is a section whose rows come in the order of their keys, so that only the latest group is open.
type sortedSection struct {
	*section
	leading    *leadingGroups // the section's keeper
	first, key mapreduce.Key  // of its first group, and of the open one
	cells      []int64
}

// sortedSections is what one worker has read, by the sections' names.
type sortedSections map[string]*sortedSection

func (all sortedSections) feeder(p *plan) *feeder {
	var s *sortedSection // that of the last row
	return &feeder{plan: p, put: func(key mapreduce.Key, cells []int64) error {
		if s == nil || !bytes.HasPrefix(key, s.name) {
			name, _ := cutKey(key, p.each)
			s = all[string(name)]
			if s == nil {
				leading := p.newLeaders()
				s = &sortedSection{p.newSection(name, leading), leading, slices.Clone(key), slices.Clone(key), slices.Clone(cells)}
				all[string(name)] = s
				return nil
			}
		}
		return s.put(key, cells)
	}}
}

func (s *sortedSection) put(key mapreduce.Key, cells []int64) error {
	switch order := bytes.Compare(key, s.key); {
	case order < 0:
		return errUnsorted
	case order == 0:
		s.rules.merge(s.cells, cells)
	default:
		s.add(s.key, s.cells)
		s.key = append(s.key[:0], key...)
		copy(s.cells, cells)
	}
	return nil
}

// joinSorted closes the open groups of the workers' sections, which are in the order of their rows, and adds them up.
func joinSorted(found []sortedSections) (sortedSections, error) {
	all := sortedSections{}
	for _, some := range found {
		for name, next := range some {
			next.add(next.key, next.cells)
			s := all[name]
			switch {
			case s == nil:
				all[name] = next
			case bytes.Equal(next.first, s.key):
				return nil, errCutGroup
			case bytes.Compare(next.first, s.key) < 0:
				return nil, errUnsorted
			default:
				s.rules.merge(s.totals, next.totals)
				s.key, s.answer.Distinct = next.key, s.answer.Distinct+next.answer.Distinct
				s.leading.best = append(s.leading.best, next.leading.best...)
			}
		}
	}
	return all, nil
}
