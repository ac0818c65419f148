// Package civil counts days and weeks as a calendar shows them, apart from any time zone.
package civil

import (
	"math"
	"time"
)

const secondsPerDay = 86400

// Date is a calendar day, counted from 1970-01-01 as in Parquet's DATE. Tag its columns `date`.
type Date int32

// DateAt returns the day that a clock offset seconds east of UTC shows at a Unix time.
func DateAt(unix int64, offset int) Date {
	local := unix + int64(offset)
	if local < 0 {
		local -= secondsPerDay - 1
	}
	return Date(local / secondsPerDay)
}

// DateOf returns the day of t in t's own zone.
func DateOf(t time.Time) Date {
	_, offset := t.Zone()
	return DateAt(t.Unix(), offset)
}

// DayAround returns the day that a Unix time lies in, and times around it between which the zone's clock runs on
// within that day. They are the day's own ends, unless the clocks change.
func DayAround(unix int64, zone *time.Location) (day Date, from, until int64) {
	at := time.Unix(unix, 0).In(zone)
	_, offset := at.Zone()
	day = DateAt(unix, offset)
	midnight := int64(day)*secondsPerDay - int64(offset)
	offsetFrom, offsetUntil := at.ZoneBounds()
	until = math.MaxInt64
	if !offsetUntil.IsZero() {
		until = offsetUntil.Unix()
	}
	return day, max(midnight, offsetFrom.Unix()), min(midnight+secondsPerDay, until)
}

// Week returns the Monday that starts d's week.
func (d Date) Week() Date { return d - ((d+3)%7+7)%7 }

// Time returns midnight UTC of d.
func (d Date) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// Start returns the Unix time at which d begins in zone.
func (d Date) Start(zone *time.Location) int64 {
	year, month, day := d.Time().Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, zone)
	from, until := midnight.ZoneBounds()
	switch {
	case DateOf(midnight) < d: // the clocks skipped midnight
		return until.Unix()
	case DateOf(midnight.Add(-time.Second)) == d: // they showed it twice
		_, offset := from.Add(-time.Second).Zone()
		return int64(d)*secondsPerDay - int64(offset)
	}
	return midnight.Unix()
}

// String returns d as 2006-01-02.
func (d Date) String() string { return d.Time().Format(time.DateOnly) }

// MarshalText returns d as 2006-01-02.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a day written as 2006-01-02.
func (d *Date) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	*d = DateOf(t)
	return err
}
