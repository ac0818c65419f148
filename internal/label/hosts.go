package label

import (
	"context"
	"iter"

	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/sites"
)

var bySite = mapreduce.NewAggregate("label.sites", func(into, from *sites.Use) {
	into.Requests += from.Requests
	into.Served += from.Served
})

// findSites returns the sites that the day's hosts name, apart from strays.
func (d *day) findSites(ctx context.Context, r *requests.Reader) (map[string]bool, error) {
	var shuffle *mapreduce.Shuffle
	named, err := d.hasHosts(ctx, r)
	if err == nil && named {
		shuffle, err = mapreduce.Collect(d.store.Share()/4, d.store.Limits.TempDir, func(out *mapreduce.Emitter) error {
			for _, info := range d.segments {
				if err := d.countHosts(ctx, r, info, out); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if shuffle == nil {
		return nil, err
	}
	defer shuffle.Close()
	return d.withoutStrays(ctx, shuffle)
}

// withoutStrays takes what countHosts has emitted for all the day's segments.
func (d *day) withoutStrays(ctx context.Context, shuffle *mapreduce.Shuffle) (map[string]bool, error) {
	var total int64
	for _, info := range d.segments {
		total += int64(info.Rows)
	}
	found, count := map[string]bool{}, 0
	for _, visit := range []func(site string, use sites.Use){
		func(string, sites.Use) { count++ },
		func(site string, use sites.Use) {
			if !use.IsStray(count, total) {
				found[site] = true
			}
		},
	} {
		err := bySite.Read(ctx, shuffle, d.group(), func(all iter.Seq2[*mapreduce.Fields, sites.Use]) error {
			for key, use := range all {
				visit(key.Text(), use)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (d *day) hasHosts(ctx context.Context, r *requests.Reader) (bool, error) {
	for _, info := range d.segments {
		if err := r.Read(ctx, d.folder, info, requests.Hosts); err != nil {
			return false, err
		}
		if r.Hosts.Len() > 1 || len(r.Hosts.At(0)) > 0 {
			return true, nil
		}
	}
	return false, nil
}

func (d *day) countHosts(ctx context.Context, r *requests.Reader, info *requests.Info, out *mapreduce.Emitter) error {
	if err := r.Read(ctx, d.folder, info, requests.Visitors|requests.Hosts|requests.Statuses); err != nil {
		return err
	}
	s := &r.Segment
	uses := make([]sites.Use, s.Hosts.Len())
	for _, v := range s.Visitors {
		use := &uses[v.Host]
		use.Requests += int64(v.End - v.Start)
		for _, status := range s.Status[v.Start:v.End] {
			if sites.Serves(int(status)) {
				use.Served++
			}
		}
	}
	for host, use := range uses {
		if site, _ := d.rules.SiteOfHost(string(s.Hosts.At(int32(host)))); site != "" {
			bySite.Emit(out, d.group(), out.Key().String(site), use)
		}
	}
	return nil
}

// sitesOf returns the site of each of a segment's hosts, or "" where that is the log's, and the site of each of its sources.
func (d *day) sitesOf(s *requests.Segment) (ofHost, ofSource []string) {
	ofHost, ofSource = make([]string, s.Hosts.Len()), make([]string, len(s.Sources))
	for host := range ofHost {
		if site, certain := d.rules.SiteOfHost(string(s.Hosts.At(int32(host)))); certain || d.sites[site] {
			ofHost[host] = site
		}
	}
	for i, source := range s.Sources {
		for _, origin := range source {
			ofSource[i] = d.rules.SiteOfLog(origin.Name, origin.Site)
			if ofSource[i] != "" {
				break
			}
		}
	}
	return ofHost, ofSource
}
