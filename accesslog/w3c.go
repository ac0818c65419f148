package accesslog

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

const fieldsDirective = "#Fields:"

var errNoURLField = errors.New("the W3C fields lack cs-uri-stem or cs-uri")

// w3cLayout is a compiled list of fields.
type w3cLayout struct {
	count      int
	columns    []w3cColumn
	dialects   dialectSet
	timeUnit   unit
	cloudFront bool // values are percent-encoded, where IIS writes "+" for a space
	local      bool // times are the server's own, where the standard has UTC
}

type w3cColumn struct {
	index int
	role  role
}

// w3cSpelling drops the mark before Azure's list, and gives a second place to the fields of IIS Advanced Logging that hold a space.
var w3cSpelling = strings.NewReplacer("# ", "", "beginrequest-utc", "- -", "endrequest-utc", "- -")

// compileW3C reads a list of field names, with or without "#Fields:".
func compileW3C(list string) (w3cLayout, error) {
	list = strings.TrimPrefix(strings.ToLower(list), strings.ToLower(fieldsDirective))
	names := strings.Fields(w3cSpelling.Replace(list))
	layout := w3cLayout{count: len(names)}
	var best [roleCount]field
	var places [roleCount]int
	for i, name := range names {
		f := lookUpField(name)
		if f.role == roleBareHost {
			f.role = roleHost
		}
		layout.dialects |= f.dialects
		if f.rank > best[f.role].rank {
			best[f.role], places[f.role] = f, i
		}
	}
	if best[roleTime].name == "timelocal" && best[roleDate].name == "datelocal" {
		layout.local = true
		if date, time := slices.Index(names, "date"), slices.Index(names, "time"); date >= 0 && time >= 0 {
			places[roleDate], places[roleTime], layout.local = date, time, false
		}
	} else if best[roleDate].name == "date" && slices.Contains(names, "time") {
		places[roleTime] = slices.Index(names, "time")
	}
	for r, f := range best[:roleTransfer+1] {
		if f.role != ignored {
			layout.columns = append(layout.columns, w3cColumn{places[r], role(r)})
		}
	}
	layout.cloudFront, layout.timeUnit = layout.dialects&cloudFrontBit != 0, layout.dialects.unitOf(&best[roleDuration])
	switch {
	case best[roleURL].role == ignored && best[rolePath].name != "csuri" && best[rolePath].name != "csuristem":
		return w3cLayout{}, errNoURLField
	case best[roleTime].role == ignored || best[roleTime].name == "time" && best[roleDate].role == ignored || best[roleStatus].role == ignored:
		return w3cLayout{}, errors.New("the W3C fields must include date, time and sc-status")
	}
	return layout, nil
}

// isFieldsDirective reports whether a line, less any junk before it, is a #Fields line. Azure App Service leaves the word out.
func isFieldsDirective(b []byte) bool {
	return hasPrefix(b, "# date time ") || len(b) >= len(fieldsDirective) && bytes.EqualFold(b[:len(fieldsDirective)], []byte(fieldsDirective))
}

// lastFieldsDirective returns the last #Fields line of block, or nil.
func lastFieldsDirective(block []byte) (last []byte) {
	for {
		at := bytes.IndexByte(block, '#')
		if at < 0 {
			return last
		}
		start := bytes.LastIndexByte(block[:at], '\n') + 1
		text, rest, _ := bytes.Cut(block[start:], []byte{'\n'})
		text = text[leadingJunk(text):]
		if isFieldsDirective(text) {
			last = bytes.TrimSpace(text)
		}
		block = rest
	}
}

// w3cParser reads the W3C extended format. Its delimiters are the space and the tab.
type w3cParser struct {
	record
	w3cLayout
	directive  string // what the layout was compiled from
	utc, zoned *clock // the second is for local times
	cuts       []uint32
	decoded    []byte
}

func newW3CParser(zoned *clock) *w3cParser {
	return &w3cParser{record: record{absolute: takeHost}, utc: &clock{zone: time.UTC}, zoned: zoned}
}

// alphabet flags the byte that escapes a space.
func (p *w3cParser) alphabet() alphabet {
	if p.cloudFront {
		return alphabet{a: ' ', b: '\t', flagged: '%'}
	}
	return alphabet{a: ' ', b: '\t', flagged: '+'}
}

