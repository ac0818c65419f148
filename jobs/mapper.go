package jobs

import (
	"logmill/internal/secrets"
	"logmill/mapreduce"
)

// Neighbouring lines mostly come from a few dozen clients. So a Mapper keeps the latest bursts open, and for a
// line that continues one it skips resolving, naming and verifying, and most of the emits.
const (
	openBursts = 256
	indexBits  = 13
	// maxLogged is the most text that a burst keeps for longer than it is the newest.
	maxLogged = 4 << 10
	// If over three quarters of trialLines start a burst, the site is too busy for that to pay. Then the next
	// busyLines are each mapped at once.
	trialLines = 2 << 10
	busyLines  = 64 << 10
)

// Mapper feeds one worker's lines to some jobs.
type Mapper struct {
	feed
	request  *Request
	complete func()

	url, referrer [4 << 10]byte // hold them without their secrets
	fetches       Fetches

	// tried counts the lines of a trial, and started their bursts. While busy is above zero, lone takes each line.
	tried, started, busy int
	lone                 openBurst

	newest uint8
	index  [1 << indexBits]uint8 // by hashSender; it may be stale
	bursts [openBursts]heldBurst // a ring, in which the one after the newest is empty
}

type heldBurst struct {
	hash   uint64
	masked bool // its requests lose their forwarded field
	logged sender
	openBurst
}

// NewMapper returns a Mapper of the lines that are parsed into r. When it needs to, it calls complete, which
// sets r.Origin to one that never changes, and mends the client and forwarded field.
// Until the next Flush, its answer is taken for all lines in the Origin's time that have the same client, agent,
// host and forwarded field.
func NewMapper(jobs []*Job, r *Request, complete func(), out *mapreduce.Emitter) *Mapper {
	return &Mapper{feed: newFeed(jobs, false, out), request: r, complete: complete}
}

// Map maps the current line.
func (m *Mapper) Map() {
	r := m.request
	if m.busy > 0 {
		m.busy--
		m.start(&m.lone)
		m.lone.Client, m.lone.Agent = r.Client, r.Agent
		m.lone.add(r)
		m.lone.end(m.out, &m.days)
	} else {
		m.hold()
	}
	if len(r.maps.requests)+len(r.maps.fetches) == 0 {
		return
	}
	r.URL = secrets.Store(m.url[:0], r.URL, r.public)
	m.fetches.set(r)
	m.mapFetches(&m.fetches)
	if len(r.maps.requests) > 0 {
		r.Referrer = secrets.Store(m.referrer[:0], r.Referrer, r.public)
	}
	for _, mapRequest := range r.maps.requests {
		mapRequest(r, m.out)
	}
}

// start completes the current line, and opens an empty burst for it.
func (m *Mapper) start(b *openBurst) {
	m.complete()
	b.Origin = m.request.Origin
	if b.maps == nil {
		b.public = secrets.Public(b.Crawler)
		m.prepare(b.Origin)
	}
	b.open(m.request.Time)
}

// hold adds the current line to a burst of the ring.
func (m *Mapper) hold() {
	r := m.request
	hash := hashSender(&r.Request)
	place := &m.index[hash>>(64-indexBits)]
	b := &m.bursts[*place]
	if b.hash != hash || !b.takes(r.Time) || !b.logged.equals(&r.Request) {
		b = m.startNewest()
		b.hash, *place = hash, m.newest
	}
	r.Origin, r.Client = b.Origin, b.Client
	if b.masked {
		r.Forwarded = nil
	}
	b.add(r)
	m.tried++
	if m.tried == trialLines {
		if 4*m.started > 3*trialLines {
			m.busy = busyLines
		}
		m.tried, m.started = 0, 0
	}
}

func (m *Mapper) startNewest() *heldBurst {
	if last := &m.bursts[m.newest]; cap(last.logged.text) > maxLogged {
		last.end(m.out, &m.days)
		*last = heldBurst{}
	}
	m.newest++
	m.started++
	r, b := m.request, &m.bursts[m.newest]
	b.logged.set(&r.Request)
	m.start(&b.openBurst)
	b.Client, b.Agent, b.masked = b.logged.keep(r.Client), b.logged.agent, len(r.Forwarded) < len(b.logged.forwarded)
	m.bursts[m.newest+1].end(m.out, &m.days)
	return b
}

// Flush emits all that Map has held back.
func (m *Mapper) Flush() {
	for range openBursts {
		m.newest++
		m.bursts[m.newest].end(m.out, &m.days)
	}
	m.days.flush()
}
