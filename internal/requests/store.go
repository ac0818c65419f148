package requests

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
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
	// writers pass their memory from one Rewrite to the next.
	writers sync.Pool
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
	const longestStretch = 32
	segments := s.Index.Segments()
	for stretch := range slices.Chunk(segments, min(len(segments)/s.Limits.Workers+1, longestStretch)) {
		miscut = append(miscut, slices.DeleteFunc(stretch, func(info *Info) bool {
			first, _, _ := civil.DayAround(info.First, s.Zone)
			last, _, _ := civil.DayAround(info.Last, s.Zone)
			return first == info.Day && last == info.Day
		}))
	}
	return miscut
}
