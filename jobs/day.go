package jobs

import "logmill/mapreduce"

// Day is some of one site's requests on one day, added up.
type Day struct {
	Site []byte
	Date Date
	// Seen has its times in Unix seconds.
	Seen
	Statuses []int // those that occur
	ByStatus [maxStatus + 1]Totals
}

const (
	maxStatus = 999
	// maxDays is how many sites a Mapper adds up days for at once.
	maxDays = 64
)

// Group returns the group of the day's week.
func (d *Day) Group() mapreduce.Group { return mapreduce.Group(d.Date.Week()) }

// days adds bursts up into each site's current day.
type days struct {
	end    func(*Day)
	last   *Day
	bySite map[string]*Day
	spare  []*Day
}

func (d *days) add(b *Burst) {
	day := d.last
	if day == nil || day.Date != b.Day || !sameText(day.Site, b.Site) {
		day = d.switchTo(b)
	}
	day.Add(&Seen{b.Requests, b.Week.Start + b.First, b.Week.Start + b.Last})
	for status, totals := range b.ByStatus {
		if day.ByStatus[status].Requests == 0 {
			day.Statuses = append(day.Statuses, status)
		}
		day.ByStatus[status].Add(&totals)
	}
}

func (d *days) switchTo(b *Burst) *Day {
	day := d.bySite[string(b.Site)]
	if day == nil {
		if len(d.bySite) == maxDays {
			d.flush()
		}
		if n := len(d.spare); n > 0 {
			day, d.spare = d.spare[n-1], d.spare[:n-1]
		} else {
			day = new(Day)
		}
		day.Site = append(day.Site[:0], b.Site...)
		d.bySite[string(b.Site)] = day
	} else if day.Date != b.Day {
		d.empty(day)
	}
	day.Date, d.last = b.Day, day
	return day
}

func (d *days) empty(day *Day) {
	d.end(day)
	for _, status := range day.Statuses {
		day.ByStatus[status] = Totals{}
	}
	day.Requests, day.Statuses = 0, day.Statuses[:0]
}

func (d *days) flush() {
	for _, day := range d.bySite {
		d.empty(day)
		d.spare = append(d.spare, day)
	}
	clear(d.bySite)
	d.last = nil
}
