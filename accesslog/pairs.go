package accesslog

import "bytes"

// pairsParser reads LTSV (label:value, between tabs) and key=value pairs, whose values may be quoted.
// Words that are not pairs are passed over.
type pairsParser struct {
	namedRecord
	known map[string]*field
	ltsv  bool // the last line had tabs between its pairs
}

// mostNames bounds what a parser remembers of the names that it has met.
const mostNames = 1024

func (p *pairsParser) parse(l *line, r *Request) verdict {
	text, sign, separator := l.text, byte('='), byte(' ')
	p.ltsv = bytes.Count(l.bytes(), []byte{'\t'}) >= 3
	if p.ltsv {
		separator = '\t'
		if first := bytes.IndexAny(l.bytes(), ":="); first >= 0 {
			sign = l.bytes()[first]
		}
	} else if first, _ := nextWord(l.bytes()); bytes.Count(first, []byte{'='}) > 1 && contains(first, "|") {
		separator = '|'
	}
	p.clear()
	pairs, lead := 0, l.end
	for at := l.start; at < l.end; at++ {
		from := at
		for at < l.end && text[at] != sign && text[at] != separator && text[at] != '"' {
			at++
		}
		name := text[from:at]
		if at == l.end || text[at] != sign || len(name) == 0 || isDigit(name[0]) {
			_, at = cutValue(text, at, l.end, separator)
			continue
		}
		var value span
		value, at = cutValue(text, at+1, l.end, separator)
		pairs, lead = pairs+1, min(lead, from)
		if f := p.lookUp(name); f.role != ignored {
			if text[value.from-1] == '"' {
				value = value.decoded(text, unescapeBackslashes)
			} else if f.role == roleAgent && separator == ' ' {
				at = nextPair(text, at, l.end)
				value.to = uint32(at - count(text[at-1] == ','))
			}
			p.store(text, f, value)
		}
	}
	if pairs < 3 || !p.isRequest() {
		return wrongShape
	}
	p.timeInLead(text, l.origin, lead)
	return p.finish(text, r)
}

// nextPair returns the place of the first space from at on that a name and "=" follow, or end.
func nextPair(text []byte, at, end int) int {
	for ; at < end; at++ {
		if rest := text[at+1 : end]; text[at] == ' ' && hasPrefix(rest[nameLength(rest):], "=") {
			break
		}
	}
	return at
}

// cutValue returns the value at from, without its quotes, and the place of the separator after it.
func cutValue(text []byte, from, end int, separator byte) (value span, next int) {
	if from < end && text[from] == '"' {
		for at := from + 1; at < end; at++ {
			switch text[at] {
			case '\\':
				at++
			case '"':
				next = at + 1
				if next < end && text[next] == ',' {
					next++
				}
				if next == end || text[next] == separator {
					return span{uint32(from + 1), uint32(at)}, next
				}
			}
		}
	}
	next = end
	if n := bytes.IndexByte(text[from:end], separator); n >= 0 {
		next = from + n
	}
	if separator == ' ' && next > from && text[next-1] == ',' {
		return span{uint32(from), uint32(next - 1)}, next
	}
	return span{uint32(from), uint32(next)}, next
}

func (p *pairsParser) lookUp(name []byte) *field {
	f := p.known[string(name)]
	if f == nil {
		if len(name) > longestKey {
			return &unknownKey.field
		} else if p.known == nil || len(p.known) >= mostNames {
			p.known = map[string]*field{}
		}
		f = new(p.mapping.lookUp(string(name)))
		p.known[string(name)] = f
	}
	return f
}
