package accesslog

import "unicode/utf8"

// unwrapDocker is a short cut for a record as Docker writes it. The record's marks lead from escape
// to escape and give the inner line's marks, so no byte is looked at twice. It sets no flags.
func (s *Scanner) unwrapDocker(l *line) bool {
	const opening, piece = `{"log":"`, 64
	if l.end >= windowSize || string(l.text[l.start:l.start+len(opening)]) != opening {
		return false
	}
	t, out, marks, inner := (*page)(l.text), (*page)(s.inner.text), l.delimiters, s.inner.marks[:0]
	from, n := l.start+len(opening), 0
	for m := 3; ; {
		at := int(marks[m])
		// Moving a piece of fixed size takes no call and no branch.
		run := *(*[piece]byte)(t[uint16(from):])
		*(*[piece]byte)(out[uint16(n):]) = run
		if at-from > piece {
			copy(out[n+piece:], t[from+piece:at])
		}
		n += at - from
		switch uint16(t.word(at)) {
		case '\\' | '"'<<8, '\\' | '\\'<<8: // the second byte starts the next piece
			inner, from, m = append(inner, uint32(n)), at+1, m+2
		case '\\' | 'n'<<8:
			if n == 0 || int8(out[0]) <= ' ' || int8(out.at(n-1)) <= ' ' || !endsAsDocker(t, marks[m:], l.end) {
				return false
			}
			out[n], inner = '\n', append(inner, uint32(n))
			l.window, l.origin, l.start, l.end, l.delimiters = &s.inner, 0, 0, n, inner
			return true
		case '\\' | 'u'<<8: // Docker writes &, < and > so
			c := codeUnit(t[at:l.end])
			if c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
				return false
			}
			out[n] = byte(c)
			from, n, m = at+len(`\u0026`), n+1, m+1
		default:
			return false
		}
	}
}

// endsAsDocker reports whether the marks are those of `\n","stream":"stdout","time":"..."}`.
func endsAsDocker(t *page, marks []uint32, end int) bool {
	const rest = `\n","stream":"stdout","time":"`
	at := int(marks[0])
	return len(marks) == 11 && string(t.slice(at, at+len(rest))) == rest && int(marks[9]) == end-2 && string(t.slice(end-2, end)) == `"}`
}
