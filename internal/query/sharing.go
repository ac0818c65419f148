package query

import (
	"context"
	"sync"
	"sync/atomic"

	"logmill/internal/dataset"
	"logmill/internal/requests"
)

const (
	// sharedRows is the size up to which opening a segment costs more than reading columns that nobody asks for.
	sharedRows = 16 << 10
	// sharedBytes bounds the memory of the segments that are kept.
	sharedBytes = 16 << 20
)

// shared is what the queries of one snapshot keep for each other.
type shared struct {
	snapshot *dataset.Snapshot
	tables   sync.Map // by name, a func() (*Table, error)
	segments sync.Map // by name, a func() (*openSegment, error)
	bytes    atomic.Int64
}

type sharedKey struct{}

// Sharing returns a context for many queries of one snapshot, such as a report's. Under it, each table is
// opened once, and small segments of the requests are read once.
func Sharing(ctx context.Context, snapshot *dataset.Snapshot) context.Context {
	return context.WithValue(ctx, sharedKey{}, &shared{snapshot: snapshot})
}

// sharedIn returns nil unless ctx comes from Sharing, for this snapshot.
func sharedIn(ctx context.Context, snapshot *dataset.Snapshot) *shared {
	if s, ok := ctx.Value(sharedKey{}).(*shared); ok && s.snapshot == snapshot {
		return s
	}
	return nil
}

// onceIn does some work for the first caller that has a key, and gives the others its result.
func onceIn[T any](results *sync.Map, key string, work func() (T, error)) (T, error) {
	result, known := results.Load(key)
	if !known {
		result, _ = results.LoadOrStore(key, sync.OnceValues(work))
	}
	return result.(func() (T, error))()
}

// segment returns a segment with all its columns, which must not be changed, or nil if it is not one to keep.
func (s *shared) segment(ctx context.Context, info *requests.Info) (*openSegment, error) {
	if s == nil || info.Rows > sharedRows {
		return nil, nil
	}
	return onceIn(&s.segments, info.Name, func() (*openSegment, error) {
		if s.bytes.Load() > sharedBytes {
			return nil, nil
		}
		whole := &openSegment{labelled: true}
		if err := whole.Read(ctx, s.snapshot, info, requests.AllColumns); err != nil {
			return nil, err
		}
		s.bytes.Add(memoryOf(&whole.Segment))
		return whole, whole.labels.Read(ctx, s.snapshot, info)
	})
}

func memoryOf(s *requests.Segment) int64 {
	const perRow = 64
	bytes := perRow * s.Rows
	for _, d := range []*requests.Dictionary{&s.Clients, &s.Forwards, &s.Agents, &s.URLs, &s.Referrers} {
		for number := range int32(d.Len()) {
			bytes += len(d.At(number))
		}
	}
	return int64(bytes)
}
