package query

import (
	"context"
	"slices"

	"logmill/internal/mapreduce"
)

// memoryPerStoredByte is about the most memory that totalling takes for each byte of a table's files.
const memoryPerStoredByte = 24

// storedFeed returns the feed of a table in Parquet files, which reads them once for each plan.
func (t *Table) storedFeed(f Filter, plans []*plan) (feed, error) {
	var size int64
	for _, part := range t.Parts(f) {
		size += part.Size
	}
	return feed{memory: size * memoryPerStoredByte * int64(len(plans)), emit: func(ctx context.Context, to *sink) error {
		for _, p := range plans {
			err := t.scanParallel(ctx, f, p, len(to.emitters), func(worker int) func(*Batch) error {
				return (&feeder{plan: p, put: func(key mapreduce.Key, cells []int64) error {
					out, err := to.emitter(worker)
					if err == nil {
						copy(p.aggregate.Emit(out, p.group, key), cells)
					}
					return err
				}}).add
			})
			if err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// feeder turns one worker's batches into keys and cells. Tables are stored sorted, so it totals each run of rows that have one key.
type feeder struct {
	*plan
	put func(key mapreduce.Key, cells []int64) error // it must not keep them

	starts []bool // of each row, whether it starts a run
	key    mapreduce.Key
	cells  []int64
}

// add takes a batch of the key columns and then the measures.
func (f *feeder) add(batch *Batch) error {
	f.key, f.cells = slices.Grow(f.key, 1<<10), resized(f.cells, 1+len(f.folded))
	keys, measures := batch.Vectors[:len(f.keys)], batch.Vectors[len(f.keys):]
	f.starts = resized(f.starts, batch.Rows)
	clear(f.starts)
	for _, v := range keys {
		markChanges(f.starts, v.Ints)
		markChanges(f.starts, v.Floats)
		markChanges(f.starts, v.Texts)
		markChanges(f.starts, v.Nulls)
	}
	for first, end := 0, 1; first < batch.Rows; first, end = end, end+1 {
		for end < batch.Rows && !f.starts[end] {
			end++
		}
		f.totalRun(batch, measures, first, end)
		if err := f.put(appendRow(f.key, keys, first), f.cells); err != nil {
			return err
		}
	}
	return nil
}

func (f *feeder) totalRun(batch *Batch, measures []*Vector, first, end int) {
	cells := f.cells
	cells[0] = int64(end - first)
	if end-first == 1 {
		cells[0] = ^int64(batch.place(first))
	}
	for i, v := range measures {
		cell := v.cell(first)
		for row := first + 1; row < end; row++ {
			cell = f.rules[i].combine(cell, v.cell(row))
		}
		cells[1+i] = cell
	}
}

func markChanges[T comparable](starts []bool, values []T) {
	for i := 1; i < len(values); i++ {
		starts[i] = starts[i] || values[i] != values[i-1]
	}
}
