package overlap

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"slices"

	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/task"
)

// day is the rows of one day that lie in a time that several logs cover, sorted so that equal requests meet.
type day struct {
	segments []*requests.Info
	start    int64 // the first request's time; other times count from here
	sources  []requests.Source
	logs     map[uint64]*log
	joined   map[pair]bool
	rows     *mapreduce.Shuffle // nil if no time is covered twice
}

// log is one log's part of a day.
type log struct {
	id          uint64
	name, site  string
	first, last int32
	rows        int
}

// rowsByRequest has a key for each row: its second, the hash of its request, its segment and its number there.
var rowsByRequest = mapreduce.NewAggregate("overlap.rows", func(_, _ *storedRow) {})

type storedRow struct {
	Source  int64 // a place in day.sources
	Details details
	Errand  int64
}

func severalLogs(segments []*requests.Info) bool {
	return slices.ContainsFunc(segments, func(info *requests.Info) bool { return len(info.Logs) > 1 || info.Logs[0] != segments[0].Logs[0] })
}

// readDay takes a day of several logs.
func readDay(ctx context.Context, env *task.Env, work *requests.DayWork) (*day, error) {
	d := &day{segments: env.Requests.On(work.Date), logs: map[uint64]*log{}, joined: map[pair]bool{}}
	folder, r := env.Requests.Tx.Snapshot(), work.Reader
	d.start = d.segments[0].First
	firstSource := make([]int, len(d.segments))
	for i, info := range d.segments {
		if err := r.Read(ctx, folder, info, requests.Visitors|requests.Sources|requests.Times); err != nil {
			return nil, err
		}
		firstSource[i] = len(d.sources)
		d.addLogs(&r.Segment, func(o *requests.Origin) string { return env.Rules.SiteOfLog(o.Name, o.Site) })
	}
	contested := d.contested()
	if !slices.Contains(contested, true) {
		return d, nil
	}
	d.rows = work.Gathered
	return d, work.Gather(ctx, len(d.segments), func(ctx context.Context, r *requests.Reader, i int, out *mapreduce.Emitter) error {
		info := d.segments[i]
		if !slices.Contains(contested[info.First-d.start:info.Last-d.start+1], true) {
			return nil
		}
		if err := r.Read(ctx, folder, info, requests.AllColumns); err != nil {
			return err
		}
		hashes := hasher{masked: env.Requests.Anonymized}
		hashes.start(&r.Segment)
		for _, v := range r.Visitors {
			for row := range v.Rows() {
				if second := r.Time(row) - d.start; contested[second] {
					request, details := hashes.of(&v, row)
					key := mapreduce.Key(binary.BigEndian.AppendUint64(out.Key().Int(second), request))
					rowsByRequest.Emit(out, 0, binary.BigEndian.AppendUint64(key, uint64(i)<<32|uint64(row)), storedRow{int64(firstSource[i]) + int64(v.Source), details, int64(hashes.errand(&v, row))})
				}
			}
		}
		return nil
	})
}

func (d *day) addLogs(s *requests.Segment, siteOf func(*requests.Origin) string) {
	spans := make([]log, len(s.Sources))
	for i := range spans {
		spans[i].first = math.MaxInt32
	}
	for _, v := range s.Visitors {
		span, seconds := &spans[v.Source], s.Second[v.Start:v.End]
		span.first, span.last, span.rows = min(span.first, slices.Min(seconds)), max(span.last, slices.Max(seconds)), span.rows+len(seconds)
	}
	offset := int32(s.First - d.start)
	for i, source := range s.Sources {
		for j := range source {
			id, span := source[j].Log, &spans[i]
			if d.logs[id] == nil {
				d.logs[id] = &log{id: id, name: cmp.Or(source[j].As, source[j].Name), site: siteOf(&source[j]), first: math.MaxInt32}
			}
			l := d.logs[id]
			l.first, l.last, l.rows = min(l.first, offset+span.first), max(l.last, offset+span.last), l.rows+span.rows
			for _, other := range source[:j] {
				d.joined[pairOf(id, other.Log)] = true
			}
		}
	}
	d.sources = append(d.sources, s.Sources...)
}

// mayBeSame is false for the logs of two sites.
func mayBeSame(a, b *log) bool { return a.site == b.site || a.site == "" || b.site == "" }

// contested tells for each second whether it lies within two logs that may be the same traffic, or share a row.
func (d *day) contested() []bool {
	var end int32
	bySite := map[string][]*log{}
	for _, l := range d.logs {
		end, bySite[l.site] = max(end, l.last+1), append(bySite[l.site], l)
	}
	contested := make([]bool, end)
	mark := func(logs []*log) {
		slices.SortFunc(logs, func(a, b *log) int { return int(a.first - b.first) })
		covered, marked := int32(-1), int32(-1)
		for _, l := range logs {
			for second := max(l.first, marked+1); second <= min(l.last, covered); second++ {
				contested[second], marked = true, second
			}
			covered = max(covered, l.last)
		}
	}
	for site, logs := range bySite {
		if site != "" {
			logs = slices.Concat(logs, bySite[""])
		}
		mark(logs)
	}
	for p := range d.joined {
		if a, b := d.logs[p[0]], d.logs[p[1]]; !mayBeSame(a, b) {
			mark([]*log{a, b})
		}
	}
	return contested
}

// item is one log's copy of a request.
type item struct {
	log     *log
	origin  *requests.Origin
	details details
	errand  uint64
	row     uint64 // the segment's place above the row's number
}

// group is the copies of all the requests of one second that may be equal, by log.
type group struct {
	second  int32
	request uint64
	items   []item
}

// eachGroup goes through the day's groups in order of time. A group is valid until visit returns.
func (d *day) eachGroup(ctx context.Context, visit func(*group)) error {
	if d.rows == nil {
		return nil
	}
	return rowsByRequest.Read(ctx, d.rows, 0, func(rows iter.Seq2[*mapreduce.Fields, storedRow]) error {
		var g group
		end := func() {
			if len(g.items) > 0 {
				slices.SortStableFunc(g.items, byLog)
				visit(&g)
			}
		}
		for key, row := range rows {
			second, rest := int32(key.Int()), key.Rest()
			if request := binary.BigEndian.Uint64(rest); second != g.second || request != g.request {
				end()
				g = group{second, request, g.items[:0]}
			}
			source := d.sources[row.Source]
			for i := range source {
				g.items = append(g.items, item{d.logs[source[i].Log], &source[i], row.Details.without(source[i].Lacks), uint64(row.Errand), binary.BigEndian.Uint64(rest[8:])})
			}
		}
		end()
		return ctx.Err()
	})
}

// byLogs yields the items of each log.
func (g *group) byLogs(yield func([]item) bool) {
	for rest := g.items; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].log == rest[0].log {
			n++
		}
		if !yield(rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

// sharingPairs returns the pairs that may be the same traffic and may have a request in common, or share a row.
func (d *day) sharingPairs(ctx context.Context) (map[pair]bool, error) {
	pairs := maps.Clone(d.joined)
	var logs, before []*log
	return pairs, d.eachGroup(ctx, func(g *group) {
		logs = logs[:0]
		for items := range g.byLogs {
			logs = append(logs, items[0].log)
		}
		if len(logs) == 1 || slices.Equal(logs, before) {
			return
		}
		for i, a := range logs {
			for _, b := range logs[:i] {
				if mayBeSame(a, b) {
					pairs[pairOf(a.id, b.id)] = true
				}
			}
		}
		logs, before = before, logs
	})
}
