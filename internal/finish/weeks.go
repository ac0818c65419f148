// Package finish turns aggregates into a folder's tables, and tables into its statistics and report.
//
// A week is Finish of its stored state merged with what its kept requests give. That one rule covers format 1,
// expired requests and folders that keep none.
package finish

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"logmill/internal/dataset"
	"logmill/internal/derive"
	"logmill/internal/mapreduce"
	"logmill/internal/task"
	"logmill/jobs"
)

// Weeks finishes units.
type Weeks struct {
	Tx       *dataset.Tx
	Settings *jobs.Settings
	Limits   mapreduce.Limits
	// Lasting is output that joins the stored state. Passing is seen only by this Finish, as is Derived, whose sites
	// have today's names.
	Lasting, Passing, Derived []*mapreduce.Shuffle
	// SiteOf returns today's name of a site in the state, which keeps the name that it has. A certain one is no stray.
	SiteOf func(stored string) (site string, certain bool)
	// Edit, if set, changes the keys of the stored state for good, as in [mapreduce.Reduction.Rekey].
	Edit func(aggregate string, key mapreduce.Key) mapreduce.Key
}

// NewWeeks returns the Weeks of a change, without any output to finish yet.
func NewWeeks(env *task.Env, edit func(aggregate string, key mapreduce.Key) mapreduce.Key) *Weeks {
	return &Weeks{Tx: env.Tx, Settings: env.Rules.Jobs, Limits: env.Limits, SiteOf: env.Rules.SiteOfStored, Edit: edit}
}

// Here derives segments and finishes units on this machine. A week that is given to [derive.Batch.Whole] is finished
// at once, while its aggregates are in memory. The caller closes what is returned, to free the memory of the rest.
func (w *Weeks) Here(ctx context.Context, env *task.Env, units []Unit, stale derive.Batch) (*mapreduce.Shuffle, error) {
	var finished sync.Map // of weeks
	stale.Whole = func(ctx context.Context, week jobs.Date, output *mapreduce.Shuffle) error {
		alone := *w
		alone.Derived = []*mapreduce.Shuffle{output}
		finished.Store(week, true)
		return alone.finishOn(ctx, 1, slices.DeleteFunc(slices.Clone(units), func(u Unit) bool { return u.Week != week }))
	}
	rest, err := stale.Map(ctx, env)
	if err != nil {
		return nil, err
	}
	isFinished := func(week jobs.Date) bool {
		_, done := finished.Load(week)
		return done
	}
	for _, bucket := range rest.Buckets() {
		if isFinished(jobs.Date(bucket.Group)) {
			rest.Close()
			return nil, fmt.Errorf("the aggregate %s is emitted to another week than its request's", bucket.Shape.Name())
		}
	}
	w.Derived = []*mapreduce.Shuffle{rest}
	if err := w.Finish(ctx, slices.DeleteFunc(units, func(u Unit) bool { return isFinished(u.Week) })); err != nil {
		rest.Close()
		return nil, err
	}
	return rest, nil
}

// Finish rewrites the units' tables, and the state of those that have lasting output.
func (w *Weeks) Finish(ctx context.Context, units []Unit) error {
	return w.finishOn(ctx, w.Limits.Workers, units)
}

func (w *Weeks) finishOn(ctx context.Context, atOnce int, units []Unit) error {
	sizes, renamesOf := map[Unit]int64{}, map[jobs.Date]func() (*renames, error){}
	for _, u := range units {
		renamesOf[u.Week] = sync.OnceValues(func() (*renames, error) { return w.renamesOf(ctx, u.Week) })
		sizes[u] = w.Tx.Base().Files[u.stateName()].Size + sizeIn(w.Lasting, u) + sizeIn(w.Derived, u)
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(atOnce)
	// So that no worker is left alone with a long one at the end.
	largestFirst := func(a, b Unit) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a.Job.Name, b.Job.Name), int(a.Week-b.Week))
	}
	for _, u := range slices.SortedFunc(maps.Keys(sizes), largestFirst) {
		workers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			renames, err := renamesOf[u.Week]()
			if err != nil {
				return err
			}
			return w.finishUnit(ctx, u, renames)
		})
	}
	return workers.Wait()
}

func sizeIn(shuffles []*mapreduce.Shuffle, u Unit) (size int64) {
	for _, shuffle := range shuffles {
		for _, aggregate := range u.Job.Aggregates {
			size += shuffle.Size(mapreduce.Bucket{Shape: aggregate.Untyped(), Group: mapreduce.Group(u.Week)})
		}
	}
	return size
}

