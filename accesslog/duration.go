package accesslog

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// unit is that of a response time.
type unit uint8

const (
	noUnit unit = iota // only a value that names its own unit counts
	seconds
	milliseconds
	microseconds
	nanoseconds
	secondsIfFraction // W3C's time-taken: the standard has seconds with a fraction, and IIS whole milliseconds
)

var (
	unitNames = map[string]unit{"s": seconds, "ms": milliseconds, "us": microseconds, "µs": microseconds, "ns": nanoseconds}
	unitSizes = [...]time.Duration{seconds: time.Second, milliseconds: time.Millisecond, microseconds: time.Microsecond, nanoseconds: 1}
)

// longestResponse is what Request.Millis can hold: over 24 days.
const longestResponse = math.MaxInt32 * time.Millisecond

// parseDuration reads 0.123, 0,123, 1.2e-05 or 123ms.
func parseDuration(b []byte, u unit) (time.Duration, bool) {
	const mostDigits = 16
	var whole, fraction time.Duration
	n := 0
	for ; n < len(b) && n < mostDigits && isDigit(b[n]); n++ {
		whole = whole*10 + time.Duration(b[n]-'0')
	}
	if n == 0 {
		return 0, false
	}
	point := n
	if n+1 < len(b) && (b[n] == '.' || b[n] == ',') && isDigit(b[n+1]) {
		scale := time.Second
		for n++; n < len(b) && isDigit(b[n]); n++ {
			scale /= 10
			fraction += scale * time.Duration(b[n]-'0')
		}
	}
	if rest := b[n:]; len(rest) > 0 && rest[0]|0x20 == 'e' {
		f, err := strconv.ParseFloat(string(b), 64)
		if err != nil || f >= 1e16 {
			return 0, false
		}
		whole, fraction = time.Duration(f), time.Duration(math.Round((f-math.Floor(f))*1e9))
	} else if len(rest) > 0 {
		u = unitNames[string(skipBlanks(rest))]
	} else if u == secondsIfFraction {
		u = milliseconds
		if n > point {
			u = seconds
		}
	}
	if u == noUnit || u == secondsIfFraction || float64(whole)*float64(unitSizes[u]) >= float64(longestResponse) {
		return 0, false
	}
	return whole*unitSizes[u] + fraction*unitSizes[u]/time.Second, true
}

// setDuration rounds a response time to the nearest millisecond.
func (r *Request) setDuration(d time.Duration, known bool) {
	r.Millis, r.Timed = 0, known && d >= 0 && d < longestResponse
	if r.Timed {
		r.Millis = int32((d + time.Millisecond/2) / time.Millisecond)
	}
}

// duration adds up the parts of the response time. If one is missing, so is the whole.
func (c *record) duration(text []byte) (time.Duration, bool) {
	f := &c.fields
	if f[roleEnd].found() {
		start, fine := preciseTime(f[roleTime].in(text))
		if end, alsoFine := preciseTime(f[roleEnd].in(text)); fine && alsoFine {
			return end - start, true
		}
	}
	total, ok := parseDuration(f[roleDuration].in(text), c.unit)
	for _, part := range f[roleWait : roleTransfer+1] {
		if part.found() {
			more, known := parseDuration(part.in(text), c.unit)
			total, ok = total+more, ok && known
		}
	}
	return total, ok
}

// preciseTime reads a timestamp that is finer than a second, as the time since 1970.
func preciseTime(b []byte) (time.Duration, bool) {
	if n := len(b); countDigits(b) == n && (n == 13 || n == 16 || n == 19) && b[0] < '9' {
		t := number(b[:10])*1e9 + number(b[10:])*int64(math.Pow10(19-n))
		return time.Duration(t), true
	}
	if bytes.IndexByte(b, '.') < 0 {
		return 0, false
	}
	t, err := time.Parse(time.RFC3339Nano, string(b))
	return time.Duration(t.UnixNano()), err == nil
}
