package mapreduce

import (
	"context"
	"errors"
	"sync/atomic"

	"logmill/hdfsio"
)

// Stage is what the tasks of a [Job] do. A task may be tried several times, and only one attempt's output is used.
type Stage struct {
	// Aggregates lists all that Map and Reduce emit to.
	Aggregates []AnyAggregate
	// Varying are those in which two attempts at a map may emit different keys. If a finished map is run again, some reducers
	// may have one attempt's output and the rest another's. So all that a task emits to these goes to one reducer.
	Varying []AnyAggregate
	// Map maps a task's splits.
	Map func(ctx context.Context, task Task) (*Shuffle, error)
	// PartOf is for a job with parts. It returns the one that takes a bucket, or a negative number if none does.
	PartOf func(Bucket) int
	// Reduce is given all the map output of a task's parts. What it returns is the job's output.
	Reduce func(ctx context.Context, task Task, input *Shuffle) (*Shuffle, error)
}

// Task is one process's share of a Job.
type Task struct {
	Splits []Split
	Parts  []int
	Limits Limits
	// Folder and Progress are as in [Work].
	Folder   string
	Progress *atomic.Int64
}

// StageOf returns the Stage that runs a Program.
func StageOf(p Program) Stage {
	return Stage{Aggregates: p.Aggregates(), Map: func(ctx context.Context, t Task) (*Shuffle, error) {
		return MapTask(ctx, Work{Program: p, Splits: t.Splits, Folder: t.Folder, Progress: t.Progress}, t.Limits)
	}}
}

// Loader makes a task's Stage from the Spec of a Job or Program.
type Loader func(ctx context.Context, spec []byte, store hdfsio.Store) (Stage, error)

// Job is a Stage as its driver submits it.
type Job struct {
	Name       string
	Spec       []byte
	Aggregates []AnyAggregate
	Splits     []Split
	// Parts, if there are any, are shared out among reducers that call Stage.Reduce. Each is given by its weight, as in a
	// Split. Without parts the job's output is that of its maps, merged.
	Parts []int64
	// Folder is one that the tasks use, whatever their splits name.
	Folder string
}

// ErrUnreachable is the error of a Loader, and then of its Job, if the nodes have no access to a store.
var ErrUnreachable = errors.New("the nodes cannot use the store")

// Cluster is a Runner whose tasks run on other machines.
type Cluster interface {
	Runner
	// Reaches reports whether a path can mean to the tasks what it means here.
	Reaches(path string) bool
	// Submit returns a job's output, which the caller closes.
	Submit(ctx context.Context, job Job) (*Shuffle, error)
	// Session returns the Cluster for some jobs that are submitted one after another, and so can share what is shipped.
	// It may use the store's connections. Call end once the jobs' output is closed.
	Session(store hdfsio.Store) (session Cluster, end func())
	// Serve returns at once, unless this process is a task. Then it does the task, and exits.
	Serve(ctx context.Context, load Loader)
}
