package accesslog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// piece is one field of a format string and the literal text after it.
type piece struct {
	name    string // as the user wrote it
	literal string
	layout  string // of a time, for package time
	role    role
	unit    unit // of a response time
	rank    int  // of two fields with one role, the lower wins
	list    bool
	spaced  bool // may hold spaces
	joined  bool // a URL directly after its host
}

// compilePattern compiles an Apache LogFormat or an nginx log_format, as pasted.
func compilePattern(pasted string) (pattern, error) {
	spec, err := unwrapDirective(pasted)
	if err != nil {
		return pattern{}, err
	}
	read := readApache
	if isNginx(spec) {
		read = readNginx
	}
	pieces, err := read(spec) // the first has only a literal
	if err != nil {
		return pattern{}, err
	}
	p := pattern{opening: pieces[0].literal}
	for i := range pieces[1:] {
		if piece := &pieces[i+1]; piece.literal == "  " {
			piece.literal, p.padded = " ", true
		}
	}
	p.json = strings.HasPrefix(p.opening, "{") || strings.Contains(pasted, "escape=json")
	pieces, err = mergeNeighbours(pieces[1:])
	if err != nil {
		return pattern{}, err
	}
	best := keepBest(pieces)
	if best[roleTime] < 0 {
		return pattern{}, errors.New("the format has no time, such as %t or $time_local")
	}
	if max(best[roleRequest], best[roleURL], best[rolePath]) < 0 {
		return pattern{}, errors.New("the format has no request, such as %r or $request")
	}
	p.layout, err = unusualLayout(pieces[best[roleTime]].layout)
	if err != nil {
		return pattern{}, err
	}
	if best[roleDuration] >= 0 {
		p.timeUnit = pieces[best[roleDuration]].unit
	}
	pieces = pieces[:slices.Max(best[1:])+1]
	p.separator = commonSeparator(pieces)
	for i, piece := range pieces {
		if (piece.role == roleAgent || piece.role == roleForwarded && !piece.list) && piece.literal == " " {
			return pattern{}, fmt.Errorf("%s holds spaces and is followed by one, so nothing shows where it ends", piece.name)
		}
		st := newStep(piece, p.separator)
		// Fields of no use between single spaces are passed in one step.
		if n := len(p.steps) - 1; i > 0 && isFiller(pieces[i-1]) && pieces[i-1].literal == " " && !p.padded && isFiller(piece) && st.first == ' ' {
			st.inner += p.steps[n].inner + 1
			st.spaces = st.inner
			p.steps = p.steps[:n]
		}
		p.steps = append(p.steps, st)
	}
	p.simple, p.endsOpen = !p.padded, p.steps[len(p.steps)-1].stop == string(p.separator)
	p.delimiter = '"'
	if p.separator != ' ' && !slices.ContainsFunc(p.steps, func(st step) bool { return st.first == '"' }) {
		p.delimiter = p.separator
	}
	marks := strings.Count(p.opening, string(p.delimiter))
	for i := range p.steps {
		st := &p.steps[i]
		st.mark, marks = marks, marks+strings.Count(st.stop, string(p.delimiter))
		st.flagged = st.first != 0 && st.first != p.delimiter
		p.simple = p.simple && (st.first == '"' || st.first == p.separator || st.first == 0 || st.shift > 0 && p.separator == ' ') && len(st.stop) <= 8 && !st.hostFirst &&
			(st.first != p.delimiter || st.inner == 0)
	}
	for i := len(p.steps) - 1; i >= 0; i-- {
		st := &p.steps[i]
		if !slices.Contains([]role{ignored, roleReferrer, roleAgent, roleForwarded, roleDuration}, st.role) {
			st.optional = i == len(p.steps)-1 && st.role == roleRequest && best[roleStatus] >= 0
			break
		}
		st.optional = true
	}
	return p, nil
}

