package accesslog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"logmill/internal/secrets/excerpt"
)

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
	f.Guessed = study.guess(false)
	if s.configure(f) == nil {
		var r Request
		for s.Reset(row.text, nil); s.Scan(&r); {
			reason = cmp.Or(s.Reason(), "not in the format given")
		}
	}
	return row.refuse("no row of the table is a request: "+reason, advice(tableFamily))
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
		f.Prefixed, f.Zone = first.text[0] != '{', o.Zone
		if isQuietLog(f, sample, first.text) {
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
