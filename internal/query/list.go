package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"logmill/internal/requests"
)

// Listing asks for some of the requests themselves.
type Listing struct {
	Columns []string // nil: the table's Columns
	// SortBy is time, earliest first, or another number, largest first. The default is time, by which ties go too.
	SortBy  string
	Reverse bool
	Top     int // how many to return; 0 for all, which [Table.InOrder] does in less memory
	Offset  int // how many to pass over first
}

// List is the answer to a Listing.
type List struct {
	Columns []Column
	Rows    [][]Value
	Matched int64 // how many rows passed the filter, including those not in Rows
}

// Batch returns the rows by column.
func (l *List) Batch() *Batch {
	batch := NewBatch(l.Columns)
	for _, row := range l.Rows {
		batch.add(row)
	}
	return batch
}

// order is an order of requests.
type order struct {
	by, time *requestColumn
	reverse  bool
}

// ranked is a request's place in an order, and where it is stored.
type ranked struct {
	score, time  int64
	segment, row int32
}

func compareRanked(a, b ranked) int {
	return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.time, b.time), cmp.Compare(a.segment, b.segment), cmp.Compare(a.row, b.row))
}

func (t *Table) orderBy(name string, reverse bool) (o order, err error) {
	if t.store == nil {
		return o, Misusef("%s holds totals, and only %s can be listed", t.Name, Requests)
	}
	column, ok := t.Column(cmp.Or(name, "time"))
	if !ok || column.Kind == Text || column.summary != 0 {
		return o, Misusef("cannot sort requests by %q: give time, bytes, millis or status", name)
	}
	columns, err := t.requestColumns(append(declaredAs("time"), column))
	if err != nil {
		return o, err
	}
	return order{by: columns[1], time: columns[0], reverse: reverse}, nil
}

// score is smallest for the first request. One with no value comes last either way.
func (o *order) score(cell int64) int64 {
	if earliestFirst := o.by.Kind == Timestamp || o.by.Kind == Date; earliestFirst != o.reverse && cell != nullCell {
		return cell
	}
	return ^cell
}

// bestScore returns a score that none of a segment's requests can beat.
func (o *order) bestScore(info *requests.Info) int64 {
	if o.by != o.time {
		return nullCell
	}
	return min(o.score(1000*info.First), o.score(1000*info.Last))
}

// List returns some of the requests that f chooses, and counts them all.
func (t *Table) List(ctx context.Context, f Filter, l Listing) (*List, error) {
	o, err := t.orderBy(l.SortBy, l.Reverse)
	if err != nil {
		return nil, err
	}
	list := &List{Columns: t.Columns}
	if l.Columns != nil {
		if list.Columns, err = t.columnsNamed(l.Columns); err != nil {
			return nil, err
		}
	}
	columns, err := t.requestColumns(list.Columns)
	if err != nil {
		return nil, err
	}
	c, err := t.choose(f)
	if err != nil {
		return nil, err
	}
	within := forTotals.Load()
	granted, err := within.take(ctx, c.rows()*memoryPerRequest)
	if err != nil {
		return nil, err
	}
	defer granted.release()
	workers := min(granted.Workers, within.workersWith(segmentMemory))
	first, matched, err := c.leading(ctx, workers, o, wantedFor(l.Top, l.Offset))
	if err != nil {
		return nil, err
	}
	list.Matched = matched
	list.Rows, err = c.fetch(ctx, workers, first.from(l.Offset), columns)
	return list, err
}

// leading finds the first requests in an order, and counts all. It ranks no segment that cannot hold one of them.
func (c *choice) leading(ctx context.Context, workers int, o order, wanted int) (all leaders[ranked], matched int64, err error) {
	all = leaders[ranked]{wanted: wanted, compare: compareRanked}
	found, counted := slices.Repeat([]leaders[ranked]{all}, workers), make([]int64, len(c.segments))
	err = inParallel(ctx, workers, len(c.segments), func(ctx context.Context, worker, i int) error {
		if o.reverse {
			i = len(c.segments) - 1 - i
		}
		info, best := c.segments[i], &found[worker]
		hopeless := best.last() != nil && o.bestScore(info) > best.last().score
		if hopeless && len(c.testsFor(info)) == 0 {
			counted[i] = int64(info.Rows)
			return nil
		}
		return c.read(ctx, info, func(s *selection) error {
			counted[i] = int64(len(s.rows))
			if hopeless {
				return nil
			}
			return o.each(s, i, func(r ranked, _ int32) {
				if last := best.last(); last == nil || r.score <= last.score && compareRanked(r, *last) < 0 {
					best.keep(r)
				}
			})
		})
	})
	for _, some := range found {
		all.best = append(all.best, some.best...)
	}
	for _, n := range counted {
		matched += n
	}
	return all, matched, err
}

// each ranks the rows of the segment at some place.
func (o *order) each(s *selection, segment int, visit func(r ranked, position int32)) error {
	if err := s.load(o.by, o.time); err != nil {
		return err
	}
	cells, times := s.numbersOf(o.by).cells, s.numbersOf(o.time).cells
	for position, row := range s.rows {
		visit(ranked{o.score(cells[position]), times[position], int32(segment), row}, int32(position))
	}
	return nil
}

// fetch reads some requests' values.
func (c *choice) fetch(ctx context.Context, workers int, wanted []ranked, columns []*requestColumn) ([][]Value, error) {
	places := map[int32]map[int32]int{} // by segment and row
	for i, r := range wanted {
		if places[r.segment] == nil {
			places[r.segment] = map[int32]int{}
		}
		places[r.segment][r.row] = i
	}
	rows, segments := make([][]Value, len(wanted)), slices.Collect(maps.Keys(places))
	unfiltered := &choice{table: c.table}
	unfiltered.first, unfiltered.last = new(Filter).Seconds()
	return rows, inParallel(ctx, workers, len(segments), func(ctx context.Context, _, i int) error {
		places := places[segments[i]]
		return unfiltered.read(ctx, c.segments[segments[i]], func(whole *selection) error {
			s := whole.newSelection(len(places))
			defer s.release()
			copy(s.rows, slices.Sorted(maps.Keys(places)))
			gather(s.byVisitor.of, whole.byVisitor.of, s.rows)
			if err := s.load(columns...); err != nil {
				return err
			}
			for position, row := range s.rows {
				values := zerosOf(declaredColumns(columns))
				for i, column := range columns {
					c := s.coded(column)
					c.set(&values[i], c.codeAt(int32(position)))
					values[i].Text = strings.Clone(values[i].Text)
				}
				rows[places[row]] = values
			}
			return nil
		})
	})
}
