package accesslog

import "math/bits"

// deepestJSON bounds the nesting of objects in a line.
const deepestJSON = 64

// jsonParser reads one JSON object a line. It steps from quote to quote, and checks the structure
// no further than it must to be sure which key a value belongs to.
type jsonParser struct {
	namedRecord
	keys    keyTable
	escaped uint32   // a bit for each role whose value holds escapes
	status  *jsonKey // where the status came from
	wary    bool     // when set, a record is rejected if a value seems to stand under an unknown key
	usual   roleSet  // a record that lacks one of these is looked at more closely
	several bool     // the line holds more than one request
	parents [deepestJSON]*jsonKey
	shapes  shapeCache
}

func newJSONParser(c *clock, m *mapping) *jsonParser {
	return &jsonParser{namedRecord: newNamedRecord(c, m), keys: keyTable{mapping: m}}
}

func (p *jsonParser) parse(l *line, r *Request) verdict {
	if v := p.read(l); v != counted {
		return v
	}
	// Caddy's error and debug records repeat requests that its access records have.
	lead := l.text[l.origin:l.start]
	if logger := p.fields[roleOther].in(l.text); hasPrefix(logger, "http.") && !hasPrefix(logger, "http.log.access") ||
		len(lead) > 0 && contains(lead, "\thttp.") && !contains(lead, "\thttp.log.access") {
		return skipped
	}
	if !p.isRequest() {
		return p.withoutRequest()
	} else if p.several {
		return severalRequests
	}
	p.timeInLead(l.text, l.origin, l.start)
	v := p.finish(l.text, r)
	switch {
	case v == counted && p.wary && p.hasLostKey(l.bytes(), r):
		return unknownKeys
	case v == counted && p.usual != 0 && p.usual&^p.optionalRoles() != 0:
		return missingKey
	}
	return v
}

// read fills in the fields.
func (p *jsonParser) read(l *line) verdict {
	if l.text[l.start] != '{' && !p.findObject(l) {
		return wrongShape
	}
	p.clear()
	v := counted
	if !p.readByShape(l) {
		v = p.walk(l)
		if v == counted && p.shapes.learning {
			p.learn(l)
		}
	}
	for ; p.escaped != 0; p.escaped &= p.escaped - 1 {
		field := &p.fields[bits.TrailingZeros32(p.escaped)]
		*field = field.decoded(l.text, unescapeJSON)
	}
	return v
}

// findObject passes any text without quotes that leads the object, as in Caddy's console log and those of applications.
func (p *jsonParser) findObject(l *line) bool {
	if open := int(l.delimiters[0]) - 1; open > l.start && l.text[open] == '{' && l.text[open-1] <= ' ' && l.text[l.end-1] == '}' {
		l.start = open
	}
	return l.text[l.start] == '{'
}

func (p *jsonParser) clear() {
	p.namedRecord.clear()
	p.escaped, p.several = 0, false
}

