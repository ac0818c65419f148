package overlap

import (
	"context"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/requests"
	"logmill/internal/task"
)

// An erased request leaves only hashes of its time, addresses, method, URL and size. A file for each day in UTC
// holds those, sorted, so that the request stays out when its log comes again.

// ErasedPrefix starts the names of those files.
const ErasedPrefix = dataset.Requests + "_erased-"

func erasedFile(date civil.Date) string { return ErasedPrefix + date.String() }

// One shape of a log may have the forwarded addresses, and another lack them. These stand in for their hash, which is odd.
const (
	notForwarded = 0
	anyForwarded = 2
)

// trace is what a request's marks are made of.
type trace struct {
	time               int64
	request, forwarded uint64
}

func (h *hasher) traceOf(v *requests.Visitor, row int32) trace {
	request, details := h.of(v, row)
	return trace{h.Time(row), request, uint64(details[1])}
}

func (t trace) date() civil.Date { return civil.DateAt(t.time, 0) }

func (t trace) mark(forwarded uint64) uint64 { return hashOf(t.request, uint64(t.time), forwarded, 0) }

// isAmong reports whether the request was erased, in this shape or in another. The marks are sorted.
func (t trace) isAmong(marks []uint64) bool {
	has := func(forwarded uint64) bool {
		_, found := slices.BinarySearch(marks, t.mark(forwarded))
		return found
	}
	if t.forwarded == notForwarded {
		return has(notForwarded) || has(anyForwarded)
	}
	return has(t.forwarded) || has(notForwarded)
}

func readMarks(ctx context.Context, folder *dataset.Snapshot, date civil.Date) (marks []uint64, err error) {
	if !folder.Has(erasedFile(date)) {
		return nil, nil
	}
	data, err := folder.ReadAll(ctx, erasedFile(date))
	for ; len(data) >= 8; data = data[8:] {
		marks = append(marks, binary.LittleEndian.Uint64(data))
	}
	return marks, err
}

// Marks are those of erased requests, by day.
type Marks map[civil.Date][]uint64

// Erase removes rows from a segment, and adds their marks, which must then be staged. The rows are in order.
func (m Marks) Erase(ctx context.Context, store *requests.Store, r *requests.Reader, info *requests.Info, rows []int32) error {
	folder := store.Tx.Snapshot()
	if err := r.Read(ctx, folder, info, requests.AllColumns); err != nil {
		return err
	}
	hashes := hasher{masked: store.Anonymized}
	hashes.start(&r.Segment)
	visitors := r.Visitors
	for _, row := range rows {
		for row >= visitors[0].End {
			visitors = visitors[1:]
		}
		t := hashes.traceOf(&visitors[0], row)
		m[t.date()] = append(m[t.date()], t.mark(t.forwarded))
		if t.forwarded != notForwarded {
			m[t.date()] = append(m[t.date()], t.mark(anyForwarded))
		}
	}
	return store.DropRows(ctx, r, info, rows)
}

// Stage adds the marks to the folder's, for good.
func (m Marks) Stage(ctx context.Context, tx *dataset.Tx) error {
	folder := tx.Snapshot()
	for date, marks := range m {
		earlier, err := readMarks(ctx, folder, date)
		if err != nil {
			return err
		}
		marks = append(marks, earlier...)
		slices.Sort(marks)
		var data []byte
		for _, mark := range slices.Compact(marks) {
			data = binary.LittleEndian.AppendUint64(data, mark)
		}
		if err := tx.WriteBytes(ctx, erasedFile(date), data); err != nil {
			return err
		}
	}
	return nil
}

// KeepErasedOut drops from new segments the requests that have been erased, and returns how many there were.
func KeepErasedOut(ctx context.Context, env *task.Env, segments []*requests.Info) (dropped int64, err error) {
	folder := env.Tx.Snapshot()
	segments = slices.DeleteFunc(slices.Clone(segments), func(info *requests.Info) bool {
		return !folder.Has(erasedFile(info.Day-1)) && !folder.Has(erasedFile(info.Day)) && !folder.Has(erasedFile(info.Day+1))
	})
	counts, err := keepingOut.Run(ctx, env, task.None{}, segments, task.Rows)
	for _, n := range counts {
		dropped += n
	}
	return dropped, err
}

var keepingOut = task.NewStep("keep erased requests out", keepOut)

func keepOut(ctx context.Context, env *task.Env, _ task.None, segments []*requests.Info) (int64, error) {
	store, folder := env.Requests, env.Tx.Snapshot()
	var dropped atomic.Int64
	err := requests.Each(ctx, store.Limits.Workers, segments, func(ctx context.Context, r *requests.Reader, info *requests.Info) error {
		marks := map[civil.Date][]uint64{}
		for date := civil.DateAt(info.First, 0); date <= civil.DateAt(info.Last, 0); date++ {
			ofDay, err := readMarks(ctx, folder, date)
			if err != nil {
				return err
			}
			if len(ofDay) > 0 {
				marks[date] = ofDay
			}
		}
		if len(marks) == 0 {
			return nil
		}
		if err := r.Read(ctx, folder, info, requests.AllColumns); err != nil {
			return err
		}
		hashes := hasher{masked: store.Anonymized}
		var rows []int32
		hashes.start(&r.Segment)
		for _, v := range r.Visitors {
			for row := range v.Rows() {
				if t := hashes.traceOf(&v, row); t.isAmong(marks[t.date()]) {
					rows = append(rows, row)
				}
			}
		}
		dropped.Add(int64(len(rows)))
		if len(rows) == 0 {
			return nil
		}
		return store.DropRows(ctx, r, info, rows)
	})
	return dropped.Load(), err
}
