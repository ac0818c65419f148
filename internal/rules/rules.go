// Package rules is a folder's settings made ready for use: how a request's facts give its site, client and crawler.
package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"logmill/internal/crawler"
	"logmill/internal/intake"
	"logmill/internal/networks"
	"logmill/internal/robots"
	"logmill/internal/secrets"
	"logmill/internal/settings"
	"logmill/internal/sites"
	"logmill/jobs"
)

// Spec is all that Rules are made from. It survives encoding/json.
type Spec struct {
	Settings *settings.Settings
	Ranges   *crawler.Ranges // nil if there are none
	Answers  crawler.Answers // what DNS has said before
}

// Rules are safe for concurrent use.
type Rules struct {
	Spec
	Jobs *jobs.Settings
	// Robots has the versions of each site's robots.txt, under the site's name of today.
	Robots   map[string]robots.History
	Verifier *crawler.Verifier
	DNS      *crawler.DNS // nil without --verify-dns
	// NetworksErr tells of a file of --networks that is no longer there. The rules work without it.
	NetworksErr error

	screening uint64
}

// New returns the rules of a Spec. They ask DNS for as long as ctx lasts.
func New(ctx context.Context, spec Spec) (*Rules, error) {
	s := spec.Settings
	zone, err := s.Location()
	if err != nil {
		return nil, err
	}
	catalogue, err := crawler.Load(s.Catalogue)
	if err != nil {
		return nil, fmt.Errorf("the catalogue file that the output folder keeps: %w", err)
	}
	r := &Rules{Spec: spec, Robots: s.RobotsBySite(),
		Jobs: &jobs.Settings{Zone: zone, VisitGap: s.VisitGap, Catalogue: catalogue, Robots: map[string]*robots.Timeline{}}}
	r.screening = xxh3.Hash(fmt.Appendln(nil, secrets.Version, catalogue.Version(), s.TrustedProxies))
	for site, history := range r.Robots {
		r.Jobs.Robots[site] = history.Compile()
	}
	r.Jobs.Networks, r.NetworksErr = networks.Open(s.Networks)
	if s.VerifyDNS {
		r.DNS = crawler.NewDNS(ctx, nil, spec.Answers)
	}
	r.Verifier = crawler.NewVerifier(spec.Ranges, r.DNS)
	return r, nil
}

// Screening stands for the rules that decide what is hidden in a request's URL and referrer.
func (r *Rules) Screening() uint64 { return r.screening }

// Masks reports whether --anonymize masks the clients of a crawler, which is nil for those that give no name.
func (r *Rules) Masks(c *crawler.Crawler, v crawler.Verification) bool {
	return r.Settings.Anonymize && c.MayBePerson() && v != crawler.Verified
}

// SiteOfLog returns the site of a log's lines that name none, given its first name and the site that it was read with.
func (r *Rules) SiteOfLog(name, given string) string {
	return r.Settings.Aliases.Site(intake.SiteOf(name, r.Settings.Sites, given))
}

// SiteOfStored returns today's name for a site of stored state, where format 1 took any Host header for one.
func (r *Rules) SiteOfStored(name string) (site string, certain bool) {
	_, certain = r.SiteOfHost(name)
	if !certain && sites.Junk(name) {
		name, certain = r.Settings.Site, true
	}
	return r.Settings.Aliases.Site(name), certain
}

// SiteOfHost returns the site of a logged host, or "" if it cannot be one. A site that the user named is certain.
func (r *Rules) SiteOfHost(host string) (site string, certain bool) {
	s := r.Settings
	site = s.Aliases.Site(strings.TrimRight(strings.ToLower(host), "."))
	certain = s.Aliases.Names(host) || r.Jobs.Robots[site] != nil || strings.EqualFold(site, s.Aliases.Site(s.Site)) ||
		slices.ContainsFunc(s.Sites, func(rule intake.SiteRule) bool { return site == s.Aliases.Site(rule.Site) })
	if !certain && !sites.WellFormed(host) {
		return "", false
	}
	return site, certain
}
