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
	p := &program{env: env, segments: segments, weeks: b.Weeks, folder: env.Tx.Snapshot()}
	work := mapreduce.Work{Program: p}
	for i, info := range segments {
		work.Splits = append(work.Splits, mapreduce.Split{Input: i, Path: info.Name, Bytes: p.folder.Files[info.Name].Size})
	}
	return mapreduce.MapTask(ctx, work, env.Limits)
}

// program has a split for each segment, which the mapper reads itself.
type program struct {
	env      *task.Env
	segments []*requests.Info
	weeks    map[jobs.Date]bool
	folder   *dataset.Snapshot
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
}

func (p *program) NewMapper(ctx context.Context, out *mapreduce.Emitter, _ int64) (mapreduce.Mapper, error) {
	return &mapper{program: p, ctx: ctx, out: out, jobs: jobs.NewSegmentMapper(p.env.Jobs, p.env.Rules.Jobs, out),
		lookingBack: jobs.NewSegmentMapper(jobs.LookingBack(p.env.Jobs), p.env.Rules.Jobs, out)}, nil
}

func (p *program) wants(info *requests.Info) bool { return p.weeks == nil || p.weeks[info.Day.Week()] }

func (m *mapper) Flush() error { return nil }

func (m *mapper) Map(block *mapreduce.Block) error {
	info := m.segments[block.Split.Input]
	if last := m.reader.Info; last != nil && m.wants(last) && last.Day.Week() != info.Day.Week() {
		m.out.Leave(mapreduce.Group(last.Day.Week()))
	}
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
