package query

// numbers is a column as a cell for each position.
type numbers struct {
	cells []int64
	plain bool // none is null or negative, and a segment's sum cannot overflow
	none  bool // all are null
}

func (s *selection) numbersOf(column *requestColumn) *numbers {
	if known := s.numbers[column]; known != nil {
		return known
	}
	cells := s.int64s(len(s.rows))
	if column.cells != nil {
		column.cells(s, cells)
	} else {
		c := s.coded(column)
		byCode := s.int64s(c.count)
		for code, position := range s.positions(c) {
			if position >= 0 {
				byCode[code] = c.cell(int32(code))
			}
		}
		gather(cells, byCode, s.byPosition(c))
	}
	anyBits, allBits := int64(0), int64(-1)
	for _, cell := range cells {
		anyBits, allBits = anyBits|cell, allBits&cell
	}
	const plainBits = 44 // leaves room to add up the rows of a segment
	s.numbers[column] = &numbers{cells, anyBits>>plainBits == 0, anyBits == nullCell && allBits == nullCell}
	return s.numbers[column]
}

type totalsKey struct {
	by   *split
	rule rule
	of   *numbers
}

// totalsBy returns each part's total of some numbers or, given none, its number of rows.
func (s *selection) totalsBy(by *split, r rule, of *numbers) []int64 {
	key := totalsKey{by, r, of}
	totals := s.totals[key]
	switch {
	case totals != nil:
	case of == nil:
		totals = zeros(s.int64s(by.parts))
		for _, part := range by.of {
			totals[part]++
		}
	case of.none:
		totals = filled(s.int64s(by.parts), nullCell)
	default:
		totals = fold(s.int64s(by.parts), r, by.of, of.cells, of.plain)
	}
	s.totals[key] = totals
	return totals
}

// regroup turns totals by part into totals by code.
func (s *selection) regroup(c *coded, r rule, totals []int64, plain bool) []int64 {
	if c.codes == nil {
		return totals
	}
	return fold(s.int64s(c.count), r, c.codes, totals, plain)
}

// fold combines each cell into its place. A place that gets none is null, unless the cells are plain and summed.
func fold(into []int64, r rule, places []int32, cells []int64, plain bool) []int64 {
	cells = cells[:len(places)]
	switch {
	case r == sumIntegers && plain:
		clear(into)
		for i, place := range places {
			into[place] += cells[i]
		}
	case r == greatest:
		filled(into, nullCell)
		for i, place := range places {
			into[place] = max(into[place], cells[i])
		}
	case r == least: // subtracting 1 wraps null round to the greatest integer, so that any value beats it
		filled(into, nullCell)
		for i, place := range places {
			into[place] = min(into[place]-1, cells[i]-1) + 1
		}
	default:
		filled(into, nullCell)
		for i, place := range places {
			into[place] = r.combine(into[place], cells[i])
		}
	}
	return into
}
