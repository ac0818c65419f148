package accesslog

import "bytes"

// Columns says where a variation of the Common format keeps what the standard one lacks. It settles
// only what a line cannot tell by itself; the zero value reads standard lines and the usual variations.
type Columns struct {
	// Lead gives the fields before the identity and user, a letter each: c for the client, h for the
	// host and f for forwarded addresses. It applies to lines that have that many.
	Lead string `json:"lead,omitempty"`
	// Host is the number, from 1, of the field after the agent that holds the host, or 0.
	Host int `json:"host,omitempty"`
	// Forwarded is the same for forwarded addresses. 0 takes the first if it is quoted, and -1 none.
	Forwarded int `json:"forwarded,omitempty"`
	// Duration is the same for the response time, or 0. Unit is empty if its values name their own.
	Duration int    `json:"duration,omitempty"`
	Unit     string `json:"unit,omitempty"`
}

const maxLead = 3

// readHead reads the text before the time: the lead, an identity that is nearly always "-", and a
// user name that may hold spaces.
func (p *commonParser) readHead(b []byte, r *Request) verdict {
	var fields [maxLead + 2][]byte
	n := 0
	for ; n < len(fields); n++ {
		fields[n], b = nextField(b)
		if len(fields[n]) == 0 {
			break
		}
	}
	leads := 1
	for leads < n && !isDash(fields[leads]) {
		leads++
	}
	switch want := len(p.columns.Lead); {
	case want > leads && want+2 <= n && isDash(fields[want]):
		leads = want // one of the lead's own fields is "-"
	case p.columns.Lead == "ch" && n == 3 && leads >= 2:
		leads = 2 // the host stands in for the identity
	case leads == 1 && n == 5 && isDash(fields[3]) && endsInAddress(fields[2]):
		leads = 3 // host, no forwarded address, client
	case leads == n || leads == n-1 && leads > 1:
		// The field before the user is an identity, unless it holds a host or an address.
		for leads = 1; leads < min(max(n-1, 2), n, maxLead) && isPlace(unwrapField(fields[leads])); {
			leads++
		}
		if leads == 1 && n > 3 {
			return badClient
		}
	}
	if n == 0 || leads > maxLead {
		return badClient
	}
	if p.study != nil {
		p.study.noteHead(fields[:n], leads)
	}
	order := p.columns.Lead
	if len(order) != leads {
		order = guessLead(fields[:leads])
		if order == "" {
			return badClient
		}
	}
	for i, field := range fields[:leads] {
		field = unquote(field)
		if order[i] != 'c' {
			field = unwrapField(field)
		}
		field = undash(field)
		switch order[i] {
		case 'h':
			r.Host = cleanHost(field)
		case 'f':
			if len(field) > 0 {
				r.Forwarded = field
			}
		default:
			if bytes.IndexByte(field, ',') >= 0 {
				r.Forwarded, field = splitChain(field)
			}
			r.Client = field
		}
	}
	return checkRequest(r)
}

func isPlace(b []byte) bool { return isDomain(b) || endsInAddress(b) }

// isName reports whether b could be a host name, dotted or not, with an optional port.
func isName(b []byte) bool {
	n := nameLength(b)
	return n == len(b) || b[n] == ':' && number(b[n+1:]) >= 0
}

// isChain reports whether a field of the lead can only be forwarded addresses.
func isChain(b []byte) bool {
	value := unwrapField(b)
	return b[0] == '"' && !isDomain(value) || len(value) < len(b) && (len(undash(value)) == 0 || endsInAddress(value)) || bytes.IndexByte(b, ',') >= 0
}

// unwrapField removes the quotes, brackets or both around a field, as in ["example.com"].
func unwrapField(b []byte) []byte {
	if n := len(b) - 1; n > 0 && (b[0] == '(' && b[n] == ')' || b[0] == '[' && b[n] == ']') {
		b = b[1:n]
	}
	return unquote(b)
}

// guessLead orders a lead by the shape of its fields alone. It returns "" if they do not tell.
func guessLead(fields [][]byte) string {
	if len(fields) == 1 {
		return "c"
	}
	first, second := fields[0], fields[1]
	switch {
	case len(fields) == 3 && (isChain(second) || isDash(second)):
		return "hfc"
	case len(fields) == 3 && isChain(fields[2]):
		return "hcf"
	case len(fields) == 3:
		return ""
	case isChain(first) && isDomain(unwrapField(second)):
		return "ch"
	case isChain(first) || isDash(first):
		return "fc"
	case !endsInAddress(first) && (isDomain(unwrapField(first)) || isName(unwrapField(first)) && isPlace(second)):
		return "hc"
	case !endsInAddress(first):
		return ""
	case isChain(second):
		return "cf"
	case isDomain(unwrapField(second)):
		return "ch"
	case bytes.Count(first, []byte{':'}) == 1:
		return "hc" // Apache's %v:%p, for a server without a name
	}
	return ""
}

// readExtras takes the host and forwarded addresses from the fields that end the line.
func (p *commonParser) readExtras(b []byte, r *Request) {
	if p.study != nil {
		p.study.noteExtras(b, r)
	}
	host, forwarded := p.columns.Host, p.columns.Forwarded
	if forwarded == 0 && hasPrefix(skipBlanks(b), `"`) {
		forwarded = 1
	}
	last := max(host, forwarded, p.columns.Duration)
	if p.columns.Duration == 0 && bytes.IndexByte(b, '=') >= 0 {
		last = mostExtras
	}
	for column := 1; column <= last && len(b) > 0; column++ {
		var field []byte
		field, b = nextField(b)
		switch label, value := splitLabel(field); {
		case column == host:
			if !hasPrefix(value, `"`) { // else the line was cut here
				r.Host = cleanHost(value)
			}
		case column == forwarded && endsInAddress(value):
			r.Forwarded = value
		case column == p.columns.Duration:
			r.setDuration(parseDuration(value, p.unit))
		case len(label) > 0:
			readTimer(label, value, r)
		}
	}
}

// readTimer takes nginx's usual labels for $request_time, wherever they stand.
func readTimer(label, value []byte, r *Request) {
	if string(label) == "rt" || string(label) == "request_time" {
		r.setDuration(parseDuration(value, seconds))
	}
}

// splitLabel takes apart label=value, label="value", "value" and value.
func splitLabel(field []byte) (label, value []byte) {
	if len(field) > 0 && field[0] != '"' {
		if i := bytes.IndexByte(field, '='); i >= 0 {
			label, field = field[:i], field[i+1:]
		}
	}
	return label, unwrapField(field)
}
