package query

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// keysPerRanker is how many keys are worth another goroutine.
const keysPerRanker = 8 << 10

// ranker picks the first groups of each section.
type ranker struct {
	workers   int
	measures  measures
	each, top int // the leading key columns that name a section, and how many groups it keeps
	sortCell  int // or 0
	sortKey   int // the column after the section's that ties go by first
}

// candidate is a group that may be among the first.
type candidate struct {
	score int64
	key   []byte // without the section's columns
	cells []int64
}

type section struct {
	best     []candidate
	cutoff   *candidate // once best has been cut to the top, the last one kept
	distinct int
	totals   []int64 // cells
}

// sections holds each section by its key.
type sections map[string]*section

// rank adds a finished aggregate's groups to all, which keeps none of its memory.
func (r *ranker) rank(all sections, a *aggregate) {
	keys := 0
	for i := range a.shards {
		keys += a.shards[i].count
	}
	found := make([]sections, min(r.workers, shardCount, 1+keys/keysPerRanker))
	var next atomic.Int32
	work := func(worker int) {
		found[worker] = sections{}
		for i := next.Add(1) - 1; i < shardCount; i = next.Add(1) - 1 {
			r.rankShard(found[worker], &a.shards[i])
		}
		for _, s := range found[worker] {
			r.cut(s)
			s.detach()
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < len(found); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	for _, some := range found {
		for name, s := range some {
			r.join(all, name, s)
		}
	}
}

// sectionOf returns the start of a key that names its section. No section's name starts with another's.
func (r *ranker) sectionOf(key []byte) []byte { return key[:len(key)-len(skipColumns(key, r.each))] }

func (r *ranker) rankShard(into sections, from *shard) {
	var s *section
	var name []byte
	for key, cells := range from.entries() {
		if s == nil || len(name) > 0 && !bytes.HasPrefix(key, name) {
			name = r.sectionOf(key)
			if s = into[string(name)]; s == nil {
				s = &section{}
				into[string(name)] = s
			}
		}
		r.count(s, key[len(name):], cells)
	}
}

// count adds a finished group to a section, and reports whether that holds on to key and cells.
func (r *ranker) count(s *section, key []byte, cells []int64) bool {
	if s.distinct++; s.distinct == 1 {
		s.totals = slices.Clone(cells)
	} else {
		r.measures.merge(s.totals, cells)
	}
	c := candidate{key: key, cells: cells}
	if r.sortCell > 0 {
		c.score = cells[r.sortCell]
	}
	if s.cutoff != nil && (c.score < s.cutoff.score || r.compare(c, *s.cutoff) > 0) {
		return false
	}
	if s.best = append(s.best, c); r.top > 0 && len(s.best)/2 >= r.top {
		r.cut(s)
		s.cutoff = &s.best[r.top-1]
	}
	return true
}

func (r *ranker) compare(a, b candidate) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	if r.sortKey > 0 {
		if order := compareKeys(skipColumns(a.key, r.sortKey), skipColumns(b.key, r.sortKey)); order != 0 {
			return order
		}
	}
	return compareKeys(a.key, b.key)
}

// cut sorts a section's candidates and keeps the top.
func (r *ranker) cut(s *section) {
	slices.SortFunc(s.best, r.compare)
	if r.top > 0 {
		s.best = s.best[:min(r.top, len(s.best))]
	}
}

// detach copies the candidates out of their aggregate.
func (s *section) detach() {
	for i, c := range s.best {
		s.best[i].key, s.best[i].cells = bytes.Clone(c.key), slices.Clone(c.cells)
	}
}

// join adds some of a section's groups to all, where they are left in order.
func (r *ranker) join(all sections, name string, s *section) {
	if s.distinct == 0 {
		return
	}
	if earlier := all[name]; earlier != nil {
		s.best, s.distinct = append(s.best, earlier.best...), s.distinct+earlier.distinct
		r.measures.merge(s.totals, earlier.totals)
	}
	r.cut(s)
	all[name] = s
}
