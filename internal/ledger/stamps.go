package ledger

import (
	"context"
	"slices"

	"logmill/internal/dataset"
)

// olderStamps is how many stamps are kept of files that a run was not offered. A file without one is merely opened.
const olderStamps = 1 << 17

// A stamp hashes the path, size and time of a file that a run left with nothing to count.
type stamps struct {
	// current are those of this run's inputs.
	current []uint64
	// older are the other stored ones, latest first.
	older   []uint64
	changed bool // Stamp has added one
	void    bool // ForgetStamps has been called, so the stored ones must not be used
}

// Stamped returns a test for which of the stamps of a run's inputs are known. Call it once, before Stamp.
func (l *Ledger) Stamped(ctx context.Context, offered []uint64) (known func(uint64) bool, err error) {
	var data []byte
	if l.has(stampsFile) && !l.stamps.void {
		data, err = l.base.ReadAll(ctx, stampsFile)
		offered = sortedSet(slices.Clone(offered))
	}
	var current []uint64
	l.stamps.older = slices.DeleteFunc(appendNumbers(nil, data), func(stamp uint64) bool {
		isOffered := holds(offered, stamp)
		if isOffered {
			current = append(current, stamp)
		}
		return isOffered
	})
	current = slices.Clip(sortedSet(current))
	l.stamps.current = current
	return func(stamp uint64) bool { return holds(current, stamp) }, err
}

// Stamp notes a file that this run leaves with nothing to count.
func (l *Ledger) Stamp(stamp uint64) {
	l.stamps.current, l.stamps.changed = append(l.stamps.current, stamp), true
}

// ForgetStamps has the next run look into every input again.
func (l *Ledger) ForgetStamps() { l.stamps = stamps{void: true} }

func (l *Ledger) stageStamps(ctx context.Context, tx *dataset.Tx) error {
	s := &l.stamps
	if s.changed {
		return tx.WriteBytes(ctx, stampsFile, bytesOf(append(s.current, s.older[:min(len(s.older), olderStamps)]...)))
	}
	if s.void {
		tx.Remove(stampsFile)
	}
	return nil
}
