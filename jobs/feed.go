package jobs

import "logmill/mapreduce"

type mapBurst = func(*Burst, *mapreduce.Emitter)

// totalling holds a built-in job's functions for totals that are coarser than a burst, and so fewer. Each is given a Burst
// of which only some parts hold. A true burst serves for all of them.
type totalling struct {
	// visitor sees one client and agent, within a day. It has the stays, but not Pages, Times or the quarters.
	visitor mapBurst
	// agent sees only an Origin, an Agent and their Totals.
	agent mapBurst
	// origin sees no client, agent, Pages or stays, and its Visitors may be many.
	origin mapBurst
}

// mapFuncs are the jobs' functions for the requests of crawlers, or of all others.
type mapFuncs struct {
	requests                          []func(*Request, *mapreduce.Emitter)
	fetches                           []func(*Fetches, *mapreduce.Emitter)
	bursts, visitors, agents, origins []mapBurst
}

func (f *mapFuncs) add(job *Job, fromSegments bool) {
	if !job.isBuiltIn() {
		job = job.withoutDigests()
	}
	if job.Map != nil && (job.mapSegment == nil || !fromSegments) {
		f.requests = append(f.requests, job.Map)
	}
	if job.MapFetches != nil {
		f.fetches = append(f.fetches, job.MapFetches)
	}
	lists := [...]*[]mapBurst{&f.bursts, &f.visitors, &f.agents, &f.origins}
	for i, mapBurst := range [...]mapBurst{job.MapBurst, job.mapTotals.visitor, job.mapTotals.agent, job.mapTotals.origin} {
		if !fromSegments {
			i = 0
		}
		if mapBurst != nil {
			*lists[i] = append(*lists[i], mapBurst)
		}
	}
}

// feed is what a Mapper and a SegmentMapper share.
type feed struct {
	out                    *mapreduce.Emitter
	forPeople, forCrawlers mapFuncs
	days                   days
	judges                 judges
}

func newFeed(jobs []*Job, fromSegments bool, out *mapreduce.Emitter) feed {
	f := feed{out: out, judges: judges{}}
	var mapDays []func(*Day, *mapreduce.Emitter)
	for _, job := range jobs {
		f.forCrawlers.add(job, fromSegments)
		if !job.CrawlersOnly {
			f.forPeople.add(job, fromSegments)
		}
		if job.MapDay != nil {
			mapDays = append(mapDays, job.MapDay)
		}
	}
	f.days = days{bySite: map[string]*Day{}, end: func(d *Day) {
		for _, mapDay := range mapDays {
			mapDay(d, out)
		}
	}}
	return f
}

// prepare readies an Origin whose public fields have been set.
func (f *feed) prepare(o *Origin) {
	site := o.id[:0].Text(o.Site)
	o.kindID, o.siteLength, o.judge = o.appendKindID(o.kindID[:0]), len(site), nil
	if o.Crawler == nil {
		o.id, o.maps = site.String("").Int(0), &f.forPeople
		return
	}
	o.id, o.maps = site.String(o.Crawler.Name).Int(int64(o.Verification)), &f.forCrawlers
	if len(o.Settings.Robots) > 0 {
		o.judge = f.judges.of(o)
	}
}

func (f *feed) mapFetches(fetches *Fetches) {
	for _, mapFetches := range fetches.maps.fetches {
		mapFetches(fetches, f.out)
	}
}
