package query

import (
	"hash/maphash"
	"slices"
	"sync"
)

const (
	usualKeyBytes = 64
	// runsAhead is about how many runs are added in the time of a cache miss.
	runsAhead = 10
)

// run is neighbouring rows of a batch that have one key. Tables are stored sorted, so runs are often long.
type run struct {
	hash  uint32
	index int32 // among the batch's runs
}

// feeder is one worker's room for totalling a batch's runs, which it does before it takes any lock.
type feeder struct {
	starts  []uint8 // 1 for each row that starts a run
	firsts  []int32 // each run's first row, and then the number of rows
	keys    []byte
	keyEnds []int // after a 0
	cells   []int64
	stride  int // cells a run
	runs    [shardCount][]run
}

var idleFeeders = sync.Pool{New: func() any { return new(feeder) }}

// read totals the runs of a batch of the key columns and then the measures.
func (f *feeder) read(batch *Batch, measures measures) {
	f.findRuns(batch.Vectors[:len(batch.Vectors)-len(measures)], batch.Rows)
	f.totalRuns(batch, measures)
}

func (f *feeder) findRuns(keys []*Vector, rows int) {
	f.starts = resized(f.starts, rows)
	clear(f.starts)
	f.starts[0] = 1
	for _, v := range keys {
		markChanges(f.starts, v.Ints)
		markChanges(f.starts, v.Floats)
		markChanges(f.starts, v.Texts)
		markChanges(f.starts, v.Nulls)
	}
	firsts, runs := resized(f.firsts, rows+1), 0
	for row, start := range f.starts {
		firsts[runs] = int32(row)
		runs += int(start)
	}
	firsts[runs] = int32(rows)
	f.firsts = firsts[:runs+1]

	buffer, ends := slices.Grow(f.keys[:0], runs*usualKeyBytes), resized(f.keyEnds, runs+1)
	ends[0] = 0
	for i, row := range firsts[:runs] {
		buffer = appendKey(buffer, keys, int(row))
		ends[i+1] = len(buffer)
	}
	f.keys, f.keyEnds = buffer, ends
}

func markChanges[T comparable](starts []uint8, values []T) {
	for i := 1; i < len(values); i++ {
		starts[i] |= uint8(oneIf(values[i] != values[i-1]))
	}
}

func (f *feeder) totalRuns(batch *Batch, measures measures) {
	stride, runs := 1+len(measures), len(f.firsts)-1
	f.cells, f.stride = resized(f.cells, runs*stride), stride
	for i, first := range f.firsts[:runs] {
		rows := int64(f.firsts[i+1] - first)
		single := -int64(oneIf(rows == 1))
		f.cells[i*stride] = rows&^single | ^int64(batch.place(first))&single
	}
	for i, v := range batch.Vectors[len(batch.Vectors)-len(measures):] {
		measures[i].fold(f.cells[1+i:], stride, f.starts, v)
	}
}

func (f *feeder) count() int32 { return int32(len(f.firsts) - 1) }

func (f *feeder) cellsOf(run int32) []int64 { return f.cells[int(run)*f.stride:][:f.stride] }

func (f *feeder) key(run int32) []byte { return f.keys[f.keyEnds[run]:f.keyEnds[run+1]] }

// dealRuns gives each run of the pass to its shard.
func (f *feeder) dealRuns(p pass) {
	for i := range f.count() {
		hash := maphash.Bytes(p.seed, f.key(i))
		if share := hash >> shardBits % keyShares; p.first <= share && share < p.end {
			runs := &f.runs[hash%shardCount]
			*runs = append(*runs, run{uint32(hash >> 32), i})
		}
	}
}

func (f *feeder) addRuns(s *shard, runs []run, measures measures) {
	s.reserve(len(runs))
	for i := -2 * runsAhead; i < len(runs); i++ {
		s.expect(runs[min(i+2*runsAhead, len(runs)-1)].hash, runs[max(min(i+runsAhead, len(runs)-1), 0)].hash)
		if i < 0 {
			continue
		}
		r := runs[i]
		from := f.cellsOf(r.index)
		if cells, added := s.find(f.key(r.index), r.hash); added {
			copy(cells, from)
		} else {
			measures.merge(cells, from)
		}
	}
}
