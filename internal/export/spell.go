package export

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"
	"unsafe"

	"logmill/internal/civil"
	"logmill/internal/swar"
)

const secondsPerDay = 24 * 60 * 60

// isPlain reports whether text is all printable ASCII and holds none of three bytes. It reads eight at a time.
func isPlain(text string, a, b, c byte) bool {
	const ones, highs = swar.Ones, swar.Highs
	if len(text) < 8 {
		for i := range len(text) {
			if t := text[i]; t < ' ' || t > '~' || t == a || t == b || t == c {
				return false
			}
		}
		return true
	}
	data := unsafe.Slice(unsafe.StringData(text), len(text))
	allA, allB, allC := ones*uint64(a), ones*uint64(b), ones*uint64(c)
	// Among printable bytes that are none of the three, no term carries, borrows or sets a high bit.
	flags := func(word uint64) uint64 {
		return (word + ones) | (word - ones*' ') | ((word ^ allA) - ones) | ((word ^ allB) - ones) | ((word ^ allC) - ones)
	}
	seen := flags(binary.LittleEndian.Uint64(data[len(data)-8:]))
	for ; len(data) > 8; data = data[8:] {
		seen |= flags(binary.LittleEndian.Uint64(data))
	}
	return seen&highs == 0
}

// appendFloat gives the shortest spelling that reads back the same, with an exponent only at the extremes.
func appendFloat(dst []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && size < 1e-6 || size >= 1e21 {
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// calendar spells dates and times in UTC. It remembers days, since rows keep to a few.
type calendar struct {
	days [8]struct {
		day  int64
		size int
		text [16]byte
	}
}

func (c *calendar) appendDate(dst []byte, day int64) []byte {
	known := &c.days[day&7]
	if known.day != day || known.size == 0 {
		known.day, known.size = day, len(civil.Date(day).Time().AppendFormat(known.text[:0], time.DateOnly))
	}
	return append(dst, known.text[:known.size]...)
}

// appendTime spells a count of units since 1970 as the date, a separator and the time of day.
func (c *calendar) appendTime(dst []byte, count int64, unit time.Duration, separator byte) []byte {
	perDay := secondsPerDay * int64(time.Second/unit)
	day, rest := count/perDay, count%perDay
	clock := time.Duration(rest) * unit
	if clock < 0 {
		day, clock = day-1, clock+24*time.Hour
	}
	seconds := uint32(clock / time.Second)
	h, m, s := byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
	dst = append(c.appendDate(dst, day), separator, '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10)
	if fraction := clock % time.Second; fraction != 0 {
		dst = time.Unix(0, int64(fraction)).AppendFormat(dst, ".999999999")
	}
	return dst
}
