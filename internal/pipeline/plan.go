package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/internal/crawler"
	"logmill/internal/intake"
	"logmill/internal/ledger"
	"logmill/mapreduce"
)

// plan is which lines of which inputs are new. Making it moves the ledger on to where it will stand
// once they are counted.
type plan struct {
	ledger   *ledger.Ledger
	readings []*reading
	// known counts the inputs with nothing new, and copies names those of them that are another file's log.
	known    int
	copies   []Copy
	skipped  []hdfsio.Skipped
	failures []*intake.Failure
	// dropped is the provisional output of logs that have grown since.
	dropped mapreduce.Recording
}

// failedBy returns the names of the inputs that failed for a cause.
func (p *plan) failedBy(cause error) (names []string) {
	for _, failure := range p.failures {
		if errors.Is(failure, cause) {
			names = append(names, failure.Name)
		}
	}
	return names
}

// reading is a log with new lines.
type reading struct {
	*probe
	entry *ledger.Entry

	// What mapping found.
	tail    *mapreduce.Block
	lines   Lines
	reasons []Count[string]
	samples []sample
}

// inTail reports whether an offset is that of the unterminated last line.
func (r *reading) inTail(offset int64) bool { return r.tail != nil && offset == r.tail.Offset }

// planner holds what making a plan needs.
type planner struct {
	*run
	plan
	reads map[*ledger.Entry]*reading
	// probed are the inputs that are logs, apart from the stamped ones, which are not opened without need.
	probed, stamped []*probe
}

func (r *run) makePlan(ctx context.Context) (*plan, error) {
	if len(r.settings.Catalogue) == 0 {
		crawler.Preload()
	}
	known, err := ledger.Decode(r.ledgerData)
	if err != nil {
		return nil, err
	}
	listing, err := r.lister.List(ctx)
	if err != nil {
		return nil, err
	}
	p := &planner{run: r, plan: plan{ledger: known, skipped: listing.Skipped, failures: listing.Failures}, reads: map[*ledger.Entry]*reading{}}
	probes := p.unstamped(listing.Inputs)
	probes = p.each(ctx, probes, func(x *probe) error { return x.inspect(ctx, r.settings, known) })
	probes = p.unpackRivals(ctx, probes)

	// Shortest first, since a log that continues another is told more surely than one that another continues.
	slices.SortStableFunc(probes, func(a, b *probe) int { return cmp.Compare(a.offer.Size, b.offer.Size) })
	p.probed = slices.Clip(probes)
	for _, x := range probes {
		if err := p.place(ctx, x); err != nil {
			p.fail(x, err)
		}
	}
	slices.SortFunc(p.readings, func(a, b *reading) int { return cmp.Compare(a.Name, b.Name) })
	return &p.plan, ctx.Err()
}

// unstamped returns probes for the inputs that the last run did not leave just as they are.
func (p *planner) unstamped(inputs []intake.Input) (probes []*probe) {
	stamps := map[uint64]bool{}
	for _, s := range p.ledger.Stamps {
		stamps[s] = true
	}
	p.ledger.Stamps = nil
	for _, input := range inputs {
		switch s := stamp(input, p.started); {
		case p.leftOut[input.Name] != nil:
		case p.growing[input.Name]:
			p.skipped = append(p.skipped, hdfsio.Skipped{Path: input.Name, Reason: intake.ErrGrowing.Error()})
		case stamps[s]:
			p.known++
			p.ledger.Stamps = append(p.ledger.Stamps, s)
			p.stamped = append(p.stamped, &probe{Input: input, store: p.Store})
		default:
			probes = append(probes, &probe{Input: input, store: p.Store})
		}
	}
	return probes
}

// each calls step on the probes in parallel, and returns those that are still logs.
func (p *planner) each(ctx context.Context, probes []*probe, step func(*probe) error) []*probe {
	limit := p.Workers
	next := make(chan *probe, len(probes))
	for _, x := range probes {
		next <- x
		limit = max(limit, x.callsAtOnce())
	}
	close(next)
	var steps errgroup.Group
	for range limit {
		steps.Go(func() error {
			for x := range next {
				if x.err = ctx.Err(); x.err == nil {
					x.err = step(x)
				}
			}
			return nil
		})
	}
	_ = steps.Wait()
	return slices.DeleteFunc(probes, func(x *probe) bool {
		if x.err != nil {
			p.fail(x, x.err)
		}
		return x.err != nil
	})
}

