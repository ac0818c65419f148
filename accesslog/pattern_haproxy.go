package accesslog

import "bytes"

// amendHAProxy skips connections and events, which quote no request, and adds captured headers.
func amendHAProxy(p *patternParser, l *line, r *Request, v verdict) verdict {
	if v != counted {
		client, rest := nextWord(l.bytes())
		if len(l.delimiters) == 1 && (endsInAddress(client) && hasPrefix(rest, " [") || hasPrefix(l.bytes(), "Connect from ")) {
			return skipped
		}
		return v
	}
	// The last of the timers is the whole. A "+" marks one that was still running.
	timers := p.fields[roleDuration].in(l.text)
	r.setDuration(parseDuration(bytes.TrimPrefix(timers[bytes.LastIndexByte(timers, '/')+1:], []byte("+")), milliseconds))
	if len(p.ends) > 0 {
		p.readCaptures(l, r)
	}
	return v
}

// readCaptures reads captured request headers. The log does not name those, so it takes only the ones
// that their shape gives away.
func (p *patternParser) readCaptures(l *line, r *Request) {
	other := p.fields[roleOther]
	if other.to-other.from < 2 || l.text[other.to-2] != '}' {
		return
	}
	const fieldsBefore = 5 // two cookies, the state, connections and queues
	from := l.nthFlag(int(other.from), fieldsBefore-1, int(other.to)-1) + 1
	if l.text[from] != '{' {
		return
	}
	for _, end := range p.ends {
		if int(end) < from { // in a cookie
			continue
		}
		first, value := l.text[from] == '{', l.text[from+1:end]
		switch {
		case first && p.hosts.has(value):
			r.Host = value
		case first && isDomain(value):
			r.Host = cleanHost(value)
			if len(r.Host) == len(value) {
				p.hosts.add(value)
			}
		case isAbsoluteURL(value):
			r.Referrer = value
		case len(r.Agent) == 0 && (hasPrefix(value, "Mozilla/") || isProduct(value)):
			r.Agent = value
		}
		from = int(end)
		if l.text[end] == '}' {
			break
		}
	}
}

// knownHosts holds a few clean domains of 8 to 24 bytes, as finding one costs less than checking it.
type knownHosts [64]hostWords

type hostWords struct{ head, middle, tail, size uint64 }

func (k *knownHosts) slot(b []byte) (*hostWords, hostWords) {
	n := len(b)
	w := hostWords{le.Uint64(b), le.Uint64(b[(n-8)/2:]), le.Uint64(b[n-8:]), uint64(n)}
	return &k[(w.head+w.tail)*0x9e3779b97f4a7c15>>58], w
}

func (k *knownHosts) has(b []byte) bool {
	if len(b) < 8 || len(b) > 24 {
		return false
	}
	s, w := k.slot(b)
	return (s.head^w.head)|(s.middle^w.middle)|(s.tail^w.tail)|(s.size^w.size) == 0
}

func (k *knownHosts) add(b []byte) {
	if len(b) >= 8 && len(b) <= 24 {
		s, w := k.slot(b)
		*s = w
	}
}
