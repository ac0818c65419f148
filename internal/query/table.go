package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"logmill/internal/dataset"
)

// ErrNoTable is the error of opening a table that the folder does not hold.
var ErrNoTable = errors.New("no such table")

// MisuseError is a request that the table cannot answer: a column that it lacks, or a filter on one.
type MisuseError struct{ error }

// Misusef returns a MisuseError.
func Misusef(format string, args ...any) error { return MisuseError{fmt.Errorf(format, args...)} }

// Table is one table of a snapshot. It is safe for concurrent use.
type Table struct {
	Name    string
	Columns []Column // as in the newest part; an older part that lacks one reads as null there

	snapshot *dataset.Snapshot
	folder   func() (*Folder, error) // read when first needed
	parts    []dataset.Part
	store    *requestStore // set only for the table Requests
	order    *Listing      // if set, the order in which Scan gives the requests
	sampled  bool          // set if only one segment in sampleEvery is to be read
	seen     *sync.Map     // in a pinned view, the checksum that each part had when it was first opened
}

// Open reads a table's schema.
func Open(ctx context.Context, snapshot *dataset.Snapshot, name string) (*Table, error) {
	if s := sharedIn(ctx, snapshot); s != nil {
		return onceIn(&s.tables, name, func() (*Table, error) { return open(ctx, snapshot, name) })
	}
	return open(ctx, snapshot, name)
}

func open(ctx context.Context, snapshot *dataset.Snapshot, name string) (*Table, error) {
	t := &Table{Name: name, snapshot: snapshot, parts: snapshot.Parts(name)}
	t.folder = sync.OnceValues(func() (*Folder, error) { return ReadFolder(context.WithoutCancel(ctx), snapshot) })
	if name == Requests && len(t.parts) == 0 {
		if err := t.openRequests(ctx); err != nil {
			return nil, err
		}
		return t, nil
	} else if len(t.parts) == 0 {
		return nil, fmt.Errorf("%w: %q; %s has %s", ErrNoTable, name, snapshot.Dir(), strings.Join(TableNames(snapshot), ", "))
	}
	newest := t.parts[0]
	for _, part := range t.parts {
		if part.Run >= newest.Run { // a run's id starts with its commit number
			newest = part
		}
	}
	file, err := snapshot.OpenPart(ctx, newest)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if t.Columns, err = columnsOf(file.File); err != nil {
		return nil, t.partError(newest, err)
	}
	return t, nil
}

func (t *Table) partError(part dataset.Part, err error) error {
	return fmt.Errorf("reading %s in %s: %w", dataset.PartName(part.Table, part.Name), t.snapshot.Dir(), err)
}

// Parts returns the files that may hold rows that f chooses, oldest week first.
func (t *Table) Parts(f Filter) []dataset.Part {
	f, _ = t.resolve(f) // reading the rows reports the error
	return slices.DeleteFunc(slices.Clone(t.parts), func(part dataset.Part) bool {
		week, weekly := part.Week()
		return weekly && !f.MatchWeek(week.Time())
	})
}

// Only returns a view of t that reads just the given parts.
func (t *Table) Only(parts ...dataset.Part) *Table {
	view := *t
	view.parts = parts
	return &view
}

// Column finds a column by its name in any letter case.
func (t *Table) Column(name string) (Column, bool) {
	for _, c := range t.Columns {
		if strings.EqualFold(c.Name, name) {
			return c, true
		}
	}
	if t.store != nil {
		return findRequestColumn(name)
	}
	return Column{}, false
}

func (t *Table) columnsNamed(names []string) ([]Column, error) {
	columns := make([]Column, len(names))
	for i, name := range names {
		column, ok := t.Column(strings.TrimSpace(name))
		if !ok {
			return nil, Misusef("%s has no column %q; it has %s", t.Name, name, strings.Join(Names(t.AllColumns()), ", "))
		}
		columns[i] = column
	}
	return columns, nil
}

// Check returns the named columns or, given nil, the usual ones, unless reading them with f would be refused.
func (t *Table) Check(f Filter, names []string) ([]Column, error) {
	if _, err := t.conditions(f); err != nil || names == nil {
		return t.Columns, err
	}
	return t.columnsNamed(names)
}

func (t *Table) hasDate(name string) bool {
	c, ok := t.Column(name)
	return ok && c.Kind == Date
}
