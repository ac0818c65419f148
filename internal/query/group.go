package query

import (
	"context"
	"errors"
	"slices"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

// Grouping asks for exact totals by key.
type Grouping struct {
	By       []string // the key; with none there is one group
	Measures []string // nil: the table's usual ones that are not in the key. Fewer are faster.
	// SortBy is a measure, largest first, or a column of By, smallest first; ties go by key.
	// The default is requests, else the first measure that is a sum, else the key.
	SortBy  string
	Reverse bool // turns SortBy's order round
	Top     int  // how many groups to return; 0 for all
	Offset  int  // how many to pass over first

	Only Filter // narrows the query's filter for this grouping alone
	// Having, if set, keeps the groups whose measures it accepts. The others still count in the Total.
	// It must not keep the slice, or go by a percentile, which may not be known yet.
	Having func(measures []Value) bool

	withoutPercentiles bool // leaves them null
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
	Rows   int64 // how many of the table's rows were added up
}

// Group totals the rows that f chooses.
func (t *Table) Group(ctx context.Context, f Filter, g Grouping) (*Groups, error) {
	all, err := t.GroupAll(ctx, f, g)
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// GroupAll answers several groupings. The requests are read once for all of them.
func (t *Table) GroupAll(ctx context.Context, f Filter, groupings ...Grouping) ([]*Groups, error) {
	if t.store != nil {
		return t.groupRequests(ctx, f, groupings)
	}
	return t.answer(ctx, f, nil, groupings)
}

// GroupEach answers g for each distinct value of the columns in each, in their order, in one pass:
// the top clients of every status, say.
func (t *Table) GroupEach(ctx context.Context, f Filter, each []string, g Grouping) ([]*Groups, error) {
	if t.store == nil && len(each) > 0 && g.Having == nil && len(t.Parts(f)) == 1 {
		if answers, err := t.groupSorted(ctx, f, each, g, forTotals.Load().Workers); !errors.Is(err, errUnsorted) {
			return answers, err
		}
	}
	return t.answer(ctx, f, each, []Grouping{g})
}

// answer returns the groupings' sections in turn. Without columns in each, a grouping has just one.
func (t *Table) answer(ctx context.Context, f Filter, each []string, groupings []Grouping) ([]*Groups, error) {
	t = t.pinned()
	plans := make([]*plan, len(groupings))
	for i, g := range groupings {
		var err error
		if plans[i], err = t.plan(each, g, i); err != nil {
			return nil, err
		}
	}
	answers := make([][]*Groups, len(plans))
	err := t.total(ctx, f, plans, func(totals *sink) error {
		return inParallel(ctx, totals.Workers, len(plans), func(ctx context.Context, _, i int) (err error) {
			answers[i], err = plans[i].rank(ctx, totals.Shuffle, func() keeper { return plans[i].newLeaders() })
			return err
		})
	})
	for _, p := range plans {
		if err == nil {
			err = t.lookUp(ctx, f, p)
		}
	}
	if err != nil {
		return nil, err
	}
	return slices.Concat(answers...), nil
}

// feed is a table's side of totalling: it emits each plan's keys and cells.
type feed struct {
	memory       int64 // the most that the engine could use
	workerMemory int64 // what each worker needs besides, if that is much
	emit         func(context.Context, *sink) error
}

// total feeds the chosen rows to the engine, within the budget, and has read take the result.
func (t *Table) total(ctx context.Context, f Filter, plans []*plan, read func(*sink) error) error {
	newFeed := t.storedFeed
	if t.store != nil {
		newFeed = t.requestsFeed
	}
	from, err := newFeed(f, plans)
	if err != nil {
		return err
	}
	within := forTotals.Load()
	if from.memory > within.small || !hdfsio.IsLocal(t.snapshot.Dir()) { // a remote store's calls are worth overlapping
		return from.run(ctx, within, read)
	}
	shuffle := <-within.idle
	defer func() {
		shuffle.Reset()
		within.idle <- shuffle
	}()
	return from.runIn(ctx, shuffle, mapreduce.Limits{Workers: 1, Memory: max(within.small, leastMemory)}, read)
}

// run waits until the memory that the feed needs is free.
func (from feed) run(ctx context.Context, within *budget, read func(*sink) error) error {
	granted, err := within.take(ctx, from.memory)
	if err != nil {
		return err
	}
	defer granted.release()
	if from.workerMemory > 0 {
		granted.Workers = min(granted.Workers, within.workersWith(from.workerMemory))
	}
	shuffle := mapreduce.NewShuffle(granted.TempDir)
	defer shuffle.Close()
	return from.runIn(ctx, shuffle, granted.Limits, read)
}

func (from feed) runIn(ctx context.Context, shuffle *mapreduce.Shuffle, limits mapreduce.Limits, read func(*sink) error) error {
	to := &sink{limits, shuffle, make([]*mapreduce.Emitter, limits.Workers)}
	if err := from.emit(ctx, to); err != nil {
		return err
	}
	used := slices.DeleteFunc(to.emitters, func(out *mapreduce.Emitter) bool { return out == nil })
	if err := inParallel(ctx, len(used), len(used), func(_ context.Context, _, i int) error { return used[i].Close() }); err != nil {
		return err
	}
	return read(to)
}

// sink is where a query's workers emit.
type sink struct {
	mapreduce.Limits
	*mapreduce.Shuffle
	emitters []*mapreduce.Emitter
}

// emitter returns a worker's own emitter, which is made when first needed.
func (s *sink) emitter(worker int) (out *mapreduce.Emitter, err error) {
	if s.emitters[worker] == nil {
		s.emitters[worker], err = s.NewEmitter(s.Memory / int64(s.Workers))
	}
	return s.emitters[worker], err
}