func (p *jsonParser) walk(l *line) verdict {
	text, marks, at := l.text, l.delimiters, l.start
	learning := p.shapes.learning
	key, object, depth := unknownKey, &p.keys.root, 1
	for at++; ; {
		// What lies between strings: punctuation, and values that are not strings.
		for open := int(marks[0]); at < open; at++ {
			switch text[at] {
			case ':', ',', '[', ']', ' ', '\t', '\r':
			case '{':
				if depth == deepestJSON {
					return badJSON
				}
				p.parents[depth%deepestJSON] = object
				if open == at+1 {
					if n := p.readHeaders(text, marks, key); n > 0 {
						if learning {
							p.shapes.values = append(p.shapes.values, foundValue{key, span{marks[0] + 1, marks[n]}, headers})
						}
						at, marks = int(marks[n]), marks[n+1:]
						open = int(marks[0])
					}
				}
				key, object, depth = unknownKey, key, depth+1
			case '}':
				depth--
				if depth == 0 {
					if at+1 == l.end || at+2 == l.end && text[at+1] == ',' {
						return counted
					}
					return badJSON
				}
				// The next object of an array has the same key.
				key, object = object, p.parents[depth%deepestJSON]
			default:
				from := at
				for at = open - 1; at > from && endsScalar[text[at]]; {
					at--
				}
				if key.role != ignored || learning {
					p.found(text, key, span{uint32(from), uint32(at + 1)}, scalar)
				}
			}
		}
		if text[at] != '"' {
			return badJSON
		}

	nextString:
		shut, kind := int(marks[1]), plainString
		if text[shut] == '"' {
			marks = marks[2:]
		} else {
			n := closingQuote(text, marks[1:])
			shut, kind = int(marks[1+n]), escapedString
			if text[shut] != '"' {
				return badJSON
			}
			marks = marks[2+n:]
		}
		from := at + 1
		for at = shut + 1; text[at] == ' ' || text[at] == '\t'; {
			at++
		}
		after := le.Uint32(text[at : at+4])
		switch byte(after) {
		case ':':
			key = p.keys.find(object, text[from:shut])
			// A number or word that runs to the next key.
			if open := int(marks[0]); open > at+2 && !endsScalar[byte(after>>8)] && text[open-1] == ',' && !endsScalar[text[open-2]] && text[open] == '"' {
				if key.role != ignored || learning {
					p.found(text, key, span{uint32(at + 1), uint32(open - 1)}, scalar)
				}
				at = open
				goto nextString
			}
		case ',', ']', '}':
			if key.role != ignored || learning {
				p.found(text, key, span{uint32(from), uint32(shut)}, kind)
			}
		default:
			return badJSON
		}
		if uint16(after) == ':'|'"'<<8 || uint16(after) == ','|'"'<<8 {
			at++
			goto nextString
		}
		after &= 0xffffff
		if after == ':'|'['<<8|'"'<<16 || after == ']'|','<<8|'"'<<16 {
			at += 2
			goto nextString
		}
	}
}

// readHeaders reads as many members of the form "Name":["value"] as follow the first mark, and
// returns the index of the mark that closes the last value, or 0 if there is none.
func (p *jsonParser) readHeaders(text []byte, marks []uint32, object *jsonKey) (last int) {
	const opensList, nextMember = '"' | ':'<<8 | '['<<16 | '"'<<24, '"' | ']'<<8 | ','<<16 | '"'<<24
	if text[marks[0]] != '"' {
		return 0
	}
	for m := 0; m+4 < len(marks); m = last + 1 {
		name := span{marks[m] + 1, marks[m+1]}
		if le.Uint32(text[name.to:name.to+4]) != opensList {
			break
		}
		n, kind := m+3, plainString
		after := le.Uint32(text[marks[n] : marks[n]+4])
		if byte(after) != '"' {
			n, kind = n+closingQuote(text, marks[n:]), escapedString
			after = le.Uint32(text[marks[n] : marks[n]+4])
		}
		if uint16(after) != nextMember&0xffff {
			break
		}
		if key := p.keys.find(object, name.in(text)); key.role != ignored {
			p.store(text, key, span{name.to + 4, marks[n]}, kind)
		}
		last = n
		if after != nextMember {
			break
		}
	}
	return last
}

var endsScalar = [256]bool{':': true, '\r': true, ',': true, '{': true, '}': true, '[': true, ']': true, ' ': true, '\t': true, '"': true}

// closingQuote returns the index of the first mark that is an unescaped quote or the newline.
func closingQuote(text []byte, marks []uint32) int {
	n := 0
	for text[marks[n]] == '\\' {
		n++
		if marks[n] == marks[n-1]+1 && n+1 < len(marks) {
			n++
		}
	}
	return n
}

// valueKind is how a value is written.
type valueKind uint8

const (
	plainString valueKind = iota
	escapedString
	scalar  // from the first to the last byte between two strings that is not punctuation
	headers // what readHeaders took
)

func (p *jsonParser) found(text []byte, key *jsonKey, value span, kind valueKind) {
	if p.shapes.learning {
		p.shapes.values = append(p.shapes.values, foundValue{key, value, kind})
	}
	if key.role != ignored {
		p.store(text, key, value, kind)
	}
}

func (p *jsonParser) store(text []byte, key *jsonKey, value span, kind valueKind) {
	if kind == scalar && text[value.from] == 'n' {
		p.dialects |= key.dialects
		return
	}
	if key.role == roleStatus && p.ranks[roleStatus] == key.rank && key.parent != &p.keys.root && p.status == key {
		p.several = true
	}
	r := p.namedRecord.store(text, &key.field, value)
	if r == roleStatus {
		p.status = key
	}
	p.escaped &^= 1 << r
	if kind == escapedString && r != ignored {
		p.escaped |= 1 << r
	}
}
