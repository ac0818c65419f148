package plan

import (
	"context"
	"slices"

	"logmill/internal/ledger"
)

// unpackRivals reads through the compressed files that start like a known log or another input. The rest are new
// whatever they hold, and get their prints as they are mapped.
func (d *draft) unpackRivals(ctx context.Context, probes []*probe) []*probe {
	if !slices.ContainsFunc(probes, func(x *probe) bool { return x.known == nil && !x.whole }) {
		return probes
	}
	var offered ledger.Index[*probe]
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
		for _, entry := range d.ledger.Rivals(x.offer.Marks) {
			sizes[x] = append(sizes[x], entry.Size)
		}
		for _, other := range offered.Agreeing(x.offer.Marks, func(other *probe) ledger.Marks { return other.offer.Marks }) {
			if other != x {
				sizes[x] = append(sizes[x], other.offer.Size)
			}
		}
	}
	d.each(ctx, probes, func(x *probe) error {
		if sizes[x] == nil {
			return nil
		}
		return x.unpack(ctx, d.Store, sizes[x])
	})
	return d.sound(probes)
}

// place finds an input's log in the ledger, or enters it.
func (d *draft) place(ctx context.Context, x *probe) (err error) {
	entry := x.known
	if entry == nil && x.whole {
		entry, err = d.find(ctx, x)
		if err != nil {
			return err
		}
	}
	if entry != nil {
		d.takeSite(entry, x)
	}
	if entry != nil && (x.known != nil || entry.Covers(x.offer.Size)) {
		d.noteKnown(Copy{x.Name, entry.Name, d.reads[entry] == nil})
	} else {
		entry = d.read(x, entry)
	}
	if x.known == nil && x.isPacked() && !x.Pipe && !slices.Contains(entry.Archives, x.log.Fingerprint) {
		entry.Archives = append(entry.Archives, x.log.Fingerprint)
	}
	if x.archive != nil {
		x.archive.logs++
	} else if x.stamp != 0 && x.log.Hole+x.log.Bytes == x.Size {
		d.ledger.Stamp(x.stamp)
	}
	return nil
}

// find prefers an entry that has the input's site to one that would have to take it.
func (d *draft) find(ctx context.Context, x *probe) (*ledger.Entry, error) {
	e := examiner{ctx, d, x, d.hasSite}
	entry, err := d.ledger.Find(&x.offer, e)
	if entry != nil || err != nil {
		return entry, err
	}
	e.suits = func(entry *ledger.Entry, x *probe) bool { return !d.hasSite(entry, x) && d.mayJoin(entry, x) }
	return d.ledger.Find(&x.offer, e)
}

// examiner answers the ledger's questions about one input.
type examiner struct {
	ctx   context.Context
	draft *draft
	x     *probe
	suits func(*ledger.Entry, *probe) bool
}

func (e examiner) MayBe(entry *ledger.Entry) bool { return e.suits(entry, e.x) }

func (e examiner) TailAt(size int64) (uint64, error) { return e.x.tailAt(e.ctx, e.draft.Store, size) }

// Departs compares the end of the input with the same place in a longer log, if any input still holds that log.
// The ledger's marks alone would miss a difference that comes after the last of them.
func (e examiner) Departs(longer *ledger.Entry) (bool, error) {
	d := e.draft
	if err := d.probeStamped(e.ctx); err != nil {
		return false, err
	}
	for _, other := range d.probed {
		if other.known != longer && (!other.whole || other.offer.Size < longer.Size || !other.offer.Marks.Agree(longer.Marks)) {
			continue
		}
		tail, err := other.tailAt(e.ctx, d.Store, longer.Size)
		if err != nil {
			return false, err
		}
		if tail == longer.Tail {
			tail, err = other.tailAt(e.ctx, d.Store, e.x.offer.Size)
			return tail != e.x.offer.Tail, err
		}
	}
	return false, nil
}

// probeStamped looks into the stamped inputs after all. They have nothing new, so one that fails is passed over.
func (d *draft) probeStamped(ctx context.Context) error {
	var probes []*probe
	for _, input := range d.stamped {
		probes = append(probes, &probe{Input: input, site: d.Site})
	}
	d.stamped = nil
	archives := d.archives
	probes, err := d.inspectAll(ctx, probes)
	d.archives = archives
	d.probed = append(d.probed, slices.DeleteFunc(probes, func(x *probe) bool { return x.err != nil })...)
	return err
}

// read has the run take a log's new lines from x. The entry is nil for a new log.
func (d *draft) read(x *probe, entry *ledger.Entry) *ledger.Entry {
	if entry == nil {
		entry = d.ledger.Add()
		entry.FirstName, entry.Site, entry.RuledSite = x.Name, x.site, d.ruledSite(x.Name)
	}
	if earlier := d.reads[entry]; earlier != nil {
		d.noteKnown(Copy{File: earlier.Log.Name, Of: x.Name})
		earlier.Log, earlier.Path = x.log, x.Path
	} else {
		d.reads[entry] = &Reading{Log: x.log, Path: x.Path, Entry: entry}
		d.Readings = append(d.Readings, d.reads[entry])
	}
	d.Dropped = append(d.Dropped, entry.Provisional...)
	entry.Name, entry.Place, entry.Provisional, entry.Rewound = x.Name, x.location(), nil, false
	x.log.Printed = x.whole
	if x.whole {
		d.ledger.Extend(entry, x.offer.Print)
	}
	return entry
}

func (d *draft) noteKnown(c Copy) {
	d.Known++
	if c.File != c.Of {
		d.Copies = append(d.Copies, c)
	}
}
