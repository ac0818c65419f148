package rules

import (
	"github.com/zeebo/xxh3"

	"logmill/internal/civil"
	"logmill/jobs"
)

// Classifier makes a line into a job's request, with no look at any other line. It is not safe for concurrent use.
type Classifier struct {
	// Request is the current line's, once Complete has been called.
	Request jobs.Request
	// Names, if not nil, holds the only names that robots outside the catalogue may give themselves.
	Names map[string]bool

	*Identifier
	logSite []byte
	sites   map[string][]byte // by host; nil for one that is no site
	// origins are the latest of those that were made, by a hash of what tells them apart.
	origins [1 << 10]*jobs.Origin
	// The day holds for the times from dayFrom up to dayUntil.
	day               jobs.Date
	dayFrom, dayUntil int64
}

// NewClassifier returns a Classifier that caches up to about memory bytes.
func (r *Rules) NewClassifier(memory int64) (*Classifier, error) {
	identifier, err := r.NewIdentifier(memory)
	return &Classifier{Identifier: identifier, sites: map[string][]byte{}}, err
}

// SetLogSite gives the site of the lines that name none.
func (c *Classifier) SetLogSite(site string) {
	c.logSite = []byte(c.rules.Settings.Aliases.Site(site))
}

// Complete fills in the rest of Request for a line that counts. Lines share their Origins, which never change.
func (c *Classifier) Complete() {
	r, site := &c.Request, c.logSite
	if r.Time < c.dayFrom || r.Time >= c.dayUntil {
		c.day, c.dayFrom, c.dayUntil = civil.DayAround(r.Time, c.rules.Jobs.Zone)
	}
	if len(r.Host) > 0 {
		site = c.siteOf(r.Host)
	}
	var id Identity
	c.Identify(&id, r.Client, r.Forwarded, r.Agent, c.day)
	if c.Names != nil && id.Crawler != nil && !id.Crawler.Listed && !c.Names[id.Crawler.Name] {
		id.Crawler = OtherRobot
	}
	r.Client, r.Origin = id.Client, c.originOf(site, &id)
	if c.rules.Settings.Anonymize {
		r.Forwarded = nil
	}
}

func (c *Classifier) originOf(site []byte, id *Identity) *jobs.Origin {
	hash := uint64(c.day) + uint64(id.Verification)<<8
	if len(site) > 0 {
		hash += xxh3.Hash(site)
	}
	if id.Crawler != nil {
		hash += xxh3.HashString(id.Crawler.Name)
	}
	known := &c.origins[hash%uint64(len(c.origins))]
	o := *known
	if o == nil || o.Crawler != id.Crawler || o.Verification != id.Verification || o.From != c.dayFrom || string(o.Site) != string(site) {
		o = &jobs.Origin{Site: site, Day: c.day, Week: jobs.PeriodOf(c.day, c.rules.Jobs.Zone), From: c.dayFrom, Until: c.dayUntil,
			Crawler: id.Crawler, Verification: id.Verification, Kind: id.Kind(), Settings: c.rules.Jobs}
		*known = o
	}
	return o
}

func (c *Classifier) siteOf(host []byte) []byte {
	site, known := c.sites[string(host)]
	if !known {
		const remembered = 4096
		if len(c.sites) == remembered {
			clear(c.sites)
		}
		name, _ := c.rules.SiteOfHost(string(host))
		site = []byte(name)
		c.sites[string(host)] = site
	}
	if len(site) == 0 {
		return c.logSite
	}
	return site
}
