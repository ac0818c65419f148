package overlap

import (
	"context"
	"maps"
	"math"
	"slices"
)

// Servers write a line when they have answered, so a log's times are not quite in order. Where one log ends within
// another, each then has a few requests near the cut that the other lacks. These slacks are in seconds.
const (
	edgeSlack = 60
	// longEdgeSlack is for two logs that agree on all the rest.
	longEdgeSlack = 15 * 60
)

// Two stretches of one log may have the same line on both sides of the cut. So logs that only touch must share this
// many different requests, or share some over this many seconds. A filtered copy may have just one line of a log,
// but then seldom near its ends.
const (
	minDifferent = 3
	minSharedFor = 10 * 60
)

// A copy may have had a few lines edited. It is still the same traffic if the other log lacks under one in editedShare
// of its requests, and they share far more different ones than health checks come to.
const (
	editedShare   = 100
	manyDifferent = 100
)

// sample holds up to manyDifferent hashes of a day.
type sample map[uint64]bool

func (s sample) add(hash uint64) {
	if len(s) < manyDifferent {
		s[hash] = true
	}
}

// evidence is what one day tells of a pair, over the time that both logs cover on that day.
type evidence struct {
	logs        [2]*log
	from, until int32

	shared      int
	first, last int32 // the times of the first and last shared request
	different   sample
	// furthest is for each log how far from an edge the other lacks one of its requests, or -1 if it lacks none.
	furthest [2]int32
	lacked   [2]int
	sieve
}

func newEvidence(a, b *log) *evidence {
	return &evidence{logs: [2]*log{a, b}, from: max(a.first, b.first), until: min(a.last, b.last), furthest: [2]int32{-1, -1},
		different: sample{}, sieve: sieve{holders: map[uint64]int8{}, errands: sample{}}}
}

func (e *evidence) addShared(g *group) {
	if e.shared == 0 {
		e.first = g.second
	}
	e.shared, e.last = e.shared+1, g.second
	e.different.add(g.request)
}

// addLacked notes a request that only one side has. An edge excuses it only if that log goes on beyond it for longer.
func (e *evidence) addLacked(side int, g *group, it *item) {
	second := g.second
	if second < e.from || second > e.until {
		return
	}
	e.sift(g, it, side)
	l, distance := e.logs[side], int32(math.MaxInt32)
	if inside := second - e.from; inside < e.from-l.first {
		distance = inside
	}
	if inside := e.until - second; inside < l.last-e.until {
		distance = min(distance, inside)
	}
	e.furthest[side], e.lacked[side] = max(e.furthest[side], distance), e.lacked[side]+1
}

// within reports whether one side's requests are all among the other's.
func (e *evidence) within(side int) bool {
	return e.furthest[side] <= edgeSlack || max(e.furthest[0], e.furthest[1]) <= min(longEdgeSlack, (e.until-e.from)/3)
}

// amid reports whether a shared request lies too far from both ends of a log for a rotation to explain it.
func (e *evidence) amid(l *log) bool {
	inside := func(second int32) bool { return min(second-l.first, l.last-second) > edgeSlack }
	return e.shared > 0 && (inside(e.first) || inside(e.last))
}

// refuted reports whether the logs are so plainly two servers' that the rest need not be read.
func (e *evidence) refuted() bool {
	const plenty = 100
	return !mayBeSame(e.logs[0], e.logs[1]) ||
		min(e.furthest[0], e.furthest[1]) > longEdgeSlack && min(e.lacked[0], e.lacked[1]) > plenty+e.shared/editedShare &&
			(e.mixed || e.shared > 10*plenty && len(e.errands) < manyErrands)
}

