package accesslog

import (
	"bytes"
	"math/bits"

	"logmill/internal/swar"
)

const spaceHTTP = 0x2f50_5454_4820 // " HTTP/"

// page is the start of a window's text. Positions cut to 16 bits need no bounds checks in it.
type page [pageSize + padding]byte

func (t *page) at(i int) byte { return t[uint16(i)] }

func (t *page) word(i int) uint64 {
	j := int(uint16(i))
	return le.Uint64(t[j : j+8])
}

func (t *page) slice(from, to int) []byte { return t[uint16(from):uint16(to)] }

// value is slice, but empty for "-".
func (t *page) value(from, to int) []byte {
	if uint16(t.word(from)) == '-'|'"'<<8 {
		to = from
	}
	return t.slice(from, to)
}

// parse reads a regular line by the positions of its quotes, at fixed distances from which
// everything else lies. It hands any other line, untouched, to parseTolerantly.
func (p *commonParser) parse(l *line, r *Request) verdict {
	const stampLen = len(` [10/Oct/2000:13:55:36 -0700] `)
	marks, start, end := l.delimiters, l.start, l.end
	if len(marks) < 3 || end >= pageSize || p.study != nil {
		return p.parseTolerantly(l.bytes(), r)
	}
	t := (*page)(l.text)
	open, shut := int(marks[0]), int(marks[1])
	headEnd := open - stampLen
	if headEnd <= start || t.at(open) != '"' {
		return p.parseTolerantly(l.bytes(), r)
	}

	seconds, ok := secondOfDay(t.word(open - 16))
	otherDay := (t.word(headEnd) ^ p.stamp[0]) | (t.word(open-24) ^ p.stamp[1]) | (t.word(open-8) ^ p.stamp[2])
	if !ok || (otherDay != 0 || p.midnight == 0) && !p.learnStamp(t, headEnd, open, seconds) {
		return p.parseTolerantly(l.bytes(), r)
	}
	r.Time = p.midnight + seconds

	// After an XOR with `" 000 `, the digits must be at most 9 and the other bytes 0. Adding sets a top bit if not.
	status := t.word(shut) ^ 0x2030_3030_2022
	if (status+0x7f76_7676_7f7f|status)&0x8080_8080_8080 != 0 {
		return p.parseTolerantly(l.bytes(), r)
	}
	r.Status = int(status>>16&0xf*100 + status>>24&0xf*10 + status>>32&0xf)

	size := t.word(shut+6) ^ ones*'0'
	if byte(size) == '-'^'0' && byte(size>>8)^'0' <= ' ' {
		size &^= 0xff
	}
	digits := bits.TrailingZeros64(nonDigits(size)) / 8
	sizeEnd := shut + 6 + digits
	if digits == 0 || t.at(sizeEnd) > ' ' {
		return p.parseTolerantly(l.bytes(), r)
	}
	r.Bytes = eightDigits(size << ((64 - 8*digits) & 63))

	methodEnd := open + 1 + bits.TrailingZeros64(capitals(t.word(open+1))^highs)/8
	urlEnd := shut - len(" HTTP/1.1")
	if methodEnd > open+1 && urlEnd > methodEnd && uint16(t.word(methodEnd)) == ' '|'/'<<8 &&
		t.word(urlEnd)<<16 == spaceHTTP<<16 && t.at(urlEnd-1) != ' ' && t.at(shut-1) != ' ' {
		r.Method, r.URL = t.slice(open+1, methodEnd), t.slice(methodEnd+1, urlEnd)
	} else {
		r.Method, r.URL = splitRequest(t.slice(open+1, shut))
		if len(r.Method) == 0 || !mayBeURL(r.URL) {
			return p.parseTolerantly(l.bytes(), r)
		}
	}

	r.Host, r.Forwarded, r.Millis, r.Timed = nil, nil, 0, false
	clientEnd := headEnd - len(" - -")
	if uint32(t.word(clientEnd)) == ' '|'-'<<8|' '<<16|'-'<<24 && clientEnd > start+1 && isPlainField(t, start, clientEnd) {
		r.Client = t.slice(start, clientEnd)
	} else if v := p.readLongHead(l, headEnd, r); v != counted {
		return v
	}
	if hasTimeOfDay(r.Client) {
		return badClient
	}

	if sizeEnd >= end {
		r.Referrer, r.Agent = nil, nil
		return counted
	}
	if len(marks) >= 7 {
		referrer, between, agentEnd := int(marks[2]), int(marks[3]), int(marks[5])
		if (referrer == sizeEnd+1 || t.at(referrer-1) == ' ' && isPlainField(t, sizeEnd+1, referrer-1)) &&
			t.at(referrer) == '"' && t.word(between)<<40 == 0x222022<<40 && // `" "`
			t.at(agentEnd) == '"' && (agentEnd+1 == end || closesAgent(t, agentEnd, marks[6:])) {
			if referrer > sizeEnd+1 {
				inserted := t.slice(sizeEnd+1, referrer-1)
				if p.afterSize == 0 && number(inserted) >= 0 {
					return unclearSize
				}
				readInserted(inserted, r)
			}
			r.Referrer, r.Agent = t.value(referrer+1, between), t.value(between+3, agentEnd)
			if len(marks) == 9 && int(marks[7]) == end-1 && t.word(agentEnd)<<40 == 0x222022<<40 && t.at(end-1) == '"' &&
				p.columns.Host|p.columns.Forwarded|p.columns.Duration == 0 { // nginx's "main"
				if last := t.slice(agentEnd+3, end-1); len(last) > 1 && endsInAddress(last) {
					r.Forwarded = last
				}
			} else if agentEnd+1 < end {
				p.readExtras(t.slice(agentEnd+1, end), r)
			}
			return counted
		}
	}
	return p.readTail(t.slice(sizeEnd, end), r)
}