func (w *Weeks) finishUnit(ctx context.Context, u Unit, renames *renames) error {
	stored, err := w.stored(ctx, u)
	if err != nil {
		return err
	}
	from := mapreduce.Sources{Fresh: w.Lasting, Stored: stored, Provisional: w.Passing}
	changes := sizeIn(w.Lasting, u) > 0
	if w.Edit != nil && stored != nil {
		edited, err := w.rekeyed(ctx, u, mapreduce.Sources{Stored: stored}, false, w.Edit)
		if err != nil {
			return err
		}
		defer edited.Close()
		from.Fresh, from.Stored, changes = append(slices.Clip(from.Fresh), edited), nil, true
	}
	if renames.needed && !u.Job.OfRuns {
		renamed, err := w.rekeyed(ctx, u, from, changes, renames.edit())
		if err != nil {
			return err
		}
		defer renamed.Close()
		from, changes = mapreduce.Sources{Provisional: []*mapreduce.Shuffle{renamed}}, false
	}
	from.Provisional = slices.Concat(from.Provisional, w.Derived)
	return w.writeTables(ctx, u, from, changes)
}

// stored returns what opens a unit's state, or nil if it has none.
func (w *Weeks) stored(ctx context.Context, u Unit) (func() (io.ReadCloser, error), error) {
	base, name := w.Tx.Base(), u.stateName()
	if !base.Has(name) {
		return nil, nil
	}
	// It is checked before any of it reaches a job.
	return func() (io.ReadCloser, error) { return base.Read(ctx, name) }, base.Verify(ctx, name)
}

// reduce has read go through a unit's entries, and stages them as its state if that changes.
func (w *Weeks) reduce(ctx context.Context, u Unit, from mapreduce.Sources, changes bool, read func(*mapreduce.Reduction) error) error {
	if !changes {
		return mapreduce.Reduce(ctx, u.Job.Aggregates, mapreduce.Group(u.Week), from, nil, read)
	}
	return w.Tx.Write(ctx, u.stateName(), func(state io.Writer) error {
		return mapreduce.Reduce(ctx, u.Job.Aggregates, mapreduce.Group(u.Week), from, state, read)
	})
}

func (w *Weeks) rekeyed(ctx context.Context, u Unit, from mapreduce.Sources, changes bool, edit func(string, mapreduce.Key) mapreduce.Key) (*mapreduce.Shuffle, error) {
	return mapreduce.Collect(w.Limits.Memory/int64(4*w.Limits.Workers), w.Limits.TempDir, func(out *mapreduce.Emitter) error {
		return w.reduce(ctx, u, from, changes, func(in *mapreduce.Reduction) error {
			in.Rekey(out, mapreduce.Group(u.Week), edit)
			return nil
		})
	})
}

func (w *Weeks) writeTables(ctx context.Context, u Unit, from mapreduce.Sources, changes bool) error {
	empty := slices.Clone(u.Job.Tables)
	create := func(table jobs.AnyTable) io.WriteCloser {
		empty = slices.DeleteFunc(empty, func(t jobs.AnyTable) bool { return t == table })
		return w.Tx.Create(ctx, dataset.PartName(table.Name(), u.Week.String()))
	}
	err := w.reduce(ctx, u, from, changes, func(in *mapreduce.Reduction) error { return u.Job.FinishWeek(u.Week, in, w.Settings, create) })
	for _, table := range empty { // its rows may have gone
		if name := dataset.PartName(table.Name(), u.Week.String()); err == nil && w.Tx.Base().Has(name) {
			err = w.Tx.Write(ctx, name, table.WriteEmpty)
		}
	}
	return err
}

// Schemas gives each of the jobs' tables that has no file an empty one, so that a glob over it works. With renew it
// also writes those again that are there, as their columns may be out of date.
func Schemas(ctx context.Context, tx *dataset.Tx, of []*jobs.Job, renew bool) error {
	present := tx.Snapshot().Tables()
	for _, job := range of {
		for _, table := range job.Tables {
			name := dataset.PartName(table.Name(), dataset.Whole)
			if slices.Contains(present, table.Name()) && (!renew || !tx.Base().Has(name)) {
				continue
			}
			if err := tx.Write(ctx, name, table.WriteEmpty); err != nil {
				return err
			}
		}
	}
	return nil
}
