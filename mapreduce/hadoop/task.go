package hadoop

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"logmill/hdfsio"
	"logmill/hdfsio/codec"
	"logmill/internal/mapreduce"
)

// protocolVersion changes with the brief, the notes, the records or the fragments.
const protocolVersion = 4

// brief is all that the driver tells the tasks.
type brief struct {
	Version    int
	Spec       []byte
	Aggregates []string // sorted; records number an aggregate by its place here
	Tasks      [][]mapreduce.Split
	Reducers   int
	Owners     []int // the reducer of each part, if the job has parts
	Limits     mapreduce.Limits
	Notes      string
	Files      string            // where mappers may write files of their own
	S3         map[string]string // variables for a node that does not set them
	// SoleFragment, if set, is where a job's only task puts its fragment, without Hadoop's committer. That would sleep for
	// a second before it commits a task within the master.
	SoleFragment string
}

// attempt is one try at a map or reduce task.
type attempt struct {
	brief
	store  hdfsio.Store
	notes  *noteWriter
	stdin  io.Reader
	stdout io.Writer
	output string // the folder that Hadoop commits if the attempt succeeds

	stage  mapreduce.Stage
	shapes []*mapreduce.Shape // in the order of Aggregates
}

// Serve is called by a Job's Run. If Hadoop has started this process as a task, it does that task and exits.
func (Runner) Serve(ctx context.Context, load mapreduce.Loader) {
	id := os.Getenv("mapreduce_task_attempt_id")
	number, err := strconv.Atoi(os.Getenv("mapreduce_task_partition"))
	if id == "" || err != nil {
		return
	}
	if err := runTask(ctx, load, id, number); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runTask(ctx context.Context, load mapreduce.Loader, id string, number int) error {
	store := hdfsio.New()
	defer store.Close()
	a := &attempt{store: store, stdin: os.Stdin, stdout: os.Stdout, output: os.Getenv("mapreduce_task_output_dir")}
	os.Stdout = os.Stderr // what a job prints must not pass for records
	if err := a.readBrief(); err != nil {
		return err
	}
	a.notes = &noteWriter{store: store, folder: a.Notes, attempt: id}

	defer showWork(os.Stderr)()

	name, do := "map task", a.runMap
	if os.Getenv("mapreduce_task_ismap") != "true" {
		name, do = "reducer", func(ctx context.Context) error { return a.runReduce(ctx, number) }
	}
	err := a.load(ctx, load)
	if err == nil {
		err = do(ctx)
	}
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, a.notes.fail(ctx, failure{fmt.Sprintf("Hadoop %s %d", name, number), kindOf(err), err.Error()}))
	}
	return err
}

func kindOf(err error) failureKind {
	switch {
	case errors.Is(err, mapreduce.ErrUnreachable):
		return storeUnreachable
	case errors.Is(err, errOtherVersion), errors.Is(err, codec.ErrCorrupt):
		return permanent
	}
	return mayPass
}

func (a *attempt) readBrief() error {
	file, err := os.Open(briefFile)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(&a.brief); err != nil {
		return fmt.Errorf("%s: %w", briefFile, err)
	}
	for name, value := range a.S3 {
		if os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

var errOtherVersion = errors.New("the worker binary is not the same version as the one that started the job")

func (a *attempt) load(ctx context.Context, load mapreduce.Loader) (err error) {
	if a.Version != protocolVersion {
		return errOtherVersion
	}
	if a.stage, err = load(ctx, a.Spec, a.store); err != nil {
		return err
	}
	if !slices.Equal(aggregateNames(a.stage.Aggregates), a.Aggregates) {
		return errOtherVersion
	}
	a.Limits.Workers = min(a.Limits.Workers, runtime.GOMAXPROCS(0))
	byName, err := mapreduce.Shapes(a.stage.Aggregates)
	for _, name := range a.Aggregates {
		a.shapes = append(a.shapes, byName[name])
	}
	return err
}

// reportInterval keeps a large job's notes to some fifty a second.
func (a *attempt) reportInterval() time.Duration {
	return min(max(notesInterval/2, time.Duration(len(a.Tasks))*20*time.Millisecond), time.Minute)
}

func (a *attempt) runMap(ctx context.Context) error {
	var task int
	if _, err := fmt.Fscan(a.stdin, &task); err != nil || task < 0 || task >= len(a.Tasks) {
		return errors.New("standard input does not hold the number of a task")
	}
	if err := a.reachS3(ctx, a.Tasks[task]); err != nil {
		return fmt.Errorf("%w: %w", mapreduce.ErrUnreachable, err)
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	var read atomic.Int64
	var told int64
	defer every(a.reportInterval(), func() {
		if now := read.Load(); now > told {
			told = now
			if errors.Is(a.notes.advance(ctx, task, now), errAbandoned) { // other failures cost only the display
				abandon()
			}
		}
	})()

	output, err := a.stage.Map(ctx, mapreduce.Task{Splits: a.Tasks[task], Limits: a.Limits, Folder: a.Files, Progress: &read})
	if err != nil {
		return err
	}
	defer output.Close()
	if a.SoleFragment != "" {
		written := a.SoleFragment + "-" + a.notes.attempt
		if err := output.WriteFragment(ctx, a.store, written); err != nil {
			return err
		}
		return a.store.Rename(ctx, written, a.SoleFragment)
	}
	if a.Reducers == 0 {
		return output.WriteFragment(ctx, a.store, fragmentPath(a.output, task))
	}
	return a.send(ctx, output, task)
}

// reachS3 opens a file in each bucket. A node without credentials is no reason to call the files unreadable.
func (a *attempt) reachS3(ctx context.Context, splits []mapreduce.Split) error {
	tried := map[string]bool{}
	for _, split := range splits {
		if bucket := rootOf(split.Path); hdfsio.IsS3(bucket) && !tried[bucket] {
			tried[bucket] = true
			if err := tryOpen(ctx, a.store, split.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (a *attempt) runReduce(ctx context.Context, reducer int) error {
	output, err := a.receive(ctx)
	if err != nil {
		return err
	}
	defer output.Close()
	if a.Owners != nil {
		task := mapreduce.Task{Limits: a.Limits}
		for part, owner := range a.Owners {
			if owner == reducer {
				task.Parts = append(task.Parts, part)
			}
		}
		for _, bucket := range output.Buckets() {
			if !slices.Contains(task.Parts, a.stage.PartOf(bucket)) {
				return errDisorder
			}
		}
		if output, err = a.stage.Reduce(ctx, task, output); err != nil {
			return err
		}
		defer output.Close()
	}
	return output.WriteFragment(ctx, a.store, fragmentPath(a.output, reducer))
}
