package requests

import (
	"math"

	"logmill/internal/prefetch"
	"logmill/internal/texthash"
)

// A segment is small enough for any reader to hold, whatever its budget.
const (
	maxRows  = 256 << 10
	maxBytes = 24 << 20
)

// builder gathers the requests of one segment, in the order in which they come.
type builder struct {
	rows        []row
	visitors    []Visitor // with no rows until they are sorted
	first, last int64

	sources, hosts, clients, forwards, agents, methods numbering
	urls, referrers                                    urlList
	// senders numbers the visitors by all their fields.
	senders hashes

	bySource   map[*source]int32
	sourceList []*source // by number
	lastSource *source
	lastNumber int32
	lastUsed   int64 // the Writer's count of requests
}

// row is a request, with numbers for its texts.
type row struct {
	bytes                  int64
	second                 int32 // the low half of the Unix time
	visitor, url, referrer int32
	millis                 int32
	methodAndStatus        int32
}

const (
	rowBytes   = 32
	statusBits = 10
)

// source is a Source and its text.
type source struct {
	Source
	text []byte
}

func (b *builder) numberings() [6]*numbering {
	return [...]*numbering{&b.hosts, &b.clients, &b.forwards, &b.agents, &b.sources, &b.methods}
}

func (b *builder) reset() {
	for _, n := range b.numberings() {
		n.reset()
	}
	b.urls.reset()
	b.referrers.reset()
	b.senders.reset()
	b.rows, b.visitors, b.sourceList = b.rows[:0], b.visitors[:0], b.sourceList[:0]
	b.bySource, b.lastSource = map[*source]int32{}, nil
	b.first, b.last = math.MaxInt64, math.MinInt64
}

// inherit moves b into the memory of a builder that has been written, wherever that is larger. So only one builder grows to
// a day's size, although each day starts before the last has ended.
func (b *builder) inherit(done *builder) {
	inherit(&b.rows, &done.rows)
	inherit(&b.visitors, &done.visitors)
	inherit(&b.urls.entries, &done.urls.entries)
	inherit(&b.referrers.entries, &done.referrers.entries)
	inherit(&b.clients.page, &done.clients.page)
	b.urls.hashes.inherit(&done.urls.hashes)
	b.referrers.hashes.inherit(&done.referrers.hashes)
	b.clients.hashes.inherit(&done.clients.hashes)
	b.senders.inherit(&done.senders)
}

func inherit[T any](items, done *[]T) {
	if cap(*done) > cap(*items) {
		*items, *done = append((*done)[:0], *items...), *items
	}
}

// size is about how many bytes the builder needs for what it holds.
func (b *builder) size() int {
	const empty, visitorBytes = 4 << 10, 28 + entryBytes
	size := empty + rowBytes*len(b.rows) + visitorBytes*len(b.visitors) + b.urls.size() + b.referrers.size()
	for _, n := range b.numberings() {
		size += n.size()
	}
	return size
}

// full reports whether another batch might not fit.
func (b *builder) full() bool { return len(b.rows) > maxRows-batchRows || b.size() > maxBytes }

// add adds a row, which take completes. The few and busy texts are numbered at once.
func (b *builder) add(t *batch, from *source, s *Sender, r *Request) {
	if from != b.lastSource {
		b.switchSource(from)
	}
	v := &t.visitors[uint(t.rows)%batchRows]
	v.Source, v.Host, v.Forwarded, v.Agent = b.lastNumber, b.hosts.likelyFirst(s.Host), b.forwards.likelyFirst(s.Forwarded), b.agents.number(s.Agent)
	t.clients.add(t.rows, s.Client)
	t.urls.add(t.rows, r.URL)
	t.referrers.add(t.rows, r.Referrer)
	i := uint(t.rows) % batchRows
	t.senders[i] = t.clients.hashes[i].With(uint64(v.Source)<<32|uint64(v.Agent), uint64(v.Host)<<32|uint64(v.Forwarded))
	prefetch.Lines([]uintptr{b.senders.home(t.senders[i]), b.urls.hashes.home(t.urls.hashes[i]), b.referrers.hashes.home(t.referrers.hashes[i])})
	t.rows++
	t.bytes += len(s.Host) + len(s.Client) + len(s.Forwarded) + len(s.Agent) + len(r.Method) + len(r.URL) + len(r.Referrer)

	b.first, b.last = min(b.first, r.Time), max(b.last, r.Time)
	b.rows = withRoom(b.rows, 1)[:len(b.rows)+1]
	row := &b.rows[len(b.rows)-1]
	row.bytes, row.second, row.millis, row.methodAndStatus = r.Bytes, int32(r.Time), r.Millis, b.methods.likelyFirst(r.Method)<<statusBits|r.Status
}

// take numbers the texts of a batch, and empties it.
func (b *builder) take(t *batch) {
	rows := b.rows[len(b.rows)-t.rows:]
	var visitors, urls, referrers glance
	b.takeVisitors(t, &visitors)
	b.urls.take(&t.urls, t.rows, &urls)
	b.referrers.take(&t.referrers, t.rows, &referrers)
	for i := range rows {
		rows[i].visitor, rows[i].url, rows[i].referrer = visitors.numbers[i], urls.numbers[i], referrers.numbers[i]
	}
	t.rows, t.bytes = 0, 0
}

func (b *builder) takeVisitors(t *batch, g *glance) {
	var firstRows [batchRows]uint8 // of the visitors that are new
	var fresh [batchRows]texthash.Hash
	n := 0
	for _, i := range b.senders.glance(t.senders[:t.rows], g) {
		wanted := slotFor(t.senders[i])
		s := b.senders.find(wanted)
		g.numbers[i] = s.number
		if s.high == 0 {
			g.numbers[i], firstRows[n], fresh[n] = b.senders.add(s, wanted), i, t.clients.hashes[i]
			n++
		}
	}
	var clients glance
	for _, i := range b.clients.hashes.glance(fresh[:n], &clients) {
		clients.numbers[i] = b.clients.numberHashed(t.clients.at(firstRows[i]), fresh[i])
	}
	b.visitors = withRoom(b.visitors, n)
	for i, row := range firstRows[:n] {
		b.visitors = append(b.visitors, t.visitors[row])
		b.visitors[len(b.visitors)-1].Client = clients.numbers[i]
	}
}

func (b *builder) switchSource(from *source) {
	number, known := b.bySource[from]
	if !known {
		number = b.sources.number(from.text)
		b.bySource[from] = number
		if int(number) == len(b.sourceList) {
			b.sourceList = append(b.sourceList, from)
		}
	}
	b.lastSource, b.lastNumber = from, number
}
