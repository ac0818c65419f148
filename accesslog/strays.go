package accesslog

import (
	"bytes"
	"strings"
)

// reconsider returns the final verdict on a line that the Scanner's format judged as v. A line is mixed if it came by
// way of syslog, a container or an export. Those pass on other messages too, which are skipped and not rejected.
func (s *Scanner) reconsider(text []byte, v verdict, mixed bool, r *Request) verdict {
	if body := text[leadingJunk(text):]; isServerMessage(body) || hasPrefix(body, "```") || hasPrefix(body, "// ") {
		return skipped
	}
	chatter := v == otherRecord || mixed && v == wrongShape
	if s.strays != nil && v != severalRequests && (hasNumber(text) || v == missingKey) {
		switch stray := s.strays.read(text, v, 0, r); stray {
		case counted, skipped, unknownKeys, severalRequests, unclearSize:
			return stray
		case otherRecord:
			chatter = chatter || v == wrongShape
		}
	}
	if chatter && !looksLikeRequest(text) {
		return skipped
	}
	if s.table == nil && s.isOfTable(text) {
		return laterTable
	}
	return v
}

// isOfTable reports whether a line is a table's heading or row, and not a damaged line of the Scanner's format.
func (s *Scanner) isOfTable(text []byte) bool {
	separator := separatorOf(text)
	switch p, _ := s.parser.(*patternParser); {
	case separator == ' ' || contains(text, `":`):
		return false
	case isHeading(text, separator):
		return true
	case p != nil:
		return !strings.Contains(s.format.Spec, string(separator)) && separator != '\t'
	}
	return separator != '\t' || s.format.Family == commonFamily || s.format.Family == jsonFamily
}

// strayReader reads a line in whatever format it has. What it makes of a line depends on no other line
// but the #Fields in force, so a file whose format changes may still be cut anywhere.
type strayReader struct {
	clock     *clock
	afterSize int    // as in Format
	infers    bool   // an unknown layout may be read by the shapes of its fields
	fields    []byte // the #Fields line in force

	window  window
	line    line
	known   []knownParser
	w3c     *w3cParser
	json    *jsonParser
	guessed map[string]knownParser // by layout or mapping
}

type knownParser struct {
	lineParser
	alphabet alphabet
}

const (
	deepestWrapping = 3
	mostGuesses     = 16
)

func (t *strayReader) prepare() {
	t.json, t.w3c, t.guessed = newJSONParser(t.clock, new(mapping)), newW3CParser(t.clock), map[string]knownParser{}
	t.json.wary = true
	t.known = []knownParser{{&commonParser{clock: t.clock, afterSize: t.afterSize}, quotesAndSpaces}}
	for i := range layouts {
		p := newLayoutParser(i, t.clock)
		t.known = append(t.known, knownParser{p, p.alphabet()})
	}
	t.known = append(t.known, knownParser{&pairsParser{namedRecord: newNamedRecord(t.clock, new(mapping))}, quotesAndSpaces})
}

// load copies text to the window, and starts the line at from.
func (t *strayReader) load(text []byte, from int, set alphabet) *line {
	t.line = t.window.loadLine(text, set)
	t.line.advance(from)
	return &t.line
}

// read tries each format on a line. before is the verdict of the file's own format, and depth counts the wrappings taken off.
func (t *strayReader) read(text []byte, before verdict, depth int, r *Request) verdict {
	if t.known == nil {
		t.prepare()
	}
	text = trimLine(text)
	if len(text) == 0 || depth > deepestWrapping {
		return wrongShape
	}
	l := t.load(text, 0, quotesAndSpaces)
	l.skipPrefix()
	from := l.start
	switch body := text[from:]; {
	case len(body) == 0:
		return wrongShape
	case isServerMessage(body):
		return skipped
	case body[0] == '{' || body[len(body)-1] == '}':
		if v := t.readJSON(text, from, before, depth, r); v != wrongShape {
			return v
		}
	case body[0] == '"' || body[0] == '\'':
		if inner, ok := withoutQuotes(bytes.Clone(body)); ok {
			return t.read(inner, before, depth+1, r)
		}
	}
	t.w3c.setFields(t.fields)
	if len(t.fields) > 0 && t.w3c.parse(t.load(text, 0, t.w3c.alphabet()), r) == counted {
		return counted
	}
	for _, p := range t.known {
		// What passes for a prefix may be the layout's own time.
		if t.readWith(p, text, from, r) || from > 0 && isDigit(text[0]) && t.readWith(p, text, 0, r) {
			return counted
		}
	}
	if t.infers && before != badTime && (t.readByShape(text[from:], before, r) || from > 0 && t.readByShape(text, before, r)) {
		if !hasClearSize(text, r, t.afterSize) {
			return unclearSize
		}
		return counted
	}
	return wrongShape
}

