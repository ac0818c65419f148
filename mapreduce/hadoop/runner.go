// Package hadoop runs a program as a Hadoop Streaming job on YARN.
//
// The driver packs the splits into few tasks and leaves them, with the program's spec and a binary, in a
// private staging folder on HDFS. Hadoop starts that binary for each task, and there the job's Run does the task.
// Map tasks read storage themselves and hand sorted blocks to Hadoop's shuffle. Each reducer leaves one fragment, which
// Hadoop commits, and the fragments are the result. A job with few tasks needs no reducers: its maps leave the fragments.
package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

// Runner submits a job for each Run. The zero value uses the cluster that this machine is set up for.
type Runner struct {
	// TaskArgs are the arguments, without spaces, with which each task starts the binary. They must lead it to run the
	// same Job with a Runner of this type. There the Job does the task's work, and ends the process.
	TaskArgs []string
	// Binary is the program that workers run. The default is this one.
	Binary string
	// Queue is the job's YARN queue.
	Queue string
	// Settings are Hadoop's, and override both the cluster's and those that the runner picks.
	Settings map[string]string
	// Staging is the hdfs:// folder under which the job's own is made. The default is beside Hadoop's.
	Staging string
	// Limits are those of one map task, where zero leaves the choice to the runner. TempDir is the driver's.
	Limits mapreduce.Limits
	// Note, if set, is told what is going on, such as the job's tracking URL, one sentence at a time.
	// Warn is told what needs a person.
	Note, Warn func(message string)

	session *session // nil if each job is to have its own
}

// Session is for the logmill program. It returns a Runner whose jobs share one upload of the binary, which end removes.
func (r Runner) Session(store hdfsio.Store) (mapreduce.Cluster, func()) {
	r.session = new(session)
	r.session.lent, _ = store.(*hdfsio.Stores)
	return r, r.session.end
}

// Run is called by a Job's Run. The Shuffle reads from the cluster for as long as ctx lasts.
func (r Runner) Run(ctx context.Context, work mapreduce.Work) (*mapreduce.Shuffle, error) {
	if len(work.Splits) == 0 {
		return mapreduce.NewShuffle(r.Limits.TempDir), nil
	}
	output, err := r.runProgram(ctx, work, hdfsio.IsLocal)
	if errors.Is(err, mapreduce.ErrUnreachable) {
		r.warnf("Workers cannot read from S3, so the input goes by way of HDFS: %v.", err)
		return r.runProgram(ctx, work, func(path string) bool { return hdfsio.IsLocal(path) || hdfsio.IsS3(path) })
	}
	return output, err
}

func (r Runner) runProgram(ctx context.Context, work mapreduce.Work, needsCopy func(path string) bool) (*mapreduce.Shuffle, error) {
	spec, err := work.Program.Spec()
	if err != nil {
		return nil, err
	}
	what := mapreduce.Job{Name: "read", Spec: spec, Aggregates: work.Program.Aggregates(), Folder: work.Folder}
	return r.withJob(ctx, what, func(j *job, output *mapreduce.Shuffle) error {
		splits, unreadable, err := j.stage.copyInputs(ctx, work.Splits, needsCopy)
		if err != nil {
			return err
		}
		err = r.mapHere(ctx, mapreduce.Work{Program: work.Program, Splits: unreadable, Folder: work.Folder}, output)
		if err != nil || len(splits) == 0 {
			return err
		}
		j.Splits, j.last = splits, !work.Followed
		return j.run(ctx, output, work.Progress)
	})
}

// Reaches reports whether a path can mean to the tasks what it means on this machine.
func (Runner) Reaches(path string) bool { return !hdfsio.IsLocal(path) }

// Submit is for the logmill program. It runs one of the steps that follow reading as a job.
func (r Runner) Submit(ctx context.Context, what mapreduce.Job) (*mapreduce.Shuffle, error) {
	return r.withJob(ctx, what, func(j *job, output *mapreduce.Shuffle) error { return j.run(ctx, output, nil) })
}

