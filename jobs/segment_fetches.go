package jobs

// A fetch is a row as Fetches need it. From the top, it holds the visitor's label, the status, whether the
// method is GET, and the second in the segment.
type fetch uint64

const (
	fetchSecondBits = 20
	fetchStatusBits = 10
	fetchGroupShift = fetchSecondBits + 1
)

// group is equal for the rows that can be added up.
func (f fetch) group() uint64 { return uint64(f) >> fetchGroupShift }
func (f fetch) label() uint64 { return f.group() >> fetchStatusBits }
func (f fetch) status() int   { return int(f.group() % (1 << fetchStatusBits)) }
func (f fetch) gets() int64   { return int64(f >> fetchSecondBits & 1) }
func (f fetch) second() int64 { return int64(f % (1 << fetchSecondBits)) }

// fetcher totals a segment's rows by the numbers of their URLs, so that each text is read in order and emitted seldom.
type fetcher struct {
	rows []fetch // by URL
	ends []int32 // of each URL's rows
	// totals holds a URL's groups by hash. One that is displaced is mapped early.
	totals  [256]fetchTotal
	inUse   []uint8
	fetches Fetches
}

type fetchTotal struct {
	of fetch
	Seen
	gets int64
}

func (t *fetcher) sortByURL(s *segment) {
	next, rows := startsOf(t.ends, s.URLs.Len(), s.URL), sized(t.rows, len(s.URL))
	for i := range s.Visitors {
		v, label := &s.Visitors[i], fetch(s.labels.Of[i])<<fetchStatusBits
		for row := v.Start; row < v.End; row++ {
			place := &next[s.URL[row]]
			rows[*place] = (label|fetch(s.Status[row]))<<fetchGroupShift | fetch(s.isGet[s.Method[row]])<<fetchSecondBits | fetch(s.Second[row])
			*place++
		}
	}
	t.rows, t.ends = rows, next
}

func (m *SegmentMapper) mapURLs() {
	t := &m.fetcher
	t.sortByURL(&m.segment)
	var start int32
	for url, end := range t.ends {
		t.fetches.URL, t.fetches.plain = m.segment.URLs.At(int32(url)), m.segment.plain[url] != 0
		m.mapURL(t.rows[start:end])
		start = end
	}
}

func (m *SegmentMapper) mapURL(rows []fetch) {
	t := &m.fetcher
	for _, row := range rows {
		place := uint8(row.group() * 0x9E3779B97F4A7C15 >> 56)
		total := &t.totals[place]
		if total.Requests == 0 {
			t.inUse = append(t.inUse, place)
			*total = fetchTotal{of: row, Seen: none}
		} else if total.of.group() != row.group() {
			m.mapTotal(total)
			*total = fetchTotal{of: row, Seen: none}
		}
		total.include(row.second())
		total.gets += row.gets()
	}
	for _, place := range t.inUse {
		m.mapTotal(&t.totals[place])
		t.totals[place].Requests = 0
	}
	t.inUse = t.inUse[:0]
}

func (m *SegmentMapper) mapTotal(total *fetchTotal) {
	f, s := &m.fetcher.fetches, &m.segment
	f.Origin, f.Status, f.Gets = &s.origins[total.of.label()], total.of.status(), total.gets
	f.Requests, f.First, f.Last = total.Requests, total.First+s.offset, total.Last+s.offset
	m.mapFetches(f)
}
