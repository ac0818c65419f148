package report

import (
	"math"
	"slices"
	"strings"
)

func named(sites []string) []string {
	return slices.DeleteFunc(slices.Clone(sites), func(site string) bool { return site == "" })
}

func (c *calendar) siteNames() string {
	sites := c.sites[:len(c.sites)-len(c.faint)]
	switch names := named(sites); {
	case len(names) == 0:
		return ""
	case len(names) > 1:
		return clip(names[0], 2*maxName) + " and " + plural(len(names)-1, "other site")
	case len(sites) > 1:
		return clip(names[0], 2*maxName) + " and requests that name no site"
	}
	return clip(sites[0], 2*maxName)
}

func (r *Report) subtitle() string {
	var notes []string
	if days := r.days(); len(days) > 0 {
		notes = append(notes, spellDays(days[0], days[len(days)-1]))
	}
	if text := r.Filter.String(); text != "" && r.Served == nil {
		notes = append(notes, "Filters: "+text)
	}
	if r.leavesOutImpostors() && r.history.spoofedRequests() > 0 {
		notes = append(notes, "Without "+plural(r.history.spoofedRequests(), "request")+" by impostors")
	}
	for _, from := range []source{r.history.statusSource, r.history.crawlersSource} {
		if scope := from.scope(); scope != "" && from.usable() && !slices.Contains(notes, scope) {
			notes = append(notes, scope)
		}
	}
	return clip(strings.Join(notes, " · "), maxSentence)
}

func (r *Report) tiles() []tile {
	h := r.history
	var tiles []tile
	if h.statusSource.usable() {
		requests := h.requestsWith(0, math.MaxInt)
		tiles = append(tiles, tile{comma(requests), nounFor(requests, "request")})
		if r.narrowed() {
			all := r.countBeside(h.statusSource, r.base())
			tiles = append(tiles, tile{percentOf(requests, all), "of all " + comma(all) + " in the period"})
		}
		tiles = append(tiles, tile{percentOf(h.requestsWith(400, math.MaxInt), requests), "errors (4xx, 5xx)"},
			tile{spellBytes(sum(h.statuses, func(t statusTotal) int64 { return t.bytes })), "sent"})
	} else if all := r.having(); len(r.weeks) > 0 && all.usable() {
		tiles = append(tiles, tile{comma(all.count()), nounFor(all.count(), "request") + all.during()})
	}
	if seen := len(h.genuineCrawlers()); seen > 0 && !r.lacksAgents() {
		if !r.narrowed() {
			tiles = append(tiles, r.robotsTile(), tile{percentOf(requestsOf(h.aiCrawlers()), h.crawlersWhole), "AI crawlers"})
		}
		tiles = append(tiles, tile{comma(seen), nounFor(seen, "crawler") + " seen"})
	}
	return tiles
}
