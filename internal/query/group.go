package query

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"runtime"
	"slices"
	"strings"

	"logmill/internal/parquetio"
)

// groupBytes is the memory in which one pass over a table totals keys.
const groupBytes = 512 << 20

// Grouping asks for exact totals by key.
type Grouping struct {
	By       []string // the key; with none there is one group
	Measures []string // nil: every column with a total that is not in the key. Fewer are faster.
	// SortBy is a measure, largest first, or a column of By, smallest first; ties go by key.
	// The default is requests, else the first measure that is a sum, else the key.
	SortBy string
	Top    int // how many groups to return; 0 for all
}

// Groups is the answer to a Grouping.
type Groups struct {
	By, Measures []Column
	SortBy       string  // the measure that Top is ordered by, if it is one
	Top          []Group // the first groups in order
	Distinct     int     // the number of groups, returned or not
	Total        Group   // of all groups, returned or not. From GroupEach, its Key is the section's.
}

// Group is the totals of the rows that share a key.
type Group struct {
	Key []Value // one for each of Groups.By
	// Values has one for each of Groups.Measures. A column that does not combine is null unless Rows is 1.
	Values []Value
	Rows   int64 // of the table
}

// Group totals the rows that f chooses. If their keys do not fit in memory, it reads the table several times.
func (t *Table) Group(ctx context.Context, f Filter, g Grouping) (*Groups, error) {
	sections, err := t.GroupEach(ctx, f, nil, g)
	if err != nil {
		return nil, err
	}
	return sections[0], nil
}

// GroupEach answers g for each distinct value of the columns in each, in their order, in one pass:
// the top clients of every status, say.
func (t *Table) GroupEach(ctx context.Context, f Filter, each []string, g Grouping) ([]*Groups, error) {
	keys, err := t.columnsNamed(slices.Concat(each, g.By))
	if err != nil {
		return nil, err
	}
	measures, err := t.columnsNamed(g.Measures)
	if err != nil {
		return nil, err
	}
	if g.Measures == nil {
		measures = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool {
			return c.Total == parquetio.Key || slices.Contains(keys, c)
		})
	}
	p := &plan{keys: keys, shown: measures, ranker: ranker{workers: runtime.GOMAXPROCS(0), each: len(each), top: g.Top}}
	if err := p.choose(g.SortBy); err != nil {
		return nil, err
	}
	t = t.pinned()
	all, err := t.total(ctx, f, p)
	if err = cmp.Or(err, p.measures.overflow()); err != nil {
		return nil, err
	}
	if len(each) == 0 && len(all) == 0 {
		all[""] = &section{totals: append([]int64{0}, slices.Repeat([]int64{nullCell}, len(p.folded))...)}
	}
	var results []*Groups
	for _, name := range slices.SortedFunc(maps.Keys(all), func(a, b string) int { return compareKeys([]byte(a), []byte(b)) }) {
		results = append(results, p.result([]byte(name), all[name]))
	}
	return results, t.lookUp(ctx, f, p.singles, measures, p.deferred)
}

// plan is how a Grouping is answered.
type plan struct {
	ranker
	keys, shown []Column
	sortBy      string
	// A measure that does not combine is deferred, unless it decides the order: it is read at the end,
	// and only for the groups returned that have a single row. The others are folded into cells.
	folded   []Column
	deferred []int // among shown
	singles  []lookup
}

func (p *plan) choose(sortBy string) error {
	wanted := func(c Column) bool { return strings.EqualFold(c.Name, cmp.Or(sortBy, "requests")) }
	order := slices.IndexFunc(p.shown, func(c Column) bool { return wanted(c) && c.Kind != Text })
	switch key := slices.IndexFunc(p.keys, wanted); {
	case order >= 0:
	case sortBy == "":
		order = slices.IndexFunc(p.shown, func(c Column) bool { return c.Total == parquetio.Sum && c.Combines() })
	case key >= 0:
		p.sortKey = key - p.each
	default:
		return Misusef("cannot sort by %q: it is neither a number shown nor a column grouped by", sortBy)
	}
	for i, c := range p.shown {
		if !c.Combines() && i != order {
			p.deferred = append(p.deferred, i)
			continue
		}
		if p.folded = append(p.folded, c); i == order {
			p.sortBy, p.sortCell = c.Name, len(p.folded)
		}
	}
	p.measures = measuresOf(p.folded)
	return nil
}

func (t *Table) total(ctx context.Context, f Filter, p *plan) (sections, error) {
	// A wrong guess that the keys are in order mostly shows in the first rows.
	if parts := t.Parts(f); len(parts) == 1 && parts[0].Size >= minShareBytes {
		if all, err := t.totalInOrder(ctx, f, p); !errors.Is(err, errUnordered) {
			return all, err
		}
	}
	return t.totalByHash(ctx, f, p)
}

// totalByHash ranks every key in one pass if it can, and otherwise halves the keys of a pass until they fit.
func (t *Table) totalByHash(ctx context.Context, f Filter, p *plan) (sections, error) {
	all := sections{}
	for next := (pass{maphash.MakeSeed(), 0, keyShares, t.groupBytes}); next.first < keyShares; {
		a := newAggregate(next, p.measures)
		err := t.scanParallel(ctx, f, p.workers, slices.Concat(p.keys, p.folded), a.add)
		if err == nil {
			p.rank(all, a)
		}
		a.memory.release()
		switch shares := next.end - next.first; {
		case err == nil:
			next.first, next.end = next.end, next.end+shares
		case errors.Is(err, errFull):
			next.end -= shares / 2
		default:
			return nil, err
		}
	}
	return all, nil
}

func (p *plan) result(name []byte, s *section) *Groups {
	result := &Groups{By: p.keys[p.each:], Measures: p.shown, SortBy: p.sortBy, Distinct: s.distinct, Top: make([]Group, len(s.best))}
	for i, c := range s.best {
		result.Top[i] = p.group(decodeKey(c.key, result.By), c.cells)
	}
	result.Total = p.group(decodeKey(name, p.keys[:p.each]), s.totals)
	return result
}

func (p *plan) group(key []Value, cells []int64) Group {
	g := Group{Key: key, Rows: cells[0], Values: make([]Value, len(p.shown))}
	if tally := cells[0]; tally < 0 {
		if g.Rows = 1; len(p.deferred) > 0 {
			p.singles = append(p.singles, lookup{place(^tally), g.Values})
		}
	}
	for i, c := range p.shown {
		g.Values[i] = nullOf(c)
		if slices.Contains(p.deferred, i) {
			continue
		}
		if cells = cells[1:]; cells[0] != nullCell {
			g.Values[i] = numberOf(c, cells[0])
		}
	}
	return g
}
