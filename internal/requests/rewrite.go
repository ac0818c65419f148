package requests

import (
	"context"
	"slices"
	"sync"

	"logmill/internal/heaplimit"
	"logmill/internal/secrets"
)

// Rewrite replaces segments by what edit copies from each, in as few new ones as will hold that.
func (s *Store) Rewrite(ctx context.Context, r *Reader, segments []*Info, edit func(from *Segment, to *Writer) error) error {
	folder := s.Tx.Snapshot()
	var screened uint64
	if len(segments) > 0 && !slices.ContainsFunc(segments, func(info *Info) bool { return info.Screened != segments[0].Screened }) {
		screened = segments[0].Screened
	}
	to, reused := s.writers.Get().(*Writer)
	if !reused {
		to = new(Writer)
	}
	memory := max(s.Share()/4, smallBytes) // with less, joined segments would still be small, and be joined every night
	to.start(WriterOptions{Zone: s.Zone, Anonymized: s.Anonymized, Screened: screened, Memory: memory, Save: func(info *Info, data []byte) error {
		s.Add(info)
		return s.Tx.WriteBytes(ctx, info.Name, data)
	}})
	var room heaplimit.Room
	room.Resize(to.HeapBytes() / 2) // a rewrite mostly has one day open
	defer room.Resize(0)
	for _, info := range segments {
		if err := r.Read(ctx, folder, info, AllColumns); err != nil {
			return err
		}
		if err := edit(&r.Segment, to); err != nil {
			return err
		}
	}
	s.Drop(segments...)
	if err := to.Flush(); err != nil {
		return err
	}
	s.writers.Put(to)
	return nil
}

// EditSources rewrites those of some segments in which edit changes an Origin, or drops it by returning false. A row
// goes with its last Origin. Calls of edit take turns.
func (s *Store) EditSources(ctx context.Context, segments []*Info, edit func(*Origin) (keep bool)) error {
	folder := s.Tx.Snapshot()
	var mu sync.Mutex
	edited := func(from Source) (kept Source) {
		mu.Lock()
		defer mu.Unlock()
		for _, origin := range from {
			if edit(&origin) {
				kept = append(kept, origin)
			}
		}
		return kept
	}
	return Each(ctx, s.Limits.Workers, segments, func(ctx context.Context, r *Reader, info *Info) error {
		if err := r.Read(ctx, folder, info, Sources); err != nil {
			return err
		}
		sources := make([]Source, len(r.Sources))
		for i, from := range r.Sources {
			sources[i] = edited(from)
		}
		if slices.EqualFunc(sources, r.Sources, slices.Equal) {
			return nil
		}
		return s.Rewrite(ctx, r, []*Info{info}, func(from *Segment, to *Writer) error {
			for _, v := range from.Visitors {
				if len(sources[v.Source]) > 0 {
					to.CopyVisitor(from, &v, sources[v.Source])
				}
			}
			return nil
		})
	})
}

// DropRows rewrites a segment without some of its rows, which are in order.
func (s *Store) DropRows(ctx context.Context, r *Reader, info *Info, rows []int32) error {
	return s.Rewrite(ctx, r, []*Info{info}, func(from *Segment, to *Writer) error {
		for _, v := range from.Visitors {
			for row := range v.Rows() {
				if len(rows) > 0 && rows[0] == row {
					rows = rows[1:]
				} else {
					to.CopyRow(from, &v, row, from.Sources[v.Source])
				}
			}
		}
		return nil
	})
}

// CopyAll is the edit that changes nothing.
func CopyAll(from *Segment, to *Writer) error {
	for _, v := range from.Visitors {
		to.CopyVisitor(from, &v, from.Sources[v.Source])
	}
	return nil
}

// CopyVisitor adds a visitor's rows, as a source gives them.
func (w *Writer) CopyVisitor(from *Segment, v *Visitor, source Source) {
	for row := range v.Rows() {
		w.CopyRow(from, v, row, source)
	}
}

// CopyRow adds a row as a source gives it: without the columns that all its logs lack.
func (w *Writer) CopyRow(from *Segment, v *Visitor, row int32, source Source) {
	from.LookAhead(row)
	sender, request, lacked := from.Sender(v), from.Request(row), AllColumns
	for _, origin := range source {
		lacked &= origin.Lacks
	}
	if lacked != 0 {
		source = slices.Clone(source)
		for i := range source {
			source[i].Lacks &^= lacked
		}
		blank(&sender, &request, lacked)
	}
	w.From(source)
	w.Add(&sender, &request)
}

func blank(s *Sender, r *Request, lacked Columns) {
	if lacked&Hosts != 0 {
		s.Host = nil
	}
	if lacked&Forwards != 0 {
		s.Forwarded = nil
	}
	if lacked&Referrers != 0 {
		r.Referrer = nil
	}
	if lacked&Agents != 0 { // nothing now shows that this was a crawler's
		s.Agent, r.URL = nil, secrets.Store(nil, r.URL, false)
	}
	if lacked&Statuses != 0 {
		r.Status = 0
	}
	if lacked&Millis != 0 {
		r.Millis = NoMillis
	}
}
