package answers

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/judge"
	"logmill/internal/parquetio"
	"logmill/internal/query"
	"logmill/internal/referrers"
	"logmill/internal/robots"
	"logmill/internal/settings"
	"logmill/jobs"
)

func init() {
	source := func(name string, part func(referrers.Source) string) {
		query.Declare(query.Worked{Column: query.Column{Name: name}, From: names("referrer", "utm_source"), Value: func(from []query.Value) query.Value {
			if s, ok := referrers.Of(from[0].Text, from[1].Text); ok {
				return query.TextValue(part(s))
			}
			return query.TextValue("")
		}})
	}
	query.Declare(query.Worked{Column: query.Column{Name: "utm_source"}, From: names("url"),
		Value: func(url []query.Value) query.Value { return query.TextValue(referrers.Tag(url[0].Text)) }})
	source("source", func(s referrers.Source) string { return s.Name })
	source("channel", func(s referrers.Source) string { return string(s.Channel) })
	query.Declare(query.Worked{Column: query.Column{Name: "linked", Kind: query.Boolean}, From: names("referrer", "url"),
		Value: func(from []query.Value) query.Value { return truth(referrers.IsLink(from[0].Text, from[1].Text)) }})
	query.Declare(query.Worked{Column: query.Column{Name: "broken", Kind: query.Boolean}, From: names("status", "method", "kind", "purpose", "linked"), Value: isBroken})
	servedDay := func(name string, total parquetio.Total) {
		query.Declare(query.Worked{Column: query.Column{Name: name, Kind: query.Date, Nullable: true, Total: total}, From: names("day", "status"),
			Value: func(from []query.Value) query.Value {
				if status := from[1].Int; status/100 == 2 || status == 304 {
					return from[0]
				}
				return query.Value{Kind: query.Date, Null: true}
			}})
	}
	servedDay("first_served", parquetio.Min)
	servedDay("last_served", parquetio.Max)
	query.Declare(query.Worked{Column: query.Column{Name: "violation"}, From: names("site", "crawler", "stored_url", "time"), Open: openViolation})
}

func truth(is bool) query.Value {
	if is {
		return query.Value{Kind: query.Boolean, Int: 1}
	}
	return query.Value{Kind: query.Boolean}
}

func isBroken(from []query.Value) query.Value {
	kind, _ := judge.ParseKind(from[2].Text) // it is a kind's own name
	status, method, purpose, linked := from[0].Int, from[1].Text, crawler.Purpose(from[3].Text), from[4].Int != 0
	return truth((status == 404 || status == 410) && jobs.MeantToFind(method, kind, purpose, linked))
}

// openViolation returns what gives the rule of robots.txt that a crawler's request broke.
func openViolation(ctx context.Context, snapshot *dataset.Snapshot) (func([]query.Value) query.Value, error) {
	stored, err := settings.Load(ctx, snapshot)
	if err != nil {
		return nil, err
	} else if len(stored.Robots) == 0 {
		return nil, query.Misusef("%s has no robots.txt to judge by; give one to run or rebuild with --robots", snapshot.Dir())
	}
	catalogue, err := crawler.Load(stored.Catalogue)
	if err != nil {
		return nil, err
	}
	timelines := map[string]*robots.Timeline{}
	for site, history := range stored.RobotsBySite() {
		timelines[site] = history.Compile()
	}
	type judged struct {
		timeline *robots.Timeline
		crawler  string
	}
	var judges sync.Map
	return func(from []query.Value) query.Value {
		key, url := judged{cmp.Or(timelines[from[0].Text], timelines[""]), from[1].Text}, from[2].Text
		if key.timeline == nil || key.crawler == "" || url == "" {
			return query.TextValue("")
		}
		rules, known := judges.Load(key)
		if !known {
			key.crawler = strings.Clone(key.crawler)
			rules, _ = judges.LoadOrStore(key, key.timeline.First(catalogue.Lookup(key.crawler).RobotsGroups()...))
		}
		_, rule := rules.(*robots.Judge).Verdict([]byte(url), from[3].Time().Unix())
		return query.TextValue(rule)
	}, nil
}
