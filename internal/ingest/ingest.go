// Package ingest reads the new lines of a plan on a runner. It stores their requests as segments or, in a folder
// that keeps none, feeds them straight to the jobs.
package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/intake"
	"logmill/internal/ledger"
	"logmill/internal/mapreduce"
	"logmill/internal/plan"
	"logmill/internal/rules"
	"logmill/jobs"
)

// driverMemory is the budget for what the driver reads and emits itself, which is little.
const driverMemory = 8 << 20

// Options say how to read.
type Options struct {
	Rules rules.Spec
	// Names, if not nil, is Result.Names of an earlier attempt.
	Names map[string]bool
	// KeepGoing makes a log that cannot be read one of the plan's failures, where otherwise Read would fail.
	KeepGoing bool
	// Run is the number of the change, and Staging where its segments go.
	Run     int
	Staging dataset.Staging

	Store    hdfsio.Store
	Jobs     []*jobs.Job // all that the program has
	Runner   mapreduce.Runner
	TempDir  string
	Progress *Progress
	// NewSink, if set, takes the requests in place of the folder. It works only on the local runner.
	NewSink func(r *rules.Rules, memory int64) (Sink, error)
}

// Log is a log with new lines, and what reading found in them.
type Log struct {
	*plan.Reading
	Lines Lines
	// Reasons counts the rejected lines, and Samples holds the first for each reason.
	Reasons []Reason
	Samples []Sample

	tail *mapreduce.Block // the unterminated last line
}

// Result is a plan that has been carried out. The ledger's entries have moved on.
type Result struct {
	Logs  []*Log
	Lines Lines
	// Weeks counts the requests of each week.
	Weeks map[jobs.Date]int64
	// Segments are to be adopted by the change.
	Segments []Segment

	// The rest is for a folder that keeps no requests. Output is what the jobs emitted.
	Output      []*mapreduce.Shuffle
	Tally       *rules.Tally
	DNSFailures int64
	// Names is set if robots gave themselves too many. It holds those that stay, and the Result must not be used.
	Names map[string]bool
	// Capped is set if some robots have lost their names for that reason.
	Capped bool
}

// Close frees the output, and whatever the runner has left for the driver. It may be called more than once.
func (r *Result) Close() {
	for _, shuffle := range r.Output {
		shuffle.Close()
	}
}

// Read reads the plan's new lines. Logs that turn out to be unusable are added to its failures, and then the Result
// must not be used, since a merged line cannot be taken back. The caller closes the Result, also after an error.
func Read(ctx context.Context, o Options, p *plan.Plan) (r *Result, err error) {
	r = &Result{Weeks: map[jobs.Date]int64{}, Tally: rules.NewTally()}
	s := spec{Rules: o.Rules, Names: o.Names, KeepGoing: o.KeepGoing, Run: o.Run, Staging: o.Staging}
	work := mapreduce.Work{Folder: o.Staging.Folder, Followed: o.Rules.Settings.KeepsRequests()}
	for i, reading := range p.Readings {
		r.Logs = append(r.Logs, &Log{Reading: reading})
		s.Logs = append(s.Logs, input{Log: reading.Log, SkipBefore: reading.Entry.SkipBefore})
		if reading.Entry.TailTime != 0 {
			s.Logs[i].CountedAt = new(reading.Entry.Whole)
		}
		work.Splits = append(work.Splits, reading.Log.Split(i, reading.Path, reading.Entry.Whole))
	}
	if len(work.Splits) == 0 {
		return r, nil
	}
	program, err := newProgram(ctx, s, o.Store, o.Jobs)
	if err != nil {
		return r, err
	}
	program.newSink = o.NewSink
	work.Program, work.Progress = program, o.Progress.start(work.Splits)
	shuffle, err := o.Runner.Run(ctx, work)
	if err != nil {
		return r, err
	}
	r.Output = append(r.Output, shuffle)
	if err := r.readEnds(ctx, p); err != nil || len(p.Failures) > 0 {
		return r, err
	}
	stream := r.Logs[0].Log.IsStream()
	shuffle, err = mapreduce.Collect(driverMemory, o.TempDir, func(out *mapreduce.Emitter) error {
		if stream && !o.Rules.Settings.KeepsRequests() {
			if err := program.feedHeld(ctx, r.Output[0], out); err != nil {
				return err
			}
		}
		return r.readTails(ctx, program, out)
	})
	if err != nil {
		return r, err
	}
	r.Output = append(r.Output, shuffle)
	if err := r.readTallies(ctx); err != nil {
		return r, err
	}
	r.Capped = program.Names != nil
	if stream {
		r.Names = nil
	}
	for _, log := range r.Logs {
		if err := log.CheckRejects(); err != nil {
			p.Failures = append(p.Failures, &intake.Failure{Name: log.Log.Name, Err: err})
		}
		log.Entry.SkipBefore = 0
		if !o.Rules.Settings.KeepsRequests() {
			log.Entry.Unkept = ledger.Position{Whole: log.Entry.Whole, Lines: log.Entry.Lines, Rejected: log.Entry.Rejected}
		}
	}
	return r, nil
}

