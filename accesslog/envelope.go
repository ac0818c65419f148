package accesslog

import (
	"bytes"
)

// parseRow reads a line of a table.
func (s *Scanner) parseRow(l *line, r *Request) verdict {
	t, raw := s.table, s.raw()
	if s.format.InOrder && isHeading(raw, t.Separator) {
		t.restore(trimRow(raw))
		return skipped
	}
	v := t.readRow(l, raw, s.block[min(s.base+s.next, len(s.block)):])
	text, mixed := raw, v == counted && t.lineColumn >= 0
	switch {
	case mixed:
		text = t.cells[t.lineColumn].value(t.text).in(t.text)
		v = s.enter(l, text)
		if v == counted {
			v = s.parseRecord(l, r)
		}
		l.window = &s.window
	case v == counted && t.Line == 0:
		v = s.parser.parse(l, r)
	case v == counted:
		v = unknownKeys
	}
	switch {
	case v <= skipped || v == openQuote:
		return v
	case t.isNoRow(raw):
		return skipped
	case isHeading(raw, t.Separator):
		return otherColumns
	}
	return s.reconsider(text, v, mixed, r)
}

// unwrap turns l into the line that its JSON record holds.
func (s *Scanner) unwrap(l *line) verdict {
	if s.format.Prefixed {
		l.skipPrefix()
	}
	if v := s.envelope.read(l); v != counted {
		return v
	} else if !s.envelope.fields[roleLine].found() {
		return otherRecord
	}
	return s.enter(l, s.envelope.fields[roleLine].in(l.text))
}

// enter turns l into a copy of the first line of text.
func (s *Scanner) enter(l *line, text []byte) verdict {
	text, more, _ := bytes.Cut(trimLine(text), []byte{'\n'})
	if len(more) > 0 && looksLikeRequest(more) && looksLikeRequest(text) {
		return severalRequests
	}
	*l = s.inner.loadLine(trimLine(text), s.alphabet)
	if l.start == l.end {
		return skipped
	}
	return counted
}

// withoutQuotes returns what is inside a line that is one quoted string, as OpenLiteSpeed, a spreadsheet or jq
// writes it. It decodes in place. A line whose first field is quoted is no such string.
func withoutQuotes(b []byte) ([]byte, bool) {
	b = bytes.TrimRight(b, ",;") // as a list or a spreadsheet's empty cells leave it
	if hasPrefix(b, `["`) {      // OpenLiteSpeed puts the host before the quotes
		host, rest, _ := bytes.Cut(b, []byte{' '})
		if !hasPrefix(rest, `"`) {
			return nil, false
		}
		inner, ok := withoutQuotes(rest)
		if !ok {
			return nil, false
		}
		return append(append(host, ' '), inner...), true
	}
	if len(b) < 3 || b[0] != '"' && b[0] != '\'' || b[len(b)-1] != b[0] {
		return nil, false
	}
	inner := b[1 : len(b)-1]
	quote := bytes.IndexByte(inner, b[0])
	switch {
	case quote < 0:
		return inner, true
	case quote < 2:
		return nil, false
	case inner[quote-1] == '\\':
		return unescapeJSON(inner), true
	case inner[quote-1] != ' ':
		return nil, false
	case hasPrefix(inner[quote:], `""`) && !hasPrefix(inner[quote:], `"" `):
		return undoubleQuotes(inner), true
	}
	return inner, true
}
