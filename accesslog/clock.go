package accesslog

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

const (
	secondsPerDay = 86400
	endOfTime     = 7289654400 // the start of the year 2201
)

// clock reads timestamps. It remembers the last date and zone offset, as most lines repeat them.
type clock struct {
	zone    *time.Location // for timestamps without an offset
	assumed bool           // a timestamp without an offset has been read

	order     DateOrder // of dates such as 06/10/2025
	seenOrder DateOrder // the order that a day over 12 has shown, if none was given
	ambiguous bool      // a date was refused because its order is unknown

	date     [2]uint64 // the text of the last date
	midnight int64
	minute   int64 // the last minute of wall time looked up in zone
	offset   int64
}

// parse reads a timestamp in any spelling that it knows.
func (c *clock) parse(b []byte) (int64, bool) {
	if t, ok := c.parseRegular(b); ok {
		return t, true
	}
	return c.parseSpelled(b)
}

// parseRegular reads 10/Oct/2000:13:55:36 or 2000-10-10T13:55:36, each with an optional fraction and
// offset, or a Unix time in seconds, milliseconds, microseconds or nanoseconds.
func (c *clock) parseRegular(b []byte) (int64, bool) {
	var wall int64
	var ok bool
	switch {
	case len(b) >= 20 && b[2] == '/' && (b[11] == ':' || b[11] == ' '):
		wall, ok = c.wall(b[:11], le.Uint64(b[12:]))
		b = b[20:]
	case len(b) >= 19 && b[4] < '0' && (b[10] == 'T' || b[10] <= ' '):
		wall, ok = c.wall(b[:10], le.Uint64(b[11:]))
		b = b[19:]
	case len(b) >= 19 && len(b) < 40 && b[1] == '/' && b[0] != '0':
		var padded [40]byte
		return c.parseRegular(append(append(padded[:0], '0'), b...))
	default:
		return parseEpoch(b)
	}
	if !ok {
		return 0, false
	}
	if len(b) > 1 && (b[0] == '.' || b[0] == ',') {
		b = b[1+countDigits(b[1:]):]
	}
	if len(b) == 0 {
		wall = c.fromZone(wall)
	} else if len(b) > 1 || b[0] != 'Z' {
		offset, valid := parseOffset(b)
		wall, ok = wall-offset, valid
	}
	return wall, ok && plausibleTime(wall)
}

func plausibleTime(t int64) bool { return uint64(t) < endOfTime }

// wall joins a date of 10 or 11 bytes and the bytes of hh:mm:ss as though they were in UTC.
func (c *clock) wall(date []byte, hms uint64) (int64, bool) {
	key := [2]uint64{le.Uint64(date), le.Uint64(date[len(date)-8:]) + uint64(len(date))}
	if key[0] != c.date[0] || key[1] != c.date[1] || c.midnight == 0 {
		midnight, ok := parseDate(date)
		if !ok {
			return 0, false
		}
		c.date, c.midnight = key, midnight
	}
	seconds, ok := secondOfDay(hms)
	return c.midnight + seconds, ok
}

// secondOfDay reads the bytes of hh:mm:ss. A leap second counts as the next one.
func secondOfDay(hms uint64) (int64, bool) {
	hms ^= 0x30303a30303a3030 // "00:00:00"
	pairs := (hms*10 + hms>>8) & 0x00ff0000ff0000ff
	// The additions set a top bit for a byte that is no digit or colon, and for a pair that is out of range.
	bad := (hms + 0x76767f76767f7676 | hms | (pairs + 0x0043000044000068)) & highs
	return int64(pairs&0xff*3600 + pairs>>24&0xff*60 + pairs>>48), bad == 0
}

// parseDate reads 10/Oct/2000, 2000-10-10 or 2000/10/10.
func parseDate(b []byte) (int64, bool) {
	var year, month, day int64
	switch {
	case len(b) == 11 && b[2] == '/' && b[6] == '/':
		year, month, day = number(b[7:]), monthNumber(b[3:6]), number(b[:2])
	case len(b) == 10 && b[4] == b[7] && (b[4] == '-' || b[4] == '/'):
		year, month, day = number(b[:4]), number(b[5:7]), number(b[8:])
	}
	return midnightAt(year, month, day)
}

// parseOffset reads +0200, +02:00, +02, Z, UTC or GMT, after an optional space.
func parseOffset(b []byte) (int64, bool) {
	if b[0] == ' ' {
		b = b[1:]
	}
	if len(b) < 3 || b[0] != '+' && b[0] != '-' {
		return 0, string(b) == "Z" || string(b) == "UTC" || string(b) == "GMT"
	}
	hours, minutes := twoDigits(b[1], b[2]), int64(0)
	switch {
	case len(b) == 5 || len(b) == 6 && b[3] == ':':
		minutes = twoDigits(b[len(b)-2], b[len(b)-1])
	case len(b) > 3: // as Go prints it: +0200 CEST
		if len(b) < 9 || b[5] != ' ' || bytes.IndexByte(b[6:], ' ') >= 0 {
			return 0, false
		}
		minutes = twoDigits(b[3], b[4])
	}
	offset := hours*3600 + minutes*60
	if b[0] == '-' {
		offset = -offset
	}
	return offset, hours < 24 && minutes < 60
}

// twoDigits returns 100 for anything else.
func twoDigits(a, b byte) int64 {
	if !isDigit(a) || !isDigit(b) {
		return 100
	}
	return int64(a-'0')*10 + int64(b-'0')
}

// parseEpoch tells the unit by the number of digits, which is unambiguous from 1973 on.
func parseEpoch(b []byte) (int64, bool) {
	n := countDigits(b)
	// A spreadsheet's 1.75974E+12 has lost the time of day.
	if n == 1 && (contains(b, "e") || bytes.IndexByte(b, 'E') > len("1.60236333")) {
		if f, err := strconv.ParseFloat(string(b), 64); err == nil && f < 1e19 {
			return parseEpoch(strconv.AppendUint(nil, uint64(f), 10))
		}
	}
	if n < 9 || n > 19 || n%3 == 2 {
		return 0, false
	}
	if n < len(b) && (b[n] != '.' || n+1+countDigits(b[n+1:]) != len(b)) {
		return 0, false
	}
	t := number(b[:9+n%3])
	return t, plausibleTime(t)
}

// fromZone turns wall time in the clock's zone into Unix time.
func (c *clock) fromZone(wall int64) int64 {
	c.assumed = true
	if c.zone == time.UTC {
		return wall
	}
	if minute := wall / 60; minute+1 != c.minute {
		local := time.Date(1970, 1, 1+int(wall/secondsPerDay), 0, int(minute%(24*60)), 0, 0, c.zone)
		c.minute, c.offset = minute+1, minute*60-local.Unix()
	}
	return wall - c.offset
}

// parseLayout reads a timestamp that parse does not know, given its layout for package time.
func (c *clock) parseLayout(layout string, b []byte) (int64, bool) {
	c.assumed = c.assumed || !strings.Contains(layout, "-0700")
	t, err := time.ParseInLocation(layout, string(b), c.zone)
	return t.Unix(), err == nil && plausibleTime(t.Unix())
}
