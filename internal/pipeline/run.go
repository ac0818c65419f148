package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/ingest"
	"logmill/internal/intake"
	"logmill/internal/ledger"
	"logmill/internal/mapreduce"
	"logmill/internal/overlap"
	"logmill/internal/plan"
	"logmill/internal/requests"
	"logmill/internal/settings"
	"logmill/jobs"
)

const (
	// maxRestarts is how often a run starts again because inputs changed under it.
	maxRestarts = 3
	// Each week takes some twenty files. So one run may open only maxSparseWeeks with under a request a day.
	maxSparseWeeks = 200
)

// run is a change that reads logs.
type run struct {
	*change
	lister *intake.Lister

	// What earlier attempts found out.
	leftOut map[string]*intake.Failure
	growing map[string]bool // archives that wait for the next run
	names   map[string]bool
	// grown gives the time of the stored, unterminated last line of each log that has grown since.
	grown map[uint64]int64
}

// Run adds to a folder the lines that it has not seen. If it fails, running it again is safe.
func Run(ctx context.Context, options Options) (*Summary, error) {
	c, err := newChange(options)
	if err != nil {
		return nil, err
	}
	r := &run{change: c, leftOut: map[string]*intake.Failure{}, growing: map[string]bool{}}
	defer r.progress.watch(options.Progress)()
	return c.end(dataset.Update(ctx, c.Store, c.Dir, func(tx *dataset.Tx) error { return r.stage(ctx, tx) }))
}

func (r *run) stage(ctx context.Context, tx *dataset.Tx) error {
	s, err := settings.Load(ctx, tx.Base())
	if err != nil {
		return err
	}
	if err := r.begin(ctx, tx, s); err != nil {
		return err
	}
	if err := r.findDeleted(ctx); err != nil {
		return err
	}
	r.lister = &intake.Lister{Store: r.Store, Patterns: r.Inputs, Exclude: s.Exclude, Output: r.Dir, Stdin: r.Stdin, TempDir: r.TempDir, NameOf: r.NameOf}
	r.lister.Streams = r.env.Cluster == nil
	defer r.lister.Close()
	p, read, err := r.readNewLines(ctx)
	if err != nil {
		return err
	}
	defer read.Close()
	if err := r.checkDates(read); err != nil {
		return err
	}
	r.summarise(p, read)
	if err := r.takeOn(ctx, p, read); err != nil {
		return err
	}
	if err := r.judgeRequests(ctx); err != nil {
		return err
	}
	return r.finishFolder(ctx)
}

// readNewLines plans and reads, and starts again if what it learns makes the output unusable.
func (r *run) readNewLines(ctx context.Context) (*plan.Plan, *ingest.Result, error) {
	for restarts := 0; ; {
		p, err := r.makePlan(ctx)
		if err != nil {
			return nil, nil, err
		}
		if r.usable(p) {
			read, err := r.read(ctx, p)
			if err == nil && len(p.Failures) == 0 && read.Names == nil {
				return p, read, nil
			}
			read.Close()
			if err != nil {
				return nil, nil, err
			}
			if len(p.Failures) == 0 {
				r.names = read.Names
			}
		} else if len(p.Failures) == 0 {
			return nil, nil, p.ErrNoLogs()
		}

		if growing := p.FailedBy(intake.ErrGrowing); len(growing) > 0 {
			for _, name := range growing {
				r.growing[name] = true
			}
			continue
		}
		if len(p.FailedBy(intake.ErrChanged)) > 0 && restarts < maxRestarts {
			restarts++
			time.Sleep(time.Duration(restarts) * 100 * time.Millisecond) // let the rotation finish
			continue
		}
		if !r.KeepGoing && len(p.Failures) > 0 {
			return nil, nil, p.Err()
		}
		r.leaveOut(p)
	}
}

func (r *run) makePlan(ctx context.Context) (_ *plan.Plan, err error) {
	if r.ledger, err = ledger.Open(ctx, r.tx.Base()); err != nil {
		return nil, err
	}
	planner := plan.Planner{Store: r.Store, Lister: r.lister, Workers: r.Workers, Started: r.started, Format: r.settings.FormatOptions(),
		Site: r.settings.Site, SiteIsKept: r.Site == nil, Sites: r.settings.Sites, LeftOut: r.leftOut, Growing: r.growing}
	if r.FormatOnce != "" {
		planner.Format.Format = r.FormatOnce
	}
	return planner.Make(ctx, r.ledger)
}