// fail decides whether an input that gave an error matters.
func (p *planner) fail(x *probe, err error) {
	failure, ok := errors.AsType[*intake.Failure](err)
	if !ok {
		failure = &intake.Failure{Name: x.Name, Err: err}
	}
	switch {
	case errors.Is(err, accesslog.ErrNoRequests):
		p.known++
	case errors.Is(err, accesslog.ErrNotAccessLog) && !x.Named:
		p.skipped = append(p.skipped, hdfsio.Skipped{Path: x.Name, Reason: failure.Err.Error()})
	case x.scrap && (!x.Named || x.offer.FirstLine != nil && len(p.ledger.Entries) > 0):
		p.known++
		p.skipped = append(p.skipped, hdfsio.Skipped{Path: x.Name, Reason: "it has too little to tell its format so far"})
	default:
		p.failures = append(p.failures, failure)
	}
}

// unpackRivals reads through the archives that start like a known log or another input. The rest are new
// whatever they hold, and get their prints as they are mapped.
func (p *planner) unpackRivals(ctx context.Context, probes []*probe) []*probe {
	var offered ledger.Index[*probe]
	if !slices.ContainsFunc(probes, func(x *probe) bool { return x.known == nil && !x.whole }) {
		return probes
	}
	for _, x := range probes {
		if x.known == nil {
			offered.Add(x, x.offer.Marks)
		}
	}
	sizes := map[*probe][]int64{}
	for _, x := range probes {
		if x.known != nil || x.whole {
			continue
		}
		for _, entry := range p.ledger.Rivals(x.offer.Marks) {
			sizes[x] = append(sizes[x], entry.Size)
		}
		for _, other := range offered.Agreeing(x.offer.Marks, func(other *probe) ledger.Marks { return other.offer.Marks }) {
			if other != x {
				sizes[x] = append(sizes[x], other.offer.Size)
			}
		}
	}
	return p.each(ctx, probes, func(x *probe) error {
		if sizes[x] == nil {
			return nil
		}
		return x.unpack(ctx, sizes[x])
	})
}

// place finds an input's log in the ledger, or enters it.
func (p *planner) place(ctx context.Context, x *probe) (err error) {
	entry := x.known
	if entry == nil && x.whole {
		x.offer.Departs = func(longer *ledger.Entry) (bool, error) { return p.departs(ctx, x, longer) }
		if entry, err = p.ledger.Find(x.offer); err != nil {
			return err
		}
	}
	if entry != nil && entry.Size >= x.offer.Size {
		p.noteKnown(Copy{x.Name, entry.Name, p.reads[entry] == nil})
	} else {
		entry = p.read(x, entry)
	}
	if x.known == nil && x.log.Codec != hdfsio.Plain && !x.Pipe {
		entry.Archives = append(entry.Archives, x.log.Fingerprint)
	}
	if s := stamp(x.Input, p.started); s != 0 && x.log.Hole+x.log.Bytes == x.Size {
		p.ledger.Stamps = append(p.ledger.Stamps, s)
	}
	return nil
}

// departs compares the end of x with the same place in a longer log, if any input still holds that log.
// The ledger's marks alone would miss a difference that comes after the last of them.
func (p *planner) departs(ctx context.Context, x *probe, longer *ledger.Entry) (bool, error) {
	p.probed = append(p.probed, p.each(ctx, p.stamped, func(other *probe) error {
		if other.inspect(ctx, p.settings, p.ledger) != nil { // it has nothing new, so this is no reason to fail
			other.whole = false
		}
		return nil
	})...)
	p.stamped = nil
	for _, other := range p.probed {
		if other.known != longer && (!other.whole || other.offer.Size < longer.Size || !other.offer.Marks.Agree(longer.Marks)) {
			continue
		}
		tail, err := other.tailAt(ctx, longer.Size)
		if err != nil {
			return false, err
		}
		if tail == longer.Tail {
			tail, err = other.tailAt(ctx, x.offer.Size)
			return tail != x.offer.Tail, err
		}
	}
	return false, nil
}

// read has the run take a log's new lines from x. The entry is nil for a new log.
func (p *planner) read(x *probe, entry *ledger.Entry) *ledger.Entry {
	if entry == nil {
		entry = p.ledger.Add()
	}
	if earlier := p.reads[entry]; earlier != nil {
		p.noteKnown(Copy{File: earlier.Name, Of: x.Name})
		earlier.probe = x
	} else {
		p.reads[entry] = &reading{probe: x, entry: entry}
		p.readings = append(p.readings, p.reads[entry])
	}
	p.dropped, entry.Provisional = append(p.dropped, entry.Provisional...), nil
	if entry.Name = x.Name; x.whole {
		p.ledger.Extend(entry, x.offer.Print)
	}
	return entry
}

func (p *planner) noteKnown(c Copy) {
	p.known++
	if c.File != c.Of {
		p.copies = append(p.copies, c)
	}
}
