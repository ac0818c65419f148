package query

import (
	"bytes"
	"context"
	"errors"
	"slices"
)

var errUnordered = errors.New("the keys are not stored in order")

// stream ranks groups as they pass, with no table of keys. It needs each section's keys to come in order, as they
// do in one part that is grouped the way it is sorted. Sections may be interleaved.
type stream struct {
	*ranker
	strands map[string]*strand
	current *strand
}

// strand is a section of a stream. It holds back its first and last groups, which other streams may have rows of.
type strand struct {
	section
	name        []byte
	first, last candidate
}

func (r *ranker) newStream() *stream { return &stream{ranker: r, strands: map[string]*strand{}} }

// totalInOrder ranks the groups of a table of one part, or fails with errUnordered.
func (t *Table) totalInOrder(ctx context.Context, f Filter, p *plan) (sections, error) {
	streams := make([]*stream, p.workers)
	for i := range streams {
		streams[i] = p.newStream()
	}
	err := t.scanParallel(ctx, f, p.workers, slices.Concat(p.keys, p.folded), func(batch *Batch) error {
		return streams[batch.share].add(batch)
	})
	if err != nil {
		return nil, err
	}
	seams := p.newStream()
	for _, s := range streams {
		for _, from := range s.strands {
			for _, held := range from.held() {
				if !seams.push(slices.Concat(from.name, held.key), held.cells) {
					return nil, errUnordered
				}
			}
		}
	}
	for _, strand := range seams.strands {
		for _, held := range strand.held() {
			p.count(&strand.section, held.key, held.cells)
		}
	}
	all := sections{}
	for _, s := range append(streams, seams) {
		for name, strand := range s.strands {
			p.join(all, name, &strand.section)
		}
	}
	return all, nil
}

func (s *strand) held() []candidate {
	return slices.DeleteFunc([]candidate{s.first, s.last}, func(c candidate) bool { return c.cells == nil })
}

func (s *stream) add(batch *Batch) error {
	f := idleFeeders.Get().(*feeder)
	defer idleFeeders.Put(f)
	f.read(batch, s.measures)
	for run := range f.count() {
		if !s.push(f.key(run), f.cellsOf(run)) {
			return errUnordered
		}
	}
	return nil
}

// push takes some rows of a group, and reports whether they came in order.
func (s *stream) push(key []byte, cells []int64) bool {
	if s.current == nil || !bytes.HasPrefix(key, s.current.name) {
		name := s.sectionOf(key)
		if s.current = s.strands[string(name)]; s.current == nil {
			s.current = &strand{name: bytes.Clone(name)}
			s.strands[string(name)] = s.current
		}
	}
	into, last := s.current, &s.current.last
	key = key[len(into.name):]
	if last.cells != nil {
		switch order := compareKeys(last.key, key); {
		case order > 0:
			return false
		case order == 0:
			s.measures.merge(last.cells, cells)
			return true
		case into.first.cells == nil:
			into.first, *last = *last, candidate{}
		case s.count(&into.section, last.key, last.cells):
			*last = candidate{}
		}
	}
	last.key, last.cells = append(last.key[:0], key...), append(last.cells[:0], cells...)
	return true
}
