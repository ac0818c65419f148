package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"logmill/internal/coverage"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/derive"
	"logmill/internal/finish"
	"logmill/internal/label"
	"logmill/internal/mapreduce"
	"logmill/internal/overlap"
	"logmill/internal/requests"
	"logmill/internal/settings"
	"logmill/jobs"
)

// judgeRequests settles and labels the stored requests, and lets the old ones go.
func (c *change) judgeRequests(ctx context.Context) error {
	store := c.requests
	if store == nil {
		return nil
	}
	if horizon := c.settings.Horizon; horizon != nil {
		store.Drop(slices.DeleteFunc(store.Index.Segments(), func(info *requests.Info) bool { return info.Day >= *horizon })...)
	}
	slices.Sort(c.unsettled.Days)
	c.unsettled.Days = slices.Compact(c.unsettled.Days)
	known, changed, err := overlap.Settle(ctx, c.env, c.unsettled)
	if err != nil {
		return err
	}
	c.noteKnown(known)
	changed = append(changed, c.unsettled.Days...)
	slices.Sort(changed)
	if err := c.joinSmall(ctx, slices.Compact(changed)); err != nil {
		return err
	}
	labelled, err := label.Update(ctx, c.env)
	if err != nil {
		return err
	}
	c.noteLabels(labelled)
	return c.expireRequests(ctx)
}

// expireRequests makes stored state of the requests that --keep-requests lets go.
func (c *change) expireRequests(ctx context.Context) error {
	s, store := c.settings, c.requests
	horizon := settings.WeeksBefore(c.Now, store.Zone, s.KeepRequests)
	old := slices.DeleteFunc(store.Index.Segments(), func(info *requests.Info) bool {
		return s.KeepRequests == 0 || info.Day >= horizon
	})
	if len(old) == 0 {
		return nil
	}
	output, err := (&derive.Batch{Segments: old}).Map(ctx, c.env)
	if err != nil {
		return err
	}
	c.lasting = append(c.lasting, output)
	for _, info := range old {
		s.Unkept = max(s.Unkept, info.Last)
	}
	s.Expired, s.Jobs[jobs.Requests.Name], c.newJobs = max(s.Expired, horizon.Start(store.Zone)), s.WholeFrom(), true
	store.Drop(old...)
	return nil
}

// finishFolder stages the weeks that have changed, and all that follows from them.
func (c *change) finishFolder(ctx context.Context) error {
	c.progress.finishing.Store(true)
	if err := c.emitRecord(); err != nil {
		return err
	}
	edit := c.edit()
	passing, err := c.replayProvisional(edit)
	if err != nil {
		return err
	}
	defer passing.Close()
	for _, shuffle := range c.lasting {
		for _, bucket := range shuffle.Buckets() {
			c.touch(bucket.Shape.Name(), bucket.Group)
		}
	}
	stale := c.staleRequests()
	maps.DeleteFunc(c.units, func(u finish.Unit, _ bool) bool { return c.expired(u.Week) || slices.Contains(c.spared, u) })
	weeks := finish.NewWeeks(c.env, edit)
	weeks.Lasting, weeks.Passing = c.lasting, []*mapreduce.Shuffle{passing}
	done, err := weeks.OnCluster(ctx, c.env, slices.Collect(maps.Keys(c.units)), stale, c.jobEdits)
	if err != nil {
		return err
	}
	left := slices.Collect(maps.Keys(c.units))
	if done {
		left, stale.Segments = slices.DeleteFunc(left, func(u finish.Unit) bool { return !u.Job.OfRuns }), nil
	}
	derived, err := weeks.Here(ctx, c.env, left, stale)
	if err != nil {
		return err
	}
	var closing sync.WaitGroup
	closing.Go(func() { // their memory is needed for the report
		derived.Close()
		c.closeLasting()
	})
	defer closing.Wait()
	return c.stageRest(ctx)
}

func (c *change) expired(week jobs.Date) bool {
	return c.settings.Horizon != nil && week < *c.settings.Horizon
}

// edit returns all the change's edits as one, or nil if it has none.
func (c *change) edit() func(aggregate string, key mapreduce.Key) mapreduce.Key {
	edits := c.edits
	if ofJobs := c.jobEdits.For(c.rules.Jobs); ofJobs != nil {
		edits = slices.Insert(slices.Clone(edits), 0, ofJobs)
	}
	if len(edits) == 0 {
		return nil
	}
	return func(aggregate string, key mapreduce.Key) mapreduce.Key {
		for _, edit := range edits {
			if key != nil {
				key = edit(aggregate, key)
			}
		}
		return key
	}
}

// touch has the unit of an aggregate's group finished, if the aggregate is a job's.
func (c *change) touch(aggregate string, group mapreduce.Group) {
	for _, job := range c.allJobs() {
		if slices.ContainsFunc(job.Aggregates, func(a mapreduce.AnyAggregate) bool { return a.Untyped().Name() == aggregate }) {
			c.units[finish.Unit{Job: job, Week: jobs.Date(group)}] = true
		}
	}
}

