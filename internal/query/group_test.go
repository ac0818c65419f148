package query

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
)

// withLittleMemory makes every query spill.
func withLittleMemory(t *testing.T) {
	SetLimits(mapreduce.Limits{Workers: 3, Memory: 1, TempDir: t.TempDir()})
	t.Cleanup(func() { SetLimits(mapreduce.Limits{Memory: defaultMemory}) })
}

func TestLittleMemoryGivesTheSameGroups(t *testing.T) {
	snapshot, _ := randomTable(t)
	table := must(Open(t.Context(), snapshot, "t"))
	g := Grouping{By: []string{"client", "crawler"}, SortBy: "peak"}
	want := must(table.GroupEach(t.Context(), Filter{}, []string{"status"}, g))
	withLittleMemory(t)
	var queries sync.WaitGroup
	for range 3 {
		queries.Go(func() {
			if got := must(table.GroupEach(t.Context(), Filter{}, []string{"status"}, g)); !reflect.DeepEqual(got, want) {
				t.Error("the groups differ")
			}
		})
	}
	queries.Wait()

	SetLimits(mapreduce.Limits{Memory: 1, TempDir: filepath.Join(t.TempDir(), "missing")})
	if _, err := table.Group(t.Context(), Filter{}, g); err == nil || !strings.Contains(err.Error(), "spilling") {
		t.Errorf("with nowhere to spill: %v", err)
	}
}

func TestPagesAndStreamsAreSlicesOfTheWhole(t *testing.T) {
	snapshot, _ := randomTable(t)
	table := must(Open(t.Context(), snapshot, "t"))
	withLittleMemory(t)
	for _, g := range []Grouping{{SortBy: "peak"}, {SortBy: "seconds", Reverse: true}, {SortBy: "client", Reverse: true}, {SortBy: "status", Only: Filter{}.Contains("0.0.3", "client")}} {
		g.By = []string{"client", "status"}
		whole := must(table.Group(t.Context(), Filter{}, g))
		column := slices.Index(Names(slices.Concat(whole.By, whole.Measures)), g.SortBy)
		if len(whole.Top) < 1000 || !slices.IsSortedFunc(whole.Top, func(a, b Group) int {
			x, y := slices.Concat(a.Key, a.Values)[column], slices.Concat(b.Key, b.Values)[column]
			if x.Null || y.Null || g.Reverse == (column < len(g.By)) {
				x, y = y, x
			}
			return cmp.Or(x.Compare(y), slices.CompareFunc(a.Key, b.Key, Value.Compare))
		}) {
			t.Errorf("%+v: the %d groups are not in order", g, len(whole.Top))
		}
		if slices.ContainsFunc(whole.Top, func(found Group) bool { return !g.Only.IsZero() && !strings.Contains(found.Key[0].Text, "0.0.3") }) {
			t.Errorf("%+v: a group lacks the text", g)
		}
		g.Offset = 100
		var streamed []Group
		err := table.StreamGroups(t.Context(), Filter{}, g, func(piece *Groups) error {
			streamed = append(streamed, piece.Top...)
			return nil
		})
		if err != nil || !reflect.DeepEqual(streamed, whole.Top[100:]) {
			t.Errorf("%+v: the stream differs: %v", g, err)
		}
		g.Top = 7
		if page := must(table.Group(t.Context(), Filter{}, g)); !reflect.DeepEqual(page.Top, whole.Top[100:107]) {
			t.Errorf("%+v: the page differs", g)
		}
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
	var sevens []string
	for i := 7; i < len(rows); i += 10 {
		sevens = append(sevens, rows[i].Name)
	}

	for _, sortBy := range []string{"requests", "median"} {
		got := must(table.Group(t.Context(), Filter{}.IsNot("name", sevens...), Grouping{By: []string{"name"}, SortBy: sortBy, Top: 40}))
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

func TestOnePartGivesTheSameSectionsWhetherOrNotItIsSorted(t *testing.T) {
	rows := make([]notedRow, 120_000) // three workers cut no group, and two do
	for i := range rows {
		rows[i] = notedRow{fmt.Sprintf("n%05d", i/32), int64(i * i % 701), float64(i) / 7, fmt.Sprint("note ", i/2%3)}
	}
	for i := range 10 {
		rows[60_000+i].Name = rows[59_999].Name
	}
	each, g := []string{"note"}, Grouping{By: []string{"name"}, Top: 30}
	for _, want := range []error{nil, errUnsorted} {
		table := must(Open(t.Context(), snapshotOf(t, t.TempDir(), map[string][]notedRow{dataset.Whole: rows}), "t"))
		if n := len(sharesOf(table.parts, 3)); n != 3 {
			t.Fatalf("the part has %d shares", n)
		}
		engines := must(table.answer(t.Context(), Filter{}, each, []Grouping{g}))
		for workers := 1; workers <= 3; workers++ {
			if got, err := table.groupSorted(t.Context(), Filter{}, each, g, workers); !errors.Is(err, want) || err == nil && !reflect.DeepEqual(got, engines) {
				t.Errorf("%d workers: got %v, want %v and the engine's sections", workers, err, want)
			}
		}
		got := must(table.GroupEach(t.Context(), Filter{}, each, g))
		if len(got) != 3 || !reflect.DeepEqual(got, engines) {
			t.Errorf("with %v, the sections differ from the engine's", want)
		}
		rows[len(rows)-1].Name = rows[0].Name
	}
}
