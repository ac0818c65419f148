package answers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/internal/settings"
	"logmill/internal/stats"
)

// mostChangesSaid bounds the verdicts of a comparison.
const mostChangesSaid = 12

// subject is one way to split the requests that a comparison counts.
type subject struct {
	id, title, column string
	only              query.Filter
	sentence          string // what a row counts, with %s for its key
}

func (s subject) byDay() query.Grouping {
	return query.Grouping{By: names("day", s.column), Measures: names("requests"), Only: s.only, Top: mostHeld}
}

var everyFoldersSubjects = []subject{
	{"kinds", "Requests by kind", "kind", query.Filter{}, "Requests of the kind %s"},
	{"crawlers", "Requests by crawler", "crawler", query.Filter{}.IsNot("crawler", "").IsNot("verification", "spoofed"), "Requests by %s"},
	{"statuses", "Requests by status", "status", query.Filter{}, "Answers with status %s"},
	{"sections", "Requests by section", "section", query.Filter{}, "Requests under %s"},
}

var violations = subject{"violations", "Violations of robots.txt", "crawler", query.Filter{}.IsNot("verification", "", "spoofed").IsNot("violation", ""), "Violations by %s"}

// comparison is a Compare at work.
type comparison struct {
	*Answer
	sides    [2]*side
	requests [2]int64 // of each side
	top      int
	changes  []change
}

// change is a difference that is more than noise.
type change struct {
	sentence string
	size     float64 // requests a day
}

