package requests

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
	"logmill/internal/secrets"
)

// Store is a folder's requests during a change. Its methods are safe for concurrent use on different days.
type Store struct {
	Tx         *dataset.Tx
	Zone       *time.Location
	Anonymized bool
	Limits     mapreduce.Limits

	// Index may be read and changed directly while no method is at work.
	Index *Index
	mu    sync.Mutex
}

// On returns a day's segments.
func (s *Store) On(date civil.Date) []*Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Index.On(date)
}

// Add lists a segment that has been staged.
func (s *Store) Add(info *Info) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Index.Add(info)
}

// Drop removes segments and their labels.
func (s *Store) Drop(segments ...*Info) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, info := range segments {
		s.Index.Remove(info)
		s.Tx.Remove(info.Name)
		s.Tx.Remove(info.LabelsFile())
	}
}

// Stage stages the index.
func (s *Store) Stage(ctx context.Context) error {
	data, err := json.Marshal(s.Index)
	if err != nil {
		return err
	}
	return s.Tx.WriteBytes(ctx, IndexFile, data)
}

// Share returns the memory of one worker.
func (s *Store) Share() int64 { return s.Limits.Memory / int64(s.Limits.Workers) }

// Each calls step for each item, on all the workers. A worker's calls share its Reader.
func Each[Item any](ctx context.Context, workers int, items []Item, step func(context.Context, *Reader, Item) error) error {
	next := make(chan Item, len(items))
	for _, item := range items {
		next <- item
	}
	close(next)
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, len(items)) {
		group.Go(func() (err error) {
			var reader Reader
			for item := range next {
				err = ctx.Err()
				if err == nil {
					err = step(ctx, &reader, item)
				}
				if err != nil {
					break
				}
			}
			return err
		})
	}
	return group.Wait()
}

// EachDay is Each for the Store's workers. The days of a last round that is not full wait for the others, and then share
// the workers. Each step is told how many it may use.
func (s *Store) EachDay(ctx context.Context, dates []civil.Date, step func(_ context.Context, _ *Reader, _ civil.Date, workers int) error) error {
	workers := s.Limits.Workers
	full := len(dates) - len(dates)%workers
	for _, days := range [][]civil.Date{dates[:full], dates[full:]} {
		err := Each(ctx, workers, days, func(ctx context.Context, r *Reader, date civil.Date) error {
			return step(ctx, r, date, max(workers/len(days), 1))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Gather has some workers call emit with each segment's place, from 0 up to segments. The first worker uses r.
func (s *Store) Gather(ctx context.Context, r *Reader, workers, segments int, into *mapreduce.Shuffle,
	emit func(_ context.Context, _ *Reader, place int, _ *mapreduce.Emitter) error) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, segments) {
		reader := r
		group.Go(func() error {
			out, err := into.NewEmitter(s.Share() / 2)
			if err != nil {
				return err
			}
			for place := int(taken.Add(1) - 1); place < segments && err == nil; place = int(taken.Add(1) - 1) {
				err = emit(ctx, reader, place, out)
			}
			return cmp.Or(err, out.Close())
		})
		r = new(Reader)
	}
	return group.Wait()
}

// Rewrite replaces segments by what edit copies from each, in as few new ones as will hold that.
func (s *Store) Rewrite(ctx context.Context, r *Reader, segments []*Info, edit func(from *Segment, to *Writer) error) error {
	folder := s.Tx.Snapshot()
	var screened uint64
	if len(segments) > 0 && !slices.ContainsFunc(segments, func(info *Info) bool { return info.Screened != segments[0].Screened }) {
		screened = segments[0].Screened
	}
	to := NewWriter(WriterOptions{Zone: s.Zone, Anonymized: s.Anonymized, Screened: screened, Memory: s.Share() / 2, Save: func(info *Info, data []byte) error {
		s.Add(info)
		return s.Tx.WriteBytes(ctx, info.Name, data)
	}})
	for _, info := range segments {
		if err := r.Read(ctx, folder, info, AllColumns); err != nil {
			return err
		}
		if err := edit(&r.Segment, to); err != nil {
			return err
		}
	}
	s.Drop(segments...)
	return to.Flush()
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
	for column, text := range map[Columns]*[]byte{Hosts: &s.Host, Forwards: &s.Forwarded, Agents: &s.Agent, Referrers: &r.Referrer} {
		if lacked&column != 0 {
			*text = nil
		}
	}
	if lacked&Agents != 0 { // nothing now shows that this was a crawler's
		r.URL = secrets.Store(nil, r.URL, false)
	}
	if lacked&Statuses != 0 {
		r.Status = 0
	}
	if lacked&Millis != 0 {
		r.Millis = NoMillis
	}
}

// Joinable returns a day's small segments, if it has several.
func (s *Store) Joinable(date civil.Date) []*Info {
	const several = 4
	if small := slices.DeleteFunc(slices.Clone(s.On(date)), func(info *Info) bool { return !info.Small }); len(small) >= several {
		return small
	}
	return nil
}

// TakeZone has the index go by the days of the Store's zone. It returns the segments that must then be written again,
// in stretches of neighbours, which share new days.
func (s *Store) TakeZone() (miscut [][]*Info) {
	if s.Index.Zone == s.Zone.String() {
		return nil
	}
	s.Index.Zone = s.Zone.String()
	for stretch := range slices.Chunk(s.Index.Segments(), 32) {
		miscut = append(miscut, slices.DeleteFunc(stretch, func(info *Info) bool {
			first, _, _ := civil.DayAround(info.First, s.Zone)
			last, _, _ := civil.DayAround(info.Last, s.Zone)
			return first == info.Day && last == info.Day
		}))
	}
	return miscut
}
