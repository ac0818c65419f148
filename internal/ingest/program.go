package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/intake"
	"logmill/internal/mapreduce"
	"logmill/internal/rules"
	"logmill/jobs"
)

// spec is all that a map task on another machine needs.
type spec struct {
	Rules     rules.Spec
	Logs      []input
	Names     map[string]bool
	KeepGoing bool
	Run       int
	Staging   dataset.Staging
}

type input struct {
	Log *intake.Log
	// SkipBefore is the Unix time before which the log's requests are in the folder already.
	SkipBefore int64 `json:",omitempty"`
	// CountedAt, if set, is the offset of a line that was counted for good while it had no newline.
	CountedAt *int64 `json:",omitempty"`
}

// program is the map side of ingesting.
type program struct {
	spec
	store   hdfsio.Store
	jobs    []*jobs.Job // those that are fed directly
	rules   *rules.Rules
	newSink func(*rules.Rules, int64) (Sink, error)
	// toldFailures is how many failed DNS lookups have been emitted.
	toldFailures atomic.Int64
}

func newProgram(ctx context.Context, s spec, store hdfsio.Store, available []*jobs.Job) (p *program, err error) {
	p = &program{spec: s, store: store}
	if !s.Rules.Settings.KeepsRequests() {
		if p.jobs, err = s.Rules.Settings.SelectJobs(available); err != nil {
			return nil, err
		}
	}
	if _, err := mapreduce.Shapes(p.Aggregates()); err != nil {
		return nil, err
	}
	p.rules, err = rules.New(ctx, s.Rules)
	return p, err
}

// Loader returns what remakes the program in a cluster task.
func Loader(available []*jobs.Job) mapreduce.Loader {
	return func(ctx context.Context, data []byte, store hdfsio.Store) (mapreduce.Stage, error) {
		var s spec
		if err := json.Unmarshal(data, &s); err != nil {
			return mapreduce.Stage{}, err
		}
		p, err := newProgram(ctx, s, store, available)
		if err != nil {
			return mapreduce.Stage{}, err
		}
		stage := mapreduce.StageOf(p)
		stage.Varying = stage.Aggregates // segments have random names, and stretches and bursts depend on the workers' pace
		return stage, nil
	}
}

func (p *program) Spec() ([]byte, error) { return json.Marshal(p.spec) }

func (p *program) Aggregates() []mapreduce.AnyAggregate {
	all := slices.Concat(tallies, []mapreduce.AnyAggregate{splitEnds, held})
	for _, job := range p.jobs {
		all = append(all, job.Aggregates...)
	}
	return all
}

func (p *program) Open(ctx context.Context, split *mapreduce.Split) mapreduce.Source {
	return &source{p.Logs[split.Input].Log.NewReader(ctx, p.store, split), ctx, split.Input, p.KeepGoing}
}

// splitEnds has a key for each split that ends in a way that the driver must know of: the input, and a splitEnd.
var splitEnds = mapreduce.NewAggregate("run.ends", mapreduce.Sum)

type splitEnd struct {
	intake.End
	Failure string `json:",omitempty"`
	Changed bool   `json:",omitempty"`
	Growing bool   `json:",omitempty"`
}

type source struct {
	*intake.Reader
	ctx       context.Context
	input     int
	keepGoing bool
}

// Close leaves to the driver the failures that it can get past by starting again.
func (s *source) Close(out *mapreduce.Emitter) error {
	end, err := s.Reader.Close()
	report := splitEnd{End: end, Changed: errors.Is(err, intake.ErrChanged), Growing: errors.Is(err, intake.ErrGrowing)}
	if err != nil {
		if s.ctx.Err() != nil || !s.keepGoing && !report.Changed && !report.Growing {
			return err
		}
		report.Failure = err.Error()
	}
	if report == (splitEnd{}) {
		return nil
	}
	text, err := json.Marshal(report)
	splitEnds.Emit(out, tallyGroup, out.Key().Int(int64(s.input)).Rest(text), 1)
	return err
}