// commonSeparator returns the tab or bar that ends every unquoted field, or else the space.
func commonSeparator(pieces []piece) byte {
	for _, separator := range []byte("\t|") {
		other := func(p piece) bool { return p.literal != "" && p.literal[0] != separator && p.literal[0] != '"' }
		if strings.IndexByte(pieces[0].literal, separator) >= 0 && !slices.ContainsFunc(pieces, other) {
			return separator
		}
	}
	return ' '
}

func isFiller(p piece) bool { return p.role == ignored && !p.list }

// mergeNeighbours joins the fields that make one value, and refuses others that touch.
func mergeNeighbours(pieces []piece) ([]piece, error) {
	var merged []piece
	for _, next := range pieces {
		if len(merged) == 0 {
			merged = append(merged, next)
			continue
		}
		last := &merged[len(merged)-1]
		switch {
		case last.role == roleTime && next.role == roleTime && continuesTime(*last, next):
			last.layout += last.literal + next.layout
		case last.literal != "":
			merged = append(merged, next)
			continue
		case last.role == roleHost && (next.role == roleURL || next.role == rolePath):
			last.role, last.joined = roleURL, true
		case (last.role == rolePath || last.role == roleURL) && (next.role == roleQuery || next.name == "$is_args"):
			last.role = roleURL
		case (last.role == ignored || last.role == roleDuration) && (next.role == ignored || next.role == roleDuration):
			last.role = ignored
		default:
			return nil, fmt.Errorf("nothing separates %s from %s", last.name, next.name)
		}
		last.literal = next.literal
	}
	return merged, nil
}

// continuesTime reports whether two time fields are parts of one, as in %{%F}t %{%T}t.
func continuesTime(a, b piece) bool {
	whole := func(layout string) bool {
		return layout == epochLayout || strings.Contains(layout, "06") && strings.Contains(layout, "04")
	}
	return len(a.literal) <= 1 && !whole(b.layout)
}

// keepBest leaves one field in each role, and returns their indexes, or -1.
func keepBest(pieces []piece) (best [roleCount]int) {
	for r := range best {
		best[r] = -1
	}
	for i, piece := range pieces {
		if b := best[piece.role]; b < 0 || piece.rank < pieces[b].rank {
			best[piece.role] = i
		}
	}
	for i := range pieces {
		if best[pieces[i].role] != i {
			pieces[i].role, pieces[i].joined = ignored, false
		}
	}
	return best
}

// example is a time whose parts all differ, to try layouts on.
var example = time.Date(2023, 11, 24, 17, 38, 49, 0, time.UTC)

// unusualLayout returns "" if clock.parse reads times in this layout.
func unusualLayout(layout string) (string, error) {
	if strings.HasPrefix(layout, epochLayout) {
		return "", nil
	}
	text := example.Format(layout)
	c := clock{zone: time.UTC}
	if t, ok := c.parse([]byte(text)); ok && t == example.Unix() {
		return "", nil
	}
	if t, err := time.Parse(layout, text); err != nil || example.Sub(t).Abs() >= time.Minute {
		return "", errors.New("the format's time lacks the year, month, day, hour or minute")
	}
	return layout, nil
}

func newStep(p piece, separator byte) step {
	st := step{role: p.role, stop: p.literal, list: p.list, hostFirst: p.joined}
	if st.stop == "" {
		if p.spaced || p.role == roleRequest {
			return st
		}
		st.stop = string(separator) // the last field, which unforeseen ones may follow
	}
	st.first = st.stop[0]
	var word [8]byte
	n := copy(word[:], st.stop)
	st.word, st.mask = le.Uint64(word[:]), ^uint64(0)>>(64-8*n)
	switch {
	case p.layout != "":
		st.inner = strings.Count(example.Format(p.layout), st.stop[:1])
	case p.role == roleRequest && st.first == ' ':
		st.inner = 2
	}
	st.spaces = st.inner
	if p.layout != "" && strings.HasPrefix(st.stop, "] ") {
		st.shift, st.spaces = 1, strings.Count(example.Format(p.layout), " ")
	}
	st.tight = !p.spaced && p.role != ignored && p.role != roleRequest
	return st
}
