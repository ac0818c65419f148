package jobs

// totaller is the memory in which a segment's requests are added up for the functions of [totalling].
type totaller struct {
	visitor, agent, origin Burst
	quarters               []Totals // of the segment
	byAgent                []Totals
	agents                 []int32 // those that byAgent has in use
	times                  []int64
	places                 []int
}

func (m *SegmentMapper) mapTotals() {
	s, t := &m.segment, &m.totaller
	t.byAgent = sized(t.byAgent, s.Agents.Len())
	t.quarters = sized(t.quarters, int((s.offset+s.Last-s.First)/QuarterHour-s.offset/QuarterHour)+1)
	clear(t.byAgent)
	clear(t.quarters)
	t.visitor.empty()
	t.origin.empty()
	for origin, visitors := range s.visitorsByOrigin {
		t.visitor.Origin, t.agent.Origin, t.origin.Origin, t.times = origin, origin, origin, t.times[:0]
		for _, visitor := range visitors {
			t.addVisitor(s, visitor)
			t.visitor.mapBy(origin.maps.visitors, m.out)
			t.visitor.empty()
		}
		for _, agent := range t.agents {
			t.agent.Agent, t.agent.Requests, t.agent.bytes = s.Agents.At(agent), t.byAgent[agent].Requests, t.byAgent[agent].Bytes
			t.agent.mapBy(origin.maps.agents, m.out)
			t.byAgent[agent] = Totals{}
		}
		t.agents = t.agents[:0]
		if t.origin.Requests > 0 {
			t.completeOrigin(s)
			t.origin.mapBy(origin.maps.origins, m.out)
			m.days.add(&t.origin)
			t.origin.empty()
		}
	}
}

// addVisitor makes t.visitor of a visitor's rows, and adds them to the totals of its agent and Origin.
func (t *totaller) addVisitor(s *segment, visitor int32) {
	b, v := &t.visitor, &s.Visitors[visitor]
	b.Client, b.Agent, b.Visitors = s.labels.Client(s.Segment, int(visitor)), s.Agents.At(v.Agent), s.firstOfDay(visitor)
	seconds := s.Second[v.Start:v.End]
	statuses, sizes := s.Status[v.Start:v.End][:len(seconds)], s.Bytes[v.Start:v.End][:len(seconds)]
	first, last, bytes, intoQuarter := seconds[0], seconds[0], int64(0), uint32(s.offset%QuarterHour)
	for i, second := range seconds {
		own := Totals{1, sizes[i]}
		first, last, bytes = min(first, second), max(last, second), bytes+own.Bytes
		b.addStatus(int(statuses[i]), own)
		t.quarters[(uint32(second)+intoQuarter)/QuarterHour].Add(&own)
	}
	b.Seen, b.bytes = Seen{int64(len(seconds)), s.offset + int64(first), s.offset + int64(last)}, bytes

	switch gap := b.Settings.VisitGap; {
	case b.Crawler != nil:
		for i, second := range seconds {
			t.times = append(t.times, s.offset+int64(second))
			if statuses[i] < 400 && s.isGet[s.Method[int(v.Start)+i]] != 0 {
				b.stay(s.offset+int64(second), gap)
			}
		}
	case b.Last-b.First <= gap:
		b.stays = append(b.stays, span{b.First, b.Last})
	default:
		for _, second := range seconds {
			b.stay(s.offset+int64(second), gap)
		}
	}

	if t.byAgent[v.Agent].Requests == 0 {
		t.agents = append(t.agents, v.Agent)
	}
	t.byAgent[v.Agent].Add(&Totals{b.Requests, bytes})
	t.origin.Add(&b.Seen)
	t.origin.bytes, t.origin.Visitors = t.origin.bytes+bytes, t.origin.Visitors+b.Visitors
	for status, totals := range b.ByStatus {
		t.origin.addStatus(status, totals)
	}
}

// stay adds a time to the last of the stays, or starts another.
func (b *Burst) stay(at, gap int64) {
	if n := len(b.stays); n > 0 && at >= b.stays[n-1].First-gap && at <= b.stays[n-1].Last+gap {
		b.stays[n-1].widen(&span{at, at})
	} else {
		b.stays = append(b.stays, span{at, at})
	}
}

// completeOrigin gives t.origin its quarters, and its Times in the order of those, in which they make the fewest keys.
func (t *totaller) completeOrigin(s *segment) {
	b := &t.origin
	b.firstQuarter = b.First / QuarterHour
	b.quarters = t.quarters[b.firstQuarter-s.offset/QuarterHour : b.Last/QuarterHour-s.offset/QuarterHour+1]
	b.Times, t.places = sized(b.Times, len(t.times)), t.places[:0]
	start := 0
	for _, quarter := range b.quarters {
		t.places, start = append(t.places, start), start+int(quarter.Requests)
	}
	for _, at := range t.times {
		place := &t.places[at/QuarterHour-b.firstQuarter]
		b.Times[*place] = at
		*place++
	}
}
