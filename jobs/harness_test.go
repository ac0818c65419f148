package jobs

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"logmill/accesslog"
	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/secrets"
)

// Most tests play in the week of Monday 2026-03-02.
const (
	monday   Date = 20514
	start         = int64(monday) * day
	minute        = 60
	hour          = 60 * minute
	day           = 24 * hour
	weekLong      = 7 * day
)

// ms is the timestamp of a hit's time.
func ms(at int64) int64 { return 1000 * (start + at) }

// hit is a request. What it leaves out is a person's GET of / from client a, answered with 200.
type hit struct {
	at                               int64 // seconds from start
	site, client, method, url, agent string
	crawler, referrer                string
	millis                           int32 // 0 if not logged
	verification                     crawler.Verification
	kind                             Kind
	again                            bool // another hit counts its visitor
	status                           int
	bytes                            int64
}

// by makes hits a crawler's.
func by(name string, hits ...hit) []hit {
	for i := range hits {
		hits[i].crawler = name
	}
	return hits
}

func hitsAt(times ...int64) (hits []hit) {
	for _, at := range times {
		hits = append(hits, hit{at: at})
	}
	return hits
}

var testCatalogue = sync.OnceValues(func() (*crawler.Catalogue, error) { return crawler.Load(nil) })

func (h *hit) line() accesslog.Request {
	return accesslog.Request{Client: []byte(cmp.Or(h.client, "a")), Method: []byte(cmp.Or(h.method, "GET")), URL: []byte(cmp.Or(h.url, "/")),
		Agent: []byte(h.agent), Host: []byte(h.site), Time: start + h.at, Status: cmp.Or(h.status, 200), Bytes: h.bytes, Referrer: []byte(h.referrer)}
}

func (h *hit) day(settings *Settings) Date {
	return civil.DateOf(time.Unix(start+h.at, 0).In(settings.Zone))
}

func (h *hit) origin(settings *Settings) *Origin {
	day := h.day(settings)
	o := &Origin{Site: []byte(h.site), Day: day, Week: PeriodOf(day, settings.Zone), From: day.Start(settings.Zone),
		Until: (day + 1).Start(settings.Zone), Verification: h.verification, Kind: h.kind, Settings: settings}
	if h.crawler != "" {
		o.Crawler = settings.Catalogue.Lookup(h.crawler)
	}
	return o
}

// feeder gives hits to a job in one of the ways that a run does.
type feeder func(job *Job, settings *Settings, hits []hit, out *mapreduce.Emitter)

// asLines makes each hit a burst of its own unless it may hold them back. A hit's crawler shows in its forwarded field,
// so that it follows from the line.
func asLines(hold bool) feeder {
	return func(job *Job, settings *Settings, hits []hit, out *mapreduce.Emitter) {
		r, h := new(Request), hit{}
		mapper := NewMapper([]*Job{job}, r, func() { r.Origin = h.origin(settings) }, out)
		for _, h = range hits {
			r.Request = h.line()
			r.Forwarded = fmt.Append(nil, h.crawler, h.verification, h.kind)
			mapper.Map()
			if !hold {
				mapper.Flush()
			}
		}
		mapper.Flush()
	}
}

// asSegments makes a segment of each day. For the audience job, each hit is a visitor of its own.
func asSegments(job *Job, settings *Settings, hits []hit, out *mapreduce.Emitter) {
	days := map[Date][][]hit{}
	places := map[hit]int{}
	for _, h := range hits {
		day := h.day(settings)
		who := hit{at: int64(day), site: h.site, client: h.client, agent: h.agent, crawler: h.crawler, verification: h.verification, kind: h.kind}
		if _, known := places[who]; !known || job == Audience {
			places[who], days[day] = len(days[day]), append(days[day], nil)
		}
		days[day][places[who]] = append(days[day][places[who]], h)
	}
	mapper := NewSegmentMapper([]*Job{job}, settings, out)
	for day, visitors := range days {
		mapper.Map(segmentOf(&requests.Info{Day: day, First: day.Start(settings.Zone), Last: (day + 1).Start(settings.Zone) - 1}, visitors))
	}
}

