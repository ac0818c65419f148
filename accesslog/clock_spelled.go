package accesslog

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
)

// DateOrder says how to read a date such as 06/10/2025.
type DateOrder string

const (
	dayFirst   DateOrder = "dmy"
	monthFirst DateOrder = "mdy"
)

// monthNames has each month as European locales spell it, short and in full.
var monthNames = [12]string{
	"jan january januar jänner jän janvier janv enero ene gennaio gen janeiro januari sty stycznia led tammi ian oca янв ιαν",
	"feb february februar février févr fév fevr febrero febbraio fevereiro fev februari febr lut lutego úno helmi şub фев φεβ",
	"mar march märz mär mrz maerz mars marzo março maart mrt marts már márc marca bře maalis мар μαρ",
	"apr april avril avr abril abr aprile ápr kwi kwietnia dub huhti nis апр απρ",
	"may mai mayo maggio mag maio mei maj máj maja kvě touko май мая μαϊ",
	"jun june juni juin junio giugno giu junho jún cze czerwca čen čvn kesä iun haz июн ιουν",
	"jul july juli juillet juil julio luglio lug julho júl lip lipca čec čvc heinä iul tem июл ιουλ",
	"aug august août aoû aout agosto ago augustus augusti sie sierpnia srp elo ağu авг αυγ",
	"sep sept september septembre septiembre settembre set setembro szept wrz września zář syys eyl сен σεπ",
	"oct october okt oktober octobre octubre ottobre ott outubro out paź października říj loka eki окт οκτ",
	"nov november novembre noviembre novembro lis listopada marras noi kas ноя νοε",
	"dec december dez dezember déc décembre diciembre dic dicembre dezembro des desember gru grudnia pro joulu ara дек δεκ",
}

// months also has each name as Latin-1 spells it, which is how a server with such a locale logs it.
var months = sync.OnceValue(func() map[string]int64 {
	numbers := map[string]int64{}
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			numbers[name] = int64(i + 1)
			if !strings.ContainsFunc(name, func(c rune) bool { return c > 0xff }) {
				var latin []byte
				for _, c := range name {
					latin = append(latin, byte(c))
				}
				numbers[strings.ToLower(string(latin))] = int64(i + 1)
			}
		}
	}
	return numbers
})

// monthNumber returns 0 if b names no month.
func monthNumber(b []byte) int64 { return months()[strings.ToLower(string(b))] }

// fillerWords may stand in a date and say nothing.
const fillerWords = " mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday t at um de st nd rd th "