// setFields switches to another list of fields. If that is unusable, lines are rejected until the next.
func (p *w3cParser) setFields(directive []byte) {
	directive = bytes.TrimSpace(directive)
	if string(directive) != p.directive {
		p.directive = string(directive)
		p.w3cLayout, _ = compileW3C(p.directive)
		p.clock = p.utc
		if p.local {
			p.clock = p.zoned
		}
	}
}

func (p *w3cParser) parse(l *line, r *Request) verdict {
	text, ends := l.text, l.delimiters
	if p.count == 0 {
		return noFields
	}
	columns := p.columns
	p.unit = p.timeUnit
	if len(ends) != p.count {
		ends = p.split(l)
		if len(ends) != p.count {
			if p.cloudFront || !isDefaultIIS(l.bytes()) {
				return wrongFieldCount
			}
			columns, p.unit = defaultIIS().columns, defaultIIS().timeUnit
		}
	}
	p.fields = [roleCount]span{}
	ends[len(ends)-1] = max(uint32(l.end), ends[len(ends)-2]+1) // before any carriage return
	for _, column := range columns {
		field := span{uint32(l.start), ends[column.index]}
		if column.index > 0 {
			field.from = ends[column.index-1] + 1
		}
		if text[field.from] == '"' && field.to-field.from >= 2 && text[field.to-1] == '"' {
			field = span{field.from + 1, field.to - 1}
		}
		p.fields[column.role] = field
	}
	f := &p.fields
	if p.cloudFront {
		p.unescapeCloudFront(text)
		v := p.finish(text, r)
		p.decoded = l.unescapeAgent(p.decoded, f[roleAgent])
		r.Agent = undash(p.decoded)
		return v
	}
	// A "+" stands for a space only where a space could not be written.
	if a := f[roleAgent]; a.from > 0 && text[a.from-1] == '\t' && contains(a.in(text), "%2") {
		f[roleAgent] = a.decoded(text, unescapeSpaces)
	} else if a.from == 0 || text[a.from-1] == ' ' || text[a.from-1] != '"' && bytes.IndexByte(a.in(text), ' ') < 0 {
		l.plusToSpace(a)
		restorePlus(a.in(text))
	}
	if f[roleForwarded].found() {
		l.plusToSpace(f[roleForwarded])
	}
	return p.finish(text, r)
}

var defaultIIS = sync.OnceValue(func() w3cLayout {
	layout, _ := compileW3C(iisFields)
	return layout
})

// isDefaultIIS reports whether a line has the shape of iisFields in every place that can be checked.
// Such lines turn up under another #Fields line when logs are pasted together.
func isDefaultIIS(b []byte) bool {
	if bytes.Count(b, []byte{' '}) != defaultIIS().count-1 {
		return false
	}
	f := bytes.Split(b, []byte{' '})
	return endsInAddress(f[2]) && hasPrefix(f[4], "/") && number(f[6]) > 0 && endsInAddress(f[8]) &&
		(isDash(f[10]) || startsLikeURL(f[10])) && len(f[11]) == 3 && min(number(f[12]), number(f[13]), number(f[14])) >= 0 &&
		!bytes.ContainsAny(b, "\t\"")
}

// split finds where the fields end when not every blank ends one: in a line divided by tabs, inside
// quotes, or at the end.
func (p *w3cParser) split(l *line) []uint32 {
	text, newline := l.text, l.delimiters[len(l.delimiters)-1]
	tabs := bytes.IndexByte(l.bytes(), '\t') >= 0
	cuts, from := p.cuts[:0], uint32(l.start)
	for _, at := range l.delimiters[:len(l.delimiters)-1] {
		switch {
		case int(at) >= l.end && (!tabs || len(cuts)+1 >= p.count):
			continue
		case tabs:
			if text[at] != '\t' {
				continue
			}
		case text[from] == '"' && (at < from+2 || text[at-1] != '"'):
			continue
		}
		cuts, from = append(cuts, at), at+1
	}
	cuts = append(cuts, newline)
	p.cuts = cuts
	return cuts
}
