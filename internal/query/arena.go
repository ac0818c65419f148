package query

import "sync"

const (
	// heapWords is how much an arena takes from the heap before a slab is worth its cost.
	heapWords = 16 << 10
	slabWords = 2 << 20
)

// arena hands out zeroed memory that is all given back at once. Most of what a large total would cost on the
// heap is page faults and TLB misses, which slabs of huge pages spare it. It is safe for concurrent use.
type arena struct {
	mutex    sync.Mutex
	taken    int // words
	rest     []int64
	releases []func()
}

func (a *arena) take(words int) []int64 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.taken += words; a.taken <= heapWords {
		return make([]int64, words)
	}
	if words > len(a.rest) {
		slab, release := newSlab(max(words, slabWords))
		a.rest, a.releases = slab, append(a.releases, release)
	}
	taken := a.rest[:words:words]
	a.rest = a.rest[words:]
	return taken
}

func (a *arena) bytes() int {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.taken * wordBytes
}

// release ends the life of everything taken.
func (a *arena) release() {
	for _, release := range a.releases {
		release()
	}
}

func heapSlab(words int) (slab []int64, release func()) { return make([]int64, words), func() {} }
