package overlap

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/task"
)

// edits has a group for each segment that changes. Its keys are a row and a source that the row is to be written
// with, so many times. A row with only noSource goes, and one with no key stays as it is.
var edits = mapreduce.NewAggregate("overlap.edits", mapreduce.Sum)

const noSource = -1

// editor works out a day's edits.
type editor struct {
	matcher
	verdicts map[pair]verdict
	joined   map[pair]bool
	sources  []requests.Source
	numbers  map[sourceStep]int
	members  []int
}

// sourceStep names a source by the number of the one before its last origin, and that origin.
type sourceStep struct {
	before int
	origin requests.Origin
}

// apply rewrites the segments of a day that do not agree with the verdicts, and reports whether there were any.
// Pairs with no verdict stay as they are.
func apply(ctx context.Context, env *task.Env, work *requests.DayWork, verdicts map[pair]verdict) (bool, error) {
	d, err := readDay(ctx, env, work)
	if err != nil {
		return false, err
	}
	e := &editor{numbers: map[sourceStep]int{}, verdicts: verdicts, joined: d.joined}
	all, err := mapreduce.Collect(env.Requests.Share()/4, env.Requests.Limits.TempDir, func(out *mapreduce.Emitter) error {
		return d.eachGroup(ctx, func(g *group) { e.edit(g, out) })
	})
	work.Gathered.Close() // rewriting needs its memory
	if err != nil {
		return false, err
	}
	defer all.Close()
	var changed []*requests.Info
	for _, bucket := range all.Buckets() {
		changed = append(changed, d.segments[bucket.Group])
	}
	return len(changed) > 0, env.Requests.Rewrite(ctx, work.Reader, changed, func(from *requests.Segment, to *requests.Writer) error {
		return edits.Read(ctx, all, mapreduce.Group(slices.Index(d.segments, from.Info)), func(keys iter.Seq2[*mapreduce.Fields, int64]) error {
			e.copyEdited(from, to, keys)
			return nil
		})
	})
}

func (e *editor) edit(g *group, out *mapreduce.Emitter) {
	if len(g.items) == 1 {
		return
	}
	owners := e.match(g.items, func(a, b *log) bool { return e.same(g, a, b) })
	if e.asStored(g.items, owners) {
		return
	}
	emit := func(row uint64, source int) {
		edits.Emit(out, mapreduce.Group(row>>32), out.Key().Int(int64(uint32(row))).Int(int64(source)), 1)
	}
	e.members = append(e.members[:0], e.order...)
	slices.SortStableFunc(e.members, func(i, j int) int { return owners[i] - owners[j] })
	source := noSource
	for place, i := range e.members {
		it, owner := &g.items[i], &g.items[owners[i]]
		origin := *it.origin
		origin.Lacks = owner.origin.Lacks | owner.details.columns()&^it.details.columns()
		source = e.extend(source, origin)
		if owners[i] != i {
			emit(it.row, noSource)
		}
		if place+1 == len(e.members) || owners[e.members[place+1]] != owners[i] {
			emit(owner.row, source)
			source = noSource
		}
	}
}

// same is also true of two logs that are each a part of a third, which has the group's request.
func (e *editor) same(g *group, a, b *log) bool {
	v, judged := e.verdicts[pairOf(a.id, b.id)]
	if v.same() || !judged && e.joined[pairOf(a.id, b.id)] {
		return true
	}
	for items := range g.byLogs {
		if e.isPart(a, items[0].log) && e.isPart(b, items[0].log) {
			return true
		}
	}
	return false
}

func (e *editor) isPart(part, whole *log) bool {
	p := pairOf(part.id, whole.id)
	return e.verdicts[p][slices.Index(p[:], part.id)]
}

// asStored reports whether there are as many requests as rows, each with as many copies from each log as before.
func (e *editor) asStored(items []item, owners []int) bool {
	e.members = e.members[:0]
	for i, owner := range owners {
		if items[i].row != items[owner].row {
			return false
		}
		if owner == i {
			e.members = append(e.members, i)
		}
	}
	slices.SortFunc(e.members, func(i, j int) int { return cmp.Compare(items[i].row, items[j].row) })
	requests := len(e.members)
	return len(slices.CompactFunc(e.members, func(i, j int) bool { return items[i].row == items[j].row })) == requests
}

// extend returns the number of a source with one more origin.
func (e *editor) extend(before int, origin requests.Origin) int {
	step := sourceStep{before, origin}
	number, known := e.numbers[step]
	if !known {
		var source requests.Source
		if before != noSource {
			source = slices.Clip(e.sources[before])
		}
		number, e.sources = len(e.sources), append(e.sources, append(source, origin))
		e.numbers[step] = number
	}
	return number
}

func (e *editor) copyEdited(from *requests.Segment, to *requests.Writer, keys iter.Seq2[*mapreduce.Fields, int64]) {
	visitors, next := from.Visitors, int32(0)
	visitorOf := func(row int32) *requests.Visitor {
		for row >= visitors[0].End {
			visitors = visitors[1:]
		}
		return &visitors[0]
	}
	copyUpTo := func(end int32) {
		for ; next < end; next++ {
			v := visitorOf(next)
			to.CopyRow(from, v, next, from.Sources[v.Source])
		}
	}
	for key, times := range keys {
		row, source := int32(key.Int()), key.Int()
		copyUpTo(row)
		for next = row + 1; source != noSource && times > 0; times-- {
			to.CopyRow(from, visitorOf(row), row, e.sources[source])
		}
	}
	copyUpTo(int32(from.Rows))
}
