package query

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/facets"
	"logmill/internal/judge"
	"logmill/internal/requests"
)

// request has each of its columns as Value.String spells it. Its bytes are unique.
type request map[string]string

func (r request) number(name string) int64 { return must(strconv.ParseInt(r[name], 10, 64)) }

func succeed(err error) { must(0, err) }

func labelOf(agent, host string) requests.Label {
	if strings.HasPrefix(agent, "bot") {
		return requests.Label{Site: host, Crawler: agent, Purpose: "search", Kind: judge.Crawler, Public: true}
	}
	return requests.Label{Site: host, Kind: judge.Kind(len(agent) % 2)}
}

// randomRequests stores three days' requests, in three segments a day that overlap in time, or on the last day in two.
// The zone's clocks go back on the second day.
func randomRequests(t *testing.T, n int) (*Table, []request) {
	zone, random := must(time.LoadLocation("Australia/Lord_Howe")), rand.New(rand.NewPCG(5, 6))
	start := time.Date(2024, 4, 6, 0, 0, 0, 0, zone).Unix()
	ctx, dir, store := t.Context(), t.TempDir(), hdfsio.New()
	index := &requests.Index{Zone: zone.String(), Days: map[civil.Date]*requests.Day{}, Partial: []civil.Date{firstWeek, firstWeek + 7}}
	var all []request
	succeed(dataset.Update(ctx, store, dir, func(tx *dataset.Tx) error {
		w := requests.NewWriter(requests.WriterOptions{Zone: zone, Memory: 8 << 20, Save: func(info *requests.Info, data []byte) error {
			index.Add(info)
			return tx.WriteBytes(ctx, info.Name, data)
		}})
		w.From(requests.Source{{Name: "log"}})
		for i := range n {
			days := int64(3 - oneIf(i < n/4))
			at, visitor := time.Unix(start+random.Int64N(days*86400), 0).In(zone), random.IntN(1+random.IntN(300))
			agent, host := []string{"bot1", "bot2", "Windows", "iPhone", ""}[visitor%5], []string{"a.example", ""}[visitor%7/6]
			peer, forwarded := fmt.Sprintf("10.0.%d.%d", visitor%3, visitor%100), ""
			if visitor%11 == 0 && i >= n/2 {
				forwarded = fmt.Sprint("10.0.1.", visitor%256)
			}
			page := random.IntN(1 + random.IntN(3000))
			url := fmt.Sprintf("/s%d/p%d%s", page%4, page, []string{"", ".css", "?b&a"}[page%3])
			r := requests.Request{Time: at.Unix(), Method: []byte([]string{"GET", "GET", "POST"}[random.IntN(3)]), URL: []byte(url),
				Bytes: int64(i), Status: []int32{200, 200, 404, 503}[random.IntN(4)], Millis: requests.NoMillis}
			label, millis := labelOf(agent, host), ""
			if at.Day() != 8 && random.IntN(5) > 0 {
				r.Millis = random.Int32N(1 << random.IntN(19))
				millis = fmt.Sprint(r.Millis)
			}
			w.Add(&requests.Sender{Host: []byte(host), Client: []byte(peer), Forwarded: []byte(forwarded), Agent: []byte(agent)}, &r)
			all = append(all, request{"site": host, "time": at.UTC().Format(time.RFC3339), "day": at.Format(time.DateOnly), "hour": fmt.Sprint(at.Hour()),
				"minute": at.UTC().Truncate(time.Minute).Format(time.RFC3339), "client": cmp.Or(forwarded, peer), "method": string(r.Method), "url": url,
				"status": fmt.Sprint(r.Status), "bytes": fmt.Sprint(i), "agent": agent, "crawler": label.Crawler, "kind": label.Kind.String(),
				"millis": millis, "section": facets.Section(url), "type": facets.Type(url), "device": facets.Device(agent), "clock": at.Format(time.DateTime)})
			if i == n/2 || i == n/4 {
				succeed(w.Flush())
			}
		}
		succeed(w.Flush())
		for _, info := range index.Segments() {
			var r requests.Reader
			succeed(r.Read(ctx, tx.Snapshot(), info, requests.Senders))
			var labels requests.Labels
			for _, v := range r.Visitors {
				sender := r.Sender(&v)
				label := labelOf(string(sender.Agent), string(sender.Host))
				if !slices.Contains(labels.Distinct, label) {
					labels.Distinct = append(labels.Distinct, label)
				}
				labels.Of = append(labels.Of, int32(slices.Index(labels.Distinct, label)))
				labels.Again = append(labels.Again, false)
				if r.Forwards.Len() > 1 {
					labels.Resolved = append(labels.Resolved, sender.Forwarded)
				}
			}
			succeed(tx.WriteBytes(ctx, info.LabelsFile(), labels.Encode()))
		}
		succeed(tx.WriteBytes(ctx, dataset.Private+"settings.json", fmt.Appendf(nil, `{"zone": %q}`, zone)))
		return tx.WriteBytes(ctx, requests.IndexFile, must(json.Marshal(index)))
	}))
	return must(Open(ctx, must(dataset.Open(ctx, store, dir)), Requests)), all
}

