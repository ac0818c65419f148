package accesslog

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// Decoders work in place and return the shortened text, unless they say otherwise.

// hexByte reads the two hexadecimal digits that b starts with, or returns -1.
func hexByte(b []byte) int {
	if len(b) < 2 {
		return -1
	}
	n := 0
	for _, c := range b[:2] {
		switch {
		case isDigit(c):
			n = n<<4 | int(c-'0')
		case (c|0x20)-'a' < 6:
			n = n<<4 | int((c|0x20)-'a'+10)
		default:
			return -1
		}
	}
	return n
}

// unescapeBackslashes undoes the escapes of Apache and nginx: \", \\, and \xHH where that spells a
// printable character in UTF-8. Other escapes stay as logged, so that they remain distinct.
func unescapeBackslashes(b []byte) []byte {
	n := bytes.IndexByte(b, '\\')
	if n < 0 {
		return b
	}
	for i := n; i < len(b); {
		if b[i] == '\\' && i+1 < len(b) {
			if b[i+1] == '"' || b[i+1] == '\\' {
				i++
			} else if c, size := hexRune(b[i:]); size > 0 {
				n += utf8.EncodeRune(b[n:], c)
				i += 4 * size
				continue
			}
		}
		b[n] = b[i]
		n, i = n+1, i+1
	}
	return b[:n]
}

// hexRune reads one printable character spelt as \xHH escapes, and returns how many it took.
func hexRune(b []byte) (rune, int) {
	var spelt [utf8.UTFMax]byte
	n := 0
	for ; n < len(spelt) && hasPrefix(b, `\x`) && hexByte(b[2:]) >= 0; n, b = n+1, b[4:] {
		spelt[n] = byte(hexByte(b[2:]))
	}
	c, size := utf8.DecodeRune(spelt[:n])
	if c == utf8.RuneError || c < ' ' || c >= 0x7f && c < 0xa0 {
		return 0, 0
	}
	return c, size
}

// unescapeJSON decodes the inside of a JSON string. It also takes the \xHH that nginx writes into
// JSON when escape=json was forgotten.
func unescapeJSON(b []byte) []byte {
	n := 0
	for i := 0; i < len(b); {
		run := bytes.IndexByte(b[i:], '\\')
		if run < 0 {
			run = len(b) - i
		}
		n += copy(b[n:], b[i:i+run])
		i += run
		if i < len(b) {
			c, size := jsonEscape(b[i:])
			n += utf8.EncodeRune(b[n:], c)
			i += size
		}
	}
	return b[:n]
}

// jsonEscape reads the escape that b starts with. Of one it does not know it takes the backslash.
func jsonEscape(b []byte) (c rune, size int) {
	if len(b) < 2 {
		return '\\', 1
	}
	switch b[1] {
	case '"', '\\', '/':
		return rune(b[1]), 2
	case 'b', 'f', 'n', 'r', 't':
		return rune("\b\f\n\r\t"[bytes.IndexByte([]byte("bfnrt"), b[1])]), 2
	case 'x':
		if c, size := hexRune(b); size > 0 {
			return c, 4 * size
		}
	case 'u':
		if c := codeUnit(b); c >= 0 {
			if pair := utf16.DecodeRune(c, codeUnit(b[6:])); pair != utf8.RuneError {
				return pair, 12
			}
			return c, 6
		}
	}
	return '\\', 1
}

// codeUnit reads \uHHHH, or returns a negative number.
func codeUnit(b []byte) rune {
	if len(b) < 6 || !hasPrefix(b, `\u`) {
		return -1
	}
	return rune(hexByte(b[2:])<<8 | hexByte(b[4:]))
}

// unescapePercents decodes each %HH that spells no control.
func unescapePercents(b []byte) []byte {
	n := 0
	for i := 0; i < len(b); n, i = n+1, i+1 {
		b[n] = b[i]
		if b[i] == '%' && hexByte(b[i+1:]) >= ' ' {
			b[n], i = byte(hexByte(b[i+1:])), i+2
		}
	}
	return b[:n]
}

// restorePlus puts back the plus sign before a crawler's address, which IIS writes as it does a space.
func restorePlus(agent []byte) {
	if len(agent) == 0 || agent[len(agent)-1] != ')' { // as a browser's does not
		return
	}
	if at := bytes.Index(agent, []byte(" http")); at > 0 && (agent[at-1] == ' ' || agent[at-1] == '(') {
		agent[at] = '+'
	}
}

// unescapeSpaces decodes an agent in which a CDN wrote %20 or %2520 for each space, or IIS a plus sign.
func unescapeSpaces(agent []byte) []byte {
	switch {
	case bytes.IndexByte(agent, ' ') >= 0:
	case contains(agent, "%2520"):
		return unescapePercents(unescapePercents(agent))
	case contains(agent, "%20"):
		return unescapePercents(agent)
	case contains(agent, "+(") || hasPrefix(agent, "Mozilla/5.0+"):
		for i, c := range agent {
			if c == '+' {
				agent[i] = ' '
			}
		}
		restorePlus(agent)
	}
	return agent
}