// zoneHours has the abbreviations that mean one offset only.
var zoneHours = map[string]int64{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9,
	"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

// spelledDate is the numbers of a date in the order written, and its month if that was a word.
type spelledDate struct {
	numbers   [3]int64
	count     int
	month     int64
	yearFirst bool
	dotted    bool
	dashed    bool
}

// parseSpelled reads a date and a time of day in the ways of HTTP, C, locales, spreadsheets and Kibana.
func (c *clock) parseSpelled(b []byte) (int64, bool) {
	if len(b) < len("1/2/25 0:00") || len(b) > 64 {
		return 0, false
	}
	if countDigits(b) == 14 || countDigits(b) == 8 && b[8] == 'T' && countDigits(b[9:]) == 6 { // 20251006T100005
		hms := bytes.TrimPrefix(b[8:], []byte("T"))
		return c.parseSpelled(bytes.Join([][]byte{b[:4], b[4:6], b[6:8], bytes.Join([][]byte{hms[:2], hms[2:4], hms[4:]}, []byte(":"))}, []byte("-")))
	}
	var date spelledDate
	b, ok := date.read(b)
	if !ok {
		return 0, false
	}
	second, b, ok := cutTimeOfDay(b)
	if !ok {
		return 0, false
	}
	if n := len(b) - len(" 2025"); date.month > 0 && date.count == 1 && n >= 0 && b[n] == ' ' { // C puts the year last
		date.numbers[1], date.count, b = number(b[n+1:]), 2, b[:n]
	}
	midnight, ok := c.midnightOf(date)
	b = skipBlanks(b)
	if !ok {
		return 0, false
	} else if len(b) == 0 {
		t := c.fromZone(midnight + second)
		return t, plausibleTime(t)
	}
	hours, named := zoneHours[strings.ToLower(string(b))]
	offset := hours * 3600
	if !named {
		b, _, _ = bytes.Cut(b, []byte(" (")) // JavaScript: GMT+0200 (Central European Summer Time)
		b = bytes.TrimPrefix(bytes.TrimPrefix(b, []byte("GMT")), []byte("UTC"))
		if len(b) == 0 {
			return 0, false
		}
		offset, ok = parseOffset(b)
	}
	return midnight + second - offset, ok && plausibleTime(midnight+second-offset)
}

// read takes the date from the start of b, and returns the rest from the time of day on.
func (d *spelledDate) read(b []byte) (rest []byte, ok bool) {
	for first := true; len(b) > 0; first = false {
		n := countDigits(b)
		switch {
		case n > 0 && n <= 2 && hasPrefix(b[n:], ":") && (d.count >= 2 || d.month > 0 && d.count > 0):
			return b, true
		case n > 4 || n == 3 || n > 0 && d.count == len(d.numbers):
			return nil, false
		case n > 0:
			if d.count == 0 {
				d.yearFirst, d.dotted, d.dashed = n == 4, hasPrefix(b[n:], "."), hasPrefix(b[n:], "-")
			}
			d.numbers[d.count] = number(b[:n])
			d.count++
		default:
			for n < len(b) && (isLetter(b[n]) || b[n] >= 0x80) {
				n++
			}
			if n == 0 {
				return nil, false
			}
			weekday := first && hasPrefix(b[n:], ",")
			if month := monthNumber(b[:n]); month > 0 && !weekday {
				d.month = month
			} else if !weekday && !strings.Contains(fillerWords, " "+strings.ToLower(string(b[:n]))+" ") {
				return nil, false
			}
		}
		b = bytes.TrimLeft(b[n:], " ,./-@:_")
	}
	return nil, false
}

// cutTimeOfDay reads h:mm, with optional seconds, fraction and AM or PM.
func cutTimeOfDay(b []byte) (second int64, rest []byte, ok bool) {
	n := countDigits(b)
	hour, parts := number(b[:n]), [2]int64{}
	b = b[n:]
	for i := range parts {
		if len(b) >= 3 && b[0] == ':' {
			parts[i], b = twoDigits(b[1], b[2]), b[3:]
		} else if i == 0 {
			return 0, nil, false
		}
	}
	if len(b) > 1 && (b[0] == '.' || b[0] == ',' || b[0] == ':' && countDigits(b[1:]) == 3) {
		b = b[1+countDigits(b[1:]):]
	}
	if half := bytes.TrimLeft(b, " \u00a0\u202f"); len(half) >= 2 && half[1]|0x20 == 'm' && (half[0]|0x20 == 'a' || half[0]|0x20 == 'p') {
		if hour < 1 || hour > 12 {
			return 0, nil, false
		}
		hour, b = hour%12, half[2:]
		if half[0]|0x20 == 'p' {
			hour += 12
		}
	}
	return hour*3600 + parts[0]*60 + parts[1], b, hour < 24 && parts[0] < 60 && parts[1] <= 60
}

// midnightOf puts a date's numbers in order. Where either order would do, it takes the clock's or fails.
func (c *clock) midnightOf(d spelledDate) (int64, bool) {
	day, month, year := d.numbers[0], d.numbers[1], d.numbers[2]
	switch {
	case d.month > 0 && d.count == 2:
		month, year = d.month, d.numbers[1]
		if d.yearFirst {
			day, year = year, day
		}
	case d.month > 0 || d.count != 3:
		return 0, false
	case d.yearFirst:
		day, year = year, day
	case d.dashed && year < 100: // the year could be first or last
		return 0, false
	case c.order == monthFirst:
		day, month = month, day
	case c.order == dayFirst || d.dotted || day == month:
	case day > 12:
		c.seenOrder = dayFirst
	case month > 12:
		day, month, c.seenOrder = month, day, monthFirst
	default:
		c.ambiguous = true
		return 0, false
	}
	if year >= 0 && year < 100 {
		year = 1970 + (year+30)%100
	}
	return midnightAt(year, month, day)
}

func midnightAt(year, month, day int64) (int64, bool) {
	if year < 1970 || year > 2200 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	return t.Unix(), day <= 28 || t.Day() == int(day)
}

// parseSerial reads a spreadsheet's count of days, such as 45936.41672.
func (c *clock) parseSerial(b []byte) (int64, bool) {
	const daysTo1970 = 25569
	if countDigits(b) != 5 || len(b) < 7 {
		return 0, false
	}
	days, err := strconv.ParseFloat(strings.Replace(string(b), ",", ".", 1), 64)
	if err != nil || days < daysTo1970 || days > 1e5 {
		return 0, false
	}
	return c.fromZone(int64(math.Round((days - daysTo1970) * secondsPerDay))), true
}
