package accesslog

import (
	"bytes"
	"math/bits"
)

// pattern is a compiled LogFormat or log_format: a literal, and then fields that each end at one.
// It stops at the last field that has a role.
type pattern struct {
	opening   string
	steps     []step
	layout    string // of the time, if clock.parse does not know it
	separator byte   // divides unquoted fields: a space, a tab or a bar
	delimiter byte   // is marked in the window: the quote, or the separator if the format has tabs or bars and no quotes
	endsOpen  bool   // the last step stops at the separator or the end of the line
	simple    bool   // matchRegular can read it
	padded    bool   // a field may follow any number of spaces
	timeUnit  unit
	json      bool // values are escaped as in JSON
}

// step is one field and the literal that ends it.
type step struct {
	word, mask uint64 // the first eight bytes of stop, and a mask of as many as it has
	stop       string // the literal that ends the field
	inner      int    // how many times stop's first byte occurs inside the field
	spaces     int    // how many separators the field holds
	shift      int    // how far before its space stop starts: 1 for the "] " after a time, or else 0
	mark       int    // how many delimiters the line has before stop
	role       role
	first      byte // stop's first byte, or 0 for a last field that takes the rest of the line
	flagged    bool // the field's end is found among the window's flags, and not among its marks
	tight      bool // the field holds no further space
	list       bool // the field goes on after ", " and " : "
	optional   bool // a line cut here still counts
	hostFirst  bool // the field is a host and then a URL, with nothing between them
}

// alphabet marks backslashes only beside quotes, which are all that they can escape.
func (p *patternParser) alphabet() alphabet {
	if p.captures {
		return alphabet{a: '"', b: '}', loose: '}' ^ '|', flagged: ' '}
	}
	if p.delimiter == '"' {
		return alphabet{a: '"', b: '\\', flagged: p.separator}
	}
	return alphabet{a: p.delimiter, b: p.delimiter, flagged: p.separator}
}

// patternParser reads lines by a pattern.
type patternParser struct {
	record
	pattern
	vendor  *layout
	guessed bool // the layout was found by its shape, so the agent may be encoded

	captures bool       // the ends of HAProxy's captured headers are marked, and backslashes are not
	ends     []uint32   // where the current line's captured headers end
	hosts    knownHosts // the hosts that captured headers have named
}

func newPatternParser(compiled pattern, c *clock) *patternParser {
	return &patternParser{pattern: compiled, record: record{clock: c, layout: compiled.layout, unit: compiled.timeUnit}}
}

// newLayoutParser reads one of layouts.
func newLayoutParser(i int, c *clock) *patternParser {
	p := newPatternParser(layoutPatterns()[i], c)
	p.vendor, p.absolute, p.captures = &layouts[i], layouts[i].absolute, layouts[i].name == haproxy
	return p
}

func (p *patternParser) parse(l *line, r *Request) verdict {
	v := wrongShape
	if p.captures {
		n := 0
		for l.text[l.delimiters[n]] >= '|' {
			n++
		}
		p.ends, l.delimiters = l.delimiters[:n], l.delimiters[n:]
	}
	// A JSON record that holds such a line must not pass for one with an odd first field.
	if p.opening == "" && l.text[l.start] != '{' || p.opening != "" && hasPrefix(l.bytes(), p.opening) {
		if p.endsOpen { // give the line's last field the separator that it lacks
			l.text[l.end] = p.separator
			l.flags[l.end>>3] |= 1 << (l.end & 7)
		}
		if p.matchRegular(l) || p.match(l) {
			v = p.finishLine(l.text, r)
		}
	}
	if p.vendor != nil && p.vendor.amend != nil {
		return p.vendor.amend(p, l, r, v)
	}
	return v
}

// finishLine makes the Request, and catches lines that fit a vendor's or a guessed layout only by chance.
func (p *patternParser) finishLine(text []byte, r *Request) verdict {
	v, timer := p.finish(text, r), p.fields[roleDuration].in(text)
	switch {
	case v != counted:
	case p.vendor != nil && !p.captures && !r.Timed && len(timer) > 0 && timer[0] != '-':
		return wrongShape
	case p.vendor != nil && p.vendor.amend == nil && len(r.Client) == 0:
		return badClient
	case p.guessed && p.numberFollowsSize(text):
		return unclearSize
	case p.guessed:
		r.Agent = unescapeSpaces(r.Agent)
	}
	return v
}

// numberFollowsSize reports whether a whole number stands where the referrer or agent should follow the size without quotes.
func (p *patternParser) numberFollowsSize(text []byte) bool {
	size := p.fields[roleSize]
	if next := size.to + 1; !size.found() || p.fields[roleReferrer].from != next && p.fields[roleAgent].from != next {
		return false
	}
	rest := text[size.to+1:]
	return isDigit(rest[0]) && rest[countDigits(rest)] == text[size.to]
}

