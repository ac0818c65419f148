package accesslog

import (
	"bytes"
	"time"
)

// namedRecord is a record whose fields have names: a JSON object, a table's row, or a line of pairs.
type namedRecord struct {
	record
	ranks    [roleCount]uint16
	timer    *field // where the response time came from
	dialects dialectSet
	mapping  *mapping
	zoned    *clock
	utc      clock
	path     []byte // holds a URL that lacked its first slash
}

func newNamedRecord(c *clock, m *mapping) namedRecord {
	return namedRecord{record: record{clock: c, chains: true}, mapping: m, zoned: c, utc: clock{zone: time.UTC}}
}

func (c *namedRecord) clear() {
	c.fields, c.ranks, c.timer, c.dialects = [roleCount]span{}, [roleCount]uint16{}, nil, 0
}

func (c *namedRecord) dialectsRead() dialectSet { return c.dialects }

// store keeps a value unless a better name has given one. It returns the role that it filled, or ignored.
func (c *namedRecord) store(text []byte, f *field, value span) role {
	c.dialects |= f.dialects
	r, rank, b := f.role, f.rank, value.in(text)
	if r == roleDuration && f.unit == seconds && len(b) >= len("1602363336") && bytes.IndexByte(b[:9], '.') < 0 {
		r, rank = roleTime, endingRank // a "request time" may also be when the request came
	}
	switch {
	case len(b) == 0 || isDash(b):
		rank = emptyRank
	case rank >= c.ranks[r] && !fitsRole(r, b):
		rank = misfitRank
	case r == roleDuration && b[len(b)-1] == 's': // a value that names its unit needs no guess
		rank |= preferredRank
	}
	// Of repeated X-Forwarded-For headers the last is the nearest proxy's, and so the one to trust.
	if rank < c.ranks[r] || rank == c.ranks[r] && r != roleForwarded {
		return ignored
	}
	c.fields[r], c.ranks[r] = value, rank
	if r == roleDuration {
		c.timer = f
	}
	return r
}

// fitsRole is a quick look at a value that is not empty, to tell it from what else its name is used for.
func fitsRole(r role, b []byte) bool {
	switch r {
	case roleStatus, roleSize, roleDuration:
		return isDigit(b[0])
	case roleURL, rolePath:
		return b[0] == '/' || b[0] == '\\' || b[0] == 'h' || contains(b, " HTTP/")
	case roleTime:
		return len(b) >= len("0:00:00")
	case roleClient:
		return isDigit(b[0]) || bytes.ContainsAny(b, ".:")
	}
	return true
}

// roleSet has a bit for each role.
type roleSet uint32

// optionalRoles tells which the record has of the values whose loss no other check would notice.
func (c *namedRecord) optionalRoles() (found roleSet) {
	for _, r := range [...]role{roleClient, roleSize, roleAgent, roleHost, roleReferrer} {
		found |= roleSet(count(c.fields[r].found())) << r
	}
	return found
}

// isRequest reports whether the record has a URL and a status. Google Cloud leaves out a status of 0.
func (c *namedRecord) isRequest() bool {
	f := &c.fields
	return (f[roleRequest].found() || f[roleURL].found() || f[rolePath].found()) && (f[roleStatus].found() || c.dialects&googleCloudBit != 0)
}

// finish settles what the names leave open, and makes the Request.
func (c *namedRecord) finish(text []byte, r *Request) verdict {
	f := &c.fields
	if host := f[roleBareHost]; host.found() {
		// Fluentd and LTSV take the name from Apache's "remote host".
		if !f[roleClient].found() && (f[roleHost].found() || !f[roleForwarded].found()) && endsInAddress(host.in(text)) {
			f[roleClient] = host
		} else if len(f[roleHost].value(text)) == 0 && c.dialects&shipperBit == 0 {
			f[roleHost] = host
		}
	}
	if !f[roleTime].found() {
		f[roleTime], f[roleEnd] = f[roleEnd], span{}
	}
	if c.timer != nil {
		c.unit = c.dialects.unitOf(c.timer)
	}
	if url := max(f[roleURL].from, f[rolePath].from); f[roleRequest].found() || text[url] != '/' || f[roleURL].found() && f[rolePath].found() {
		c.sortRequest(text)
	}
	c.clock = c.zoned
	if c.dialects&cloudFrontBit != 0 && !c.spreadsheet { // its date and time are UTC
		c.clock = &c.utc
	}
	if c.dialects&cloudFrontBit != 0 {
		c.unescapeCloudFront(text)
	} else if c.dialects&akamaiBit != 0 && !contains(f[roleReferrer].in(text), "/") {
		f[roleReferrer] = f[roleReferrer].decoded(text, unescapePercents)
	}
	c.absolute = takeHost
	if c.dialects&akamaiBit != 0 { // its paths lack their first slash
		c.absolute = keepAbsolute
	}
	v := c.record.finish(text, r)
	if c.dialects&akamaiBit != 0 && len(r.Method) > 0 && !hasPrefix(r.URL, "/") {
		c.path = append(append(c.path[:0], '/'), r.URL...)
		r.URL = c.path
	}
	if !hasPrefix(r.Agent, "Mozilla/5.0 ") {
		r.Agent = unescapeSpaces(r.Agent)
	}
	if n := len(r.Method); n > 0 && (r.Method[0]-'A' >= 26 || r.Method[n-1]-'A' >= 26) {
		r.Method = usualSpelling(r.Method)
	}
	return v
}

