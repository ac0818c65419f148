package report

import (
	"fmt"
	"slices"
	"strings"

	"logmill/internal/answers"
	"logmill/internal/query"
	"logmill/jobs"
)

// answerRows is how many rows a file has of each table of an answer.
const answerRows = 25

// answerColumns is how the columns are shown that answers have besides those of the requests.
var answerColumns = map[string]Column{
	"timed": {"Requests", asCount}, "server_millis": {"Server time (ms)", asBar}, "median_millis": {"Median (ms)", asCount},
	"p95_millis": {"95th percentile (ms)", asCount}, "html_pages": {"HTML pages", asCount}, "assets": {"Assets", asCount},
	"robots_txt": {"robots.txt", asCount}, "other": {"Other", asCount}, "visits": {"Visits", asBar}, "pages_per_visit": {"Pages a visit", asDecimal},
	"distinct_url": {"URLs", asCount}, "last_status": {"Last status", asText}, "days_since_crawl": {"Days since", asCount},
	"trap": {"Sign", asText}, "before": {"Before", asCount}, "after": {"After", asCount},
	"before_per_day": {"Before, a day", asDecimal}, "after_per_day": {"After, a day", asDecimal}, "change": {"Change", asChange},
	"p": {"p", asP}, "verdict": {"Verdict", asText}, "figure": {"Figure", asText}, "parameter": {"Parameter", asLogText},
}

// answer draws the answer to a question about a source.
func (s *section) answer(from source, job string, ask answers.Func) {
	if s.wanted != "" && !s.owns(s.wanted) || s.cannotShow(from, job) {
		return
	}
	a, err := s.ask(s.id, from.filter, ask)
	if !s.fail(err) {
		s.writeAnswer(a, from)
	}
}

// owns reports whether a table is one of those of the section's answer.
func (s *section) owns(table string) bool { return strings.HasPrefix(table, s.id+"-") }

// ask gets an answer with as many rows as the page needs. The name tells it from others under the same filter.
func (s *section) ask(name string, filter query.Filter, ask answers.Func) (*answers.Answer, error) {
	top := answerRows
	switch listed := s.owns(s.choice(listChoice)); {
	case s.wanted != "" || listed && s.choice(sortChoice)+s.choice(findChoice) != "":
		top = 0
	case listed:
		top = s.rowsBefore() + pageRows
	}
	return remembered(s.folder, fmt.Sprintf("answer %s %#v %d", name, filter, top),
		func() (*answers.Answer, error) { return ask(s.ctx, s.snapshot, filter, top) },
		func(a *answers.Answer) int64 {
			return sum(a.Tables, func(t *answers.Table) int64 { return int64(len(t.Rows)) })
		})
}

func (s *section) writeAnswer(a *answers.Answer, from source) {
	notes := a.Notes
	if from.part != "" {
		notes = slices.Concat([]string{from.scope()}, notes)
	}
	s.out.Add(`<ul class="findings verdicts">`)
	for _, verdict := range a.Verdicts {
		s.out.Add(`<li>{}</li>`, s.words(verdict))
	}
	s.out.Add(`</ul>`)
	if len(notes) > 0 {
		s.nothing(sentences(notes...))
	}
	s.answerTables(a)
}

// answerTables draws an answer's tables, the narrow ones in pairs.
func (s *section) answerTables(a *answers.Answer) {
	var narrow []*Table
	for _, table := range a.Tables {
		table = table.ForReading()
		t := newTable(s.id+"-"+table.ID, table.Title, table.Note)
		for _, name := range table.Columns {
			if column, own := answerColumns[name]; own {
				t.Columns = append(t.Columns, column)
			} else {
				t.addKeys(name)
			}
		}
		t.Rows, t.of = table.Rows, table.Of
		if len(t.Columns) <= 4 && !slices.Contains(table.Columns, "referrer") {
			narrow = append(narrow, t)
		} else {
			s.table(t)
		}
	}
	if len(narrow) > 0 {
		s.sideBySide(func() {
			for _, t := range narrow {
				s.table(t)
			}
		})
	}
}

// fromRequests returns a section that answers a question about the requests.
func fromRequests(ask answers.Func) func(*section) {
	return func(s *section) { s.answer(s.requests(), "requests", ask) }
}

// wholePeriodList adds a list from a small table, if the answer above it could read only some of the requests.
func (s *section) wholePeriodList(title string, from source, by []string, measures ...string) {
	if !s.requests().exact() && from.usable() {
		s.list(s.id+"-all", title, "", from, by, measures...)
	}
}

func slowSection(s *section) {
	times := s.unfiltered(jobs.ResponseTimes.Name())
	if times.exists() && requestsIn(times.totals(nil, 0, "timed")) == 0 {
		s.nothing("The logs have no response times. In nginx they are $request_time, and in Apache %D.")
		return
	}
	s.answer(s.requests(), "requests", answers.Slow)
	s.wholePeriodList("Server time over the whole period", s.whole(jobs.ResponseTimes.Name()), []string{"kind", "crawler"}, "server_millis", "timed")
}

func budgetSection(s *section) {
	s.answer(s.requests(), "requests", answers.CrawlBudget)
	s.wholePeriodList("Crawlers' requests over the whole period", s.whole(jobs.CrawlBudget.Name()).genuine(), []string{"crawler", "type"}, "requests", "bytes")
}

func brokenSection(s *section) {
	s.answer(s.requests(), "requests", answers.BrokenLinks)
	s.wholePeriodList("The most followed over the whole period", s.whole(jobs.BrokenLinks.Name()), s.bySite("url", "referrer"))
}

func brokenFindings(s *section) {
	links := s.whole(jobs.BrokenLinks.Name())
	if most := links.totals([]string{"url", "referrer"}, fileRows, "requests"); len(most.Top) > 0 { // as its list asks
		link := most.Top[0]
		s.problem(finding{harm: requestsIn(most), advice: "Mend the links, or redirect the missing URLs.",
			sentence: fmt.Sprintf("People and crawlers followed broken links at least %s%s, most often to %s from %s (%s).", plural(requestsIn(most), "time"),
				links.during(), clip(link.Key[0].Text, maxCell), clip(link.Key[1].Text, maxCell), comma(link.Values[0].Int))})
	}
}

func referralsSection(s *section) {
	from := s.whole(jobs.ReferralsTable.Name())
	if from.usable() && s.narrowed() { // the table of pages crawled cannot follow such a filter
		s.list("referrals-sources", "Visits by source", "", from, []string{"source", "channel"}, "visits")
		return
	}
	s.answer(from, "referrals", answers.Referrals)
}
