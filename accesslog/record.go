package accesslog

import "bytes"

// role is what a field of a log means. Parsers other than the Common one only find where each role's
// text lies; record.finish makes the Request.
type role uint8

const (
	ignored role = iota
	roleClient
	roleForwarded
	roleHost
	roleMethod
	roleURL     // path and query
	rolePath    // used with roleQuery when there is no URL or request line
	roleQuery   // with or without its "?"
	roleRequest // the request line
	roleReferrer
	roleAgent
	roleTime
	roleDate // when the time holds only the time of day
	roleStatus
	roleSize
	roleDuration
	roleWait     // a part of the response time that comes before roleDuration
	roleTransfer // a part that comes after it
	roleEnd      // when the response ended
	roleBareHost // "host", which is the site, the client or the machine, as the other fields show
	roleLine     // a whole line of another log
	roleSign     // a field whose name only shows which vendor wrote the record
	roleOther    // a field for one parser's own use: Caddy's logger, or HAProxy's captured headers
	roleCount
)

// span is a part of a window's text. The zero value means that the field is absent.
type span struct{ from, to uint32 }

func (s span) in(text []byte) []byte { return text[s.from:s.to] }
func (s span) found() bool           { return s.to != 0 }

// value is in, but empty for "-".
func (s span) value(text []byte) []byte { return undash(s.in(text)) }

// decoded applies a decoder that works in place.
func (s span) decoded(text []byte, decode func([]byte) []byte) span {
	return span{s.from, s.from + uint32(len(decode(s.in(text))))}
}

// absoluteURLs says what to make of a request for "https://host/path".
type absoluteURLs uint8

const (
	keepAbsolute absoluteURLs = iota // a probe for an open proxy, which names no site of the user's
	takeHost                         // the format's way to log the host
	dropHost                         // only some protocols log the host, so taking it would cut a site in two
)

// record is one line's fields, by role.
type record struct {
	fields      [roleCount]span
	clock       *clock
	layout      string // of the time, if clock.parse does not know it
	unit        unit   // of the response time
	absolute    absoluteURLs
	chains      bool // the client may be a list
	spreadsheet bool // numbers and times may be as a spreadsheet saves them
	scratch     []byte
}

// fieldsRead returns the fields of the last line.
func (c *record) fieldsRead() *[roleCount]span { return &c.fields }

// assumedMethod stands in where a log has no methods at all, so that its pages count as pages.
var assumedMethod = []byte("GET")

func (c *record) finish(text []byte, r *Request) verdict {
	f := &c.fields
	var ok bool
	if stamp := f[roleTime].in(text); f[roleDate].to+1 == f[roleTime].from && len(stamp) == 8 && text[f[roleDate].to] <= ' ' {
		r.Time, ok = c.clock.parse(text[f[roleDate].from:f[roleTime].to])
	} else if c.layout != "" || f[roleDate].found() || len(stamp) == 0 || stamp[0] == '[' {
		r.Time, ok = c.unusualTime(text)
	} else {
		r.Time, ok = c.clock.parse(stamp)
	}
	if !ok && c.spreadsheet {
		r.Time, ok = c.clock.parseSerial(f[roleTime].in(text))
	}
	if !ok {
		return badTime
	}
	r.Status, ok = c.status(text)
	if !ok {
		return badStatus
	}
	r.Bytes, ok = c.size(text)
	if !ok {
		return badSize
	}
	r.Millis, r.Timed = 0, false
	if f[roleDuration].found() || f[roleEnd].found() {
		r.setDuration(c.duration(text))
	}
	r.Referrer = f[roleReferrer].value(text)
	r.Agent = f[roleAgent].value(text)
	if hasPrefix(r.Agent, `"`) || hasPrefix(r.Referrer, `"`) { // Logstash keeps the quotes, and a server may add them to a layout
		r.Referrer, r.Agent = undash(unquote(r.Referrer)), undash(unquote(r.Agent))
	}
	r.Forwarded = f[roleForwarded].value(text)
	r.Client = f[roleClient].value(text)
	if !f[roleClient].found() {
		r.Client, r.Forwarded = r.Forwarded, nil
	}
	if (c.chains || !f[roleClient].found()) && bytes.IndexByte(r.Client, ',') >= 0 {
		r.Forwarded, r.Client = splitChain(r.Client)
	}

	r.Method, r.URL = c.request(text)
	if len(r.Method) == 0 && len(r.URL) > 0 && !f[roleMethod].found() {
		r.Method = assumedMethod
	}
	host := f[roleHost].value(text)
	if c.absolute != keepAbsolute && len(r.URL) > 0 && r.URL[0] != '/' {
		var named []byte
		named, r.URL = splitAbsolute(r.URL)
		if len(host) == 0 && c.absolute == takeHost {
			host = named
		}
	}
	if len(host) > 0 {
		host = cleanHost(host)
	}
	r.Host = host
	return checkRequest(r)
}