// readEnds completes the ledger's entries with what only reading told.
func (r *Result) readEnds(ctx context.Context, p *plan.Plan) error {
	from := mapreduce.Sources{Fresh: r.Output}
	err := mapreduce.Reduce(ctx, []mapreduce.AnyAggregate{splitEnds}, tallyGroup, from, nil, func(in *mapreduce.Reduction) error {
		for key := range splitEnds.All(in) {
			log := r.Logs[key.Int()]
			var end splitEnd
			if err := json.Unmarshal(key.Rest(), &end); err != nil {
				return err
			}
			if cause := end.cause(); cause != nil {
				p.Failures = append(p.Failures, &intake.Failure{Name: log.Log.Name, Err: cause})
			} else if end.Print != nil {
				log.Entry.Print = *end.Print
			}
			log.tail, log.Log.Format = cmp.Or(end.Tail, log.tail), cmp.Or(end.Format, log.Log.Format)
		}
		return nil
	})
	for _, log := range r.Logs {
		if log.tail == nil || log.tail.Offset != log.Entry.Whole {
			log.Entry.TailTime = 0
		}
		log.Entry.Whole = log.Entry.Size
		if log.tail != nil {
			log.Entry.Whole = log.tail.Offset
		}
	}
	return err
}

func (e *splitEnd) cause() error {
	switch {
	case e.Changed:
		return intake.ErrChanged
	case e.Growing:
		return intake.ErrGrowing
	case e.Failure != "":
		return errors.New(e.Failure)
	}
	return nil
}

// readTails reads each unterminated last line, which may yet grow. A stored one is marked as such. What jobs make of
// one goes to its log's entry in the ledger.
func (r *Result) readTails(ctx context.Context, p *program, out *mapreduce.Emitter) error {
	if !slices.ContainsFunc(r.Logs, func(log *Log) bool { return log.tail != nil }) {
		return nil
	}
	shapes, err := mapreduce.Shapes(p.Aggregates())
	if err != nil {
		return err
	}
	recorder := mapreduce.NewRecorder()
	m, err := p.newMapper(ctx, recorder.Emitter, driverMemory, true)
	if err != nil {
		return err
	}
	for input, log := range r.Logs {
		if log.tail == nil {
			continue
		}
		log.tail.Split = &mapreduce.Split{Input: input}
		err := m.Map(log.tail)
		if _, stored := m.sink.(*storing); stored && m.fates.Counted > 0 {
			log.Entry.TailTime = m.sink.Request().Time
		} else if err == nil && !stored {
			err = m.Flush()
		}
		if err = cmp.Or(err, sortOut(recorder.Take(), log.Entry, out, shapes)); err != nil {
			return err
		}
		m.endSplit()
	}
	return cmp.Or(m.Flush(), sortOut(recorder.Take(), nil, out, shapes))
}

// sortOut emits the tallies among some records, and gives the rest to an entry.
func sortOut(records mapreduce.Recording, entry *ledger.Entry, out *mapreduce.Emitter, shapes map[string]*mapreduce.Shape) error {
	for _, record := range records {
		if !slices.ContainsFunc(tallies, func(a mapreduce.AnyAggregate) bool { return a.Untyped().Name() == record.Aggregate }) {
			entry.Provisional = append(entry.Provisional, record)
		} else if err := out.Replay(record, shapes); err != nil {
			return err
		}
	}
	return nil
}
