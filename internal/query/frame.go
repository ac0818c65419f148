package query

import (
	"context"
	"math/bits"
	"slices"

	"logmill/internal/requests"
)

// openSegment is the columns of a segment that have been read so far.
type openSegment struct {
	requests.Reader
	labels   requests.Labels
	labelled bool
}

// frame is one segment at work, and spare memory for what is made of its columns.
type frame struct {
	*openSegment // own, or one that queries share
	own          openSegment

	ctx   context.Context
	table *Table

	spare32 spares[int32]
	spare64 spares[int64]
}

// spares are slices that wait to be used again, by the class of their size.
type spares[T any] [bits.UintSize][][]T

// take returns n items of any value. Their capacity is a power of two.
func (s *spares[T]) take(n int) []T {
	class := bits.Len(uint(max(n, 64) - 1))
	waiting := s[class]
	if len(waiting) == 0 {
		return make([]T, n, 1<<class)
	}
	s[class] = waiting[:len(waiting)-1]
	return waiting[len(waiting)-1][:n]
}

func (s *spares[T]) giveBack(taken [][]T) {
	for _, items := range taken {
		class := bits.Len(uint(cap(items) - 1))
		s[class] = append(s[class], items)
	}
}

// visit opens a segment and narrows it, first to visitors and then to their rows.
func (f *frame) visit(ctx context.Context, t *Table, info *requests.Info, tests []test, visit func(*selection) error) error {
	whole, err := sharedIn(ctx, t.snapshot).segment(ctx, info)
	if err != nil {
		return err
	}
	f.ctx, f.table, f.openSegment = ctx, t, whole
	defer func() { f.ctx, f.table, f.openSegment = nil, nil, nil }()
	if whole == nil {
		f.openSegment, f.own.labelled = &f.own, false
		if err := f.Open(ctx, t.snapshot, info); err != nil {
			return err
		}
		defer f.Close()
	}
	if lacks, err := f.lacksClients(tests); lacks || err != nil {
		return err
	}
	if err := f.loadStored(requests.Visitors); err != nil {
		return err
	}
	var ofVisitors, ofRows []test
	for _, test := range tests {
		if needsOf(test.inputs)&^requests.Senders == 0 {
			ofVisitors = append(ofVisitors, test)
		} else {
			ofRows = append(ofRows, test)
		}
	}
	visitors := f.everyVisitor()
	defer visitors.release()
	return visitors.narrowed(ofVisitors, func(chosen *selection) error {
		rows := chosen.withAllRows()
		defer rows.release()
		return rows.narrowed(ofRows, visit)
	})
}

// lacksClients reports whether a filter of clients chooses none here, which the list of peers tells more cheaply than the visitors do.
func (f *frame) lacksClients(tests []test) (bool, error) {
	i := slices.IndexFunc(tests, func(t test) bool { return t.name == "client" && t.text != nil })
	if i < 0 {
		return false, nil
	}
	if err := f.load(tests[i].inputs...); err != nil || len(f.labels.Resolved) > 0 {
		return false, err
	}
	for number := range int32(f.Clients.Len()) {
		if tests[i].text(requests.Lend(f.Clients.At(number))) {
			return false, nil
		}
	}
	return true, nil
}

// load reads what some columns need.
func (f *frame) load(columns ...*requestColumn) error {
	if !f.labelled && slices.ContainsFunc(columns, func(c *requestColumn) bool { return c.labelled }) {
		if err := f.labels.Read(f.ctx, f.table.snapshot, f.Info); err != nil {
			return err
		}
		f.labelled = true
	}
	return f.loadStored(needsOf(columns))
}

// loadStored leaves a shared segment alone, which has every column already.
func (f *frame) loadStored(columns requests.Columns) error {
	if f.openSegment != &f.own {
		return nil
	}
	return f.Load(columns)
}

// everyVisitor selects the first row of each visitor.
func (f *frame) everyVisitor() *selection {
	s := f.newSelection(len(f.Visitors))
	for i := range f.Visitors {
		s.rows[i], s.byVisitor.of[i] = f.Visitors[i].Start, int32(i)
	}
	return s
}

// withAllRows selects every row of the visitors that s has one row of.
func (s *selection) withAllRows() *selection {
	visitors, n := s.Visitors, 0
	for _, visitor := range s.byVisitor.of {
		n += int(visitors[visitor].End - visitors[visitor].Start)
	}
	all := s.newSelection(n)
	rows, of := all.rows, all.byVisitor.of
	for _, visitor := range s.byVisitor.of {
		v := &visitors[visitor]
		for i := range v.End - v.Start {
			rows[i], of[i] = v.Start+i, visitor
		}
		rows, of = rows[v.End-v.Start:], of[v.End-v.Start:]
	}
	return all
}
