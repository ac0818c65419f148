package report

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"logmill/internal/civil"
	"logmill/internal/judge"
	"logmill/internal/query"
)

func (i incident) what() string {
	switch i.kind {
	case scanner:
		return "scan"
	case scraper:
		return "scrape"
	}
	return "flood"
}

func (i incident) who() string {
	switch {
	case i.crawler != "":
		return clip(i.crawler, maxName)
	case i.fleet > 0:
		return fmt.Sprintf("%s with the agent “%s”", plural(i.fleet, "address"), clip(i.agent, maxCell))
	}
	var names []string
	for _, client := range first(i.clients, 3) {
		names = append(names, clip(client, 2*maxName))
	}
	if more := len(i.clients) - len(names); more > 0 {
		names = append(names, comma(more)+" more")
	}
	if i.network != "" {
		return english.WordSeries(names, "and") + " (" + i.network + ")"
	}
	return english.WordSeries(names, "and")
}

func (i incident) seconds() int64 { return i.last.Unix() - i.first.Unix() + 1 }

// pace words how long the incident took and how fast it went.
func (i incident) pace() string {
	unit, name := int64(1), "second"
	if i.seconds() >= 2*3600 {
		unit, name = 3600, "hour"
	} else if i.seconds() >= 120 {
		unit, name = 60, "minute"
	}
	return fmt.Sprintf("%s, %s per %s", plural((i.seconds()+unit/2)/unit, name), comma(max(1, (i.requests*unit+i.seconds()/2)/i.seconds())), name)
}

// errorShare returns an incident's share of the errors of its days, or nil if that is not known.
func (f *folder) errorShare(i incident) *float64 {
	daily := f.choose(question{filter: query.Filter{Sites: f.Filter.Sites}, columns: []string{"day", "status"}})
	from, to := civil.DateOf(i.first.In(f.zone)), civil.DateOf(i.last.In(f.zone))
	var errors int64
	for _, g := range daily.totals([]string{"day", "status"}, 0, "requests").Top {
		if day := civil.Date(g.Key[0].Int); from <= day && day <= to && g.Key[1].Int >= 400 {
			errors += g.Values[0].Int
		}
	}
	if i.errors == nil || *i.errors > errors {
		return nil
	}
	return ratio(*i.errors, errors)
}

func (f *folder) narrowingToIncident(i incident) narrowing {
	to := narrowing{"kind": i.kind, "since": spellMinute(i.first.In(f.zone)), "until": spellMinute(i.last.In(f.zone))}
	switch {
	case i.crawler != "":
		to["crawler"] = i.crawler
	case i.fleet > 0:
		to["agent"] = i.agent
	default:
		to["client"] = strings.Join(i.clients, ",")
	}
	return to
}

// adviceOn tells what to do about too much of a kind.
var adviceOn = map[string]string{
	scanner:                "Check that nothing private was answered with 200, and block the scanners.",
	scraper:                "Block the scrapers if the load or the copying matters.",
	judge.Crawler.String(): "If it is the site's own program, find what set it off. Otherwise limit its rate at the server.",
}

func incidentsFindings(s *section) {
	for _, i := range first(s.incidents(), namedIncidents) {
		sentence := fmt.Sprintf("A %s began on %s: %s made %s in %s", i.what(), i.first.In(s.zone).Format("2 Jan 2006 at 15:04"), i.who(),
			plural(i.requests, "request"), i.pace())
		if share := s.errorShare(i); share != nil && *share > 0 {
			sentence += ", and " + percent(*share) + " of that day's errors"
		}
		sentence += "."
		switch {
		case i.reasons == "" || i.fleet > 0:
		case len(i.clients) > 1:
			sentence += " Evidence on the busiest: " + i.reasons + "."
		case !i.ofAll:
			sentence += " Evidence on its busiest agent: " + i.reasons + "."
		default:
			sentence += " Evidence: " + i.reasons + "."
		}
		s.problem(finding{harm: i.requests, sentence: sentence, advice: adviceOn[i.kind], narrow: s.narrowingToIncident(i), block: i.crawler == ""})
	}
}

func incidentsSection(s *section) {
	all := s.incidents()
	if len(all) == 0 {
		return
	}
	t := newTable("incident-list", "Scans, scrapes and floods", sentences("The largest first. Times are in "+s.zone.String()+".", s.suspects().scope()),
		Column{"Began", asText}, Column{"What", asText}, Column{"Who", asProse}, Column{"Requests", asBar}, Column{"Pace", asText},
		Column{"Of the day's errors", asShare}, Column{"Reasons of the busiest", asProse})
	for _, i := range all {
		t.add(i.first.In(s.zone).Format("2006-01-02 15:04"), i.what(), i.who(), i.requests, i.pace(), s.errorShare(i), i.reasons)
	}
	s.table(t)
}
