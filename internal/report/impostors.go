package report

import (
	"cmp"
	"slices"

	"logmill/jobs"
)

const maxImpostors = 100 // addresses

func impostorsSection(s *section) {
	if s.needsJob(s.crawlersSource, "crawlers") {
		return
	}
	spoofed := s.spoofedRequests()
	if spoofed == 0 {
		if verified := sum(s.crawlers, func(c *crawlerHistory) int64 { return c.verified }); verified > 0 {
			s.paragraph("No impostor was found. " + plural(verified, "request") + " came from addresses known to be the operator's.")
		} else {
			s.nothing("No request could be checked, so each crawler is taken at its word. To catch impostors, save the operators' " +
				"address ranges with “logmill crawlers update” before a run.")
		}
		return
	}
	names := slices.DeleteFunc(slices.Clone(s.crawlers), func(c *crawlerHistory) bool { return c.spoofed == 0 })
	slices.SortStableFunc(names, func(a, b *crawlerHistory) int { return cmp.Compare(b.spoofed, a.spoofed) })
	s.warn(aboutImpostors, "%s used a crawler's name from an address that is not its operator's, most often %s (%s). No crawler's figures include them.",
		plural(spoofed, "request"), clip(names[0].name, maxName), comma(names[0].spoofed))
	t := newTable("impostor-names", "Names that impostors use", s.crawlersSource.scope(),
		Column{"Name", asCrawler}, Column{"Spoofed", asBar}, Column{"Of requests with the name", asShare})
	t.of = len(names)
	for _, c := range first(names, maxCrawlers) {
		t.add(c.name, c.spoofed, ratio(c.spoofed, c.spoofed+c.requests))
	}
	s.sideBySide(func() {
		s.table(t)
		clients := s.recent(jobs.CrawlerClients.Name()).where("verification", isSpoofed)
		if !s.needsJob(clients, "agents") {
			top := clients.totals([]string{"client", "crawler"}, maxImpostors, "requests")
			s.table(ranking("impostor-clients", "Their addresses", clients.scope(), top, requestsIn(top)))
		}
	})
}
