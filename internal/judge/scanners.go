package judge

import (
	"logmill/internal/client"
	"logmill/internal/crawler"
)

// findScanning gives the reasons, if any, to call the visitor a scanner.
func (t *trial) findScanning(v *Visitor) {
	if v.Probes|v.Scripts|v.Missing|v.Doors|v.Guesses|v.Refused == 0 && !v.has(markGarbage) {
		return
	}
	mostly := func(n, percent int64) bool { return n > 0 && 100*n >= percent*v.Requests }
	// A crawler follows any link, however stale, and a person may try an address for fun. Both get the benefit of the doubt.
	follower := v.Crawler != nil && v.Verification != crawler.Spoofed && v.Crawler.Listed &&
		v.Crawler.Purpose != crawler.Library && v.Crawler.Purpose != crawler.Scanner
	browses := v.Crawler == nil && !mostly(v.Missing, 50) && !t.isDisguised(v) && t.browses(v)
	tool := !follower && !browses && (v.Crawler != nil || t.isDisguised(v) || v.Agent.posesAsBrowser() && !t.isLikely(v))

	var probing bool
	switch {
	case v.Clue == hiddenAttack && v.Missing == 0 && !tool && v.Probes < t.probes: // people search for such text, too
	case browses:
		probing = v.Probes >= t.probes && mostly(v.Probes, t.probePercent/4) || v.Probes > 1 && mostly(v.Probes, t.probePercent)
	case follower:
		probing = mostly(v.Probes, t.probePercent) && (v.Probes > 1 || v.Requests <= 2)
	case t.shared || v.Agent.claim() == noAgent && !t.logsAgents():
		probing = mostly(v.Probes, t.probePercent/4)
	default:
		probing = mostly(v.Probes, 1) || v.Probes >= t.probes
	}
	clue := t.rules.paths.clues[min(int(v.Clue), len(t.rules.paths.clues)-1)]
	switch guessing := v.Guesses >= t.guesses && mostly(v.Guesses, t.probePercent); {
	case (probing || guessing) && v.has(markRemote) && v.Probes == v.Guesses:
		t.because("posted to %s %s%s", clue, count(v.Probes, "time"), within(v))
	case guessing:
		t.because("tried to log in %s%s", count(v.Guesses, "time"), within(v))
	case probing && v.Probes == 1:
		t.because("probed for %s", clue)
	case probing:
		t.because("made %s%s, as for %s", count(v.Probes, "probe"), within(v), clue)
	}
	if follower || browses && !t.accused && !t.keepsBadCompany(v) {
		return
	}
	missing := different(v.MissingSet, v.Missing)
	switch {
	case v.Scripts > v.Probes && (probing || mostly(v.Scripts, 50) && (missing >= t.missingScripts && !v.followsLinks() || tool && v.Missing > 0)):
		t.because("asked for %s%s", count(v.Scripts, "missing script"), within(v))
	case missing >= t.missingPages && v.Missing > v.Probes && (probing || v.Loaded == 0 && mostly(v.Missing, 75)):
		t.because("asked for %s%s", count(v.Missing, "missing page"), within(v))
	case t.accused:
	case mostly(v.Doors, t.probePercent) && !v.has(markInside) && !v.loads() && (tool || v.has(markTried) && (v.isBare() && t.sendsReferrers() || v.Pages == 0 && v.Doors > 1)):
		t.because("asked for a login page %s%s, and not as a browser does", count(v.Doors, "time"), within(v))
	case mostly(v.Scripts, 50) && v.isBare() && t.network != 0 && int64(t.here.bare) >= t.fleetAgents && t.here.size() == int64(t.here.bare):
		t.because("asked for %s, as one of %d agents at this address that load no assets", count(v.Scripts, "missing script"), t.here.bare)
	case t.keepsBadCompany(v):
		t.because("asked for login pages or missing ones, from an address that probes under another agent")
	case v.Refused >= 5*t.guesses && mostly(v.Refused, 95) && v.Crawler == nil && v.Agent.posesAsBrowser() && v.Refused > v.seconds()/3:
		t.because("was refused for its password %s%s", count(v.Refused, "time"), within(v))
	case v.has(markGarbage) && t.here.loading+t.here.referred == 0 && t.logsAgents() && v.Agent.claim() == noAgent:
		t.because("sent something that is not HTTP")
	}
}

// keepsBadCompany is true of a scanner's other agents. It spares an address that may stand for many.
func (t *trial) keepsBadCompany(v *Visitor) bool {
	if !t.probedHere || t.network == 0 || t.here.loading > 0 || v.loads() || v.has(markInside|markIcon) || client.LooksMasked(t.addr) {
		return false
	}
	return v.has(markTried) && v.Guesses > 1 && t.loadsAssets() || v.isBare() && 2*max(v.Missing, v.Scripts, v.Doors) > v.Requests
}
