package report

import (
	"cmp"
	"fmt"
	"strconv"

	"logmill/internal/query"
	"logmill/internal/report/chart"
)

const (
	maxDetailed    = 24 // crawlers
	maxDetailRows  = 10
	maxDetailWeeks = 52
)

func detailID(place int) string { return "crawler-" + strconv.Itoa(place+1) }

func detailSection(s *section) {
	if s.needsCrawlers() {
		return
	}
	crawlers, axis := s.genuineCrawlers(), s.weekAxis(maxDetailWeeks)
	if len(crawlers) > maxDetailed {
		s.paragraph(fmt.Sprintf("The top %d of %s crawlers. “logmill report DIR --crawler NAME -o FILE” shows any other.", maxDetailed, comma(len(crawlers))))
	}
	s.panels("Crawler", func() {
		for place, c := range first(crawlers, maxDetailed) {
			s.panel(detailID(place), clip(c.name, maxName), place == 0, func() { crawlerDetail(s, detailID(place), c, axis) })
		}
	})
}

func crawlerDetail(s *section, id string, c *crawlerHistory, axis *weekAxis) {
	s.out.Add(`<h3>{}</h3>`, clip(c.name, maxCell))
	s.paragraph(sentences(fmt.Sprintf("Purpose: %s. Operator: %s.", spellPurpose(c.purpose), cmp.Or(c.operator, "unknown")), s.crawlersSource.scope()))
	tiles := []tile{{comma(c.requests), "requests"}, {comma(c.visits), "visits"}, {comma(c.pages), "pages"}, {spellBytes(c.bytes), "sent"}}
	if c.verified+c.spoofed > 0 {
		tiles = append(tiles, tile{percentOf(c.verified, c.requests), "verified"}, tile{comma(c.spoofed), "more by impostors"})
	}
	writeTiles(&s.out, tiles)
	s.sideBySide(func() {
		if axis != nil {
			var series []chart.Series
			for i, m := range measures {
				series = append(series, chart.Series{Name: m.name, Class: colour(i), Values: axis.values(c, m)})
			}
			s.plot("Week by week", "In complete weeks.", chart.Lines("Visits and pages per week", axis.labels, series), series)
		}
		for _, b := range s.breakdowns {
			if b.from.exists() {
				groups := cmp.Or(b.crawlers[c.name], &query.Groups{})
				s.table(ranking(id+"-"+b.id, b.title, b.from.scope(), groups, requestsIn(groups)))
			}
		}
	})
}
