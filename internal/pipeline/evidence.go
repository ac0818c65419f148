package pipeline

import (
	"maps"
	"slices"
	"time"

	"logmill/internal/civil"
	"logmill/internal/rules"
)

// noteRobots says what time the first versions of robots.txt cover.
func (c *change) noteRobots() {
	if len(c.Robots) == 0 {
		return
	}
	for _, site := range slices.Sorted(maps.Keys(c.rules.Robots)) {
		first, of := c.rules.Robots[site][0], ""
		if site != "" {
			of = " of " + site
		}
		if rule := c.rules.Jobs.Robots[site].RuleWithValue(); rule != "" {
			c.notef("Rules such as %q spell out a query's value, and those are hidden for robots that may act for a person. "+
				"Where a hidden value leaves the answer open, the request is not judged.", rule)
		}
		if first.Dated {
			day := civil.DateOf(time.Unix(first.From, 0).In(c.rules.Jobs.Zone))
			c.notef("No robots.txt%s is known from before %s, so earlier requests are not judged.", of, day)
		} else {
			c.notef("The first robots.txt%s is taken to cover all earlier time. Date versions with --robots FILE@DATE.", of)
		}
	}
}

// noteEvidence says why the clients of the new requests prove less than they should.
func (c *change) noteEvidence(t *rules.Tally) {
	s := c.summary
	s.Behind = t.Clients.Behind()
	if c.rules.Ranges == nil || t.Claims == 0 {
		return
	}
	if 2*t.Masked > t.Claims {
		c.notef("Crawlers' addresses are masked in the log, or are host names, so the address ranges cannot verify them.")
	}
	s.Notes = append(s.Notes, c.rules.Ranges.Why(c.rules.Jobs.Catalogue, int32(civil.DateOf(s.First)), int32(civil.DateOf(s.Last)))...)
}
