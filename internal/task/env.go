// Package task runs the steps of a change to a folder: in this process or, if there is enough to do, as jobs on a cluster.
//
// A step is one function, which is given all its items here or a share of them in each task. A task works on a fork of
// the change, and leaves a report of what it staged. The driver takes in the report of one attempt at each task.
package task

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/rules"
	"logmill/internal/tempfile"
	"logmill/jobs"
)

// Env is what steps work on.
type Env struct {
	Store hdfsio.Store
	Tx    *dataset.Tx
	// Rules and Jobs are nil until a folder's settings are known, and Requests is nil in a folder that keeps none.
	Rules    *rules.Rules
	Jobs     []*jobs.Job // those that see requests
	Requests *requests.Store
	Limits   mapreduce.Limits

	// Cluster, if not nil, takes each step that has at least ClusterFrom requests' worth of work.
	Cluster     mapreduce.Cluster
	ClusterFrom int64
	// Warn is told if the cluster cannot be used after all.
	Warn func(message string)

	// networks are the copies of the --networks files that tasks read.
	networks []string
	// origin is what a task's Env was made from. It is nil in the driver.
	origin *brief
}

// Spreads reports whether so many requests' worth of work goes to the cluster.
func (e *Env) Spreads(requests int64) bool {
	return e.Cluster != nil && requests > 0 && requests >= e.ClusterFrom && e.Cluster.Reaches(e.Tx.Base().Dir())
}

// Aggregates returns those of the jobs.
func (e *Env) Aggregates() (all []mapreduce.AnyAggregate) {
	for _, job := range e.Jobs {
		all = append(all, job.Aggregates...)
	}
	return all
}

// brief is an Env, and the kind of job, on their way to the tasks.
type brief struct {
	Kind     string
	Args     []byte
	Fork     dataset.Fork
	Rules    []byte // a rules.Spec in JSON, or nil
	Networks []string
	Keeps    bool
	Index    requests.Index
}

func (e *Env) brief(ctx context.Context) (b brief, err error) {
	if b.Fork, err = e.Tx.Fork(); err != nil || e.Rules == nil {
		return b, err
	}
	if b.Keeps = e.Requests != nil; b.Keeps {
		b.Index = *e.Requests.Index
	}
	if b.Networks, err = e.shareNetworks(ctx); err != nil {
		return b, err
	}
	spec := e.Rules.Spec
	if dns := e.Rules.DNS; dns != nil {
		spec.Answers = dns.Fresh().Add(spec.Answers)
	}
	b.Rules, err = json.Marshal(spec)
	return b, err
}

// shareNetworks copies the files once. Those that cannot be read are left out, as the rules leave them out.
func (e *Env) shareNetworks(ctx context.Context) ([]string, error) {
	if e.networks != nil {
		return e.networks, nil
	}
	for _, path := range e.Rules.Settings.Networks {
		if data, err := os.ReadFile(path); err == nil {
			ctx, copied := e.Tx.Scratch(ctx)
			if err := hdfsio.WriteFile(ctx, e.Store, copied, data); err != nil {
				return nil, err
			}
			e.networks = append(e.networks, copied)
		}
	}
	return e.networks, nil
}

// open makes a task's Env.
func (b *brief) open(ctx context.Context, store hdfsio.Store, available []*jobs.Job) (e *Env, err error) {
	e = &Env{Store: store, Tx: b.Fork.Begin(ctx, store), origin: b}
	if probeCtx, probe := e.Tx.Scratch(ctx); hdfsio.IsS3(probe) { // a node may have no keys, or only those for reading
		if err := hdfsio.WriteFile(probeCtx, store, probe, nil); err != nil {
			return nil, fmt.Errorf("%w: %w", mapreduce.ErrUnreachable, err)
		}
	}
	if b.Rules == nil {
		return e, nil
	}
	var spec rules.Spec
	if err := json.Unmarshal(b.Rules, &spec); err != nil {
		return nil, err
	}
	spec.Settings.Networks = nil
	for _, shared := range b.Networks {
		file, err := fetch(ctx, store, shared)
		if err != nil {
			return nil, err
		}
		defer file.Close() // the rules have it open by then
		spec.Settings.Networks = append(spec.Settings.Networks, file.Path)
	}
	if e.Rules, err = rules.New(ctx, spec); err != nil {
		return nil, err
	}
	if b.Keeps {
		e.Requests = &requests.Store{Tx: e.Tx, Zone: e.Rules.Jobs.Zone, Anonymized: spec.Settings.Anonymize, Index: b.Index.Clone()}
	}
	e.Jobs, err = spec.Settings.SelectJobs(available)
	return e, err
}

// fetch copies a file to this machine.
func fetch(ctx context.Context, store hdfsio.Store, from string) (*tempfile.File, error) {
	data, err := hdfsio.ReadFile(ctx, store, from)
	if err != nil {
		return nil, err
	}
	file, err := tempfile.NewWithPath("")
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(data); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (e *Env) setLimits(limits mapreduce.Limits) {
	if e.Limits = limits; e.Requests != nil {
		e.Requests.Limits = limits
	}
}

// Share returns files in which tasks can find what some Shuffles hold, with [mapreduce.Shuffle.AddFragments].
// They last as long as the Shuffles and the change.
func (e *Env) Share(ctx context.Context, shuffles ...*mapreduce.Shuffle) (paths []string, err error) {
	for _, shuffle := range shuffles {
		fragments, whole := shuffle.Fragments()
		if !whole {
			ctx, path := e.Tx.Scratch(ctx)
			if err := shuffle.WriteFragment(ctx, e.Store, path); err != nil {
				return nil, err
			}
			fragments = []string{path}
		}
		paths = append(paths, fragments...)
	}
	return paths, nil
}