// withJob prepares a job, and calls run to fill its output. Closing that output removes the job's staging folder.
func (r Runner) withJob(ctx context.Context, what mapreduce.Job, run func(*job, *mapreduce.Shuffle) error) (*mapreduce.Shuffle, error) {
	j, err := r.newJob(what)
	if err != nil {
		return nil, err
	}
	if j.session == nil {
		j.session = new(session)
	}
	if j.stage, err = j.session.newStaging(ctx, r, j.site); err != nil {
		return nil, fmt.Errorf("making the job's staging folder: %w", err)
	}
	output := mapreduce.NewShuffle(r.Limits.TempDir)
	if r.session == nil { // the session is the job's own
		output.OnClose(j.session.end)
	} else {
		output.OnClose(func() { j.stage.discard(j.stage.folder) })
	}
	if err := run(j, output); err != nil {
		output.Close()
		return nil, err
	}
	return output, nil
}

func (j *job) run(ctx context.Context, output *mapreduce.Shuffle, progress *atomic.Int64) error {
	cluster := askCapacity(ctx, j.site)
	j.divide(cluster, j.locate(ctx, cluster))
	if j.inMaster = j.fitsInMaster(cluster); j.inMaster {
		j.soleFragment = j.stage.path(soleFragmentFile)
	}
	if err := j.ship(ctx); err != nil {
		return err
	}
	if err := j.execute(ctx, progress); err != nil {
		return err
	}
	fragments := make([]string, cmp.Or(j.reducers, len(j.tasks)))
	for i := range fragments {
		fragments[i] = cmp.Or(j.soleFragment, fragmentPath(j.outputFolder(), i))
	}
	return output.AddFragments(ctx, j.stage.store, fragments, j.Aggregates)
}

func fragmentPath(folder string, task int) string {
	return hdfsio.Join(folder, fmt.Sprintf("fragment-%05d", task))
}

// mapHere maps the splits of files that could not be opened for copying, so that the program meets the
// real cause and decides whether it stops the run.
func (r Runner) mapHere(ctx context.Context, work mapreduce.Work, into *mapreduce.Shuffle) error {
	limits := mapreduce.Limits{Workers: 1, Memory: 64 << 20, TempDir: r.Limits.TempDir}
	output, err := mapreduce.MapTask(ctx, work, limits)
	if err != nil {
		return err
	}
	into.OnClose(output.Close)
	for _, bucket := range output.Buckets() {
		into.Add(bucket, func() mapreduce.Cursor { return output.Open(bucket) }, output.Size(bucket))
	}
	return nil
}

// job is the driver's side of one Hadoop job.
type job struct {
	Runner
	mapreduce.Job
	mapred string // the path of Hadoop's command
	site   settings
	size   taskSize

	stage    *staging
	tasks    [][]mapreduce.Split
	reducers int
	// owners gives the reducer of each of the Parts.
	owners []int
	// placement is nil if it does not matter where tasks run.
	placement *placement
	// last is set if no job is expected straight after this one.
	last bool
	// inMaster is set while the job's master is to run the tasks itself.
	inMaster bool
	// soleFragment is where the job's only task puts its output, or empty if Hadoop commits it.
	soleFragment string
	// submissions counts the times that the job has been given to Hadoop.
	submissions int
}

// newJob finds all that is wrong with the runner's fields or this machine, before anything is copied.
func (r Runner) newJob(what mapreduce.Job) (j *job, err error) {
	j = &job{Runner: r, Job: what}
	if _, err := mapreduce.Shapes(j.Aggregates); err != nil {
		return nil, err
	}
	if err := CheckSettings(r.Settings); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.TaskArgs, func(arg string) bool { return !plainWord(arg) }) {
		return nil, fmt.Errorf("the task's arguments, %q, must be plain words", r.TaskArgs)
	}
	if j.mapred, err = findMapred(); err != nil {
		return nil, err
	}
	if j.Binary, err = workerBinary(r.Binary); err != nil {
		return nil, err
	}
	cluster, err := hdfsio.HadoopSettings()
	if err != nil {
		return nil, err
	}
	j.site = settings{user: r.Settings, cluster: cluster}
	j.size, err = sizeTask(r.Limits, j.site)
	return j, err
}

func (r Runner) notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

func (r Runner) warnf(format string, args ...any) {
	if r.Warn != nil {
		r.Warn(fmt.Sprintf(format, args...))
	}
}
