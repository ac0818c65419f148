package answers

import (
	"context"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

// Slow tells who and what takes the server's time.
func Slow(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*Answer, error) {
	by := func(columns ...string) query.Grouping {
		return query.Grouping{By: columns, Measures: names("timed", "server_millis", "median_millis", "p95_millis"),
			SortBy: "server_millis", Top: top, Having: func(values []query.Value) bool { return values[0].Int > 0 }}
	}
	all, named, days := by(), by("crawler"), by("day")
	all.Measures, all.Having = append(all.Measures, "requests"), nil
	named.Only = crawlers(query.Filter{})
	days.SortBy, days.Top = "day", 0
	groups, a, err := ask(ctx, snapshot, f, all, by("kind"), named, by("site", "section"), by("site", "path"), days)
	if err != nil {
		return nil, err
	}
	total := groups[0].Total.Values
	timed, spent, requests := total[0].Int, total[1].Int, total[4].Int
	switch {
	case requests == 0:
		a.say("No request was chosen.")
		return a, nil
	case timed == 0:
		a.say("The logs have no response times. Add %q to nginx's log_format, or %q to Apache's LogFormat, and name it in --format.", "$request_time", "%D")
		return a, nil
	case timed < requests:
		a.note("%s of the %s have no response time, and are left out.", comma(requests-timed), plural(requests, "request"))
	}
	a.say("%s took %s in all. Half were answered within %s, and 95%% within %s.",
		plural(timed, "request"), duration(spent), duration(total[2].Int), duration(total[3].Int))
	for i, what := range names("kind", "crawler", "section", "URL") {
		if ranked := groups[1+i].Top; len(ranked) > 0 && spent > 0 {
			first := ranked[0]
			a.say("The %s that takes the most time is %s, with %s of the time for %s of the requests.", what,
				brief(first.Key[len(first.Key)-1].Text), percent(first.Values[1].Int, spent), percent(first.Values[0].Int, timed))
		}
	}
	a.addGroups("kinds", "Server time by kind", "", groups[1])
	a.addGroups("crawlers", "Server time by crawler", "", groups[2])
	a.addGroups("sections", "Server time by section", "", groups[3])
	a.addGroups("urls", "Server time by URL", "URLs that differ only in their query count as one.", groups[4])
	a.addGroups("days", "Server time by day", "", groups[5])
	return a, nil
}
