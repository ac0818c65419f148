package accesslog

import (
	"bytes"
	"time"
)

// kind is what a value looks like, whatever field it is in.
type kind uint8

const (
	otherKind kind = iota
	emptyKind
	timeKind
	epochKind
	requestKind
	methodKind
	pathKind
	linkKind // an absolute URL
	queryKind
	statusKind
	integerKind
	decimalKind
	timerKind // a number with a unit of time
	addressKind
	domainKind
	agentKind
	kindCount
)

// kindOf sorts a value by its shape.
func kindOf(b []byte, c *clock) kind {
	digits := countDigits(b)
	switch {
	case len(undash(b)) == 0:
		return emptyKind
	case b[0] == '/':
		return pathKind
	case isAbsoluteURL(b):
		return linkKind
	case isUsualStatus(b):
		return statusKind
	case digits == 10 || digits == 13 || digits == 16 || digits == 19:
		if t, ok := parseEpoch(b); ok && t > 1e9 && t < 4e9 {
			return epochKind
		}
	case isUsualMethod(b):
		return methodKind
	}
	if digits == len(b) {
		return integerKind
	} else if digits > 0 && b[digits] == '.' && digits+1+countDigits(b[digits+1:]) == len(b) {
		return decimalKind
	}
	if method, _ := splitRequest(b); isUsualMethod(method) {
		return requestKind
	}
	if isTime(b, c) {
		return timeKind
	}
	if _, named := parseDuration(b, noUnit); named {
		return timerKind
	}
	name, value, _ := bytes.Cut(b, []byte{'='})
	switch {
	case hasPrefix(b, "Mozilla/") || isProduct(b) && !hasPrefix(b, "HTTP/") && !hasPrefix(b, "TLS") && !contains(b, "_"):
		return agentKind
	case endsInAddress(b):
		return addressKind
	case isDomain(b):
		return domainKind
	case len(value) > 0 && value[0] != '=' && isName(name):
		return queryKind
	}
	return otherKind
}

// isTime reports whether b is a date with a time of day, in either order of day and month.
func isTime(b []byte, c *clock) bool {
	if bytes.IndexByte(b, ':') < 0 {
		return false
	}
	trial := clock{zone: time.UTC, date: c.date, midnight: c.midnight}
	_, ok := trial.parse(b)
	return ok || trial.ambiguous
}

// tally counts the values of one field, by kind.
type tally struct {
	kinds          [kindCount]int
	values         int // that are not empty
	public, ported int // of the addresses
	lists          int
	browsers       int
	zeros          int
	first          []byte
}

func (t *tally) add(b []byte, c *clock) {
	k := kindOf(b, c)
	t.kinds[k]++
	if k == emptyKind {
		return
	}
	t.values++
	if t.values == 1 {
		t.first = bytes.Clone(b)
	}
	if k == addressKind {
		_, hasPort := lastAddress(b)
		t.public += count(isPublic(b))
		t.ported += count(hasPort)
		t.lists += count(bytes.IndexByte(b, ',') >= 0)
	}
	t.zeros += count(string(b) == "0")
	t.browsers += count(hasPrefix(b, "Mozilla/"))
}

// is reports whether most values are of the kinds.
func (t *tally) is(kinds ...kind) bool {
	n := 0
	for _, k := range kinds {
		n += t.kinds[k]
	}
	return n*2 > t.values
}

func (t *tally) isInteger() bool { return t.is(statusKind, integerKind) }

// isStatus wants nine values in ten, as many sizes look like a status.
func (t *tally) isStatus() bool { return t.values > 0 && t.kinds[statusKind]*10 >= t.values*9 }

// isProduct reports whether b starts as "Name/1.0" does, or has a name and then a comment.
func isProduct(b []byte) bool {
	slash := bytes.IndexByte(b, '/')
	return slash > 0 && isLetter(b[0]) && slash+1 < len(b) && (isDigit(b[slash+1]) || contains(b, "("))
}
