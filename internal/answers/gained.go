package answers

import (
	"math"
	"slices"
	"time"

	"logmill/internal/civil"
	"logmill/internal/query"
	"logmill/internal/stats"
)

// oneSided finds the pages that were served in only one period of a comparison. One grouping serves both sides,
// since grouping by URL takes the most time.
type oneSided struct {
	*comparison
	zone  *time.Location
	pages int // that were asked for
	// alone counts each side's pages by the evidence on them.
	alone [2]map[evidence]int
	// most has the requests of each side's top pages so far, the fewest first.
	most [2][]int64
}

// evidence is what tells a page that came or went from one that is seldom wanted.
type evidence struct {
	requests int64 // 0 if it was served on one day only, as to a single visitor
	missing  bool  // its last request came in the other period, and found nothing
}

func newOneSided(c *comparison, zone *time.Location) *oneSided {
	return &oneSided{comparison: c, zone: zone, alone: [2]map[evidence]int{{}, {}}}
}

func (o *oneSided) grouping() query.Grouping {
	return query.Grouping{
		By: names("site", "path"), Measures: names("requests", "first_served", "last_served", "last_status", "last_seen"),
		Only: query.Filter{}.Is("method", "GET").Is("type", "page"), Having: o.admits,
	}
}

// sideOf returns the only side in which a page was served, or -1.
func (o *oneSided) sideOf(measures []query.Value) int {
	return slices.IndexFunc(o.sides[:], func(s *side) bool { return !measures[1].Null && s.holds(measures[1].Int, measures[2].Int) })
}

func (o *oneSided) evidenceOn(measures []query.Value, side int) (e evidence) {
	if measures[1].Int < measures[2].Int || len(o.sides[side].days) == 1 {
		e.requests = measures[0].Int
	}
	if status := measures[3].Int; status == 404 || status == 410 {
		day := int64(civil.DateOf(measures[4].Time().In(o.zone)))
		e.missing = o.sides[1-side].holds(day, day)
	}
	return e
}

// isReal reports whether chance would hardly put all the requests of any of the pages on one side.
func (o *oneSided) isReal(e evidence, side int) bool {
	share := float64(o.requests[side]) / float64(o.requests[0]+o.requests[1])
	return e.missing || e.requests > 0 && 2*float64(o.pages)*math.Pow(share, float64(e.requests)) < stats.DefaultOptions().Alpha
}

// admits counts a page, and lets it through if it is among its side's top pages so far.
func (o *oneSided) admits(measures []query.Value) bool {
	side, requests := o.sideOf(measures), measures[0].Int
	o.pages++
	if side < 0 {
		return false
	}
	o.alone[side][o.evidenceOn(measures, side)]++
	most := o.most[side]
	if o.top == 0 || len(most) == o.top && requests <= most[0] {
		return o.top == 0
	}
	place, _ := slices.BinarySearch(most, requests)
	most = slices.Insert(most, place, requests)
	o.most[side] = most[max(0, len(most)-o.top):]
	return true
}

func (o *oneSided) addTables(admitted *query.Groups) {
	gained, doubtfulGains := o.addSide(admitted, 1, "gained", "URLs gained: pages served only after", stats.ChangeNew)
	lost, doubtfulLosses := o.addSide(admitted, 0, "lost", "URLs lost: pages served only before", stats.ChangeGone)
	if gained+lost > 0 {
		o.say("Pages gained beyond chance: %s. Lost: %s.", comma(gained), comma(lost))
	}
	if doubtful := doubtfulGains + doubtfulLosses; doubtful > 0 {
		o.note("Marked as noise: %s served in only one period, but too seldom to tell that from chance.", plural(doubtful, "page"))
	}
}

func (o *oneSided) addSide(admitted *query.Groups, side int, id, title, verdict string) (sure, doubtful int) {
	for e, pages := range o.alone[side] {
		if o.isReal(e, side) {
			sure += pages
		} else {
			doubtful += pages
		}
	}
	own := *admitted
	own.Top = slices.DeleteFunc(slices.Clone(admitted.Top), func(g query.Group) bool { return o.sideOf(g.Values) != side })
	own.Distinct = sure + doubtful
	t := o.addGroups(id, title, "Requests are those of both periods, with any status.", &own)
	t.Columns = append(t.Columns, "verdict")
	for i, g := range own.Top {
		word := stats.ShiftNoise
		if o.isReal(o.evidenceOn(g.Values, side), side) {
			word = verdict
		}
		t.Rows[i] = append(t.Rows[i], query.TextValue(word))
	}
	t.cut(o.top)
	return sure, doubtful
}
