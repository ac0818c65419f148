package query

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"logmill/internal/mapreduce"
)

var errUnsorted = errors.New("the rows are not in the order of the key")

// sortedSection is a section whose rows come in the order of their keys, so that only the latest group is open.
type sortedSection struct {
	*section
	key   mapreduce.Key
	cells []int64
}

// groupSorted is GroupEach for a table of one part whose every section is stored in the order of g.By, as a
// week's clients and URLs are. That takes neither a hash table nor a sort. It fails with errUnsorted otherwise.
func (t *Table) groupSorted(ctx context.Context, f Filter, each []string, g Grouping) ([]*Groups, error) {
	t = t.pinned()
	p, err := t.plan(each, g, 0)
	if err != nil {
		return nil, err
	} else if p.each == 0 {
		return nil, errUnsorted
	}
	sections := map[string]*sortedSection{}
	var s *sortedSection
	rows := &feeder{plan: p, put: func(key mapreduce.Key, cells []int64) error {
		if s == nil || !bytes.HasPrefix(key, s.name) {
			name, _ := cutKey(key, p.each)
			s = sections[string(name)]
			if s == nil {
				s = &sortedSection{p.newSection(name, p.newLeaders()), slices.Clone(key), slices.Clone(cells)}
				sections[string(name)] = s
				return nil
			}
		}
		return s.put(key, cells)
	}}
	if err := t.scanParallel(ctx, f, p, 1, func(int) func(*Batch) error { return rows.add }); err != nil {
		return nil, err
	}
	var answers []*Groups
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		s := sections[name]
		s.add(s.key, s.cells)
		answer, err := s.finish(nil)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, t.lookUp(ctx, f, p)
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
