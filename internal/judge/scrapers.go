package judge

import "logmill/internal/crawler"

// findScraping gives the reasons, if any, to call the visitor a scraper.
func (t *trial) findScraping(v *Visitor) {
	switch {
	case v.Verification == crawler.Spoofed:
		t.accused = true // describeAgent gives the reason
	case v.Crawler != nil:
	case t.isDisguised(v) && !t.browses(v):
		// A browser's spare connection asks for nothing, and a health check for one thing.
		if asked := v.Pages+v.Assets > 0 || v.has(markGuide); asked && (t.network != 0 || !t.addr.IsValid() || ones(v.PageSet) > 1 || v.Agent.claim() != noAgent) {
			t.accused = true // describeAgent gives the reason
		}
	case v.Agent.posesAsBrowser() || v.Agent.claim() == noAgent:
		t.findOwnHabits(v)
		if !t.accused && v.Agent.posesAsBrowser() && (!v.loads() || !t.browses(v)) {
			t.findCompany(v)
		}
	}
}

// findOwnHabits looks at the visitor's own requests.
func (t *trial) findOwnHabits(v *Visitor) {
	// A proxy, or a whole office, may hide one robot among its people.
	mayBeMany := !t.sendsReferrers() && (t.shared || v.Agent.claim() == noAgent) && v.Pages > t.fastPages
	if v.has(markGuide) && !v.has(markLinked|markCall) && !mayBeMany && (v.Loaded == 0 && !t.browses(v) || v.Loaded > 0 && v.hours() > 1) {
		t.because("asked for robots.txt or a sitemap, and followed no link")
	}
	if v.isBare() && v.has(markStyle) && v.quarters() > 2 && !v.rushes() && t.sendsReferrers() {
		t.because("fetched %s at odd times, and not for any page", count(v.Assets, "asset"))
	}
	pages := different(v.PageSet, v.Pages)
	if v.BarePages < t.unlinkedPages && pages < t.unlinkedPages {
		return
	}
	unlinked := different(v.BareSet, v.BarePages)
	if 10*v.BarePages < 8*v.Pages || v.has(markCall) {
		unlinked = 0
	}
	floods := unlinked > 0 && v.BarePages >= max(t.floodPages, min(v.seconds(), 900*v.quarters()))
	skipsAssets := !v.loads() && t.loadsAssets()
	switch {
	case t.sendsReferrers() && unlinked >= t.tricklePages && v.bareHours() >= t.trickleHours && !v.rushesEveryTime():
		t.because("asked for %s in %d different hours without following a link", count(v.BarePages, "page"), v.bareHours())
	case t.sendsReferrers() && skipsAssets && unlinked >= t.unlinkedPages:
		t.because("asked for %s%s without following a link or loading their assets", count(v.BarePages, "page"), within(v))
	case t.sendsReferrers() && !v.loads() && (unlinked >= t.unlinkedPagesAnywhere || floods):
		t.because("asked for %s%s without following a link", count(v.BarePages, "page"), within(v))
	case t.strays(v):
		t.because("asked for %s in %d different hours, by links from pages that it never asked for, and for no style sheet or script", count(v.Pages, "page"), v.hours())
	case !skipsAssets || v.Assets > 0 || v.has(markCall|markIcon) || pages < t.fastPages || mayBeMany:
	case v.fans() && 10*t.fanning > t.likely.loading: // as this site's people do
	case 60*v.Pages >= t.fastPerMinute*v.seconds(), !t.shared && pages >= t.steadyPages && v.Pages >= t.steadyPerMinute*15*v.quarters():
		t.because("asked for %s%s and for none of their assets", count(v.Pages, "page"), within(v))
	case v.hours() >= t.restlessHours && !t.shared:
		t.because("asked for %s in %d different hours and for none of their assets", count(v.Pages, "page"), v.hours())
	}
}

// strays is true of a crawler that sends the page on which it once found each link.
func (t *trial) strays(v *Visitor) bool {
	strange := ones(v.ReferrerSet &^ v.PageSet)
	return t.hasAssets && !t.shared && (t.loadsAssets() || int64(t.arrivals) < t.quietSite) && !v.has(markStyle|markIcon|markCall) &&
		strange >= t.strayReferrers && 2*strange >= ones(v.ReferrerSet) && v.hours() >= t.strayHours && v.Pages+v.Assets <= 3*v.quarters()
}

