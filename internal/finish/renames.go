package finish

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"logmill/internal/mapreduce"
	"logmill/internal/sites"
	"logmill/jobs"
)

// renames gives today's names to the sites in a week's state. That took every host for a site, so the strays are
// found here, and count under no site.
type renames struct {
	siteOf func(stored string) (site string, certain bool)
	// needed is false if every name stays.
	needed bool
	// kept, if not nil, has the sites that are no strays.
	kept map[string]sites.Use
}

// renamesOf looks at the sites that a week's state can hold: its own, and the week's before.
func (w *Weeks) renamesOf(ctx context.Context, week jobs.Date) (*renames, error) {
	r, uses := &renames{siteOf: w.SiteOf}, map[string]sites.Use{}
	var hosts int
	var total int64
	err := w.readState(ctx, Unit{jobs.Calendar, week}, func(in *mapreduce.Reduction) {
		for stored, requests := range jobs.SitesIn(in) {
			hosts, total = hosts+1, total+requests
			if hosts > sites.Crowd && requests <= sites.CrowdRequests {
				continue
			}
			site, _ := w.SiteOf(stored)
			requests += uses[site].Requests
			uses[site], r.needed = sites.Use{Requests: requests, Served: requests}, r.needed || site != stored
		}
	})
	if err == nil && len(uses) > 1 {
		err = w.readState(ctx, Unit{jobs.Status, week}, func(in *mapreduce.Reduction) { r.subtractUnserved(uses, in) })
	}
	all := len(uses)
	maps.DeleteFunc(uses, func(_ string, use sites.Use) bool { return use.IsStray(hosts, total) })
	if len(uses) < all || hosts > sites.Crowd {
		r.needed, r.kept = true, uses
	}
	if err != nil || r.needed {
		return r, err
	}
	return r, w.readState(ctx, Unit{jobs.Calendar, week - 7}, func(in *mapreduce.Reduction) {
		for stored := range jobs.SitesIn(in) {
			if site, _ := w.SiteOf(stored); site != stored {
				r.needed = true
				return
			}
		}
	})
}

func (r *renames) subtractUnserved(uses map[string]sites.Use, status *mapreduce.Reduction) {
	for stored, requests := range jobs.RequestsIn(status, func(code int) bool { return !sites.Serves(code) }) {
		site, _ := r.siteOf(stored)
		if use, ok := uses[site]; ok {
			use.Served -= requests
			uses[site] = use
		}
	}
}

// readState reads all of a unit but what is derived.
func (w *Weeks) readState(ctx context.Context, u Unit, read func(*mapreduce.Reduction)) error {
	stored, err := w.stored(ctx, u)
	if err != nil {
		return err
	}
	from := mapreduce.Sources{Stored: stored, Provisional: slices.Concat(w.Lasting, w.Passing)}
	return w.reduce(ctx, u, from, false, func(in *mapreduce.Reduction) error {
		read(in)
		return nil
	})
}

// edit returns what renames keys, for one goroutine. It relies on every key starting with its site.
func (r *renames) edit() func(string, mapreduce.Key) mapreduce.Key {
	var stored string
	site := r.site(stored)
	return func(_ string, key mapreduce.Key) mapreduce.Key {
		end := bytes.IndexByte(key, 0)
		if end < 0 {
			return key
		}
		if string(key[:end]) != stored {
			stored = string(key[:end])
			site = r.site(stored)
		}
		return slices.Replace(key, 0, end, site...)
	}
}

func (r *renames) site(stored string) []byte {
	site, certain := r.siteOf(stored)
	if _, kept := r.kept[site]; r.kept != nil && !kept && !certain {
		return nil
	}
	return []byte(site)
}
