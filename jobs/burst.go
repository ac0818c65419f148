package jobs

import "math/bits"

// QuarterHour is in seconds. Zones differ and change by multiples of it, so no quarter lies in two hours or days.
const QuarterHour = 15 * 60

// Burst is some requests that one client made with one agent, added up. They share an Origin, and with it a
// quarter of an hour, and no two are further apart than the visit gap. How a log falls into bursts depends on
// how it is read, so what a job makes of them must not.
type Burst struct {
	hash        uint64
	from, until int64  // the times that it takes
	lanes       uint16 // a bit for each of byLane that is in use
	masked      bool   // its requests lose their forwarded field
	rareStatus  int    // the status in rareLane
	logged      sender
	maps        *mapFuncs // those for its crawler, or for people

	Client, Agent []byte
	Origin
	// Seen and Pages have their times in seconds from the start of the week, as Times does.
	Seen
	Bytes int64
	Pages Seen
	// Times holds the time of each request, if they are a crawler's.
	Times []int64

	byLane [rareLane + 1]Totals
}

// Each common status has a lane of its own, so that counting one needs no search. The rest share the last.
var commonStatuses = [...]int{200, 304, 404, 301, 302, 206, 403, 500, 204, 400, 401, 429, 499, 502, 503}

const rareLane = uint8(len(commonStatuses))

var laneOfStatus = func() (lanes [maxStatus + 1]uint8) {
	for status := range lanes {
		lanes[status] = rareLane
	}
	for lane, status := range commonStatuses {
		lanes[status] = uint8(lane)
	}
	return lanes
}()

// ByStatus yields each status that occurs, and its totals.
func (b *Burst) ByStatus(yield func(int, Totals) bool) {
	for lanes := b.lanes; lanes != 0; lanes &= lanes - 1 {
		lane, status := uint8(bits.TrailingZeros16(lanes)), b.rareStatus
		if lane < rareLane {
			status = commonStatuses[lane]
		}
		if !yield(status, b.byLane[lane]) {
			return
		}
	}
}

// Totals returns the count and size of all the requests.
func (b *Burst) Totals() Totals { return Totals{b.Requests, b.Bytes} }

// maxTimes bounds a crawler's burst.
const maxTimes = 256

func (b *Burst) add(r *Request, lane uint8) {
	at := r.Time - b.Week.Start
	b.Seen, b.Bytes = Seen{b.Requests + 1, min(b.First, at), max(b.Last, at)}, b.Bytes+r.Bytes
	b.lanes |= 1 << (lane % 16)
	totals := &b.byLane[lane%16]
	totals.Requests++
	totals.Bytes += r.Bytes
	if b.Crawler == nil {
		return
	}
	if b.Times = append(b.Times, at); len(b.Times) == maxTimes {
		b.close()
	}
	if r.IsPage() {
		b.Pages = Seen{b.Pages.Requests + 1, min(b.Pages.First, at), max(b.Pages.Last, at)}
	}
}

// close makes the burst take no more requests.
func (b *Burst) close() { b.from = b.until }
