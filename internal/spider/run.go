package spider

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"logmill/hdfsio"
	"logmill/internal/coverage"
	"logmill/internal/dataset"
	"logmill/internal/spider/inventory"
)

// Summary counts what a run did.
type Summary struct {
	Pages     int               // in the inventory
	Fetched   int               // in this run
	Unchanged int               // of those, answered 304
	Resumed   int               // taken from an unfinished run
	Broken    int               // pages with no answer, or a status of 400 or more
	Unfetched map[string]int    // by reason
	Faults    []inventory.Fault // the rows of one URL stand together
}

var (
	errOutOfTime  = errors.New("--max-time ran out")
	errNoneListed = errors.New("the sitemaps list no page of the site that the filters let through")
)

// List returns the pages that the sitemaps list. It fetches no page, and writes nothing.
func (p *Plan) List(ctx context.Context) ([]inventory.Page, error) {
	sitemaps, err := newClient(p).listSitemaps(ctx)
	if err != nil {
		return nil, err
	}
	if pages := sitemaps.inventory().pages; len(pages) > 0 {
		return pages, nil
	}
	return nil, errNoneListed
}

// Run crawls and writes the inventory to dir. A crawl that is cut short still writes what it has, and
// the next Run resumes it; unless MaxTime cut it short, that is an error. A crawl that finds no page
// leaves the tables as they were.
func (p *Plan) Run(ctx context.Context, store hdfsio.Store, dir string) (Summary, error) {
	var summary Summary
	requests, err := p.peoplesRequests(ctx, store, dir)
	if err != nil {
		return summary, err
	}
	walking := ctx
	if p.MaxTime > 0 {
		var cancel context.CancelFunc
		walking, cancel = context.WithTimeoutCause(ctx, p.MaxTime, errOutOfTime)
		defer cancel()
	}
	client := newClient(p)
	sitemaps, err := client.listSitemaps(walking)
	if err != nil {
		if walking.Err() != nil {
			err = fmt.Errorf("stopped while reading robots.txt and the sitemaps: %w", context.Cause(walking))
		}
		return summary, err
	}
	publish := func(found tables) error {
		err := p.publish(context.WithoutCancel(ctx), store, dir, found)
		if err == nil {
			summary.count(found)
		}
		return err
	}
	if p.SitemapOnly {
		found := sitemaps.inventory()
		if len(found.pages) == 0 {
			return summary, errNoneListed
		}
		err = publish(found)
		return summary, err
	}
	c := &crawl{graph: newGraph(p, sitemaps, requests), client: client, summary: &summary}
	c.journal, err = openJournal(ctx, store, dir, p)
	if err != nil {
		return summary, err
	}
	err = c.run(walking, publish)
	return summary, err
}

func (c *crawl) run(ctx context.Context, publish func(tables) error) error {
	stop := c.walk(ctx)
	if err := c.journal.save(ctx); err != nil {
		return err
	}
	if stop != nil {
		if ctx.Err() != nil {
			stop = context.Cause(ctx)
		}
		c.fillIn()
	}
	if why := c.whyEmpty(); why != nil {
		return errors.Join(fmt.Errorf("found no page, and left the tables as they were: %w", cmp.Or(stop, why)), c.journal.abandon(ctx))
	}
	if err := publish(c.inventory()); err != nil {
		return fmt.Errorf("%w; the pages fetched are saved for the next run", err)
	}
	switch {
	case errors.Is(stop, errOutOfTime):
		c.notef("stopped at --max-time %v; the same command resumes the crawl", c.MaxTime)
		return nil
	case stop != nil:
		c.notef("the crawl is unfinished; the same command resumes it")
		return stop
	}
	var visits []*visit
	for _, n := range c.fetched {
		visits = append(visits, n.visit)
	}
	return c.journal.finish(ctx, visits)
}

// peoplesRequests opens dir before any request is sent, so that a folder that cannot be used costs no crawl.
func (p *Plan) peoplesRequests(ctx context.Context, store hdfsio.Store, dir string) (func(site, path string) int64, error) {
	none := func(_, _ string) int64 { return 0 }
	snapshot, err := dataset.Open(ctx, store, dir)
	if errors.Is(err, dataset.ErrEmpty) || err == nil && p.Strategy != "priority" {
		return none, nil
	} else if err != nil {
		return nil, err
	}
	var sites []string
	for _, host := range p.hosts {
		sites = append(sites, p.siteOf(host))
	}
	requests, some, err := coverage.PeoplesRequests(ctx, snapshot, sites)
	if some {
		p.notef("people's requests in %s set the order, and then links", dir)
	}
	return requests, err
}

func (p *Plan) publish(ctx context.Context, store hdfsio.Store, dir string, found tables) (err error) {
	var note string
	for range 3 { // a nightly run may commit at the same moment
		err = dataset.Update(ctx, store, dir, func(tx *dataset.Tx) error {
			note = tx.UpgradeNote()
			return p.stage(ctx, tx, found)
		})
		if !errors.Is(err, dataset.ErrOvertaken) {
			break
		}
	}
	if err == nil && note != "" {
		p.Note(note)
	}
	return err
}

func (s *Summary) count(found tables) {
	s.Pages, s.Unfetched, s.Faults = len(found.pages), map[string]int{}, found.faults
	for _, page := range found.pages {
		if page.Status != nil && (*page.Status == 0 || *page.Status >= 400) {
			s.Broken++
		}
	}
	for _, u := range found.unfetched {
		s.Unfetched[u.Reason]++
	}
}
