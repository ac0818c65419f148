package query

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"logmill/internal/mapreduce"
)

const (
	defaultMemory = 512 << 20
	// leastMemory is what the smallest query is given.
	leastMemory = 2 << 20
	// smallQuery is the most memory that a small query needs. A second worker would cost it more than it saves.
	smallQuery = 12 << 20
	// everything asks for all of a budget.
	everything = math.MaxInt64
	// streamingShare is the part of the budget that is set aside for streams. Those wait for their readers, and so
	// must not hold up other queries.
	streamingShare = 4
)

// budget is the memory that queries take turns with.
type budget struct {
	mapreduce.Limits
	free *semaphore.Weighted
	// A query that needs no more than small takes its turn with one of the idle shuffles, of which each worker has one.
	// They keep their memory, since fresh memory would be most of such a query's cost.
	small int64
	idle  chan *mapreduce.Shuffle
}

var forTotals, forStreams atomic.Pointer[budget]

func init() { SetLimits(mapreduce.Limits{Memory: defaultMemory}) }

// SetLimits bounds all the queries of this process together. One that needs more memory spills to disk, and
// one that finds too little free waits for its turn. Limits without Workers use every core.
func SetLimits(limits mapreduce.Limits) {
	limits.Workers = cmp.Or(limits.Workers, runtime.GOMAXPROCS(0))
	with := func(memory int64) *budget {
		b := &budget{Limits: limits}
		b.Memory = max(memory, leastMemory)
		b.small, b.idle = min(smallQuery, b.Memory/int64(8*b.Workers)), make(chan *mapreduce.Shuffle, b.Workers)
		b.Memory -= b.small * int64(b.Workers)
		b.free = semaphore.NewWeighted(b.Memory)
		for range b.Workers {
			b.idle <- mapreduce.NewShuffle(b.TempDir)
		}
		return b
	}
	forTotals.Store(with(limits.Memory - limits.Memory/streamingShare))
	forStreams.Store(with(limits.Memory / streamingShare))
}

// grant is one query's part of a budget.
type grant struct {
	mapreduce.Limits
	release func()
}

// take waits until some memory is free, or all that there is.
func (b *budget) take(ctx context.Context, memory int64) (grant, error) {
	g := grant{Limits: b.Limits}
	memory = min(max(memory, leastMemory), b.Memory)
	g.Memory, g.release = memory, func() { b.free.Release(memory) }
	return g, b.free.Acquire(ctx, memory)
}

// workersWith returns how many workers fit if each holds some memory on the Go heap, which is about the budget's size.
func (b *budget) workersWith(memory int64) int { return int(max(b.Memory/memory, 1)) }
