package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"logmill/internal/parquetio"
	"logmill/internal/query"
	"logmill/jobs"
)

const (
	maxStatusPanels = 24
	maxBehindStatus = 20 // clients, and URLs
)

// behindStatuses adds a panel for each status, with its clients and URLs.
func behindStatuses(s *section, totals []statusTotal, all int64) {
	clientsSource, urlsSource, weekSource := s.clients.from, s.urls.from, s.weekURLs.from
	clients, urls, weekURLs := s.clients.statuses, s.urls.statuses, s.weekURLs.statuses
	week := s.typicalWeek()
	weekRequests := requestsInWeek(s, week)
	weekNote := sentences(fmt.Sprintf("The week of %s, among its %s busiest URLs.", spellDay(week), comma(jobs.MaxRanked)), weekSource.scope())

	chosen := totals[0]
	if i := slices.IndexFunc(totals, func(t statusTotal) bool { return t.status >= 400 }); i >= 0 {
		chosen = totals[i]
		findErrors(s, totals, all, chosen, urls[chosen.status], urlsSource)
	} else if len(s.Filter.Statuses) == 0 {
		s.find(aboutErrors, "No request failed with a 4xx or 5xx status.")
	}
	shown := slices.Clone(first(totals, maxStatusPanels))
	if !slices.Contains(shown, chosen) {
		shown[len(shown)-1] = chosen
	}
	slices.SortFunc(shown, func(a, b statusTotal) int { return a.status - b.status })

	s.out.Add(`<h3>Who and what is behind each status</h3>`)
	if len(shown) < len(totals) {
		s.paragraph(fmt.Sprintf("The top %d of %s statuses. “logmill report DIR --status CODE -o FILE” shows any other.", len(shown), comma(len(totals))))
	}
	s.panels("Status", func() {
		for _, t := range shown {
			id := fmt.Sprint("status-", t.status)
			s.panel(id, strconv.Itoa(t.status), t == chosen, func() {
				s.sideBySide(func() {
					who := cmp.Or(clients[t.status], &query.Groups{})
					s.rankedPie(id+"-clients", "Clients answered "+spellStatus(t.status), clientsSource.scope(), who, requestsIn(who))
					title := "URLs answered " + spellStatus(t.status)
					switch {
					case s.needsJob(urlsSource, "urls"):
					case hasEveryURL(t.status):
						what := cmp.Or(urls[t.status], &query.Groups{})
						s.rankedPie(id+"-urls", title, urlsSource.scope(), what, requestsIn(what))
					default:
						what := cmp.Or(weekURLs[t.status], &query.Groups{})
						s.rankedPie(id+"-urls", title, weekNote, what, max(weekRequests[t.status], requestsIn(what)))
					}
				})
			})
		}
	})
}

// requestsInWeek counts each status in one week.
func requestsInWeek(s *section, week parquetio.Date) map[int]int64 {
	table := s.whole(jobs.StatusDaily.Name())
	if len(s.Filter.Crawlers) > 0 {
		table = s.whole(jobs.CrawlerStatus.Name()).genuine()
	}
	counts := map[int]int64{}
	for _, g := range table.inWeek(week).totals([]string{"status"}, 0, "requests").Top {
		counts[int(g.Key[0].Int)] = g.Values[0].Int
	}
	return counts
}

func findErrors(s *section, totals []statusTotal, all int64, commonest statusTotal, urls *query.Groups, from source) {
	whole := "the total"
	if s.Filter.String() != "" {
		whole = "those chosen"
	}
	sentence := fmt.Sprintf("The commonest error is %s: %s, %s of %s.", spellStatus(commonest.status),
		plural(commonest.requests, "request"), percentOf(commonest.requests, all), whole)
	if urls != nil && len(from.ignored) == 0 {
		top := urls.Top[0]
		sentence += fmt.Sprintf(" Its top URL%s is %s (%s).", from.during(), clip(top.Key[len(top.Key)-1].Text, 2*maxName), comma(top.Values[0].Int))
	}
	s.find(aboutErrors, "%s", sentence)
	failed := sum(totals, func(t statusTotal) int64 {
		if t.status/100 != 5 {
			return 0
		}
		return t.requests
	})
	if failed > 0 {
		s.warn(aboutErrors, "The server failed (5xx) on %s, %s of %s.", plural(failed, "request"), percentOf(failed, all), whole)
	}
}
