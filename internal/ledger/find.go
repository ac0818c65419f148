package ledger

import (
	"bytes"
	"context"
	"slices"
)

// Offer is a file to be looked up.
type Offer struct {
	Print
	// FirstLine is the whole content, if that holds no newline.
	FirstLine []byte
}

// lineMarks are the offer's marks, with those that it would have if its only line were terminated.
func (o *Offer) lineMarks() Marks {
	if o.FirstLine == nil {
		return o.Marks
	}
	return HeadMarks(slices.Concat(o.FirstLine, []byte("\n")))
}

// Examiner answers what an offer's print does not tell.
type Examiner interface {
	// MayBe reports whether the offer could be an entry's log, if their content agrees.
	MayBe(*Entry) bool
	// TailAt returns the Tail that the content had at a smaller size.
	TailAt(size int64) (uint64, error)
	// Departs reports whether the content is known not to be the start of a longer entry's log.
	Departs(*Entry) (bool, error)
}

// Load reads the entries that Archive, Rivals and Find need for some fingerprints and offers.
func (l *Ledger) Load(ctx context.Context, fingerprints []uint64, offers []*Offer) error {
	if l.head.Slots == 0 {
		return nil
	}
	keys := slices.Clone(fingerprints)
	for _, offer := range offers {
		keys = append(keys, searchKeys(offer.lineMarks())...)
	}
	pages, err := l.pagesWith(ctx, keys)
	if err != nil || len(pages) == 0 {
		return err
	}
	fingerprints = slices.Sorted(slices.Values(fingerprints))
	isOffered := func(fingerprint uint64) bool { return holds(fingerprints, fingerprint) }
	var offered Index[*Offer]
	for _, offer := range offers {
		offered.Add(offer, offer.lineMarks())
	}
	for _, page := range pages {
		entries, err := l.readPage(ctx, page)
		if err != nil {
			return err
		}
		for i, entry := range entries {
			slot := page*pageSlots + i
			if entry.ID == 0 || l.held[slot] != nil {
				continue
			}
			if slices.ContainsFunc(entry.Archives, isOffered) || len(offered.Agreeing(entry.Marks, (*Offer).lineMarks)) > 0 {
				l.hold(slot, entry)
			}
		}
	}
	return nil
}

// EndSearch frees what Archive, Rivals and Find need, which a run no longer does once it has a plan.
func (l *Ledger) EndSearch() { l.index, l.archives = Index[*Entry]{}, map[uint64][]*Entry{} }

// Archive returns the entries that cover the compressed file with a fingerprint: one for each site that it was read under.
func (l *Ledger) Archive(fingerprint uint64) []*Entry {
	return slices.DeleteFunc(slices.Clone(l.archives[fingerprint]), func(e *Entry) bool { return e.Rewound || e.ID == 0 })
}

// Rivals returns the entries that a log with these first marks could be.
func (l *Ledger) Rivals(marks Marks) []*Entry {
	return l.index.Agreeing(marks, func(e *Entry) Marks { return e.Marks })
}

// Find returns the entry of the log that an offer is, or nil. The offer may be longer than the entry,
// which is checked at the entry's end, or shorter, which is checked as far as its last mark
// and then by Departs.
func (l *Ledger) Find(offer *Offer, examiner Examiner) (*Entry, error) {
	var continued *Entry
	var covering []*Entry
	for _, entry := range l.Rivals(offer.Marks) {
		switch {
		case entry.ID == 0 || !examiner.MayBe(entry):
		case entry.Size > offer.Size:
			if offer.FirstLine == nil || bytes.HasPrefix(entry.Marks, offer.lineMarks()) {
				covering = append(covering, entry)
			}
		case entry.Size == offer.Size:
			if entry.Tail == offer.Tail {
				return entry, nil
			}
		case continued == nil || entry.Size > continued.Size:
			tail, err := examiner.TailAt(entry.Size)
			if err != nil {
				return nil, err
			}
			if tail == entry.Tail {
				continued = entry
			}
		}
	}
	if continued != nil {
		return continued, nil
	}
	for _, entry := range covering {
		departs, err := examiner.Departs(entry)
		if err != nil || !departs {
			return entry, err
		}
	}
	return nil, nil
}