// Compare sets two periods side by side, and says which differences are more than noise. They must not overlap,
// and f must choose no dates of its own.
func Compare(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, before, after query.Period, top int) (*Answer, error) {
	if !f.Period.IsZero() || len(f.Times) > 0 {
		return nil, query.Misusef("the two periods give the dates: leave out since and until")
	}
	requests, err := query.Open(ctx, snapshot, query.Requests)
	if err != nil {
		return nil, err
	}
	c := &comparison{Answer: newAnswer(), top: top}
	days, err := loggedDays(ctx, snapshot, requests, f.Sites)
	if err == nil {
		err = c.setSides(days, [2]query.Period{before, after})
	}
	if err != nil {
		return nil, err
	}
	c.noteUnkept(requests, query.Filter{Period: before})
	c.noteUnkept(requests, query.Filter{Period: after})
	stored, err := settings.Load(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	subjects := everyFoldersSubjects
	if len(stored.Robots) > 0 {
		subjects = append(slices.Clip(subjects), violations)
	}
	groupings := []query.Grouping{{By: names("day"), Measures: names("requests", "bytes", "errors", "median_millis", "p95_millis")}}
	for _, s := range subjects {
		groupings = append(groupings, s.byDay())
	}
	urls := newOneSided(c, requests.Zone())
	groupings = append(groupings, urls.grouping())
	for _, s := range c.sides {
		groupings = append(groupings, query.Grouping{Measures: names("median_millis", "p95_millis"), Only: query.Filter{Period: s.period}})
	}
	groups, err := requests.GroupAll(ctx, c.both(f), groupings...)
	if err != nil {
		return nil, err
	}
	c.addTotals(groups[0])
	c.addTimes(groups[0], groups[len(groups)-2:])
	for i, s := range subjects {
		daily := groups[1+i]
		if daily.Distinct > len(daily.Top) {
			if daily, err = c.busiestByDay(ctx, requests, c.both(f), s); err != nil {
				return nil, err
			}
		}
		c.addSubject(s, daily)
	}
	c.sayChanges()
	urls.addTables(groups[1+len(subjects)])
	return c.Answer, nil
}

// busiestByDay counts a subject that has too many keys by only the busiest of them.
func (c *comparison) busiestByDay(ctx context.Context, requests *query.Table, f query.Filter, s subject) (*query.Groups, error) {
	most := max(mostHeld/(len(c.sides[0].days)+len(c.sides[1].days)), 1)
	busiest, err := requests.Group(ctx, f, query.Grouping{By: names(s.column), Measures: names("requests"), Only: s.only, Top: most})
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, g := range busiest.Top {
		keys = append(keys, g.Key[0].String())
	}
	c.note("Of %s %s, the %s busiest are compared.", comma(busiest.Distinct), s.id, comma(len(keys)))
	return requests.Group(ctx, f.Is(s.column, keys...), s.byDay())
}

// figure is one count through both periods.
type figure struct {
	key    query.Value
	totals [2]int64
	daily  [2][]int64 // on each side's whole days
}

func (c *comparison) newFigure(key query.Value) *figure {
	return &figure{key: key, daily: [2][]int64{make([]int64, len(c.sides[0].whole)), make([]int64, len(c.sides[1].whole))}}
}

func (c *comparison) count(f *figure, day query.Value, n int64) {
	for i, s := range c.sides {
		if s.holds(day.Int, day.Int) {
			f.totals[i] += n
		}
		if place, whole := slices.BinarySearch(s.whole, day.Int); whole {
			f.daily[i][place] += n
		}
	}
}

func (f *figure) perDay(side int) float64 {
	var sum int64
	for _, n := range f.daily[side] {
		sum += n
	}
	return float64(sum) / float64(len(f.daily[side]))
}

func (f *figure) difference() float64 { return math.Abs(f.perDay(1) - f.perDay(0)) }

func (c *comparison) addTotals(days *query.Groups) {
	var figures []*figure
	for i, name := range names("requests", "bytes", "errors") {
		figures = append(figures, c.newFigure(query.TextValue(name)))
		for _, g := range days.Top {
			c.count(figures[i], g.Key[0], g.Values[i].Int)
		}
	}
	c.requests = figures[0].totals
	shifts := c.addFigures(subject{id: "totals", title: "In all", column: "figure"}, figures)
	c.say("%s, against %s: %s.", c.sides[1], c.sides[0], describe("requests", figures[0], shifts[0]))
}

func (c *comparison) addSubject(s subject, groups *query.Groups) {
	byKey := map[query.Value]*figure{}
	for _, g := range groups.Top {
		if byKey[g.Key[1]] == nil {
			byKey[g.Key[1]] = c.newFigure(g.Key[1])
		}
		c.count(byKey[g.Key[1]], g.Key[0], g.Values[0].Int)
	}
	figures := slices.SortedFunc(maps.Values(byKey), func(a, b *figure) int {
		return cmp.Or(cmp.Compare(b.difference(), a.difference()), a.key.Compare(b.key))
	})
	for i, shift := range c.addFigures(s, figures) {
		if f := figures[i]; shift.Real() {
			name := fmt.Sprintf(s.sentence, brief(cmp.Or(f.key.String(), "-")))
			c.changes = append(c.changes, change{describe(name, f, shift) + ".", f.difference()})
		}
	}
	c.Table(s.id).cut(c.top)
}

func (c *comparison) addFigures(s subject, figures []*figure) []stats.Shift {
	daily := make([]stats.Daily, len(figures))
	for i, f := range figures {
		daily[i] = stats.Daily{Before: f.daily[0], After: f.daily[1]}
	}
	shifts := stats.Shifts(daily, stats.DefaultOptions().Alpha)
	t := c.addTable(s.id, s.title, "", s.column, "before", "after", "before_per_day", "after_per_day", "change", "p", "verdict")
	for i, f := range figures {
		t.add(f.key, f.totals[0], f.totals[1], f.perDay(0), f.perDay(1), growth(f.perDay(0), f.perDay(1)), shifts[i].P, shifts[i].Verdict)
	}
	return shifts
}

// growth is nil where there was nothing to grow from.
func growth(before, after float64) *float64 {
	if before == 0 {
		return nil
	}
	return new(after/before - 1)
}

func describe(name string, f *figure, shift stats.Shift) string {
	before, after := decimal(f.perDay(0)), decimal(f.perDay(1))
	switch shift.Verdict {
	case stats.ChangeNew:
		return fmt.Sprintf("%s are new, at %s a day", name, after)
	case stats.ChangeGone:
		return fmt.Sprintf("%s are gone, from %s a day", name, before)
	case stats.ShiftNoise:
		return fmt.Sprintf("%s went from %s to %s a day, which is within the noise", name, before, after)
	}
	return fmt.Sprintf("%s %s from %s to %s a day", name, verb(shift), before, after)
}

func verb(shift stats.Shift) string {
	return cmp.Or(map[string]string{stats.ChangeUp: "rose", stats.ChangeDown: "fell"}[shift.Verdict], "went")
}

// addTimes gives each period's own percentiles, and tests those of its days.
func (c *comparison) addTimes(days *query.Groups, periods []*query.Groups) {
	if periods[0].Total.Values[0].Null || periods[1].Total.Values[0].Null {
		return
	}
	daily := make([]stats.Daily, 2)
	for _, g := range days.Top {
		for i, value := range g.Values[3:] {
			switch day := g.Key[0].Int; {
			case value.Null:
			case slices.Contains(c.sides[0].whole, day):
				daily[i].Before = append(daily[i].Before, value.Int)
			case slices.Contains(c.sides[1].whole, day):
				daily[i].After = append(daily[i].After, value.Int)
			}
		}
	}
	t := c.addTable("times", "Response time", "In milliseconds.", "figure", "before", "after", "change", "p", "verdict")
	for i, shift := range stats.Shifts(daily, stats.DefaultOptions().Alpha) {
		// A median of 0 ms is a time like any other.
		shift.Verdict = strings.NewReplacer(stats.ChangeNew, stats.ChangeUp, stats.ChangeGone, stats.ChangeDown).Replace(shift.Verdict)
		before, after := periods[0].Total.Values[i].Int, periods[1].Total.Values[i].Int
		if shift.Real() && cmp.Compare(after, before) != map[string]int{stats.ChangeUp: 1, stats.ChangeDown: -1}[shift.Verdict] {
			shift.Verdict = stats.ShiftNoise // the days moved, but the periods' own figures did not move with them
		}
		t.add(periods[0].Measures[i].Name, before, after, growth(float64(before), float64(after)), shift.P, shift.Verdict)
		if shift.Real() {
			c.changes = append(c.changes, change{fmt.Sprintf("The %s response time %s from %s to %s.",
				names("median", "95th percentile of the")[i], verb(shift), duration(before), duration(after)), math.Inf(1)})
		}
	}
}

func (c *comparison) sayChanges() {
	slices.SortStableFunc(c.changes, func(a, b change) int { return cmp.Compare(b.size, a.size) })
	for _, change := range c.changes[:min(len(c.changes), mostChangesSaid)] {
		c.say("%s", change.sentence)
	}
	switch more := len(c.changes) - mostChangesSaid; {
	case c.Table("totals").Cell(0, "verdict").Text == stats.ShiftTooFewDays:
		c.say("The periods are too short to tell a change from noise: one of them needs three days.")
	case len(c.changes) == 0:
		c.say("No kind, crawler, status or section changed by more than noise.")
	case more > 0:
		c.say("The tables mark %s.", plural(more, "more change"))
	}
}
