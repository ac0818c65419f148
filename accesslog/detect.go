package accesslog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"sync"
)

// Errors of Detect for files that are not at fault. Test for them with errors.Is.
var (
	// ErrNotAccessLog is wrapped with what the file is instead.
	ErrNotAccessLog = errors.New("not an access log")
	// ErrIsOutput is the ErrNotAccessLog of a file that an earlier command may have left among the logs.
	ErrIsOutput   = fmt.Errorf("%w: it is a table or metrics, as logmill writes them", ErrNotAccessLog)
	errIsErrorLog = fmt.Errorf("%w: it is %s", ErrNotAccessLog, errorLog)
	errIsFTPLog   = fmt.Errorf("%w: it is %s", ErrNotAccessLog, ftpLog)
	// ErrNoRequests means that the file has only blank lines and comments so far.
	ErrNoRequests = errors.New("no requests yet")
)

// openingLines is how many lines settle the format of a file that starts in a regular way.
const openingLines = 16

// detectors keeps the memory of Scanners between calls of Detect.
var detectors = sync.Pool{New: func() any { return new(Scanner) }}

// Detect names the format of the file whose unpacked text starts with sample, which may be cut inside a line.
// Any error but those above means that the format is unknown or ambiguous, and is a [Refusal].
func Detect(sample []byte, o Options) (Format, error) {
	f, err := detect(sample, o)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		refusal.Proposal = propose(sample)
	}
	return f, err
}

func detect(sample []byte, o Options) (Format, error) {
	candidates, err := o.candidates()
	if err != nil {
		return Format{}, err
	}
	if err := checkSignature(sample); err != nil {
		return Format{}, err
	}
	first, opening := firstLines(sample)
	if text := bytes.TrimSpace(sample); bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 && !isBinary(text) {
		text, _, _ = bytes.Cut(text, []byte{'\r'})
		return Format{}, numberedLine{text, 1}.refuse("lines end in a carriage return alone", `convert the file with tr '\r' '\n'`)
	}
	if first.text == nil {
		return Format{}, ErrNoRequests
	}
	s := detectors.Get().(*Scanner)
	defer s.release()

	// The last line may be cut, and so mislead; it is used only if no other line is understood.
	whole := sample[:bytes.LastIndexByte(sample, '\n')+1]
	var best trial
	table, isTable := findTable(sample)
	if isTable {
		best = tableTrial(s, candidates, o.Zone, table, whole)
		if best.score() == 0 {
			best = tableTrial(s, candidates, o.Zone, table, sample)
		}
	}
	if best.score() == 0 {
		best = bestTrial(s, candidates, o.Zone, opening)
		if len(opening) < len(sample) && !best.settled() {
			best = bestTrial(s, candidates, o.Zone, whole)
			if best.score() == 0 {
				best = bestTrial(s, candidates, o.Zone, sample)
			}
		}
	}
	switch {
	case best.score() == 0 && isTable:
		return Format{}, withoutRows(s, table, sample)
	case best.score() == 0:
		return withoutRequests(sample, first, candidates, o)
	case best.seen.isFTP(best.counted):
		return Format{}, errIsFTPLog
	case best.doubt != "" && (o.isAuto() || best.counted == 0 || best.misread):
		problem := "ambiguous log format: "
		if !o.isAuto() && best.remedy == "" {
			problem = "the format given does not fit: "
		}
		return Format{}, first.refuse(problem+best.doubt, cmp.Or(best.remedy, advice(best.format.Family)))
	}
	f := best.format
	if f.Family == commonFamily && !o.isAuto() {
		f.AfterSize = anyNumber
	}
	f.InOrder = f.Family != w3cFamily && hasLaterHeader(f, sample)
	return f, nil
}

// release gives a Scanner back to detectors.
func (s *Scanner) release() {
	s.Reset(nil, nil)
	detectors.Put(s)
}

// hasLaterHeader reports whether a sample has a #Fields line or a heading that its format does not.
func hasLaterHeader(f Format, sample []byte) bool {
	if f.Table.Separator == 0 {
		return lastFieldsDirective(sample) != nil
	}
	for text := range bytes.Lines(sample[:bytes.LastIndexByte(sample, '\n')+1]) {
		if isHeading(text, f.Table.Separator) && string(trimRow(text)) != f.Table.Heading {
			return true
		}
	}
	return false
}

// numberedLine is a line to show in an error.
type numberedLine struct {
	text   []byte
	number int
}

// firstLines returns the first line that is no blank or comment, and the sample up to a few such.
func firstLines(sample []byte) (first numberedLine, opening []byte) {
	number, taken, size := 0, 0, 0
	for text := range bytes.Lines(sample) {
		if taken > 0 && text[len(text)-1] != '\n' {
			break
		}
		number, size = number+1, size+len(text)
		text = bytes.TrimSpace(text[leadingJunk(text):])
		if len(text) == 0 || text[0] == '#' {
			continue
		}
		taken++
		if taken == 1 {
			first = numberedLine{text, number}
		} else if taken == openingLines {
			break
		}
	}
	return first, sample[:size]
}