// usualSpelling returns GET for " get", as someone may have typed it.
func usualSpelling(method []byte) []byte {
	if upper := bytes.ToUpper(bytes.Trim(method, " .")); isUsualMethod(upper) {
		return upper
	}
	return method
}

// sortRequest goes by the values, as "request" may hold only the URL or the method, and a URL's key the whole request line.
func (c *namedRecord) sortRequest(text []byte) {
	f := &c.fields
	request := f[roleRequest].in(text)
	if isUsualMethod(request) && !f[roleMethod].found() {
		f[roleMethod], f[roleRequest], request = f[roleRequest], span{}, nil
	}
	for _, r := range [...]role{roleURL, rolePath} {
		url := f[r].value(text)
		if len(url) == 0 {
			continue
		}
		if url[0] != '/' && len(request) == 0 {
			if url[0] == '"' && len(url) > 2 { // as Athena keeps S3's
				f[r], url = span{f[r].from + 1, f[r].to - 1}, url[1:len(url)-1]
			}
			if method, _ := splitRequest(url); isUsualMethod(method) {
				f[roleRequest] = f[r]
			}
		} else if bytes.IndexByte(request, ' ') < 0 && (r == roleURL || !hasPrefix(request, "/")) {
			f[roleRequest] = span{}
			return
		}
		break
	}
	if hasPrefix(request, "/") || isAbsoluteURL(request) {
		f[rolePath], f[roleRequest] = f[roleRequest], span{}
	}
}

// timeInLead takes the time from the text before a record that has none, as Heroku's and Caddy's console have.
func (c *namedRecord) timeInLead(text []byte, from, to int) {
	if c.fields[roleTime].found() || c.fields[roleDate].found() {
		return
	}
	for at := from; at+len("2000-10-10T13:55:36") <= to; at++ {
		if b := text[at:to]; (b[4] == '-' || b[4] == '/') && b[7] == b[4] && b[13] == ':' && countDigits(b) == 4 {
			rest, _ := nextWord(b[11:])
			c.fields[roleTime] = span{uint32(at), uint32(at + 11 + len(bytes.TrimRight(rest, "]:")))}
			return
		}
	}
}

// withoutRequest judges a record that lacks a URL or a status: it is some other event, unless a key was renamed.
func (c *namedRecord) withoutRequest() verdict {
	f := &c.fields
	if f[roleStatus].found() && f[roleMethod].found() && (f[roleClient].found() || f[roleAgent].found()) {
		return unknownKeys
	}
	return otherRecord
}

// hasLostKey reports whether a record holds a browser's agent, a method or an address, and no known key for it.
// The text may have been decoded in places.
func (c *namedRecord) hasLostKey(text []byte, r *Request) bool {
	f := &c.fields
	switch {
	case !f[roleAgent].found() && contains(text, `"Mozilla/`) && !hasPrefix(r.Referrer, "Mozilla/"):
		return true
	case !f[roleMethod].found() && !f[roleRequest].found() && (contains(text, `"GET"`) || contains(text, `"POST"`) || contains(text, `"HEAD"`)):
		return true
	case f[roleClient].found() || len(r.Client) > 0:
		return false
	}
	for value := range bytes.SplitSeq(text, []byte{'"'}) {
		if len(value) > 6 && endsInAddress(value) && isPublic(value) {
			return true
		}
	}
	return false
}
