package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/dataset"
)

const firstWeek = civil.Date(19786) // 2024-03-04

// everyKind is a row with each kind of column, and each way to store and total one.
type everyKind struct {
	Site     string     `parquet:"site,dict"`
	Week     civil.Date `parquet:"week,date"`
	Status   int32      `parquet:"status,dict"`
	Client   string     `parquet:"client"`
	Crawler  *string    `parquet:"crawler,dict"`
	Cached   bool       `parquet:"cached"`
	Requests int64      `parquet:"requests" total:"sum"`
	Seconds  *float64   `parquet:"seconds" total:"sum"`
	Peak     *int32     `parquet:"peak" total:"max"`
	First    int64      `parquet:"first,timestamp(millisecond)" total:"min"`
	Note     *string    `parquet:"note" total:"none"`
}

func snapshotOf[Row any](t testing.TB, dir string, parts map[string][]Row) *dataset.Snapshot {
	t.Helper()
	ctx, store := t.Context(), hdfsio.New()
	err := dataset.Update(ctx, store, dir, func(tx *dataset.Tx) error {
		for name, rows := range parts {
			if err := dataset.WritePart(ctx, tx, "t", name, slices.Values(rows)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return must(dataset.Open(ctx, store, dir))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sometimes[T any](random *rand.Rand, value T) *T {
	if random.IntN(3) == 0 {
		return nil
	}
	return &value
}

// randomTable has one sorted week of many pages, so that filters pass over some, and two small unsorted ones.
func randomTable(t *testing.T) (*dataset.Snapshot, []everyKind) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := map[string][]everyKind{}
	var all []everyKind
	for i, size := range []int{45_000, 1, 3000} {
		week := firstWeek + civil.Date(7*i)
		rows := make([]everyKind, size)
		for j := range rows {
			rows[j] = everyKind{
				Site: []string{"", "a.example"}[random.IntN(2)*min(i, 1)], Week: week,
				Status: []int32{200, 200, 200, 304, 401, 404, 500, 503}[random.IntN(8)],
				Client: fmt.Sprintf("10.0.%d.%d", random.IntN(40), random.IntN(200)), Cached: random.IntN(2) == 0,
				Crawler:  sometimes(random, []string{"", "Googlebot", "GPTBot"}[random.IntN(3)]),
				Requests: random.Int64N(50), Seconds: sometimes(random, float64(random.IntN(99)-50)/4),
				Peak: sometimes(random, random.Int32N(1000)-500), First: random.Int64N(2e12),
				Note: sometimes(random, strings.Repeat("n", random.IntN(30))),
			}
		}
		if i == 0 {
			slices.SortStableFunc(rows, func(a, b everyKind) int { return cmp.Compare(a.Status, b.Status) })
			rows[7].Client = strings.Repeat("long", 100_000)
		}
		parts[week.String()], all = rows, append(all, rows...)
	}
	return snapshotOf(t, t.TempDir(), parts), all
}

func chosenRows(rows []everyKind, f Filter) []everyKind {
	return slices.DeleteFunc(slices.Clone(rows), func(r everyKind) bool {
		return !f.MatchSite(r.Site) || !f.MatchWeek(r.Week.Time()) || !f.MatchStatus(int(r.Status)) || !f.MatchClient(r.Client) ||
			len(f.Crawlers) > 0 && (r.Crawler == nil || !f.MatchCrawler(*r.Crawler))
	})
}

func text[T any](p *T) string {
	if p == nil {
		return "null"
	}
	return fmt.Sprint(*p)
}

// slowTotal is the obvious twin of a group's totals.
func slowTotal(rows []everyKind) string {
	total := everyKind{First: math.MaxInt64}
	for _, r := range rows {
		total.Requests, total.First = total.Requests+r.Requests, min(total.First, r.First)
		if r.Seconds != nil {
			total.Seconds = new(*cmp.Or(total.Seconds, new(0.0)) + *r.Seconds)
		}
		if r.Peak != nil && (total.Peak == nil || *r.Peak > *total.Peak) {
			total.Peak = r.Peak
		}
	}
	if len(rows) == 1 {
		total.Note = rows[0].Note
	}
	return fmt.Sprint(len(rows), " ", total.Requests, " ", text(total.Seconds), " ", text(total.Peak), " ", total.First, " ", text(total.Note))
}

func spellValues(values []Value) string {
	var words []string
	for _, v := range values {
		switch {
		case v.Null:
			words = append(words, "null")
		case v.Kind == Timestamp:
			words = append(words, fmt.Sprint(v.Time().UnixMilli()))
		default:
			words = append(words, v.String())
		}
	}
	return strings.Join(words, " ")
}

func TestReadsAgreeWithASlowTwin(t *testing.T) {
	snapshot, all := randomTable(t)
	table := must(Open(t.Context(), snapshot, "t"))
	keys := map[string]func(everyKind) string{
		"client":              func(r everyKind) string { return r.Client },
		"week,status":         func(r everyKind) string { return fmt.Sprint(r.Week, " ", r.Status) },
		"site,crawler,cached": func(r everyKind) string { return fmt.Sprint(r.Site, " ", text(r.Crawler), " ", r.Cached) },
	}
	for _, words := range []FilterText{
		{}, {Status: "304,503"}, {Status: "418"}, {Site: NoSite, Status: "4xx"}, {Site: "A.example", Crawler: "gptbot"},
		{Since: "2024-03-17", Until: "2024-03-17"}, {Client: "10.0.3.7"}, {Client: "10.0.8.0/22", Status: "5xx", Until: "2024-03-04"},
	} {
		f := mustFilter(t, words)
		want := chosenRows(all, f)
		if got := must(Collect[everyKind](t.Context(), snapshot, "t", f)); len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
			t.Errorf("%v: read %d rows that differ from the %d written", f, len(got), len(want))
		}
		for by, keyOf := range keys {
			checkGroups(t, table, f, strings.Split(by, ","), keyOf, want)
		}
	}
}

func checkGroups(t *testing.T, table *Table, f Filter, by []string, keyOf func(everyKind) string, rows []everyKind) {
	t.Helper()
	want := map[string][]everyKind{}
	for _, r := range rows {
		want[keyOf(r)] = append(want[keyOf(r)], r)
	}
	got := must(table.Group(t.Context(), f, Grouping{By: by}))
	if got.Distinct != len(want) || len(got.Top) != len(want) {
		t.Fatalf("%v by %v: %d distinct, %d returned, want %d", f, by, got.Distinct, len(got.Top), len(want))
	}
	for _, g := range got.Top {
		if line := slowTotal(want[spellValues(g.Key)]); fmt.Sprint(g.Rows, " ", spellValues(g.Values)) != line {
			t.Fatalf("%v by %v: got %v, want %s", f, by, g, line)
		}
	}
	if line := slowTotal(rows); len(rows) > 0 && fmt.Sprint(got.Total.Rows, " ", spellValues(got.Total.Values)) != line {
		t.Errorf("%v by %v: total %v, want %s", f, by, got.Total, line)
	}
	if !slices.IsSortedFunc(got.Top, func(a, b Group) int {
		return cmp.Or(b.Values[0].Compare(a.Values[0]), slices.CompareFunc(a.Key, b.Key, Value.Compare))
	}) {
		t.Errorf("%v by %v: not in order of requests and key", f, by)
	}
	top := must(table.Group(t.Context(), f, Grouping{By: by, Top: 5}))
	if got.Top = got.Top[:min(5, len(got.Top))]; !reflect.DeepEqual(top, got) {
		t.Errorf("%v by %v: the top five are\n%v, want\n%v", f, by, top, got)
	}
}

func TestGroupEachEqualsAQueryForEach(t *testing.T) {
	snapshot, _ := randomTable(t)
	table := must(Open(t.Context(), snapshot, "t"))
	grouping := Grouping{By: []string{"client"}, Measures: []string{"peak", "seconds"}, SortBy: "seconds", Top: 3}
	var statuses []string
	for _, got := range must(table.GroupEach(t.Context(), Filter{}, []string{"status"}, grouping)) {
		status := got.Total.Key[0].String()
		want := must(table.Group(t.Context(), mustFilter(t, FilterText{Status: status}), grouping))
		if want.Total.Key = got.Total.Key; !reflect.DeepEqual(got, want) {
			t.Errorf("status %s: got %v, want %v", status, got, want)
		}
		statuses = append(statuses, status)
	}
	if got := strings.Join(statuses, " "); got != "200 304 401 404 500 503" {
		t.Errorf("sections: %s", got)
	}
}

type dailyRow struct {
	Day   civil.Date `parquet:"day,date"`
	Bytes int64      `parquet:"bytes" total:"sum"`
}

func TestDailyTable(t *testing.T) {
	rows := []dailyRow{{firstWeek, math.MaxInt64}, {firstWeek + 1, 2}, {firstWeek + 2, 4}}
	snapshot := snapshotOf(t, t.TempDir(), map[string][]dailyRow{firstWeek.String(): rows})
	ctx, table := t.Context(), must(Open(t.Context(), snapshot, "t"))

	f := mustFilter(t, FilterText{Since: "2024-03-05"})
	got := must(table.Group(ctx, f, Grouping{By: []string{"DAY"}, SortBy: "day"}))
	if got.Total.Values[0].Int != 6 || got.Top[0].Key[0].String() != "2024-03-05" || table.Period(f) != f.Period {
		t.Errorf("from a Tuesday: %+v", got)
	}
	if _, err := table.Group(ctx, Filter{}, Grouping{}); err == nil || !strings.Contains(err.Error(), "64 bits") {
		t.Errorf("an overflowing sum gave %v", err)
	}

	f = mustFilter(t, FilterText{Since: "2024", Crawler: "GPTBot", Status: "404"})
	if kept, dropped := table.Applicable(f); kept.String() != "from 2024-01-01" || fmt.Sprint(dropped) != "[crawler status]" {
		t.Errorf("kept %v, dropped %v", kept, dropped)
	}
	if _, err := Collect[dailyRow](ctx, snapshot, "t", f); !errors.As(err, new(MisuseError)) {
		t.Errorf("a filter with no column gave %v", err)
	}
	if _, err := Open(ctx, snapshot, "other"); !errors.Is(err, ErrNoTable) {
		t.Errorf("a missing table gave %v", err)
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := table.Group(cancelled, Filter{}, Grouping{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gave %v", err)
	}
}

func TestOlderPartsLackAColumn(t *testing.T) {
	type wider struct {
		Day  civil.Date `parquet:"day,date"`
		Note *string    `parquet:"note"`
	}
	dir := t.TempDir()
	snapshotOf(t, dir, map[string][]dailyRow{(firstWeek + 7).String(): {{firstWeek + 7, 1}}})
	snapshot := snapshotOf(t, dir, map[string][]wider{firstWeek.String(): {{firstWeek, new("new")}}})
	got := must(Collect[wider](t.Context(), snapshot, "t", Filter{}))
	if want := []wider{{firstWeek, new("new")}, {firstWeek + 7, nil}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkGroup(b *testing.B) {
	type row struct {
		Site     string     `parquet:"site,dict"`
		Week     civil.Date `parquet:"week,date"`
		Status   int32      `parquet:"status"`
		Client   string     `parquet:"client"`
		Requests int64      `parquet:"requests" total:"sum"`
		Bytes    int64      `parquet:"bytes" total:"sum"`
	}
	random := rand.New(rand.NewPCG(1, 2))
	parts := map[string][]row{}
	for week := firstWeek; week < firstWeek+7*12; week += 7 {
		for i, status := range []int32{200, 304, 404, 500} {
			clients := map[string]bool{}
			for range 80_000 >> (2 * i) {
				n := random.IntN(300_000)
				clients[fmt.Sprintf("198.%d.%d.%d", n>>16, n>>8&255, n&255)] = true
			}
			for _, client := range slices.Sorted(maps.Keys(clients)) {
				parts[week.String()] = append(parts[week.String()], row{"", week, status, client, random.Int64N(20), random.Int64N(1e6)})
			}
		}
	}
	table := must(Open(b.Context(), snapshotOf(b, b.TempDir(), parts), "t"))
	for _, c := range []struct{ by, status string }{{"status", ""}, {"client", ""}, {"client", "404"}} {
		b.Run(c.by+c.status, func(b *testing.B) {
			for b.Loop() {
				must(table.Group(b.Context(), mustFilter(b, FilterText{Status: c.status}), Grouping{By: []string{c.by}, Top: 20}))
			}
		})
	}
}

func TestReasonsAreShownBesideOneVisitorsRequests(t *testing.T) {
	type suspect struct {
		Client   string `parquet:"client"`
		Agent    string `parquet:"agent"`
		Reasons  string `parquet:"reasons"`
		Requests int64  `parquet:"requests" total:"sum"`
	}
	rows := []suspect{{"a", "one", "posted 105 times", 105}, {"a", "two", "posted 105 times", 105}}
	table := must(Open(t.Context(), snapshotOf(t, t.TempDir(), map[string][]suspect{dataset.Whole: rows}), "t"))
	var out strings.Builder
	succeed(table.ShowGroups(t.Context(), &out, Filter{}, Grouping{By: []string{"client", "Reasons"}}))
	if text := strings.Join(strings.Fields(out.String()), " "); !strings.Contains(text, "a posted 105 times one 105 50.0% a posted 105 times two 105") {
		t.Errorf("got\n%s", out.String())
	}
}
