package finish

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"logmill/internal/derive"
	"logmill/internal/mapreduce"
	"logmill/internal/task"
	"logmill/jobs"
)

const (
	// stateBytes of aggregates take as long to finish as a request takes to derive and finish.
	stateBytes = 64
	// A week with busyWeek times the requests that are worth a job is merged on all reducers before it is finished.
	busyWeek = 64
)

// tables is a job whose maps derive segments, and whose reducers finish units: one part for each.
type tables struct {
	derive.Batch
	Units []unitName
	Edits Edits
	// These are fragments, for the fields of Weeks that have their names.
	Lasting, Passing, Derived []string
}

type unitName struct {
	Job  int // its place among the folder's
	Week jobs.Date
}

var writingTables = task.NewKind("write the tables", func(env *task.Env, t *tables) mapreduce.Stage {
	parts := map[mapreduce.Bucket]int{}
	for part, u := range t.Units {
		for _, aggregate := range env.Jobs[u.Job].Aggregates {
			parts[mapreduce.Bucket{Shape: aggregate.Untyped(), Group: mapreduce.Group(u.Week)}] = part + 1
		}
	}
	stage := t.Stage(env)
	stage.PartOf = func(bucket mapreduce.Bucket) int { return parts[bucket] - 1 }
	stage.Reduce = func(ctx context.Context, share mapreduce.Task, derived *mapreduce.Shuffle) (*mapreduce.Shuffle, error) {
		if err := t.finish(ctx, env, share.Parts, derived); err != nil {
			return nil, err
		}
		return task.Report(ctx, env, task.None{})
	}
	return stage
})

func (t *tables) finish(ctx context.Context, env *task.Env, parts []int, derived *mapreduce.Shuffle) error {
	lasting, passing := mapreduce.NewShuffle(""), mapreduce.NewShuffle("")
	defer lasting.Close()
	defer passing.Close()
	for shuffle, paths := range map[*mapreduce.Shuffle][]string{lasting: t.Lasting, passing: t.Passing, derived: t.Derived} {
		if err := shuffle.AddFragments(ctx, env.Store, paths, env.Aggregates()); err != nil {
			return err
		}
	}
	var units []Unit
	for _, part := range parts {
		units = append(units, Unit{env.Jobs[t.Units[part].Job], t.Units[part].Week})
	}
	w := NewWeeks(env, t.Edits.For(env.Rules.Jobs))
	w.Lasting, w.Passing, w.Derived = []*mapreduce.Shuffle{lasting}, []*mapreduce.Shuffle{passing}, []*mapreduce.Shuffle{derived}
	return w.Finish(ctx, units)
}

// OnCluster derives segments and finishes the units of the jobs that see requests, if that is work enough for env's cluster.
// It reports whether it has. The tasks go by edits, in place of w.Edit.
func (w *Weeks) OnCluster(ctx context.Context, env *task.Env, units []Unit, stale derive.Batch, edits Edits) (done bool, err error) {
	if env.Cluster == nil {
		return false, nil
	}
	t, rows := &tables{Batch: stale, Edits: edits}, map[jobs.Date]int64{}
	for _, info := range stale.Segments {
		rows[info.Day.Week()] += int64(info.Rows)
	}
	job, total := mapreduce.Job{Aggregates: env.Aggregates()}, int64(0)
	// In this order each job's weeks, which cost alike, go to different reducers.
	byJob := func(a, b Unit) int { return cmp.Or(cmp.Compare(a.Job.Name, b.Job.Name), cmp.Compare(a.Week, b.Week)) }
	for _, u := range slices.SortedFunc(slices.Values(units), byJob) {
		if at := slices.Index(env.Jobs, u.Job); at >= 0 {
			work := 1 + rows[u.Week]/int64(len(env.Jobs)) + (w.Tx.Base().Files[u.stateName()].Size+sizeIn(w.Lasting, u))/stateBytes
			t.Units, job.Parts, total = append(t.Units, unitName{at, u.Week}), append(job.Parts, task.Weight(work)), total+work
		}
	}
	if !env.Spreads(total) {
		return false, nil
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(rows)), func(n int64) bool { return n/busyWeek >= env.ClusterFrom }) {
		merged, err := t.Map(ctx, env)
		if err != nil {
			return false, err
		}
		defer merged.Close()
		t.Derived, err = env.Share(ctx, merged)
		if err != nil || env.Cluster == nil {
			return false, err
		}
		t.Segments = nil
	}
	if t.Lasting, err = env.Share(ctx, w.Lasting...); err != nil {
		return false, err
	}
	if t.Passing, err = env.Share(ctx, w.Passing...); err != nil {
		return false, err
	}
	job.Splits, _ = t.Splits()
	output, err := writingTables.Submit(ctx, env, t, job)
	if output == nil {
		return false, err
	}
	defer output.Close()
	_, err = task.Gather[task.None](ctx, env, output)
	return true, err
}
