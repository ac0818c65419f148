package report

import (
	_ "embed"
	"io"
	"slices"

	"logmill/internal/report/markup"
)

var (
	//go:embed assets/report.css
	style string
	//go:embed assets/report.js
	script string
)

// frameBytes is room for what surrounds the sections of a page, so that these are copied once.
const frameBytes = 16 << 10

// Page is an HTML document in the report's style.
type Page struct {
	Title string
	Body  markup.HTML
	// Style comes after the report's own.
	Style, Script markup.HTML
	// Served lets the page send forms and requests to the server that it came from. Otherwise it can send nothing.
	Served bool
}

// Write writes the document. Its Content-Security-Policy allows no script or style but the page's own.
func (p Page) Write(out io.Writer) error {
	css, js := markup.HTML(style)+barStyle()+p.Style, p.Script
	server := "'none'"
	if p.Served {
		server = "'self'"
	}
	head := markup.Fill(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; img-src data:; style-src {}; script-src {}; form-action {}; connect-src {}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><meta name="robots" content="noindex">
<link rel="icon" href="data:,"><title>{}</title><style>{}</style></head>
<body>`, markup.Source(css), markup.Source(js), server, server, p.Title, css)
	for _, piece := range []markup.HTML{head, p.Body, markup.Fill("<script type=\"module\">{}</script></body></html>\n", js)} {
		if _, err := io.WriteString(out, string(piece)); err != nil {
			return err
		}
	}
	return nil
}

// Page returns the report as a page, with a server's controls under its heading.
func (r *Report) Page(controls markup.HTML) Page {
	var out markup.Builder
	out.Grow(frameBytes + int(sum(r.sections, func(s *section) int64 { return int64(len(s.out.HTML())) })))
	title := "Crawl report"
	if sites := r.siteNames(); sites != "" {
		title += ": " + sites
	}
	out.Add(`<a class="skip" href="#content">Skip to the content</a><header><h1>{}</h1><p class="note" id="period">{}</p>{}<div id="headline">`, title, r.subtitle(), controls)
	writeTiles(&out, r.headline)
	out.Add(`</div></header><nav aria-label="Sections">`)
	for _, g := range outline {
		if r.Served != nil {
			out.Add(`<a href="{}"{}>{}</a> `, r.link(narrowing{viewChoice: g.id}), attributeIf(g.has(r.page()), ` aria-current="page"`), g.title)
		} else if g.isInFile() {
			out.Add(`<a href="#view-{}">{}</a> `, g.id, g.title)
		}
	}
	out.Add(`</nav><main id="content">`)
	for _, g := range outline {
		if r.Served == nil && g.isInFile() || r.Served != nil && g.has(r.page()) {
			r.writeGroup(&out, g)
		}
	}
	out.Add(`</main><footer>Made by logmill. Counts are exact: nothing is sampled or estimated. Times are in {}, and weeks are named by their Monday.</footer>`, r.zone)
	if r.Served != nil {
		return Page{Title: title, Body: out.HTML()}
	}
	return Page{Title: title, Body: out.HTML(), Script: markup.HTML(script)}
}

func (r *Report) writeGroup(out *markup.Builder, g *group) {
	sections := slices.DeleteFunc(slices.Clone(r.sections), func(s *section) bool { return s.group != g || s.out.HTML() == "" })
	out.Add(`<div class="group" id="view-{}">`, g.id)
	switch {
	case len(r.weeks) == 0 && g.id != "quality" || g.id == overview && r.history.statusSource.exact() && len(r.history.statuses) == 0:
		out.Add(`<p class="nothing">{}</p>`, r.whyEmpty())
		sections = nil
	case g.id == overview:
		for ; len(sections) > 0 && sections[0].leads; sections = sections[1:] {
			sections[0].writeTo(out)
		}
		r.writeFirstScreen(out)
	case len(g.parts) > 2:
		r.writeContents(out, g, sections)
		if len(sections) == 0 {
			out.Add(`<p class="nothing">There is nothing to show here.</p>`)
		}
	}
	for _, s := range sections {
		s.writeTo(out)
	}
	out.Add(`</div>`)
}

func (s *section) writeTo(out *markup.Builder) {
	out.Add(`<section id="{}">`, s.id)
	if s.title != "" {
		out.Add("<h2>{}</h2>\n", s.title)
	}
	out.Add("{}</section>\n", s.out.HTML())
}

// writeContents links to a group's sections: those that were drawn here, and those on a server's other pages.
func (r *Report) writeContents(out *markup.Builder, g *group, drawn []*section) {
	out.Add(`<p class="contents">`)
	for _, p := range g.parts {
		switch page := g.pageOf(p); {
		case p.alone && page == r.page():
			out.Add(`<a href="#{}" aria-current="page">{}</a> `, p.id, p.title)
		case slices.ContainsFunc(drawn, func(s *section) bool { return s.id == p.id }):
			out.Add(`<a href="#{}">{}</a> `, p.id, p.title)
		case r.Served != nil && p.build != nil && page != r.page():
			out.Add(`<a href="{}">{}</a> `, r.linkToSection(g, p), p.title)
		}
	}
	out.Add(`</p>`)
}

func (r *Report) whyEmpty() string {
	if !r.Filter.IsZero() {
		return "No request matches the filters."
	}
	return r.words("There are no requests to report on. “logmill run LOG -o DIR” adds some.")
}

// Sites returns the sites that the report covers, busiest first.
func (r *Report) Sites() []string { return r.sites }

// Crawlers returns the names of the crawlers that the report covers, busiest first.
func (r *Report) Crawlers() []string { return r.history.crawlerNames() }

func (h *history) crawlerNames() (names []string) {
	for _, c := range h.crawlers {
		names = append(names, c.name)
	}
	return names
}
