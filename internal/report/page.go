package report

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"logmill/internal/parquetio"
	"logmill/internal/report/markup"
)

var (
	//go:embed assets/report.css
	style string
	//go:embed assets/report.js
	script string
)

// frameBytes is room for what surrounds the large pieces of a page, so that these are copied once.
const frameBytes = 16 << 10

// Page is an HTML document in the report's style.
type Page struct {
	Title string
	Body  markup.HTML
	// Style and Script come after the report's own.
	Style, Script markup.HTML
	// Served lets the page send forms and requests to the server that it came from. Otherwise it can send nothing.
	Served bool
}

// Bytes returns the document. Its Content-Security-Policy allows no script or style but the page's own.
func (p Page) Bytes() []byte {
	css, js := markup.HTML(style)+barStyle()+p.Style, markup.HTML(script)+p.Script
	server := "'none'"
	if p.Served {
		server = "'self'"
	}
	var out markup.Builder
	out.Grow(len(css) + len(js) + len(p.Body) + frameBytes)
	out.Add(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; img-src data:; style-src {}; script-src {}; form-action {}; connect-src {}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><meta name="robots" content="noindex">
<link rel="icon" href="data:,"><title>{}</title><style>{}</style></head>
<body>{}<script type="module">{}</script></body></html>
`, markup.Source(css), markup.Source(js), server, server, p.Title, css, p.Body, js)
	return out.Take()
}

// Page returns the report as a page.
func (r *Report) Page() Page {
	var out markup.Builder
	out.Grow(frameBytes + int(sum(r.sections, func(s *section) int64 { return int64(len(s.out.HTML())) })))
	title := "Crawl report"
	if sites := r.history.siteNames(); sites != "" {
		title += ": " + sites
	}
	out.Add(`<header><h1>{}</h1><p class="note">{}</p>`, title, r.subtitle())
	if len(r.history.weeks) > 0 {
		writeTiles(&out, r.tiles())
	}
	r.writeFindings(&out)
	out.Add(`</header><nav aria-label="Sections">`)
	for _, s := range r.sections {
		out.Add(`<a href="#{}">{}</a> `, s.id, s.title)
	}
	out.Add(`</nav><main>`)
	for _, s := range r.sections {
		out.Add("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", s.id, s.title, s.out.HTML())
	}
	out.Add(`</main><footer>Made by logmill. Counts are exact: nothing is sampled or estimated. Weeks are named by their Monday.</footer>`)
	return Page{Title: title, Body: out.HTML()}
}

// Sites returns the sites that the report covers, busiest first.
func (r *Report) Sites() []string { return r.history.sites }

// Crawlers returns the names of the crawlers that the report covers, busiest first.
func (r *Report) Crawlers() []string {
	var names []string
	for _, c := range first(r.history.crawlers, maxCrawlers) {
		names = append(names, c.name)
	}
	return names
}

func (h *history) siteNames() string {
	named := slices.DeleteFunc(slices.Clone(h.sites), func(site string) bool { return site == "" })
	switch {
	case len(named) == 0:
		return ""
	case len(h.sites) == 1:
		return clip(named[0], 2*maxName)
	}
	return clip(named[0], 2*maxName) + " and " + plural(len(h.sites)-1, "other site")
}

func (r *Report) subtitle() string {
	filter := r.options.Filter
	var notes []string
	days := slices.DeleteFunc(r.history.days(), func(day parquetio.Date) bool { return !filter.MatchDay(day.Time()) })
	if len(days) > 0 {
		notes = append(notes, spellDays(days[0], days[len(days)-1]))
	}
	if text := filter.String(); text != "" {
		notes = append(notes, "Filters: "+text)
	}
	if weeks := filter.Period.Weeks(); weeks != filter.Period {
		notes = append(notes, "Most figures are kept by week, and so cover "+weeks.String())
	}
	return clip(strings.Join(notes, " · "), maxSentence)
}

func (r *Report) tiles() []tile {
	h := r.history
	var tiles []tile
	if h.answersSource.exists() {
		requests := sum(h.answers, func(a answer) int64 { return a.Requests })
		label := nounFor(requests, "request")
		if r.options.Filter.String() != "" {
			label += " chosen"
		}
		errors := sum(h.answers, func(a answer) int64 {
			if a.Status < 400 {
				return 0
			}
			return a.Requests
		})
		tiles = append(tiles, tile{comma(requests), label}, tile{percentOf(errors, requests), "errors (4xx, 5xx)"},
			tile{spellBytes(sum(h.answers, func(a answer) int64 { return a.Bytes })), "sent"})
	}
	if h.crawlersSource.exists() {
		tiles = append(tiles, tile{percentOf(requestsOf(h.crawlers), h.watchedRequests), "crawlers' share"},
			tile{percentOf(requestsOf(h.aiCrawlers()), h.watchedRequests), "AI crawlers' share"},
			tile{comma(len(h.genuineCrawlers())), nounFor(len(h.genuineCrawlers()), "crawler") + " seen"})
	}
	return tiles
}

func (r *Report) writeFindings(out *markup.Builder) {
	if len(r.history.weeks) == 0 {
		out.Add(`<p class="nothing">There are no requests to report on. “logmill run LOG -o DIR” adds some, and wider filters may find some.</p>`)
		return
	}
	var all []finding
	for _, s := range r.sections {
		all = append(all, s.findings...)
	}
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(a.topic, b.topic) })
	out.Add(`<div class="card"><h2>Findings</h2><ul id="findings">`)
	for _, f := range all {
		class := "fact"
		if f.warns {
			class = "warning"
		}
		out.Add(`<li class="{}">{} <a href="#{}">{}</a></li>`, class, clip(f.sentence, maxSentence), f.section.id, f.section.title)
	}
	out.Add(`</ul></div>`)
}
