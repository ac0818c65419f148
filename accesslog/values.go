package accesslog

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// maxSizeDigits bounds a response below 10 TB, so that sums of sizes stay within an int64.
const maxSizeDigits = 13

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDash(b []byte) bool { return len(b) == 1 && b[0] == '-' }

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

func contains(b []byte, part string) bool { return bytes.Contains(b, []byte(part)) }

// count is 1 for true.
func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// hasNumber reports whether b has three digits in a row, as every request has in its status.
func hasNumber(b []byte) bool {
	for i := 2; i < len(b); i += 3 {
		if isDigit(b[i]) {
			from := i
			for from > 0 && isDigit(b[from-1]) {
				from--
			}
			if countDigits(b[from:]) >= 3 {
				return true
			}
		}
	}
	return false
}

func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

// undash empties the "-" that logs write for an absent value.
func undash(b []byte) []byte {
	if isDash(b) {
		return nil
	}
	return b
}

// unquote removes a pair of double quotes.
func unquote(b []byte) []byte {
	if len(b) >= 2 && b[0] == '"' && b[len(b)-1] == '"' {
		return b[1 : len(b)-1]
	}
	return b
}

// countDigits returns how many digits b starts with.
func countDigits(b []byte) int {
	n := 0
	for n < len(b) && isDigit(b[n]) {
		n++
	}
	return n
}

// number reads up to maxSizeDigits digits. It returns -1 for anything else.
func number(b []byte) int64 {
	if len(b) == 0 || len(b) > maxSizeDigits {
		return -1
	}
	var n int64
	for _, c := range b {
		if !isDigit(c) {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// parseStatus reads three digits, or as 0 one of the ways to log that no answer was sent.
func parseStatus(b []byte) (int, bool) {
	if len(b) == 3 {
		x, y, z := b[0]-'0', b[1]-'0', b[2]-'0'
		return int(x)*100 + int(y)*10 + int(z), x < 10 && y < 10 && z < 10
	}
	switch n := len(b); {
	case n > 4 && (string(b[3:]) == ".0" || b[3] == ' ' && isLetter(b[4])): // from a data frame, or "404 Not Found"
		return parseStatus(b[:3])
	case n > 4 && b[n-4] == '/' && hasPrefix(b, "TCP_"): // after a cache's verdict
		return parseStatus(b[n-3:])
	}
	return 0, string(b) == "-" || string(b) == "0" || string(b) == "-1"
}

// parseSize reads a count of bytes. HAProxy writes "+" before one that was still growing.
func parseSize(b []byte) (int64, bool) {
	if n := number(b); n >= 0 {
		return n, true
	}
	if n := number(bytes.TrimSuffix(bytes.TrimPrefix(b, []byte("+")), []byte(".0"))); n >= 0 {
		return n, true
	}
	return 0, string(b) == "-" || string(b) == "-1"
}

// withoutGrouping appends a whole number without thousands separators, an exponent or a fraction of zeros.
// It appends any other text unchanged.
func withoutGrouping(out, b []byte) []byte {
	n := countDigits(b)
	if n == 1 && bytes.ContainsAny(b, "eE") { // 1.2E+02
		f, err := strconv.ParseFloat(strings.Replace(string(b), ",", ".", 1), 64)
		if err == nil && f < 1e13 && f == math.Floor(f) {
			return strconv.AppendInt(out, int64(f), 10)
		}
	}
	out = append(out, b[:n]...)
	for grouped, rest := n > 0 && n <= 3 && b[0] != '0', b[n:]; len(rest) > 0; {
		group := bytes.TrimLeft(rest, ",.' \u00a0\u202f\u2019")
		digits := countDigits(group)
		switch {
		case grouped && digits == 3 && len(group) < len(rest):
			out, rest = append(out, group[:3]...), group[3:]
		case n > 0 && len(group) == len(rest)-1 && rest[0] != ' ' && digits == len(group) && number(group) == 0:
			return out
		default:
			return append(out[:0], b...)
		}
	}
	return out
}

// splitRequest takes "GET /a b HTTP/1.1" apart. The protocol is optional and the URL may hold
// spaces. What does not start with a word and a space is not HTTP, and yields nothing.
func splitRequest(b []byte) (method, url []byte) {
	const longestMethod = 24
	n := 0
	for n < len(b) && (isLetter(b[n]) || n > 0 && (b[n] == '-' || b[n] == '_')) {
		n++
	}
	if n == 0 || n > longestMethod || n == len(b) || b[n] != ' ' {
		return nil, nil
	}
	method, url = b[:n], trimSpaces(b[n:], false)
	if at := len(url) - len(" HTTP/1.1"); at >= 0 && string(url[at:at+6]) == " HTTP/" {
		url = url[:at]
	} else if at := bytes.LastIndexByte(url, ' '); at >= 0 && hasPrefix(url[at:], " HTTP/") {
		url = url[:at]
	}
	return method, trimSpaces(url, true)
}

// trimSpaces removes trailing spaces, and leading ones if asked.
func trimSpaces(b []byte, leading bool) []byte {
	for leading && len(b) > 0 && b[0] == ' ' {
		b = b[1:]
	}
	for len(b) > 0 && b[len(b)-1] == ' ' {
		b = b[:len(b)-1]
	}
	return b
}

// splitHostAndPath takes "www.example.com/path" apart. Any other URL is returned whole.
func splitHostAndPath(url []byte) (host, path []byte) {
	if slash := bytes.IndexByte(url, '/'); slash > 0 && isDomain(url[:slash]) {
		return url[:slash], url[slash:]
	}
	return nil, url
}

// splitAbsolute takes "https://host/path" apart, in place. Any other URL is returned whole.
func splitAbsolute(url []byte) (host, path []byte) {
	colon := 0
	if hasPrefix(url, "http") {
		colon = 4
	}
	for colon < len(url) && isLetter(url[colon]) {
		colon++
	}
	if colon == 0 || !hasPrefix(url[colon:], "://") {
		return splitHostAndPath(url)
	}
	host = url[colon+3:]
	end := bytes.IndexByte(host, '/')
	if end < 0 {
		end = len(host)
	}
	if query := bytes.IndexByte(host[:end], '?'); query >= 0 {
		end = query
	} else if end < len(host) {
		return host[:end], host[end:]
	}
	// The host moves one byte left to make room for the path that was left out.
	copy(url[colon+2:], host[:end])
	url[colon+2+end] = '/'
	return url[colon+2:][:end], url[colon+2+end:]
}