// matchRegular is a short cut for a line in which each field ends at the first place where it could.
func (p *patternParser) matchRegular(l *line) bool {
	if !p.simple || l.end >= pageSize {
		return false
	}
	t, flags := (*page)(l.text), (*[pageSize/8 + 8]byte)(l.flags)
	at := l.start + len(p.opening)
	for steps := p.steps; len(steps) > 0; steps = steps[1:] {
		st := &steps[0]
		to := l.end
		if st.flagged {
			ahead := flagsAhead(flags, at, st.spaces)
			if ahead == 0 {
				to = l.nthFlag(at, st.spaces, l.end)
			} else {
				to = at + bits.TrailingZeros64(ahead)
			}
			to -= st.shift
			if st.list && st.first == ' ' && (t.at(to-1) == ',' || t.at(to+1) == ':') {
				return false
			}
		} else if st.first != 0 {
			marks := l.delimiters
			if uint(st.mark) >= uint(len(marks)) || st.mark > 0 && int(marks[st.mark-1]) >= at {
				return false
			}
			to = min(int(marks[st.mark]), to)
		}
		if to < at || t.word(to)&st.mask != st.word {
			return false
		}
		p.fields[st.role] = span{uint32(at), uint32(to)}
		at = to + len(st.stop)
	}
	return at <= l.end || at == l.end+1 && p.endsOpen
}

// flagsAhead returns the flags of at least 57 bytes from at on, with the first few set flags cleared.
func flagsAhead(flags *[pageSize/8 + 8]byte, at, few int) uint64 {
	byteAt := int(uint16(at) >> 3)
	ahead := le.Uint64(flags[byteAt:byteAt+8]) >> (at & 7)
	for ; few > 0; few-- {
		ahead &= ahead - 1
	}
	return ahead
}

func (p *patternParser) match(l *line) bool {
	text, marks, end := l.text, l.delimiters, l.end
	p.fields = [roleCount]span{}
	at := l.start + len(p.opening)
	for i := range p.steps {
		st := &p.steps[i]
		for p.padded && at < end && text[at] == ' ' {
			at++
		}
		from, escaped := at, false
		switch st.first {
		case ' ':
			at = l.nthFlag(at, st.inner, end)
			for at < end && (!st.stopsAt(text, at) || st.list && continuesList(text, from, at)) {
				if st.tight && !continuesList(text, from, at) {
					return false
				}
				at = l.nextFlag(at+1, end)
			}
		case '"':
			for int(marks[0]) < at {
				marks = marks[1:]
			}
			for at = int(marks[0]); at < end && !st.stopsAt(text, at); at = int(marks[0]) {
				if text[at] == '\\' {
					marks, escaped = marks[closingQuote(text, marks):], true
				} else {
					marks = marks[1:]
				}
			}
		case 0:
			at = end
		default:
			at = st.search(text, at, end)
		}
		field := span{uint32(from), uint32(at)}
		if at >= end {
			field.to = uint32(max(end, from))
			if st.first != 0 && (len(st.stop) > 1 || st.first != p.separator) {
				if !st.optional {
					return false
				}
				if st.role == roleForwarded || st.role == roleDuration { // half of one is another
					field.to = field.from
				}
				field.to -= uint32(len(field.in(text)) - len(bytes.TrimSuffix(field.in(text), []byte{st.first})))
			}
		}
		if escaped && st.role != ignored {
			field = p.unescape(text, field)
		}
		p.fields[st.role] = field
		if st.hostFirst {
			p.splitHost(text)
		}
		at += len(st.stop)
		if at > end {
			if i+1 < len(p.steps) && !p.steps[i+1].optional {
				return false
			}
			break
		}
	}
	return true
}

func (p *patternParser) unescape(text []byte, field span) span {
	if p.json {
		return field.decoded(text, unescapeJSON)
	}
	return field.decoded(text, unescapeBackslashes)
}

func (p *patternParser) splitHost(text []byte) {
	url := &p.fields[roleURL]
	if n := bytes.IndexByte(url.in(text), '/'); n >= 0 {
		p.fields[roleHost] = span{url.from, url.from + uint32(n)}
		url.from += uint32(n)
	}
}

func (st *step) stopsAt(text []byte, at int) bool {
	return le.Uint64(text[at:at+8])&st.mask == st.word && (len(st.stop) <= 8 || hasPrefix(text[at:], st.stop))
}

// search returns where the field that starts at at ends, or end.
func (st *step) search(text []byte, at, end int) int {
	for inner := st.inner; at < end; at++ {
		n := bytes.IndexByte(text[at:end], st.first)
		if n < 0 {
			break
		}
		at, inner = at+n, inner-1
		if inner < 0 && st.stopsAt(text, at) {
			return at
		}
	}
	return end
}

// continuesList reports whether the space at at is part of nginx's ", " or " : ".
func continuesList(text []byte, from, at int) bool {
	return at > from && (text[at-1] == ',' || hasPrefix(text[at:], " : ") || at > from+1 && hasPrefix(text[at-2:], " : "))
}
