package report

import (
	"slices"

	"logmill/internal/client"
	"logmill/internal/query"
)

// cdnFindings goes by the busiest clients, which behind a CDN are nearly all its servers.
func cdnFindings(s *section) {
	const busiest = 2000
	clients := s.choose(question{filter: s.base(), columns: []string{"client"}, impostors: true})
	if !clients.usable() {
		clients = s.namedAsCrawlers("client")
	}
	if len(s.Filter.Clients)+len(s.Filter.Networks) > 0 || !clients.usable() || !s.mayBeBehindCDN() {
		return
	}
	census, groups := client.Census{}, clients.totals([]string{"client"}, busiest, "requests")
	census[""] = requestsIn(groups)
	for _, group := range groups.Top {
		census[""] -= group.Values[0].Int
		census.Add([]byte(group.Key[0].String()), group.Values[0].Int)
	}
	if cdn := census.Behind(); cdn != "" {
		s.problem(finding{harm: harmFirst, sentence: client.BehindNotice(cdn), advice: client.BehindAdvice})
	}
}

// mayBeBehindCDN spares a file the totalling of all clients if no CDN is among those that its status panels list.
func (s *section) mayBeBehindCDN() bool {
	if s.Served != nil || s.narrowed() || len(s.statuses) == 0 {
		return true
	}
	return slices.ContainsFunc(s.panelStatuses(), func(status int) bool {
		from := s.answered(status, "client")
		return !from.usable() || slices.ContainsFunc(from.totals([]string{"client"}, panelRows, "requests").Top, func(g query.Group) bool {
			addr, ok := client.ParseAddr([]byte(g.Key[0].Text))
			return ok && client.CDN(addr) != ""
		})
	})
}
