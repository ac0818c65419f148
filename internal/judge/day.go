package judge

import (
	"maps"
	"net/netip"

	"github.com/zeebo/xxh3"

	"logmill/internal/client"
	"logmill/internal/crawler"
)

// Visitor is one client's day with one agent on one site.
type Visitor struct {
	Site, Client string
	Agent        Agent
	Crawler      *crawler.Crawler // nil if it gives no crawler's name
	Verification crawler.Verification
	Evidence
}

// Day judges one day's visitors. Give them all to Observe and then all to Judge, each call with the visitors of one
// site and client. It keeps nothing that it is given.
//
// Verdicts do not depend on the order of the calls, up to maxSites sites and maxCrowds agents and networks. Beyond
// that they are the same for the same order.
type Day struct {
	rules  *Rules
	date   int32
	sites  map[uint64]*norms
	crowds map[uint64]crowd
	// noNorms stands for those of a site that was dropped.
	noNorms norms
	// reasons are those of the visitor on trial.
	reasons []byte
}

const (
	maxSites  = 1 << 16
	maxCrowds = 1 << 19
)

// NewDay returns a Day for a date, counted from 1970.
func (r *Rules) NewDay(date int32) *Day {
	return &Day{rules: r, date: date, sites: map[uint64]*norms{}, crowds: map[uint64]crowd{}}
}

// Reset makes d a new Day that has the old one's memory.
func (d *Day) Reset(date int32) {
	d.date = date
	clear(d.sites)
	clear(d.crowds)
}

// crowd counts some visitors that say they are browsers and do not probe.
type crowd struct {
	loading  int32 // fetched assets as a browser does
	referred int32 // did not, but sent a referrer
	bare     int32 // did neither
	whole    int32 // of the loading, asked for the page too
	guided   int32 // of the bare, asked for robots.txt or a sitemap
	roaming  int32 // of the referred, went from page to page
	pages    int64 // the PageSet of the bare
}

func crowdOf(v *Visitor) crowd {
	switch {
	case v.referredByOwnPage() && v.Loaded > 0 || v.Loaded == 0 && v.rushes():
		return crowd{loading: 1, whole: 1}
	case v.loads():
		return crowd{loading: 1}
	case v.followsLinks():
		return crowd{referred: 1, roaming: 1}
	case !v.isBare():
		return crowd{referred: 1}
	case v.has(markGuide):
		return crowd{bare: 1, guided: 1, pages: v.PageSet}
	}
	return crowd{bare: 1, pages: v.PageSet}
}

func (c crowd) plus(o crowd) crowd {
	return crowd{c.loading + o.loading, c.referred + o.referred, c.bare + o.bare, c.whole + o.whole, c.guided + o.guided,
		c.roaming + o.roaming, c.pages | o.pages}
}

func (c crowd) size() int64 { return int64(c.loading) + int64(c.referred) + int64(c.bare) }

// norms is what a day's log says is usual on a site.
type norms struct {
	// likely are the visitors with an up-to-date browser's agent.
	likely crowd
	// Of those that asked for a page, arrivals sent a referrer, and arrivalsLoading also fetched assets.
	arrivals, arrivalsLoading int32
	// linking are the visitors, crawlers too, that named one of the site's pages as a referrer, and rushing those that
	// fetched its assets without.
	linking, rushing int32
	// fanning are those that load assets, and get many "pages" for each that they view: assets with no extension, or prefetches.
	fanning int32
	// hasAssets is set if anybody fetched one, and referred if anybody sent a referrer.
	hasAssets, referred bool
	// The visitors with and without an agent, and those without that browse all the same.
	withAgent, withoutAgent, browsingWithout int32
}

// logsAgents is false if much of the site's log has no column for them.
func (n *norms) logsAgents() bool {
	return n.withAgent > 0 && n.browsingWithout*10 <= n.withoutAgent+10 && n.withoutAgent <= 20*n.withAgent
}

// sendsReferrers is false if the log has no column for them, or the site tells browsers to send none.
func (n *norms) sendsReferrers() bool {
	if n.linking == 0 { // a quiet day
		return n.hasAssets && n.referred && n.rushing == 0
	}
	return n.rushing <= 2+n.linking
}

// place is where some visitors come from.
type place struct {
	site    uint64
	network uint64 // the key of its crowd, or 0 if its neighbours say nothing of it
	addr    netip.Addr
	shared  bool // it is a CDN's address or a private one, which may stand for everybody
}