// status and size read plain digits a word at a time, and leave the rest to parseStatus and parseSize.
func (c *record) status(text []byte) (int, bool) {
	field := c.fields[roleStatus]
	digits := (le.Uint32(text[field.from:field.from+4]) ^ 0x303030) << 8
	if field.to-field.from == 3 && (digits+0x76767600|digits)&0x80808000 == 0 {
		return int(digits>>8&0xf*100 + digits>>16&0xf*10 + digits>>24), true
	}
	status, ok := parseStatus(c.plainNumber(field.in(text)))
	return status, ok || !field.found()
}

func (c *record) size(text []byte) (int64, bool) {
	field := c.fields[roleSize]
	if field.to <= field.from {
		return 0, true
	}
	length := field.to - field.from
	word := (le.Uint64(text[field.from:field.from+8]) ^ ones*'0') << ((64 - 8*length) & 63)
	if length <= 8 && nonDigits(word) == 0 {
		return eightDigits(word), true
	}
	return parseSize(c.plainNumber(field.in(text)))
}

func (c *record) request(text []byte) (method, url []byte) {
	f := &c.fields
	method = f[roleMethod].value(text)
	switch {
	case f[roleRequest].to > f[roleRequest].from:
		return splitRequest(f[roleRequest].in(text))
	case f[roleURL].to > f[roleURL].from:
		return method, f[roleURL].value(text)
	case len(f[roleQuery].value(text)) > 0:
		return method, c.withQuery(text)
	}
	return method, f[rolePath].value(text)
}

// plainNumber undoes a spreadsheet's ways with a whole number, such as 5,120 or 200,00.
func (c *record) plainNumber(b []byte) []byte {
	if !c.spreadsheet {
		return b
	}
	c.scratch = withoutGrouping(c.scratch[:0], b)
	return c.scratch
}

// splitChain takes apart a list in the client's place: the forwarded addresses, nearest last.
func splitChain(list []byte) (forwarded, client []byte) {
	comma := bytes.LastIndexByte(list, ',')
	return list[:comma], trimSpaces(list[comma+1:], true)
}

// unusualTime reads a time in a layout of the user's, in brackets, or apart from its date.
func (c *record) unusualTime(text []byte) (int64, bool) {
	date, stamp := c.fields[roleDate].in(text), c.fields[roleTime].in(text)
	switch n := len(stamp); {
	case c.layout != "":
		return c.clock.parseLayout(c.layout, stamp)
	case n > 2 && (stamp[2] == ':' || stamp[1] == ':'):
		c.scratch = append(append(append(c.scratch[:0], date...), ' '), stamp...)
		stamp = c.scratch
	case n > 0 && stamp[0] == '[':
		stamp = bytes.TrimSuffix(stamp[1:], []byte{']'})
	case n < len("123456789"): // what is called the time is missing, or a duration
		stamp = date
	}
	return c.clock.parse(stamp)
}

// withQuery joins path and query, in place if they are neighbours.
func (c *record) withQuery(text []byte) []byte {
	path, query := c.fields[rolePath], c.fields[roleQuery]
	if text[query.from] == '?' {
		query.from++
	}
	switch {
	case len(undash(trimSpaces(query.in(text), false))) == 0, bytes.IndexByte(path.in(text), '?') >= 0:
		return path.in(text)
	case path.to+1 == query.from:
		text[path.to] = '?'
		return text[path.from:query.to]
	}
	c.scratch = append(append(append(c.scratch[:0], path.in(text)...), '?'), query.in(text)...)
	return c.scratch
}
