package crawler

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strings"
)

// pattern is a token to find in an agent, in any letter case. Unless it says otherwise with a *, it is a whole word:
// no letter stands before or after it.
type pattern struct {
	prefix, prefixMask uint64 // the first eight bytes of text, and the mask that selects as many
	text               string // in lower case
	crawler            *Crawler
	mark               mark
	next               uint16 // the next pattern in the same bucket, or 0
	// notBefore and notAfter are what may not stand on each side.
	notBefore, notAfter neighbour
}

// neighbour is a set of the things that can stand beside a word. The edge of the agent is none of them.
type neighbour uint8

const (
	aLetter neighbour = 1 << iota
	aNonLetter
)

var neighbours = func() (kinds [256]neighbour) {
	for b := range kinds {
		kinds[b] = aNonLetter
		if isLetter(byte(b)) {
			kinds[b] = aLetter
		}
	}
	kinds[edge] = 0
	return kinds
}()

func newPattern(token string, m mark, c *Crawler) pattern {
	token, atStart := strings.CutPrefix(token, "^")
	token, atEnd := strings.CutSuffix(token, "$")
	token, openStart := strings.CutPrefix(token, "*")
	token, openEnd := strings.CutSuffix(token, "*")
	text := appendFolded(make([]byte, 0, maxTokenLength+8), []byte(token))
	barred := func(anchored, open bool, outermost byte) neighbour {
		switch {
		case anchored:
			return aLetter | aNonLetter
		case open:
			return 0
		}
		return neighbours[outermost] & aLetter
	}
	mask := lowBytes[min(len(text), 8)]
	return pattern{
		prefix: binary.LittleEndian.Uint64(text[:8]) & mask, prefixMask: mask, text: string(text), crawler: c, mark: m,
		notBefore: barred(atStart, openStart, text[0]), notAfter: barred(atEnd, openEnd, text[len(text)-1]),
	}
}

// lowBytes has the mask for each number of bytes, and room to spare a bounds check.
var lowBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

const bucketBits = 13

// matcher finds every pattern in one pass, and costs next to nothing to build. Behind the filter, patterns are chained
// in buckets by as many of their first bytes as all that start alike have, so that "applewebkit" meets no "applebot".
type matcher struct {
	filter   filter
	widths   [1 << filterBits]uint8 // by slotOf: how many bytes choose the bucket
	buckets  [1 << bucketBits]uint16
	patterns []pattern // the first is unused
}

func (m *matcher) bucket(window uint64) *uint16 {
	return &m.buckets[window&lowBytes[m.widths[slotOf(window)]&15]*0x9E3779B97F4A7C15>>(64-bucketBits)]
}

// newMatcher indexes patterns, but for the first; of two equal ones, the later is reported first.
func newMatcher(patterns []pattern) (*matcher, error) {
	if len(patterns) > math.MaxUint16 {
		return nil, errors.New("a catalogue may not have more than 60,000 agent tokens")
	}
	m := &matcher{patterns: patterns}
	for _, p := range patterns[1:] {
		m.filter.add(p.prefix, len(p.text))
		if width := &m.widths[slotOf(p.prefix)]; *width == 0 || len(p.text) < int(*width) {
			*width = uint8(min(len(p.text), 8))
		}
	}
	for i := 1; i < len(patterns); i++ {
		head := m.bucket(patterns[i].prefix)
		patterns[i].next, *head = *head, uint16(i)
	}
	return m, nil
}

// match is a pattern found at a position.
type match struct {
	*pattern
	start int
}

func (m match) end() int { return m.start + len(m.text) }

// find appends the patterns in the agent, in order of position, and returns all their marks.
func (m *matcher) find(found []match, a *foldedAgent) (_ []match, marks mark) {
	for from := 0; from < len(a.text); from += 64 {
		for starts := a.starts[from>>6]; starts != 0; starts &= starts - 1 {
			start := from + bits.TrailingZeros64(starts)
			window := a.wordAt(start)
			for next := *m.bucket(window); next != 0; {
				p := &m.patterns[next]
				next = p.next
				if window&p.prefixMask == p.prefix && p.standsAt(a, start) {
					found, marks = append(found, match{p, start}), marks|p.mark
				}
			}
		}
	}
	return found, marks
}

// standsAt finishes the comparison of a pattern whose prefix is at start. No pattern holds an edge.
func (p *pattern) standsAt(a *foldedAgent, start int) bool {
	if start >= len(a.text) {
		return false
	}
	for i := 8; i < len(p.text); i++ {
		if a.buffer[start+1+i] != p.text[i] {
			return false
		}
	}
	return neighbours[a.buffer[start]]&p.notBefore|neighbours[a.buffer[start+1+len(p.text)]]&p.notAfter == 0
}
