package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"logmill/internal/civil"
	"logmill/internal/report/chart"
)

const (
	maxPlottedWeeks = 104
	maxWeekColumns  = 53
	maxWeeklyRows   = 50
	maxPoints       = 100
)

// measure is one of the two weekly counts that are compared.
type measure struct {
	id, name string
	of       func(activity) int64
}

var measures = []measure{
	{"visits", "Visits", func(a activity) int64 { return a.visits }},
	{"pages", "Pages", func(a activity) int64 { return a.pages }},
}

func weeklySection(s *section) {
	if s.needsCrawlers() || s.cannotShow(s.weeklySource, "crawlers") {
		return
	}
	if scope := s.weeklySource.scope(); scope != "" {
		s.paragraph(scope)
	}
	crawlers := s.genuineCrawlers()
	axis := s.weekAxis(maxPlottedWeeks)
	if axis == nil {
		s.nothing("Charts over time need two complete weeks of logs, Monday to Sunday.")
	}
	s.sideBySide(func() {
		for _, m := range measures {
			if axis != nil {
				var series []chart.Series
				for i, c := range first(crawlers, colours) {
					series = append(series, chart.Series{Name: clip(c.name, maxName), Class: colour(i), Values: axis.values(c, m)})
				}
				title := m.name + " per week"
				s.plot(title, "The busiest crawlers, in complete weeks.", chart.Lines(title, axis.labels, series), series)
			}
		}
		visitsAgainstPages(s, crawlers)
		pagesPerVisit(s, crawlers)
	})
	var tables []panel
	for _, m := range measures {
		tables = append(tables, panel{"weekly-" + m.id, m.name, func() { s.table(weeklyTable(s, crawlers, m)) }})
	}
	s.panels("Measure", tables, 0)
}

// weekAxis is a run of weeks with none left out, so that a hole in the logs shows as one.
type weekAxis struct {
	from     civil.Date
	labels   []string
	complete []bool
}

// weekAxis spans the newest complete weeks. It is nil unless there are two.
func (h *history) weekAxis(most civil.Date) *weekAxis {
	weeks := completeOf(h.watched)
	if len(weeks) == 0 {
		return nil
	}
	to := weeks[len(weeks)-1].monday
	weeks = slices.DeleteFunc(weeks, func(w week) bool { return w.monday <= to-7*most })
	if len(weeks) < 2 {
		return nil
	}
	axis := &weekAxis{from: weeks[0].monday}
	for monday := axis.from; monday <= to; monday += 7 {
		axis.labels, axis.complete = append(axis.labels, axisLabel(monday, axis.from, to)), append(axis.complete, false)
	}
	for _, w := range weeks {
		axis.complete[(w.monday-axis.from)/7] = true
	}
	return axis
}

func (a *weekAxis) values(c *crawlerHistory, m measure) []int64 {
	values := slices.Repeat([]int64{chart.Gap}, len(a.labels))
	for i, complete := range a.complete {
		if complete {
			values[i] = m.of(c.weekly[a.from+7*civil.Date(i)])
		}
	}
	return values
}

func withVisits(crawlers []*crawlerHistory) []*crawlerHistory {
	return slices.DeleteFunc(slices.Clone(crawlers), func(c *crawlerHistory) bool { return c.visits == 0 || c.pages == 0 })
}

func visitsAgainstPages(s *section, crawlers []*crawlerHistory) {
	crawlers = withVisits(crawlers)
	var points []chart.Point
	for _, c := range first(crawlers, maxPoints) {
		name := clip(c.name, maxName)
		points = append(points, chart.Point{Name: clip(c.name, maxName/2), Class: colour(0), X: c.visits, Y: c.pages,
			Title: fmt.Sprintf("%s: %s, %s", name, plural(c.visits, "visit"), plural(c.pages, "page"))})
	}
	if len(points) < 2 {
		return
	}
	note := "A dot for each crawler: visits across and pages up, on logarithmic scales."
	if len(points) < len(crawlers) {
		note += fmt.Sprintf(" The top %d of %s.", len(points), comma(len(crawlers)))
	}
	s.plot("Visits against pages", note, chart.Scatter("Visits against pages", points), nil)
}

func pagesPerVisit(s *section, crawlers []*crawlerHistory) {
	crawlers = withVisits(crawlers)
	t := newTable("pages-per-visit", "Pages per visit", "How much each crawler takes once it has come.",
		Column{"Crawler", asCrawler}, Column{"Visits", asCount}, Column{"Pages", asCount}, Column{"Per visit", asDecimal})
	t.most = maxWeeklyRows
	for _, c := range crawlers {
		t.add(c.name, c.visits, c.pages, ratio(c.pages, c.visits))
	}
	s.table(t)
}

func weeklyTable(s *section, crawlers []*crawlerHistory, m measure) *Table {
	weeks, complete := slices.Clone(last(s.watched, maxWeekColumns)), completeOf(s.watched)
	if s.wanted != "" {
		weeks = slices.Clone(s.watched)
	}
	slices.Reverse(weeks)
	var note string
	if len(complete) > 0 {
		note = fmt.Sprintf("The total is of all weeks. The mean and standard deviation are of the %s.", plural(len(complete), "complete week"))
	}
	if len(complete) < len(s.watched) {
		note += " A star marks a week of which the logs lack some days."
	}
	if len(s.sites) > 1 {
		note += " The sites are added up."
	}
	if len(weeks) < len(s.watched) {
		note += fmt.Sprintf(" The columns show the last %d of %s weeks.", len(weeks), comma(len(s.watched)))
	}
	t := newTable(m.id+"-by-week", m.name+" by crawler and week, newest first", sentences(note),
		Column{"Crawler", asCrawler}, Column{"Total", asCount}, Column{"Mean", asDecimal}, Column{"Deviation", asDecimal})
	for _, w := range weeks {
		name := axisLabel(w.monday, weeks[len(weeks)-1].monday, weeks[0].monday)
		if !w.complete() {
			name += "*"
		}
		t.Columns = append(t.Columns, Column{name, asHeat})
	}
	crawlers = slices.SortedStableFunc(slices.Values(crawlers), func(a, b *crawlerHistory) int { return cmp.Compare(m.of(b.activity), m.of(a.activity)) })
	t.of, t.most = len(crawlers), maxWeeklyRows
	if s.Served == nil {
		crawlers = first(crawlers, t.most)
	}
	sample := make([]float64, len(complete))
	for _, c := range crawlers {
		for i, w := range complete {
			sample[i] = float64(m.of(c.weekly[w.monday]))
		}
		row := []any{c.name, m.of(c.activity), nil, nil}
		if len(sample) > 0 {
			row[2] = stat.Mean(sample, nil)
		}
		if len(sample) > 1 {
			row[3] = stat.StdDev(sample, nil)
		}
		for _, w := range weeks {
			row = append(row, m.of(c.weekly[w.monday]))
		}
		t.add(row...)
	}
	return t
}