// emit adds the command's own lasting output, and passes the week in which it runs.
func (c *change) emit(produce func(out *mapreduce.Emitter, week jobs.Date)) error {
	shuffle, err := mapreduce.Collect(driverMemory, c.TempDir, func(out *mapreduce.Emitter) error {
		produce(out, settings.WeeksBefore(c.Now, c.rules.Jobs.Zone, 0))
		return nil
	})
	if err == nil {
		c.lasting = append(c.lasting, shuffle)
	}
	return err
}

// replayProvisional returns what the jobs have made of unterminated last lines that are not stored as requests.
func (c *change) replayProvisional(edit func(string, mapreduce.Key) mapreduce.Key) (*mapreduce.Shuffle, error) {
	var aggregates []mapreduce.AnyAggregate
	for _, job := range c.allJobs() {
		aggregates = append(aggregates, job.Aggregates...)
	}
	shapes, err := mapreduce.Shapes(aggregates)
	if err != nil {
		return nil, err
	}
	return mapreduce.Collect(driverMemory, c.TempDir, func(out *mapreduce.Emitter) error {
		for _, entry := range c.ledger.Provisional() {
			var kept mapreduce.Recording
			for _, record := range entry.Provisional {
				if edit != nil {
					c.touch(record.Aggregate, record.Group)
					record.Key = edit(record.Aggregate, slices.Clone(record.Key))
				}
				if c.expired(jobs.Date(record.Group)) || edit != nil && record.Key == nil {
					continue
				}
				if err := out.Replay(record, shapes); err != nil {
					return err
				}
				kept = append(kept, record)
			}
			entry.Provisional = kept
		}
		return nil
	})
}

// staleRequests adds the units of the weeks that a changed day bears on, and returns the kept requests of all that are to be finished.
func (c *change) staleRequests() derive.Batch {
	if c.requests == nil {
		return derive.Batch{}
	}
	weeks := derive.StaleWeeks(c.requests, c.rules)
	for week := range weeks {
		for _, job := range c.fed {
			c.units[finish.Unit{Job: job, Week: week}] = true
		}
	}
	for u := range c.units {
		if !u.Job.OfRuns {
			weeks[u.Week] = true
		}
	}
	segments := derive.SegmentsOf(weeks, c.requests)
	c.noteDerived(segments, weeks)
	return derive.Batch{Segments: segments, Weeks: weeks}
}

// stageRest stages all but the weeks.
func (c *change) stageRest(ctx context.Context) error {
	changed := c.newJobs || c.record.Files > 0 || len(c.deleted)+len(c.edits) > 0 || !c.tx.Base().Has(dataset.ReportFile)
	for u := range c.units {
		changed = changed || !u.Job.OfRuns
	}
	if horizon := c.settings.Horizon; horizon != nil && finish.DropBefore(c.tx, *horizon, c.allJobs()) {
		changed = true
	}
	for _, stage := range []func(context.Context) error{c.stageSchemas, c.stageRequests, c.stageAnswers} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if err := cmp.Or(c.settings.Stage(ctx, c.tx), c.ledger.Stage(ctx, c.tx)); err != nil {
		return err
	}
	if changed {
		if err := finish.Outputs(ctx, c.tx); err != nil {
			return err
		}
	}
	mismatch, err := coverage.Mismatch(ctx, c.tx.Snapshot())
	if err != nil {
		return err
	} else if mismatch != "" {
		c.warnf("%s", mismatch)
	}
	return c.stageSummary(ctx)
}

func (c *change) stageSchemas(ctx context.Context) error {
	err := finish.Schemas(ctx, c.tx, c.allJobs(), c.newJobs)
	if err != nil || !c.newJobs && c.tx.Snapshot().Has(dataset.PartName(jobs.Jobs.Name(), dataset.Whole)) {
		return err
	}
	var rows []jobs.JobsRow
	for _, name := range slices.Sorted(maps.Keys(c.settings.Jobs)) {
		rows = append(rows, jobs.JobsRow{Job: name, WholeFrom: c.settings.Jobs[name]})
	}
	return dataset.WritePart(ctx, c.tx, jobs.Jobs.Name(), dataset.Whole, slices.Values(rows))
}

// unkeptWeeks returns, in order, the weeks whose tables count requests that are not kept.
func (c *change) unkeptWeeks() (weeks []jobs.Date) {
	for _, u := range finish.Stored(c.tx.Snapshot(), jobs.Calendar) {
		weeks = append(weeks, u.Week)
	}
	return weeks
}

func (c *change) stageRequests(ctx context.Context) error {
	if c.requests == nil {
		return nil
	}
	c.requests.Index.Partial = c.unkeptWeeks()
	return c.requests.Stage(ctx)
}

func (c *change) stageAnswers(ctx context.Context) error {
	var fresh crawler.Answers
	if c.rules.DNS != nil {
		fresh = c.rules.DNS.Fresh()
	}
	if c.requests == nil || len(fresh) == 0 && !c.newAnswers {
		return nil
	}
	return c.tx.Write(ctx, answersFile, func(out io.Writer) error { return json.NewEncoder(out).Encode(c.rules.Answers.Add(fresh)) })
}

func (c *change) stageSummary(ctx context.Context) error {
	c.noteFolder()
	if err := c.findMissingDays(ctx); err != nil {
		return err
	}
	c.summary.Seconds = time.Since(c.started).Seconds()
	return c.tx.Write(ctx, dataset.SummaryFile, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(c.summary)
	})
}
