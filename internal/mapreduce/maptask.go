package mapreduce

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Limits are the resources of one process.
type Limits struct {
	Workers int    // 0 is one for each core
	Memory  int64  // bytes, for all workers together; 0 is 512 MiB
	TempDir string // for spills; "" is the system's
	// SplitSize cuts the input finer than there are workers. Zero gives each worker one long stretch, in
	// which keys repeat most.
	SplitSize int64
}

const (
	minSplitSize  = 1 << 20
	defaultMemory = 512 << 20
)

// MapTask maps and combines work on this machine. It is the whole map side of every runner.
func MapTask(ctx context.Context, work Work, limits Limits) (*Shuffle, error) {
	limits.Workers, limits.Memory = cmp.Or(limits.Workers, runtime.GOMAXPROCS(0)), cmp.Or(limits.Memory, defaultMemory)
	size := limits.SplitSize
	if size == 0 {
		var total int64
		for _, split := range work.Splits {
			total += split.Bytes
		}
		size = max(total/int64(limits.Workers)+1, minSplitSize)
	}
	queue := newSplitQueue(Divide(work.Splits, size), limits.Workers)
	shuffle := NewShuffle(limits.TempDir)
	if len(work.Splits) == 0 {
		return shuffle, nil
	}
	workers, ctx := errgroup.WithContext(ctx)
	for worker := range limits.Workers {
		workers.Go(func() error {
			return mapWorker(ctx, work, shuffle, limits.Memory/int64(limits.Workers), func() *openSplit { return queue.next(worker) })
		})
	}
	err := workers.Wait()
	if err == nil {
		err = checkListed(shuffle, work.Program.Aggregates())
	}
	if err != nil {
		shuffle.Close()
		return nil, err
	}
	return shuffle, nil
}

// checkListed refuses output that nothing would reduce.
func checkListed(output *Shuffle, listed []AnyAggregate) error {
	for _, bucket := range output.Buckets() {
		if !slices.ContainsFunc(listed, func(a AnyAggregate) bool { return a.Untyped() == bucket.Shape }) {
			return fmt.Errorf("the aggregate %s is emitted to, but is not listed in Aggregates", bucket.Shape.name)
		}
	}
	return nil
}

func mapWorker(ctx context.Context, work Work, shuffle *Shuffle, memory int64, next func() *openSplit) error {
	const mapperShare = 8
	out, err := shuffle.NewEmitter(memory - memory/mapperShare)
	if err != nil {
		return err
	}
	out.folder = work.Folder
	mapper, err := work.Program.NewMapper(ctx, out, memory/mapperShare)
	if err != nil {
		return err
	}
	var block Block
	for split := next(); split != nil && err == nil; split = next() {
		for more := true; more; {
			more, err = split.read(ctx, work.Program, &block, out, err)
			if more {
				err = mapper.Map(&block)
				if err == nil {
					err = out.Tick()
				}
				if work.Progress != nil {
					work.Progress.Add(block.Stored)
				}
			}
		}
	}
	if err != nil {
		return err
	}
	if err := mapper.Flush(); err != nil {
		return err
	}
	return out.Close()
}

// openSplit is a split that workers read in turns: one reads or decompresses while the others map.
type openSplit struct {
	Split
	mu     sync.Mutex
	source Source
	closed bool
}

// read fills block and returns true, or else sees to it that the split is closed. A worker that has
// failed passes its error, and gets it back.
func (s *openSplit) read(ctx context.Context, program Program, block *Block, out *Emitter, failure error) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure == nil {
		failure = ctx.Err()
	}
	if s.closed {
		return false, failure
	}
	if s.source == nil {
		s.source = program.Open(ctx, &s.Split)
	}
	block.Split = &s.Split
	if failure == nil && s.source.Next(block) {
		return true, nil
	}
	s.closed = true
	if err := s.source.Close(out); failure == nil {
		failure = err
	}
	s.source = nil
	return false, failure
}

// splitQueue gives each worker a stretch of neighbouring splits. A worker that runs out takes from the
// end of the longest other stretch, and last of all helps with splits that others are reading.
type splitQueue struct {
	mu        sync.Mutex
	stretches [][]Split
	current   []*openSplit
}

func newSplitQueue(splits []Split, workers int) *splitQueue {
	q := &splitQueue{current: make([]*openSplit, workers)}
	for worker := range workers {
		q.stretches = append(q.stretches, splits[worker*len(splits)/workers:(worker+1)*len(splits)/workers])
	}
	return q
}

// next returns a split for a worker that has finished its last, or nil if there is nothing left to do.
func (q *splitQueue) next(worker int) *openSplit {
	q.mu.Lock()
	defer q.mu.Unlock()
	finished := q.current[worker]
	for i, split := range q.current {
		if split == finished {
			q.current[i] = nil
		}
	}
	own := &q.stretches[worker]
	if len(*own) == 0 {
		longest := own
		for i := range q.stretches {
			if len(q.stretches[i]) > len(*longest) {
				longest = &q.stretches[i]
			}
		}
		half := len(*longest) / 2
		*longest, *own = (*longest)[:half], (*longest)[half:]
	}
	if len(*own) > 0 {
		q.current[worker], *own = &openSplit{Split: (*own)[0]}, (*own)[1:]
		return q.current[worker]
	}
	for _, split := range slices.Concat(q.current[worker:], q.current[:worker]) {
		if split != nil {
			q.current[worker] = split
			break
		}
	}
	return q.current[worker]
}
