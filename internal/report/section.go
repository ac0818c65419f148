package report

import (
	"fmt"
	"strconv"

	"logmill/internal/query"
	"logmill/internal/report/chart"
	"logmill/internal/report/markup"
)

// section is one part of the page, being built by one goroutine.
type section struct {
	id, title string
	*folder
	*history
	*rankings

	out      markup.Builder
	tables   []*Table
	findings []finding
}

// finding is a sentence for the top of the page.
type finding struct {
	topic    topic
	sentence string
	warns    bool
	section  *section
}

// topic orders the findings.
type topic uint8

const (
	aboutShare topic = iota
	aboutAI
	aboutChanges
	aboutRobots
	aboutErrors
	aboutImpostors
	aboutCoverage
	aboutQuality
)

func (s *section) find(about topic, format string, args ...any) {
	s.findings = append(s.findings, finding{about, fmt.Sprintf(format, args...), false, s})
}

// warn is find for what the reader may want to act on.
func (s *section) warn(about topic, format string, args ...any) {
	s.findings = append(s.findings, finding{about, fmt.Sprintf(format, args...), true, s})
}

func (s *section) paragraph(text string) { s.out.Add(`<p>{}</p>`, clip(text, maxSentence)) }

// nothing stands in for a view that has no data, and says why or how to get some.
func (s *section) nothing(text string) {
	s.out.Add(`<p class="nothing">{}</p>`, clip(text, maxSentence))
}

// needsJob reports whether the table is missing, and if so says how to get it.
func (s *section) needsJob(table source, job string) bool {
	if !table.exists() {
		s.nothing("This needs the " + job + " job, which was not run. Run the logs into a new folder without --jobs.")
	}
	return !table.exists()
}

// sideBySide puts the cards that fill adds in two columns, where the screen has room.
func (s *section) sideBySide(fill func()) {
	s.out.Add(`<div class="pair">`)
	fill()
	s.out.Add(`</div>`)
}

func (s *section) card(title, note string, fill func()) {
	s.out.Add(`<div class="card"><h3>{}</h3>`, title)
	if note != "" {
		s.out.Add(`<p class="note">{}</p>`, clip(note, maxSentence))
	}
	fill()
	s.out.Add("</div>\n")
}

func (s *section) table(t *Table) { s.card(t.title, t.note, func() { s.rows(t) }) }

func (s *section) rows(t *Table) {
	if len(t.Rows) == 0 {
		s.nothing("None.")
		return
	}
	s.tables = append(s.tables, t)
	writeTable(&s.out, t, s.detailed)
	s.out.Add(`<p class="foot">`)
	if t.of > len(t.Rows) {
		s.out.Add(`<span>The top {} of {}.</span>`, comma(len(t.Rows)), comma(t.of))
	}
	if s.TableURL != nil {
		s.out.Add(`<a href="{}" download>Download CSV</a>`, s.TableURL(t.ID))
	}
	s.out.Add(`</p>`)
}

// colours is how many series can be told apart.
const colours = 7

func colour(i int) string { return "c" + strconv.Itoa(i) }

// pie adds a card with a pie and its exact figures.
func (s *section) pie(title, note string, parts []chart.Part) {
	whole := sum(parts, func(p chart.Part) int64 { return p.Value })
	s.card(title, note, func() {
		s.out.Add(`<div class="pie">{}<dl>`, chart.Pie(title, parts))
		for _, p := range parts {
			s.out.Add(`<dt><i class="{}"></i>{}</dt><dd>{}</dd><dd>{}</dd>`, p.Class, p.Name, comma(p.Value), percentOf(p.Value, whole))
		}
		s.out.Add(`</dl></div>`)
	})
}

// rankedPie adds a card with a ranking, whose first rows are also the slices of a pie.
func (s *section) rankedPie(id, title, note string, groups *query.Groups, whole int64) {
	t := ranking(id, title, note, groups, whole)
	t.swatches = colours
	var parts []chart.Part
	rest := whole
	for i, g := range first(groups.Top, colours) {
		parts = append(parts, chart.Part{Name: clip(g.Key[len(g.Key)-1].Text, maxName), Class: colour(i), Value: g.Values[0].Int})
		rest -= g.Values[0].Int
	}
	s.card(title, note, func() {
		if len(parts) > 0 {
			s.out.Add(`<div class="pie small">{}<p>The top {} for <b>{}</b> of {}.</p></div>`,
				chart.Pie(title, append(parts, chart.Part{Name: "All others", Class: "rest", Value: max(rest, 0)})),
				accounts(len(parts)), percentOf(whole-rest, whole), plural(whole, "request"))
		}
		s.rows(t)
	})
}

func accounts(n int) string {
	if n == 1 {
		return "one accounts"
	}
	return comma(n) + " account"
}

// plot adds a card with a chart, and a key to its series.
func (s *section) plot(title, note string, svg markup.HTML, series []chart.Series) {
	s.card(title, note, func() {
		s.out.Add(`{}<p class="key">`, svg)
		for _, one := range series {
			s.out.Add(`<span><i class="{}"></i>{}</span> `, one.Class, one.Name)
		}
		s.out.Add(`</p>`)
	})
}

// panels adds views of which the script shows one at a time. Without it they all unfold in place.
func (s *section) panels(label string, fill func()) {
	s.out.Add(`<div class="panels" role="group" aria-label="{}">`, label)
	fill()
	s.out.Add(`</div>`)
}

func (s *section) panel(id, name string, chosen bool, fill func()) {
	var open markup.HTML
	if chosen {
		open = " open"
	}
	s.out.Add(`<details id="{}"{}><summary>{}</summary>`, id, open, name)
	fill()
	s.out.Add("</details>\n")
}

// tile is a headline figure.
type tile struct{ figure, label string }

func writeTiles(out *markup.Builder, tiles []tile) {
	out.Add(`<ul class="tiles">`)
	for _, t := range tiles {
		out.Add(`<li><b>{}</b> {}</li>`, t.figure, t.label)
	}
	out.Add(`</ul>`)
}
