package report

import (
	"io"
	"slices"
	"strings"

	"logmill/internal/export"
	"logmill/internal/query"
)

// Table is a table on the page. Its rows hold whole texts and unrounded numbers.
type Table struct {
	ID      string
	Columns []Column
	Rows    [][]query.Value

	title, note string
	// keys names, by place, the columns of the requests that some columns hold, where their format does not.
	keys map[int]string
	// most is how many rows a file has of it, if not fileRows.
	most int
	// of is how many rows there are, when only some are here.
	of int
	// whole is what a ranking gives shares of.
	whole int64
	// window is set if Rows is only that part of the table, and writeAll then writes all of it as CSV.
	window   *window
	writeAll func(io.Writer) error
	unsorted []int // the columns that it cannot be sorted by
	swatches int   // how many rows are slices of a pie
}

// Column is a column of a Table.
type Column struct {
	Name   string
	format format
}

type format uint8

const (
	asText    format = iota
	asProse          // sentences, which wrap
	asLogText        // text from a log
	asCrawler        // this and those up to asCount link to their requests
	asKind
	asPurpose
	asClient
	asNetwork
	asSite
	asURL
	asSection
	asAgent
	asReferrer
	asStatus
	asDay
	asTime  // in the folder's zone
	asCount // numbers from here on
	asBar   // a count over a bar
	asHeat  // a count, shaded against all such cells of the table
	asBytes
	asShare
	asChange // a share with its sign
	asDecimal
	asP
)

// keyColumns is how the columns of the requests are shown. Any other is text from a log.
var keyColumns = map[string]Column{
	"crawler": {"Crawler", asCrawler}, "kind": {"Kind", asKind}, "purpose": {"Purpose", asPurpose}, "client": {"Client", asClient},
	"network": {"Network", asNetwork}, "subnet": {"Network", asClient}, "site": {"Site", asSite}, "url": {"URL", asURL},
	listedURL: {"URL", asURL}, "path": {"URL", asURL}, "section": {"Section", asSection}, "agent": {"Agent", asAgent},
	"referrer": {"Referrer", asReferrer}, "status": {"Status", asStatus}, "day": {"Day", asDay}, "time": {"Time", asTime}, "reasons": {"Reasons", asProse},
	"method": {"Method", asText}, "requests": {"Requests", asBar}, "bytes": {"Sent", asBytes}, "errors": {"Errors", asCount},
	"first_seen": {"First", asTime}, "last_seen": {"Last", asTime}, "millis": {"Time taken (ms)", asCount}, "lines": {"Lines", asBar},
}

// formatKeys is the column of the requests that each linking format holds.
var formatKeys = map[format]string{asCrawler: "crawler", asKind: "kind", asPurpose: "purpose", asClient: "client", asNetwork: "network",
	asSite: "site", asURL: "path", asSection: "section", asAgent: "agent", asReferrer: "referrer", asStatus: "status", asDay: "day"}

func keyColumn(name string) Column {
	if column, known := keyColumns[name]; known {
		return column
	}
	return Column{strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " "), asLogText}
}

func newTable(id, title, note string, columns ...Column) *Table {
	return &Table{ID: id, title: title, note: note, Columns: columns, keys: map[int]string{}}
}

// addKeys adds columns of the requests.
func (t *Table) addKeys(names ...string) {
	for _, name := range names {
		t.keys[len(t.Columns)], t.Columns = name, append(t.Columns, keyColumn(name))
	}
}

// add appends a row. A nil pointer is an empty cell.
func (t *Table) add(cells ...any) { t.Rows = append(t.Rows, query.RowOf(cells...)) }

// WriteCSV writes every row of t.
func (t *Table) WriteCSV(out io.Writer) error {
	if t.writeAll != nil {
		return t.writeAll(out)
	}
	csv := export.NewCSVWriter(out, t.headings())
	for _, row := range t.Rows {
		csv.Row(row...)
	}
	return csv.Flush()
}

func (t *Table) headings() []string {
	var names []string
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}
	return names
}

// table adds a card with a table that has all its rows, and shows the part of them that is asked for.
func (s *section) table(t *Table) { s.card(t.title, t.note, func() { s.rows(t) }) }

func (s *section) rows(t *Table) {
	if t.window == nil {
		s.cut(t)
	}
	switch {
	case s.wanted == t.ID:
		s.found = t
	case s.wanted != "":
	case t.of == 0 && t.window.find == "":
		s.nothing("None.")
	default:
		s.writeList(t)
	}
}

// cut searches, sorts and pages a table that has all its rows.
func (s *section) cut(t *Table) {
	w := s.windowOf(t)
	t.Rows = slices.Clone(t.Rows)
	if sought := strings.ToLower(w.find); sought != "" {
		t.Rows = slices.DeleteFunc(t.Rows, func(row []query.Value) bool {
			return !slices.ContainsFunc(row, func(v query.Value) bool { return strings.Contains(strings.ToLower(v.String()), sought) })
		})
		t.of = 0
	}
	if w.sortBy >= 0 {
		slices.SortStableFunc(t.Rows, func(a, b []query.Value) int {
			if w.descending {
				a, b = b, a
			}
			return a[w.sortBy].Compare(b[w.sortBy])
		})
	}
	t.window, t.of = &w, max(t.of, len(t.Rows))
	if s.wanted == "" {
		t.Rows = first(t.Rows[min(w.offset, len(t.Rows)):], w.size)
	}
}

// requestsIn returns the first measure of all the groups together.
func requestsIn(groups *query.Groups) int64 {
	if len(groups.Total.Values) == 0 {
		return 0
	}
	return groups.Total.Values[0].Int
}
