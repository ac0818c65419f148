package accesslog

import "bytes"

const (
	byteOrderMark = "\xef\xbb\xbf"
	escape        = 0x1b
)

// leadingJunk measures the blanks, byte order marks, terminal colours and NULs (left by
// copytruncate) before a line.
func leadingJunk(b []byte) int {
	n := 0
	for n < len(b) {
		switch {
		case b[n] == escape && hasPrefix(b[n+1:], "["):
			if rest := bytes.TrimLeft(b[n+2:], "0123456789;"); hasPrefix(rest, "m") {
				n = len(b) - len(rest)
			}
			n++
		case b[n] <= ' ':
			n++
		case hasPrefix(b[n:], byteOrderMark):
			n += len(byteOrderMark)
		default:
			return n
		}
	}
	return n
}

const resetColour = "\x1b[0m"

// trimLine removes the junk before a line, and blanks and the end of a colour after it.
func trimLine(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] <= ' ' {
		b = b[:len(b)-1]
	}
	b = bytes.TrimSuffix(b, []byte(resetColour))
	return b[leadingJunk(b):]
}

// trim is trimLine for a line in a window.
func (l *line) trim() {
	if l.text[l.start] == escape {
		l.end = l.start + len(bytes.TrimSuffix(l.bytes(), []byte(resetColour)))
	}
	l.advance(l.start + leadingJunk(l.bytes()))
}

// skipPrefix moves a line's start past what syslog or a container runtime put before it.
func (l *line) skipPrefix() {
	text, at, end := l.text, l.start, l.end
	const innermost = 2
	for layer := 0; layer <= innermost && at < end; layer++ {
		b, from := text[at:end], at
		if b[0] == '<' { // the priority, and the version of RFC 5424
			if n := 1 + countDigits(b[1:]); n > 1 && hasPrefix(b[n:], ">1 ") {
				at = skipStructuredData(text, l.nthFlag(at, 5, end)+1, end)
				at = skipTags(l, at)
				break
			} else if n > 1 && hasPrefix(b[n:], ">") {
				at, b = at+n+1, b[n+1:]
			}
		}
		switch {
		case hasSyslogTime(b):
			at, layer = skipTag(l, at+syslogTime), innermost
		case len(b) > 20 && b[4] == '-' && b[7] == '-' && b[10] == 'T' && b[13] == ':':
			at = l.nextFlag(at+19, end)
			b = text[at:end]
			if hasPrefix(b, " stdout F ") || hasPrefix(b, " stderr F ") {
				at, layer = at+len(" stdout F "), innermost
			} else {
				at = skipTag(l, at)
			}
		case hasPrefix(b, "[pod/"):
			at = l.nextFlag(at, end) + 1
		case len(b) > 0 && b[0] != '{':
			gap := l.nextFlag(at, end)
			if n := gap - at; n < 5 && countDigits(b) == n && text[gap+1] == '<' { // syslog's count of bytes
				at = gap + 1
				break
			}
			if n := countDigits(b); n == len("1602363336000") && b[0] == '1' && n < len(b) && b[n] <= ' ' { // CloudWatch's time
				at += n + 1
				break
			}
			if n := papertrailPrefix(b); n > 0 {
				at, layer = at+n, innermost
				break
			}
			if n := grepPrefix(text[at:gap]); n > 0 {
				at += n
				break
			}
			if gap-at > 2 && text[gap-2] == ']' && text[gap-1] == ':' { // haproxy[123]:
				at = gap + 1
				break
			}
			for text[gap] == ' ' {
				gap++
			}
			if text[gap] == '|' && text[gap+1] <= ' ' { // web-1  |
				at = min(gap+1, end)
				at += leadingJunk(text[at:end])
			}
		}
		if at == from {
			break
		}
	}
	at = min(at, end)
	if at < end && (text[at] <= ' ' || text[at] == byteOrderMark[0]) {
		at += leadingJunk(text[at:end])
	}
	l.advance(at)
}

// papertrailPrefix measures the nine cells before the message in Papertrail's archives. The first is a long number.
func papertrailPrefix(b []byte) int {
	const cells = 9
	if n := countDigits(b); n < 17 || !hasPrefix(b[n:], "\t2") {
		return 0
	}
	if parts := bytes.SplitN(b, []byte{'\t'}, cells+1); len(parts) > cells {
		return len(b) - len(parts[cells])
	}
	return 0
}

// grepPrefix measures the "access.log.1:" that grep puts before a line. A host's port is no such thing.
func grepPrefix(word []byte) int {
	name, rest, _ := bytes.Cut(word, []byte{':'})
	if len(rest) > 0 && number(rest) < 0 && (contains(name, ".log") || contains(name, "_log")) && isName(bytes.ReplaceAll(name, []byte{'/'}, nil)) {
		return len(name) + 1
	}
	return 0
}

const syslogTime = len("Jul 30 09:03:52")

func hasSyslogTime(b []byte) bool {
	return len(b) > syslogTime+1 && b[3] == ' ' && b[6] == ' ' && b[9] == ':' && b[12] == ':'
}

// skipTag passes the rest of a time, and then any "host program[pid]: ", in which the host is optional.
func skipTag(l *line, from int) int {
	text := l.text
	at := l.nextFlag(from, l.end) + 1
	for next, words := at, 0; words < 2 && next < l.end && text[next] != '{'; words++ {
		gap := l.nextFlag(next, l.end)
		if text[gap-1] == ':' && gap > next+1 && text[gap-2] != ':' && string(text[next:gap]) != "unix:" {
			return gap + 1
		}
		next = gap + 1
	}
	return at
}

func skipStructuredData(text []byte, at, end int) int {
	if at < end && text[at] == '[' {
		if n := bytes.Index(text[at:end], []byte("] ")); n >= 0 {
			return at + n + 2
		}
	}
	if at < end && text[at] != '-' { // Heroku leaves it out
		return at
	}
	return at + len("- ")
}

// skipTags passes the words such as hostname=web1 that a forwarder adds, unless the line is all such pairs.
func skipTags(l *line, from int) int {
	for at := from; at < l.end; {
		gap := l.nextFlag(at, l.end)
		if word := l.text[at:gap]; contains(word, `"`) && at > from {
			break
		} else if bytes.IndexByte(word, '=') <= 0 || word[0] == '{' {
			return at
		}
		at = gap + 1
	}
	return from
}
