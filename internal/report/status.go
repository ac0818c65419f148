package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"logmill/internal/parquetio"
	"logmill/internal/report/chart"
)

const (
	maxColumns = 100
	maxSlices  = 8
)

// statusTotal is one status over the whole period.
type statusTotal struct {
	status          int
	requests, bytes int64
}

func statusSection(s *section) {
	if s.needsJob(s.answersSource, "status") {
		return
	}
	totals := s.statuses
	if len(totals) == 0 {
		s.nothing("There are no requests to show.")
		return
	}
	parts := statusParts(totals)
	s.sideBySide(func() {
		s.pie("Share of each status", s.answersSource.scope(), parts)
		bars := slices.Clone(parts)
		for i, t := range first(totals, maxSlices) {
			bars[i].Name = strconv.Itoa(t.status)
		}
		s.plot("Requests by status", "", chart.Bars("Requests by status", bars), nil)
		statusOverTime(s)
	})
	all := sum(totals, func(t statusTotal) int64 { return t.requests })
	t := newTable("statuses", "Every status", "", Column{"Status", asProse}, Column{"Requests", asBar}, Column{"Share", asShare}, Column{"Sent", asBytes})
	for _, total := range totals {
		t.add(spellStatus(total.status), total.requests, ratio(total.requests, all), total.bytes)
	}
	behindStatuses(s, totals, all)
	s.table(t)
}

// statusTotals returns each status, the most requests first.
func statusTotals(answers []answer) []statusTotal {
	var totals []statusTotal
	places := map[int]int{}
	for _, a := range answers {
		place, seen := places[a.Status]
		if !seen {
			place, places[a.Status], totals = len(totals), len(totals), append(totals, statusTotal{status: a.Status})
		}
		totals[place].requests += a.Requests
		totals[place].bytes += a.Bytes
	}
	slices.SortFunc(totals, func(a, b statusTotal) int { return cmp.Or(cmp.Compare(b.requests, a.requests), a.status-b.status) })
	return totals
}

// statusClasses are the series of the charts over time. The last takes every other status.
var statusClasses = [...]chart.Series{
	{Name: "2xx success", Class: "s2"}, {Name: "3xx redirect or not modified", Class: "s3"},
	{Name: "4xx client error", Class: "s4"}, {Name: "5xx server error", Class: "s5"}, {Name: "Other", Class: "rest"},
}

func classOf(status int) int {
	if status < 200 || status > 599 {
		return len(statusClasses) - 1
	}
	return status/100 - 2
}

// statusParts colours each status in a shade of its class's colour.
func statusParts(totals []statusTotal) []chart.Part {
	var parts []chart.Part
	var shades [len(statusClasses)]int
	for _, t := range first(totals, maxSlices) {
		class := classOf(t.status)
		parts = append(parts, chart.Part{Name: spellStatus(t.status), Class: fmt.Sprint(statusClasses[class].Class, " shade", shades[class]%4), Value: t.requests})
		shades[class]++
	}
	if rest := totals[len(parts):]; len(rest) > 0 {
		parts = append(parts, chart.Part{Name: "Rest", Class: "rest", Value: sum(rest, func(t statusTotal) int64 { return t.requests })})
	}
	return parts
}

func statusOverTime(s *section) {
	byDay := func(a, b answer) int { return cmp.Compare(a.Day, b.Day) }
	from, to := slices.MinFunc(s.answers, byDay).Day, slices.MaxFunc(s.answers, byDay).Day
	step, unit := parquetio.Date(1), "day"
	if !s.answersDaily || to-from >= maxColumns {
		from = from.Week()
		weeks := (to-from)/7/maxColumns + 1
		if step, unit = 7*weeks, "week"; weeks > 1 {
			unit = plural(int(weeks), "week")
		}
	}
	var labels []string
	for day := from; day <= to; day += step {
		labels = append(labels, axisLabel(day, from, to))
	}
	if len(labels) < 2 {
		return
	}
	classes := statusClasses
	for _, a := range s.answers {
		class := &classes[classOf(a.Status)]
		if class.Values == nil {
			class.Values = make([]int64, len(labels))
		}
		class.Values[(a.Day-from)/step] += a.Requests
	}
	plot := func(title string, series []chart.Series) {
		series = slices.DeleteFunc(slices.Clone(series), func(c chart.Series) bool { return c.Values == nil })
		if len(series) > 0 {
			s.plot(title, "", chart.Columns(title, labels, series), series)
		}
	}
	plot("Requests per "+unit, classes[:])
	if classes[0].Values != nil || classes[1].Values != nil { // or it would be the same chart
		plot("Errors per "+unit, classes[2:4])
	}
}
