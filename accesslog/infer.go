package accesslog

import (
	"bytes"
	"slices"
	"strings"
)

// inference is a layout that was found by the shapes of its fields.
type inference struct {
	spec      string // a log_format, or "" if the lines hold nothing of a request
	sure      bool   // the request, time, status and client are each in one place
	tidy      bool   // the line shows no sign of being torn, such as half a quoted field or a stray address
	usualSize bool   // the size follows the status
}

// layoutField is one field of the lines that share a layout.
type layoutField struct {
	token
	tally
	role     role
	variable string
	equal    bool // to the first address on every line
}

// layoutStudy is the fields of the commonest layout in a sample.
type layoutStudy struct {
	fields []layoutField
	lines  int
	doubt  bool
}

// inferLayout finds the fields of a relative of Combined by their shapes, and by their labels if they have any.
func inferLayout(lines [][]byte, c *clock) inference {
	found := studyLayout(lines, tokenizer{clock: c}).infer()
	if !found.sure || !found.usualSize {
		if tight := studyLayout(lines, tokenizer{clock: c, touching: true}).infer(); tight.sure && (!found.sure || tight.usualSize) {
			tight.tidy = false // one such line is more likely torn
			return tight
		}
	}
	return found
}

func (s *layoutStudy) infer() inference {
	s.byLabels()
	request := s.findRequest()
	if !s.assign(roleTime, "", s.find(0, func(f *layoutField) bool { return f.is(timeKind) && hasOffset(f.first) })) &&
		!s.assign(roleTime, "", s.find(0, func(f *layoutField) bool { return f.is(timeKind) })) {
		s.assign(roleTime, "$msec", s.find(0, func(f *layoutField) bool { return f.is(epochKind) }))
	}
	usualSize := s.findOutcome(request)
	s.findClient(request)
	s.assign(roleHost, "$host", s.find(0, func(f *layoutField) bool { return f.is(domainKind) && !contains(f.first, ".cloudfront.net") }))
	if origin := s.find(0, func(f *layoutField) bool { return f.is(linkKind) && bytes.Count(f.first, []byte{'/'}) == 2 }); origin == 0 {
		s.assign(roleHost, "$scheme://$host", origin)
	}
	s.findHeaders()
	s.assign(roleDuration, "$request_time", s.find(0, func(f *layoutField) bool { return f.is(timerKind) }))
	if request < 0 && s.has(roleTime) < 0 {
		return inference{}
	}
	// Without a size, an agent, a label or Common's dashes, it may be an application's note of a request that the server logs too.
	client := max(s.has(roleClient), s.has(roleForwarded))
	isCommon := client >= 0 && client+2 < len(s.fields) && s.fields[client+1].values+s.fields[client+2].values == 0 // "client - -"
	sure := !s.doubt && min(request, s.has(roleTime), s.has(roleStatus), client) >= 0 &&
		(max(s.has(roleSize), s.has(roleAgent)) >= 0 || s.fields[client].label != "" || isCommon)
	return inference{s.spec(), sure, s.isTidy(request), usualSize}
}

func (s *layoutStudy) isTidy(request int) bool {
	for i, f := range s.fields {
		early := i < request && (f.is(addressKind) || f.is(timeKind) && f.before != "" || bytes.Count(f.first, []byte{'.'}) >= 3 && isDigit(f.first[len(f.first)-1]))
		marked := f.before == "" && bytes.ContainsAny(f.first, `"[]()`) || contains(f.first, "HTTP/") && len(f.first) > len("HTTP/1.1")
		stump := f.role == ignored && (early || marked)
		if stump || f.role == roleClient && i > request && f.ported > 0 || bytes.ContainsFunc(f.first, func(c rune) bool { return c < ' ' && c != '\t' }) {
			return false
		}
	}
	return true
}

func hasOffset(stamp []byte) bool { return bytes.ContainsAny(stamp[max(len(stamp)-6, 0):], "+-") }

func studyLayout(lines [][]byte, z tokenizer) *layoutStudy {
	groups, best := map[string][][]token{}, ""
	for _, text := range lines {
		tokens := z.tokenize(text)
		var key strings.Builder
		for _, t := range tokens {
			key.WriteString(t.before + "$" + t.after)
		}
		groups[key.String()] = append(groups[key.String()], tokens)
		if len(groups[key.String()]) > len(groups[best]) {
			best = key.String()
		}
	}
	s := &layoutStudy{lines: len(groups[best])}
	for row, tokens := range groups[best] {
		if row == 0 {
			s.fields = make([]layoutField, len(tokens))
		}
		var address []byte
		for i, t := range tokens {
			f := &s.fields[i]
			if row == 0 || len(t.gap) > len(f.gap) {
				f.token = t
			}
			f.add(t.value, z.clock)
			if address == nil && endsInAddress(t.value) {
				address = t.value
			}
			f.equal = (f.equal || row == 0) && bytes.Equal(t.value, address)
		}
	}
	return s
}

