// Package overlap makes a request count once, however many logs it comes in.
//
// Two logs are the same traffic if, over the time that both cover, the requests of one are all among the other's, or
// each is a filtered copy. Otherwise they are two servers, and add up. A request of the same traffic is one row, whose
// source names every log that holds it. So each log can be read back from the store, and a verdict can be reversed when
// a log grows or is forgotten. That is why the result does not depend on the order of arrival.
package overlap

import (
	"context"
	"maps"
	"slices"
	"sync"

	"logmill/internal/civil"
	"logmill/internal/requests"
	"logmill/internal/task"
)

// Change is what has happened to a Store since it was last settled.
type Change struct {
	// Days have gained or lost rows or sources.
	Days []civil.Date
	// Logs are those whose relation to others may have changed.
	Logs map[uint64]bool
	// Doubt is told the names of each such log and another that have equal requests, and are taken to add up all the same.
	Doubt func(a, b string)
}

// pair is two logs, the lower ID first.
type pair = [2]uint64

func pairOf(a, b uint64) pair { return pair{min(a, b), max(a, b)} }

type settler struct {
	Change
	env *task.Env
	// found has, for each day that has been read, what it tells of the pairs.
	found map[civil.Date]map[pair]*finding
	// joined has, for each of those days, the pairs that share a row.
	joined map[civil.Date]map[pair]bool
}

// Settle joins and parts rows as the verdicts now are. It returns how many rows fewer there are, and the days
// that it changed.
func Settle(ctx context.Context, env *task.Env, change Change) (gone int64, changed []civil.Date, err error) {
	s := &settler{Change: change, env: env, found: map[civil.Date]map[pair]*finding{}, joined: map[civil.Date]map[pair]bool{}}
	pairs, err := s.findPairs(ctx)
	if err != nil {
		return 0, nil, err
	}
	verdicts, err := s.judge(ctx, pairs)
	if err != nil {
		return 0, nil, err
	}
	var dates []civil.Date
	for date, found := range s.found {
		for p, e := range found {
			if verdicts[p].same() && e.Shared > 0 || s.joined[date][p] {
				dates = append(dates, date)
				break
			}
		}
	}
	slices.Sort(dates)
	before := rowsIn(env.Requests.Index.Segments())
	rewritten, err := applying.Run(ctx, env, verdicts, dates, env.PerDay(task.Rows))
	return before - rowsIn(env.Requests.Index.Segments()), slices.Concat(rewritten...), err
}

// applying returns the days that it has changed.
var applying = task.NewStep("join overlapping logs", func(ctx context.Context, env *task.Env, verdicts map[pair]verdict, dates []civil.Date) (changed []civil.Date, err error) {
	var mu sync.Mutex
	err = env.Requests.EachDay(ctx, dates, func(ctx context.Context, work *requests.DayWork) error {
		rewritten, err := apply(ctx, env, work, verdicts)
		mu.Lock()
		defer mu.Unlock()
		if rewritten {
			changed = append(changed, work.Date)
		}
		return err
	})
	return changed, err
})

func rowsIn(segments []*requests.Info) (rows int64) {
	for _, info := range segments {
		rows += int64(info.Rows)
	}
	return rows
}

// findPairs returns the pairs that share a request on a changed day, and those of a changed log that share a row.
func (s *settler) findPairs(ctx context.Context) (map[pair]bool, error) {
	pairs := map[pair]bool{}
	if err := s.weighDays(ctx, s.Days, nil); err != nil {
		return nil, err
	}
	for _, found := range s.found {
		for p := range found {
			pairs[p] = true
		}
	}
	for _, info := range s.env.Requests.Index.Segments() {
		for _, p := range info.Joined {
			if s.Logs[p[0]] || s.Logs[p[1]] {
				pairs[p] = true
			}
		}
	}
	return pairs, nil
}