func placeOf(v *Visitor) place {
	p := place{site: xxh3.HashString(v.Site)}
	p.addr, _ = client.ParseAddr([]byte(v.Client))
	p.shared = p.addr.IsValid() && client.IsProxy(p.addr)
	if p.addr.IsValid() && !p.shared {
		b := p.addr.As16()
		network := b[:6]
		if p.addr.Is4() {
			network = b[12:15]
		}
		p.network = xxh3.HashSeed(network, p.site) | 1
	}
	return p
}

func (p *place) agentKey(v *Visitor) uint64 { return uint64(v.Agent.Hash) ^ p.site }

// isCandidate reports whether a visitor counts in crowds.
func isCandidate(v *Visitor) bool {
	return v.Crawler == nil && v.Agent.posesAsBrowser() && v.Probes == 0
}

// Observe learns from the visitors of one site and client.
func (d *Day) Observe(visitors []Visitor) {
	if len(visitors) == 0 {
		return
	}
	at := placeOf(&visitors[0])
	site := d.normsFor(at.site)
	var here, arrived crowd
	for i := range visitors {
		v := &visitors[i]
		site.observe(v)
		if !isCandidate(v) {
			continue
		}
		own := crowdOf(v)
		here = here.plus(own)
		d.join(at.agentKey(v), own)
		if d.isLikely(v) {
			site.likely = site.likely.plus(own)
			if v.Pages > 0 && !v.isBare() {
				arrived = arrived.plus(own)
			}
		}
	}
	if !at.shared && arrived.size() > 0 { // so that a robot that changes its agent counts once
		arrived = arrived.asOne()
	}
	site.arrivals += int32(arrived.size())
	site.arrivalsLoading += arrived.loading
	if at.network != 0 && here.size() > 0 {
		d.join(at.network, here.asOne())
	}
}

// asOne counts an address once, as the most like a browser of its visitors.
func (c crowd) asOne() crowd {
	switch {
	case c.loading > 0:
		return crowd{loading: 1}
	case c.referred > 0:
		return crowd{referred: 1, roaming: min(c.roaming, 1)}
	}
	return crowd{bare: 1, guided: min(c.guided, 1), pages: c.pages}
}

func (n *norms) observe(v *Visitor) {
	n.hasAssets, n.referred = n.hasAssets || v.Assets > 0, n.referred || !v.isBare()
	switch {
	case v.Agent.claim() != noAgent:
		n.withAgent++
	case v.rushes():
		n.browsingWithout++
		fallthrough
	default:
		n.withoutAgent++
	}
	if v.Loaded > 0 && v.Crawler == nil && v.fans() {
		n.fanning++
	}
	switch {
	case v.Loaded > 0 && v.Pages > 0 && v.PageSet&v.ReferrerSet != 0 || v.followsLinks():
		n.linking++
	case v.Loaded == 0 && v.Crawler == nil && v.rushes() && v.Assets >= 3*v.quarters():
		n.rushing++
	}
}

func (d *Day) normsFor(site uint64) *norms {
	n := d.sites[site]
	if n != nil {
		return n
	}
	if len(d.sites) == maxSites {
		for least := int32(1); len(d.sites) > maxSites/2; least *= 2 {
			maps.DeleteFunc(d.sites, func(_ uint64, n *norms) bool { return n.withAgent+n.withoutAgent <= least })
		}
	}
	n = new(norms)
	d.sites[site] = n
	return n
}

// join makes room by dropping the smallest crowds, which are no fleets.
func (d *Day) join(key uint64, own crowd) {
	if len(d.crowds) == maxCrowds {
		for least := int64(1); len(d.crowds) > maxCrowds/2; least *= 2 {
			maps.DeleteFunc(d.crowds, func(_ uint64, c crowd) bool { return c.size() <= least })
		}
	}
	d.crowds[key] = d.crowds[key].plus(own)
}

func (d *Day) isLikely(v *Visitor) bool { return d.rules.isLikely(v.Agent, d.date) }

// Judge sets verdicts[i] for each visitors[i]. They are those of one site and client.
func (d *Day) Judge(visitors []Visitor, verdicts []Verdict) {
	if len(visitors) == 0 {
		return
	}
	t := trial{Day: d, limits: &d.rules.limits, place: placeOf(&visitors[0])}
	t.norms = d.sites[t.site]
	if t.norms == nil {
		t.norms = &d.noNorms
	}
	t.trusted = d.rules.trusts(visitors[0].Client, t.addr)
	for i := range visitors {
		if v := &visitors[i]; isCandidate(v) {
			t.here = t.here.plus(crowdOf(v))
		} else if v.Probes > 1 && 2*v.Probes >= v.Requests {
			t.probedHere = true
		}
	}
	for i := range visitors {
		verdicts[i] = t.judge(&visitors[i])
	}
}
