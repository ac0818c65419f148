package judge

import (
	"logmill/internal/crawler"
)

// trial judges the visitors of one site and client.
type trial struct {
	*Day
	*limits
	place
	*norms
	here    crowd // those at this client
	trusted bool
	// probedHere is set if a visitor at this client does little else.
	probedHere bool
	// accused is set once a reason has been given.
	accused bool
}

func (t *trial) judge(v *Visitor) Verdict {
	t.accused, t.reasons = false, t.reasons[:0]
	// Anybody can send a trusted agent, so that excuses only what such tools do.
	borrowed := v.Agent.claim() == trusted && v.Probes-v.Guesses >= max(t.probes, v.Requests/2)
	immune := t.trusted || v.Agent.claim() >= trusted && !borrowed || v.Verification == crawler.Verified
	if !immune {
		t.findScanning(v)
		kind := Scanner
		if !t.accused {
			kind = Scraper
			t.findScraping(v)
		}
		if t.accused {
			t.describeAgent(v)
			return Verdict{kind, string(t.reasons)}
		}
	}
	switch {
	case v.Crawler != nil:
		return Verdict{Kind: Crawler}
	case v.Agent.claim() == ownPerson || v.Agent.claim() != trusted && t.browses(v):
		return Verdict{Kind: Person}
	}
	return Verdict{Kind: Unknown}
}

// browses reports whether the visitor did what takes a browser.
func (t *trial) browses(v *Visitor) bool {
	switch {
	case v.Pages == 0:
		return v.has(markCall) && v.Loaded > 0
	case v.Loaded > 0:
		return v.referredByOwnPage()
	case v.Assets > 0 && !t.sendsReferrers():
		return !v.has(markGuide)
	case v.rushes():
		return v.has(markIcon) && v.has(markStyle) && v.Assets >= v.Pages
	}
	return !v.has(markGuide) && (v.followsLinks() || v.has(markCall) && v.PageSet&v.ReferrerSet != 0 || v.has(markIcon) && v.has(markLinked))
}

// loadsAssets reports whether the site's people do. They do not if its assets are elsewhere, or in a CDN's cache.
func (t *trial) loadsAssets() bool {
	loading, all := int64(t.arrivalsLoading), int64(t.arrivals)
	if t.hasAssets { // on a quiet day, that the site serves its own assets says more than a few visitors do
		loading, all = loading+2, all+2
	}
	return loading > 0 && 100*loading >= t.assetsPercent*all
}

// isDisguised reports whether the agent alone shows that the visitor is no person.
func (t *trial) isDisguised(v *Visitor) bool {
	return v.Verification == crawler.Spoofed || v.Crawler == nil && (v.Agent.claim() == impossible || v.Agent.claim() == noAgent && t.logsAgents())
}

// describeAgent adds what is wrong with an accused visitor's agent.
func (t *trial) describeAgent(v *Visitor) {
	switch a := v.Agent; {
	case v.Verification == crawler.Spoofed:
		t.because("gave a crawler's name from an address that is not that crawler's")
	case v.Crawler != nil:
	case a.claim() == noAgent && t.logsAgents():
		t.because("sent no agent")
	case a.claim() == impossible:
		t.because("its agent is misspelt, or names a system that never was")
	case a.claim() == oddBrowser:
		t.because("no browser writes its agent so")
	case a.age(t.date) >= t.oldMonths:
		name, version := a.browser()
		t.because("its %s %d is %s old", browserTitles[name], int64(version), count(max(a.age(t.date)/12, 1), "year"))
	}
}
