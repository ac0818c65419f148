// Package report turns a folder into HTML: one self-contained file, or the pages of a server.
//
// Every figure is a total of the requests that one filter chooses. It is read from a small table where that
// gives the same answer, and otherwise from the stored requests; what can follow the filter in neither way
// is left out, with a note. Sections are built at once, each into its own markup. In a file, every list is
// cut to a fixed length and every text to a fixed size, which keeps it under 3 MB.
package report

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"sync"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/query"
)

// Options choose what a report shows. The zero Options give the report of a run.
type Options struct {
	Filter query.Filter
	// AllWeeks reads the large tables for the whole period, however long that takes. So does a filter.
	AllWeeks bool
	// ForBrowser leaves out advice that needs a terminal, as Served does.
	ForBrowser bool
	// Served, if set, makes the report one page of a server, with links to the others.
	Served *Served
}

// Served is where a page stands in a server.
type Served struct {
	// Base is the path of the server's pages, and ends in a slash.
	Base string
	// Choices are the query of the page's address, and so all its state. Options.Filter must be theirs.
	Choices url.Values
	// Store has the files that the folder's settings name.
	Store hdfsio.Store
	// Memory, if set, saves later pages the work that this one does.
	Memory *Memory

	isAhead bool // nobody has asked for the page yet
}

// Report is a built report.
type Report struct {
	*folder
	history  *history
	sections []*section // those shown
	headline []tile
	findings []finding
}

// ErrNotOnPage is the error of asking for a page or a table that the report does not have.
var ErrNotOnPage = errors.New("the report has no such page or table")

// Build reads a snapshot and lays out its report.
func Build(ctx context.Context, snapshot *dataset.Snapshot, o Options) (*Report, error) {
	r := &Report{folder: newFolder(ctx, snapshot, o)}
	if !slices.Contains(pages(), r.page()) {
		return nil, ErrNotOnPage
	}
	if o.Served != nil && !o.Filter.IsZero() {
		defer r.rehearse().Wait()
	}
	r.history = readHistory(r.folder)
	r.build(r.page())
	r.headline = r.tiles()
	return r, cmp.Or(r.err(), ctx.Err())
}

// FindTable returns the table with an ID, to be written whole. It needs o.Served.
func FindTable(ctx context.Context, snapshot *dataset.Snapshot, o Options, id string) (*Table, error) {
	r := &Report{folder: newFolder(ctx, snapshot, o)}
	r.wanted = cmp.Or(id, blank)
	r.history = readHistory(r.folder)
	for _, page := range slices.Concat([]string{r.page()}, pages()) {
		r.build(page)
		if err := cmp.Or(r.err(), ctx.Err()); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(r.sections, func(s *section) bool { return s.found != nil }); i >= 0 {
			return r.sections[i].found, nil
		}
	}
	return nil, ErrNotOnPage
}

// build lays out the sections of a server's page, or all those of a file. The overview has the findings of all sections.
func (r *Report) build(page string) {
	var builders sync.WaitGroup
	start := func(g *group, p part, work func(*section)) *section {
		s := &section{part: p, group: g, folder: r.folder, history: r.history}
		builders.Go(func() { s.do(work) })
		return s
	}
	var finders []*section
	for _, g := range outline {
		for _, p := range g.parts {
			if len(r.weeks) == 0 && p.id != "quality" || p.servedOnly && r.Served == nil {
				continue
			}
			if p.build != nil && (r.Served == nil || g.pageOf(p) == page) {
				r.sections = append(r.sections, start(g, p, p.build))
			}
			if p.find != nil && page == overview && r.wanted == "" {
				finders = append(finders, start(g, p, p.find))
			}
		}
	}
	builders.Wait()
	for _, s := range finders {
		r.findings = append(r.findings, s.findings...)
	}
}

// Stage stages the report of everything that tx holds so far.
func Stage(ctx context.Context, tx *dataset.Tx, o Options) error {
	return tx.Write(ctx, dataset.ReportFile, func(out io.Writer) error { return Write(ctx, out, tx.Snapshot(), o) })
}

// Write writes a snapshot's report.
func Write(ctx context.Context, out io.Writer, snapshot *dataset.Snapshot, o Options) error {
	r, err := Build(ctx, snapshot, o)
	if err != nil {
		return err
	}
	return r.Page("").Write(out)
}
