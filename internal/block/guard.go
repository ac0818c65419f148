package block

import (
	"net/netip"
	"slices"
	"strings"

	"logmill/internal/client"
	"logmill/internal/crawler"
	"logmill/internal/judge"
)

// Why a chosen visitor gets no rule. Each completes "requests came from".
const (
	notAddress    = "host names, which rules cannot hold"
	behindProxy   = "a CDN, a proxy or a private address"
	masked        = "masked addresses"
	verified      = "verified crawlers or their published addresses, which only robots.txt may turn away"
	unchecked     = "addresses that may be a crawler's own, since nothing has checked them against its operator's"
	withPeople    = "addresses that people use too"
	withCrawlers  = "addresses that a search engine's or another known crawler uses too"
	ignoresRobots = "visitors that give no true name, and so would not obey robots.txt"
	noToken       = "crawlers that have no name for robots.txt"
)

// guard knows the addresses that are never listed.
type guard struct {
	proxies, published []netip.Prefix
	maskedSites        map[string]bool
	// The filter asks for addresses, for people or for crawlers in so many words.
	wantsAddresses, wantsPeople, wantsCrawlers bool
}

func (m *maker) newGuard() *guard {
	f := &m.filter
	g := &guard{proxies: client.ProxyNetworks(), maskedSites: m.maskedSites()}
	g.wantsAddresses = len(f.Clients)+len(f.Networks) > 0
	g.wantsPeople = g.wantsAddresses || slices.Contains(f.Kinds, judge.Person.String())
	g.wantsCrawlers = g.wantsPeople || len(f.Crawlers)+len(f.Purposes)+len(f.Verifications) > 0 || slices.Contains(f.Kinds, judge.Crawler.String())
	for _, list := range m.rules.Settings.TrustedProxies {
		for word := range strings.SplitSeq(list, ",") {
			if network, ok := client.ParsePrefix(strings.TrimSpace(word)); ok {
				g.proxies = append(g.proxies, network)
			}
		}
	}
	if m.rules.Ranges == nil {
		return g
	}
	for name, list := range m.rules.Ranges.Lists {
		for network := range list.Prefixes {
			if strings.HasPrefix(name, crawler.CDNListPrefix) {
				g.proxies = append(g.proxies, network)
			} else {
				g.published = append(g.published, network)
			}
		}
	}
	return g
}

// maskedSites returns those where most of the chosen addresses are masked. Some servers mask only the last digit of others.
func (m *maker) maskedSites() map[string]bool {
	balance, sites := map[string]int{}, map[string]bool{}
	for i := range m.chosen {
		v := &m.chosen[i]
		if addr := addrOf(v); addr.IsValid() && client.LooksMasked(addr) {
			balance[v.site]++
		} else {
			balance[v.site]--
		}
	}
	for site, lead := range balance {
		sites[site] = lead > joinAddresses
	}
	return sites
}

// spares returns why a visitor's address must not be listed, or "".
func (g *guard) spares(v *visitor, addr netip.Addr, c *company) string {
	switch {
	case !addr.IsValid():
		return notAddress
	case client.IsProxy(addr) || !addr.IsGlobalUnicast():
		return behindProxy
	case client.LooksMasked(addr) || g.maskedSites[v.site] && strings.HasSuffix(v.client, "0"):
		return masked
	case c.verified:
		return verified
	case c.unchecked && !c.scanner && !g.wantsAddresses:
		return unchecked
	case c.person && !g.wantsPeople:
		return withPeople
	case c.known && !c.scanner && !g.wantsCrawlers:
		return withCrawlers
	}
	return g.sparesNetwork(netip.PrefixFrom(addr, addr.BitLen()))
}

func (g *guard) sparesNetwork(network netip.Prefix) string {
	switch {
	case slices.ContainsFunc(g.proxies, network.Overlaps):
		return behindProxy
	case slices.ContainsFunc(g.published, network.Overlaps):
		return verified
	}
	return ""
}
