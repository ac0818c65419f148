package intake

import (
	"context"
	"math"
	"time"

	"logmill/accesslog"
	"logmill/internal/client"
	"logmill/internal/crawler"
	"logmill/internal/parquetio"
	"logmill/jobs"
	"logmill/mapreduce"
)

// Rules say how a parsed line becomes a request.
type Rules struct {
	Jobs           *jobs.Settings
	Verifier       *crawler.Verifier // nil if there is nothing to verify with
	TrustedProxies []string
	Anonymize      bool
	// Names, if not nil, holds the only names that robots outside the catalogue may give themselves.
	Names map[string]bool
}

// NewVerifier returns the Verifier for Rules.
func NewVerifier(ctx context.Context, ranges *crawler.Ranges, useDNS bool) (*crawler.Verifier, *crawler.DNS) {
	var dns *crawler.DNS
	if useDNS {
		dns = crawler.NewDNS(ctx, nil)
	} else if ranges == nil {
		return nil, nil
	}
	return crawler.NewVerifier(ranges, dns), dns
}

// Classifier turns lines into requests for one worker.
type Classifier struct {
	// Request is the current line's, once Complete has been called.
	Request jobs.Request

	rules    *Rules
	scanners map[accesslog.Format]*accesslog.Scanner
	resolver *client.Resolver
	namer    *crawler.Namer
	site     []byte
	masked   []byte
	// The day and week hold for the times in [dayFrom, dayUntil).
	day               jobs.Date
	week              jobs.Period
	dayFrom, dayUntil int64
}

// NewClassifier returns a Classifier that caches up to about memory bytes.
func (r *Rules) NewClassifier(memory int64) (*Classifier, error) {
	resolver, err := client.NewResolver(r.TrustedProxies)
	return &Classifier{
		Request:  jobs.Request{Origin: new(jobs.Origin)},
		rules:    r,
		scanners: map[accesslog.Format]*accesslog.Scanner{},
		resolver: resolver,
		namer:    r.Jobs.Catalogue.NewNamer(int(min(memory, 16<<20))),
	}, err
}

// Start returns a scanner over a block of a log. Scan it into c.Request.Request.
func (c *Classifier) Start(log *Log, block *mapreduce.Block) (*accesslog.Scanner, error) {
	scanner := c.scanners[log.Format]
	if scanner == nil {
		var err error
		if scanner, err = accesslog.NewScanner(log.Format); err != nil {
			return nil, err
		}
		c.scanners[log.Format] = scanner
	}
	c.site = append(c.site[:0], log.Site...)
	scanner.Reset(block.Data, block.Header)
	return scanner, nil
}

// Complete fills in the rest of Request for a line that counts: it dates it, resolves the client, names
// and verifies the crawler, and masks the client, in that order.
func (c *Classifier) Complete() {
	r := &c.Request
	if r.Time < c.dayFrom || r.Time >= c.dayUntil {
		c.changeDay(r.Time)
	}
	r.Settings, r.Day, r.Week, r.From, r.Until = c.rules.Jobs, c.day, c.week, c.dayFrom, c.dayUntil
	if r.Site = r.Host; len(r.Site) == 0 {
		r.Site = c.site
	}
	r.Client = c.resolver.Resolve(r.Client, r.Forwarded)
	r.Crawler, r.Verification = c.namer.Name(r.Agent, r.Client), crawler.Unverified
	if (c.rules.Names != nil || c.rules.Verifier != nil) && r.Crawler != nil {
		if !r.Crawler.Listed && c.rules.Names != nil && !c.rules.Names[r.Crawler.Name] {
			r.Crawler = otherRobot
		}
		if c.rules.Verifier != nil { // a verdict holds for a quarter of an hour, so that not every line needs its own
			quarter := r.Time - (r.Time-c.week.Start)%jobs.QuarterHour
			r.From, r.Until = max(r.From, quarter), min(r.Until, quarter+jobs.QuarterHour)
			r.Verification = c.rules.Verifier.Verify(r.Crawler, r.Client, quarter)
		}
	}
	if c.rules.Anonymize {
		if r.Forwarded = nil; mayBePerson(r.Crawler) && r.Verification != crawler.Verified {
			c.masked = client.Mask(c.masked[:0], r.Client)
			r.Client = c.masked
		}
	}
}

// mayBePerson is true of curl, feed readers and unknown apps too, which run on people's own machines.
func mayBePerson(c *crawler.Crawler) bool {
	return c == nil || !c.Listed || c.Purpose == crawler.Library || c.Purpose == crawler.Feed
}

var otherRobot = &crawler.Crawler{Name: crawler.OtherRobot, Purpose: crawler.Other}

func (c *Classifier) changeDay(now int64) {
	zone := c.rules.Jobs.Zone
	at := time.Unix(now, 0).In(zone)
	_, offset := at.Zone()
	c.day = parquetio.DateAt(now, offset)
	if c.day.Week() != c.week.Monday || c.week.End == 0 {
		c.week = jobs.PeriodOf(c.day, zone)
	}
	midnight := c.day.Time().Unix() - int64(offset)
	offsetFrom, offsetUntil := at.ZoneBounds()
	until := int64(math.MaxInt64)
	if !offsetUntil.IsZero() {
		until = offsetUntil.Unix()
	}
	c.dayFrom, c.dayUntil = max(midnight, offsetFrom.Unix()), min(midnight+24*60*60, until)
}
