package query

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"logmill/internal/civil"
	"logmill/internal/requests"
)

// MatchSite reports whether f chooses a site. Like the other Match methods, it keeps no reference to its argument.
func (f *Filter) MatchSite(site string) bool {
	return len(f.Sites) == 0 || slices.ContainsFunc(f.Sites, func(name string) bool {
		return strings.EqualFold(f.aliases.Site(name), f.aliases.Site(cmp.Or(site, NoSite)))
	})
}

// MatchDate reports whether f chooses a day.
func (f *Filter) MatchDate(day civil.Date) bool {
	return f.Period.IsZero() || f.Period.Touches(day.Time(), day.Time())
}

// MatchLabels reports whether f chooses what a request's agent and address make of it.
func (f *Filter) MatchLabels(crawler, purpose, verification string) bool {
	return f.MatchCrawler(crawler) && allows(f.Purposes, purpose) && allows(f.Verifications, verification)
}

// MatchLine reports whether f chooses the texts of a request.
func (f *Filter) MatchLine(site, client, method, url []byte) bool {
	return f.MatchSite(requests.Lend(site)) && f.MatchClient(requests.Lend(client)) && allows(f.Methods, requests.Lend(method)) && f.MatchURL(requests.Lend(url))
}

// MatchWeek reports whether f chooses any day of the week that starts at first, a midnight UTC.
func (f *Filter) MatchWeek(first time.Time) bool {
	return f.Period.Touches(first, first.AddDate(0, 0, 6))
}

// MatchCrawler reports whether f chooses a crawler.
func (f *Filter) MatchCrawler(name string) bool {
	return allows(f.Crawlers, name)
}

// MatchClient reports whether f chooses a client.
func (f *Filter) MatchClient(client string) bool {
	if len(f.Networks) == 0 {
		return allows(f.Clients, client)
	}
	addr, _ := netip.ParseAddr(client) // a host name gives the zero Addr, which no network holds
	return containsFold(f.Clients, client) || slices.ContainsFunc(f.Networks, func(n netip.Prefix) bool { return n.Contains(addr) })
}

// MatchStatus reports whether f chooses a status.
func (f *Filter) MatchStatus(status int) bool {
	for _, r := range f.Statuses {
		if r.Low <= status && status <= r.High {
			return true
		}
	}
	return len(f.Statuses) == 0
}

// MatchURL reports whether f chooses a URL. Of a whole one, as the spider's tables have, the path and query count.
func (f *Filter) MatchURL(url string) bool {
	if len(f.URLs) > 0 && strings.HasPrefix(url, "http") {
		url = withoutHost(url)
	}
	return len(f.URLs) == 0 || slices.ContainsFunc(f.URLs, func(prefix string) bool { return strings.HasPrefix(url, prefix) })
}
