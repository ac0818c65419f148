package rules

import (
	"logmill/internal/client"
	"logmill/internal/crawler"
	"logmill/internal/judge"
	"logmill/jobs"
)

// Identifier tells who made a request. It is not safe for concurrent use.
type Identifier struct {
	*crawler.Namer
	*client.Resolver

	rules  *Rules
	masked []byte
}

// Identity is who made a request.
type Identity struct {
	// Client is valid until the next call.
	Client       []byte
	Crawler      *crawler.Crawler // nil if it gives no name
	Verification crawler.Verification
	// Masked is set if --anonymize has masked the client.
	Masked bool
}

// NewIdentifier returns an Identifier that caches up to about memory bytes.
func (r *Rules) NewIdentifier(memory int64) (*Identifier, error) {
	resolver, err := client.NewResolver(r.Settings.TrustedProxies)
	return &Identifier{Namer: r.Jobs.Catalogue.NewNamer(int(min(memory, 16<<20))), Resolver: resolver, rules: r}, err
}

// Identify resolves the client, names and verifies the crawler, and masks the client, in that order.
func (i *Identifier) Identify(id *Identity, peer, forwarded, agent []byte, day jobs.Date) {
	id.Client = i.Resolve(peer, forwarded)
	id.Crawler = i.Name(agent, id.Client)
	i.verifyAndMask(id, day)
}

// IdentifyNamed is Identify for an agent that is known to name a crawler, or nil.
func (i *Identifier) IdentifyNamed(id *Identity, peer, forwarded []byte, byAgent *crawler.Crawler, day jobs.Date) {
	id.Client, id.Crawler = i.Resolve(peer, forwarded), byAgent
	if byAgent == nil {
		id.Crawler = i.Name(nil, id.Client)
	}
	i.verifyAndMask(id, day)
}

func (i *Identifier) verifyAndMask(id *Identity, day jobs.Date) {
	id.Verification = crawler.Unverified
	if id.Crawler != nil {
		id.Verification = i.rules.Verifier.Verify(id.Crawler, id.Client, int32(day))
	}
	id.Masked = i.rules.Masks(id.Crawler, id.Verification)
	if id.Masked {
		i.masked = client.Mask(i.masked[:0], id.Client)
		id.Client = i.masked
	}
}

// Kind is what a request is taken for when its visitor's day cannot be seen.
func (id *Identity) Kind() judge.Kind {
	switch {
	case id.Crawler == nil:
		return judge.Unknown
	case id.Verification == crawler.Spoofed:
		return judge.Scraper
	}
	return judge.Crawler
}
