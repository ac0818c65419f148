package accesslog

import "bytes"

// token is a field of a line whose layout is unknown, with the text around it.
type token struct {
	before, after string // quotes or brackets, and a label
	label         string
	value         []byte
	gap           string // to the next field
}

const mostTokens = 64

// separatorOf returns the byte that divides a line's fields.
func separatorOf(text []byte) byte {
	for _, separator := range []byte("\t|;,") {
		first := bytes.IndexByte(text, separator)
		if bytes.Count(text, []byte{separator}) >= 4 && bytes.Count(text[:first], []byte{' '}) <= 2 &&
			(separator != ',' || text[first+1] != ' ' && !contains(text, " - - ")) { // else it starts with a list of addresses
			return separator
		}
	}
	return ' '
}

// tokenizer divides lines of an unknown layout.
type tokenizer struct {
	clock     *clock
	touching  bool // a quote or bracket divides fields even with no separator beside it
	separator byte // of the line in hand
}

// enclosures may stand around a field. One that starts with another comes before it.
var enclosures = [][2]string{{`["`, `"]`}, {`"[`, `]"`}, {"[[", "]]"}, {"[", "]"}, {"(", ")"}, {`"`, `"`}, {"'", "'"}, {`\"`, `\"`}, {"“", "”"}}

// tokenize divides a line into fields. It keeps together a time, a list of addresses, and an agent that ends the line.
func (z tokenizer) tokenize(text []byte) (tokens []token) {
	separator := separatorOf(text)
	z.separator = separator
	for len(tokens) < mostTokens {
		t, n := z.cutToken(text)
		text = text[n:]
		if len(text) == 0 {
			return append(tokens, t)
		}
		if text[0] != separator {
			tokens = append(tokens, t)
			continue
		}
		t.gap, text = string(separator), text[1:]
		if separator == ' ' && hasPrefix(text, " ") {
			t.gap, text = "  ", bytes.TrimLeft(text, " ")
		} else if hasPrefix(text, " ") && bytes.HasSuffix(t.value, []byte{' '}) {
			t.value, t.gap, text = t.value[:len(t.value)-1], " "+t.gap+" ", text[1:]
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// cutToken returns the first field of b, and its length with its marks.
func (z tokenizer) cutToken(b []byte) (t token, n int) {
	label := 0
	for label < len(b) && (isNameByte(b[label]) || b[label] == '-') {
		label++
	}
	if z.separator != ' ' || label == 0 || !hasPrefix(b[label:], "=") {
		return z.cutBareToken(b)
	}
	t, n = z.cutBareToken(b[label+1:])
	t.label, t.before = string(b[:label]), string(b[:label+1])+t.before
	return t, label + 1 + n
}

func (z tokenizer) cutBareToken(b []byte) (t token, n int) {
	for _, marks := range enclosures {
		if end := z.closingMark(b, marks[0], marks[1]); end > 0 {
			t = token{before: marks[0], value: b[len(marks[0]):end], after: marks[1]}
			if t.before == "[" {
				t.cutLabel(z.clock)
			}
			return t, end + len(t.after)
		}
	}
	separator := z.separator
	n = wordEnd(b, 0, separator)
	if mark := bytes.IndexAny(b[:n], `"[`); z.touching && mark > 0 {
		n = mark
	} else if end := timeEnd(b, separator, z.clock); end > 0 {
		n = end
	} else if separator == ' ' {
		for n < len(b) && n > 1 && b[n-1] == ',' && endsInAddress(b[:n-1]) {
			n = wordEnd(b, n+1, separator)
		}
		if (hasPrefix(b, "Mozilla/") || isProduct(b[:n]) && hasPrefix(b[n:], " (")) && bytes.IndexByte(b, '"') < 0 {
			n = len(b)
		}
	}
	return token{value: b[:n]}, n
}

func wordEnd(b []byte, from int, separator byte) int {
	if n := bytes.IndexByte(b[from:], separator); n >= 0 {
		return from + n
	}
	return len(b)
}

// closingMark returns the place of the mark that closes a field which starts with open, or 0.
func (z tokenizer) closingMark(b []byte, open, shut string) int {
	if !hasPrefix(b, open) {
		return 0
	}
	for i, depth := len(open), 0; i < len(b); i++ {
		switch end := i + len(shut); {
		case hasPrefix(b[i:], shut):
			if depth == 0 && (end == len(b) || b[end] == z.separator || z.touching) {
				return i
			}
			depth = max(depth-1, 0)
		case b[i] == '\\':
			i++
		case hasPrefix(b[i:], open):
			depth++
		}
	}
	return 0
}

// cutLabel reads [Client 192.0.2.1] and [client: 192.0.2.1].
func (t *token) cutLabel(c *clock) {
	b, n := t.value, 0
	for n < len(b) && (isLetter(b[n]) || b[n] == '-' || b[n] == '_') {
		n++
	}
	rest := bytes.TrimLeft(bytes.TrimPrefix(b[n:], []byte{':'}), " ")
	isIPv6 := bytes.Count(b, []byte{':'}) > 1 && !contains(b, " ") && hexByte(b) >= 0 && endsInAddress(b)
	if n > 1 && len(rest) < len(b[n:]) && !isIPv6 && !isUsualMethod(b[:n]) && !isAbsoluteURL(b) && !isTime(b, c) {
		t.label, t.before, t.value = string(b[:n]), t.before+string(b[:len(b)-len(rest)]), rest
	}
}

// timeEnd returns the end of the longest run of words at the start of b that is a time, or 0.
func timeEnd(b []byte, separator byte, c *clock) (end int) {
	const mostWords, longest = 6, 40
	if len(b) == 0 || bytes.IndexByte(b[:min(len(b), longest)], ':') < 0 {
		return 0
	}
	for n, words := -1, 0; n < len(b) && words < mostWords; words++ {
		n = wordEnd(b, n+1, separator)
		if n > longest {
			break
		} else if n > 0 && b[n-1] > ' ' && b[n-1] != '-' && isTime(b[:n], c) {
			end = n
			if hasOffset(b[:n]) {
				break
			}
		}
	}
	return end
}
