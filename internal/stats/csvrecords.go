package stats

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	maxFileBytes   = 64 << 20
	maxHeaderLine  = 50
	maxCountDigits = 12 // so that no total overflows
)

// The columns of a file. Those before siteColumn are required.
const (
	crawlerColumn = iota
	weekColumn
	visitsColumn
	pagesColumn
	siteColumn
	purposeColumn
	verificationColumn
)

var columnNames = [...]string{"crawler", "week", "visits", "pages", "site", "purpose", "verification"}

// record is one row of counts.
type record struct {
	line          int
	cells         [len(columnNames)]string
	visits, pages int64
}

// layout is where a file keeps its columns.
type layout struct {
	separator rune
	places    [len(columnNames)]int // -1 for a column that is absent
	width     int
}

// readRecords reads the rows under the header. Its errors start with the line, if they have one.
func readRecords(in io.Reader) ([]record, layout, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, encodings.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, layout{}, err
	}
	if len(data) > maxFileBytes {
		return nil, layout{}, fmt.Errorf("larger than the limit of %d MiB for weekly counts; for a log, use 'logmill run' first", maxFileBytes>>20)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	l, headerLine, body, err := findHeader(text)
	if err != nil {
		return nil, l, err
	}
	var records []record
	reader := newCSVReader(body, l.separator)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, l, nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, l, fmt.Errorf("line %d: %w", headerLine+bad.StartLine, bad.Err)
		}
		line, _ := reader.FieldPos(0)
		r := record{line: headerLine + line}
		if isRow, err := l.parse(cells, &r); err != nil {
			return nil, l, fmt.Errorf("line %d: %w", r.line, err)
		} else if isRow {
			records = append(records, r)
		}
	}
}

func newCSVReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace, reader.ReuseRecord = separator, -1, separator != '\t', true
	return reader
}

// findHeader takes the first line that names the required columns, with whichever separator makes it do so.
func findHeader(text string) (l layout, line int, body string, err error) {
	missing := columnNames[:siteColumn]
	for line = 1; line <= maxHeaderLine && text != ""; line++ {
		var header string
		header, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			cells, _ := newCSVReader(header, separator).Read() // a line that is not CSV is not the header
			for i, cell := range cells {
				cells[i] = headingOf(cell)
			}
			l = layout{separator: separator, width: len(cells)}
			var absent []string
			for column, name := range columnNames {
				l.places[column] = slices.Index(cells, name)
				if l.places[column] < 0 && column < siteColumn {
					absent = append(absent, name)
				}
			}
			if len(absent) == 0 {
				return l, line, text, l.checkUnique(cells, line)
			} else if len(absent) < len(missing) {
				missing = absent
			}
		}
	}
	return l, 0, "", fmt.Errorf("expected a header line with the columns crawler, week, visits and pages, but found no %s", strings.Join(missing, ", "))
}

func headingOf(cell string) string {
	word := strings.ToLower(strings.TrimFunc(cell, func(r rune) bool { return !unicode.IsLetter(r) }))
	for _, name := range columnNames {
		if strings.TrimSuffix(word, "s") == strings.TrimSuffix(name, "s") {
			return name
		}
	}
	return word
}

func (l layout) checkUnique(headings []string, line int) error {
	for column, place := range l.places {
		if place >= 0 && slices.Contains(headings[place+1:], columnNames[column]) {
			return fmt.Errorf("line %d: two columns are named %s", line, columnNames[column])
		}
	}
	return nil
}

// parse fills r, unless the row is blank, a rule, a comment, the header again or a total.
func (l layout) parse(cells []string, r *record) (isRow bool, err error) {
	if strings.Trim(strings.Join(cells, ""), " \t\u00a0-=:`") == "" || strings.HasPrefix(cells[0], "#") && len(cells) < l.width {
		return false, nil
	}
	for column, place := range l.places {
		if place >= 0 && place < len(cells) {
			r.cells[column] = strings.TrimSpace(norm.NFKC.String(cells[place]))
		}
	}
	name, week := r.cells[crawlerColumn], r.cells[weekColumn]
	switch {
	case isTotal(name) || isTotal(week) || headingOf(name) == "crawler" && headingOf(week) == "week":
		return false, nil
	case len(cells) > l.width && strings.TrimSpace(strings.Join(cells[l.width:], "")) != "":
		return false, fmt.Errorf("%d cells under a header of %d; put quotes around a value that holds %q", len(cells), l.width, l.separator)
	case !utf8.ValidString(strings.Join(r.cells[:], " ")):
		return false, errors.New("the text is not UTF-8; save the file as CSV UTF-8")
	case strings.ContainsFunc(name, unicode.IsControl):
		return false, fmt.Errorf("crawler %q holds a control character", name)
	}
	if empty := slices.Index(r.cells[:siteColumn], ""); empty >= 0 {
		return false, fmt.Errorf("%s is empty", columnNames[empty])
	}
	var pagesErr error
	r.visits, err = l.parseCount(r, visitsColumn)
	r.pages, pagesErr = l.parseCount(r, pagesColumn)
	return true, cmp.Or(err, pagesErr)
}

func isTotal(cell string) bool {
	return slices.Contains([]string{"total", "totals", "subtotal", "grand total", "sum"}, headingOf(cell))
}

// parseCount reads a whole number. A point is the decimal mark and a comma groups thousands, but the other way
// round in a file with semicolons, which is how spreadsheets save where that is the custom.
func (l layout) parseCount(r *record, column int) (int64, error) {
	text := r.cells[column]
	if n, err := strconv.ParseUint(text, 10, 63); err == nil && len(text) <= maxCountDigits {
		return int64(n), nil
	}
	grouping := ","
	if l.separator == ';' {
		grouping = "."
	}
	if match := wholeNumber().FindStringSubmatch(text); match != nil {
		digits := strings.NewReplacer(grouping, "", " ", "", "'", "").Replace(match[1])
		if n, err := strconv.ParseUint(digits, 10, 63); err == nil && len(digits) <= maxCountDigits {
			return int64(n), nil
		}
	}
	if strings.Contains(strings.ToLower(text), "e+") { // R writes 100000 as 1e+05
		n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err == nil && n >= 0 && n < math.Pow10(maxCountDigits) && n == math.Trunc(n) {
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("%s is %q; write a whole number of 0 or more, in at most %d plain digits", columnNames[column], text, maxCountDigits)
}

var wholeNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:[,. ']\d{3})+)(?:[.,]00?)?$`)
})
