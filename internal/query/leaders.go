package query

import (
	"bytes"
	"slices"

	"logmill/internal/mapreduce"
)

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

func (p *plan) newLeaders() *leadingGroups {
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