// randomFilter returns a filter and the requests that it should choose.
func randomFilter(t *testing.T, random *rand.Rand, all []request) (Filter, []request) {
	var text FilterText
	var matches Filter
	like, chosen := all[random.IntN(len(all))], slices.Clone(all)
	maybe := func(set func(), keep func(request) bool) {
		if random.IntN(6) == 0 {
			set()
			chosen = slices.DeleteFunc(chosen, func(r request) bool { return !keep(r) })
		}
	}
	same := func(column string) func(request) bool {
		return func(r request) bool { return r[column] == like[column] }
	}
	maybe(func() { text.Since = like["time"] }, func(r request) bool { return r["time"] >= like["time"] })
	maybe(func() { text.Until = "2024-04-08 13:07" }, func(r request) bool { return r["clock"] < "2024-04-08 13:08" })
	maybe(func() { text.Site = cmp.Or(strings.Replace(like["site"], "a.", "WWW.a.", 1), NoSite) }, same("site"))
	maybe(func() { text.Client = "10.0.1.0/24" }, func(r request) bool { return strings.HasPrefix(r["client"], "10.0.1.") })
	maybe(func() { text.Kind = like["kind"] }, same("kind"))
	maybe(func() { text.Method = strings.ToLower(like["method"]) }, same("method"))
	maybe(func() { text.Status = like["status"] }, same("status"))
	maybe(func() { text.URL = like["section"] }, same("section"))
	maybe(func() { matches = matches.IsNot("millis", "") }, func(r request) bool { return r["millis"] != "" })
	maybe(func() { matches = matches.Contains("S2/P1", "agent", "url") }, func(r request) bool { return strings.Contains(r["url"], "s2/p1") })
	f := mustFilter(t, text)
	f.Matches = matches.Matches
	return f, chosen
}

var allMeasures = []string{"requests", "bytes", "errors", "timed", "server_millis", "median_millis", "p95_millis", "max_millis",
	"first_seen", "last_seen", "last_status", "distinct_url", "distinct_millis"}

// slowMeasures is the obvious twin of allMeasures.
func slowMeasures(rows []request) string {
	var bytes, failures, sum int64
	var millis []int64
	var moments []string
	urls := map[string]bool{}
	for _, r := range rows {
		bytes, failures, urls[r["url"]] = bytes+r.number("bytes"), failures+int64(oneIf(r.number("status") >= 400)), true
		if moments = append(moments, r["time"]+" "+r["status"]); r["millis"] != "" {
			millis, sum = append(millis, r.number("millis")), sum+r.number("millis")
		}
	}
	slices.Sort(millis)
	times := "   "
	if n := len(millis); n > 0 {
		times = fmt.Sprint(sum, millis[(n-1)/2], millis[(n*95-1)/100], millis[n-1])
	}
	first, _, _ := strings.Cut(slices.Min(moments), " ")
	return fmt.Sprintln(len(rows), bytes, failures, len(millis), times, first, slices.Max(moments), len(urls), len(slices.Compact(millis)))
}

func joined(values []Value) string { return strings.Join(spell(values), " ") }

func (r request) joined(columns []string) string {
	var values []string
	for _, name := range columns {
		values = append(values, r[name])
	}
	return strings.Join(values, " ")
}

func checkRequestGroups(t *testing.T, got *Groups, rows []request, about string) {
	t.Helper()
	want := map[string][]request{}
	for _, r := range rows {
		key := r.joined(Names(got.By))
		want[key] = append(want[key], r)
	}
	if got.Distinct != len(want) || len(got.Top) != len(want) {
		t.Fatalf("%s by %v: %d groups, want %d", about, Names(got.By), got.Distinct, len(want))
	}
	for _, g := range got.Top {
		if line := slowMeasures(want[joined(g.Key)]); joined(g.Values)+"\n" != line {
			t.Fatalf("%s by %v: %s has\n%s, want\n%s", about, Names(got.By), joined(g.Key), joined(g.Values), line)
		}
	}
	if len(rows) > 0 && joined(got.Total.Values)+"\n" != slowMeasures(rows) {
		t.Fatalf("%s by %v: the total is\n%s, want\n%s", about, Names(got.By), joined(got.Total.Values), slowMeasures(rows))
	}
}

