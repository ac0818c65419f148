package answers

import (
	"context"
	"maps"
	"slices"

	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/internal/referrers"
	"logmill/jobs"
)

// Referrals sets the pages that each operator crawled against the visits that it sent.
func Referrals(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*Answer, error) {
	referrals, err := query.Open(ctx, snapshot, jobs.ReferralsTable.Name())
	if err != nil {
		return nil, err
	}
	visits := names("visits")
	sent, err := referrals.GroupAll(ctx, f,
		query.Grouping{By: names("operator"), Measures: visits, Only: query.Filter{}.IsNot("operator", "")},
		query.Grouping{By: names("channel"), Measures: visits},
		query.Grouping{By: names("source", "channel", "operator"), Measures: visits, Top: top})
	if err != nil {
		return nil, err
	}
	budget, err := query.Open(ctx, snapshot, jobs.CrawlBudget.Name())
	if err != nil {
		return nil, err
	}
	// Monitors, SEO tools and the like do not set out to send anyone.
	f.Purposes = names("search", "ai-training", "ai-search", "user-fetch", "social")
	taken, err := budget.Group(ctx, f.Is("type", "page").IsNot("verification", "spoofed").IsNot("operator", ""),
		query.Grouping{By: names("operator"), Measures: names("served")})
	if err != nil {
		return nil, err
	}
	a := newAnswer()
	a.noteUnkept(referrals, f)
	a.sayChannels(sent[1])
	a.addOperators(taken, sent[0], top)
	a.addGroups("channels", "Visits by channel", "", sent[1])
	a.addGroups("sources", "Visits by source", "", sent[2])
	return a, nil
}

func (a *Answer) sayChannels(channels *query.Groups) {
	if channels.Distinct == 0 {
		a.say("Nobody arrived from another site, or the logs have no referrers.")
		return
	}
	visits := map[referrers.Channel]int64{}
	for _, g := range channels.Top {
		visits[referrers.Channel(g.Key[0].Text)] = g.Values[0].Int
	}
	a.say("Other sites sent %s: %s from search engines, %s from AI assistants, %s from social sites and %s from elsewhere.",
		plural(channels.Total.Values[0].Int, "visit"), comma(visits[referrers.Search]), comma(visits[referrers.AI]), comma(visits[referrers.Social]), comma(visits[referrers.Other]))
}

func (a *Answer) addOperators(taken, sent *query.Groups, top int) {
	trade := map[string][2]int64{} // pages and visits
	for i, groups := range []*query.Groups{taken, sent} {
		for _, g := range groups.Top {
			both := trade[g.Key[0].Text]
			both[i] = g.Values[0].Int
			if both[i] > 0 {
				trade[g.Key[0].Text] = both
			}
		}
	}
	t := a.addTable("operators", "Pages crawled against visits sent", "Many apps send no referrer, so visits are a lower bound.",
		"operator", "html_pages", "visits", "pages_per_visit")
	for _, operator := range slices.Sorted(maps.Keys(trade)) {
		pages, visits := trade[operator][0], trade[operator][1]
		t.add(operator, pages, visits, ratio(pages, visits))
	}
	t.rank("visits", 0)
	t.rank("html_pages", top)
	for row := range min(len(t.Rows), 3) {
		if pages := t.Cell(row, "html_pages").Int; pages > 0 {
			a.say("%s fetched pages %s and sent %s.", t.Cell(row, "operator").Text, plural(pages, "time"), plural(t.Cell(row, "visits").Int, "visit"))
		}
	}
}
