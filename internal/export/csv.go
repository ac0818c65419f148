package export

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"logmill/internal/query"
	"logmill/internal/termtext"
)

// byteOrderMark tells Excel that a file is UTF-8.
const byteOrderMark = "\uFEFF"

// CSV is comma-separated UTF-8 that Excel opens rightly, and in which no text acts as a formula.
var CSV = Syntax{header: func(columns []query.Column) []byte { return csvHeader(query.Names(columns)) }, rows: appendCSVRows}

func csvHeader(names []string) []byte {
	dst := []byte(byteOrderMark)
	for i, name := range names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendCSVText(dst, name)
	}
	return append(dst, '\n')
}

func appendCSVRows(dst []byte, batch *query.Batch) []byte {
	var dates calendar
	for row := range batch.Rows {
		for _, v := range batch.Vectors {
			switch {
			case v.IsNull(row):
			case v.Kind == query.Text:
				if text := v.Texts[row]; text != "" {
					dst = appendCSVText(dst, text)
				}
			case v.Kind == query.Integer:
				dst = strconv.AppendInt(dst, v.Ints[row], 10)
			case v.Kind == query.Date:
				dst = dates.appendDate(dst, v.Ints[row])
			case v.Kind == query.Timestamp:
				dst = dates.appendTime(dst, v.Ints[row], v.Unit, ' ') // Excel takes a T or a Z for text
			case v.Kind == query.Boolean:
				dst = strconv.AppendBool(dst, v.Ints[row] != 0)
			case isFinite(v.Floats[row]):
				dst = appendFloat(dst, v.Floats[row])
			}
			dst = append(dst, ',')
		}
		dst[len(dst)-1] = '\n'
	}
	return dst
}

// appendCSVText spells out control characters, and puts an apostrophe where a formula could start.
// That is also after a semicolon: where Excel's list separator is one, it splits there despite the quotes.
func appendCSVText(dst []byte, text string) []byte {
	if isPlain(text, ',', ';', '"') {
		if startsFormula(text) && text != "-" {
			dst = append(dst, '\'')
		}
		return append(dst, text...)
	}
	if !isPlain(text, '"', '"', '"') {
		text = termtext.Escape(text)
	}
	dst = append(dst, '"')
	for first := true; text != ""; first = false {
		end := strings.IndexByte(text, ';') + 1
		if end == 0 {
			end = len(text)
		}
		// "; +http://" is in most crawlers' agents, and the space keeps it text.
		if startsFormula(text) && (first || !strings.HasPrefix(text, " +")) {
			dst = append(dst, '\'')
		}
		dst = append(dst, strings.ReplaceAll(text[:end], `"`, `""`)...)
		text = text[end:]
	}
	return append(dst, '"')
}

// startsFormula reports whether a spreadsheet could evaluate a cell, even one that trims spaces and quotes.
func startsFormula(text string) bool {
	for _, r := range text {
		switch r {
		case '=', '+', '-', '@', '＝', '＋', '－', '＠':
			return true
		case ' ', '"':
		default:
			if r < utf8.RuneSelf || !unicode.IsSpace(r) {
				return false
			}
		}
	}
	return false
}

// CSVWriter writes [CSV] a row at a time. The first error stops it, and Flush returns that error.
type CSVWriter struct {
	out   *bufio.Writer
	dates calendar
}

// NewCSVWriter starts a file with a row of headings.
func NewCSVWriter(out io.Writer, headings []string) *CSVWriter {
	w := &CSVWriter{out: bufio.NewWriter(out)}
	_, _ = w.out.Write(csvHeader(headings))
	return w
}

// Row adds a row. The Kind of a cell says which of its fields is written.
func (w *CSVWriter) Row(cells ...query.Value) {
	dst := w.out.AvailableBuffer()
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case cell.Null:
		case cell.Kind == query.Text:
			dst = appendCSVText(dst, cell.Text)
		case cell.Kind == query.Timestamp:
			dst = w.dates.appendTime(dst, cell.Time().UnixMicro(), time.Microsecond, ' ')
		case cell.Kind != query.Float:
			dst = append(dst, cell.String()...)
		case isFinite(cell.Float):
			dst = appendFloat(dst, cell.Float)
		}
	}
	_, _ = w.out.Write(append(dst, '\n'))
}

// Flush writes what is buffered.
func (w *CSVWriter) Flush() error { return w.out.Flush() }