func segmentOf(info *requests.Info, visitors [][]hit) (*requests.Segment, *requests.Labels) {
	s, labels := &requests.Segment{Info: info}, new(requests.Labels)
	numbers := map[string]int32{}
	number := func(d *requests.Dictionary, text []byte) int32 {
		key := fmt.Sprintf("%p %s", d, text)
		if _, known := numbers[key]; !known {
			numbers[key] = d.Append(text)
		}
		return numbers[key]
	}
	for _, hits := range visitors {
		h, line, first := hits[0], hits[0].line(), int32(len(s.URL))
		label := requests.Label{Site: h.site, Crawler: h.crawler, Verification: h.verification, Kind: h.kind}
		if !slices.Contains(labels.Distinct, label) {
			labels.Distinct = append(labels.Distinct, label)
		}
		labels.Of, labels.Again = append(labels.Of, int32(slices.Index(labels.Distinct, label))), append(labels.Again, h.again)
		s.Visitors = append(s.Visitors, requests.Visitor{Host: number(&s.Hosts, line.Host), Client: number(&s.Clients, line.Client),
			Forwarded: number(&s.Forwards, nil), Agent: number(&s.Agents, line.Agent), Start: first, End: first + int32(len(hits))})
		for _, h := range hits {
			line, public := h.line(), h.crawler != "" && secrets.Public(mustCatalogue().Lookup(h.crawler))
			s.Second, s.Status, s.Bytes = append(s.Second, int32(line.Time-info.First)), append(s.Status, int32(line.Status)), append(s.Bytes, h.bytes)
			s.Method, s.Millis = append(s.Method, number(&s.Methods, line.Method)), append(s.Millis, cmp.Or(h.millis, requests.NoMillis))
			s.URL = append(s.URL, number(&s.URLs, secrets.Store(nil, line.URL, public)))
			s.Referrer = append(s.Referrer, number(&s.Referrers, secrets.Store(nil, line.Referrer, public)))
		}
	}
	return s, labels
}

func mustCatalogue() *crawler.Catalogue {
	catalogue, _ := testCatalogue() // completed has checked it
	return catalogue
}

func completed(t testing.TB, settings Settings) *Settings {
	t.Helper()
	catalogue, err := testCatalogue()
	must(t, err)
	return &Settings{cmp.Or(settings.Zone, time.UTC), cmp.Or(settings.VisitGap, 30*minute), catalogue, settings.Networks, settings.Robots}
}

// result is what a job made: each table's weekly files, and the state.
type result struct {
	files map[AnyTable][]*memoryFile
	state bytes.Buffer
}

type memoryFile struct{ bytes.Buffer }

func (*memoryFile) Close() error { return nil }

// run deals the hits out to two workers in a shuffled order, and finishes every week. Lines and segments must give the same.
func run(t *testing.T, job *Job, settings Settings, hits ...hit) *result {
	t.Helper()
	hits = slices.Clone(hits)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(hits), func(i, j int) { hits[i], hits[j] = hits[j], hits[i] })
	made := runInOrder(t, job, settings, asSegments, hits)
	if job.NeedsRequests {
		return made
	}
	fromLines := runInOrder(t, job, settings, asLines(true), hits)
	wantSameTables(t, job, made, fromLines)
	return fromLines
}

func wantSameTables(t *testing.T, job *Job, a, b *result) {
	t.Helper()
	for _, table := range job.Tables {
		if !slices.EqualFunc(a.files[table], b.files[table], func(a, b *memoryFile) bool { return bytes.Equal(a.Bytes(), b.Bytes()) }) {
			t.Errorf("%s depends on how the job is fed", table.Name())
		}
	}
}

func runInOrder(t *testing.T, job *Job, settings Settings, feed feeder, hits []hit) *result {
	t.Helper()
	shuffle, full := mapreduce.NewShuffle(t.TempDir()), completed(t, settings)
	defer shuffle.Close()
	for _, share := range [][]hit{hits[:len(hits)/2], hits[len(hits)/2:]} {
		out, err := shuffle.NewEmitter(16 << 20)
		must(t, err)
		feed(job, full, share, out)
		must(t, out.Close())
	}
	var weeks []mapreduce.Group
	for _, bucket := range shuffle.Buckets() {
		weeks = append(weeks, bucket.Group)
	}
	slices.Sort(weeks)
	made := &result{files: map[AnyTable][]*memoryFile{}}
	create := func(table AnyTable) io.WriteCloser {
		file := new(memoryFile)
		made.files[table] = append(made.files[table], file)
		return file
	}
	for _, week := range slices.Compact(weeks) {
		must(t, mapreduce.Reduce(t.Context(), job.Aggregates, week, mapreduce.Sources{Fresh: []*mapreduce.Shuffle{shuffle}}, &made.state,
			func(state *mapreduce.Reduction) error { return job.FinishWeek(Date(week), state, full, create) }))
	}
	return made
}

func rowsOf[Row any](t *testing.T, made *result, table *Table[Row]) (all []Row) {
	t.Helper()
	for _, file := range made.files[table] {
		rows, err := parquet.Read[Row](bytes.NewReader(file.Bytes()), int64(file.Len()))
		must(t, err)
		all = append(all, rows...)
	}
	return all
}

func wantRows[Row any](t *testing.T, made *result, table *Table[Row], want ...Row) {
	t.Helper()
	equal(t, table.Name(), rowsOf(t, made, table), want)
}

// wantColumns compares only a part of each row.
func wantColumns[Row, Part any](t *testing.T, made *result, table *Table[Row], part func(Row) Part, want ...Part) {
	t.Helper()
	var got []Part
	for _, row := range rowsOf(t, made, table) {
		got = append(got, part(row))
	}
	equal(t, table.Name(), got, want)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	must(t, err)
	return location
}

// utc returns the hit time of "2006-01-02 15:04:05".
func utc(t *testing.T, text string) int64 {
	t.Helper()
	at, err := time.Parse(time.DateTime, text)
	must(t, err)
	return at.Unix() - start
}
