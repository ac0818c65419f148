package query

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"logmill/internal/requests"
)

// maxAbreast is how many segments are held at once to be merged by time. Where more overlap, the engine sorts them.
const maxAbreast = 2

// stretchFrom finds a run of overlapping segments that starts at first. It returns where the run ends, and the
// most of its segments that overlap at any second.
func (c *choice) stretchFrom(first int) (end, abreast int) {
	var lasts []int64
	for end = first; end < len(c.segments); end++ {
		info := c.segments[end]
		lasts = slices.DeleteFunc(lasts, func(last int64) bool { return last < info.First })
		if len(lasts) == 0 && end > first {
			break
		}
		lasts = append(lasts, info.Last)
		abreast = max(abreast, len(lasts))
	}
	return end, abreast
}

// lane is an open segment's chosen rows that have yet to be given out.
type lane struct {
	*selection
	*rowSource
	positions []int32 // by time
	close     func()
}

func (l *lane) timeAt(i int) int64 { return l.Time(l.rows[l.positions[i]]) }

// openLane returns nil for a segment with no chosen rows.
func (c *choice) openLane(ctx context.Context, info *requests.Info, inputs []*requestColumn) (*lane, error) {
	var err error
	next, stop := iter.Pull(func(yield func(*lane) bool) {
		err = c.read(ctx, info, func(s *selection) error {
			rows, err := s.newRowSource(inputs)
			if err := cmp.Or(err, s.loadStored(requests.Times)); err != nil {
				return err
			}
			byTime, _ := s.sortByCode(s.selected(s.Second), int(s.Last-s.First+1))
			yield(&lane{selection: s, rowSource: rows, positions: byTime})
			return nil
		})
	})
	l, _ := next()
	if l != nil {
		l.close = stop
	}
	return l, err
}

// merge visits the rows of some segments by time, and within a second by segment. It opens each when its first second comes.
func (c *choice) merge(ctx context.Context, segments []*requests.Info, inputs []*requestColumn, batch *Batch, visit func(*Batch) error) error {
	granted, err := forStreams.Load().take(ctx, maxAbreast*segmentMemory)
	if err != nil {
		return err
	}
	defer granted.release()
	var lanes []*lane
	defer func() {
		for _, l := range lanes {
			l.close()
		}
	}()
	for batch.Reset(); err == nil && len(segments)+len(lanes) > 0; {
		// The earliest lane may give its rows up to the second in which another could have one.
		earliest, first, until := -1, int64(math.MaxInt64), int64(math.MaxInt64)
		for i, l := range lanes {
			if at := l.timeAt(0); at < first {
				earliest, first, until = i, at, first-1
			} else {
				until = min(until, at)
			}
		}
		if len(segments) > 0 && segments[0].First < first {
			var l *lane
			l, err = c.openLane(ctx, segments[0], inputs)
			if l != nil {
				lanes = append(lanes, l)
			}
			segments = segments[1:]
			continue
		} else if len(segments) > 0 {
			until = min(until, segments[0].First)
		}
		l, n := lanes[earliest], 1
		for n < min(len(l.positions), batchRows-batch.Rows) && l.timeAt(n) <= until {
			n++
		}
		l.appendTo(batch, l.positions[:n])
		l.positions = l.positions[n:]
		if len(l.positions) == 0 {
			l.close()
			lanes = slices.Delete(lanes, earliest, earliest+1)
		}
		if batch.Rows == batchRows {
			err = cmp.Or(ctx.Err(), visit(batch))
			batch.Reset()
		}
	}
	if err != nil || batch.Rows == 0 {
		return err
	}
	return visit(batch)
}
