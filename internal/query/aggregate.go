package query

import (
	"errors"
	"hash/maphash"
	"sync"
)

const (
	shardBits  = 4
	shardCount = 1 << shardBits
	// keyShares is how many shares the keys fall into, by hash. A pass over a table totals as many as fit in memory.
	keyShares = 1 << 10
)

var errFull = errors.New("the keys do not fit in memory")

// pass is the shares of the keys from first up to end, and the memory in which to total them.
type pass struct {
	seed       maphash.Seed // random, so that keys from a log cannot be made to collide
	first, end uint64
	maxBytes   int
}

// aggregate totals the rows of a pass by key. Workers share it, a shard at a time, so that nothing is left to merge.
type aggregate struct {
	pass
	measures measures
	memory   arena
	shards   [shardCount]shard
}

type shard struct {
	sync.Mutex
	keyTable
	_ [64]byte // keeps neighbours off each other's cache line
}

func newAggregate(p pass, measures measures) *aggregate {
	a := &aggregate{pass: p, measures: measures}
	for i := range a.shards {
		a.shards[i].keyTable = keyTable{memory: &a.memory, cells: 1 + len(measures)}
	}
	return a
}

// add takes a batch of the key columns and then the measures. It is safe for concurrent use.
func (a *aggregate) add(batch *Batch) error {
	f := idleFeeders.Get().(*feeder)
	defer idleFeeders.Put(f)
	f.read(batch, a.measures)
	f.dealRuns(a.pass)
	for waiting := range 2 { // first the shards that are free, then those that were not
		for i := range a.shards {
			s := &a.shards[i]
			switch {
			case len(f.runs[i]) == 0:
				continue
			case waiting == 1:
				s.Lock()
			case !s.TryLock():
				continue
			}
			f.addRuns(s, f.runs[i], a.measures)
			s.Unlock()
			f.runs[i] = f.runs[i][:0]
		}
	}
	if a.end-a.first > 1 && a.memory.bytes() > a.maxBytes {
		return errFull
	}
	return nil
}
