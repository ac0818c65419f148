package jobs

import (
	"cmp"
	"slices"
)

// rowsByKey holds rows that several aggregates add to. Sorted entries ask for the same one again and again.
type rowsByKey[Key comparable, Row any] struct {
	rows    map[Key]*Row
	lastKey Key
	lastRow *Row
}

// get returns the key's row, which is zero at first.
func (r *rowsByKey[Key, Row]) get(key Key) *Row {
	if r.lastRow != nil && key == r.lastKey {
		return r.lastRow
	}
	if r.rows == nil {
		r.rows = map[Key]*Row{}
	}
	if r.rows[key] == nil {
		r.rows[key] = new(Row)
	}
	r.lastKey, r.lastRow = key, r.rows[key]
	return r.lastRow
}

// MaxRanked is the length of each weekly list that holds only the busiest.
const MaxRanked = 1000

// ranking keeps the MaxRanked items with the most requests. Of equals the earlier stays, so items that
// come in key order have their ties broken by key.
type ranking[Item any] struct {
	entries []ranked[Item] // in the order added
	floor   int64
	scratch []int64
}

type ranked[Item any] struct {
	requests int64
	item     Item
}

// admits reports whether an item is worth building and adding.
func (r *ranking[Item]) admits(requests int64) bool { return requests > r.floor }

func (r *ranking[Item]) add(requests int64, item Item) {
	r.entries = append(r.entries, ranked[Item]{requests, item})
	if len(r.entries) == 2*MaxRanked {
		r.trim()
	}
}

// trim drops all but the MaxRanked busiest of more than that many entries.
func (r *ranking[Item]) trim() {
	r.scratch = r.scratch[:0]
	for i := range r.entries {
		r.scratch = append(r.scratch, r.entries[i].requests)
	}
	slices.Sort(r.scratch)
	kept := r.scratch[len(r.scratch)-MaxRanked:]
	r.floor = kept[0]
	atFloor, _ := slices.BinarySearch(kept, r.floor+1)
	r.entries = slices.DeleteFunc(r.entries, func(e ranked[Item]) bool {
		if e.requests == r.floor {
			atFloor--
			return atFloor < 0
		}
		return e.requests < r.floor
	})
}

// drain yields the items, busiest first, and leaves the ranking empty.
func (r *ranking[Item]) drain(yield func(Item)) {
	if len(r.entries) > MaxRanked {
		r.trim()
	}
	r.scratch = r.scratch[:0]
	for i := range r.entries {
		r.scratch = append(r.scratch, int64(i))
	}
	slices.SortFunc(r.scratch, func(a, b int64) int {
		return cmp.Or(cmp.Compare(r.entries[b].requests, r.entries[a].requests), cmp.Compare(a, b))
	})
	for _, i := range r.scratch {
		yield(r.entries[i].item)
	}
	r.entries, r.floor = r.entries[:0], 0
}