// readWith reports whether p reads a line with a plausible client and method. That is stricter than the file's own format
// is, as a damaged line may half fit another.
func (t *strayReader) readWith(p knownParser, text []byte, from int, r *Request) bool {
	if p.lineParser == nil || p.parse(t.load(text, from, p.alphabet), r) != counted {
		return false
	}
	address, _ := lastAddress(r.Client)
	_, isLayout := p.lineParser.(*patternParser) // Envoy's has no client where nothing was forwarded
	return (address.IsValid() || isDomain(r.Client) || len(r.Client) == 0 && isLayout || hasPrefix(r.Client, "unix:") || string(r.Client) == "localhost") &&
		(len(r.Method) > 0 || r.Status >= 400 && len(r.Client) > 0) && (len(r.Method) == 0 || r.Method[0] < 'a')
}

// readJSON reads a record by its known keys, else the line that it wraps, else by the shapes of its values.
func (t *strayReader) readJSON(text []byte, from int, before verdict, depth int, r *Request) verdict {
	l := t.load(text, from, quotesAndSpaces)
	v := t.json.parse(l, r)
	if v != unknownKeys && v != otherRecord && v != badTime && (v != counted || before != missingKey) {
		return v
	}
	if inner := t.json.fields[roleLine].in(l.text); v == otherRecord && hasNumber(inner) {
		if v := t.read(bytes.Clone(inner), before, depth+1, r); v <= skipped {
			return v
		}
	}
	if v == otherRecord && !looksLikeRequest(text) {
		return v
	}
	var study nameStudy
	study.addJSON(t.json, t.load(text, from, quotesAndSpaces))
	study.known[roleForwarded] = false // it is no stand-in for a client that the file had
	spec := study.guess(false)
	p := t.parserFor(spec, func() knownParser {
		names := new(mapping)
		_ = names.addGuesses(spec) // a mapping that fails reads no more than the known keys did
		p := newJSONParser(t.clock, names)
		p.wary = true
		return knownParser{p, quotesAndSpaces}
	})
	if t.readWith(p, text, from, r) && len(r.Client) > 0 {
		return counted
	} else if v == counted {
		return t.json.parse(t.load(text, from, quotesAndSpaces), r)
	}
	return v
}

// readByShape reads a line of an unknown layout. One that the file's own format knew in part may just be
// damaged, so its status and size must stand as usual.
func (t *strayReader) readByShape(text []byte, before verdict, r *Request) bool {
	found := inferLayout([][]byte{text}, t.clock)
	if !found.sure || !found.tidy || !found.usualSize && before != wrongShape && before != badClient && before != otherRecord {
		return false
	}
	p := t.parserFor(found.spec, func() knownParser {
		compiled, err := compilePattern(found.spec)
		if err != nil {
			return knownParser{}
		}
		p := newPatternParser(compiled, t.clock)
		p.absolute, p.guessed = takeHost, true
		return knownParser{p, p.alphabet()}
	})
	return t.readWith(p, text, 0, r)
}

func (t *strayReader) parserFor(spec string, build func() knownParser) knownParser {
	p, found := t.guessed[spec]
	if !found {
		if len(t.guessed) == mostGuesses {
			clear(t.guessed)
		}
		p = build()
		t.guessed[spec] = p
	}
	return p
}
