package label

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"logmill/internal/crawler"
	"logmill/internal/judge"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/rules"
	"logmill/jobs"
)

// pieces has a key for each visitor of each segment: its site, client, agent's hash, segment, number there, verification
// and crawler. In key order the pieces of a visitor meet, and then the visitors of an address.
var pieces = mapreduce.NewAggregate("label.pieces", func(_, _ *piece) {})

type piece struct {
	Agent    judge.Agent
	Evidence judge.Evidence
}

// selfNamed counts the requests of each robot that is not in the catalogue.
var selfNamed = mapreduce.NewAggregate("label.names", mapreduce.Sum)

// observer turns segments into pieces. It holds the traits of the current one's texts.
type observer struct {
	*rules.Identifier
	agents      []judge.Agent
	named       []*crawler.Crawler // by agent
	methods     []judge.Method
	agentTraits map[uint64]judge.Agent
	urls        []judge.URL
	referrers   []judge.Referrer
}

func traitsOf[Traits any](into []Traits, texts *requests.Dictionary, of func([]byte) Traits) []Traits {
	into = slices.Grow(into[:0], texts.Len())
	for i := range int32(texts.Len()) {
		into = append(into, of(texts.At(i)))
	}
	return into
}

// observe emits the pieces of one of the day's segments.
func (d *day) observe(ctx context.Context, r *requests.Reader, segment int, out *mapreduce.Emitter) error {
	o, reused := d.observers.Get().(*observer)
	if !reused {
		identifier, err := d.rules.NewIdentifier(d.store.Share() / 16)
		if err != nil {
			return err
		}
		o = &observer{Identifier: identifier, agentTraits: map[uint64]judge.Agent{}}
	}
	defer d.observers.Put(o)
	if err := cmp.Or(ctx.Err(), r.Read(ctx, d.folder, d.segments[segment], requests.AllColumns&^requests.Millis)); err != nil {
		return err
	}
	o.agents = traitsOf(o.agents, &r.Agents, func(agent []byte) judge.Agent { return o.traitsOfAgent(agent, d.judge) })
	o.named = traitsOf(o.named, &r.Agents, func(agent []byte) *crawler.Crawler { return o.Name(agent, nil) })
	o.methods, o.referrers = traitsOf(o.methods, &r.Methods, judge.MethodOf), traitsOf(o.referrers, &r.Referrers, d.judge.Referrer)
	o.urls = traitsOf(o.urls, &r.URLs, d.judge.URLs())
	d.makeRoom(segment, len(r.Visitors))
	d.emitPieces(&r.Segment, segment, o, out)
	d.tallyRows(&r.Segment)
	return nil
}

// traitsOfAgent remembers them by the hash that stands for an agent anyway.
func (o *observer) traitsOfAgent(agent []byte, rules *judge.Rules) judge.Agent {
	const remembered = 1 << 15
	hash := xxh3.Hash(agent)
	traits, known := o.agentTraits[hash]
	if !known {
		if len(o.agentTraits) == remembered {
			clear(o.agentTraits)
		}
		traits = rules.Agent(agent)
		o.agentTraits[hash] = traits
	}
	return traits
}

func (d *day) emitPieces(s *requests.Segment, segment int, o *observer, out *mapreduce.Emitter) {
	siteOfHost, siteOfSource := d.sitesOf(s)
	start := int32(s.First - d.start)
	var hit judge.Hit
	for i := range s.Visitors {
		v := &s.Visitors[i]
		p := piece{Agent: o.agents[v.Agent]}
		for row := v.Start; row < v.End; row++ {
			hit.Second, hit.Status, hit.Bytes, hit.Method = start+s.Second[row], int(s.Status[row]), s.Bytes[row], o.methods[s.Method[row]]
			hit.URL = o.urls[s.URL[row]]
			hit.Referrer = o.referrers[s.Referrer[row]]
			p.Evidence.Add(&hit)
		}
		var id rules.Identity
		o.IdentifyNamed(&id, s.Clients.At(v.Client), s.Forwards.At(v.Forwarded), o.named[v.Agent], d.date)
		var name string
		if id.Crawler != nil {
			name = id.Crawler.Name
			if !id.Crawler.Listed {
				selfNamed.Emit(out, d.group(), out.Key().String(name), int64(v.End-v.Start))
			}
		}
		key := out.Key().String(cmp.Or(siteOfHost[v.Host], siteOfSource[v.Source])).Text(id.Client)
		key = binary.BigEndian.AppendUint64(key, uint64(p.Agent.Hash))
		key = binary.BigEndian.AppendUint64(key, uint64(segment)<<32|uint64(i)<<8|uint64(id.Verification))
		pieces.Emit(out, d.group(), append(key, name...), p)
	}
}

// tallyRows counts the times and statuses of the rows that this run added.
func (d *day) tallyRows(s *requests.Segment) {
	t := rules.NewTally()
	var statuses [1 << 10]int64
	added, first, last := d.addedSources(s), int32(math.MaxInt32), int32(0)
	for i := range s.Visitors {
		v := &s.Visitors[i]
		if !added[v.Source] {
			continue
		}
		for row := v.Start; row < v.End; row++ {
			first, last = min(first, s.Second[row]), max(last, s.Second[row])
			statuses[uint(s.Status[row])%uint(len(statuses))]++
		}
		t.Span = jobs.Seen{Requests: t.Span.Requests + int64(v.End-v.Start), First: s.First + int64(first), Last: s.First + int64(last)}
	}
	for status, n := range statuses {
		if n > 0 {
			t.Statuses[status] = n
		}
	}
	d.addTally(t)
}

// addedSources tells for each of a segment's sources whether this run brought it.
func (d *day) addedSources(s *requests.Segment) (added []bool) {
	for _, source := range s.Sources {
		added = append(added, source.AddedBy(d.store.Tx.Number()))
	}
	return added
}

func (l *labeller) addTally(t *rules.Tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Add(t)
}
