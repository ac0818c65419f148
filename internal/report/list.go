package report

import (
	"cmp"
	"io"
	"slices"

	"logmill/internal/export"
	"logmill/internal/query"
	"logmill/internal/report/chart"
)

// panelRows is how many rows a file has of a list that it repeats for each status or crawler.
const panelRows = 20

// list adds a card that ranks the values of some columns, by requests unless the first measure is another.
func (s *section) list(id, title, note string, from source, by []string, measures ...string) {
	s.meanwhile(func(s *section) {
		s.card(title, sentences(note, from.scope()), func() {
			if t := s.ranking(id, from, by, details{}, measures...); t != nil {
				s.rows(t)
			}
		})
	})
}

// details are further columns of a ranking, which are looked up only for the rows that are written.
type details struct {
	columns []Column
	of      func([]query.Group) [][]query.Value // a row for each group
}

// ranking reads the rows of a list that are asked for. It is nil if there are none to show, and it has said why.
// Its columns are the keys, the first measure, that measure's share, the other measures and the details.
func (s *section) ranking(id string, from source, by []string, more details, measures ...string) *Table {
	if s.wanted != "" && s.wanted != id || s.cannotShow(from, "requests") {
		return nil
	}
	if len(measures) == 0 {
		measures = []string{"requests"}
	}
	t := newTable(id, "", "")
	t.addKeys(slices.Concat(by, measures[:1])...)
	t.Columns = append(t.Columns, Column{"Share", asShare})
	t.addKeys(measures[1:]...)
	for _, column := range more.columns {
		t.unsorted, t.Columns = append(t.unsorted, len(t.Columns)), append(t.Columns, column)
	}
	if from.each != nil {
		t.most = panelRows
	}
	w := s.windowOf(t)
	t.window = &w

	g := query.Grouping{By: by, Measures: measures, SortBy: measures[0]}
	if w.sortBy >= 0 {
		g.SortBy = slices.Concat(by, measures[:1], measures)[w.sortBy]
		g.Reverse = w.descending == (w.sortBy < len(by)) // keys go up of themselves, and measures down
	}
	if w.find != "" || s.wanted != "" {
		t.whole = requestsIn(from.totals(nil, 0, measures[0]))
		from.filter = from.filter.Contains(w.find, from.columns(by)...)
	}
	rows := func(groups []query.Group) [][]query.Value {
		rows := make([][]query.Value, len(groups))
		if more.of != nil && len(groups) > 0 {
			rows = more.of(groups)
		}
		for i, g := range groups {
			rows[i] = slices.Concat(g.Key, g.Values[:1], query.RowOf(ratio(g.Values[0].Int, t.whole)), g.Values[1:], rows[i])
		}
		return rows
	}
	if s.wanted != "" {
		t.writeAll = func(out io.Writer) error {
			csv := export.NewCSVWriter(out, t.headings())
			err := from.table.StreamGroups(s.ctx, from.filter, from.inOwnNames(g), func(some *query.Groups) error {
				for _, row := range rows(some.Top) {
					csv.Row(row...)
				}
				s.answers.Clear() // or the details of every row would stay in memory
				return s.err()
			})
			return cmp.Or(err, csv.Flush())
		}
		return t
	}
	g.Offset, g.Top = w.offset, w.size
	groups := from.group(g)
	if w.find == "" {
		t.whole = requestsIn(groups)
	}
	t.Rows, t.of = rows(groups.Top), groups.Distinct
	return t
}

// rankedPie is list, with the first rows also as the slices of a pie.
func (s *section) rankedPie(id, title string, from source, by []string) {
	s.meanwhile(func(s *section) {
		s.card(title, from.scope(), func() {
			if t := s.ranking(id, from, by, details{}); t != nil {
				s.writeTopPie(t, title, len(by))
				s.rows(t)
			}
		})
	})
}

// writeTopPie draws the first rows of a ranking, if it starts with them. Its counts are in the column after its keys.
func (s *section) writeTopPie(t *Table, title string, keys int) {
	if w := t.window; len(t.Rows) == 0 || w.offset > 0 || w.sortBy >= 0 || w.find != "" {
		return
	}
	t.swatches = colours
	var parts []chart.Part
	for i, row := range first(t.Rows, colours) {
		parts = append(parts, chart.Part{Name: clip(row[keys-1].Text, maxName), Class: colour(i), Value: row[keys].Int})
	}
	top := sum(parts, func(p chart.Part) int64 { return p.Value })
	s.out.Add(`<div class="pie small">{}<p>The top {} for <b>{}</b> of {}.</p></div>`,
		chart.Pie(title, append(parts, chart.Part{Name: "All others", Class: "rest", Value: t.whole - top})),
		accounts(len(parts)), percentOf(top, t.whole), plural(t.whole, "request"))
}

func accounts(n int) string {
	if n == 1 {
		return "one accounts"
	}
	return comma(n) + " account"
}
