package requests

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"logmill/internal/civil"
	"logmill/internal/mapreduce"
)

// Each calls step for each item, on all the workers. A worker's calls share its Reader.
func Each[Item any](ctx context.Context, workers int, items []Item, step func(context.Context, *Reader, Item) error) error {
	next := make(chan Item, len(items))
	for _, item := range items {
		next <- item
	}
	close(next)
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, len(items)) {
		group.Go(func() (err error) {
			var reader Reader
			for item := range next {
				err = ctx.Err()
				if err == nil {
					err = step(ctx, &reader, item)
				}
				if err != nil {
					break
				}
			}
			return err
		})
	}
	return group.Wait()
}

// DayWork is what a worker has for one day. Its memory passes to the next day.
type DayWork struct {
	Date   civil.Date
	Reader *Reader
	// Gathered is empty until Gather is called.
	Gathered *mapreduce.Shuffle

	workers int
	memory  int64 // of each
}

// EachDay is Each for the Store's workers. The days of a last round that is not full wait for the others, and then share
// the workers.
func (s *Store) EachDay(ctx context.Context, dates []civil.Date, step func(context.Context, *DayWork) error) error {
	workers := s.Limits.Workers
	shuffles := make(chan *mapreduce.Shuffle, workers)
	for range workers {
		shuffle := mapreduce.NewShuffle(s.Limits.TempDir)
		defer shuffle.Close()
		shuffles <- shuffle
	}
	full := len(dates) - len(dates)%workers
	for _, days := range [][]civil.Date{dates[:full], dates[full:]} {
		err := Each(ctx, workers, days, func(ctx context.Context, r *Reader, date civil.Date) error {
			work := &DayWork{Date: date, Reader: r, Gathered: <-shuffles, workers: max(workers/len(days), 1), memory: s.Share() / 2}
			err := step(ctx, work)
			work.Gathered.Reset()
			shuffles <- work.Gathered
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Gather has the day's workers call emit with each segment's place, from 0 up to segments.
func (w *DayWork) Gather(ctx context.Context, segments int, emit func(_ context.Context, _ *Reader, place int, _ *mapreduce.Emitter) error) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for worker := range min(w.workers, segments) {
		reader := w.Reader
		if worker > 0 {
			reader = new(Reader)
		}
		group.Go(func() error {
			out, err := w.Gathered.NewEmitter(w.memory)
			if err != nil {
				return err
			}
			for place := int(taken.Add(1) - 1); place < segments && err == nil; place = int(taken.Add(1) - 1) {
				err = emit(ctx, reader, place, out)
			}
			return cmp.Or(err, out.Close())
		})
	}
	return group.Wait()
}
