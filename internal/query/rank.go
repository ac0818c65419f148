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

// score returns what a group is ordered by first, smallest first. A group with no value comes last either way.
func (p *plan) score(cells []int64) int64 {
	if p.sortMeasure < 0 {
		return 0
	}
	cell := cells[p.cellOf[p.sortMeasure]]
	if p.Reverse && cell != nullCell {
		return cell
	}
	return ^cell
}

// appendOrder appends what puts a group in its place among the others.
func (p *plan) appendOrder(order, key mapreduce.Key, cells []int64) mapreduce.Key {
	if p.sortMeasure >= 0 || len(key) == 0 {
		return order.Int(p.score(cells)).Rest(key)
	}
	_, rest := cutKey(key, p.sortKey)
	column, _ := cutKey(rest, 1)
	for _, b := range column {
		if p.Reverse {
			b = ^b
		}
		order = append(order, b)
	}
	return order.Rest(key)
}

// leaders keeps the first of some things in order, and never many more.
type leaders[T any] struct {
	wanted  int // 0 for all
	compare func(a, b T) int
	best    []T
	full    bool // best has been cut to what is wanted, and is in order that far
}

// last returns what a newcomer must beat, if anything.
func (l *leaders[T]) last() *T {
	if !l.full {
		return nil
	}
	return &l.best[l.wanted-1]
}

func (l *leaders[T]) keep(item T) {
	l.best = append(l.best, item)
	if l.wanted > 0 && len(l.best)/2 >= l.wanted {
		l.best, l.full = l.from(0), true
	}
}

// from returns those that are wanted, in order, but for the first few.
func (l *leaders[T]) from(offset int) []T {
	slices.SortFunc(l.best, l.compare)
	if l.wanted > 0 {
		l.best = l.best[:min(l.wanted, len(l.best))]
	}
	return l.best[min(offset, len(l.best)):]
}

// wantedFor returns how many leaders must be kept for a page of them, or 0 for all.
func wantedFor(top, offset int) int {
	if top == 0 || top+offset < 0 {
		return 0
	}
	return top + offset
}

// candidate is a group that may be among the first.
type candidate struct {
	score int64
	order mapreduce.Key // ends with the key
	key   mapreduce.Key
	cells []int64
}

// leadingGroups is the keeper of a section's first groups.
type leadingGroups struct {
	*plan
	leaders[candidate]
	order mapreduce.Key
}

func (p *plan) newLeaders() keeper {
	byOrder := func(a, b candidate) int { return bytes.Compare(a.order, b.order) }
	return &leadingGroups{plan: p, leaders: leaders[candidate]{wanted: wantedFor(p.Top, p.Offset), compare: byOrder}}
}

func (l *leadingGroups) add(key mapreduce.Key, cells []int64) {
	score, last := l.score(cells), l.last()
	if last != nil && (score > last.score || score == last.score && l.sortMeasure >= 0) { // of equals, the earlier key wins
		return
	}
	l.order = l.appendOrder(l.order[:0], key, cells)
	if last == nil || bytes.Compare(l.order, last.order) < 0 {
		order := slices.Clone(l.order)
		l.keep(candidate{score, order, order[len(order)-len(key):], slices.Clone(cells)})
	}
}

func (l *leadingGroups) groups() (groups []Group) {
	var keys keyReader
	best := l.from(l.Offset)
	groups = make([]Group, 0, len(best))
	for _, c := range best {
		groups = append(groups, l.groupOf(keys.values(c.key, l.keys[l.each:]), c.cells))
	}
	return groups
}
