package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"logmill/internal/report/chart"
	"logmill/internal/report/markup"
)

// section is one part of the page, being built by one goroutine.
type section struct {
	part
	group *group
	*folder
	*history

	out      markup.Builder
	findings []finding
	found    *Table // the folder's wanted table, if it is here
	// pieces is the markup that comes before out. Those that meanwhile draws are ready once drawing has ended.
	pieces  []*markup.HTML
	drawing sync.WaitGroup
}

// meanwhile has some markup drawn in its place while the section goes on, so that their questions can share a scan.
func (s *section) meanwhile(draw func(*section)) {
	if s.wanted != "" {
		draw(s)
		return
	}
	other := &section{part: s.part, group: s.group, folder: s.folder, history: s.history}
	drawn := new(markup.HTML)
	s.pieces, s.out = append(s.pieces, new(s.out.HTML()), drawn), markup.Builder{}
	s.drawing.Go(func() {
		other.do(draw)
		*drawn = other.out.HTML()
	})
}

// do draws the section, and leaves all its markup in out.
func (s *section) do(draw func(*section)) {
	draw(s)
	s.drawing.Wait()
	if s.pieces == nil {
		return
	}
	pieces := slices.Concat(s.pieces, []*markup.HTML{new(s.out.HTML())})
	s.out, s.pieces = markup.Builder{}, nil
	s.out.Grow(int(sum(pieces, func(piece *markup.HTML) int64 { return int64(len(*piece)) })))
	for _, piece := range pieces {
		s.out.Add(`{}`, *piece)
	}
}

func (s *section) paragraph(text string) { s.out.Add(`<p>{}</p>`, s.words(text)) }

// nothing stands in for a view that has no data, and says why or how to get some.
func (s *section) nothing(text string) {
	s.out.Add(`<p class="nothing">{}</p>`, s.words(text))
}

// refuse says what is wrong with a choice that the reader made.
func (s *section) refuse(lead string, err error) {
	s.out.Add(`<p class="problem" role="alert">{}: {}.</p>`, lead, s.words(strings.ReplaceAll(err.Error(), s.snapshot.Dir(), "the folder")))
}

// cannotShow reports whether a source has no rows to give, and if so says why. Job is the one that makes its table.
func (s *section) cannotShow(from source, job string) bool {
	switch {
	case from.usable():
		return false
	case !from.exists() && job == "requests":
		s.nothing("This needs the requests themselves, which are not kept for this period.")
	case !from.exists():
		s.nothing("This needs the " + job + " job, which was not run for this period.")
	case from.tooLarge:
		s.nothing("The site has too many requests for the report of a run to show this. “logmill serve” does, and so does “logmill report --all-weeks”.")
	default:
		s.out.Add(`<p class="nothing">Left out: this cannot be filtered by {}.`, strings.Join(from.ignored, " or "))
		if address := s.link(s.widening(from.ignored)); address != "" {
			s.out.Add(` <a href="{}#{}">Widen the filters</a>`, address, s.id)
		}
		s.out.Add(`</p>`)
	}
	return true
}

// widening takes out the filters that a source cannot follow, and makes its period whole weeks.
func (s *section) widening(ignored []string) narrowing {
	wider := narrowing{}
	for _, named := range NamedFilters {
		if slices.Contains(ignored, cmp.Or(named.column, named.Name)) || named.Name == listedURL && slices.Contains(ignored, "url") {
			wider[named.Name] = ""
		}
	}
	switch {
	case slices.Contains(ignored, "date"):
		wider["since"], wider["until"] = "", ""
	case len(wider) == 0 || len(s.Filter.Times) > 0:
		wider["since"], wider["until"] = s.weeks[0].monday.String(), (s.weeks[len(s.weeks)-1].monday + 6).String()
	}
	return wider
}

// sideBySide puts the cards that fill adds in two columns, where the screen has room.
func (s *section) sideBySide(fill func()) {
	s.out.Add(`<div class="pair">`)
	fill()
	s.out.Add(`</div>`)
}

func (s *section) card(title, note string, fill func()) {
	s.out.Add(`<div class="card"><h3>{}</h3>`, title)
	note = s.words(note)
	if note != "" {
		s.out.Add(`<p class="note">{}</p>`, note)
	}
	fill()
	s.out.Add("</div>\n")
}

// colours is how many series can be told apart.
const colours = 7

func colour(i int) string { return "c" + strconv.Itoa(i) }

// pie adds a card with a pie and its exact figures. The first parts link to some narrowings.
func (s *section) pie(title, note string, parts []chart.Part, links ...narrowing) {
	whole := sum(parts, func(p chart.Part) int64 { return p.Value })
	s.card(title, note, func() {
		s.out.Add(`<div class="pie">{}<dl>`, chart.Pie(title, parts))
		for i, p := range parts {
			var address string
			if i < len(links) {
				address = s.link(links[i])
			}
			s.out.Add(`<dt><i class="{}"></i>{}</dt><dd>{}</dd><dd>{}</dd>`, p.Class, anchor(address, p.Name), comma(p.Value), percentOf(p.Value, whole))
		}
		s.out.Add(`</dl></div>`)
	})
}

// plot adds a card with a chart, and a key to its series.
func (s *section) plot(title, note string, svg markup.HTML, series []chart.Series) {
	s.card(title, note, func() {
		s.out.Add(`{}<p class="key">`, svg)
		for _, one := range series {
			s.out.Add(`<span><i class="{}"></i>{}</span> `, one.Class, one.Name)
		}
		s.out.Add(`</p>`)
	})
}

// panel is one of some views of which one shows at a time.
type panel struct {
	id, name string
	fill     func()
}

// panels adds some panels, with one open. A served page has only that one, and links to the others.
// In a file the script makes the choice, and without it they unfold in place.
func (s *section) panels(label string, all []panel, open int) {
	if s.wanted != "" {
		for _, p := range all {
			p.fill()
		}
		return
	}
	if s.Served == nil {
		s.out.Add(`<div class="panels" role="group" aria-label="{}">`, label)
		for i, p := range all {
			s.out.Add(`<details id="{}"{}><summary>{}</summary>`, p.id, attributeIf(i == open, " open"), p.name)
			p.fill()
			s.out.Add("</details>\n")
		}
		s.out.Add(`</div>`)
		return
	}
	if chosen := slices.IndexFunc(all, func(p panel) bool { return p.id == s.choice(panelChoice) }); chosen >= 0 {
		open = chosen
	}
	s.out.Add(`<div id="{}"><p class="choices" role="group" aria-label="{}">`, all[open].id, label)
	for i, p := range all {
		s.out.Add(`<a href="{}#{}"{}>{}</a> `, s.link(narrowing{panelChoice: p.id}), p.id, attributeIf(i == open, ` aria-current="true"`), p.name)
	}
	s.out.Add(`</p>`)
	all[open].fill()
	s.out.Add(`</div>`)
}

func attributeIf(wanted bool, attribute markup.HTML) markup.HTML {
	if wanted {
		return attribute
	}
	return ""
}

// tile is a headline figure.
type tile struct{ figure, label string }

func writeTiles(out *markup.Builder, tiles []tile) {
	out.Add(`<ul class="tiles">`)
	for _, t := range tiles {
		out.Add(`<li><b>{}</b> {}</li>`, t.figure, t.label)
	}
	out.Add(`</ul>`)
}
