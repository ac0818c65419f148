package jobs

import (
	"time"

	"logmill/internal/civil"
	"logmill/mapreduce"
)

// TrafficRow is one hour of one crawler and kind. Those that give no name have an empty Crawler, Purpose and Verification.
type TrafficRow struct {
	Site         string `parquet:"site,dict"`
	Week         Date   `parquet:"week,date"`
	Day          Date   `parquet:"day,date"`
	Weekday      int32  `parquet:"weekday"` // 1 is Monday, 7 Sunday
	Hour         int32  `parquet:"hour"`    // 0 to 23, in the run's zone
	Start        int64  `parquet:"hour_start,timestamp(millisecond)"`
	Crawler      string `parquet:"crawler,dict"`
	Purpose      string `parquet:"purpose,dict"`
	Verification string `parquet:"verification,dict"`
	Requests     int64  `parquet:"requests" total:"sum"`
	Bytes        int64  `parquet:"bytes" total:"sum"`
	Kind         string `parquet:"kind,dict"`
}

// PeopleWeeklyRow is one week of everyone who is not taken for a robot.
type PeopleWeeklyRow struct {
	Site     string `parquet:"site,dict"`
	Week     Date   `parquet:"week,date"`
	Requests int64  `parquet:"requests" total:"sum"`
	Bytes    int64  `parquet:"bytes" total:"sum"`
	Clients  int64  `parquet:"clients" total:"none"`
	Sessions int64  `parquet:"sessions" total:"sum"`
	// SessionSeconds adds up the pauses within sessions, each in the week in which it ends.
	SessionSeconds     int64    `parquet:"session_seconds" total:"sum"`
	MeanSessionSeconds *float64 `parquet:"mean_session_seconds" total:"none"` // nil if no session started
}

// The tables of the traffic job.
var (
	TrafficTable = NewTable[TrafficRow]("traffic")
	PeopleWeekly = NewTable[PeopleWeeklyRow]("people_weekly")
)

var (
	byQuarterHour = mapreduce.NewAggregate("traffic.quarters", (*Totals).Add)
	peopleSlots   = mapreduce.NewAggregate("traffic.slots", (*span).widen)
)

// Traffic tells when the load came, and how many people made how many sessions.
var Traffic = &Job{
	Name:       "traffic",
	Aggregates: []mapreduce.AnyAggregate{byQuarterHour, peopleSlots},
	Tables:     []AnyTable{TrafficTable, PeopleWeekly},
	mapTotals: totalling{
		origin: func(b *Burst, out *mapreduce.Emitter) {
			for quarter, totals := range b.ByQuarter {
				byQuarterHour.Emit(out, b.Week.Group(), b.kindKey(out).Int(quarter), totals)
			}
		},
		visitor: func(b *Burst, out *mapreduce.Emitter) {
			if b.Crawler == nil && !b.Kind.IsRobot() {
				emitStays(peopleSlots, out, b, b.siteKey(out), 0)
			}
		},
	},
	Finish: func(w *Week) {
		var people rowsByKey[string, PeopleWeeklyRow]
		sites := addHours(w, &people)
		countSessions(w, &people)
		for _, site := range sites {
			row := people.get(site)
			row.Site, row.Week = site, w.Monday
			if row.Sessions > 0 {
				row.MeanSessionSeconds = new(float64(row.SessionSeconds) / float64(row.Sessions))
			}
			PeopleWeekly.Add(w, *row)
		}
	},
}

// addHours writes the traffic table, totals people's requests, and returns the sites that have some.
func addHours(w *Week, people *rowsByKey[string, PeopleWeeklyRow]) (sites []string) {
	hours := hoursOf(w.Period, w.Settings.Zone)
	var current kindID
	var purpose string
	var row TrafficRow
	for key, totals := range byQuarterHour.All(w.State) {
		id := readKindID(key.Text(), key)
		hour := &hours[key.Int()]
		if row.Requests == 0 || id != current || hour.Start != row.Start {
			if row.Requests > 0 {
				TrafficTable.Add(w, row)
			}
			if id != current {
				current, purpose = id, id.purpose(w)
			}
			row = *hour
			row.Site, row.Crawler, row.Purpose, row.Verification, row.Kind = id.site, id.name, purpose, id.verdict(), id.kind.String()
		}
		row.Requests += totals.Requests
		row.Bytes += totals.Bytes
		if !id.kind.IsRobot() {
			week := people.get(id.site)
			if week.Requests == 0 {
				sites = append(sites, id.site)
			}
			week.Requests += totals.Requests
			week.Bytes += totals.Bytes
		}
	}
	if row.Requests > 0 {
		TrafficTable.Add(w, row)
	}
	return sites
}

// hoursOf returns, for each quarter hour of a week, a row with the columns that tell its hour.
// When the clocks go back, the hour that they show twice is two hours.
func hoursOf(week Period, zone *time.Location) []TrafficRow {
	var hours []TrafficRow
	var hour TrafficRow
	var lastOffset int
	for at := week.Start; at < week.End; at += QuarterHour {
		clock := time.Unix(at, 0).In(zone)
		_, offset := clock.Zone()
		if at == week.Start || offset != lastOffset || int32(clock.Hour()) != hour.Hour {
			day := civil.DateOf(clock)
			hour = TrafficRow{Week: week.Monday, Day: day, Weekday: int32(day-day.Week()) + 1, Hour: int32(clock.Hour()), Start: 1000 * at}
		}
		hours, lastOffset = append(hours, hour), offset
	}
	return hours
}

func countSessions(w *Week, people *rowsByKey[string, PeopleWeeklyRow]) {
	type person struct{ site, client string }
	sessions := visitFinder[person]{gap: w.Settings.VisitGap}
	for key, slot := range peopleSlots.All(w.State) {
		visitor, before := person{key.Text(), key.Text()}, sessions
		continues := sessions.continues(visitor, slot)
		if slot.First < 0 {
			continue
		}
		row := people.get(visitor.site)
		if !before.started || before.last < 0 || before.visitor != visitor {
			row.Clients++
		}
		if continues {
			row.SessionSeconds += sessions.last - before.last
		} else {
			row.Sessions++
			row.SessionSeconds += slot.Last - slot.First
		}
	}
}
