// Package report turns a folder's tables into one self-contained HTML page.
//
// Every run pays for it, so sections are built at once, each into its own markup, and only the small
// weekly tables are read for all time. Every list is cut to a fixed length and every text to a fixed
// size, which keeps the page under 3 MB.
package report

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

// Options choose what a report shows. The zero Options give the report of a run.
type Options struct {
	Filter query.Filter
	// AllWeeks reads the large tables for the whole period, however long that takes.
	AllWeeks bool
	// TableURL, if set, gives the address at which the table with an ID can be downloaded.
	TableURL func(id string) string
}

// Report is a built report.
type Report struct {
	options  Options
	history  *history
	sections []*section
}

// outline is the sections in the order shown.
var outline = []struct {
	id, title string
	build     func(*section)
}{
	{"status", "Status codes", statusSection},
	{"crawlers", "Crawlers", crawlersSection},
	{"purposes", "Purposes and AI", purposesSection},
	{"weekly", "Week by week", weeklySection},
	{"tests", "Statistics", testsSection},
	{"impostors", "Impostors", impostorsSection},
	{"conduct", "Conduct", conductSection},
	{"load", "Load", loadSection},
	{"pages", "Pages", pagesSection},
	{"coverage", "Coverage", coverageSection},
	{"detail", "Crawler detail", detailSection},
	{"quality", "Data quality", qualitySection},
}

// Build reads a snapshot and lays out its report.
func Build(ctx context.Context, snapshot *dataset.Snapshot, o Options) (*Report, error) {
	tables := newFolder(ctx, snapshot, o)
	history, rankings := readAhead(tables)
	r := &Report{options: o, history: history}
	var builders sync.WaitGroup
	for _, part := range outline {
		if len(r.history.weeks) == 0 && part.id != "quality" {
			continue
		}
		s := &section{id: part.id, title: part.title, folder: tables, history: history, rankings: rankings}
		r.sections = append(r.sections, s)
		builders.Go(func() { part.build(s) })
	}
	builders.Wait()
	return r, cmp.Or(tables.err(), ctx.Err())
}

// Stage stages the report of everything that tx holds so far.
func Stage(ctx context.Context, tx *dataset.Tx) error { return StageWith(ctx, tx, Options{}) }

// StageWith is [Stage] with options.
func StageWith(ctx context.Context, tx *dataset.Tx, o Options) error {
	return tx.Write(ctx, dataset.ReportFile, func(out io.Writer) error { return Write(ctx, out, tx.Snapshot(), o) })
}

// Write writes a snapshot's report.
func Write(ctx context.Context, out io.Writer, snapshot *dataset.Snapshot, o Options) error {
	r, err := Build(ctx, snapshot, o)
	if err == nil {
		_, err = out.Write(r.Page().Bytes())
	}
	return err
}

// Table returns the table on the page that has an ID, or nil.
func (r *Report) Table(id string) *Table {
	for _, s := range r.sections {
		if i := slices.IndexFunc(s.tables, func(t *Table) bool { return t.ID == id }); i >= 0 {
			return s.tables[i]
		}
	}
	return nil
}
