package query

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"logmill/internal/dataset"
)

func TestLittleMemoryGivesTheSameGroups(t *testing.T) {
	snapshot, _ := randomTable(t)
	roomy := must(Open(t.Context(), snapshot, "t"))
	tight := *roomy
	tight.groupBytes = 600 << 10
	for _, g := range []Grouping{{By: []string{"client"}}, {By: []string{"client", "crawler"}, Top: 7, SortBy: "peak"}} {
		want := must(roomy.GroupEach(t.Context(), Filter{}, []string{"status"}, g))
		if got := must(tight.GroupEach(t.Context(), Filter{}, []string{"status"}, g)); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: the groups differ", g)
		}
	}

	a := newAggregate(pass{seed: maphash.MakeSeed(), end: keyShares, maxBytes: tight.groupBytes}, nil)
	defer a.memory.release()
	if err := tight.scanParallel(t.Context(), Filter{}, 2, must(tight.columnsNamed([]string{"status", "client"})), a.add); !errors.Is(err, errFull) {
		t.Errorf("one pass over all the keys gave %v", err)
	}
}

type notedRow struct {
	Name     string  `parquet:"name"`
	Requests int64   `parquet:"requests" total:"sum"`
	Median   float64 `parquet:"median" total:"none"`
	Note     string  `parquet:"note" total:"none"`
}

// The part has several row groups, and workers cut it at other rows.
func TestValuesThatDoNotCombineComeFromTheRightRow(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	rows := make([]notedRow, 300_000)
	for i := range rows {
		rows[i] = notedRow{fmt.Sprint("n", i), int64(i % 30_011), float64(i), fmt.Sprint("note ", i)}
	}
	rows[len(rows)-1].Name = rows[30_010].Name
	table := must(Open(t.Context(), snapshotOf(t, t.TempDir(), map[string][]notedRow{dataset.Whole: rows}), "t"))
	table = table.Where("name", func(name string) bool { return !strings.HasSuffix(name, "7") })

	for _, sortBy := range []string{"requests", "median"} {
		got := must(table.Group(t.Context(), Filter{}, Grouping{By: []string{"name"}, SortBy: sortBy, Top: 40}))
		if got.Distinct != 269_999 || got.Total.Rows != 270_000 || len(got.Top) != 40 {
			t.Fatalf("by %s: %d of %d groups, from %d rows", sortBy, len(got.Top), got.Distinct, got.Total.Rows)
		}
		for _, g := range got.Top {
			want := "null null"
			if n := g.Key[0].Text[1:]; n != "30010" {
				want = n + " note " + n
			}
			if spelt := spellValues(g.Values[1:]); spelt != want {
				t.Errorf("by %s: %s has %s, want %s", sortBy, g.Key[0], spelt, want)
			}
		}
	}
}

func TestAPartReplacedBetweenReadsIsRefused(t *testing.T) {
	dir, rows := t.TempDir(), make([]notedRow, 20_000)
	for i := range rows {
		rows[i].Name = fmt.Sprint(i * i)
	}
	table := must(Open(t.Context(), snapshotOf(t, dir, map[string][]notedRow{dataset.Whole: rows}), "t")).pinned()
	must(table.openPart(t.Context(), table.parts[0])).Close()
	snapshotOf(t, dir, map[string][]notedRow{dataset.Whole: rows[1:]})
	if _, err := table.openPart(t.Context(), table.parts[0]); !errors.Is(err, errReplaced) {
		t.Errorf("got %v", err)
	}
}

func TestKeysInOrderNeedNoTable(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rows := make([]everyKind, 60_000)
	for i := range rows {
		rows[i] = everyKind{Client: fmt.Sprintf("%06d", i/7), Status: 200 + random.Int32N(3), Requests: random.Int64N(9),
			First: random.Int64(), Peak: sometimes(random, random.Int32())}
	}
	rows[100].Status = 500 // a section of one group
	for _, c := range []struct {
		name string
		rows []everyKind
		want error
	}{
		{"sorted", rows, nil},
		{"sorted twice", slices.Concat(rows, rows), errUnordered}, // two workers each find their half in order
		{"sorted but for the end", slices.Concat(rows, rows[:1]), errUnordered},
	} {
		table := must(Open(t.Context(), snapshotOf(t, t.TempDir(), map[string][]everyKind{dataset.Whole: c.rows}), "t"))
		for workers := 1; workers <= 3; workers++ {
			p := &plan{keys: must(table.columnsNamed([]string{"status", "client"})), shown: must(table.columnsNamed([]string{"requests", "peak"})),
				ranker: ranker{workers: workers, each: 1, top: []int{0, 5, 1}[workers-1]}}
			if err := p.choose(""); err != nil {
				t.Fatal(err)
			}
			got, err := table.totalInOrder(t.Context(), Filter{}, p)
			if !errors.Is(err, c.want) {
				t.Fatalf("%s, %d workers: got %v, want %v", c.name, workers, err, c.want)
			} else if err != nil {
				got = must(table.total(t.Context(), Filter{}, p))
			}
			want := must(table.totalByHash(t.Context(), Filter{}, p))
			for name := range want {
				if len(got) != len(want) || !reflect.DeepEqual(p.result([]byte(name), got[name]), p.result([]byte(name), want[name])) {
					t.Errorf("%s, %d workers: section %q differs", c.name, workers, name)
				}
			}
		}
	}
}
