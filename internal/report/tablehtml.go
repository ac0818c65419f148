package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"logmill/internal/query"
	"logmill/internal/report/markup"
	"logmill/internal/stats"
)

// writeTable writes t's rows. A crawler in detailed links to its panel.
func writeTable(out *markup.Builder, t *Table, detailed map[string]int) {
	var largest int64 = 1 // of the bars or the shaded cells; no table has both
	out.Add(`<div class="scroll" tabindex="0"><table id="{}"><thead><tr>`, t.ID)
	var shown []int // the columns that have something in them
	for i, c := range t.Columns {
		if i > 0 && !slices.ContainsFunc(t.Rows, func(row []query.Value) bool { return !row[i].Null && (row[i].Kind != query.Text || row[i].Text != "") }) {
			continue
		}
		if shown = append(shown, i); c.format >= asCount {
			out.Add(`<th class="n">{}</th>`, c.Name)
		} else {
			out.Add(`<th>{}</th>`, c.Name)
		}
		if c.format == asBar || c.format == asHeat {
			for _, row := range t.Rows {
				largest = max(largest, row[i].Int)
			}
		}
	}
	out.Add(`</tr></thead><tbody>`)
	for i, row := range t.Rows {
		var swatch markup.HTML
		if i < t.swatches {
			swatch = markup.Fill(`<i class="{}"></i>`, colour(i))
		}
		out.Add(`<tr>`)
		for _, j := range shown {
			if value, format := row[j], t.Columns[j].format; format >= asCount {
				writeNumber(out, value, format, largest)
			} else {
				writeText(out, value, format, swatch, detailed)
			}
			swatch = ""
		}
		out.Add("</tr>\n")
	}
	out.Add(`</tbody></table></div>`)
}

func writeText(out *markup.Builder, value query.Value, format format, swatch markup.HTML, detailed map[string]int) {
	text := clip(value.String(), maxCell)
	switch place, hasDetail := detailed[value.Text]; {
	case format == asCrawler && hasDetail:
		out.Add(`<td><a href="#{}">{}</a></td>`, detailID(place), text)
	case format == asLogText:
		out.Add(`<td class="log">{}{}</td>`, swatch, text)
	case format == asProse:
		out.Add(`<td class="prose">{}</td>`, clip(value.Text, maxSentence))
	default:
		out.Add(`<td>{}{}</td>`, swatch, text)
	}
}

func writeNumber(out *markup.Builder, value query.Value, format format, largest int64) {
	if value.Null {
		out.Add(`<td class="n">–</td>`)
		return
	}
	part := value.Number() / float64(largest)
	var shown string
	switch format {
	case asCount:
		out.Add(`<td class="n">{}</td>`, comma(value.Int))
		return
	case asBar:
		out.Add(`<td class="n bar w{}">{}</td>`, strconv.Itoa(int(math.Ceil(barSteps*part))), comma(value.Int))
		return
	case asHeat:
		out.Add(`<td class="n heat w{}">{}</td>`, strconv.Itoa(int(math.Ceil(barSteps*part))), comma(value.Int))
		return
	case asBytes:
		shown = spellBytes(value.Int)
	case asShare:
		shown = percent(value.Float)
	case asP:
		shown = stats.FormatP(value.Float)
	default:
		shown = humanize.FormatFloat("#,###.##", value.Number())
	}
	out.Add(`<td class="n" data-value="{}">{}</td>`, strconv.FormatFloat(value.Number(), 'g', 12, 64), shown)
}

// barSteps is how many lengths a bar can have. Each is a class, since the page allows no style attribute.
const barSteps = 50

func barStyle() markup.HTML {
	var out strings.Builder
	for step := range barSteps + 1 {
		fmt.Fprintf(&out, ".w%d{--w:%d%%}", step, 100*step/barSteps)
	}
	return markup.HTML(out.String())
}
