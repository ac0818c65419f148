package accesslog

import (
	"bytes"
	"cmp"
)

// commonParser reads the Common and Combined formats and their variations:
//
//	HEAD [time] "request" status size "referrer" "agent" EXTRAS
//
// This file holds the tolerant reading, which defines the result; common_fast.go has a short cut
// for regular lines, and common_columns.go reads the head and the extras.
type commonParser struct {
	columns   Columns
	unit      unit // of columns.Duration
	clock     *clock
	afterSize int // as in Format

	// What the short cut remembers of the last timestamp: its text around hh:mm:ss, and its midnight.
	stamp    [3]uint64
	midnight int64

	study *columnStudy // set during detection
}

// hostFromURL moves the host of an absolute URL to where it belongs.
type hostFromURL struct{ lineParser }

func (p hostFromURL) parse(l *line, r *Request) verdict {
	v := p.lineParser.parse(l, r)
	if v == counted {
		var host []byte
		host, r.URL = splitAbsolute(r.URL)
		if len(r.Host) == 0 {
			r.Host = cleanHost(host)
		}
	}
	return v
}

func (p *commonParser) parseTolerantly(b []byte, r *Request) verdict {
	*r = Request{}
	head, rest, v := p.cutAtTime(b, r)
	if v != counted {
		return v
	}
	rest, ok := skipToRequest(rest, r)
	if !ok {
		return wrongShape
	}
	request, rest, v := cutRequest(rest, r)
	if v != counted {
		return v
	}
	r.Method, r.URL = splitRequest(request)
	if len(r.Method) == 0 && r.Status == 0 && len(undash(request)) > 0 && looksLikeRequest(b) { // the quotes hold something else
		return wrongShape
	}
	r.URL = unescapeBackslashes(r.URL)
	if v := p.readHead(head, r); v != counted {
		return v
	}
	return cmp.Or(p.readTail(rest, r), checkRequest(r))
}

// cutAtTime reads the bracketed time and returns what lies on either side. The one just before the
// first quote is preferred, as a user name may imitate a time but cannot hold a bare quote.
func (p *commonParser) cutAtTime(b []byte, r *Request) (head, rest []byte, v verdict) {
	const longestTime = 48
	from := 0
	if quote := bytes.IndexByte(b, '"'); quote >= 2 && string(b[quote-2:quote]) == "] " {
		from = max(bytes.LastIndexByte(b[:quote], '['), 0)
	}
	v = wrongShape
	for {
		open := bytes.IndexByte(b[from:], '[')
		if open < 0 {
			return nil, nil, v
		}
		from += open + 1
		n := bytes.IndexByte(b[from:min(from+longestTime, len(b))], ']')
		if n < 0 || from < 3 || b[from-2] > ' ' {
			continue
		}
		var ok bool
		r.Time, ok = p.clock.parse(b[from : from+n])
		if ok {
			return b[:from-2], b[from+n+1:], counted
		}
		if hasPrefix(b[from+n:], `] "`) {
			v = badTime
		}
	}
}

// skipToRequest passes the few fields that some hosts log after the time, and the opening quote.
func skipToRequest(b []byte, r *Request) ([]byte, bool) {
	const mostFields = 3
	for range mostFields + 1 {
		field, rest := nextField(b)
		if len(field) == 0 {
			break
		}
		name := unwrapField(field)
		isName := len(name) > 0 && bytes.IndexByte(name, ' ') < 0 && hasPrefix(rest, ` "`)
		if field[0] == '"' && !isName {
			return b[len(b)-len(rest)-len(field)+1:], true
		}
		readInserted(field, r)
		b = rest
	}
	return nil, false
}

// readInserted takes a field that stands among the standard ones, if its shape tells what it is.
func readInserted(field []byte, r *Request) {
	switch label, value := splitLabel(field); {
	case len(label) > 0:
		readTimer(label, value, r)
	case isDomain(value):
		r.Host = cleanHost(value)
	case len(value) < len(field) && endsInAddress(value):
		r.Forwarded = value
	}
}

