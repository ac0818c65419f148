// Package ledger remembers how far each log has been counted. It knows a log by its content, so renaming,
// compressing or copying one never makes its lines count again.
//
// Each entry has a numbered slot for life, and the slots lie in pages. A directory says which pages hold an entry with
// a given start. So a run reads and writes only the pages that its inputs touch, however many logs came before.
package ledger

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"logmill/internal/dataset"
)

// Ledger is every log that an output folder has seen. Changes to the entries that it gives out are saved by Stage.
// It is not safe for concurrent changes.
type Ledger struct {
	base *dataset.Snapshot // nil if there is none
	head head

	// held are the entries that have been loaded, by slot. The index and the archives cover only those.
	held     map[int]*heldEntry
	index    Index[*Entry]
	archives map[uint64][]*Entry

	// shelf holds the pages that have been rewritten and not yet staged.
	shelf shelf
	// unfiled are the postings that the stored directory lacks.
	unfiled []posting
	stamps  stamps
}

// head is the part of a ledger that every run reads.
type head struct {
	Slots   int
	Dropped int // how many of the slots are empty
	// Directory is its sections, oldest first.
	Directory []section
	// Provisional repeats the entries that have provisional records, by slot.
	Provisional map[int]Entry
}

type heldEntry struct {
	Entry
	// stored is the entry as its page has it. It is nil for a new entry.
	stored *Entry
}

func (h *heldEntry) changed() bool { return !reflect.DeepEqual(&h.Entry, h.stored) }

// Open reads the head of a folder's ledger. A nil snapshot gives an empty ledger.
func Open(ctx context.Context, base *dataset.Snapshot) (*Ledger, error) {
	l := &Ledger{base: base, held: map[int]*heldEntry{}, archives: map[uint64][]*Entry{}}
	var err error
	switch {
	case l.has(headFile):
		err = l.readFile(ctx, headFile, &l.head)
	case l.has(format1File):
		err = l.migrate(ctx)
	}
	for _, slot := range slices.Sorted(maps.Keys(l.head.Provisional)) {
		l.hold(slot, l.head.Provisional[slot])
	}
	return l, err
}

func (l *Ledger) has(name string) bool { return l.base != nil && l.base.Has(name) }

// snapshotOf copies an entry deeply enough to show what callers change in it.
func snapshotOf(entry Entry) *Entry {
	entry.Provisional, entry.Archives = slices.Clone(entry.Provisional), slices.Clone(entry.Archives)
	return &entry
}

func (l *Ledger) hold(slot int, entry Entry) {
	held := &heldEntry{entry, snapshotOf(entry)}
	l.held[slot] = held
	l.index.Add(&held.Entry, entry.Marks)
	for _, fingerprint := range entry.Archives {
		l.archives[fingerprint] = append(l.archives[fingerprint], &held.Entry)
	}
}

// Len returns how many logs the ledger knows.
func (l *Ledger) Len() int { return l.head.Slots - l.head.Dropped }

// Add enters a log that has not been seen.
func (l *Ledger) Add() *Entry {
	held := &heldEntry{Entry: Entry{ID: newID()}}
	l.held[l.head.Slots] = held
	l.head.Slots++
	return &held.Entry
}

// Extend gives an entry the print of its log as it is now.
func (l *Ledger) Extend(entry *Entry, now Print) {
	entry.Print = now
	l.index.Add(entry, now.Marks)
}

// Provisional returns the entries that have provisional records.
func (l *Ledger) Provisional() (entries []*Entry) {
	for _, slot := range slices.Sorted(maps.Keys(l.held)) {
		if entry := &l.held[slot].Entry; len(entry.Provisional) > 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Edit shows every entry to visit, which may change it, and drops those that it does not keep. It holds one page at
// a time, so visit must not hold on to an entry. The next run looks into every input again.
func (l *Ledger) Edit(ctx context.Context, visit func(*Entry) (keep bool)) error {
	l.ForgetStamps()
	for page := 0; page*pageSlots < l.head.Slots; page++ {
		entries, err := l.readPage(ctx, page)
		if err != nil {
			return err
		}
		rewrite := false
		for i, stored := range entries {
			slot := page*pageSlots + i
			held := l.held[slot]
			if held == nil {
				held = &heldEntry{stored, snapshotOf(stored)}
			}
			if held.ID == 0 {
				continue
			}
			if !visit(&held.Entry) {
				held.Entry = Entry{}
				l.head.Dropped++
			}
			if held.changed() {
				entries[i], rewrite = l.file(slot, held), true
			}
			if len(held.Provisional) > 0 {
				l.held[slot] = held
			}
		}
		if rewrite {
			if err := l.shelf.put(page, entries); err != nil {
				return err
			}
		}
	}
	return nil
}

// file returns a changed entry for its page, and notes what the directory must learn of it.
func (l *Ledger) file(slot int, held *heldEntry) Entry {
	var known []uint64
	if held.stored != nil {
		known = keysOf(held.stored)
		if held.Rewound && held.ID != held.stored.ID {
			l.ForgetStamps()
		}
	}
	for _, key := range keysOf(&held.Entry) {
		if !slices.Contains(known, key) {
			l.unfiled = append(l.unfiled, postingOf(key, slot/pageSlots))
		}
	}
	held.stored = snapshotOf(held.Entry)
	return held.Entry
}

func keysOf(entry *Entry) []uint64 {
	if entry.ID == 0 {
		return nil
	}
	return append(filingKeys(entry.Marks), entry.Archives...)
}

// Stage writes what has changed. The ledger must not be used afterwards.
func (l *Ledger) Stage(ctx context.Context, tx *dataset.Tx) error {
	defer l.shelf.close()
	changed := map[int][]int{} // the slots, by page
	for page := range l.shelf.pages {
		changed[page] = nil
	}
	l.head.Provisional = map[int]Entry{}
	for slot, held := range l.held {
		if held.changed() {
			changed[slot/pageSlots] = append(changed[slot/pageSlots], slot)
		}
		if len(held.Provisional) > 0 {
			l.head.Provisional[slot] = held.Entry
		}
	}
	for page, slots := range changed {
		entries, err := l.readPage(ctx, page)
		if err != nil {
			return err
		}
		for _, slot := range slots {
			entries[slot%pageSlots] = l.file(slot, l.held[slot])
		}
		if err := stageFile(ctx, tx, pageFile(page), entries); err != nil {
			return err
		}
	}
	if err := l.stageDirectory(ctx, tx); err != nil {
		return err
	}
	if err := l.stageStamps(ctx, tx); err != nil {
		return err
	}
	tx.Remove(format1File)
	if len(changed) == 0 && l.has(headFile) {
		return nil
	}
	return stageFile(ctx, tx, headFile, l.head)
}
