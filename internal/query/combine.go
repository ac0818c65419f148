package query

import "slices"

// combine numbers the combinations of one or more columns' codes. The result has no values.
func (s *selection) combine(columns []*coded) *coded {
	var bySplit []*coded
	for _, c := range columns {
		i := slices.IndexFunc(bySplit, func(other *coded) bool { return other.split == c.split })
		switch {
		case c.count == 1:
		case i < 0:
			bySplit = append(bySplit, c)
		case c.codes == nil:
			bySplit[i] = c
		case bySplit[i].codes != nil:
			codes, count := s.numberPairs(bySplit[i].codes, bySplit[i].count, c.codes, c.count)
			bySplit[i] = &coded{split: c.split, codes: codes, count: count}
		}
	}
	if len(bySplit) == 0 {
		return columns[0]
	}
	all := bySplit[0]
	for _, c := range bySplit[1:] {
		of, count := s.numberPairs(s.byPosition(all), all.count, s.byPosition(c), c.count)
		all = &coded{split: &split{of: of, parts: count}, count: count}
	}
	return all
}

// numberPairs gives equal numbers to the places at which both a and b are equal. Their values lie below the counts.
func (s *selection) numberPairs(a []int32, aCount int, b []int32, bCount int) (numbers []int32, count int) {
	numbers = s.int32s(len(a))
	if aCount*bCount <= len(a)/2 {
		for i := range numbers {
			numbers[i] = a[i]*int32(bCount) + b[i]
		}
		return numbers, aCount * bCount
	}
	scratch := s.scratch()
	defer scratch.release()
	// The places are visited in order of a. latest has the number last given to each value of b. If it was given under
	// the current value of a, the pair has been seen.
	latest := filled(scratch.int32s(bCount), -1)
	order, _ := scratch.sortByCode(a, aCount)
	var current, firstOfCurrent, next int32
	for _, i := range order {
		if a[i] != current {
			current, firstOfCurrent = a[i], next
		}
		number := latest[b[i]]
		if number < firstOfCurrent {
			number = next
		}
		latest[b[i]], numbers[i], next = number, number, max(next, number+1)
	}
	return numbers, int(next)
}

// sortByCode returns the places of some codes, sorted by code, and for each code where its places end among them.
func (s *selection) sortByCode(codes []int32, count int) (order, ends []int32) {
	order, ends = s.int32s(len(codes)), zeros(s.int32s(count))
	for _, code := range codes {
		ends[code]++
	}
	var start int32
	for code, n := range ends {
		ends[code], start = start, start+n
	}
	for place, code := range codes {
		order[ends[code]] = int32(place)
		ends[code]++
	}
	return order, ends
}

const (
	// fewValues is how many distinct values are quicker to go through than to look up. Most columns have no more.
	fewValues = 8
	// triedValues is how many distinct values derive sees before it may stop looking for equal ones.
	triedValues = 1 << 10
)

// deriveText makes a column from one text for each code of another, given one of the code's positions.
func (s *selection) deriveText(from *coded, text func(code, position int32) string) *coded {
	c, texts := derive(s, from, text)
	c.text = func(code int32) string { return texts[code] }
	return c
}

// deriveCell is deriveText for any other kind of column.
func (s *selection) deriveCell(from *coded, cell func(code, position int32) int64) *coded {
	c, cells := derive(s, from, cell)
	c.cell = func(code int32) int64 { return cells[code] }
	return c
}

// derive works out a value for each code. Equal values share a new code, unless nearly all values turn out to differ.
func derive[T comparable](s *selection, from *coded, value func(code, position int32) T) (*coded, []T) {
	all := make([]T, 0, fewValues)
	var known map[T]int32 // the values after the first few
	renumbered := zeros(s.int32s(from.count))
	for code, position := range s.positions(from) {
		if position < 0 {
			continue
		}
		v, number, seen := value(int32(code), position), int32(0), false
		if place := slices.Index(all[:min(len(all), fewValues)], v); place >= 0 {
			number, seen = int32(place), true
		} else if fewValues <= len(all) && len(all) <= max(triedValues, code/2) {
			if known == nil {
				most := min(from.count-code, len(s.rows))
				all, known = slices.Grow(all, most), make(map[T]int32, min(most, triedValues)/4)
			}
			number, seen = known[v]
			if !seen {
				known[v] = int32(len(all))
			}
		}
		if !seen {
			number, all = int32(len(all)), append(all, v)
		}
		renumbered[code] = number
	}
	if from.codes != nil {
		renumbered = gather(s.int32s(from.parts), renumbered, from.codes)
	}
	return &coded{split: from.split, codes: renumbered, count: len(all)}, all
}
