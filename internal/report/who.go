package report

import (
	"slices"

	"logmill/internal/civil"
	"logmill/internal/report/chart"
	"logmill/internal/report/markup"
	"logmill/jobs"
)

// kindLook is how the page shows a kind of visitor.
type kindLook struct{ kind, name, class, meaning string }

// kindLooks are in the order shown. The last is for requests from before visitors were judged.
var kindLooks = []kindLook{
	{"person", "People", "s2", "act as someone at a browser"},
	{"crawler", "Crawlers", "c0", "robots that give their name"},
	{"scraper", "Scrapers", "s4", "robots that hide"},
	{"scanner", "Scanners", "s5", "look for a way in"},
	{"unknown", "Unknown", "rest", "too little evidence"},
	{"", "Not judged", "rest shade2", "counted without keeping the requests"},
}

// lookOfKind returns a place in kindLooks.
func lookOfKind(kind string) int {
	if i := slices.IndexFunc(kindLooks, func(look kindLook) bool { return look.kind == kind }); i >= 0 {
		return i
	}
	return len(kindLooks) - 1
}

// unjudgedDays returns the chosen days on which visitors were counted without their requests. They are the first ones, and
// all their visitors that give no name are of the kind unknown.
func (f *folder) unjudgedDays() []civil.Date {
	days := f.days()
	for _, job := range []*jobs.Job{jobs.Audience, jobs.Requests} { // the second's date also moves when judged requests expire
		if i := slices.IndexFunc(f.jobs, func(row jobs.JobsRow) bool { return row.Job == job.Name }); i >= 0 {
			from := f.jobs[i].WholeFrom
			return slices.DeleteFunc(days, func(day civil.Date) bool { return from == nil || day >= *from })
		}
	}
	return days
}

// kinds returns the judged requests of each of kindLooks, or nil if there are none.
func (f *folder) kinds() ([]int64, source) {
	from := f.having("kind")
	days, unjudged := f.days(), len(f.unjudgedDays())
	switch {
	case unjudged == 0 || from.isRequests():
	case unjudged == len(days):
		return nil, from
	case from.filter.MatchDate(days[unjudged-1]):
		from = from.within(days[unjudged], days[len(days)-1], "earlier visitors were not judged, as their requests were not kept")
	}
	requests := make([]int64, len(kindLooks))
	for _, g := range from.totals([]string{"kind"}, 0, "requests").Top {
		requests[lookOfKind(g.Key[0].Text)] += g.Values[0].Int
	}
	if slices.Max(requests[:len(requests)-1]) == 0 {
		return nil, from
	}
	return requests, from
}

// writeKinds draws the chosen requests by who made them.
func (r *Report) writeKinds(out *markup.Builder) {
	var looks []kindLook
	requests, from := r.kinds()
	if h := r.history; requests != nil {
		looks = kindLooks
	} else if len(h.crawlers) > 0 && !r.narrowed() {
		from = h.crawlersSource
		looks = []kindLook{{"", "Crawlers", "c0", "robots that give their name"}, {"", "Impostors", "s5", "use a crawler's name"},
			{"", "Everyone else", "rest", "people, and robots that hide"}}
		requests = []int64{requestsOf(h.crawlers), h.spoofedRequests(), h.crawlersWhole - requestsOf(h.crawlers) - h.spoofedRequests()}
	} else {
		return
	}
	var parts []chart.Part
	for i, look := range looks {
		parts = append(parts, chart.Part{Name: look.name, Class: look.class, Value: requests[i]})
	}
	all := sum(parts, func(p chart.Part) int64 { return p.Value })
	out.Add(`{}<dl id="kinds">`, chart.Stripe("Requests by who made them", parts))
	for i, look := range looks {
		if requests[i] > 0 {
			out.Add(`<dt><i class="{}"></i>{} <span class="note">{}</span></dt><dd>{}</dd><dd><b>{}</b></dd>`, look.class,
				anchor(r.link(narrowingTo("kind", look.kind)), look.name), look.meaning, comma(requests[i]), percentOf(requests[i], all))
		}
	}
	out.Add(`</dl>`)
	if scope := from.scope(); scope != "" {
		out.Add(`<p class="note">{}</p>`, scope)
	}
}

// anchor is a link, or plain text if there is no address.
func anchor(address, text string) markup.HTML {
	if address == "" {
		return markup.Fill(`{}`, text)
	}
	return markup.Fill(`<a href="{}">{}</a>`, address, text)
}

// robotsTile gives the share of all robots or, unless every request was judged, that of the crawlers.
func (r *Report) robotsTile() tile {
	requests, from := r.kinds()
	if requests == nil || !from.exact() || requests[len(requests)-1] > 0 {
		return tile{percentOf(requestsOf(r.history.crawlers), r.history.crawlersWhole), "crawlers"}
	}
	robots := requests[lookOfKind("crawler")] + requests[lookOfKind(scraper)] + requests[lookOfKind(scanner)]
	return tile{percentOf(robots, sum(requests, func(n int64) int64 { return n })), "robots of all kinds"}
}
