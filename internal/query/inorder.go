package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"logmill/internal/mapreduce"
)

// InTimeOrder returns a view of the requests whose Scan gives the earliest first, unless t has an order already.
func (t *Table) InTimeOrder() *Table {
	if t.order != nil {
		return t
	}
	return t.InOrder("time", false)
}

// InOrder returns a view of the requests whose Scan goes in the order of a [Listing], within the budget.
// Another table keeps its stored order.
func (t *Table) InOrder(sortBy string, reverse bool) *Table {
	view := *t
	view.order = &Listing{SortBy: sortBy, Reverse: reverse}
	return &view
}

// StreamList answers l in pieces, so that even all the requests stay within the budget, and returns how many f chooses.
func (t *Table) StreamList(ctx context.Context, f Filter, l Listing, visit func(*Batch) error) (matched int64, err error) {
	if l.Top > 0 && l.Top <= streamedGroups-l.Offset {
		list, err := t.List(ctx, f, l)
		if err != nil {
			return 0, err
		} else if len(list.Rows) > 0 {
			err = visit(list.Batch())
		}
		return list.Matched, err
	}
	err = t.InOrder(l.SortBy, l.Reverse).Scan(ctx, f, l.Columns, func(batch *Batch) error {
		var rows []int32
		for row := range int32(batch.Rows) {
			matched++
			if matched > int64(l.Offset) && (l.Top == 0 || matched-int64(l.Offset) <= int64(l.Top)) {
				rows = append(rows, row)
			}
		}
		batch.Rows = len(rows)
		if batch.Rows == 0 {
			return nil
		}
		for _, v := range batch.Vectors {
			v.keep(rows)
		}
		return visit(batch)
	})
	return matched, err
}

func (t *Table) scanRequests(ctx context.Context, f Filter, columns []Column, visit func(*Batch) error) error {
	c, err := t.choose(f)
	if err != nil {
		return err
	}
	inputs, err := t.requestColumns(columns)
	if err != nil {
		return err
	}
	batch := NewBatch(columns)
	if t.order == nil {
		for i := 0; err == nil && i < len(c.segments); i++ {
			err = c.read(ctx, c.segments[i], func(s *selection) error { return s.scan(inputs, batch, visit) })
		}
		return err
	}
	o, err := t.orderBy(t.order.SortBy, t.order.Reverse)
	for first := 0; err == nil && first < len(c.segments); {
		end, abreast := len(c.segments), maxAbreast+1
		if o.by == o.time && !o.reverse {
			end, abreast = c.stretchFrom(first)
		}
		if abreast <= maxAbreast {
			err = c.merge(ctx, c.segments[first:end], inputs, batch, visit)
		} else {
			err = c.sorting(first, end, o, inputs).run(ctx, forStreams.Load(), func(sorted *sink) error { return scanSorted(ctx, sorted.Shuffle, batch, visit) })
		}
		first = end
	}
	return err
}

// scan visits the rows in batches.
func (s *selection) scan(inputs []*requestColumn, batch *Batch, visit func(*Batch) error) error {
	rows, err := s.newRowSource(inputs)
	if err != nil {
		return err
	}
	positions := s.int32s(len(s.rows))
	for i := range positions {
		positions[i] = int32(i)
	}
	for some := range slices.Chunk(positions, batchRows) {
		batch.Reset()
		rows.appendTo(batch, some)
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

// rowSource gives a selection's rows to batches, with a copy of each distinct text.
type rowSource struct {
	columns []*coded
	copies  [][]string
	values  []Value
}

func (s *selection) newRowSource(inputs []*requestColumn) (*rowSource, error) {
	if err := s.load(inputs...); err != nil {
		return nil, err
	}
	r := &rowSource{s.codedAll(inputs), make([][]string, len(inputs)), zerosOf(declaredColumns(inputs))}
	for i, c := range r.columns {
		if c.text != nil {
			r.copies[i] = make([]string, c.count)
		}
	}
	return r, nil
}

func (r *rowSource) appendTo(batch *Batch, positions []int32) {
	for i, c := range r.columns {
		v, copies := batch.Vectors[i], r.copies[i]
		for n, position := range positions {
			code := c.codeAt(position)
			if c.text == nil {
				c.set(&r.values[i], code)
				v.add(batch.Rows+n, &r.values[i])
				continue
			}
			if copies[code] == "" {
				copies[code] = strings.Clone(c.text(code))
			}
			v.Texts = append(v.Texts, copies[code])
		}
	}
	batch.Rows += len(positions)
}

// rankFields is the number of fields that a request's key starts with.
const rankFields = 3

// sorting returns a feed that emits each request of some segments as a key: its rank, and then its values.
func (c *choice) sorting(first, end int, o order, inputs []*requestColumn) feed {
	return feed{memory: everything, workerMemory: segmentMemory, emit: func(ctx context.Context, to *sink) error {
		to.Workers = min(to.Workers, end-first)
		return inParallel(ctx, to.Workers, end-first, func(ctx context.Context, worker, i int) error {
			return c.read(ctx, c.segments[first+i], func(s *selection) error {
				out, err := to.emitter(worker)
				if err = cmp.Or(err, s.load(inputs...)); err != nil {
					return err
				}
				columns := s.codedAll(inputs)
				return o.each(s, i, func(r ranked, position int32) {
					key := out.Key().Int(r.score).Int(r.time).Int(int64(r.segment)<<32 | int64(r.row))
					counts.Emit(out, 0, appendKeyAt(key, columns, position))[0] = 1
				})
			})
		})
	}}
}

func scanSorted(ctx context.Context, from *mapreduce.Shuffle, batch *Batch, visit func(*Batch) error) (err error) {
	sorted := counts.Open(from, 0)
	defer func() { err = cmp.Or(sorted.Close(), err) }()
	var rank mapreduce.Fields
	values := zerosOf(batch.Columns())
	readers := make([]keyReader, len(batch.Vectors)) // each knows its column's last text
	for key, count := sorted.Next(); count != nil && err == nil; {
		for batch.Reset(); count != nil && batch.Rows < batchRows; key, count = sorted.Next() {
			rank.Read(key)
			for range rankFields {
				rank.Int()
			}
			key = rank.Rest()
			for i, v := range batch.Vectors {
				key = readers[i].next(key, &values[i])
				v.add(batch.Rows, &values[i])
			}
			batch.Rows++
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		err = visit(batch)
	}
	return err
}
