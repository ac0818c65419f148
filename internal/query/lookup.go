package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// place is where a row is stored: its part's index among those that the filter chooses, and then its row there.
type place int64

const placeRowBits = 40

func placeOf(part int, row int64) place { return place(part)<<placeRowBits | place(row) }

func (p place) part() int { return int(p >> placeRowBits) }

// lookup asks for a stored row's values.
type lookup struct {
	place  place
	values []Value
}

// lookUp fills in the deferred values of the groups that a plan has made so far. It reads only the pages that hold them.
func (t *Table) lookUp(ctx context.Context, f Filter, p *plan) error {
	lookups := p.singles
	p.singles = nil
	if len(lookups) == 0 {
		return nil
	}
	var read []Column
	var wanted []int
	for i, cell := range p.cellOf {
		if cell < 0 {
			read, wanted = append(read, p.shown[i]), append(wanted, i)
		}
	}
	s, parts := newScanner(t, read, nil, nil), t.Parts(f)
	slices.SortFunc(lookups, func(a, b lookup) int { return cmp.Compare(a.place, b.place) })
	for len(lookups) > 0 {
		part := lookups[0].place.part()
		file, err := t.openPart(ctx, parts[part])
		if err != nil {
			return err
		}
		start := placeOf(part, 0)
		for _, group := range file.RowGroups() {
			end := start + place(group.NumRows())
			n, _ := slices.BinarySearchFunc(lookups, end, func(l lookup, end place) int { return cmp.Compare(l.place, end) })
			if n > 0 && err == nil {
				err = s.fill(file, group, lookups[:n], start, wanted)
			}
			lookups, start = lookups[n:], end
		}
		if err := cmp.Or(err, file.Close()); err != nil {
			return t.partError(file.part, err)
		}
	}
	return nil
}

// fill answers lookups, which are in order, from a row group whose first row is at start.
func (s *scanner) fill(file *partFile, group parquet.RowGroup, lookups []lookup, start place, wanted []int) error {
	if err := s.openCursors(file, group); err != nil {
		return err
	}
	defer s.closeCursors()
	for _, l := range lookups {
		if err := s.loadBatch(int64(l.place-start), 1); err != nil {
			return err
		}
		for i, v := range s.batch.Vectors {
			value := v.Value(0)
			value.Text = strings.Clone(value.Text)
			l.values[wanted[i]] = value
		}
	}
	return nil
}
