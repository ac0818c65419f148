// Package secrets keeps passwords, tokens and what people typed out of stored URLs and referrers.
//
// A URL that loses anything is stored as what is left, with a star for each hidden value, and then a digest of the
// whole: /reset?token=*#*Zk3dQ0pXa1. The digest keeps different URLs different. Tables and reports drop it.
package secrets

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"logmill/internal/crawler"
	"logmill/internal/swar"
	"logmill/internal/urlmask"
)

// Version changes with any code that hides more than before, so that it reaches the tables of stored requests.
const Version = 1

// A stored URL ends with one of these marks and a digest, in the place of its fragment.
const (
	plainMark    = "#*"
	hostileMark  = "#!*"
	digestLength = 10
	digestDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
)

// Public reports whether c, which may be nil, is a catalogued crawler of public pages. The others fetch what a
// person or a program gave them.
func Public(c *crawler.Crawler) bool {
	if c == nil || !c.Listed || c.Has(crawler.PrivateURLs) {
		return false
	}
	switch c.Purpose {
	case crawler.Search, crawler.AITraining, crawler.AISearch, crawler.SEO, crawler.Archive, crawler.Other:
		return true
	}
	return false
}

// Store returns the form in which a URL or referrer is stored: url itself if nothing is hidden, or else text built
// in dst, which is scratch space and must not overlap url. So never keep the result as the next call's dst.
// public says that the request is a Public crawler's.
// A stored URL may be stored again, which changes it only if public has turned false.
func Store(dst, url []byte, public bool) []byte {
	if !MayHold(url) {
		return url
	}
	body, digest, hostile := splitStored(url)
	s := scrubber{out: dst[:0], public: public, hostile: hostile}
	s.url(body)
	if !s.changed {
		return url
	}
	if s.hostile {
		s.out = append(s.out, hostileMark...)
	} else {
		s.out = append(s.out, plainMark...)
	}
	if len(digest) > 0 {
		return append(s.out, digest...)
	}
	for i, hash := 0, xxh3.Hash128(url).Hi; i < digestLength; i, hash = i+1, hash>>6 {
		s.out = append(s.out, digestDigits[hash&63])
	}
	return s.out
}

// MayHold is false of most URLs, and Store then changes nothing, whoever asks.
func MayHold(url []byte) bool { return !IsPlain(url) && (hasMarks(url) || hasSuspectSegment(url)) }

// IsPlain reports whether url is a short path in ASCII that holds nothing to hide.
func IsPlain(url []byte) bool {
	masks, plain := urlmask.Plain(url)
	// Each step keeps the bits that start a longer stretch without a slash, up to shortestToken.
	long := ^masks.Slashes & (1<<len(url) - 1)
	long &= long >> 1
	long &= long >> 2
	long &= long >> 4
	long &= long >> 8
	long &= long >> (shortestToken - 16)
	return plain && (long == 0 || !hasSuspectSegment(url))
}

// Shown returns a stored URL as tables and reports hold it, which is the start of stored.
func Shown[T string | []byte](stored T) T {
	body, _, _ := splitStored(stored)
	return body
}

// Hostile reports whether what was hidden of a stored URL held an attack, such as ../, SQL or a script.
func Hostile[T string | []byte](stored T) bool {
	_, _, hostile := splitStored(stored)
	return hostile
}

// isDigestDigit is a table because a digest is random, so that tests of ranges would often be mispredicted.
var isDigestDigit = func() (is [256]bool) {
	for _, c := range digestDigits {
		is[c] = true
	}
	return is
}()

// splitStored takes a stored URL apart. Any other text is all body.
func splitStored[T string | []byte](text T) (body, digest T, hostile bool) {
	start := len(text) - digestLength
	if start < len(plainMark) || text[start-1] != '*' {
		return text, digest, false
	}
	for i := start; i < len(text); i++ {
		if !isDigestDigit[text[i]] {
			return text, digest, false
		}
	}
	switch {
	case text[start-2] == '#':
		return text[:start-len(plainMark)], text[start:], false
	case start >= len(hostileMark) && text[start-2] == '!' && text[start-3] == '#':
		return text[:start-len(hostileMark)], text[start:], true
	}
	return text, digest, false
}

// hasMarks reports whether url holds any of ? ; = # % and @. It takes eight bytes at a time.
func hasMarks(url []byte) bool {
	if len(url) < 8 {
		for _, c := range url {
			if c == '?' || c == ';' || c == '=' || c == '#' || c == '%' || c == '@' {
				return true
			}
		}
		return false
	}
	marks := func(word []byte) uint64 {
		w := binary.LittleEndian.Uint64(word)
		return swar.First(w|swar.Ones*('?'^';'), '?') | swar.First(w, '#') | swar.First(w, '@') | // ? and ; differ in one bit
			swar.First(w, '=') | swar.First(w, '%')
	}
	found := marks(url[len(url)-8:])
	for ; len(url) > 8; url = url[8:] {
		found |= marks(url)
	}
	return found != 0
}

