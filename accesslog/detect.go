package accesslog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"logmill/internal/secrets/excerpt"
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
		if best = tableTrial(s, candidates, o.Zone, table, whole); best.score() == 0 {
			best = tableTrial(s, candidates, o.Zone, table, sample)
		}
	}
	if best.score() == 0 {
		if best = bestTrial(s, candidates, o.Zone, opening); len(opening) < len(sample) && !best.settled() {
			if best = bestTrial(s, candidates, o.Zone, whole); best.score() == 0 {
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

// withoutRows says why a table gave no request.
func withoutRows(s *Scanner, t Table, sample []byte) error {
	before, rows, _ := bytes.Cut(sample, []byte(t.Heading))
	row, _ := firstLines(rows)
	if row.text == nil {
		return ErrNoRequests
	}
	row.number += bytes.Count(before, []byte{'\n'})
	f := Format{Family: tableFamily, Table: t}
	study := studyNames(s, f, sample)
	missing := strings.NewReplacer("=KEY", "", ",", " or ").Replace(strings.Join(slices.DeleteFunc(strings.Split(study.guess(true), ","),
		func(pair string) bool { return !strings.HasSuffix(pair, "=KEY") }), ","))
	switch {
	case missing != "" && !mentionsRequests(rows):
		return fmt.Errorf("%w: it is a table with no column for the %s", ErrNotAccessLog, missing)
	case missing != "":
		return row.refuse("the table has no known column for the "+missing, advice(tableFamily))
	}
	reason := reasons[unknownKeys]
	if f.Guessed = study.guess(false); s.configure(f) == nil {
		var r Request
		for s.Reset(row.text, nil); s.Scan(&r); {
			reason = cmp.Or(s.Reason(), "not in the format given")
		}
	}
	return row.refuse("no row of the table is a request: "+reason, advice(tableFamily))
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
		if text = bytes.TrimSpace(text[leadingJunk(text):]); len(text) == 0 || text[0] == '#' {
			continue
		}
		if taken++; taken == 1 {
			first = numberedLine{text, number}
		} else if taken == openingLines {
			break
		}
	}
	return first, sample[:size]
}

// refuse makes an error that shows the line, up to where it may hold a secret.
func (l numberedLine) refuse(problem, remedy string) error {
	const longestShown = 240
	shown := excerpt.Of(l.text, longestShown)
	more := ""
	if len(shown) < len(l.text) {
		more = "..."
	}
	return &Refusal{Problem: fmt.Sprintf("%s; line %d is %#q%s; %s", problem, l.number, shown, more, remedy)}
}

// Refusal is the error for a file whose format is unknown or ambiguous, or is not the one given.
type Refusal struct {
	Problem string // with a line of the file, and what to do
	// Proposal is a --format to start from, or "". In it $_ stands for a field whose shape does not tell
	// what it is, and KEY for a name to fill in.
	Proposal string
}

func (r *Refusal) Error() string {
	if r.Proposal == "" {
		return r.Problem + "; 'logmill inspect' shows how each file is read"
	}
	return r.Problem + "; 'logmill inspect' proposes one"
}

func advice(family string) string {
	switch family {
	case jsonFamily, tableFamily, pairsFamily:
		return "pass --format with the keys or columns that hold each value, such as 'time=ts,client=peer.ip,method=verb,url=target,status=code,bytes=sent,agent=ua'"
	case w3cFamily:
		return "pass --format with its fields in order, such as '" + iisFields + "'"
	}
	return "pass --format with the server's LogFormat or log_format"
}

// withoutRequests decides about a sample in which no line is a request.
func withoutRequests(sample []byte, first numberedLine, candidates []Format, o Options) (Format, error) {
	// These servers log other events to the same file, and requests may yet follow.
	for _, f := range candidates {
		if f.Prefixed, f.Zone = first.text[0] != '{', o.Zone; isQuietLog(f, sample, first.text) {
			return f, nil
		}
	}
	if what := describeOther(sample, first.text); what == errorLog {
		return Format{}, errIsErrorLog
	} else if what != "" {
		return Format{}, fmt.Errorf("%w: it is %s", ErrNotAccessLog, what)
	}
	directive := lastFieldsDirective(sample)
	_, err := compileW3C(string(directive))
	switch {
	case directive != nil && errors.Is(err, errNoURLField):
		return Format{}, fmt.Errorf("%w: it is a W3C log without URLs", ErrNotAccessLog)
	case directive != nil && err != nil:
		return Format{}, first.refuse(err.Error(), "turn those on in the server's logging settings")
	case !o.isAuto():
		return Format{}, first.refuse("no line is in the format given", "correct --format, or leave it out")
	case directive != nil:
		return Format{}, first.refuse("no line agrees with the #Fields line", "dates must be written as 2024-01-31, with one space or tab between fields")
	case len(first.text) > 20 && first.text[4] == '-' && first.text[10] <= ' ' && first.text[13] == ':':
		return Format{}, first.refuse("unknown log format, perhaps W3C without its #Fields line", advice(w3cFamily))
	case hasPrefix(first.text, "[{") || string(first.text) == "[" || string(first.text) == "{":
		return Format{}, first.refuse("the JSON is not one record a line", "convert it with jq -c '.[]' for an array, or else jq -c .")
	case contains(first.text, `{"`) || first.text[0] == '{':
		return Format{}, first.refuse("unknown log format", advice(jsonFamily))
	}
	return Format{}, first.refuse("unknown log format", advice(commonFamily))
}

// isQuietLog reports whether a sample without requests comes from a server that logs them in f.
func isQuietLog(f Format, sample, first []byte) bool {
	if f.Name == haproxy {
		return contains(first, "haproxy[") && !contains(sample, " HTTP/")
	}
	return f.Family == jsonFamily && contains(first, `"level":`) && contains(first, `"msg":`) &&
		(!mentionsRequests(sample) || contains(sample, `"logger":"http.log.error`))
}
