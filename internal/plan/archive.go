package plan

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/hdfsio/codec"
	"logmill/internal/intake"
)

// archive is an input that is a zip or tar, and what has come of the members in it at any depth.
type archive struct {
	*probe
	seen int
	// logs counts the members that are logs, even empty or broken ones.
	logs    int
	skipped []hdfsio.Skipped
	// unsettled is set if a member must be tried again by the next run.
	unsettled bool
	// pastLimit ends all work on the archive, and is its one failure.
	pastLimit atomic.Pointer[error]
}

// refusal returns the error of an archive that is past a limit. The archive may be nil.
func (a *archive) refusal() error {
	if a == nil || a.pastLimit.Load() == nil {
		return nil
	}
	return *a.pastLimit.Load()
}

// refuseFor takes note of a member's error if it is about a limit. The archive may be nil.
func (a *archive) refuseFor(err error) {
	if a != nil && errors.Is(err, codec.ErrLimit) {
		a.pastLimit.CompareAndSwap(nil, &err)
	}
}

// membersOf returns probes for the members of x.
func (d *draft) membersOf(x *probe) (probes []*probe) {
	a := x.archive
	if a == nil {
		a = &archive{probe: x}
		d.archives = append(d.archives, a)
	}
	a.seen += len(x.members.Inputs)
	if a.seen > intake.MaxMembers {
		a.refuseFor(intake.ErrTooMany)
		return nil
	}
	a.skipped = append(a.skipped, x.members.Skipped...)
	add := func(input *intake.Input, err error) {
		if d.LeftOut[input.Name] != nil {
			a.logs, a.unsettled = a.logs+1, true
			return
		}
		probes = append(probes, &probe{Input: input, site: d.offeredSite(x), archive: a, refused: err})
	}
	for i := range x.members.Inputs {
		add(&x.members.Inputs[i], nil)
	}
	for _, failure := range x.members.Failures {
		add(&intake.Input{Name: failure.Name}, failure)
	}
	return probes
}

// takeFailure accounts for a member's failure. It returns false if the caller must still treat that as any input's.
func (a *archive) takeFailure(x *probe, failure *intake.Failure) bool {
	switch {
	case a.refusal() != nil:
		return true
	case errors.Is(failure, accesslog.ErrNoRequests):
	case errors.Is(failure, accesslog.ErrNotAccessLog) || x.scrap:
		a.skipped = append(a.skipped, hdfsio.Skipped{Path: x.Name, Reason: failure.Err.Error()})
		return true
	default:
		a.unsettled = true
	}
	a.logs++
	return false
}

// closeArchives reports on each archive as a whole, and stamps those that need not be opened again.
func (d *draft) closeArchives() {
	for _, a := range d.archives {
		switch {
		case a.refusal() != nil:
			d.Failures = append(d.Failures, &intake.Failure{Name: a.Name, Err: a.refusal()})
		case a.logs == 0 && len(a.skipped) == 0:
			d.fail(a.probe, fmt.Errorf("%w: the archive holds no files", accesslog.ErrNotAccessLog))
		case a.logs == 0:
			d.fail(a.probe, fmt.Errorf("%w: the archive holds only other files, such as %s (%s)", accesslog.ErrNotAccessLog, a.skipped[0].Path, a.skipped[0].Reason))
		default:
			d.Skipped = append(d.Skipped, a.skipped...)
			if a.stamp != 0 && !a.unsettled && a.log.Bytes == a.Size {
				d.ledger.Stamp(a.stamp ^ d.archiveSalt())
			}
		}
	}
}

// archiveSalt goes into an archive's stamp, since these settings decide which members are read and for which site.
func (d *draft) archiveSalt() uint64 {
	return xxh3.Hash(fmt.Appendf(nil, "%v %q %q", d.Format, d.Lister.Exclude, d.Sites))
}
