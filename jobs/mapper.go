package jobs

import (
	"bytes"
	"encoding/binary"
	"math"

	"logmill/mapreduce"
)

// Neighbouring lines mostly come from a few dozen clients. So a Mapper keeps the latest bursts open, and for a
// line that continues one it skips resolving, naming and verifying, and most of the emits.
const (
	openBursts = 256
	indexBits  = 12
	// maxLogged is the most text that a burst keeps for longer than it is the newest.
	maxLogged = 1 << 10
)

// Mapper feeds one worker's requests to some jobs.
type Mapper struct {
	request   *Request
	complete  func() bool
	out       *mapreduce.Emitter
	maps      []func(*Request, *mapreduce.Emitter)
	mapBursts []func(*Burst, *mapreduce.Emitter)

	days   days
	judges judges
	newest uint8
	index  [1 << indexBits]uint8 // by a hash of logged; it may be stale
	bursts [openBursts]Burst     // a ring, in which the newest takes the place of the oldest
}

// NewMapper returns a Mapper of the lines that are parsed into r. When it needs to, it calls complete, which
// fills in r.Origin, mends the client and forwarded field, and reports whether the request is to be counted.
// Until the next Flush, its answer is taken for all lines in the Origin's time that have the same client, agent,
// host and forwarded field.
func NewMapper(jobs []*Job, r *Request, complete func() bool, out *mapreduce.Emitter) *Mapper {
	m := &Mapper{request: r, complete: complete, out: out, judges: judges{}}
	var mapDays []func(*Day, *mapreduce.Emitter)
	for _, job := range jobs {
		if job.Map != nil {
			m.maps = append(m.maps, job.Map)
		}
		if job.MapBurst != nil {
			m.mapBursts = append(m.mapBursts, job.MapBurst)
		}
		if job.MapDay != nil {
			mapDays = append(mapDays, job.MapDay)
		}
	}
	m.days = days{bySite: map[string]*Day{}, end: func(d *Day) {
		for _, mapDay := range mapDays {
			mapDay(d, out)
		}
	}}
	return m
}

// Map maps the current line, and reports whether it counted.
func (m *Mapper) Map() bool {
	r := m.request
	status := int(min(uint(r.Status), maxStatus))
	lane := laneOfStatus[status]
	lengths := uint64(len(r.Client)) | uint64(len(r.Agent))<<16 | uint64(len(r.Host))<<32 | uint64(len(r.Forwarded))<<48
	hash := (lengths + lastWord(r.Client) + 3*lastWord(r.Agent) + 5*lastWord(r.Forwarded)) * 0x9E3779B97F4A7C15
	place := &m.index[hash>>(64-indexBits)]
	b := &m.bursts[*place]
	if b.lengths != lengths || uint64(r.Time-b.from) >= uint64(b.until-b.from) || !b.matches(r) ||
		int(lane) == rareLane && b.lanes>>rareLane != 0 && b.rareStatus != status {
		if b = m.start(lengths); b == nil {
			return false
		}
		*place = m.newest
	}
	if int(lane) == rareLane {
		b.rareStatus = status
	}
	r.Origin, r.Client, r.Forwarded = &b.Origin, b.Client, b.forwarded
	b.add(r, lane)
	for _, mapRequest := range m.maps {
		mapRequest(r, m.out)
	}
	return true
}

func lastWord(text []byte) uint64 {
	if len(text) < 8 {
		return 0
	}
	return binary.LittleEndian.Uint64(text[len(text)-8:])
}

// matches reports whether the request has the burst's logged texts, given that it has their lengths.
func (b *Burst) matches(r *Request) bool {
	size := len(r.Client) + len(r.Agent)
	if size+len(r.Host)+len(r.Forwarded) != len(b.logged) || !startsWithBoth(b.logged, r.Client, r.Agent) {
		return false
	}
	return size == len(b.logged) || startsWithBoth(b.logged[size:], r.Host, r.Forwarded)
}

// startsWithBothPortable reports whether text, which is long enough, starts with first and goes on with second.
func startsWithBothPortable(text, first, second []byte) bool {
	return bytes.HasPrefix(text, first) && bytes.HasPrefix(text[len(first):], second)
}

// start returns an empty burst for the current line, or nil if the line does not count.
func (m *Mapper) start(lengths uint64) *Burst {
	if last := &m.bursts[m.newest]; len(last.logged) > maxLogged {
		m.end(last)
		*last = Burst{}
	}
	m.newest++
	r, b := m.request, &m.bursts[m.newest]
	m.end(b)
	b.lengths, b.logged = lengths, append(append(append(append(b.logged[:0], r.Client...), r.Agent...), r.Host...), r.Forwarded...)
	b.Agent, b.forwarded = b.logged[len(r.Client):][:len(r.Agent)], b.logged[len(b.logged)-len(r.Forwarded):]
	if r.Origin = &b.Origin; !m.complete() {
		return nil
	}
	if len(r.Forwarded) == 0 {
		b.forwarded = nil
	}
	b.texts = append(append(b.texts[:0], b.Site...), r.Client...)
	b.Site, b.Client = b.texts[:len(b.Site)], b.texts[len(b.Site):]
	b.site, b.judge = b.site.Reuse().Text(b.Site), nil
	if b.Crawler == nil {
		b.who = b.who.Reuse().Fields(people)
	} else {
		b.who = b.who.Reuse().String(b.Crawler.Name).Int(int64(b.Verification))
		if len(b.Settings.Robots) > 0 {
			b.judge = m.judges.of(&b.Origin)
		}
	}

	at, gap := r.Time-b.Week.Start, b.Settings.VisitGap
	slot := r.Time - int64(uint32(at)%uint32(gap))
	b.from, b.until = max(b.From, slot), min(b.Until, slot+gap)
	if len(b.logged) > maxLogged { // its lengths may have run into each other
		b.close()
	}
	b.Seen, b.Pages = Seen{0, at, at}, Seen{0, math.MaxInt64, 0}
	return b
}

var people = mapreduce.Key(nil).Reuse().String("").Int(0)

// end maps a burst, and leaves it empty.
func (m *Mapper) end(b *Burst) {
	if b.Requests == 0 {
		return
	}
	for _, mapBurst := range m.mapBursts {
		mapBurst(b, m.out)
	}
	m.days.add(b)
	b.close()
	b.Requests, b.Bytes, b.Times, b.lanes, b.byLane = 0, 0, b.Times[:0], 0, [rareLane + 1]Totals{}
}

// Flush emits all that Map has held back.
func (m *Mapper) Flush() {
	for range openBursts {
		m.newest++
		m.end(&m.bursts[m.newest])
	}
	m.days.flush()
}
