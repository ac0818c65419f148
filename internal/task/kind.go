package task

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
	"logmill/jobs"
)

// requestWeight is how many bytes of plain text take as long to read as a step takes for a request.
const requestWeight = 256

// Weight turns requests' worth of work into that of a [mapreduce.Split] or of a job's part.
func Weight(requests int64) int64 { return requestWeight * max(requests, 1) }

// specPrefix tells the spec of a Kind's job from a Program's.
const specPrefix = "\x00task"

// kinds makes the Stage of each Kind, from its encoded arguments.
var kinds = map[string]func(*Env, []byte) (mapreduce.Stage, error){}

// Kind is a kind of job. Declare one as a package variable. Args must survive encoding/gob.
type Kind[Args any] struct{ name string }

// NewKind declares a Kind. Its name says what the job is to do, and stage is called in each task.
func NewKind[Args any](name string, stage func(*Env, *Args) mapreduce.Stage) Kind[Args] {
	kinds[name] = func(env *Env, data []byte) (mapreduce.Stage, error) {
		var args Args
		if err := decode(data, &args); err != nil {
			return mapreduce.Stage{}, err
		}
		return stage(env, &args), nil
	}
	return Kind[Args]{name}
}

// Submit runs a job. The caller fills in its Splits, its Parts, and any Aggregates that it emits besides reports.
// If the nodes cannot reach the folder, Submit takes the cluster out of env and returns nil, nil. The caller must then do
// the work itself.
func (k Kind[Args]) Submit(ctx context.Context, env *Env, args *Args, job mapreduce.Job) (*mapreduce.Shuffle, error) {
	b, err := env.brief(ctx)
	if err != nil {
		return nil, err
	}
	if b.Args, err = encode(nil, args); err != nil {
		return nil, err
	}
	b.Kind, job.Name, job.Folder = k.name, k.name, env.Tx.Base().Dir()
	if job.Spec, err = encode([]byte(specPrefix), b); err != nil {
		return nil, err
	}
	job.Aggregates = append(slices.Clip(job.Aggregates), reports)
	output, err := env.Cluster.Submit(ctx, job)
	if errors.Is(err, mapreduce.ErrUnreachable) {
		env.Cluster = nil
		env.Warn(fmt.Sprintf("This machine did the work that follows reading, since %v.", err))
		return nil, nil
	}
	return output, err
}

// Loader returns what makes the Stage of any Kind's task, and leaves other specs to another Loader.
func Loader(available []*jobs.Job, other mapreduce.Loader) mapreduce.Loader {
	return func(ctx context.Context, spec []byte, store hdfsio.Store) (stage mapreduce.Stage, err error) {
		data, ours := bytes.CutPrefix(spec, []byte(specPrefix))
		if !ours {
			return other(ctx, spec, store)
		}
		var b brief
		if err := decode(data, &b); err != nil {
			return stage, err
		}
		if kinds[b.Kind] == nil {
			return stage, fmt.Errorf("this program has no job to %s: it is not the version that started the run", b.Kind)
		}
		env, err := b.open(ctx, store, available)
		if err != nil {
			return stage, err
		}
		inner, err := kinds[b.Kind](env, b.Args)
		return mapreduce.Stage{
			Aggregates: append(inner.Aggregates, reports),
			Varying:    []mapreduce.AnyAggregate{reports},
			PartOf:     inner.PartOf,
			Map: func(ctx context.Context, t mapreduce.Task) (*mapreduce.Shuffle, error) {
				env.setLimits(t.Limits)
				return inner.Map(ctx, t)
			},
			Reduce: func(ctx context.Context, t mapreduce.Task, input *mapreduce.Shuffle) (*mapreduce.Shuffle, error) {
				env.setLimits(t.Limits)
				return inner.Reduce(ctx, t, input)
			},
		}, err
	}
}

// Splits returns a split for each item, given how many requests' worth of work it is, and the sum of those.
func Splits[Item any](items []Item, requests func(Item) int64) (splits []mapreduce.Split, total int64) {
	for i, item := range items {
		n := requests(item)
		splits, total = append(splits, mapreduce.Split{Input: i, Weight: Weight(n)}), total+n
	}
	return splits, total
}

// ItemsOf returns the items that a task's splits stand for.
func ItemsOf[Item any](t mapreduce.Task, all []Item) (items []Item) {
	for _, split := range t.Splits {
		items = append(items, all[split.Input])
	}
	return items
}

func encode(prefix []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(prefix)
	err := gob.NewEncoder(buffer).Encode(value)
	return buffer.Bytes(), err
}

func decode(data []byte, value any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(value) }
