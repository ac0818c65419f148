package task

import (
	"context"

	"logmill/internal/civil"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
)

// None is the arguments or result of a Step that has none.
type None struct{}

// Step is work on items that do not depend on each other. Declare one as a package variable.
// Args, Item and Result must survive encoding/gob.
type Step[Args, Item, Result any] struct {
	kind Kind[batch[Args, Item]]
	do   func(context.Context, *Env, Args, []Item) (Result, error)
}

type batch[Args, Item any] struct {
	Args  Args
	Items []Item
}

// NewStep declares a Step, whose name says what it is to do. Apart from its result, do may only stage and remove files,
// add and drop segments, and ask DNS.
func NewStep[Args, Item, Result any](name string, do func(context.Context, *Env, Args, []Item) (Result, error)) *Step[Args, Item, Result] {
	return &Step[Args, Item, Result]{do: do, kind: NewKind(name, func(env *Env, all *batch[Args, Item]) mapreduce.Stage {
		return mapreduce.Stage{Map: func(ctx context.Context, t mapreduce.Task) (*mapreduce.Shuffle, error) {
			result, err := do(ctx, env, all.Args, ItemsOf(t, all.Items))
			if err != nil {
				return nil, err
			}
			return Report(ctx, env, result)
		}}
	})}
}

// Run does the items, given how many requests' worth of work each is. It returns a result for each share of them, in no order.
func (s *Step[Args, Item, Result]) Run(ctx context.Context, env *Env, args Args, items []Item, requests func(Item) int64) ([]Result, error) {
	if len(items) == 0 {
		return nil, nil
	}
	if env.Cluster != nil {
		if splits, total := Splits(items, requests); env.Spreads(total) {
			output, err := s.kind.Submit(ctx, env, &batch[Args, Item]{args, items}, mapreduce.Job{Splits: splits})
			if err != nil {
				return nil, err
			} else if output != nil {
				defer output.Close()
				return Gather[Result](ctx, env, output)
			}
		}
	}
	result, err := s.do(ctx, env, args, items)
	return []Result{result}, err
}

// Rows returns the requests' worth of work in reading all of a segment.
func Rows(info *requests.Info) int64 { return int64(info.Rows) }

// Glance returns the requests' worth of work in reading only a column or two of a segment.
func Glance(info *requests.Info) int64 { return int64(info.Rows+7) / 8 }

// PerDay adds up the work of each day's segments.
func (e *Env) PerDay(work func(*requests.Info) int64) func(civil.Date) int64 {
	return func(date civil.Date) (total int64) {
		for _, info := range e.Requests.On(date) {
			total += work(info)
		}
		return total
	}
}
