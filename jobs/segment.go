package jobs

import (
	"slices"

	"logmill/internal/requests"
	"logmill/internal/urlmask"
	"logmill/mapreduce"
)

// SegmentMapper feeds one worker's stored requests to some jobs. It adds them up by the numbers of their texts, so that
// few texts are read and few keys emitted.
type SegmentMapper struct {
	feed
	settings *Settings
	jobs     []*Job
	segment  segment

	totaller totaller
	fetcher  fetcher
	burst    openBurst
}

// NewSegmentMapper returns a SegmentMapper.
func NewSegmentMapper(jobs []*Job, settings *Settings, out *mapreduce.Emitter) *SegmentMapper {
	return &SegmentMapper{feed: newFeed(jobs, true, out), settings: settings, jobs: jobs}
}

// segment is labelled requests, as the jobs see them.
type segment struct {
	*requests.Segment
	labels  *requests.Labels
	origins []Origin // by label
	// byLabel has the places of the visitors in order of their labels, and ends says where each label's end.
	byLabel, ends []int32
	// isGet is 1 for the number of that method.
	isGet []uint8
	// plain is 1 for each URL that [urlmask.Plain] takes, which has no query.
	plain []uint8
	// offset turns the segment's seconds into the week's.
	offset int64

	request Request
	// marks and notes are room for a job's findings about each URL and referrer.
	marks []uint8
	notes []int32
}

// Map maps a segment of which all columns but Sources have been read.
func (m *SegmentMapper) Map(stored *requests.Segment, labels *requests.Labels) {
	s := &m.segment
	s.Segment, s.labels = stored, labels
	m.findOrigins()
	s.sortByLabel()
	s.isGet = mark(s.isGet, &s.Methods, func(method []byte) bool { return string(method) == "GET" })
	s.plain = mark(s.plain, &s.URLs, func(url []byte) bool {
		_, plain := urlmask.Plain(url)
		return plain
	})

	m.mapTotals()
	if len(m.forCrawlers.requests)+len(m.forCrawlers.bursts) > 0 {
		m.mapOneByOne()
	}
	if len(m.forCrawlers.fetches) > 0 {
		m.mapURLs()
	}
	for _, job := range m.jobs {
		if job.mapSegment != nil {
			job.mapSegment(s, m.out)
		}
	}
	m.days.flush()
}

func (m *SegmentMapper) findOrigins() {
	s, zone := &m.segment, m.settings.Zone
	week, from, until := PeriodOf(s.Day, zone), min(s.Day.Start(zone), s.First), max((s.Day+1).Start(zone), s.Last+1)
	s.offset, s.origins = s.First-week.Start, sized(s.origins, len(s.labels.Distinct))
	for i, label := range s.labels.Distinct {
		o := &s.origins[i]
		*o = Origin{Site: append(o.Site[:0], label.Site...), Day: s.Day, Week: week, From: from, Until: until, Settings: m.settings,
			Verification: label.Verification, Kind: label.Kind, Reasons: label.Reasons, id: o.id, kindID: o.kindID}
		if label.Crawler != "" {
			o.Crawler = m.settings.Catalogue.Lookup(label.Crawler)
		}
		m.prepare(o)
	}
}

func (s *segment) sortByLabel() {
	s.ends, s.byLabel = startsOf(s.ends, len(s.origins), s.labels.Of), sized(s.byLabel, len(s.Visitors))
	for visitor, label := range s.labels.Of {
		s.byLabel[s.ends[label]] = int32(visitor)
		s.ends[label]++
	}
}

// startsOf returns, for each number below a limit, how many of some numbers are smaller.
func startsOf(into []int32, limit int, numbers []int32) []int32 {
	into = sized(into, limit)
	clear(into)
	for _, number := range numbers {
		into[number]++
	}
	var start int32
	for number, count := range into {
		into[number], start = start, start+count
	}
	return into
}

// sized returns n items of any value, in the memory of the given ones if that is large enough.
func sized[T any](items []T, n int) []T { return slices.Grow(items[:0], n)[:n] }

// mark returns 1 for each text that passes a test, and 0 for the others.
func mark(into []uint8, texts *requests.Dictionary, test func([]byte) bool) []uint8 {
	into = sized(into, texts.Len())
	for i := range into {
		var passed uint8
		if test(texts.At(int32(i))) {
			passed = 1
		}
		into[i] = passed
	}
	return into
}

// visitorsByOrigin yields each Origin, and the places of its visitors.
func (s *segment) visitorsByOrigin(yield func(*Origin, []int32) bool) {
	var start int32
	for label, end := range s.ends {
		if !yield(&s.origins[label], s.byLabel[start:end]) {
			return
		}
		start = end
	}
}

// requestAt returns a visitor's row, which is valid until the next call.
func (s *segment) requestAt(visitor, row int32) *Request {
	r, v := &s.request, &s.Visitors[visitor]
	r.Origin, r.Client, r.Agent = &s.origins[s.labels.Of[visitor]], s.labels.Client(s.Segment, int(visitor)), s.Agents.At(v.Agent)
	r.Host, r.Forwarded = s.Hosts.At(v.Host), s.Forwards.At(v.Forwarded)
	r.Time, r.Status, r.Bytes, r.Method = s.Time(row), int(s.Status[row]), s.Bytes[row], s.Methods.At(s.Method[row])
	r.URL, r.Referrer = s.URLs.At(s.URL[row]), s.Referrers.At(s.Referrer[row])
	r.Millis, r.Timed = max(s.Millis[row], 0), s.Millis[row] != requests.NoMillis
	return r
}

// mapOneByOne serves the jobs that have a Map or a MapBurst.
func (m *SegmentMapper) mapOneByOne() {
	s, b := &m.segment, &m.burst
	for visitor, v := range s.Visitors {
		maps := s.origins[s.labels.Of[visitor]].maps
		if len(maps.requests)+len(maps.bursts) == 0 {
			continue
		}
		b.Visitors = s.firstOfDay(int32(visitor))
		for row := v.Start; row < v.End; row++ {
			r := s.requestAt(int32(visitor), row)
			if !b.takes(r.Time) {
				b.end(m.out, nil)
				b.Origin, b.Client, b.Agent = r.Origin, r.Client, r.Agent
				b.open(r.Time)
			}
			b.add(r)
			for _, mapRequest := range maps.requests {
				mapRequest(r, m.out)
			}
		}
		b.end(m.out, nil)
	}
}

// firstOfDay is 1 for one of the places that a visitor has in a day's segments, and 0 for the others.
func (s *segment) firstOfDay(visitor int32) int64 {
	if s.labels.Again[visitor] {
		return 0
	}
	return 1
}
