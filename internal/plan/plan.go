// Package plan works out which lines of which inputs a ledger has not seen.
package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/internal/intake"
	"logmill/internal/ledger"
	"logmill/internal/mapreduce"
)

// Planner makes plans for one command.
type Planner struct {
	Store   hdfsio.Store
	Lister  *intake.Lister
	Workers int
	Started time.Time
	Format  accesslog.Options
	// Site is that of the logs that match none of Sites.
	Site  string
	Sites []intake.SiteRule
	// SiteIsKept is set if Site is the folder's, and was not given to this command. It then says nothing of a known log.
	SiteIsKept bool
	// LeftOut and Growing name the inputs that an earlier attempt found unusable, or still being written.
	LeftOut map[string]*intake.Failure
	Growing map[string]bool
}

// Plan is which lines of which inputs are new.
type Plan struct {
	// Readings are in order of name.
	Readings []*Reading
	// Known counts the inputs with nothing new, and Copies names those of them that are another file's log.
	Known    int
	Copies   []Copy
	Skipped  []hdfsio.Skipped
	Failures []*intake.Failure
	// Dropped is the provisional output of logs that have grown since.
	Dropped mapreduce.Recording
	// Renamed gives the new Site of each entry, by ID, whose log was offered again under another.
	Renamed map[uint64]string
	// Readers are those of the least readable log, new or known.
	Readers hdfsio.Readers
}

// FailedBy returns the names of the inputs that failed for a cause.
func (p *Plan) FailedBy(cause error) (names []string) {
	for _, failure := range p.Failures {
		if errors.Is(failure, cause) {
			names = append(names, failure.Name)
		}
	}
	return names
}

// Reading is a log that has new lines from Entry.Whole on. The caller moves the entry's counts on as it reads them,
// and sets its Print if reading gives one.
type Reading struct {
	Log   *intake.Log
	Path  string
	Entry *ledger.Entry
}

// Copy is an input that holds the same log as another, or the start of it.
type Copy struct {
	File string `json:"file"`
	Of   string `json:"of"`
	// Earlier is set if Of is the name that an earlier run read the log under. It may be another log's by now.
	Earlier bool `json:"earlier,omitempty"`
}

func (c Copy) String() string {
	if c.Earlier {
		return c.File + " is the same log that was read earlier as " + c.Of + " and counts once"
	}
	return c.File + " is the same log as " + c.Of + " and counts once"
}

// draft is a plan in the making.
type draft struct {
	*Planner
	*Plan
	ledger *ledger.Ledger
	reads  map[*ledger.Entry]*Reading
	// probed are the inputs that are logs, apart from the stamped ones, which are not opened without need.
	probed   []*probe
	stamped  []*intake.Input
	archives []*archive
}

// Make lists the inputs and looks them up. It enters new logs in the ledger, so another attempt needs a fresh one.
func (p *Planner) Make(ctx context.Context, known *ledger.Ledger) (*Plan, error) {
	listing, err := p.Lister.List(ctx)
	if err != nil {
		return nil, err
	}
	d := &draft{Planner: p, Plan: &Plan{Skipped: listing.Skipped, Failures: listing.Failures}, ledger: known,
		reads: map[*ledger.Entry]*Reading{}}
	makeRoomFor(len(listing.Inputs), 0)
	probes, err := d.unstamped(ctx, listing.Inputs)
	if err != nil {
		return nil, err
	}
	makeRoomFor(len(listing.Inputs), len(probes))
	probes, err = d.inspectAll(ctx, probes)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(probes, d.mustSave) {
		p.Lister.Streams = false
		return p.Make(ctx, known)
	}
	probes = d.unpackRivals(ctx, d.sound(probes))

	// Shortest first, since a log that continues another is told more surely than one that another continues.
	slices.SortStableFunc(probes, func(a, b *probe) int { return cmp.Compare(a.offer.Size, b.offer.Size) })
	d.probed = slices.Clip(probes)
	for _, x := range probes {
		if err := d.place(ctx, x); err != nil {
			d.fail(x, err)
		}
		d.Readers = max(d.Readers, x.Readers)
	}
	d.closeArchives()
	known.EndSearch()
	for _, reading := range d.Readings {
		d.describe(reading)
	}
	if len(d.Renamed) > 0 { // a stamp under the former site would hide a change back
		known.ForgetStamps()
	}
	slices.SortFunc(d.Readings, func(a, b *Reading) int { return cmp.Compare(a.Log.Name, b.Log.Name) })
	return d.Plan, ctx.Err()
}

// mustSave reports whether an input is a stream whose start fails to show that it is a new log.
func (d *draft) mustSave(x *probe) bool {
	return x.IsStream() && (x.err != nil || len(d.ledger.Rivals(x.offer.Marks)) > 0)
}

// unstamped returns probes for the inputs that no earlier run left just as they are.
func (d *draft) unstamped(ctx context.Context, inputs []intake.Input) (probes []*probe, err error) {
	stamps, salt := make([]uint64, 2*len(inputs)), d.archiveSalt()
	for i := range inputs {
		stamps[2*i] = d.stamp(&inputs[i])
		stamps[2*i+1] = stamps[2*i] ^ salt
	}
	stamped, err := d.ledger.Stamped(ctx, stamps)
	for i := range inputs {
		switch input := &inputs[i]; {
		case d.LeftOut[input.Name] != nil:
		case d.Growing[input.Name]:
			d.skip(input.Name, intake.ErrGrowing.Error())
		case stamped(stamps[2*i]) || stamped(stamps[2*i+1]):
			d.Known++
			d.stamped, d.Readers = append(d.stamped, input), max(d.Readers, input.Readers)
		default:
			probes = append(probes, &probe{Input: input, stamp: stamps[2*i], site: d.Site})
		}
	}
	return probes, err
}

// sound returns the probes that have no error, and accounts for the rest.
func (d *draft) sound(probes []*probe) []*probe {
	return slices.DeleteFunc(probes, func(x *probe) bool {
		if x.err != nil {
			d.fail(x, x.err)
		}
		return x.err != nil
	})
}

// fail decides whether an input that gave an error matters.
func (d *draft) fail(x *probe, err error) {
	failure, ok := errors.AsType[*intake.Failure](err)
	if !ok {
		failure = &intake.Failure{Name: x.Name, Err: err}
	}
	if x.archive != nil && x.archive.takeFailure(x, failure) {
		return
	}
	switch {
	case errors.Is(err, accesslog.ErrNoRequests):
		d.Known++
	case errors.Is(err, accesslog.ErrNotAccessLog) && !x.Named:
		d.skip(x.Name, failure.Err.Error())
	case x.scrap && (!x.Named || x.offer.FirstLine != nil && d.ledger.Len() > 0):
		d.Known++
		d.skip(x.Name, "it has too little to tell its format so far")
	default:
		d.Failures = append(d.Failures, failure)
	}
}

func (d *draft) skip(name, reason string) {
	d.Skipped = append(d.Skipped, hdfsio.Skipped{Path: name, Reason: reason})
}
