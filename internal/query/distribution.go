package query

import (
	"maps"
	"slices"
)

const (
	// fewNumbers is how many numbers are quicker to sort than to count by value.
	fewNumbers = 128
	// smallNumbers are counted in an array. As milliseconds, they reach past a minute.
	smallNumbers = 1 << 16
)

// distribution holds numbers from 0 up exactly, in memory that follows how many are distinct.
type distribution struct {
	total int64
	few   []int64 // all the numbers, until there are too many
	small []int64 // how often each small number occurs, by its value
	large map[int64]int64
}

func (d *distribution) reset() {
	d.total, d.few, d.small, d.large = 0, d.few[:0], d.small[:0], nil
}

func (d *distribution) add(n, times int64) {
	d.total += times
	if d.total <= fewNumbers {
		for range times {
			d.few = append(d.few, n)
		}
		return
	}
	for _, earlier := range d.few {
		d.count(earlier, 1)
	}
	d.few = d.few[:0]
	d.count(n, times)
}

func (d *distribution) count(n, times int64) {
	switch {
	case n < int64(len(d.small)):
		d.small[n] += times
	case n < smallNumbers:
		d.small = append(d.small, make([]int64, int(n)+1-len(d.small))...)
		d.small[n] += times
	case d.large == nil:
		d.large = map[int64]int64{n: times}
	default:
		d.large[n] += times
	}
}

// percentile returns the least number that at least so many in a hundred do not exceed, or nullCell if there is none.
func (d *distribution) percentile(percent int64) int64 {
	rank := (d.total*percent + 99) / 100
	if rank == 0 {
		return nullCell
	} else if len(d.few) > 0 {
		slices.Sort(d.few)
		return d.few[rank-1]
	}
	for n, times := range d.small {
		rank -= times
		if rank <= 0 {
			return int64(n)
		}
	}
	large := slices.Sorted(maps.Keys(d.large))
	for ; rank > d.large[large[0]]; large = large[1:] {
		rank -= d.large[large[0]]
	}
	return large[0]
}