func TestRequestsTotalAsASlowTwinDoes(t *testing.T) {
	table, all := randomRequests(t, 12_000)
	random := rand.New(rand.NewPCG(7, 8))
	columns := slices.DeleteFunc(slices.Sorted(maps.Keys(all[0])), func(name string) bool { return name == "clock" })
	for round := range 16 {
		if round == 12 {
			withLittleMemory(t)
		}
		f, chosen := randomFilter(t, random, all)
		groupings, rows := make([]Grouping, 4), [][]request{chosen, chosen, chosen, nil}
		groupings[3].Only, rows[3] = randomFilter(t, random, append(slices.Clip(chosen), all[:1-min(len(chosen), 1)]...))
		for i := range groupings {
			groupings[i].Measures = allMeasures
			for range (round + i) % 4 {
				groupings[i].By = append(groupings[i].By, columns[random.IntN(len(columns))])
			}
		}
		for i, got := range must(table.GroupAll(t.Context(), f, groupings...)) {
			checkRequestGroups(t, got, rows[i][:min(len(rows[i]), len(chosen))], f.String()+"; "+groupings[i].Only.String())
		}
	}
	for _, got := range must(table.GroupEach(t.Context(), Filter{}, []string{"crawler"}, Grouping{By: []string{"section"}, Measures: allMeasures})) {
		name := got.Total.Key[0].Text
		checkRequestGroups(t, got, slices.DeleteFunc(slices.Clone(all), func(r request) bool { return r["crawler"] != name }), name)
	}
	flips := must(table.Group(t.Context(), Filter{}, Grouping{By: []string{"url"}, Measures: []string{"distinct_status"},
		Having: func(measures []Value) bool { return measures[0].Int == 3 }}))
	if flips.Distinct < 100 || flips.Total.Rows != int64(len(all)) || slices.ContainsFunc(flips.Top, func(g Group) bool { return g.Values[0].Int != 3 }) {
		t.Errorf("%d URLs have all three statuses, of %d requests", flips.Distinct, flips.Total.Rows)
	}
}

func TestTheLeadersPercentilesAreExactWhetherOrNotASampleFindsThem(t *testing.T) {
	table, _ := randomRequests(t, 12_000)
	for _, g := range []Grouping{
		{By: []string{"url"}, Top: 3},
		{By: []string{"site", "client"}, SortBy: "server_millis", Top: 2, Offset: 2},
		{By: []string{"minute"}, SortBy: "minute", Top: 5, Only: Filter{}.Is("method", "GET")},
		{By: []string{"url", "status"}, SortBy: "max_millis", Reverse: true, Top: 4, Only: Filter{}.Contains("s1", "url")},
	} {
		g.Measures = allMeasures
		if len(must(table.guessLeaders(t.Context(), Filter{}, []Grouping{g}))) == 0 {
			t.Errorf("by %v: no sample is used", g.By)
		}
		got, want := must(table.Group(t.Context(), Filter{}, g)), must(table.answer(t.Context(), Filter{}, nil, []Grouping{g}))[0]
		if !reflect.DeepEqual(got, want) {
			t.Errorf("by %v:\n%v, want\n%v", g.By, got, want)
		}
	}
}

