package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"

	"logmill/internal/dataset"
)

const (
	batchRows = 2048
	// minShareBytes is the least of a part that is worth a worker of its own.
	minShareBytes = 256 << 10
)

// Scan visits the rows that f chooses, in stored order, with the named columns or, given nil, all of them.
// It stops at visit's first error and returns it.
func (t *Table) Scan(ctx context.Context, f Filter, names []string, visit func(*Batch) error) error {
	columns := t.Columns
	conditions, err := t.conditions(f)
	if err == nil && names != nil {
		columns, err = t.columnsNamed(names)
	}
	if err != nil {
		return err
	}
	if t.store != nil {
		return t.scanRequests(ctx, f, columns, visit)
	}
	s := newScanner(t, columns, conditions, visit)
	for file, err := range t.openInTurn(ctx, t.Parts(f)) {
		if err == nil {
			err = s.scanPart(ctx, file, share{of: 1})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// share is one of some equal runs of rows that a part is cut into.
type share struct{ part, index, of int }

// sharesOf cuts large parts up if there are too few to keep the workers evenly busy.
func sharesOf(parts []dataset.Part, workers int) []share {
	var shares []share
	for i, part := range parts {
		of := 1
		if workers > 1 && len(parts)-i <= workers { // the last ones decide when the scan ends
			of = min(workers, 1+int(part.Size/minShareBytes))
		}
		for index := range of {
			shares = append(shares, share{i, index, of})
		}
	}
	return shares
}

// scanParallel is Scan in no order, by several workers, of the rows and columns that a plan needs.
func (t *Table) scanParallel(ctx context.Context, f Filter, p *plan, workers int, visitor func(worker int) func(*Batch) error) error {
	conditions, err := t.conditions(f)
	if err != nil {
		return err
	}
	parts := t.Parts(f)
	shares := sharesOf(parts, workers)
	scanners := make([]*scanner, workers)
	return inParallel(ctx, workers, len(shares), func(ctx context.Context, worker, i int) error {
		if scanners[worker] == nil {
			scanners[worker] = t.scannerFor(p, conditions, visitor(worker))
		}
		return scanners[worker].scanShare(ctx, parts, shares[i])
	})
}

// scannerFor returns a scanner of what a plan needs. A batch's texts last only until its visit returns.
func (t *Table) scannerFor(p *plan, conditions []condition, visit func(*Batch) error) *scanner {
	s := newScanner(t, slices.Concat(p.keys, p.folded), slices.Concat(conditions, p.only), visit)
	for _, c := range s.cursors {
		c.lends = true
	}
	return s
}

func (s *scanner) scanShare(ctx context.Context, parts []dataset.Part, share share) error {
	file, err := s.table.openPart(ctx, parts[share.part])
	if err != nil {
		return err
	}
	return cmp.Or(s.scanPart(ctx, file, share), file.Close())
}

// scanner is one goroutine's reading of a table.
type scanner struct {
	table   *Table
	cursors []*cursor // one for each column in use: those asked for first
	asked   int
	checks  []*check
	visit   func(*Batch) error
	batch   Batch
}

func newScanner(t *Table, columns []Column, conditions []condition, visit func(*Batch) error) *scanner {
	s := &scanner{table: t, visit: visit}
	for _, column := range columns {
		s.batch.Vectors = append(s.batch.Vectors, &s.cursorFor(column).Vector)
	}
	s.asked = len(s.cursors)
	for _, c := range conditions {
		var cursors []*cursor
		for _, name := range c.columns {
			column, _ := t.Column(name)
			cursors = append(cursors, s.cursorFor(column))
		}
		s.checks = append(s.checks, &check{c, cursors[0], cursors, make([]verdict, maxVerdicts)})
	}
	return s
}

func (s *scanner) cursorFor(column Column) *cursor {
	for _, c := range s.cursors {
		if c.Name == column.Name {
			return c
		}
	}
	s.cursors = append(s.cursors, &cursor{Vector: Vector{Column: column}})
	return s.cursors[len(s.cursors)-1]
}

func (s *scanner) scanPart(ctx context.Context, file *partFile, share share) error {
	var start, rows int64
	for _, group := range file.RowGroups() {
		rows += group.NumRows()
	}
	bound := func(index int) int64 { return rows * int64(index) / int64(share.of) }
	for _, group := range file.RowGroups() {
		if first, end := max(bound(share.index)-start, 0), min(bound(share.index+1)-start, group.NumRows()); first < end {
			if err := s.openCursors(file, group); err != nil {
				return s.table.partError(file.part, err)
			}
			if err := s.scanRowGroup(ctx, file.part, placeOf(share.part, start), first, end); err != nil {
				return err
			}
		}
		start += group.NumRows()
	}
	return nil
}

func (s *scanner) openCursors(file *partFile, group parquet.RowGroup) error {
	for _, c := range s.cursors {
		node := file.Root().Column(c.Name)
		if node == nil {
			c.open(nil)
			continue
		}
		if stored, err := describe(node); err != nil || stored.Kind != c.Kind || stored.Unit != c.Unit {
			return fmt.Errorf("column %q has another type than in the table's newest file", c.Name)
		}
		c.open(group.ColumnChunks()[node.Index()].(*parquet.FileColumnChunk))
	}
	return nil
}

func (s *scanner) closeCursors() {
	for _, c := range s.cursors {
		c.close()
	}
}

// scanRowGroup reads the open row group, which is at start, from its row first up to end.
func (s *scanner) scanRowGroup(ctx context.Context, part dataset.Part, start place, first, end int64) error {
	for _, c := range s.checks {
		clear(c.verdicts) // each row group has its own dictionary
	}
	defer s.closeCursors()
	for ; first < end; first += batchRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.loadBatch(first, int(min(batchRows, end-first))); err != nil {
			return s.table.partError(part, err)
		}
		if s.batch.Rows == 0 {
			continue
		}
		s.batch.first = start + place(first)
		if err := s.visit(&s.batch); err != nil {
			return err
		}
	}
	return nil
}

// loadBatch reads the filters' columns first, and the others only if some row is left.
func (s *scanner) loadBatch(first int64, n int) error {
	b := &s.batch
	b.Rows, b.chosen = n, resized(b.chosen, n)
	for row := range b.chosen {
		b.chosen[row] = int32(row)
	}
	for _, c := range s.checks {
		for _, column := range c.all {
			if err := column.load(first, n); err != nil {
				return err
			}
		}
		b.chosen = c.narrow(b.chosen)
		b.Rows = len(b.chosen)
		if b.Rows == 0 {
			return nil
		}
	}
	for _, c := range s.cursors[:s.asked] {
		if err := c.load(first, n); err != nil {
			return err
		}
		if b.Rows < n {
			c.keep(b.chosen)
		}
	}
	return nil
}
