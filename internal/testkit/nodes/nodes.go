// Package nodes is a cluster within the test's process. Its tasks know only their job's spec, as real ones do.
package nodes

import (
	"context"
	"slices"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

const (
	maps     = 3
	reducers = 2
)

// Cluster tries each task twice, and keeps the second attempt's output.
type Cluster struct {
	Load  mapreduce.Loader
	Store hdfsio.Store
	// Jobs names those that have been submitted.
	Jobs []string
}

// Reaches implements [mapreduce.Cluster].
func (*Cluster) Reaches(string) bool { return true }

// Session implements [mapreduce.Cluster].
func (c *Cluster) Session(hdfsio.Store) (mapreduce.Cluster, func()) { return c, func() {} }

// Serve implements [mapreduce.Cluster].
func (*Cluster) Serve(context.Context, mapreduce.Loader) {}

// Run implements [mapreduce.Runner].
func (c *Cluster) Run(ctx context.Context, work mapreduce.Work) (*mapreduce.Shuffle, error) {
	spec, err := work.Program.Spec()
	if err != nil {
		return nil, err
	}
	return c.Submit(ctx, mapreduce.Job{Name: "read", Spec: spec, Splits: work.Splits, Folder: work.Folder})
}

// Submit implements [mapreduce.Cluster].
func (c *Cluster) Submit(ctx context.Context, job mapreduce.Job) (*mapreduce.Shuffle, error) {
	c.Jobs = append(c.Jobs, job.Name)
	mapped := mapreduce.NewShuffle("")
	for splits := range slices.Chunk(job.Splits, len(job.Splits)/maps+1) {
		err := c.runTask(ctx, job, mapped, func(s mapreduce.Stage, t mapreduce.Task) (*mapreduce.Shuffle, error) {
			t.Splits = splits
			return s.Map(ctx, t)
		})
		if err != nil {
			mapped.Close()
			return nil, err
		}
	}
	if job.Parts == nil {
		return mapped, nil
	}
	defer mapped.Close()
	reduced := mapreduce.NewShuffle("")
	for reducer := range reducers {
		err := c.runTask(ctx, job, reduced, func(s mapreduce.Stage, t mapreduce.Task) (*mapreduce.Shuffle, error) {
			for part := reducer; part < len(job.Parts); part += reducers {
				t.Parts = append(t.Parts, part)
			}
			input := mapreduce.NewShuffle("")
			defer input.Close()
			add(input, mapped, func(b mapreduce.Bucket) bool { return slices.Contains(t.Parts, s.PartOf(b)) })
			return s.Reduce(ctx, t, input)
		})
		if err != nil {
			reduced.Close()
			return nil, err
		}
	}
	return reduced, nil
}

func (c *Cluster) runTask(ctx context.Context, job mapreduce.Job, into *mapreduce.Shuffle,
	do func(mapreduce.Stage, mapreduce.Task) (*mapreduce.Shuffle, error)) error {
	for _, counts := range []bool{false, true} {
		stage, err := c.Load(ctx, job.Spec, c.Store)
		if err != nil {
			return err
		}
		output, err := do(stage, mapreduce.Task{Folder: job.Folder, Limits: mapreduce.Limits{Workers: 2, Memory: 64 << 20}})
		if err != nil {
			return err
		}
		into.OnClose(output.Close)
		add(into, output, func(mapreduce.Bucket) bool { return counts })
	}
	return nil
}

func add(into, from *mapreduce.Shuffle, wanted func(mapreduce.Bucket) bool) {
	for _, bucket := range from.Buckets() {
		if wanted(bucket) {
			into.Add(bucket, func() mapreduce.Cursor { return from.Open(bucket) }, from.Size(bucket))
		}
	}
}
