package report

import (
	"context"
	"errors"
	"slices"
	"sync"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

// A large table is read for the newest weeks that fit both limits, and always for one.
const (
	rowBudget  = 250_000
	weekBudget = 8
)

// folder reads tables for all sections at once. A read that fails gives no rows and leaves its error here.
type folder struct {
	Options
	ctx      context.Context
	snapshot *dataset.Snapshot

	mutex   sync.Mutex
	opened  map[string]func() *query.Table
	failure error
}

func newFolder(ctx context.Context, snapshot *dataset.Snapshot, o Options) *folder {
	return &folder{Options: o, ctx: ctx, snapshot: snapshot, opened: map[string]func() *query.Table{}}
}

func (f *folder) fail(err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.failure == nil && !errors.Is(err, query.ErrNoTable) {
		f.failure = err
	}
}

func (f *folder) err() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.failure
}

// whole returns a table for all the chosen period.
func (f *folder) whole(name string) source {
	f.mutex.Lock()
	open := f.opened[name]
	if open == nil {
		open = sync.OnceValue(func() *query.Table {
			table, err := query.Open(f.ctx, f.snapshot, name)
			f.fail(err)
			return table
		})
		f.opened[name] = open
	}
	f.mutex.Unlock()
	s := source{folder: f, table: open()}
	if s.exists() {
		s.filter, s.ignored = s.table.Applicable(f.Filter)
	}
	return s
}

// recent returns a table for the newest weeks that fit the budgets.
func (f *folder) recent(name string) source {
	s := f.whole(name)
	if !s.exists() || f.AllWeeks {
		return s
	}
	parts := slices.DeleteFunc(s.table.Parts(s.filter), func(p dataset.Part) bool { return p.Name == dataset.Whole })
	first := max(0, len(parts)-weekBudget)
	var size, rows int64
	for _, part := range parts[first:] {
		size += part.Size
	}
	// No row takes less than a byte or so, which saves opening small files to count them.
	for i := len(parts) - 1; size > rowBudget && i >= first; i-- {
		if rows += f.countRows(parts[i]); rows > rowBudget {
			first = min(i+1, len(parts)-1)
			break
		}
	}
	if first > 0 {
		week, _ := parts[first].Week()
		s.table, s.since = s.table.Only(parts[first:]...), &week
	}
	return s
}

func (f *folder) countRows(part dataset.Part) int64 {
	file, err := f.snapshot.OpenPart(f.ctx, part)
	if err != nil {
		f.fail(err)
		return 0
	}
	defer file.Close()
	return file.NumRows()
}
