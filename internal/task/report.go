package task

import (
	"context"
	"iter"

	"logmill/hdfsio"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
)

// reports has the path of each task's report as a key.
var reports = mapreduce.NewAggregate("task.reports", mapreduce.Sum)

// report is all that a task has done to its Env, and its step's result.
type report[Result any] struct {
	Branch         dataset.Branch
	Added, Dropped []*requests.Info
	Answers        crawler.Answers
	DNSFailures    int64
	Result         Result
}

// Report ends a task, and returns its output. Result must survive encoding/gob.
func Report[Result any](ctx context.Context, env *Env, result Result) (*mapreduce.Shuffle, error) {
	output := mapreduce.NewShuffle("")
	if err := ReportIn(ctx, env, result, output); err != nil {
		output.Close()
		return nil, err
	}
	return output, nil
}

// ReportIn is Report for a task that has other output too.
func ReportIn[Result any](ctx context.Context, env *Env, result Result, output *mapreduce.Shuffle) (err error) {
	r := report[Result]{Result: result}
	if r.Branch, err = env.origin.Fork.End(env.Tx); err != nil {
		return err
	}
	if env.Requests != nil {
		before, after := env.origin.Index.Segments(), env.Requests.Index.Segments()
		r.Added, r.Dropped = without(after, before), without(before, after)
	}
	if env.Rules != nil && env.Rules.DNS != nil {
		r.Answers, r.DNSFailures = env.Rules.DNS.Fresh(), env.Rules.DNS.Failures()
	}
	data, err := encode(nil, r)
	if err != nil {
		return err
	}
	ctx, path := env.Tx.Scratch(ctx)
	if err := hdfsio.WriteFile(ctx, env.Store, path, data); err != nil {
		return err
	}
	out, err := output.NewEmitter(1 << 20)
	if err != nil {
		return err
	}
	reports.Emit(out, 0, out.Key().Rest([]byte(path)), 1)
	return out.Close()
}

func without(segments, others []*requests.Info) (rest []*requests.Info) {
	names := map[string]bool{}
	for _, info := range others {
		names[info.Name] = true
	}
	for _, info := range segments {
		if !names[info.Name] {
			rest = append(rest, info)
		}
	}
	return rest
}

// Gather takes the reports in a job's output into env, and returns the tasks' results.
func Gather[Result any](ctx context.Context, env *Env, output *mapreduce.Shuffle) (results []Result, err error) {
	err = reports.Read(ctx, output, 0, func(paths iter.Seq2[*mapreduce.Fields, int64]) error {
		for path := range paths {
			data, err := hdfsio.ReadFile(ctx, env.Store, string(path.Rest()))
			if err != nil {
				return err
			}
			var r report[Result]
			if err := decode(data, &r); err != nil {
				return err
			}
			r.applyTo(env)
			results = append(results, r.Result)
		}
		return nil
	})
	return results, err
}

func (r *report[Result]) applyTo(env *Env) {
	for _, info := range r.Dropped {
		env.Requests.Index.Remove(info)
	}
	for _, info := range r.Added {
		env.Requests.Index.Add(info)
	}
	if env.Rules != nil && env.Rules.DNS != nil {
		env.Rules.DNS.TakeIn(r.Answers, r.DNSFailures)
	}
	env.Tx.Join(r.Branch)
}