// learnStamp remembers the date and offset in text that runs from " [" to "] ".
func (p *commonParser) learnStamp(t *page, from, to int, seconds int64) bool {
	b := t.slice(from, to)
	if !hasPrefix(b, " [") || string(b[len(b)-2:]) != "] " || b[4] != '/' || b[22] != ' ' || b[23] > '-' {
		return false
	}
	now, ok := p.clock.parseRegular(b[2 : len(b)-2])
	if midnight := now - seconds; !ok || midnight <= 0 || !plausibleTime(midnight+secondsPerDay) {
		return false
	}
	p.stamp, p.midnight = [3]uint64{t.word(from), t.word(to - 24), t.word(to - 8)}, now-seconds
	return true
}

// separators is not zero if word holds a byte up to the comma, which no address or name does.
// The lowest bit that is set belongs to the first such byte.
func separators(word uint64) uint64 { return swar.FirstBelow(word, ','+1) }

// fieldEnd returns the position of the first separator from start on.
func fieldEnd(t *page, start int) int {
	for ; ; start += 16 {
		low, high := bits.TrailingZeros64(separators(t.word(start))), bits.TrailingZeros64(separators(t.word(start+8)))
		if n := (low + high&-(low>>6)) / 8; n < 16 {
			return start + n
		}
	}
}

func isPlainField(t *page, start, end int) bool { return fieldEnd(t, start) == end }

// readLongHead reads what precedes the time if that is not "client - -". It has short cuts for a user name,
// and for one more field beside the client.
func (p *commonParser) readLongHead(l *line, end int, r *Request) verdict {
	const identity = ' ' | '-'<<8 | ' '<<16
	t, order := (*page)(l.text), p.columns.Lead
	first := fieldEnd(t, l.start)
	if t.at(first) != ' ' || first <= l.start+1 || first+3 >= end {
		return p.readHead(t.slice(l.start, end), r)
	}
	if order == "" && t.word(first)&0xffffff == identity && fieldEnd(t, first+3) == end {
		r.Client = t.slice(l.start, first)
		return counted
	}
	second := fieldEnd(t, first+1)
	if rest := t.word(second) & 0xffffff; len(order) == 2 && rest == identity && t.at(l.start) != '[' && t.at(first+1) != '[' && second > first+2 &&
		(second+3 < end && t.at(second+3) > ' ' || second+2 == end && order == "ch") {
		a, b := t.slice(l.start, first), t.slice(first+1, second)
		if order[0] == 'c' {
			a, b = b, a
		}
		r.Client = b
		if order == "hc" || order == "ch" {
			r.Host = cleanHost(a)
		} else {
			r.Forwarded = a
		}
		return counted
	}
	return p.readHead(t.slice(l.start, end), r)
}

// closesAgent applies cutQuoted's rule to a quote that is not last, given the marks after it.
func closesAgent(t *page, quote int, marks []uint32) bool {
	if t.at(quote+1) != ' ' {
		return false
	}
	return t.at(quote+2) == '"' || len(marks) == 1 ||
		bytes.Count(t.slice(quote+1, int(marks[len(marks)-2])+1), []byte{'"'})%2 == 0
}
