package jobs

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestARankingEqualsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var r ranking[int] // drain leaves it ready for the next case
	for _, items := range []int{0, 1, MaxRanked, MaxRanked + 1, 2*MaxRanked - 1, 2 * MaxRanked, 7 * MaxRanked} {
		for name, requestsOf := range map[string]func(int) int64{
			"equal":   func(int) int64 { return 1 },
			"rising":  func(i int) int64 { return int64(1 + i/3) },
			"falling": func(i int) int64 { return int64(items - i/3) },
			"tied":    func(int) int64 { return 1 + random.Int64N(5) },
			"spread":  func(int) int64 { return 1 + random.Int64N(1<<40) },
		} {
			var requests []int64
			var got, want []int
			for i := range items {
				if requests, want = append(requests, requestsOf(i)), append(want, i); r.admits(requests[i]) {
					r.add(requests[i], i)
				}
			}
			r.drain(func(i int) { got = append(got, i) })
			slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(requests[b], requests[a]) })
			if !slices.Equal(got, want[:min(items, MaxRanked)]) {
				t.Errorf("%d %s items are ranked wrongly", items, name)
			}
		}
	}
}
