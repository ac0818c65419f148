package accesslog

import "slices"

// A server writes most lines with the same keys in the same order. A shape is all of a line's text
// but its values, placed relative to its marks, so that checking another line against it takes no
// decisions. A line that fits gives the fields that walking it would. Maps of headers, which come in
// any order, divide a shape into parts.
type shape []shapePart

type shapePart struct {
	marks   int          // how many the part spans
	words   []shapeWord  // its fixed text
	scalars []shapeValue // its values without quotes, whose ends must be checked
	values  []shapeValue // its values that have a role
	object  *jsonKey     // the key of the map of headers that follows it
}

// place is a position, as a distance from a mark.
type place struct{ mark, offset int32 }

func (p place) in(marks []uint32) int { return int(marks[p.mark]) + int(p.offset) }

// shapeWord is up to 32 bytes of fixed text.
type shapeWord struct {
	place
	text, mask [32]byte
}

type shapeValue struct {
	from, to place
	key      *jsonKey
	kind     valueKind
	sole     bool // no other value competes for its role, so it is taken without a look
}

type foundValue struct {
	key *jsonKey
	span
	kind valueKind
}

// shapeCache holds a few shapes for each number of marks, and a few that have several parts.
type shapeCache struct {
	whole    [32][2]shape
	divided  [4]shape
	values   []foundValue // of the line being walked, if learning
	learning bool
	misses   int
}

// Learning costs several walks, so a log whose keys keep changing order is seldom studied.
const (
	firstLessons = 12
	lessonEvery  = 256
)

func (p *jsonParser) readByShape(l *line) bool {
	c, marks := &p.shapes, l.delimiters
	if l.end < pageSize-padding {
		for _, s := range &c.whole[len(marks)%len(c.whole)] {
			if len(s) > 0 && s[0].marks == len(marks) && s[0].words[0].in(marks) == l.start && s[0].fits((*page)(l.text), marks) {
				p.take(s[0].values, l.text, marks)
				return true
			}
		}
		for _, s := range &c.divided {
			if len(s) > 0 && p.readParts(s, l) {
				return true
			}
		}
	}
	c.misses++
	c.learning, c.values = c.misses > 4 && c.misses <= firstLessons || c.misses%lessonEvery == 0, c.values[:0]
	return false
}

func (p *jsonParser) readParts(s shape, l *line) bool {
	marks := l.delimiters
	for i := range s {
		part, last := &s[i], i == len(s)-1
		if part.marks > len(marks) || i == 0 && part.words[0].in(marks) != l.start || !part.fits((*page)(l.text), marks) {
			break
		}
		p.take(part.values, l.text, marks)
		if last {
			return true
		}
		n := p.readHeaders(l.text, marks[part.marks-1:], part.object)
		if n == 0 {
			break
		}
		marks = marks[part.marks-1+n:]
	}
	p.clear()
	return false
}

func (s *shapePart) fits(t *page, marks []uint32) bool {
	if !wordsFit(t, marks, s.words) {
		return false
	}
	for i := range s.scalars {
		from, to := s.scalars[i].from.in(marks), s.scalars[i].to.in(marks)
		if from >= to || endsScalar[t.at(from)] || endsScalar[t.at(to-1)] {
			return false
		}
	}
	return true
}

func wordsFitPortable(t *page, marks []uint32, words []shapeWord) bool {
	for i := range words {
		w := &words[i]
		at := w.in(marks)
		for j := 0; j < len(w.text) && w.mask[j] != 0; j += 8 {
			if (t.word(at+j)^le.Uint64(w.text[j:]))&le.Uint64(w.mask[j:]) != 0 {
				return false
			}
		}
	}
	return true
}

func (p *jsonParser) take(values []shapeValue, text []byte, marks []uint32) {
	for i := range values {
		v := &values[i]
		value := span{uint32(v.from.in(marks)), uint32(v.to.in(marks))}
		if v.sole && (v.kind == plainString || text[value.from] != 'n') {
			p.fields[v.key.role] = value
			p.dialects |= v.key.dialects
		} else {
			p.store(text, v.key, value, v.kind)
		}
	}
}

// learn makes a shape of the line that was just walked.
func (p *jsonParser) learn(l *line) {
	c, marks := &p.shapes, l.delimiters
	if len(c.values) == 0 || marks[0] >= c.values[0].from || l.end >= pageSize-padding {
		return
	}
	b := shapeBuilder{line: l, shape: make(shape, 1)}
	_, from := b.fixed(l.start, int(c.values[0].from))
	var uses [roleCount]int
	inHeaders := false
	for i, found := range c.values {
		if found.kind == headers {
			b.shape[len(b.shape)-1].object, inHeaders = found.key, true
			b.next, _ = slices.BinarySearch(marks, found.to)
			b.base, b.shape = b.next, append(b.shape, shapePart{})
		}
		for marks[b.next] < found.to { // an escape: the backslash and what it escapes
			b.fixed(int(marks[b.next]), int(marks[b.next])+2)
		}
		until := marks[len(marks)-1] + 1
		if i+1 < len(c.values) {
			until = c.values[i+1].from
		}
		if marks[b.next] >= until { // there is no mark to measure from
			return
		}
		value := shapeValue{from: from, key: found.key, kind: found.kind}
		value.to, from = b.fixed(int(found.to), int(until))
		part := &b.shape[len(b.shape)-1]
		if found.kind == scalar {
			part.scalars = append(part.scalars, value)
		}
		uses[found.key.role]++
		if found.key.role != ignored && found.kind != headers {
			part.values = append(part.values, value)
		}
	}
	set := c.divided[:]
	if len(b.shape) == 1 {
		set = c.whole[len(marks)%len(c.whole)][:]
	}
	for _, part := range b.shape {
		for i, v := range part.values {
			// Headers can fill any role, and a duration's name can turn out to be that of a time.
			rivals := inHeaders || v.key.role == roleDuration || v.key.role == roleTime && uses[roleDuration] > 0
			part.values[i].sole = (uses[v.key.role] == 1 && !rivals || v.key.role == roleSign) && v.kind != escapedString
		}
	}
	copy(set[1:], set)
	set[0] = b.shape
}

type shapeBuilder struct {
	*line
	shape shape
	base  int // the first mark of the part being built
	next  int // the first mark that no fixed text covers yet
}

// fixed adds the text between two values, and returns the places of its ends. One anchor serves for
// all the marks in it, as any line that has this text has marks at the same distances.
func (b *shapeBuilder) fixed(from, to int) (start, end place) {
	part, mark := &b.shape[len(b.shape)-1], b.next
	anchor := func(at int) place { return place{int32(mark - b.base), int32(at - int(b.delimiters[mark]))} }
	for at := from; at < to; at += 32 {
		w := shapeWord{place: anchor(at)}
		for i := range copy(w.text[:], b.text[at:to]) {
			w.mask[i] = 0xff
		}
		part.words = append(part.words, w)
	}
	for b.next < len(b.delimiters) && int(b.delimiters[b.next]) < to {
		b.next++
	}
	part.marks = b.next - b.base
	return anchor(from), anchor(to)
}