func TestRequestsAreListedInOrder(t *testing.T) {
	table, all := randomRequests(t, 12_000)
	random := rand.New(rand.NewPCG(9, 10))
	columns := []string{"bytes", "time", "millis", "client", "url", "kind", "status"}
	for round := range 18 {
		if round == 12 {
			withLittleMemory(t)
		}
		f, chosen := randomFilter(t, random, all)
		l := Listing{Columns: columns, SortBy: columns[round%3], Reverse: round%4 == 3}
		var whole []request
		matched := must(table.StreamList(t.Context(), f, l, func(batch *Batch) error {
			for row := range batch.Rows {
				r := all[batch.Vectors[0].Ints[row]]
				for i, name := range columns {
					if got := batch.Vectors[i].Value(row).String(); got != r[name] {
						return fmt.Errorf("%s is %s in %v", name, got, r)
					}
				}
				whole = append(whole, r)
			}
			return nil
		}))
		if matched != int64(len(chosen)) || len(whole) != len(chosen) || !slices.IsSortedFunc(whole, func(a, b request) int {
			x, y := a[l.SortBy], b[l.SortBy]
			if x == "" || y == "" || l.Reverse == (l.SortBy == "time") {
				x, y = y, x
			}
			return cmp.Or(len(x)-len(y), strings.Compare(x, y), strings.Compare(a["time"], b["time"]))
		}) {
			t.Fatalf("%v, %+v: %d requests, want %d in order", f, l, len(whole), len(chosen))
		}
		l.Top, l.Offset = 7, len(chosen)/100
		page := must(table.List(t.Context(), f, l))
		if page.Matched != matched || !slices.EqualFunc(page.Rows, whole[l.Offset:min(l.Offset+7, len(whole))], func(got []Value, want request) bool {
			return joined(got) == want.joined(columns)
		}) {
			t.Errorf("%v, %+v: the page is %v, of %d", f, l, page.Rows, page.Matched)
		}

		var stored, picked []int64
		succeed(table.Scan(t.Context(), f, columns, func(batch *Batch) error {
			stored = append(stored, batch.Vectors[0].Ints...)
			return nil
		}))
		index, err := requests.LoadIndex(t.Context(), table.snapshot)
		succeed(err)
		chooser, err := NewChooser(t.Context(), table.snapshot, f)
		succeed(err)
		for _, info := range index.Segments() {
			var r requests.Reader
			rows, err := chooser.Rows(t.Context(), info.Name)
			succeed(err)
			succeed(r.Read(t.Context(), table.snapshot, info, requests.Bytes))
			picked = append(picked, gather(make([]int64, len(rows)), r.Bytes, rows)...)
		}
		if !slices.Equal(stored, picked) || !slices.EqualFunc(slices.Sorted(slices.Values(stored)), chosen, func(n int64, r request) bool { return n == r.number("bytes") }) {
			t.Errorf("%v: scanned %d and chose %d, want %d", f, len(stored), len(picked), len(chosen))
		}
	}
}

func TestRequestsSkipWhatCannotMatchAndSayWhatIsMissing(t *testing.T) {
	table, _ := randomRequests(t, 300)
	dir := table.snapshot.Dir()
	for _, info := range table.store.Segments()[:3] {
		succeed(os.WriteFile(filepath.Join(dir, info.Name), []byte("damaged"), 0o600))
	}
	later := mustFilter(t, FilterText{Since: "2024-04-07 00:00"})
	if got := must(table.Group(t.Context(), later, Grouping{By: []string{"day"}})); got.Distinct != 2 || table.UnkeptNote(later) != "" {
		t.Errorf("%d days after the damaged one; note %q", got.Distinct, table.UnkeptNote(later))
	}
	if _, err := table.Group(t.Context(), Filter{}, Grouping{}); err == nil || !strings.Contains(err.Error(), "logmill rebuild "+dir) {
		t.Errorf("a damaged segment gave %v", err)
	}
	if note := table.UnkeptNote(Filter{}); !strings.Contains(note, "weeks of 2024-03-04 to 2024-03-11 are not kept") {
		t.Error(note)
	}
	for _, g := range []Grouping{{By: []string{"stored_url"}}, {By: []string{"p95_millis"}}, {Measures: []string{"url"}}, {SortBy: "millis"}} {
		if _, err := table.Group(t.Context(), later, g); !errors.As(err, new(MisuseError)) {
			t.Errorf("%+v gave %v", g, err)
		}
	}
}

func TestQueriesThatShareSegmentsGiveTheSameGroups(t *testing.T) {
	table, all := randomRequests(t, 3000)
	ctx, random := Sharing(t.Context(), table.snapshot), rand.New(rand.NewPCG(5, 5))
	var queries sync.WaitGroup
	for range 8 {
		filter, rows := randomFilter(t, random, all)
		queries.Go(func() {
			g := Grouping{By: []string{"client", "url"}, Measures: []string{"requests", "bytes", "last_seen"}}
			got := must(must(Open(ctx, table.snapshot, Requests)).Group(ctx, filter, g))
			if got.Total.Rows != int64(len(rows)) || !reflect.DeepEqual(got, must(table.Group(t.Context(), filter, g))) {
				t.Errorf("%v: the groups differ", filter)
			}
		})
	}
	queries.Wait()
	if sharedIn(ctx, table.snapshot).bytes.Load() == 0 {
		t.Error("no segment was kept")
	}
}
