package label

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/judge"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/rules"
)

// maxAtOnce is how many visitors of one address are judged together. Only a proxy has more.
const maxAtOnce = 4096

// day is the labelling of one day.
type day struct {
	*labeller
	date     civil.Date
	start    int64
	segments []*requests.Info
	sites    map[string]bool
	// names, if not nil, holds the only names that robots outside the catalogue keep.
	names    map[string]bool
	crawlers map[string]*crawler.Crawler

	verdicts   []verdict
	numbers    map[verdict]int32
	lastOfKind [8]int32
	// labelOf gives for each visitor of each segment its place in verdicts.
	labelOf [][]int32
	again   [][]bool // likewise, as in requests.Labels
}

// verdict is a label, with the crawler that it names.
type verdict struct {
	judge.Verdict
	site         string
	crawler      *crawler.Crawler
	verification crawler.Verification
}

func (l *labeller) newDay(date civil.Date) *day {
	d := &day{labeller: l, date: date, start: date.Start(l.rules.Jobs.Zone), segments: l.store.On(date),
		crawlers: map[string]*crawler.Crawler{}, numbers: map[verdict]int32{}}
	d.labelOf, d.again = make([][]int32, len(d.segments)), make([][]bool, len(d.segments))
	return d
}

func (d *day) makeRoom(segment, visitors int) {
	d.labelOf[segment], d.again[segment] = make([]int32, visitors), make([]bool, visitors)
}

// group is that of the day's pieces and names.
func (d *day) group() mapreduce.Group { return mapreduce.Group(d.date) }

// labelDay sorts the day's visitors through the engine, so that a day of any size fits the budget.
func (l *labeller) labelDay(ctx context.Context, work *requests.DayWork) (err error) {
	d := l.newDay(work.Date)
	if d.sites, err = d.findSites(ctx, work.Reader); err != nil {
		return err
	}
	if err := work.Gather(ctx, len(d.segments), d.observe); err != nil {
		return err
	}
	return d.label(ctx, work.Reader, work.Gathered)
}

// label takes what observing all the day's segments has emitted.
func (d *day) label(ctx context.Context, r *requests.Reader, shuffle *mapreduce.Shuffle) error {
	if err := selfNamed.Read(ctx, shuffle, d.group(), d.capNames); err != nil {
		return err
	}
	if err := d.judgeAll(ctx, shuffle); err != nil {
		return err
	}
	return d.stageLabels(ctx, r)
}

func (d *day) capNames(all iter.Seq2[*mapreduce.Fields, int64]) error {
	d.names = rules.BusiestNames(func(yield func(string, int64) bool) {
		for key, requests := range all {
			yield(key.Text(), requests)
		}
	})
	if d.names != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.TooManyNames++
	}
	return nil
}

func (d *day) crawlerNamed(name []byte) *crawler.Crawler {
	if len(name) == 0 {
		return nil
	}
	c := d.crawlers[string(name)]
	if c == nil {
		c = d.rules.Jobs.Catalogue.Lookup(string(name))
		if !c.Listed && d.names != nil && !d.names[c.Name] {
			return rules.OtherRobot
		}
		d.crawlers[c.Name] = c
	}
	return c
}

// address is the visitors of one site and client, and where their pieces lie.
type address struct {
	visitors []judge.Visitor
	pieces   []place
}

// place is a visitor of a segment, and the visitor of an address that it is a piece of.
type place struct{ segment, number, of int32 }

func (d *day) judgeAll(ctx context.Context, shuffle *mapreduce.Shuffle) error {
	judged, reused := d.judgeDays.Get().(*judge.Day)
	if !reused {
		judged = d.judge.NewDay(0)
	}
	defer d.judgeDays.Put(judged)
	judged.Reset(int32(d.date))
	if err := d.eachAddress(ctx, shuffle, func(a *address) { judged.Observe(a.visitors) }); err != nil {
		return err
	}
	var verdicts []judge.Verdict
	var numbers []int32
	return d.eachAddress(ctx, shuffle, func(a *address) {
		verdicts = slices.Grow(verdicts[:0], len(a.visitors))[:len(a.visitors)]
		judged.Judge(a.visitors, verdicts)
		numbers = numbers[:0]
		for i := range a.visitors {
			v := &a.visitors[i]
			numbers = append(numbers, d.number(verdict{verdicts[i], v.Site, v.Crawler, v.Verification}))
		}
		for i, p := range a.pieces {
			d.labelOf[p.segment][p.number], d.again[p.segment][p.number] = numbers[p.of], i > 0 && a.pieces[i-1].of == p.of
		}
	})
}

func (d *day) number(v verdict) int32 {
	last := &d.lastOfKind[int(v.Kind)%len(d.lastOfKind)] // spares most visitors the map
	if int(*last) < len(d.verdicts) && d.verdicts[*last] == v {
		return *last
	}
	number, known := d.numbers[v]
	if !known {
		v.site = strings.Clone(v.site)
		number, d.verdicts = int32(len(d.verdicts)), append(d.verdicts, v)
		d.numbers[v] = number
	}
	*last = number
	return number
}

func (d *day) eachAddress(ctx context.Context, shuffle *mapreduce.Shuffle, visit func(*address)) error {
	return pieces.Read(ctx, shuffle, d.group(), func(all iter.Seq2[*mapreduce.Fields, piece]) error {
		var a address
		for key, p := range all {
			site, client, rest := key.Text(), key.Text(), key.Rest()
			n := len(a.visitors)
			sameAddress := n > 0 && a.visitors[0].Client == client && a.visitors[0].Site == site
			where := binary.BigEndian.Uint64(rest[8:])
			if sameAddress && a.visitors[n-1].Agent.Hash == p.Agent.Hash {
				a.visitors[n-1].Merge(&p.Evidence)
			} else {
				if n > 0 && (!sameAddress || n == maxAtOnce) {
					visit(&a)
					a.visitors, a.pieces = a.visitors[:0], a.pieces[:0]
				}
				a.visitors = slices.Grow(a.visitors, 1)[:len(a.visitors)+1]
				v := &a.visitors[len(a.visitors)-1]
				v.Site, v.Client, v.Crawler, v.Verification = site, client, d.crawlerNamed(rest[16:]), crawler.Verification(where)
				v.Agent, v.Evidence = p.Agent, p.Evidence
			}
			a.pieces = append(a.pieces, place{int32(where >> 32), int32(uint32(where) >> 8), int32(len(a.visitors) - 1)})
		}
		if len(a.visitors) > 0 {
			visit(&a)
		}
		return ctx.Err()
	})
}
