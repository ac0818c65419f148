package jobs

import (
	"math"
	"math/bits"
	"slices"

	"logmill/mapreduce"
)

// QuarterHour is in seconds. Zones differ and change by multiples of it, so no quarter lies in two hours or days.
const QuarterHour = 15 * 60

// Burst is some requests that one client made with one agent, added up. They share an Origin, and no two
// are as far apart as the visit gap or a quarter of an hour. How a log falls into bursts depends on how it is read,
// so what a job makes of them must not.
type Burst struct {
	Client, Agent []byte
	*Origin
	// Seen and Pages have their times in seconds from the start of the week, as Times does.
	Seen
	Pages Seen
	// Times holds the time of each request, if they are a crawler's.
	Times []int64
	// Visitors is 1 in one burst of each visitor's day, and otherwise 0. It takes the job [Requests].
	Visitors int64

	bytes int64
	// quarters start with the one that has the number firstQuarter within the week.
	quarters     []Totals
	firstQuarter int64
	// stays are stretches of a crawler's pages, or of anybody else's requests, with no pause longer than the visit gap.
	stays []span

	lanes  uint16 // a bit for each of byLane that is in use
	byLane [len(commonStatuses)]Totals
	rare   []statusTotals
}

type statusTotals struct {
	status int
	Totals
}

// Each common status has a lane of its own, so that counting one needs no search.
var commonStatuses = [...]int{200, 304, 404, 301, 302, 206, 403, 500, 204, 400, 401, 429, 499, 502, 503, 405}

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
		lane := uint8(bits.TrailingZeros16(lanes)) % rareLane
		if !yield(commonStatuses[lane], b.byLane[lane]) {
			return
		}
	}
	for _, rare := range b.rare {
		if !yield(rare.status, rare.Totals) {
			return
		}
	}
}

// ByQuarter yields the number within the week of each quarter of an hour that occurs, and its totals.
func (b *Burst) ByQuarter(yield func(int64, Totals) bool) {
	for i, totals := range b.quarters {
		if totals.Requests > 0 && !yield(b.firstQuarter+int64(i), totals) {
			return
		}
	}
}

// Totals returns the count and size of all the requests.
func (b *Burst) Totals() Totals { return Totals{b.Requests, b.bytes} }

func (b *Burst) addStatus(status int, totals Totals) {
	lane := laneOfStatus[min(uint(status), maxStatus)]
	if lane >= rareLane {
		b.addRare(min(status, maxStatus), totals)
		return
	}
	b.lanes |= 1 << lane
	b.byLane[lane].Add(&totals)
}

func (b *Burst) addRare(status int, totals Totals) {
	if i := slices.IndexFunc(b.rare, func(rare statusTotals) bool { return rare.status == status }); i >= 0 {
		b.rare[i].Add(&totals)
	} else {
		b.rare = append(b.rare, statusTotals{status, totals})
	}
}

// none is a Seen to which times can be added by include.
var none = Seen{First: math.MaxInt64, Last: math.MinInt64}

func (s *Seen) include(at int64) {
	s.Requests, s.First, s.Last = s.Requests+1, min(s.First, at), max(s.Last, at)
}

func (b *Burst) empty() {
	for ; b.lanes != 0; b.lanes &= b.lanes - 1 {
		b.byLane[uint8(bits.TrailingZeros16(b.lanes))%rareLane] = Totals{}
	}
	clear(b.quarters)
	b.Seen, b.Pages, b.Visitors, b.bytes = none, none, 0, 0
	b.Times, b.stays, b.rare = b.Times[:0], b.stays[:0], b.rare[:0]
}

// openBurst is a Burst that takes requests one by one.
type openBurst struct {
	// It takes the Unix times from from up to until.
	from, until int64
	Burst
	// twoQuarters has the requests before and from the one start of a quarter of an hour that can lie among them.
	twoQuarters [2]Totals
	laterFrom   int64
}

func (b *openBurst) takes(at int64) bool { return at >= b.from && at < b.until }

// open readies an empty burst for a first request at a Unix time, and for some that are logged a little late.
func (b *openBurst) open(now int64) {
	length := min(b.Settings.VisitGap, QuarterHour)
	b.from = max(b.From, now-length/16)
	b.until = min(b.Until, b.from+length)
	b.firstQuarter = (b.from - b.Week.Start) / QuarterHour
	b.laterFrom, b.quarters, b.Seen, b.Pages = (b.firstQuarter+1)*QuarterHour, b.twoQuarters[:], none, none
}

// maxTimes bounds a crawler's burst.
const maxTimes = 256

func (b *openBurst) add(r *Request) {
	at, own := r.Time-b.Week.Start, r.Totals()
	b.include(at)
	b.addStatus(r.Status, own)
	b.bytes += own.Bytes
	b.twoQuarters[uint64(b.laterFrom-1-at)>>63].Add(&own)
	if b.Crawler == nil {
		return
	}
	b.Times = append(b.Times, at)
	if len(b.Times) == maxTimes {
		b.until = b.from
	}
	if r.IsPage() {
		b.Pages.include(at)
	}
}

// end maps the burst if it holds anything, and leaves it empty and closed.
func (b *openBurst) end(out *mapreduce.Emitter, days *days) {
	if b.Requests == 0 {
		return
	}
	if b.Crawler == nil {
		b.stays = append(b.stays, span{b.First, b.Last})
	} else if b.Pages.Requests > 0 {
		b.stays = append(b.stays, span{b.Pages.First, b.Pages.Last})
	}
	b.mapBy(b.maps.bursts, out)
	if days != nil {
		days.add(&b.Burst)
	}
	b.empty()
	b.until = b.from
}

func (b *Burst) mapBy(maps []mapBurst, out *mapreduce.Emitter) {
	for _, mapBurst := range maps {
		mapBurst(b, out)
	}
}
