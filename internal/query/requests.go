package query

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/requests"
)

// Requests names the table of the requests themselves. It is read from their segments and labels.
const Requests = "requests"

// segmentMemory is about the most that a worker holds of one segment.
const segmentMemory = 16 << 20

// requestStore is what the table Requests has in place of Parquet parts.
type requestStore struct {
	*requests.Index
	ctx     context.Context // for opening worked-out columns
	zone    *time.Location
	columns *sync.Map // by name, a func() (*requestColumn, error)
}

func (t *Table) openRequests(ctx context.Context) error {
	if !t.snapshot.Has(requests.IndexFile) {
		return fmt.Errorf("%w: %s keeps no requests; a run with the job %s stores those that it reads", ErrNoTable, t.snapshot.Dir(), Requests)
	}
	index, err := requests.LoadIndex(ctx, t.snapshot)
	if err != nil {
		return err
	}
	zone, err := time.LoadLocation(index.Zone)
	if err != nil {
		return err
	}
	t.store = &requestStore{Index: index, ctx: context.WithoutCancel(ctx), zone: zone, columns: new(sync.Map)}
	t.Columns, t.parts = RequestColumns(), t.weeksOfRequests()
	return nil
}

// weeksOfRequests makes up a part for each week, whose Sum changes when its requests or their labels do.
func (t *Table) weeksOfRequests() (parts []dataset.Part) {
	for _, info := range t.store.Segments() {
		if week := info.Day.Week().String(); len(parts) == 0 || parts[len(parts)-1].Name != week {
			parts = append(parts, dataset.Part{Table: Requests, Name: week})
		}
		part, segment := &parts[len(parts)-1], t.snapshot.Files[info.Name]
		sums := binary.LittleEndian.AppendUint64(nil, segment.Sum^t.snapshot.Files[info.LabelsFile()].Sum)
		part.Size, part.Sum = part.Size+segment.Size, xxh3.HashSeed(sums, part.Sum)
	}
	return parts
}

// IsRequests reports whether t is the table Requests.
func (t *Table) IsRequests() bool { return t.store != nil }

// DayCount is how many requests are kept of a day.
type DayCount struct {
	Day      civil.Date
	Requests int64
}

// Days returns the days in f's period of which requests are kept, without reading any. Other filters play no part.
func (t *Table) Days(f Filter) (days []DayCount) {
	for _, info := range t.segments(f) {
		if len(days) == 0 || days[len(days)-1].Day != info.Day {
			days = append(days, DayCount{Day: info.Day})
		}
		days[len(days)-1].Requests += int64(info.Rows)
	}
	return days
}

// Unkept returns the Mondays of the weeks in f's period whose tables count requests that are not kept.
func (t *Table) Unkept(f Filter) []civil.Date {
	if t.store == nil {
		return nil
	}
	f = f.In(t.store.zone)
	return slices.DeleteFunc(slices.Clone(t.store.Partial), func(week civil.Date) bool { return !f.MatchWeek(week.Time()) })
}

// segments returns those that reach into f's dates and times, by day.
func (t *Table) segments(f Filter) []*requests.Info {
	if t.store == nil {
		return nil
	}
	weeks := map[civil.Date]bool{}
	for _, part := range t.parts {
		week, _ := part.Week()
		weeks[week] = true
	}
	f = f.In(t.store.zone)
	first, last := f.Seconds()
	chosen := slices.DeleteFunc(t.store.Segments(), func(info *requests.Info) bool {
		return !weeks[info.Day.Week()] || !f.MatchDate(info.Day) || info.Last < first || info.First > last
	})
	if !t.sampled {
		return chosen
	}
	var sample []*requests.Info
	for some := range slices.Chunk(chosen, sampleEvery) {
		sample = append(sample, some[len(some)/2])
	}
	return sample
}

// choice is a filter, made ready for the requests.
type choice struct {
	table    *Table
	segments []*requests.Info
	tests    []test
	// timeTest is for the segments that reach before first or beyond last.
	timeTest    []test
	first, last int64
}

func (t *Table) choose(f Filter) (*choice, error) {
	c := &choice{table: t, segments: t.segments(f)}
	f = f.In(t.store.zone)
	c.first, c.last = f.Seconds()
	byTime := t.dateConditions(Filter{Times: f.Times})
	f.Period, f.Times = Period{}, nil
	conditions, err := t.conditions(f)
	if err != nil {
		return nil, err
	}
	if c.tests, err = t.testsOf(conditions); err != nil {
		return nil, err
	}
	c.timeTest, err = t.testsOf(byTime)
	return c, err
}

// testsFor returns the tests that a segment's rows could fail.
func (c *choice) testsFor(info *requests.Info) []test {
	if info.First < c.first || info.Last > c.last {
		return slices.Concat(c.tests, c.timeTest)
	}
	return c.tests
}

func (c *choice) rows() (rows int64) {
	for _, info := range c.segments {
		rows += int64(info.Rows)
	}
	return rows
}

var idleFrames = sync.Pool{New: func() any { return new(frame) }}

// read visits the chosen rows of a segment, unless there are none. They last until the visit returns.
func (c *choice) read(ctx context.Context, info *requests.Info, visit func(*selection) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f := idleFrames.Get().(*frame)
	defer idleFrames.Put(f)
	err := f.visit(ctx, c.table, info, c.testsFor(info), visit)
	if errors.Is(err, dataset.ErrDamaged) && c.table.snapshot.Outdated(ctx) {
		return fmt.Errorf("reading %s in %s: %w", info.Name, c.table.snapshot.Dir(), errReplaced)
	}
	return err
}

// inParallel has some workers do the tasks from 0 up to n, which they start in order.
func inParallel(ctx context.Context, workers, n int, do func(ctx context.Context, worker, task int) error) error {
	if min(workers, n) == 1 {
		for task := range n {
			if err := do(ctx, 0, task); err != nil {
				return err
			}
		}
		return nil
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for worker := range min(workers, n) {
		group.Go(func() (err error) {
			for task := int(next.Add(1) - 1); task < n && err == nil; task = int(next.Add(1) - 1) {
				err = do(ctx, worker, task)
			}
			return err
		})
	}
	return group.Wait()
}

// Chooser finds the requests that a filter chooses. It is safe for concurrent use.
type Chooser struct {
	choice *choice
	byName map[string]*requests.Info
}

// NewChooser returns the Chooser of a snapshot's requests.
func NewChooser(ctx context.Context, snapshot *dataset.Snapshot, f Filter) (*Chooser, error) {
	t, err := Open(ctx, snapshot, Requests)
	if err != nil {
		return nil, err
	}
	choice, err := t.choose(f)
	if err != nil {
		return nil, err
	}
	c := &Chooser{choice, map[string]*requests.Info{}}
	for _, info := range choice.segments {
		c.byName[info.Name] = info
	}
	return c, nil
}

// Rows returns the chosen rows of a segment, in order.
func (c *Chooser) Rows(ctx context.Context, segment string) (rows []int32, err error) {
	if info := c.byName[segment]; info != nil {
		err = c.choice.read(ctx, info, func(s *selection) error {
			rows = slices.Clone(s.rows)
			return nil
		})
	}
	return rows, err
}
