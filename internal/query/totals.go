package query

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"logmill/internal/mapreduce"
)

const (
	// memoryPerRequest is about the most that a plan takes of the engine's memory for each request.
	memoryPerRequest = 200
	// listBytes is the size of the pieces in which a group's numbers are emitted.
	listBytes = 1 << 10
	// mostCounted is the number of milliseconds below which nearly all response times lie.
	mostCounted = 2 << 10
)

// requestsFeed returns the feed of the requests, which reads each segment once for all plans.
func (t *Table) requestsFeed(f Filter, plans []*plan) (feed, error) {
	c, err := t.choose(f)
	if err != nil {
		return feed{}, err
	}
	totallers := make([]totaller, len(plans))
	for i, p := range plans {
		var errs [4]error
		totallers[i].plan = p
		totallers[i].tests, errs[0] = t.testsOf(p.only)
		totallers[i].keyInputs, errs[1] = t.requestColumns(p.keys)
		totallers[i].foldInputs, errs[2] = t.requestColumns(p.folded)
		totallers[i].summaryInputs, errs[3] = t.requestColumns(p.summarised)
		if err := cmp.Or(errs[:]...); err != nil {
			return feed{}, err
		}
	}
	return feed{memory: c.rows() * memoryPerRequest * int64(len(plans)), workerMemory: segmentMemory, emit: func(ctx context.Context, to *sink) error {
		return inParallel(ctx, to.Workers, len(c.segments), func(ctx context.Context, worker, i int) error {
			return c.read(ctx, c.segments[i], func(s *selection) error {
				out, err := to.emitter(worker)
				for i := 0; err == nil && i < len(totallers); i++ {
					err = s.narrowed(totallers[i].tests, func(s *selection) error { return totallers[i].emit(s, out) })
				}
				return err
			})
		})
	}}, nil
}

// totaller is a plan that knows where its columns come from.
type totaller struct {
	*plan
	tests                                []test
	keyInputs, foldInputs, summaryInputs []*requestColumn
}

// emit totals a selection in arrays indexed by code, so that the engine gets each key once and not each row.
func (t *totaller) emit(s *selection, out *mapreduce.Emitter) error {
	if err := s.load(slices.Concat(t.keyInputs, t.foldInputs, t.summaryInputs)...); err != nil {
		return err
	}
	scratch := s.scratch()
	defer scratch.release()
	keys := s.codedAll(t.keyInputs)
	columns := keys
	if len(keys) == 0 {
		columns = []*coded{s.constant(0)}
		s.sample(s.byVisitor)
	}
	groups := scratch.combine(columns)
	// Totals by a column's own split are kept, since other plans may share it.
	owner := scratch
	if slices.ContainsFunc(columns, func(c *coded) bool { return c.split == groups.split }) {
		owner = s
	}
	totals := [][]int64{scratch.regroup(groups, sumIntegers, owner.totalsBy(groups.split, sumIntegers, nil), true)}
	for i, input := range t.foldInputs {
		numbers := s.numbersOf(input)
		totals = append(totals, scratch.regroup(groups, t.rules[i], owner.totalsBy(groups.split, t.rules[i], numbers), numbers.plain))
	}
	for code, position := range scratch.positions(groups) {
		if position < 0 {
			continue
		}
		key := out.Key()
		for _, c := range keys {
			if c == groups {
				key = c.appendKey(key, int32(code))
			} else {
				key = c.appendKey(key, c.codeAt(position))
			}
		}
		cells := t.aggregate.Emit(out, t.group, key)
		for i := range cells {
			cells[i] = totals[i][code]
		}
	}
	for i, input := range t.summaryInputs {
		switch group, shared := t.valuesGroup(i); {
		case shared:
		case t.summarised[i].summary == distinctValues:
			scratch.emitDistinct(out, group, append(slices.Clip(keys), s.coded(input)))
			scratch.emitDistinct(out, group+1, append(keys[:t.each:t.each], s.coded(input)))
		case !s.numbersOf(input).none:
			scratch.emitLists(out, group, keys, groups, s.numbersOf(input).cells)
		}
	}
	return nil
}

func appendKeyAt(key mapreduce.Key, columns []*coded, position int32) mapreduce.Key {
	for _, c := range columns {
		key = c.appendKey(key, c.codeAt(position))
	}
	return key
}

// emitDistinct emits each combination of some columns, unless the last is null.
func (s *selection) emitDistinct(out *mapreduce.Emitter, group mapreduce.Group, columns []*coded) {
	counted := columns[len(columns)-1:]
	for _, position := range s.positions(s.combine(columns)) {
		if position < 0 {
			continue
		}
		key := appendKeyAt(out.Key(), columns[:len(columns)-1], position)
		if whole := appendKeyAt(key, counted, position); whole[len(key)] != nullMark {
			counts.Emit(out, group, whole)[0] = 1
		}
	}
}

// emitLists emits each group's numbers behind its key, as [summaryValues.addNumbers] reads them. The small numbers
// are counted first, as far as the groups are few enough for a table of counts.
func (s *selection) emitLists(out *mapreduce.Emitter, group mapreduce.Group, keys []*coded, groups *coded, cells []int64) {
	small := min(len(cells)/groups.count, mostCounted)
	counted, others := zeros(s.int32s(groups.count*small)), s.int32s(len(cells))[:0]
	codes := s.byPosition(groups)
	for position, cell := range cells {
		if uint64(cell) < uint64(small) {
			counted[int(codes[position])*small+int(cell)]++
		} else if cell != nullCell {
			others = append(others, int32(position))
		}
	}
	order, ends := s.sortByCode(gather(s.int32s(len(others)), codes, others), groups.count)
	var start int32
	var list []byte
	for code, position := range s.positions(groups) {
		flush := func(least int) {
			if len(list) >= least {
				counts.Emit(out, group, append(appendKeyAt(out.Key(), keys, position), list...))[0] = 1
				list = list[:0]
			}
		}
		for n, count := range counted[code*small:][:small] {
			if count > 0 {
				list = binary.AppendUvarint(binary.AppendUvarint(list, uint64(n)), uint64(count))
				flush(listBytes)
			}
		}
		for _, other := range order[start:ends[code]] {
			list = append(binary.AppendUvarint(list, uint64(cells[others[other]])), 1)
			flush(listBytes)
		}
		flush(1)
		start = ends[code]
	}
}