// find returns the first field from a place on that is free, has no label, and fits; or -1.
func (s *layoutStudy) find(from int, fits func(*layoutField) bool) int {
	for i := max(from, 0); i < len(s.fields); i++ {
		if f := &s.fields[i]; f.role == ignored && !f.labelled() && fits(f) {
			return i
		}
	}
	return -1
}

// labelled reports whether a label says that the field is something else. Zoraxy's "origin" is the host.
func (f *layoutField) labelled() bool { return f.label != "" && f.label != "origin" }

func (s *layoutStudy) has(r role) int {
	return slices.IndexFunc(s.fields, func(f layoutField) bool { return f.role == r })
}

// assign gives a role to a field, if there is one and the role is free. It reports whether the role is taken.
func (s *layoutStudy) assign(r role, variable string, i int) bool {
	if i >= 0 && s.has(r) < 0 {
		s.fields[i].role, s.fields[i].variable = r, variable
	}
	return s.has(r) >= 0
}

var unitVariables = [...]string{noUnit: "$request_time", seconds: "$request_time", milliseconds: "$duration_ms", microseconds: "$duration_us", nanoseconds: "$duration_ns"}

func (s *layoutStudy) byLabels() {
	for i, f := range s.fields {
		switch known := lookUpField(f.label); known.role {
		case roleClient, roleForwarded, roleHost, roleMethod, roleReferrer, roleAgent, roleStatus, roleSize, roleRequest:
			if known.role != roleAgent || !f.is(addressKind) { // nginx's ua= is often the upstream address
				s.assign(known.role, "$"+variables[known.role][0], i)
			}
		case roleBareHost:
			s.assign(roleHost, "$host", i)
		case roleURL, rolePath:
			s.assign(roleURL, "$request_uri", i)
		case roleDuration:
			if known.unit != noUnit || f.is(timerKind) {
				s.assign(roleDuration, unitVariables[known.unit], i)
			}
		}
	}
}

// findRequest returns the place of the request line or the URL, or -1.
func (s *layoutStudy) findRequest() int {
	isRequest := func(f *layoutField) bool { return f.is(requestKind) }
	isMethod := func(f *layoutField) bool { return f.is(methodKind) }
	isURL := func(f *layoutField) bool { return f.is(pathKind, linkKind) }
	if s.assign(roleRequest, "$request", s.find(0, isRequest)) {
		s.doubt = s.find(0, isRequest) >= 0 // two lines run together
		return s.has(roleRequest)
	}
	s.doubt = !s.assign(roleMethod, "$request_method", s.find(0, isMethod)) || s.find(0, isMethod) >= 0
	if !s.assign(roleURL, "$request_uri", s.find(s.has(roleMethod), isURL)) {
		s.assign(roleURL, "$request_uri", s.find(0, isURL))
	}
	url := s.has(roleURL)
	if url >= 0 && s.fields[url].gap == "\t" && s.assign(roleQuery, "$args", s.find(url, func(f *layoutField) bool { return f.is(queryKind) })) {
		s.fields[url].variable = "$uri"
	}
	return url
}

// findOutcome finds the status, and the size beside it. It reports whether the size comes second.
func (s *layoutStudy) findOutcome(request int) bool {
	isStatus := func(f *layoutField) bool { return f.isStatus() }
	if !s.assign(roleStatus, "$status", s.find(request, isStatus)) && !s.assign(roleStatus, "$status", s.find(0, isStatus)) {
		return false
	}
	status := s.has(roleStatus)
	isSize := func(i int) bool {
		return i >= 0 && s.find(i, func(f *layoutField) bool { return f.isInteger() }) == i
	}
	next := status + 1
	if next == request {
		next++
	}
	next = s.sizeAfter(status, next)
	switch {
	case s.has(roleSize) >= 0:
	case isSize(next):
		s.assign(roleSize, "$body_bytes_sent", next)
	case isSize(status - 1):
		s.assign(roleSize, "$body_bytes_sent", status-1)
		return false
	case next < len(s.fields) && s.fields[next].values == 0 && s.fields[next].before == "" && s.fields[next].gap != "\t":
		s.assign(roleSize, "$body_bytes_sent", next)
	}
	return s.has(roleSize) >= 0
}

// sizeAfter passes what may stand between the status and the size: flags, timings, the upstream server's status,
// and the bytes received, which are 0 for most requests. It returns from if no number follows.
func (s *layoutStudy) sizeAfter(status, from int) int {
	for i := from; i < len(s.fields) && s.fields[i].role == ignored; i++ {
		f := &s.fields[i]
		if !f.isInteger() {
			if f.is(addressKind, linkKind, agentKind) || f.values == 0 && f.before == `"` && i == from+1 && s.fields[from].values == 0 {
				break
			}
			continue
		}
		isOther := f.zeros*2 > f.values || f.isStatus() && bytes.Equal(f.first, s.fields[status].first)
		if isOther && i+1 < len(s.fields) && s.fields[i+1].isInteger() && s.fields[i+1].zeros < s.fields[i+1].values {
			return i + 1
		} else if i <= from+1 && (i == from || s.fields[from].values > 0 || s.fields[from].gap == "|") {
			return i
		}
		break
	}
	return from
}

