package plan

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"logmill/internal/ledger"
)

// inspectAll gives each probe its format and offer, or its error, and loads the entries that they could be. It returns
// them with each archive's members in place of the archive.
func (d *draft) inspectAll(ctx context.Context, probes []*probe) (all []*probe, err error) {
	for len(probes) > 0 {
		if err := d.inspectRound(ctx, probes); err != nil {
			return nil, err
		}
		var members []*probe
		for _, x := range probes {
			if x.members != nil && x.err == nil {
				members = append(members, d.membersOf(x)...)
			} else {
				all = append(all, x)
			}
		}
		probes = members
	}
	var offers []*ledger.Offer
	for _, x := range all {
		x.err = cmp.Or(x.archive.refusal(), x.err)
		if x.err == nil && x.known == nil {
			offers = append(offers, &x.offer)
		}
	}
	return all, d.ledger.Load(ctx, nil, offers)
}

// inspectRound inspects the probes, apart from compressed files that the ledger knows by their fingerprints.
func (d *draft) inspectRound(ctx context.Context, probes []*probe) error {
	d.each(ctx, probes, func(x *probe) error { return d.open(ctx, x) })
	var fingerprints []uint64
	for _, x := range probes {
		if x.isPacked() {
			fingerprints = append(fingerprints, x.log.Fingerprint)
		}
	}
	if err := d.ledger.Load(ctx, fingerprints, nil); err != nil {
		return err
	}
	var waiting []*probe
	for _, x := range probes {
		if x.isPacked() {
			x.known = d.knownArchive(x)
		}
		if x.known != nil {
			x.err = nil
		} else if x.waiting {
			waiting = append(waiting, x)
		}
	}
	d.each(ctx, waiting, func(x *probe) error { return d.reopen(ctx, x) })
	return nil
}

// each calls step on the probes in parallel, and leaves its error in each.
func (d *draft) each(ctx context.Context, probes []*probe, step func(*probe) error) {
	limit := max(d.Workers, 1)
	next := make(chan *probe, len(probes))
	for _, x := range probes {
		next <- x
		limit = max(limit, x.callsAtOnce())
	}
	close(next)
	var steps errgroup.Group
	for range min(limit, len(probes)) {
		steps.Go(func() error {
			for x := range next {
				x.err = cmp.Or(ctx.Err(), x.archive.refusal())
				if x.err == nil {
					x.err = step(x)
					x.archive.refuseFor(x.err)
				}
			}
			return nil
		})
	}
	_ = steps.Wait()
}
