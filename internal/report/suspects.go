package report

import (
	"fmt"
	"slices"

	"logmill/internal/civil"
	"logmill/internal/judge"
	"logmill/internal/query"
	"logmill/jobs"
)

var scanner, scraper = judge.Scanner.String(), judge.Scraper.String()

// suspects returns the chosen requests of scanners and scrapers, from their table if it can follow the filters.
func (f *folder) suspects() source {
	from := f.recent(jobs.Suspects.Name())
	if !from.usable() {
		from = f.requests()
	}
	return from.is("kind", scanner, scraper)
}

// networkKeys returns the columns of --networks in which some suspect has a value.
func (f *folder) networkKeys() (keys []string) {
	from := f.suspects()
	if from.isRequests() { // it would need the files, which may be gone
		return nil
	}
	all := []string{"network", "asn", "country"}
	groups := from.totals(all, 0, "requests").Top
	for i, key := range all {
		if slices.ContainsFunc(groups, func(g query.Group) bool { return g.Key[i].String() != "" }) {
			keys = append(keys, key)
		}
	}
	return keys
}

func suspectsSection(s *section) {
	if requests, _ := s.kinds(); requests == nil {
		return
	}
	from := s.suspects()
	if s.cannotShow(from, "audience") {
		return
	}
	if from.count() == 0 {
		s.nothing("No scanner or scraper was found" + from.during() + ".")
		return
	}
	s.meanwhile(func(s *section) {
		const note = "An address is judged by the day, once for each agent that it sends. The kind and the reasons are those of its busiest such day."
		s.card("The busiest, and why they are taken for robots", sentences(note, from.scope()), func() {
			by := append([]string{"client"}, s.networkKeys()...)
			if t := s.ranking("suspect-clients", from, by, s.suspectDetails(from), "requests", "errors", "bytes"); t != nil {
				s.rows(t)
			}
		})
	})
	s.sideBySide(func() {
		s.list("suspect-agents", "What they call themselves", "", from, []string{"agent", "kind"})
		s.list("scanner-urls", "What scanners ask for", "", s.scannersURLs(), s.urlKey())
		if keys := s.networkKeys(); len(keys) > 0 {
			s.list("suspect-networks", "Their networks", "", from, keys, "requests", "bytes")
		}
	})
}

// suspectDetails counts each client's agents, and tells what its busiest visitor was accused of.
func (f *folder) suspectDetails(from source) details {
	columns := []Column{{"Agents", asCount}, {"Kind", asKind}, {"Reasons", asProse}, {"Agent", asAgent}}
	return details{columns, func(clients []query.Group) (rows [][]query.Value) {
		var names []string
		for _, client := range clients {
			names = append(names, client.Key[0].Text)
		}
		byClient := func(by ...string) map[string]*query.Groups {
			found := map[string]*query.Groups{}
			for _, groups := range from.is("client", names...).groupEach([]string{"client"}, query.Grouping{By: by, Measures: []string{"requests"}, Top: 1}) {
				found[groups.Total.Key[0].Text] = groups
			}
			return found
		}
		agents, visitors := byClient("agent"), byClient("day", "kind", "reasons", "agent", "site")
		for _, name := range names {
			if agents[name] == nil || visitors[name] == nil { // the read failed, and the folder has its error
				rows = append(rows, make([]query.Value, len(columns)))
				continue
			}
			// Reasons count what one visitor did on one whole day, so they say which part of the row they are about.
			busiest := visitors[name].Top[0].Key
			scope := "On " + spellDay(civil.Date(busiest[0].Int))
			if agents[name].Distinct > 1 {
				scope += ", with one of its " + plural(agents[name].Distinct, "agent")
			}
			if f.narrowed() || len(f.Filter.Times) > 0 {
				scope += ", whatever the filters"
			}
			rows = append(rows, query.RowOf(agents[name].Distinct, busiest[1], scope+": "+busiest[2].Text, busiest[3]))
		}
		return rows
	}}
}

func (f *folder) scannersURLs() source {
	return f.having(append(f.urlKey(), "kind")...).is("kind", scanner)
}

// suspectsFindings gives each kind's total. That is a problem unless it is slight, or the incidents tell all of it.
func suspectsFindings(s *section) {
	from := s.suspects()
	for _, kind := range []judge.Kind{judge.Scanner, judge.Scraper} {
		clients := from.is("kind", kind.String()).totals([]string{"client"}, 1, "requests", "errors", "bytes")
		requests := requestsIn(clients)
		if requests == 0 {
			continue
		}
		errors, bytes, all := clients.Total.Values[1].Int, clients.Total.Values[2].Int, s.countBeside(from, s.base())
		who := "Scanners"
		if kind == judge.Scraper {
			who = "Scrapers, which are robots that hide,"
		}
		sentence := fmt.Sprintf("%s made %s of all requests%s: %s from %s, with %s and %s sent.", who, percentOf(requests, all), from.during(),
			comma(requests), plural(clients.Distinct, "address"), plural(errors, "error"), spellBytes(bytes))
		if kind == judge.Scanner {
			sentence += s.scannersFavourite()
		}
		told := sum(first(s.incidents(), namedIncidents), func(i incident) int64 {
			if i.kind != kind.String() {
				return 0
			}
			return i.requests
		})
		if 100*requests < all || 10*told >= 9*requests {
			s.fact("%s", sentence)
		} else {
			s.problem(finding{harm: requests, sentence: sentence, advice: adviceOn[kind.String()], narrow: narrowing{"kind": kind.String()}, block: true})
		}
	}
}

// probingCrawlers is a sentence on the requests that have a crawler's name and a scanner's kind, or "".
func (s *section) probingCrawlers() string {
	from := s.namedAsCrawlers("kind")
	if n := from.genuine().is("kind", scanner).count(); n > 0 && from.scope() == s.crawlersSource.scope() {
		return fmt.Sprintf(" Of their requests, %s came from visitors that probed, and count as scanners'.", comma(n))
	}
	return ""
}

// scannersFavourite is a sentence on the URL that scanners asked for most, if one stands out.
func (s *section) scannersFavourite() string {
	from := s.scannersURLs()
	urls := from.totals([]string{listedURL}, 1, "requests")
	if len(urls.Top) == 0 || urls.Top[0].Key[0].Text == "" || urls.Top[0].Values[0].Int < max(2, requestsIn(urls)/20) {
		return ""
	}
	return fmt.Sprintf(" They asked most for %s (%s)%s.", clip(urls.Top[0].Key[0].Text, maxCell), plural(urls.Top[0].Values[0].Int, "time"), from.during())
}
