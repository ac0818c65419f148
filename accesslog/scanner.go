package accesslog

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// lineParser reads one family of formats. It may overwrite the line.
type lineParser interface {
	parse(l *line, r *Request) verdict
}

// Scanner reads blocks of lines in one Format. It is not safe for concurrent use.
type Scanner struct {
	window      window
	row, mark   int // the number of the window's next line, and of that line's first mark
	start, next int // where the current line and the next one start in the window
	line        line
	verdict     verdict

	format   Format
	parser   lineParser
	alphabet alphabet
	wrapped  bool          // lines have something around their records
	envelope *jsonParser   // reads the envelope, if there is one
	table    *tableReader  // finds the rows, if there are any
	inner    window        // holds what an envelope, a cell or quotes held
	docker   bool          // unwrapDocker may be used: it sets no flags, and this parser reads none
	common   *commonParser // reads the records, if the format is of that family
	w3c      *w3cParser    // the same as parser, if the format is W3C
	fields   []byte        // the W3C fields before any directive
	clock    clock

	// strays reads the lines that are in another format. It is nil while a format is on trial.
	strays *strayReader

	block      []byte
	base, done int // the part of the block that the window holds
}

// NewScanner returns a Scanner for a Format that came from Detect.
func NewScanner(f Format) (*Scanner, error) {
	s := new(Scanner)
	if err := s.configure(f); err != nil {
		return nil, err
	}
	s.admitStrays()
	return s, nil
}

// admitStrays makes s try other formats on the lines that its own does not read, and notice a renamed JSON key or a further number.
func (s *Scanner) admitStrays() {
	f := s.format
	s.strays = &strayReader{clock: &s.clock, afterSize: f.AfterSize,
		infers: f.Table.Separator == 0 && f.Family != w3cFamily && (f.Family != patternFamily || f.Name == inferred)}
	if s.common != nil {
		s.common.afterSize = f.AfterSize
	}
	if p, ok := s.parser.(*jsonParser); ok {
		p.wary, p.usual = f.Spec == "", roleSet(f.Usual)
	}
}

// configure resets s to read a format. It keeps only the buffers of its windows.
func (s *Scanner) configure(f Format) error {
	zone, err := loadZone(f.Zone)
	if err != nil {
		return err
	}
	*s = Scanner{window: s.window, inner: s.inner, format: f, clock: clock{zone: zone, order: f.Dates}, alphabet: quotesAndSpaces,
		wrapped: f.Wrapping != "" || f.Prefixed || f.Table.Separator != 0}
	s.line.window = &s.window
	s.Reset(nil, nil)
	names := new(mapping)
	if f.hasNames() {
		names, err = parseMapping(f.Spec)
		if err != nil {
			return err
		} else if err = names.addGuesses(f.Guessed); err != nil {
			return err
		}
		s.clock.order = cmp.Or(names.dates, f.Dates)
	}
	if f.Table.Separator != 0 {
		s.table = newTableReader(f.Table, &s.clock, names)
	}
	if f.Wrapping == inEnvelope {
		s.envelope, s.docker = newJSONParser(nil, new(mapping)), !f.Prefixed && (f.Family == commonFamily || f.Family == jsonFamily)
		s.inner.reserve(windowSize)
	}
	return s.chooseParser(f, names)
}

func (s *Scanner) chooseParser(f Format, names *mapping) error {
	switch f.Family {
	case commonFamily:
		if len(f.Columns.Lead) > maxLead {
			return fmt.Errorf("unknown order of fields %q", f.Columns.Lead)
		}
		s.common = &commonParser{columns: f.Columns, unit: unitNames[f.Columns.Unit], clock: &s.clock, afterSize: anyNumber}
		s.parser = s.common
		if f.AbsoluteURLs {
			s.parser = hostFromURL{s.parser}
		}
	case patternFamily:
		var p *patternParser
		if i := slices.IndexFunc(layouts, func(l layout) bool { return l.name == f.Name && l.spec == f.Spec }); i >= 0 {
			p = newLayoutParser(i, &s.clock)
		} else {
			compiled, err := compilePattern(f.Spec)
			if err != nil {
				return err
			}
			p = newPatternParser(compiled, &s.clock)
			p.guessed = f.Name == inferred
			if f.AbsoluteURLs {
				p.absolute = takeHost
			}
		}
		if f.Prefixed && p.separator != ' ' { // prefixes are found by their spaces
			p.simple = false
		} else {
			s.alphabet = p.alphabet()
		}
		s.parser = p
	case w3cFamily:
		s.w3c, s.fields = newW3CParser(&s.clock), []byte(f.Spec)
		s.parser = s.w3c
	case jsonFamily:
		s.parser = newJSONParser(&s.clock, names)
	case pairsFamily:
		s.parser = &pairsParser{namedRecord: newNamedRecord(&s.clock, names)}
	case tableFamily:
		s.parser = s.table
		if s.table == nil {
			return fmt.Errorf("the format %q has no heading", f.Name)
		}
	default:
		return fmt.Errorf("unknown family of log formats %q", f.Family)
	}
	return nil
}

