package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"logmill/internal/judge"
	"logmill/internal/query"
)

const (
	// incidentRequests is the least size of a scan or a scrape.
	incidentRequests = 100
	// fleetClients is how many addresses with one agent, and a few requests each, are one incident.
	fleetClients = 10
	// A flood is one crawler's hours with floodRequests, and floodFactor times its own and the site's usual hour.
	floodRequests, floodFactor = 600, 5
	// together is how close the starts and ends of two clients' runs must be to be one incident.
	together = 2 * time.Minute

	namedIncidents = 3   // on the first screen
	maxFloods      = 10  // each costs a reading of its requests
	maxIncidents   = 200 // of each other sort
)

// incident is a scan, a scrape or a flood.
type incident struct {
	kind string
	// It was made by some clients, by a fleet with one agent, or by a crawler.
	clients        []string
	agent, crawler string
	fleet          int64

	network string
	evidence
	first, last time.Time
	requests    int64
	errors      *int64 // nil if they are not known
}

// evidence is the reasons against the busiest visitor of an incident.
type evidence struct {
	reasons string
	ofAll   bool // that visitor made all of it
}

var incidentMeasures = []string{"requests", "errors", "first_seen", "last_seen"}

// measured fills in incidentMeasures.
func (i incident) measured(g query.Group) incident {
	i.requests, i.errors, i.first, i.last = g.Values[0].Int, new(g.Values[1].Int), g.Values[2].Time(), g.Values[3].Time()
	return i
}

// incidents returns the largest first.
func (f *folder) incidents() []incident {
	return once(f, "incidents", func() []incident {
		all := slices.Concat(f.clientIncidents(), f.fleetIncidents(), f.floods())
		slices.SortStableFunc(all, func(a, b incident) int { return cmp.Or(cmp.Compare(b.requests, a.requests), a.first.Compare(b.first)) })
		return all
	})
}

// largest returns the groups that are large enough for an incident, and the evidence on each.
func largest(from source, by ...string) (groups []query.Group, reasons []evidence) {
	groups = slices.DeleteFunc(slices.Clone(from.totals(by, maxIncidents, incidentMeasures...).Top), func(g query.Group) bool { return g.Values[0].Int < incidentRequests })
	if len(groups) == 0 {
		return nil, nil
	}
	why := from.totals(append(slices.Clone(by), "reasons", "agent", "site"), 10*maxIncidents, "requests").Top
	reasons = make([]evidence, len(groups))
	for i, g := range groups {
		if at := slices.IndexFunc(why, func(w query.Group) bool { return slices.Equal(w.Key[:len(by)], g.Key) }); at >= 0 {
			reasons[i] = evidence{why[at].Key[len(by)].Text, why[at].Values[0].Int == g.Values[0].Int}
		}
	}
	return groups, reasons
}

func (f *folder) clientIncidents() (all []incident) {
	groups, reasons := largest(f.suspects(), append([]string{"day", "kind", "client"}, f.networkKeys()...)...)
	for n, g := range groups {
		one := incident{kind: g.Key[1].Text, clients: []string{g.Key[2].Text}, evidence: reasons[n]}.measured(g)
		var place []string
		for i, key := range f.networkKeys() {
			if text := g.Key[3+i].String(); text != "" && key == "asn" {
				place = append(place, "AS"+text)
			} else if text != "" {
				place = append(place, clip(text, maxName))
			}
		}
		one.network = strings.Join(place, ", ")
		at := slices.IndexFunc(all, func(other incident) bool {
			return other.kind == one.kind && other.first.Sub(one.first).Abs() <= together && other.last.Sub(one.last).Abs() <= together
		})
		if at < 0 {
			all = append(all, one)
		} else {
			all[at].join(one)
		}
	}
	return all
}

func (i *incident) join(other incident) {
	i.clients, i.requests, i.errors = append(i.clients, other.clients...), i.requests+other.requests, new(*i.errors+*other.errors)
	if other.first.Before(i.first) {
		i.first = other.first
	}
	if other.last.After(i.last) {
		i.last = other.last
	}
	if other.network != i.network {
		i.network = ""
	}
}

func (f *folder) fleetIncidents() (all []incident) {
	from := f.suspects()
	if from.isRequests() { // a fleet is counted in rows, and only a row of suspects is a visitor
		return nil
	}
	groups, reasons := largest(from, "day", "kind", "agent")
	for n, g := range groups {
		if g.Rows >= fleetClients && g.Values[0].Int <= fleetClients*g.Rows {
			all = append(all, incident{kind: g.Key[1].Text, agent: cmp.Or(g.Key[2].Text, blank), fleet: g.Rows, evidence: reasons[n]}.measured(g))
		}
	}
	return all
}

// floods finds by the hour when a crawler far outdid itself and the site, and then reads those hours' requests.
func (f *folder) floods() (all []incident) {
	crawlers := f.having("hour_start", "kind", "crawler").is("kind", judge.Crawler.String())
	siteHours := f.choose(question{filter: f.base(), columns: []string{"hour_start"}}).totals([]string{"hour_start"}, 0, "requests").Top
	leastOnSite := max(floodRequests, floodFactor*usualHour(siteHours))
	if len(siteHours) == 0 || siteHours[0].Values[0].Int < leastOnSite { // no crawler's hour is larger than the site's
		return nil
	}
	hoursOf := map[string][]query.Group{}
	for _, g := range crawlers.totals([]string{"crawler", "hour_start"}, 0, "requests").Top {
		hoursOf[g.Key[0].Text] = append(hoursOf[g.Key[0].Text], g)
	}
	for name, hours := range hoursOf {
		least := leastOnSite
		if len(hours) > 24 { // enough to tell its own usual hour
			least = max(least, floodFactor*usualHour(hours))
		}
		hours = slices.DeleteFunc(hours, func(g query.Group) bool { return g.Values[0].Int < least })
		slices.SortFunc(hours, func(a, b query.Group) int { return a.Key[1].Compare(b.Key[1]) })
		for n, g := range hours {
			start := g.Key[1].Time()
			if n == 0 || start.Sub(all[len(all)-1].last) > time.Second {
				all = append(all, incident{kind: judge.Crawler.String(), crawler: name, first: start})
			}
			flood := &all[len(all)-1]
			flood.requests, flood.last = flood.requests+g.Values[0].Int, start.Add(time.Hour-time.Second)
		}
	}
	slices.SortFunc(all, func(a, b incident) int {
		return cmp.Or(cmp.Compare(b.requests, a.requests), a.first.Compare(b.first), cmp.Compare(a.crawler, b.crawler))
	})
	all = first(all, maxFloods)
	for n, flood := range all {
		from := f.requestsFor(question{filter: f.Filter.Between(flood.first, flood.last)}).is("crawler", flood.crawler).is("kind", flood.kind)
		if from.exact() && from.count() > 0 {
			all[n] = flood.measured(from.totals(nil, 0, incidentMeasures...).Total)
		}
	}
	return all
}

// usualHour returns the median of some hours, which come with the most requests first.
func usualHour(hours []query.Group) int64 {
	if len(hours) == 0 {
		return 0
	}
	return hours[len(hours)/2].Values[0].Int
}