// cutRequest finds the end of the request by the status and size that follow it, and reads those.
func cutRequest(b []byte, r *Request) (request, rest []byte, v verdict) {
	v = badStatus
	// Old servers escape nothing, so a second pass takes a backslash for an ordinary byte.
	for _, escapes := range [...]bool{true, false} {
		for i := 0; i < len(b); i++ {
			if escapes && b[i] == '\\' {
				i++
			} else if b[i] == '"' {
				rest, outcome := readOutcome(b[i+1:], r)
				if outcome == counted {
					return b[:i], rest, counted
				}
				v = max(v, outcome)
			}
		}
		if v == badSize {
			return nil, nil, v
		}
	}
	// With no closing quote, the status and size come last or just before the referrer.
	for i := 1; i < len(b) && b[i-1] != '"'; i++ {
		if b[i-1] != ' ' && b[i] == ' ' {
			rest, outcome := readOutcome(b[i:], r)
			if outcome == counted && r.Status >= 100 && (len(rest) == 0 || hasPrefix(rest, ` "`)) {
				return b[:i], rest, counted
			}
		}
	}
	return nil, nil, v
}

// readOutcome reads " status size".
func readOutcome(b []byte, r *Request) (rest []byte, v verdict) {
	if len(b) == 0 || b[0] > ' ' {
		return nil, badStatus
	}
	var ok bool
	status, b := nextWord(b)
	r.Status, ok = parseStatus(unquote(status))
	if !ok {
		return nil, badStatus
	}
	size, b := nextWord(b)
	r.Bytes, ok = parseSize(unquote(size))
	if !ok {
		return nil, badSize
	}
	return b, counted
}

// readTail reads what follows the size. The line may stop anywhere in it.
func (p *commonParser) readTail(b []byte, r *Request) verdict {
	r.Referrer, r.Agent = nil, nil
	if bytes.IndexByte(b, '"') < 0 {
		p.readExtras(b, r)
		return counted
	}
	// Before the referrer may come a host, timings, or Traefik's unquoted "-" in its stead.
	dash, numbers := false, 0
	for b = skipBlanks(b); len(b) > 0 && b[0] != '"'; b = skipBlanks(b) {
		var field []byte
		field, b = nextField(b)
		dash, numbers = isDash(field), numbers+count(number(field) >= 0)
		if isAbsoluteURL(field) {
			r.Referrer = field
		}
		readInserted(field, r)
	}
	if len(b) == 0 {
		return counted
	}
	if numbers > p.afterSize {
		return unclearSize
	}
	if p.study != nil {
		p.study.quotedTails++
	}
	first, b := cutQuoted(b)
	b = skipBlanks(b)
	switch {
	case len(b) > 0 && b[0] == '"':
		r.Referrer = first
		r.Agent, b = cutQuoted(b)
	case !dash && startsLikeURL(first):
		r.Referrer = first
	default:
		r.Agent = first
	}
	r.Referrer = unescapeBackslashes(undash(r.Referrer))
	r.Agent = unescapeBackslashes(undash(r.Agent))
	p.readExtras(b, r)
	return counted
}

func startsLikeURL(b []byte) bool {
	slash := bytes.IndexByte(b, '/')
	return slash == 0 || slash > 0 && b[slash-1] == ':' || hasPrefix([]byte("https:"), string(b)) || string(b) == "http:"
}

// cutQuoted reads the quoted field that b starts with. A quote closes it if the line ends there,
// or another quoted field follows, or a space and then only paired quotes.
func cutQuoted(b []byte) (field, rest []byte) {
	left := bytes.Count(b[1:], []byte{'"'})
	for i := 1; i < len(b); i++ {
		if b[i] == '\\' && i+1 < len(b) {
			i++
			if b[i] == '"' {
				left--
			}
		} else if b[i] == '"' {
			left--
			rest = b[i+1:]
			if len(rest) == 0 || rest[0] <= ' ' && (left%2 == 0 || hasPrefix(rest[1:], `"`)) {
				return b[1:i], rest
			}
		}
	}
	return b[1:], nil
}

func skipBlanks(b []byte) []byte {
	for len(b) > 0 && b[0] <= ' ' {
		b = b[1:]
	}
	return b
}

// nextWord returns the next run of bytes above the space.
func nextWord(b []byte) (word, rest []byte) {
	b = skipBlanks(b)
	n := 0
	for n < len(b) && b[n] > ' ' {
		n++
	}
	return b[:n], b[n:]
}

// nextField is nextWord, except that a field goes on through quotes and after a comma.
func nextField(b []byte) (field, rest []byte) {
	b = skipBlanks(b)
	for i := 0; i < len(b); i++ {
		switch c := b[i]; {
		case c > '"':
		case c == '"':
			n := bytes.IndexByte(b[i+1:], '"')
			if n < 0 {
				return b, nil
			}
			i += n + 1
		case c <= ' ' && b[i-1] != ',':
			return b[:i], b[i:]
		}
	}
	return b, nil
}
