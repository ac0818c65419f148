package report

import (
	"cmp"
	"slices"

	"logmill/internal/coverage"
	"logmill/internal/crawler"
)

const maxCoveragePages = 50

func coverageSection(s *section) {
	table := s.whole(coverage.Table)
	rows := rowsOf[coverage.Row](table)
	if len(rows) == 0 {
		mismatch, err := coverage.Mismatch(s.ctx, s.snapshot)
		s.fail(err)
		s.nothing(cmp.Or(mismatch, "Logs cannot tell which pages crawlers miss. To find out, list the site's pages with “logmill spider https://your.site/ -o DIR”."))
		return
	}
	slices.SortStableFunc(rows, func(a, b coverage.Row) int { return cmp.Compare(b.Crawled, a.Crawled) })
	t := newTable("coverage-crawlers", "How much of the site each crawler reaches", sentences(
		"Top pages are the tenth with the highest PageRank; “by chance” is what as many random fetches would reach. Orphans are fetched, but nothing links to them. "+
			"Wasted requests ended in an error, a redirect or a noindex page.", table.scope()),
		Column{"Crawler", asCrawler}, Column{"Crawled", asBar}, Column{"Of all pages", asShare}, Column{"Of top pages", asShare}, Column{"By chance", asShare},
		Column{"Never crawled", asCount}, Column{"Orphans", asCount}, Column{"Median days since", asDecimal}, Column{"Wasted", asShare}, Column{"Site", asText})
	t.of = len(rows)
	for _, r := range first(rows, maxCrawlers) {
		t.add(r.Crawler, r.Crawled, r.CrawledShare, r.TopShare, r.RandomShare, r.NeverCrawled, r.Orphans, r.MedianDays, r.WastedShare, r.Site)
	}
	s.table(t)

	leader := rows[max(0, slices.IndexFunc(rows, func(r coverage.Row) bool {
		return slices.ContainsFunc(s.crawlers, func(c *crawlerHistory) bool { return c.purpose == crawler.Search && c.name == r.Crawler })
	}))]
	name := clip(leader.Crawler, maxName)
	s.find(aboutCoverage, "%s has crawled %s of the site's %s (%s), and wasted %s of its requests on errors, redirects and noindex pages.",
		name, comma(leader.Crawled), plural(leader.Pages, "page"), percentOf(leader.Crawled, leader.Pages), percent(leader.WastedShare))

	const others = "“logmill show DIR coverage_pages --crawler NAME” lists them for any crawler."
	missed := newTable("never-crawled", "Pages that "+name+" never crawled", "The most important first. "+others, Column{"URL", asLogText})
	orphans := newTable("orphans", "Orphans that "+name+" fetches", "Nothing on the site links to these.", Column{"URL", asLogText}, Column{"Fetches", asBar})
	missed.of, orphans.of = int(leader.NeverCrawled), int(leader.Orphans)
	pages := s.whole(coverage.PagesTable).where("site", is(leader.Site)).where("crawler", is(leader.Crawler))
	for _, page := range rowsOf[coverage.PageRow](pages) {
		switch {
		case page.Finding == coverage.NeverCrawled && len(missed.Rows) < maxCoveragePages:
			missed.add(page.URL)
		case page.Finding == coverage.Orphan && len(orphans.Rows) < maxCoveragePages:
			orphans.add(page.URL, page.Fetches)
		}
	}
	s.sideBySide(func() {
		s.table(missed)
		s.table(orphans)
	})
}
