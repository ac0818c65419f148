package report

import (
	"slices"
	"strings"

	"logmill/internal/query"
)

// Table is a table on the page. Its rows hold whole texts and unrounded numbers.
type Table struct {
	ID      string
	Columns []Column
	Rows    [][]query.Value

	title, note string
	of          int // how many rows there are, when only the first are here
	swatches    int // how many rows are slices of a pie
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
	asLogText        // a URL, address or agent
	asCrawler        // a link to the crawler's detail
	asCount          // numbers from here on
	asBar            // a count over a bar
	asHeat           // a count, shaded against all such cells of the table
	asBytes
	asShare
	asDecimal
	asP
)

func newTable(id, title, note string, columns ...Column) *Table {
	return &Table{ID: id, title: title, note: note, Columns: columns}
}

// add appends a row. A nil pointer is an empty cell.
func (t *Table) add(cells ...any) {
	row := make([]query.Value, len(cells))
	for i, cell := range cells {
		row[i] = valueOf(cell)
	}
	t.Rows = append(t.Rows, row)
}

func valueOf(cell any) query.Value {
	switch cell := cell.(type) {
	case query.Value:
		return cell
	case string:
		return query.Value{Kind: query.Text, Text: cell}
	case int:
		return query.Value{Kind: query.Integer, Int: int64(cell)}
	case int64:
		return query.Value{Kind: query.Integer, Int: cell}
	case float64:
		return query.Value{Kind: query.Float, Float: cell}
	case *int64:
		if cell != nil {
			return valueOf(*cell)
		}
	case *float64:
		if cell != nil {
			return valueOf(*cell)
		}
	}
	return query.Value{Kind: query.Float, Null: true}
}

// rank fills t with the first groups of a total: their key and their requests.
func (t *Table) rank(groups *query.Groups) {
	t.of = groups.Distinct
	for _, key := range groups.By {
		t.Columns = append(t.Columns, keyColumn(key.Name))
	}
	t.Columns = append(t.Columns, Column{"Requests", asBar})
	for _, g := range groups.Top {
		t.Rows = append(t.Rows, slices.Concat(g.Key, g.Values[:1]))
	}
}

// ranking is a ranked table with each row's share of whole.
func ranking(id, title, note string, groups *query.Groups, whole int64) *Table {
	t := newTable(id, title, note)
	t.rank(groups)
	t.Columns = append(t.Columns, Column{"Share", asShare})
	for i, g := range groups.Top {
		t.Rows[i] = append(t.Rows[i], valueOf(ratio(g.Values[0].Int, whole)))
	}
	return t
}

func keyColumn(name string) Column {
	switch name {
	case "url":
		return Column{"URL", asLogText}
	case "crawler":
		return Column{"Crawler", asCrawler}
	case "site", "status":
		return Column{strings.ToUpper(name[:1]) + name[1:], asText}
	}
	return Column{strings.ToUpper(name[:1]) + name[1:], asLogText}
}

// requestsIn returns the first measure of all the groups together.
func requestsIn(groups *query.Groups) int64 {
	if len(groups.Total.Values) == 0 {
		return 0
	}
	return groups.Total.Values[0].Int
}
