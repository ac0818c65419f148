package jobs

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"logmill/internal/robots"
	"logmill/mapreduce"
)

// A delay is the Crawl-delay in force, in milliseconds, or one of these.
const (
	noRobotsFile = -2
	noCrawlDelay = -1
)

// usualDelay applies where the site asks for none.
const usualDelay = 10_000

var (
	// bySecond has keys of a crawlerID, a quarter of an hour, a delay, and the seconds of a burst. Each of those is
	// two bytes: the second within the quarter, and above it how many more requests than one it had.
	bySecond = mapreduce.NewAggregate("conduct.seconds", mapreduce.Sum)
	// lastBeforeWeek holds the time of each crawler's last request in the day before the week.
	lastBeforeWeek = mapreduce.NewAggregate("conduct.before", func(into, from *int64) { *into = max(*into, *from) })
)

const (
	secondBits = 10
	maxRepeats = 1 << (16 - secondBits)
)

// emitPace counts a crawler's requests under their seconds and the delay in force.
func emitPace(b *Burst, out *mapreduce.Emitter, id mapreduce.Key) {
	for times := b.Times; len(times) > 0; {
		quarter, delay := times[0]/QuarterHour, delayAt(b.judge, b.Week.Start+times[0])
		key := id.Int(quarter).Int(delay)
		for len(times) > 0 && times[0]/QuarterHour == quarter && delayAt(b.judge, b.Week.Start+times[0]) == delay {
			n := 1
			for n < min(len(times), maxRepeats) && times[n] == times[0] {
				n++
			}
			key = binary.BigEndian.AppendUint16(key, uint16(n-1)<<secondBits|uint16(times[0]-quarter*QuarterHour))
			times = times[n:]
		}
		bySecond.Emit(out, b.Week.Group(), key, 1)
	}
	if early := b.Week.Start + b.Last - b.Week.End; early >= -secondsPerDay {
		lastBeforeWeek.Emit(out, b.Week.Group()+7, id, early)
	}
}

func delayAt(judge *robots.Judge, at int64) int64 {
	if judge == nil || !judge.Covers(at) {
		return noRobotsFile
	}
	if asked, ok := judge.CrawlDelay(at); ok {
		return asked.Milliseconds()
	}
	return noCrawlDelay
}

// quarterCounts adds up one crawler's keys of one quarter of an hour, to give its seconds in order.
type quarterCounts struct {
	state   *conductState
	quarter int64
	seen    [1 << secondBits / 64]uint64
	delays  []delayCounts // nearly always one
}

type delayCounts struct {
	delay    int64
	requests [1 << secondBits]int64
}

// add takes keys in order.
func (q *quarterCounts) add(delay int64, seconds []byte, times int64) {
	if n := len(q.delays); n == 0 || q.delays[n-1].delay != delay {
		q.delays = slices.Grow(q.delays, 1)[:n+1] // drain leaves the counts at zero
		q.delays[n].delay = delay
	}
	requests := &q.delays[len(q.delays)-1].requests
	for ; len(seconds) >= 2; seconds = seconds[2:] {
		packed := binary.BigEndian.Uint16(seconds)
		second := packed % (1 << secondBits)
		requests[second] += times * int64(1+packed>>secondBits)
		q.seen[second/64] |= 1 << (second % 64)
	}
}

func (q *quarterCounts) drain() {
	for word, seen := range q.seen {
		for ; seen != 0; seen &= seen - 1 {
			second := 64*word + bits.TrailingZeros64(seen)
			for i := range q.delays {
				if counts := &q.delays[i]; counts.requests[second] > 0 {
					q.state.pace.add(&q.state.ConductRow, q.quarter*QuarterHour+int64(second), counts.delay, counts.requests[second])
					counts.requests[second] = 0
				}
			}
		}
	}
	clear(q.seen[:])
	q.delays = q.delays[:0]
}

// pace follows one crawler's seconds in order.
type pace struct {
	started            bool
	last               int64 // the latest second
	inSecond, inMinute int64
	delay              int64
}

// measurePace starts the row of each crawler that came in the week, and returns those in key order.
func measurePace(w *Week, states *conductStates) (order []*conductState) {
	for key, last := range lastBeforeWeek.All(w.State) {
		states.get(readCrawlerID(key)).pace = pace{started: true, last: last}
	}
	var counts quarterCounts
	for key, times := range bySecond.All(w.State) {
		id, quarter := readCrawlerID(key), key.Int()
		state := states.get(id)
		if state != counts.state || quarter != counts.quarter {
			counts.drain()
			if state != counts.state {
				state.ConductRow = ConductRow{Site: id.site, Week: w.Monday, Crawler: id.name, Purpose: id.purpose(w), Verification: id.verdict()}
				order = append(order, state)
			}
			counts.state, counts.quarter = state, quarter
		}
		counts.add(key.Int(), key.Rest(), times)
	}
	counts.drain()
	return order
}

func (p *pace) add(row *ConductRow, second, delay, requests int64) {
	row.Requests += requests
	if delay != noRobotsFile {
		row.Judged += requests
	}
	row.TooSoon += p.tooSoon(second, delay, requests)
	if second != p.last {
		p.inSecond = 0
	}
	if second/60 != p.last/60 {
		p.inMinute = 0
	}
	*p = pace{true, second, p.inSecond + requests, p.inMinute + requests, delay}
	row.PeakPerSecond = max(row.PeakPerSecond, p.inSecond)
	row.PeakPerMinute = max(row.PeakPerMinute, p.inMinute)
}

// tooSoon counts the requests of a second that must have come within the delay of the one before,
// whatever fractions of a second the log left out.
func (p *pace) tooSoon(second, delay, requests int64) int64 {
	switch {
	case delay == 0:
		return 0
	case delay < 0:
		delay = usualDelay
	case delay < 1000:
		return max(0, requests-(1000+delay-1)/delay)
	}
	if p.started && second-p.last < min(delay/1000, secondsPerDay) {
		return requests
	}
	return requests - 1
}

func (p *pace) crawlDelay() *float64 {
	if p.delay < 0 {
		return nil
	}
	return new(float64(p.delay) / 1000)
}
