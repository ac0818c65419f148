package label

// A day is too much for one task if it is busy. Then its requests are read on all nodes, in one job for their hosts and one
// for their visitors. Only the judging of those visitors is left to one task.

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"logmill/internal/civil"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/task"
)

// busyDay is how many times the requests that are worth a job a busy day has.
const busyDay = 32

// busyWork is some busy days' segments.
type busyWork struct {
	Segments []segmentOfDay
	Sites    map[civil.Date]map[string]bool
}

type segmentOfDay struct {
	Date  civil.Date
	Place int
}

// labelBusyDays returns the days that it has left.
func (l *labeller) labelBusyDays(ctx context.Context, env *task.Env, dates []civil.Date) (rest []civil.Date, _ error) {
	work := &busyWork{Sites: map[civil.Date]map[string]bool{}}
	var busy []civil.Date
	for _, date := range dates {
		if rows := env.PerDay(task.Rows)(date); len(l.store.On(date)) < 2 || !env.Spreads(rows/busyDay) {
			rest = append(rest, date)
			continue
		}
		busy = append(busy, date)
		for place := range l.store.On(date) {
			work.Segments = append(work.Segments, segmentOfDay{date, place})
		}
	}
	if busy == nil {
		return dates, nil
	}
	splits, _ := task.Splits(work.Segments, func(s segmentOfDay) int64 { return task.Rows(l.store.On(s.Date)[s.Place]) })
	hosts, err := countingHosts.Submit(ctx, env, work, mapreduce.Job{Splits: splits, Aggregates: []mapreduce.AnyAggregate{bySite}})
	if hosts == nil {
		return dates, err
	}
	defer hosts.Close()
	for _, date := range busy {
		if work.Sites[date], err = l.newDay(date).withoutStrays(ctx, hosts); err != nil {
			return nil, err
		}
	}
	observed, err := observing.Submit(ctx, env, work, mapreduce.Job{Splits: splits, Aggregates: observations})
	if observed == nil {
		return dates, err
	}
	defer observed.Close()
	return rest, l.judgeBusyDays(ctx, env, busy, observed)
}

func (l *labeller) judgeBusyDays(ctx context.Context, env *task.Env, dates []civil.Date, observed *mapreduce.Shuffle) error {
	tallies, err := task.Gather[Result](ctx, env, observed)
	if err != nil {
		return err
	}
	fragments, err := env.Share(ctx, observed)
	if err != nil {
		return err
	}
	results, err := judging.Run(ctx, env, fragments, dates, env.PerDay(task.Rows))
	l.addAll(slices.Concat(tallies, results))
	return err
}

// mapShare has each worker emit what visit makes of some of a task's segments.
func (w *busyWork) mapShare(ctx context.Context, l *labeller, t mapreduce.Task,
	visit func(ctx context.Context, d *day, r *requests.Reader, place int, out *mapreduce.Emitter) error) (*mapreduce.Shuffle, error) {
	output, segments := mapreduce.NewShuffle(t.Limits.TempDir), task.ItemsOf(t, w.Segments)
	workers, ctx := errgroup.WithContext(ctx)
	for stretch := range slices.Chunk(segments, len(segments)/t.Limits.Workers+1) {
		workers.Go(func() error {
			out, err := output.NewEmitter(l.store.Share() / 2)
			if err != nil {
				return err
			}
			var r requests.Reader
			var d *day
			for _, s := range stretch {
				if d == nil || d.date != s.Date {
					d = l.newDay(s.Date)
					d.sites = w.Sites[s.Date]
				}
				if err := cmp.Or(ctx.Err(), visit(ctx, d, &r, s.Place, out)); err != nil {
					return err
				}
			}
			return out.Close()
		})
	}
	if err := workers.Wait(); err != nil {
		output.Close()
		return nil, err
	}
	return output, nil
}

var countingHosts = task.NewKind("count a busy day's hosts", func(env *task.Env, w *busyWork) mapreduce.Stage {
	return mapreduce.Stage{Aggregates: []mapreduce.AnyAggregate{bySite}, Map: func(ctx context.Context, t mapreduce.Task) (*mapreduce.Shuffle, error) {
		return w.mapShare(ctx, newLabeller(env), t, func(ctx context.Context, d *day, r *requests.Reader, place int, out *mapreduce.Emitter) error {
			return d.countHosts(ctx, r, d.segments[place], out)
		})
	}}
})

var observations = []mapreduce.AnyAggregate{pieces, selfNamed}

var observing = task.NewKind("observe a busy day's visitors", func(env *task.Env, w *busyWork) mapreduce.Stage {
	return mapreduce.Stage{Aggregates: slices.Clip(observations), Map: func(ctx context.Context, t mapreduce.Task) (*mapreduce.Shuffle, error) {
		l := newLabeller(env)
		output, err := w.mapShare(ctx, l, t, func(ctx context.Context, d *day, r *requests.Reader, place int, out *mapreduce.Emitter) error {
			return d.observe(ctx, r, place, out)
		})
		if err != nil {
			return nil, err
		}
		if err := task.ReportIn(ctx, env, l.Result, output); err != nil {
			output.Close()
			return nil, err
		}
		return output, nil
	}}
})

var judging = task.NewStep("judge a busy day's visitors", func(ctx context.Context, env *task.Env, fragments []string, dates []civil.Date) (Result, error) {
	l, observed := newLabeller(env), mapreduce.NewShuffle(env.Limits.TempDir)
	defer observed.Close()
	if err := observed.AddFragments(ctx, env.Store, fragments, observations); err != nil {
		return l.Result, err
	}
	err := requests.Each(ctx, env.Limits.Workers, dates, func(ctx context.Context, r *requests.Reader, date civil.Date) error {
		d := l.newDay(date)
		for place, info := range d.segments {
			if err := r.Read(ctx, d.folder, info, requests.Visitors); err != nil {
				return err
			}
			d.makeRoom(place, len(r.Visitors))
		}
		return d.label(ctx, r, observed)
	})
	return l.Result, err
})
