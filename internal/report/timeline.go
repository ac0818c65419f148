package report

import (
	"slices"
	"time"

	"logmill/internal/civil"
	"logmill/internal/query"
	"logmill/internal/report/chart"
)

const (
	maxStretches = 240
	day          = 24 * time.Hour
)

// grain is how long the columns of a time line are, and the column of the requests that they are added up from.
type grain struct {
	length       time.Duration
	name, column string
}

// grains are tried from the finest.
var grains = []grain{
	{time.Minute, "minute", "minute"}, {5 * time.Minute, "5 minutes", "minute"}, {15 * time.Minute, "15 minutes", "minute"},
	{time.Hour, "hour", "hour_start"}, {day, "day", "day"}, {7 * day, "week", "day"}, {7 * day, "week", "week"},
}

// timeAxis is equal stretches of time. Those of a day or more count dates, as midnights in UTC.
type timeAxis struct {
	grain
	start   time.Time
	columns int
	from    source
	// note is shown under the title.
	note string
}

// timeAxis returns the finest axis on which all the chosen requests can be totalled by a column, or else a part of them.
func (f *folder) timeAxis(by string) (partial timeAxis) {
	from, to := f.Filter.Seconds()
	days := f.days()
	from = max(from, f.weeks[0].first, days[0].Start(f.zone))
	to = min(to, f.weeks[len(f.weeks)-1].last, (days[len(days)-1]+1).Start(f.zone)-1)
	for _, g := range grains {
		a := timeAxis{grain: g, start: time.Unix(days[0].Start(f.zone), 0).In(f.zone)}
		begin, end := time.Unix(from, 0), time.Unix(max(from, to), 0)
		if g.length >= day {
			a.start, begin, end = days[0].Week().Time(), days[0].Time(), days[len(days)-1].Time()
		}
		if weeks := (end.Unix() - a.start.Unix()) / int64(7*day/time.Second) / maxStretches; g.length == 7*day && weeks > 0 {
			a.length, a.name = time.Duration(weeks+1)*7*day, plural(weeks+1, "week")
		}
		a.start = a.at(a.place(begin))
		a.columns = a.place(end) + 1
		if a.columns > maxStretches {
			continue
		}
		a.from = f.having(g.column, by)
		if a.from.exact() {
			return a
		}
		if a.from.usable() && (!partial.from.usable() || g.length == day) {
			partial = a
		}
	}
	return partial
}

// place returns the column that a time falls into. Seconds keep it right over more centuries than a Duration has.
func (a timeAxis) place(t time.Time) int {
	return int((t.Unix() - a.start.Unix()) / int64(a.length/time.Second))
}

func (a timeAxis) at(place int) time.Time {
	return time.Unix(a.start.Unix()+int64(place)*int64(a.length/time.Second), 0).In(a.start.Location())
}

// series totals the requests into some series, by the place that a value of a column has among them.
func (a timeAxis) series(by string, all []chart.Series, placeOf func(query.Value) int) []chart.Series {
	all = slices.Clone(all)
	for _, g := range a.from.totals([]string{a.column, by}, 0, "requests").Top {
		one, place := &all[placeOf(g.Key[1])], a.place(g.Key[0].Time())
		if one.Values == nil {
			one.Values = make([]int64, a.columns)
		}
		one.Values[max(0, min(place, a.columns-1))] += g.Values[0].Int
	}
	return all
}

// stretch describes a column. Its link never reaches outside the chosen period.
func (s *section) stretch(a timeAxis, place int) chart.Stretch {
	from, to := a.at(place), a.at(place+1).Add(-time.Minute)
	var one chart.Stretch
	if a.length >= day {
		first, last := civil.DateOf(from), civil.DateOf(to)
		one = chart.Stretch{Label: axisLabel(first, civil.DateOf(a.start), civil.DateOf(a.at(a.columns))),
			Title: spellDays(first, last), Since: first.String(), Until: last.String()}
	} else {
		one = chart.Stretch{Label: from.Format("15:04"), Title: from.Format("2 Jan 2006, 15:04"), Since: spellMinute(from), Until: spellMinute(to)}
		if a.length > time.Minute {
			one.Title += to.Format(" to 15:04")
		}
		if a.length*time.Duration(a.columns) > day {
			one.Label = from.Format("2 Jan 15:04")
		}
	}
	if since := s.choice("since"); place == 0 && since != "" && s.cutsInto(from, a.length) {
		one.Since = since
	}
	if until := s.choice("until"); place == a.columns-1 && until != "" && s.cutsInto(to, a.length) {
		one.Until = until
	}
	one.Address = s.link(narrowing{"since": one.Since, "until": one.Until})
	return one
}

// cutsInto reports whether the chosen period may leave out an end of a column.
func (s *section) cutsInto(end time.Time, length time.Duration) bool {
	from, to := s.Filter.Seconds()
	if length >= day {
		return !s.Filter.MatchDate(civil.DateOf(end)) || len(s.Filter.Times) > 0
	}
	return end.Unix() < from || end.Unix()+59 > to
}

// spellMinute spells a time for a filter. Near a change of the clocks, only the offset tells which time it is.
func spellMinute(t time.Time) string {
	_, before := t.Add(-2 * time.Hour).Zone()
	if _, after := t.Add(2 * time.Hour).Zone(); before != after {
		return t.Format("2006-01-02T15:04Z07:00")
	}
	return t.Format("2006-01-02T15:04")
}

// timeline adds a card with some series over time. Those with no values are left out.
func (s *section) timeline(what string, a timeAxis, series []chart.Series) {
	series = slices.DeleteFunc(slices.Clone(series), func(one chart.Series) bool { return one.Values == nil })
	if len(series) == 0 || a.columns < 2 {
		return
	}
	stretches := make([]chart.Stretch, a.columns)
	for i := range stretches {
		stretches[i] = s.stretch(a, i)
	}
	title, note := what+" per "+a.name, sentences(a.from.scope(), a.note)
	if s.Served != nil {
		note = sentences("Drag across it to narrow the period, or use the arrow keys with Shift, and Enter.", note)
	}
	s.plot(title, note, chart.Timeline(title, stretches, series), series)
}

func timelineSection(s *section) {
	if s.wanted != "" {
		return
	}
	if a := s.timeAxis("kind"); a.from.exact() || a.from.usable() && !s.having("status").exact() {
		var series []chart.Series
		for _, look := range kindLooks {
			series = append(series, chart.Series{Name: look.name, Class: look.class})
		}
		series = a.series("kind", series, func(kind query.Value) int { return lookOfKind(kind.Text) })
		if days := s.unjudgedDays(); len(days) > 0 && !a.from.isRequests() {
			a.note = "Up to " + spellDay(days[len(days)-1]) + " requests were not kept, so people and hidden robots count as unknown."
		}
		if judged := series[:len(series)-1]; slices.ContainsFunc(judged, func(one chart.Series) bool { return one.Values != nil }) {
			s.timeline("Requests", a, series)
			return
		}
	}
	a, classes := s.statusesOverTime()
	s.timeline("Requests", a, classes)
}

func (s *section) statusesOverTime() (timeAxis, []chart.Series) {
	a := s.timeAxis("status")
	if !a.from.usable() {
		return a, statusClasses[:]
	}
	return a, a.series("status", statusClasses[:], func(status query.Value) int { return classOf(int(status.Int)) })
}