// weigh returns the day's evidence on those of some pairs that it has both logs of.
func (d *day) weigh(ctx context.Context, pairs map[pair]bool) (map[pair]*evidence, error) {
	found, open := map[pair]*evidence{}, map[*log][]*evidence{}
	for p := range pairs {
		if a, b := d.logs[p[0]], d.logs[p[1]]; a != nil && b != nil {
			found[p] = newEvidence(a, b)
			open[a], open[b] = append(open[a], found[p]), append(open[b], found[p])
		}
	}
	if len(found) == 0 {
		return found, nil
	}
	var m matcher
	var both []item
	return found, d.eachGroup(ctx, func(g *group) {
		for items := range g.byLogs {
			own := items[0].log
			if slices.ContainsFunc(open[own], (*evidence).refuted) { // two servers soon drop out
				open[own] = slices.DeleteFunc(open[own], (*evidence).refuted)
			}
			for _, e := range open[own] {
				side := slices.Index(e.logs[:], own)
				others := g.of(e.logs[1-side])
				if len(others) == 0 {
					for i := range items {
						e.addLacked(side, g, &items[i])
					}
				} else if side == 0 {
					both = append(append(both[:0], items...), others...)
					e.addGroup(g, both, m.match(both, mayBeSame))
				}
			}
		}
	})
}

// addGroup takes both logs' items and their owners, which it spoils.
func (e *evidence) addGroup(g *group, items []item, owners []int) {
	const shared = -1
	for i, owner := range owners {
		if owner != i && owner != shared {
			e.addShared(g)
			owners[i], owners[owner] = shared, shared
		}
	}
	for i := range items {
		if owners[i] == shared {
			e.sift(g, &items[i], inBoth)
		} else {
			e.addLacked(slices.Index(e.logs[:], items[i].log), g, &items[i])
		}
	}
}

func (g *group) of(l *log) []item {
	start, _ := slices.BinarySearchFunc(g.items, item{log: l}, byLog)
	end := start
	for end < len(g.items) && g.items[end].log == l {
		end++
	}
	return g.items[start:end]
}

// finding is a pair's evidence over one day or several.
type finding struct {
	// Within is set for a log whose requests are among the other's where both cover the time, and Whole if all of them are.
	Within, Whole [2]bool
	// Amid is set for a log that has a request from the midst of the other.
	Amid      [2]bool
	Lacked    [2]int
	Shared    int
	Different sample
	Lasting   bool
	Refuted   bool
	Mixed     bool
	Errands   sample
	Names     [2]string
}

func newFinding() *finding {
	return &finding{Within: [2]bool{true, true}, Whole: [2]bool{true, true}, Different: sample{}, Errands: sample{}}
}

func (e *evidence) finding() *finding {
	f := &finding{Lacked: e.lacked, Shared: e.shared, Different: e.different, Lasting: e.last-e.first >= minSharedFor, Refuted: e.refuted(),
		Mixed: e.mixed, Errands: e.errands, Names: [2]string{e.logs[0].name, e.logs[1].name}}
	for side, l := range e.logs {
		f.Within[side], f.Whole[side] = e.within(side), e.shared == l.rows
		f.Amid[side] = e.amid(e.logs[1-side])
	}
	return f
}

func (f *finding) add(other *finding) {
	for side := range f.Within {
		f.Within[side], f.Whole[side] = f.Within[side] && other.Within[side], f.Whole[side] && other.Whole[side]
		f.Amid[side] = f.Amid[side] || other.Amid[side]
		f.Lacked[side] += other.Lacked[side]
	}
	maps.Copy(f.Different, other.Different)
	maps.Copy(f.Errands, other.Errands)
	f.Mixed = f.Mixed || other.Mixed
	f.Names = [2]string{max(f.Names[0], other.Names[0]), max(f.Names[1], other.Names[1])}
	f.Shared, f.Lasting, f.Refuted = f.Shared+other.Shared, f.Lasting || other.Lasting, f.Refuted || other.Refuted
}

// verdict tells for each log of a pair whether it is a part of the other's traffic.
type verdict [2]bool

func (v verdict) same() bool { return v[0] || v[1] }

func (f *finding) verdict() (v verdict) {
	if f.Refuted || f.Shared == 0 {
		return v
	}
	for side := range v {
		v[side] = f.Whole[side] || f.Within[side] && (f.Amid[side] || f.Lasting || len(f.Different) >= minDifferent) ||
			len(f.Different) >= manyDifferent && editedShare*f.Lacked[side] < f.Shared
	}
	if !v.same() && f.areFilters() {
		return verdict{true, true}
	}
	return v
}

// doubtful reports whether two logs that add up may yet be the same traffic.
func (f *finding) doubtful() bool {
	return f.Shared > 0 && !f.verdict().same() && (f.Within[0] || f.Within[1] || !f.Mixed)
}