// findClient tells the peer from the forwarded addresses, and both from an upstream server.
func (s *layoutStudy) findClient(request int) {
	var found []int
	for i := range s.fields {
		f := &s.fields[i]
		upstream := i > request && len(found) > 0 && f.ported > 0 && f.public == 0
		if f.role == ignored && !f.labelled() && f.is(addressKind) && !upstream {
			found = append(found, i)
		}
	}
	if len(found) == 0 {
		return
	}
	peer, forwarded := found[0], -1
	if s.has(roleClient) >= 0 || len(found) == 1 && s.fields[peer].lists > 0 {
		peer, forwarded = -1, peer
	} else if len(found) > 1 {
		forwarded = found[1]
		a, b := &s.fields[peer], &s.fields[forwarded]
		switch {
		case b.equal:
		case a.mayBeHeader(s.lines) && !b.mayBeHeader(s.lines):
			peer, forwarded = forwarded, peer
		case b.mayBeHeader(s.lines) && !a.mayBeHeader(s.lines), a.public == 0 && b.public > 0:
		case b.public == 0 && a.public > 0:
			forwarded = -1
		default:
			s.doubt = true
		}
	}
	s.assign(roleClient, "$remote_addr", peer)
	s.assign(roleForwarded, "$http_x_forwarded_for", forwarded)
}

// mayBeHeader reports whether a field of addresses is quoted, a list or at times empty, as a peer's never is.
func (f *layoutField) mayBeHeader(lines int) bool {
	return f.before != "" || f.lists > 0 || f.values < lines
}

// findHeaders finds the agent and the referrer, which may be empty in every line of the sample.
func (s *layoutStudy) findHeaders() {
	isEmpty := func(f *layoutField) bool { return f.values == 0 }
	isQuotedAndEmpty := func(f *layoutField) bool { return f.values == 0 && f.before == `"` }
	canHoldSpaces := func(f *layoutField) bool {
		return f.before != "" || strings.TrimSpace(f.gap) != "" || f.gap == "" || f.gap == "\t"
	}
	if !s.assign(roleAgent, "$http_user_agent", s.find(0, func(f *layoutField) bool { return f.browsers > 0 && canHoldSpaces(f) })) {
		s.assign(roleAgent, "$http_user_agent", s.find(0, func(f *layoutField) bool { return f.kinds[agentKind] > 0 && canHoldSpaces(f) }))
	}
	s.assign(roleReferrer, "$http_referer", s.find(0, func(f *layoutField) bool { return f.is(linkKind) }))
	agent, referrer := s.has(roleAgent), s.has(roleReferrer)
	if agent < 0 && referrer < 0 {
		referrer = s.find(s.has(roleStatus), isQuotedAndEmpty)
	}
	if next := referrer + 1; agent < 0 && referrer >= 0 && s.find(next, func(f *layoutField) bool { return f.before == `"` && !f.is(addressKind) }) == next {
		s.assign(roleReferrer, "$http_referer", referrer)
		s.assign(roleAgent, "$http_user_agent", next)
	}
	for _, i := range [...]int{agent - 1, agent + 1} {
		if agent >= 0 && i >= 0 && s.find(i, isEmpty) == i && s.fields[i].before == s.fields[agent].before {
			s.assign(roleReferrer, "$http_referer", i)
		}
	}
}

// spec spells the layout as a log_format.
func (s *layoutStudy) spec() string {
	var spec strings.Builder
	escaper := strings.NewReplacer(`\`, `\\`, "\t", `\t`)
	for _, f := range s.fields {
		variable := f.variable
		if f.role == roleTime && variable == "" {
			variable = timeVariable(f.first)
		} else if variable == "" {
			variable = "$_"
			if f.is(timeKind) && f.before == "" {
				variable += strings.Repeat(" $_", bytes.Count(f.first, []byte{' '}))
			}
		}
		spec.WriteString(escaper.Replace(f.before) + variable + escaper.Replace(f.after+f.gap))
	}
	return spec.String()
}

func timeVariable(stamp []byte) string {
	switch {
	case len(stamp) == len(commonLayout) && stamp[2] == '/' && stamp[20] == ' ':
		return "$time_local"
	case len(stamp) > 10 && stamp[4] == '-' && stamp[10] == 'T' && !contains(stamp, " "):
		return "$time_iso8601"
	}
	variable := "$time"
	for _, c := range stamp {
		switch c {
		case ' ':
			variable += " $time"
		case '\t':
			variable += `\t$time`
		}
	}
	return variable
}
