package derive

import (
	"cmp"
	"context"
	"errors"

	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/task"
	"logmill/jobs"
)

// Batch is segments that all of a folder's jobs are to see, in a form that can be sent to tasks.
type Batch struct {
	Segments []*requests.Info
	// Weeks, if not nil, are the only ones whose output is wanted.
	Weeks map[jobs.Date]bool
	// Whole, if set, may be lent the output of a week that one worker on this machine has derived alone and moved on from.
	// Map then leaves that week out. Several workers may call it at once.
	Whole func(ctx context.Context, week jobs.Date, output *mapreduce.Shuffle) error `json:"-"`
}

var deriving = task.NewKind("derive", func(env *task.Env, b *Batch) mapreduce.Stage { return b.Stage(env) })

// Splits returns the splits of the Batch's Stage, and how many requests there are.
func (b *Batch) Splits() ([]mapreduce.Split, int64) { return task.Splits(b.Segments, task.Rows) }

// Stage returns what derives a share of the Batch in each map task.
func (b *Batch) Stage(env *task.Env) mapreduce.Stage {
	return mapreduce.Stage{Aggregates: env.Aggregates(), Map: func(ctx context.Context, t mapreduce.Task) (*mapreduce.Shuffle, error) {
		return b.mapHere(ctx, env, task.ItemsOf(t, b.Segments))
	}}
}

// Map returns what the jobs emit, which the caller closes.
func (b *Batch) Map(ctx context.Context, env *task.Env) (*mapreduce.Shuffle, error) {
	if splits, total := b.Splits(); env.Spreads(total) {
		output, err := deriving.Submit(ctx, env, b, mapreduce.Job{Splits: splits, Aggregates: env.Aggregates()})
		if output != nil || err != nil {
			return output, err
		}
	}
	return b.mapHere(ctx, env, b.Segments)
}

func (b *Batch) mapHere(ctx context.Context, env *task.Env, segments []*requests.Info) (*mapreduce.Shuffle, error) {
	p := &program{Batch: b, env: env, segments: segments, folder: env.Tx.Snapshot(), needs: map[jobs.Date]int{}}
	for _, info := range b.Segments {
		p.count(info, p.needs)
	}
	work := mapreduce.Work{Program: p}
	for i, info := range segments {
		work.Splits = append(work.Splits, mapreduce.Split{Input: i, Path: info.Name, Bytes: p.folder.Files[info.Name].Size})
	}
	return mapreduce.MapTask(ctx, work, env.Limits)
}

// program has a split for each segment, which the mapper reads itself.
type program struct {
	*Batch
	env      *task.Env
	segments []*requests.Info
	folder   *dataset.Snapshot
	// needs counts the segments that bear on each week.
	needs map[jobs.Date]int
}

func (p *program) count(info *requests.Info, byWeek map[jobs.Date]int) {
	byWeek[info.Day.Week()]++
	if bearsOnNextWeek(info, p.env.Rules.Jobs.Zone) {
		byWeek[info.Day.Week()+7]++
	}
}

func (p *program) Aggregates() []mapreduce.AnyAggregate { return p.env.Aggregates() }

func (p *program) Spec() ([]byte, error) { return nil, errors.ErrUnsupported }

func (p *program) Open(context.Context, *mapreduce.Split) mapreduce.Source { return new(oneBlock) }

// oneBlock gives a single, empty block.
type oneBlock struct{ given bool }

func (s *oneBlock) Next(*mapreduce.Block) (more bool) {
	more, s.given = !s.given, true
	return more
}

func (s *oneBlock) Close(*mapreduce.Emitter) error { return nil }

type mapper struct {
	*program
	ctx               context.Context
	reader            requests.Reader
	labels            requests.Labels
	jobs, lookingBack *jobs.SegmentMapper
	out               *mapreduce.Emitter
	// mapped counts this worker's share of needs.
	mapped map[jobs.Date]int
}

func (p *program) NewMapper(ctx context.Context, out *mapreduce.Emitter, _ int64) (mapreduce.Mapper, error) {
	return &mapper{program: p, ctx: ctx, out: out, mapped: map[jobs.Date]int{}, jobs: jobs.NewSegmentMapper(p.env.Jobs, p.env.Rules.Jobs, out),
		lookingBack: jobs.NewSegmentMapper(jobs.LookingBack(p.env.Jobs), p.env.Rules.Jobs, out)}, nil
}

func (p *program) wants(info *requests.Info) bool { return p.Weeks == nil || p.Weeks[info.Day.Week()] }

func (m *mapper) Flush() error { return nil }

func (m *mapper) leave(week jobs.Date) error {
	if m.Whole == nil || m.mapped[week] < m.needs[week] {
		m.out.Leave(mapreduce.Group(week))
		return nil
	}
	return m.out.Hand(mapreduce.Group(week), m.Aggregates(), func(output *mapreduce.Shuffle) error { return m.Whole(m.ctx, week, output) })
}

func (m *mapper) Map(block *mapreduce.Block) error {
	info := m.segments[block.Split.Input]
	if last := m.reader.Info; last != nil && m.wants(last) && last.Day.Week() != info.Day.Week() {
		if err := m.leave(last.Day.Week()); err != nil {
			return err
		}
	}
	m.count(info, m.mapped)
	err := cmp.Or(m.reader.Read(m.ctx, m.folder, info, requests.AllColumns&^requests.Sources), m.labels.Read(m.ctx, m.folder, info))
	if err != nil {
		return err
	}
	if info.Screened != m.env.Rules.Screening() { // other rules may have hidden less
		m.reader.Screen(&m.labels)
	}
	if m.wants(info) {
		m.jobs.Map(&m.reader.Segment, &m.labels)
	} else {
		m.lookingBack.Map(&m.reader.Segment, &m.labels)
	}
	return nil
}