// read notes first where the logs' stored last lines are, since reading replaces them. One that has expired can no longer be
// taken back, and keeps its TailTime so that it is not counted again.
func (r *run) read(ctx context.Context, p *plan.Plan) (*ingest.Result, error) {
	r.limitReaders(p.Readers)
	r.grown = map[uint64]int64{}
	for _, reading := range p.Readings {
		if entry := reading.Entry; entry.TailTime != 0 && (entry.TailTime >= r.settings.Expired || len(r.withTail(entry.ID, entry.TailTime)) > 0) {
			r.grown[entry.ID], entry.TailTime = entry.TailTime, 0
		}
	}
	return ingest.Read(ctx, ingest.Options{Rules: r.rules.Spec, Names: r.names, KeepGoing: r.KeepGoing, Run: r.tx.Number(), Staging: r.tx.Staging(),
		Store: r.Store, Jobs: r.Jobs, Runner: r.Runner, TempDir: r.TempDir, Progress: &r.progress.Progress}, p)
}

// usable reports whether a plan is worth reading, leaving out failed inputs if the run may.
func (r *run) usable(p *plan.Plan) bool {
	if r.KeepGoing && len(p.FailedBy(intake.ErrChanged))+len(p.FailedBy(intake.ErrGrowing)) == 0 {
		r.leaveOut(p)
	}
	return len(p.Failures) == 0 && (len(p.Readings)+p.Known+r.ledger.Len()+len(r.leftOut) > 0 || r.settings.Newest != 0)
}

func (r *run) leaveOut(p *plan.Plan) {
	for _, failure := range p.Failures {
		r.leftOut[failure.Name] = failure
	}
	p.Failures = nil
}

// checkDates refuses lines whose dates are scattered, since those would fill the folder with files.
func (r *run) checkDates(read *ingest.Result) error {
	maps.DeleteFunc(read.Weeks, func(week jobs.Date, requests int64) bool {
		return requests >= 7 || r.tx.Base().Has(dataset.PartName(jobs.Weeks.Name(), week.String()))
	})
	if len(read.Weeks) <= maxSparseWeeks {
		return nil
	}
	weeks, logs := slices.Sorted(maps.Keys(read.Weeks)), read.Logs[0].Log.Name
	if len(read.Logs) > 1 {
		logs += " and the other logs"
	}
	return fmt.Errorf("%s: the dates are scattered over %d weeks with under a request a day, from %s to %s, so they seem to be wrong. "+
		"If they are right, give at most %d such weeks to one run", logs, len(weeks), weeks[0], weeks[len(weeks)-1]+6, maxSparseWeeks)
}

// takeOn makes what has been read part of the change.
func (r *run) takeOn(ctx context.Context, p *plan.Plan, read *ingest.Result) error {
	if err := r.emit(func(out *mapreduce.Emitter, week jobs.Date) { read.EmitRejects(out, week, r.tx.Run(), r.rules) }); err != nil {
		return err
	}
	provisional := p.Dropped
	for _, log := range read.Logs {
		provisional, r.unsettled.Logs[log.Entry.ID] = append(provisional, log.Entry.Provisional...), true
	}
	for _, record := range provisional {
		r.touch(record.Aggregate, record.Group)
	}
	if r.requests == nil {
		r.lasting = append(r.lasting, read.Output...)
		return nil
	}
	if err := cmp.Or(r.recut(ctx), r.dropTails(ctx), r.renameSites(ctx, p.Renamed)); err != nil {
		return err
	}
	defer read.Close() // the runner's folder goes with it
	return r.adopt(ctx, read.Segments)
}

// withTail returns the segments that may hold a log's unterminated last line, given its time.
func (r *run) withTail(log uint64, at int64) []*requests.Info {
	day, _, _ := civil.DayAround(at, r.requests.Zone)
	return slices.DeleteFunc(slices.Clone(r.requests.On(day)), func(info *requests.Info) bool { return !info.HasTails || !info.MayHold(log) })
}

// dropTails takes back the unterminated last lines of the logs that have grown.
func (r *run) dropTails(ctx context.Context) error {
	holding := map[*requests.Info]bool{}
	for log, at := range r.grown {
		for _, info := range r.withTail(log, at) {
			holding[info], r.unsettled.Days = true, append(r.unsettled.Days, info.Day)
		}
	}
	return r.requests.EditSources(ctx, slices.Collect(maps.Keys(holding)), func(o *requests.Origin) bool {
		return !o.Tail || r.grown[o.Log] == 0
	})
}

func (r *run) adopt(ctx context.Context, segments []ingest.Segment) error {
	const callsAtOnce = 8
	err := requests.Each(ctx, callsAtOnce, segments, func(ctx context.Context, _ *requests.Reader, s ingest.Segment) error {
		return r.tx.Adopt(ctx, s.Info.Name, s.File, s.Folder)
	})
	if err != nil {
		return err
	}
	var infos []*requests.Info
	for _, s := range segments {
		r.requests.Add(s.Info)
		infos, r.unsettled.Days = append(infos, s.Info), append(r.unsettled.Days, s.Info.Day)
	}
	r.noteUnkeptTimes(infos)
	erased, err := overlap.KeepErasedOut(ctx, r.env, infos)
	r.noteErased(erased)
	return err
}
