package report

import (
	"fmt"

	"logmill/jobs"
)

const maxPages = 50

func pagesSection(s *section) {
	pages := s.whole(jobs.TopPages.Name())
	if s.needsJob(pages, "urls") {
		return
	}
	week := s.typicalWeek()
	note := sentences("The week of "+spellDay(week)+", without images, scripts, styles and fonts.", pages.scope())
	tables := map[string]*Table{}
	for _, audience := range []string{jobs.AudienceCrawlers, jobs.AudiencePeople} {
		tables[audience] = newTable("pages-"+audience, "Pages that "+audience+" fetch most", note)
	}
	for _, top := range pages.inWeek(week).totalsEach([]string{"audience", "asset"}, s.urlKey(), maxPages, "requests") {
		if t, asset := tables[top.Total.Key[0].Text], top.Total.Key[1].Int != 0; !asset {
			t.rank(top)
			if t.of >= jobs.MaxRanked { // the table does not know how many more there were
				t.of, t.note = 0, sentences(fmt.Sprintf("The top %d.", len(t.Rows)), t.note)
			}
		}
	}
	s.sideBySide(func() {
		s.table(tables[jobs.AudienceCrawlers])
		s.table(tables[jobs.AudiencePeople])
	})
}
