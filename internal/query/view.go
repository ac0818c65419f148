package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"logmill/internal/parquetio"
	"logmill/internal/termtext"
)

// view is the columns of Groups that are worth printing.
type view struct {
	*Groups
	keys, measures []int
	share          int      // the measure that shares are given of, or -1
	countRows      bool     // with nothing else to count, the number of rows merged
	uncombined     []string // the measures that some line has no value for, as they do not add up
}

func (v *view) chooseColumns(keysChosen bool) {
	for i, c := range v.By {
		blank := !slices.ContainsFunc(v.Top, func(g Group) bool { return g.Key[i].String() != "" })
		if keysChosen || c.Name != "site" || !blank || len(v.By) == 1 {
			v.keys = append(v.keys, i)
		}
	}
	merged := slices.ContainsFunc(v.Top, func(g Group) bool { return g.Rows > 1 })
	allMerged := !slices.ContainsFunc(v.Top, func(g Group) bool { return g.Rows == 1 })
	for i, c := range v.Measures {
		if !c.Combines() && merged {
			v.uncombined = append(v.uncombined, c.Name)
		}
		if c.Combines() || !allMerged {
			v.measures = append(v.measures, i)
		}
	}
	v.countRows = merged && !slices.ContainsFunc(v.Measures, func(c Column) bool { return c.Total == parquetio.Sum })
}

func (v *view) table() string {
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
			cells = append(cells, spellKey(g.Key[i]))
		}
		table.Row(v.appendTotals(cells, g)...)
	}
	if v.Distinct > 1 && len(v.keys) > 0 && (v.countRows || slices.ContainsFunc(v.Measures, Column.Combines)) {
		cells := make([]string, len(v.keys))
		cells[0] = "(all)"
		table.Row(v.appendTotals(cells, v.Total)...)
	}
	return table.String()
}

func (v *view) appendTotals(cells []string, g Group) []string {
	if v.countRows {
		cells = append(cells, humanize.Comma(g.Rows))
	}
	for _, i := range v.measures {
		cells = append(cells, spellMeasure(g.Values[i]))
		if total := v.Total.Values[i].Number(); i == v.share && total > 0 {
			cells = append(cells, spellShare(g.Values[i].Number()/total))
		} else if i == v.share {
			cells = append(cells, "-")
		}
	}
	return cells
}

func spellKey(value Value) string {
	if text := value.String(); text != "" {
		return text
	}
	return "-"
}

func spellMeasure(value Value) string {
	switch {
	case value.Kind == Integer && !value.Null:
		return humanize.Comma(value.Int)
	case value.Kind == Float && !value.Null:
		return strconv.FormatFloat(value.Float, 'g', 7, 64)
	}
	return spellKey(value)
}

// spellShare never rounds some to none, or most to all.
func spellShare(share float64) string {
	switch {
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 1 && share >= 0.9995:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func (v *view) footer() string {
	var names []string
	for _, i := range v.keys {
		names = append(names, v.By[i].Name)
	}
	text := fmt.Sprintf("%s distinct (%s).", humanize.Comma(int64(v.Distinct)), strings.Join(names, ", "))
	if len(v.Top) < v.Distinct {
		text += fmt.Sprintf(" Showing the top %d; --top 0 shows all.", len(v.Top))
	}
	if len(v.uncombined) > 0 {
		text += fmt.Sprintf("\nNot shown where rows are merged, since they do not add up: %s. A finer --by, with the week, shows them.", strings.Join(v.uncombined, ", "))
	}
	return termtext.Lines(text) + "\n"
}