// scrubber copies one URL to out, but for what it hides.
type scrubber struct {
	out                      []byte
	public, changed, hostile bool
}

func (s *scrubber) url(url []byte) {
	if start, end := brokenUser(url); end > 0 {
		s.out = append(s.out, url[:start]...)
		s.out = append(s.out, '*')
		s.drop(url[start:end])
		url = url[end:]
	}
	url, fragment, hasFragment := cut(url, '#')
	if hasFragment {
		s.drop(fragment)
	}
	path, query, hasQuery := cut(url, '?')
	s.path(path)
	if hasQuery {
		s.parameters('?', '&', query)
	}
}

// brokenUser finds a user and password that hold / ? or #, and the host after them. Parsers misread such a URL,
// but it gives the password away all the same.
func brokenUser(url []byte) (start, end int) {
	scheme, rest, _ := cut(url, '/')
	if len(scheme) == 0 || scheme[len(scheme)-1] != ':' || len(rest) == 0 || rest[0] != '/' || hasMarks(scheme) {
		return 0, 0
	}
	rest = rest[1:]
	at, stop := bytes.IndexByte(rest, '@'), bytes.IndexAny(rest, "/?#")
	if stop < 0 || at < stop || rest[0] == '[' {
		return 0, 0
	}
	name, port, found := cut(rest[:stop], ':')
	if !found || bytes.IndexByte(rest[:stop], ';') >= 0 {
		return 0, 0
	}
	isServer := bytes.IndexByte(name, '.') >= 0 || string(name) == "localhost" || !endsUser(rest[:at], rest[at+1:])
	if isServer && len(bytes.Trim(port, "0123456789")) == 0 {
		return 0, 0
	}
	start, end = len(url)-len(rest), len(url)
	stop = bytes.IndexAny(rest[at:], "/?#")
	if stop >= 0 {
		end = start + at + stop
	}
	return start, end
}

// path drops the user and password wherever a host may stand, and treats ;name=value as it does a query.
func (s *scrubber) path(path []byte) {
	if !MayHold(path) {
		s.out = append(s.out, path...)
		return
	}
	for more := true; more; {
		var segment []byte
		segment, path, more = cut(path, '/')
		if at := bytes.LastIndexByte(segment, '@'); at >= 0 && s.atHost() {
			s.drop(segment[:at])
			segment = segment[at+1:]
			if len(segment) == 0 {
				s.out = append(s.out, '*')
			}
		}
		segment, parameters, found := cut(segment, ';')
		s.segment(segment)
		if found {
			s.parameters(';', ';', parameters)
		}
		if more {
			s.out = append(s.out, '/')
		}
	}
}

// atHost is true at the start, as in CONNECT's target, and after a scheme, even one in the middle of a path.
func (s *scrubber) atHost() bool {
	return len(s.out) == 0 || string(s.out) == "//" || bytes.HasSuffix(s.out, []byte("://")) || bytes.HasSuffix(s.out, []byte(":/"))
}

func (s *scrubber) parameters(opener, separator byte, list []byte) {
	for more := true; more; opener = separator {
		var item []byte
		item, list, more = cut(list, separator)
		s.out = append(s.out, opener)
		s.parameter(item)
	}
}

func (s *scrubber) parameter(item []byte) {
	name, value, paired := cut(item, '=')
	if len(value) == 0 || value[0] == '=' && len(value) == 1 { // a flag, or a value with no name, perhaps padded
		if isFlag(name, paired) || s.public && !holdsSecret(name) {
			s.out = append(s.out, item...)
		} else {
			s.hide(item)
		}
		return
	}
	if !isWord(name) && holdsSecret(name) {
		s.hide(name)
		s.out = append(s.out, '=')
		s.hide(value)
		return
	}
	s.out = append(s.out, item[:len(name)+1]...)
	if (s.public || isCampaignTag(name)) && !marksSecret(name) && !holdsSecret(value) {
		s.out = append(s.out, value...)
	} else {
		s.hide(value)
	}
}

func (s *scrubber) hide(text []byte) {
	s.out = append(s.out, '*')
	if string(text) != "*" {
		s.drop(text)
	}
}

func (s *scrubber) drop(text []byte) {
	s.changed = true
	s.hostile = s.hostile || isAttack(text)
}

func cut(text []byte, mark byte) (before, after []byte, found bool) {
	if at := bytes.IndexByte(text, mark); at >= 0 {
		return text[:at], text[at+1:], true
	}
	return text, nil, false
}