// judge reads the other days that the pairs both cover, and returns their verdicts.
func (s *settler) judge(ctx context.Context, pairs map[pair]bool) (map[pair]verdict, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	daysOf := s.daysOfLogs()
	wanted := map[civil.Date]map[pair]bool{}
	for p := range pairs {
		refuted := s.sum(p).Refuted
		for date := range daysOf[p[0]] {
			wasJoined := slices.ContainsFunc(s.env.Requests.On(date), func(info *requests.Info) bool { return slices.Contains(info.Joined, p) })
			if daysOf[p[1]][date] && s.found[date][p] == nil && (!refuted || wasJoined) {
				if wanted[date] == nil {
					wanted[date] = map[pair]bool{}
				}
				wanted[date][p] = true
			}
		}
	}
	if err := s.weighDays(ctx, slices.Collect(maps.Keys(wanted)), wanted); err != nil {
		return nil, err
	}
	verdicts := map[pair]verdict{}
	for p := range pairs {
		total := s.sum(p)
		for side, log := range p { // rows on a day that the other log does not cover are not shared
			for date := range daysOf[log] {
				total.Whole[side] = total.Whole[side] && s.found[date][p] != nil
			}
		}
		verdicts[p] = total.verdict()
		if total.doubtful() && (s.Logs[p[0]] || s.Logs[p[1]]) {
			s.Doubt(slices.Min(total.Names[:]), slices.Max(total.Names[:]))
		}
	}
	return verdicts, nil
}

// daysOfLogs knows only of the logs that the index lists. The rest are small, and their days are among those that changed.
func (s *settler) daysOfLogs() map[uint64]map[civil.Date]bool {
	days := map[uint64]map[civil.Date]bool{}
	for _, info := range s.env.Requests.Index.Segments() {
		for _, log := range info.Logs {
			if days[log] == nil {
				days[log] = map[civil.Date]bool{}
			}
			days[log][info.Day] = true
		}
	}
	return days
}

func (s *settler) sum(p pair) *finding {
	total := newFinding()
	for _, found := range s.found {
		if e := found[p]; e != nil {
			total.add(e)
		}
	}
	return total
}

// weighDays gathers the days' evidence on the wanted pairs, or given none on all that share a request.
func (s *settler) weighDays(ctx context.Context, dates []civil.Date, wanted map[civil.Date]map[pair]bool) error {
	dates = slices.DeleteFunc(slices.Sorted(slices.Values(dates)), func(date civil.Date) bool { return !severalLogs(s.env.Requests.On(date)) })
	results, err := weighing.Run(ctx, s.env, wanted, dates, s.workOn)
	for _, w := range slices.Concat(results...) {
		if s.found[w.Date] == nil {
			s.found[w.Date], s.joined[w.Date] = map[pair]*finding{}, w.Joined
		}
		maps.Copy(s.found[w.Date], w.Found)
	}
	return err
}

// workOn guesses what weighing a day takes. Logs that follow each other, as rotated ones do, cost only a look at their times.
// Those of several servers share segments, or have segments whose times overlap.
func (s *settler) workOn(date civil.Date) (work int64) {
	var covered int64
	for _, info := range s.env.Requests.On(date) {
		work += task.Glance(info)
		if len(info.Logs) > 2 || info.First < covered-edgeSlack {
			work += task.Rows(info)
		}
		covered = max(covered, info.Last)
	}
	return work
}

// weighed is what a day tells of some pairs, and which share a row on it.
type weighed struct {
	Date   civil.Date
	Found  map[pair]*finding
	Joined map[pair]bool
}

var weighing = task.NewStep("compare logs", func(ctx context.Context, env *task.Env, wanted map[civil.Date]map[pair]bool, dates []civil.Date) (all []weighed, err error) {
	var mu sync.Mutex
	err = env.Requests.EachDay(ctx, dates, func(ctx context.Context, work *requests.DayWork) error {
		d, err := readDay(ctx, env, work)
		if err != nil {
			return err
		}
		pairs := wanted[work.Date]
		if pairs == nil {
			if pairs, err = d.sharingPairs(ctx); err != nil {
				return err
			}
		}
		found, err := d.weigh(ctx, pairs)
		w := weighed{work.Date, map[pair]*finding{}, d.joined}
		for p, e := range found {
			w.Found[p] = e.finding()
		}
		mu.Lock()
		defer mu.Unlock()
		all = append(all, w)
		return err
	})
	return all, err
})
