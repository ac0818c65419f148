package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"logmill/internal/crawler"
	"logmill/internal/query"
	"logmill/internal/report/markup"
	"logmill/internal/stats"
)

// writeTable writes t's rows. A site stands in the cell that follows it, which leaves a phone room for the counts.
func (s *section) writeTable(t *Table) {
	var largest int64 = 1 // of the bars or the shaded cells; no table has both
	s.out.Add(`<div class="scroll" tabindex="0"><table id="{}"><thead><tr>`, t.ID)
	var shown []int // the columns that have something in them
	for i, c := range t.Columns {
		isEmpty := !slices.ContainsFunc(t.Rows, func(row []query.Value) bool { return row[i].String() != "" })
		if i > 0 && isEmpty && len(t.Rows) > 0 && c.format != asURL && !t.isAside(i+1) || t.joinsSite(i+1) || t.isAside(i) {
			continue
		}
		shown = append(shown, i)
		s.writeHeading(t, i)
		if c.format == asBar || c.format == asHeat {
			for _, row := range t.Rows {
				largest = max(largest, row[i].Int)
			}
		}
	}
	s.out.Add(`</tr></thead><tbody>`)
	for i, row := range t.Rows {
		var swatch markup.HTML
		if i < t.swatches {
			swatch = markup.Fill(`<i class="{}"></i>`, colour(i))
		}
		s.out.Add(`<tr>`)
		for _, j := range shown {
			if format := t.Columns[j].format; format >= asCount {
				writeNumber(&s.out, row[j], format, largest)
			} else {
				s.writeText(t, row, j, swatch)
			}
			swatch = ""
		}
		s.out.Add("</tr>\n")
	}
	s.out.Add(`</tbody></table></div>`)
}

// joinsSite reports whether a column is text from a log that follows its site.
func (t *Table) joinsSite(column int) bool {
	return 0 < column && column < len(t.Columns) && t.Columns[column-1].format == asSite && t.Columns[column].format.isLogText()
}

// isAside reports whether a column is a referrer or an agent that stands below a URL or some reasons, where it has room.
func (t *Table) isAside(column int) bool {
	if column < 1 || column >= len(t.Columns) || t.Columns[column].format != asAgent && t.Columns[column].format != asReferrer {
		return false
	}
	return t.Columns[column-1].format == asURL || t.Columns[column-1].format == asProse || t.isAside(column-1)
}

func (f format) isLogText() bool {
	return f == asLogText || f == asURL || f == asSection || f == asAgent || f == asReferrer
}

func (s *section) writeHeading(t *Table, column int) {
	c, w := t.Columns[column], t.window
	numeric := c.format >= asCount
	s.out.Add(`<th{}`, attributeIf(numeric, ` class="n"`))
	descending := numeric
	if w.sortBy == column {
		s.out.Add(` aria-sort="{}"`, spellOrder(w.descending))
		descending = !w.descending
	}
	if s.Served == nil || slices.Contains(t.unsorted, column) || t.of < 2 {
		s.out.Add(`>{}</th>`, c.Name)
		return
	}
	s.out.Add(`><a href="{}">{}</a></th>`, s.listLink(t, narrowing{sortChoice: c.Name, orderChoice: spellOrder(descending)}), c.Name)
}

// writeText writes a cell of text, with its site above it and its asides below.
func (s *section) writeText(t *Table, row []query.Value, column int, lead markup.HTML) {
	if t.joinsSite(column) && row[column-1].Text != "" {
		lead += markup.Fill(`<span class="site">{}</span>`, clip(row[column-1].Text, 2*maxName))
	}
	text, class := s.linked(t, row, column)
	for aside := column + 1; t.isAside(aside); aside++ {
		if more, _ := s.linked(t, row, aside); cmp.Or(row[aside].Text, blank) != blank {
			text += markup.Fill(`<span class="aside">{}{}</span>`, attributeIf(t.Columns[aside].format == asReferrer, "from "), more)
		}
	}
	if t.isAside(column + 1) {
		class += " roomy"
	}
	if class == "" {
		s.out.Add(`<td>{}{}</td>`, lead, text)
	} else {
		s.out.Add(`<td class="{}">{}{}</td>`, class, lead, text)
	}
}

// linked returns a text as a link to its requests, and the class of its cell.
func (s *section) linked(t *Table, row []query.Value, column int) (_ markup.HTML, class string) {
	value, format := row[column], t.Columns[column].format
	text := clip(value.String(), maxCell)
	switch {
	case value.Null:
	case format == asProse:
		text, class = clip(value.Text, maxSentence), "prose"
	case format == asPurpose:
		text = spellPurpose(crawler.Purpose(value.Text))
	case format == asStatus && column == 0 && value.Kind == query.Integer:
		text, class = spellStatus(int(value.Int)), "wraps"
	case format == asTime && value.Kind == query.Timestamp && t.Columns[0].format == asDay:
		text = value.Time().In(s.zone).Format(time.TimeOnly)
	case format == asTime && value.Kind == query.Timestamp:
		text = value.Time().In(s.zone).Format(time.DateTime)
	case format == asClient:
		class = "address"
	case format.isLogText():
		text, class = cmp.Or(text, blank), "log"
	}
	key, sought := cmp.Or(t.keys[column], formatKeys[format]), value.String()
	if key == "path" {
		sought, _, _ = strings.Cut(sought, "?")
	}
	var address string
	if place, hasDetail := s.detailed[value.Text]; s.Served == nil && format == asCrawler && hasDetail {
		address = "#" + detailID(place)
	} else if s.Served != nil && len(sought) <= maxLinked {
		narrow := narrowingTo(key, sought)
		if t.joinsSite(column) && narrow != nil {
			maps.Copy(narrow, narrowingTo("site", row[column-1].Text))
		}
		address = s.link(narrow)
	}
	return anchor(address, text), class
}

// maxLinked is the longest text that is put into an address, which proxies take only up to some length.
const maxLinked = 2000

func writeNumber(out *markup.Builder, value query.Value, format format, largest int64) {
	if value.Null {
		out.Add(`<td class="n">–</td>`)
		return
	}
	part := value.Number() / float64(largest)
	var shown string
	switch length := strconv.Itoa(int(math.Ceil(barSteps * part))); format {
	case asCount:
		out.Add(`<td class="n">{}</td>`, comma(value.Int))
		return
	case asBar:
		out.Add(`<td class="n bar w{}">{}</td>`, length, comma(value.Int))
		return
	case asHeat:
		out.Add(`<td class="n heat w{}">{}</td>`, length, comma(value.Int))
		return
	case asBytes:
		shown = spellBytes(value.Int)
	case asShare:
		shown = percent(value.Float)
	case asChange:
		shown = fmt.Sprintf("%+.1f%%", 100*value.Float)
	case asP:
		shown = stats.FormatP(value.Float)
	default:
		shown = humanize.FormatFloat("#,###.##", value.Number())
		if value.Number() >= 1000 {
			shown = comma(int64(math.Round(value.Number())))
		}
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
