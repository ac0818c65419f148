package ledger

import "github.com/zeebo/xxh3"

// Two logs agree if the marks of one start with those of the other. To find such pairs by hashing, a log is filed under a few
// prefixes of its marks, and once more under the complement of its longest. A search then asks for the logs that share its own
// longest prefix, which are at least as long, and for those whose longest is one of its shorter ones.

// prefixKeys hashes the first 0, 1, 2, 4, 8, 32 and 128 marks, as far as there are that many.
func prefixKeys(marks Marks) []uint64 {
	keys := make([]uint64, 0, 8)
	for _, n := range [...]int{0, 1, 2, 4, 8, 32, 128} {
		if n*markBytes <= len(marks) {
			keys = append(keys, xxh3.Hash(marks[:n*markBytes]))
		}
	}
	return keys
}

func filingKeys(marks Marks) []uint64 {
	keys := prefixKeys(marks)
	return append(keys, ^keys[len(keys)-1])
}

func searchKeys(marks Marks) []uint64 {
	keys := prefixKeys(marks)
	for i := range len(keys) - 1 {
		keys[i] = ^keys[i]
	}
	return keys
}

// Index finds the items whose marks agree with given ones, without comparing all pairs: thousands of
// logs may start with the same header.
type Index[Item any] struct {
	items []Item
	// latest gives, for each key, 1 more than the place in links of the item that was last filed under it.
	latest map[uint64]int32
	links  []link
}

type link struct{ item, earlier int32 }

// Add files an item. One whose marks have changed may be added again.
func (x *Index[Item]) Add(item Item, marks Marks) {
	if x.latest == nil {
		x.latest = map[uint64]int32{}
	}
	for _, key := range filingKeys(marks) {
		x.links = append(x.links, link{int32(len(x.items)), x.latest[key]})
		x.latest[key] = int32(len(x.links))
	}
	x.items = append(x.items, item)
}

// Agreeing returns the items whose marks, as marksOf gives them, agree with marks. An item may repeat.
func (x *Index[Item]) Agreeing(marks Marks, marksOf func(Item) Marks) (found []Item) {
	for _, key := range searchKeys(marks) {
		for at := x.latest[key]; at > 0; at = x.links[at-1].earlier {
			if item := x.items[x.links[at-1].item]; marks.Agree(marksOf(item)) {
				found = append(found, item)
			}
		}
	}
	return found
}