// rushesEveryTime is true of a browser that is set to send no referrers.
func (e *Evidence) rushesEveryTime() bool { return e.Loaded == 0 && e.rushes() }

// findCompany looks at the others that share the visitor's agent, network or address.
func (t *trial) findCompany(v *Visitor) {
	agent := t.crowds[t.agentKey(v)]
	switch {
	case t.isGuided(agent) && (v.isBare() || v.Loaded > 0 && agent.bare >= 3*(agent.loading+agent.referred) && 20*agent.whole <= agent.bare):
		t.because("one of %d addresses with this agent that follow no link, of which %d ask for robots.txt or sitemaps", agent.bare, agent.guided)
	case v.Pages == 0 && v.Assets == 0 || v.loads():
	case t.isFleet(v, agent, t.fleetAddresses):
		t.because("one of %d addresses with this agent that load no assets", agent.bare+agent.referred)
	case v.isBare() && !v.has(markIcon) && t.isUnlinkedFleet(v, agent):
		t.because("one of %d addresses with this agent that come by no link and follow none", agent.bare)
	case t.network != 0 && t.isFleet(v, t.here, t.fleetAgents):
		t.because("one of %d agents at this address that load no assets", t.here.bare+t.here.referred)
	case t.network != 0 && v.isBare() && t.isGuided(t.crowds[t.network]):
		t.because("one of %d addresses in its network that follow no link, some of which ask for robots.txt or sitemaps", t.crowds[t.network].bare)
	case t.network != 0 && v.isBare() && t.isFleet(v, t.crowds[t.network], t.fleetAddresses):
		t.because("one of %d addresses in its network that load no assets", t.crowds[t.network].bare+t.crowds[t.network].referred)
	case !t.isLikely(v) && v.Pages > 0 && t.loadsAssets() && agent.loading == 0 && !t.browses(v) && !v.has(markIcon):
		t.because("loaded none of a page's assets")
	}
}

// isGuided reports whether a crowd is mostly bare, and reads what is written for robots. One reader is enough if
// nobody in it browses.
func (t *trial) isGuided(c crowd) bool {
	others := c.loading + c.referred
	return t.sendsReferrers() && 20*c.guided >= c.bare && c.bare > others && (int64(c.guided) >= t.fleetGuided || c.guided > 0 && others == 0 && c.bare > 2)
}

// isFleet reports whether a crowd has far more visitors without assets than its people explain, going by the rest of
// the site's. Unless hardly any load assets, only the bare ones are taken for the fleet.
func (t *trial) isFleet(v *Visitor, c crowd, least int64) bool {
	lacking := int64(c.bare + c.referred)
	if lacking < least || t.likely.loading == 0 {
		return false
	}
	loading, others := int64(t.likely.loading), int64(t.likely.bare+t.likely.referred)
	if t.isLikely(v) {
		others = max(others-lacking, 0)
	}
	others = max(others+1, loading/4)
	if loading-int64(c.loading) < t.witnesses { // the assets may be elsewhere, but for a few
		c.loading += c.roaming
	}
	// For each visitor that loads assets, others/loading people do not. One more is granted for bad luck.
	if lacking*loading < t.fleetFactor*(int64(c.loading)+1)*others {
		return false
	}
	if v.isBare() {
		return int64(c.bare) >= least || 50*int64(c.loading) <= lacking && !v.has(markIcon)
	}
	// Where people share the agent, one that goes from page to page may have a warm cache.
	return 50*int64(c.loading) <= lacking && !v.has(markIcon|markCall) && (c.loading == 0 || !v.followsLinks())
}

// isUnlinkedFleet needs no assets. It goes by the referrers that most of the site's other visitors send. People who
// come from a message or a printed code send none either, but they ask for few different pages.
func (t *trial) isUnlinkedFleet(v *Visitor, c crowd) bool {
	bare, linked := int64(c.bare), int64(c.loading+c.referred)
	othersBare, othersLinked := int64(t.likely.bare), int64(t.likely.loading+t.likely.referred)
	if t.isLikely(v) {
		othersBare, othersLinked = othersBare-bare, othersLinked-linked
	}
	return bare >= t.fleetUnlinked*(linked+1) && ones(c.pages) >= t.fleetPages && othersLinked >= max(othersBare, t.witnesses)
}
