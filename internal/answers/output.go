package answers

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"logmill/internal/query"
	"logmill/internal/stats"
	"logmill/internal/termtext"
)

// Text lays out the verdicts and the tables for a terminal, without the Notes. Times are in a zone.
func (a *Answer) Text(zone *time.Location) string {
	var out strings.Builder
	for _, verdict := range a.Verdicts {
		out.WriteString(termtext.Escape(verdict) + "\n")
	}
	for _, t := range a.Tables {
		if len(t.Rows) > 0 {
			out.WriteString("\n" + t.ForReading().text(zone))
		}
	}
	return out.String()
}

// ForReading returns t without the column of sites if every row has the same.
func (t *Table) ForReading() *Table {
	view := *t
	if t.Columns[0] != "site" {
		return &view
	}
	view.Columns, view.Rows = t.Columns[1:], nil
	for _, row := range t.Rows {
		if row[0] != t.Rows[0][0] {
			return t
		}
		view.Rows = append(view.Rows, row[1:])
	}
	return &view
}

func (t *Table) text(zone *time.Location) string {
	var table termtext.Table
	for i, column := range t.Columns {
		if kind := t.Rows[0][i].Kind; kind == query.Integer && column != "status" || kind == query.Float {
			table.Numbers(column)
		} else {
			table.Text(column)
		}
	}
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = spell(t.Columns[i], value, zone)
		}
		table.Row(cells...)
	}
	text := strings.TrimSpace(t.Title+". "+t.Note) + "\n" + table.String()
	if t.Of > len(t.Rows) {
		text += fmt.Sprintf("The first %s of %s; --top 0 shows all.\n", comma(len(t.Rows)), comma(t.Of))
	}
	return termtext.Lines(text)
}

func spell(column string, value query.Value, zone *time.Location) string {
	switch {
	case value.String() == "":
		return "-"
	case value.Kind == query.Integer:
		return comma(value.Int)
	case value.Kind == query.Timestamp:
		return value.Time().In(zone).Format(time.RFC3339)
	case value.Kind != query.Float:
		return value.String()
	case column == "p":
		return stats.FormatP(value.Float)
	case column == "change":
		return fmt.Sprintf("%+.1f%%", 100*value.Float)
	case strings.HasSuffix(column, "share"):
		return query.SpellShare(value.Float)
	}
	return decimal(value.Float)
}

// MarshalJSON gives each row as an object. Dates and times are text, as in RFC 3339.
func (t *Table) MarshalJSON() ([]byte, error) {
	rows := make([]map[string]any, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = map[string]any{}
		for j, value := range row {
			rows[i][t.Columns[j]] = plain(value)
		}
	}
	return json.Marshal(map[string]any{"id": t.ID, "title": t.Title, "columns": t.Columns, "distinct": t.Of, "rows": rows})
}

func plain(value query.Value) any {
	switch {
	case value.Null:
		return nil
	case value.Kind == query.Integer:
		return value.Int
	case value.Kind == query.Float:
		return value.Float
	}
	return value.String()
}
