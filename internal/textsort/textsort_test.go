package textsort

import (
	"bytes"
	"math/rand"
	"slices"
	"strings"
	"testing"
)

func TestSortAgreesWithAStableSortByComparison(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for round := range 300 {
		var data []byte
		items := make([]Item, random.Intn(1+round*10))
		for i := range items {
			text := []byte(strings.Repeat("/prefix", random.Intn(1+round%5)))
			for range random.Intn(20) {
				text = append(text, "\x00\x01a\xff"[random.Intn(1+round%4)])
			}
			items[i] = Item{At: uint32(len(data) / 8), Length: uint32(len(text))}
			data = append(append(data, text...), make([]byte, 8-len(text)%8)...)
		}
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b Item) int { return bytes.Compare(data[8*a.At:][:a.Length], data[8*b.At:][:b.Length]) })
		Sort(data, items, make([]Item, len(items)))
		if !slices.EqualFunc(items, want, func(a, b Item) bool { return a.At == b.At }) {
			t.Fatalf("round %d: the orders differ", round)
		}
	}
}