// Reset starts on a block of whole lines, which it never modifies. The header is what
// Format.Header returned for the blocks before this one.
func (s *Scanner) Reset(block, header []byte) {
	s.block, s.base, s.done = block, 0, 0
	s.row, s.start, s.next = len(s.window.ends), 0, 0
	switch {
	case s.table != nil:
		s.table.restore(header)
	case s.w3c != nil && len(header) == 0:
		s.w3c.setFields(s.fields)
	case s.w3c != nil:
		s.w3c.setFields(header)
	case s.strays != nil:
		s.strays.fields = header
	}
}

// Scan advances one line, and returns false at the block's end. r is valid if Fate is Counted.
func (s *Scanner) Scan(r *Request) bool {
	if s.row >= len(s.window.ends) && !s.refill() {
		return false
	}
	text, last := s.window.text, int(s.window.ends[s.row])
	marks := s.window.marks[s.mark:last]
	start, end := s.next, int(marks[len(marks)-1])
	s.row, s.mark, s.start, s.next = s.row+1, last, start, end+1
	for end > start && text[end-1] <= ' ' {
		end--
	}
	l := &s.line
	l.origin, l.start, l.end, l.delimiters = start, start, end, marks
	if int8(text[start]) <= '#' || s.wrapped {
		s.verdict = s.parseUnusual(l, r)
		return true
	}
	s.verdict = s.parser.parse(l, r)
	if s.verdict > skipped {
		s.verdict = s.reconsider(s.raw(), s.verdict, false, r)
	}
	return true
}

// raw returns the current line as logged.
func (s *Scanner) raw() []byte { return s.block[s.base+s.start : max(s.base+s.start, s.base+s.next-1)] }

// parseUnusual reads a line that may be blank or a comment, or have something around its record.
func (s *Scanner) parseUnusual(l *line, r *Request) verdict {
	if s.table != nil {
		return s.parseRow(l, r)
	}
	if int8(l.text[l.start]) <= '#' {
		l.trim()
	}
	if l.start == l.end {
		return skipped
	}
	if l.text[l.start] == '#' {
		s.readComment(l.bytes())
		return skipped
	}
	v, mixed := counted, false
	switch s.format.Wrapping {
	case inEnvelope:
		if !s.docker || !s.unwrapDocker(l) {
			v = s.unwrap(l)
		}
		mixed = v == counted
	case inQuotes:
		if text, ok := withoutQuotes(l.bytes()); ok {
			s.enter(l, text)
		}
	}
	if v == counted {
		start := l.start
		v = s.parseRecord(l, r)
		mixed = mixed || l.start > start
	}
	l.window = &s.window
	if v > skipped {
		v = s.reconsider(s.raw(), v, mixed, r)
	}
	return v
}

// parseRecord reads a line that nothing wraps any more, though it may have a prefix.
func (s *Scanner) parseRecord(l *line, r *Request) verdict {
	if s.format.Prefixed && l.start < l.end {
		l.skipPrefix()
	}
	if l.start == l.end {
		return skipped
	}
	from := l.start
	message := s.wrapped && isServerMessage(l.bytes())
	if v := s.parser.parse(l, r); v <= skipped || !message {
		l.start = from
		return v
	}
	return skipped
}

// readComment takes note of a #Fields line.
func (s *Scanner) readComment(text []byte) {
	switch {
	case !isFieldsDirective(text):
	case s.w3c != nil:
		set := s.w3c.alphabet()
		s.w3c.setFields(text)
		if s.w3c.alphabet() != set { // index the rest anew
			s.row, s.done = len(s.window.ends), min(s.base+s.next, len(s.block))
		}
	case s.strays != nil && s.format.InOrder:
		s.strays.fields = bytes.Clone(text)
	}
}

// refill loads the next few lines into the window.
func (s *Scanner) refill() bool {
	rest := s.block[s.done:]
	if len(rest) == 0 {
		return false
	}
	set := s.alphabet
	switch {
	case s.w3c != nil:
		set = s.w3c.alphabet()
	case s.table != nil:
		set = alphabet{a: s.table.Separator, b: '"', flagged: ' '}
	case s.envelope != nil:
		set = quotesAndSpaces
	}
	s.base, s.done = s.done, s.done+s.window.load(rest, set)
	s.row, s.mark, s.next = 0, 0, 0
	return true
}

// Fate tells what became of the current line.
func (s *Scanner) Fate() Fate { return min(Fate(s.verdict), Rejected) }

// Reason tells why the current line was rejected, in one of a few fixed phrases.
func (s *Scanner) Reason() string { return reasons[s.verdict] }

// Line returns the current line without its line ending, and where it starts in the block.
func (s *Scanner) Line() (text []byte, offset int) {
	return bytes.TrimSuffix(s.raw(), []byte{'\r'}), s.base + s.start
}
