package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"logmill/internal/parquetio"
	"logmill/internal/termtext"
)

// view lays Groups out, which may come in pieces.
type view struct {
	*Groups
	keysChosen     []string // by the user
	measuresChosen bool
	zone           *time.Location

	keys, measures []int // those worth printing
	share          int   // the measure that shares are given of, or -1
	countRows      bool  // with nothing else to count, the number of rows merged
	merged         bool  // some line stands for several rows
	shown          int
}

// chooseColumns leaves out what says nothing. Unless it sees all the groups, it assumes that anything may come.
func (v *view) chooseColumns(seesAll bool) {
	some := func(test func(Group) bool) bool { return !seesAll || slices.ContainsFunc(v.Top, test) }
	for i, c := range v.By {
		if i < len(v.keysChosen) || c.Name != "site" || len(v.By) == 1 || some(func(g Group) bool { return g.Key[i].String() != "" }) {
			v.keys = append(v.keys, i)
		}
	}
	for i, c := range v.Measures {
		unlogged := c.of == "millis" && v.Total.Values[i].Null && !v.measuresChosen && c.Name != v.SortBy
		if !unlogged && (c.Combines() || some(func(g Group) bool { return g.Rows == 1 })) {
			v.measures = append(v.measures, i)
		}
	}
	sums := slices.ContainsFunc(v.Measures, func(c Column) bool { return c.Total == parquetio.Sum })
	v.countRows = !sums && !v.measuresChosen && some(func(g Group) bool { return g.Rows > 1 })
	v.share = slices.IndexFunc(v.Measures, func(c Column) bool {
		return c.Name == v.SortBy && c.Total == parquetio.Sum || v.SortBy == "" && c.Name == "requests"
	})
}

// table lays out the next groups, with the total behind the last.
func (v *view) table(piece *Groups, last bool) string {
	first := v.Groups == nil
	v.Groups = piece
	if first {
		v.chooseColumns(last)
	}
	var table termtext.Table
	for _, i := range v.keys {
		table.Text(v.By[i].Name)
	}
	if v.countRows {
		table.Numbers("rows")
	}
	for _, i := range v.measures {
		switch c := v.Measures[i]; {
		case c.Kind == Text:
			table.Text(c.Name)
		case i == v.share:
			table.Numbers(c.Name, "share")
		default:
			table.Numbers(c.Name)
		}
	}
	for _, g := range v.Top {
		var cells []string
		for _, i := range v.keys {
			cells = append(cells, spellKey(g.Key[i], v.zone))
		}
		table.Row(v.appendTotals(cells, g)...)
		v.shown, v.merged = v.shown+1, v.merged || g.Rows > 1
	}
	if last && v.Distinct > 1 && len(v.keys) > 0 && (v.countRows || slices.ContainsFunc(v.Measures, Column.Combines)) {
		cells := make([]string, len(v.keys))
		cells[0] = "(all)"
		table.Row(v.appendTotals(cells, v.Total)...)
	}
	return table.String()
}

// Text lays a batch out for a terminal, with its times in a zone.
func (b *Batch) Text(zone *time.Location) string {
	var table termtext.Table
	for _, v := range b.Vectors {
		if v.Kind == Integer || v.Kind == Float {
			table.Numbers(v.Name)
		} else {
			table.Text(v.Name)
		}
	}
	cells := make([]string, len(b.Vectors))
	for row := range b.Rows {
		for i, v := range b.Vectors {
			cells[i] = spellMeasure(v.Value(row), zone)
		}
		table.Row(cells...)
	}
	return table.String()
}

func (v *view) appendTotals(cells []string, g Group) []string {
	if v.countRows {
		cells = append(cells, humanize.Comma(g.Rows))
	}
	for _, i := range v.measures {
		cells = append(cells, spellMeasure(g.Values[i], v.zone))
		if total := v.Total.Values[i].Number(); i == v.share && total > 0 {
			cells = append(cells, SpellShare(g.Values[i].Number()/total))
		} else if i == v.share {
			cells = append(cells, "-")
		}
	}
	return cells
}

func spellKey(value Value, zone *time.Location) string {
	if value.Kind == Timestamp && !value.Null {
		return value.Time().In(zone).Format(time.RFC3339Nano)
	}
	if text := value.String(); text != "" {
		return text
	}
	return "-"
}

func spellMeasure(value Value, zone *time.Location) string {
	switch {
	case value.Kind == Integer && !value.Null:
		return humanize.Comma(value.Int)
	case value.Kind == Float && !value.Null:
		return strconv.FormatFloat(value.Float, 'g', 7, 64)
	}
	return spellKey(value, zone)
}

// SpellShare never rounds some to none, or most to all.
func SpellShare(share float64) string {
	switch {
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 1 && share >= 0.9995:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func (v *view) footer() string {
	if v.Groups == nil {
		return ""
	}
	var names, uncombined []string
	for _, i := range v.keys {
		names = append(names, v.By[i].Name)
	}
	text := fmt.Sprintf("%s distinct (%s).", humanize.Comma(int64(v.Distinct)), strings.Join(names, ", "))
	if len(names) == 0 {
		text = "All rows together; --by parts them."
	} else if v.shown < v.Distinct {
		text += fmt.Sprintf(" Showing the top %d; --top 0 shows all.", v.shown)
	}
	for _, c := range v.Measures {
		if !c.Combines() && v.merged {
			uncombined = append(uncombined, c.Name)
		}
	}
	if len(uncombined) > 0 {
		text += fmt.Sprintf("\nNot shown where rows are merged, since they do not add up: %s. A finer --by, with the week, shows them.", strings.Join(uncombined, ", "))
	}
	return text
}
