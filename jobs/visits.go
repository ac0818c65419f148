package jobs

import "logmill/mapreduce"

// Visits are found without keeping every request's time. The week is cut into slots as long as the
// visit gap, so all of a client's stays that start in one slot belong to one visit, and the first and last
// time of each slot's stays tell where visits start.

// span is the first and last of some times, in seconds from the start of the week.
type span struct{ First, Last int64 }

func (s *span) widen(other *span) {
	s.First = min(s.First, other.First)
	s.Last = max(s.Last, other.Last)
}

// touches reports whether the first or last lies in the window that ends at a time. If the times come from
// a slot no wider than the window, that tells whether any of them does.
func (s span) touches(at, window int64) bool {
	return at-window <= s.First && s.First <= at || at-window <= s.Last && s.Last <= at
}

// emitSlot adds times, which have no pause longer than a width, to the slot of the first under key. Times at the very end of
// a week also go to slot -1 of the next, where they can continue a visit but never start one. A slot has two lanes,
// 0 and 1, and the key ends with twice the slot plus the lane.
func emitSlot(slots *mapreduce.Aggregate[span], out *mapreduce.Emitter, week *Period, key mapreduce.Key, times span, width, lane int64) {
	slots.Emit(out, week.Group(), key.Int(2*(times.First/width)+lane), times)
	if length := week.End - week.Start; times.Last-length >= -width {
		slots.Emit(out, week.Group()+7, key.Int(lane-2), span{times.First - length, times.Last - length})
	}
}

// emitStays emits a visitor's stays under a key that it ends with the client.
func emitStays(slots *mapreduce.Aggregate[span], out *mapreduce.Emitter, b *Burst, key mapreduce.Key, lane int64) {
	key = key.Text(b.Client)
	for _, stay := range b.stays {
		emitSlot(slots, out, &b.Week, key, stay, b.Settings.VisitGap, lane)
	}
}

// visitFinder follows slots in key order. A visitor is whatever a key holds before its slot.
type visitFinder[Visitor comparable] struct {
	gap     int64
	visitor Visitor
	last    int64
	started bool
}

// starts reports whether a visit of this week starts with the slot.
func (f *visitFinder[Visitor]) starts(visitor Visitor, slot span) bool {
	return !f.continues(visitor, slot) && slot.First >= 0
}

// continues moves on to the slot, and reports whether it belongs to the same visit as the slot before.
func (f *visitFinder[Visitor]) continues(visitor Visitor, slot span) bool {
	continues := f.started && slot.First-f.last <= f.gap && visitor == f.visitor
	if !continues || slot.Last > f.last { // a stay of the slot before may end later
		f.last = slot.Last
	}
	f.visitor, f.started = visitor, true
	return continues
}
