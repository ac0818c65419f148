package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"
)

// migrate takes in the one JSON file of format 1, a page at a time. Its stamps are left behind.
func (l *Ledger) migrate(ctx context.Context) error {
	file, err := l.base.Read(ctx, format1File)
	if err != nil {
		return err
	}
	defer file.Close()
	parseErr := l.takeEntries(json.NewDecoder(file))
	if _, err := io.Copy(io.Discard, file); err != nil { // which checks the checksum
		return err
	}
	if parseErr != nil {
		return fmt.Errorf("reading the ledger of %s: %w", l.base.Dir(), parseErr)
	}
	return nil
}

func (l *Ledger) takeEntries(decoder *json.Decoder) error {
	var token json.Token
	for range 3 { // the brace, "entries", and a bracket or null
		var err error
		token, err = decoder.Token()
		if err != nil {
			return err
		}
	}
	l.head.Provisional = map[int]Entry{}
	var page []Entry
	for token != nil && decoder.More() {
		var held heldEntry
		if err := decoder.Decode(&held.Entry); err != nil {
			return err
		}
		slot := l.head.Slots
		l.head.Slots++
		// The ID is worked out, so that it is the same however often the old file is opened.
		held.ID = max(xxh3.HashSeed(held.Marks, held.Tail+uint64(slot)), 1)
		held.FirstName, held.Unkept = held.Name, Position{held.Whole, held.Lines, held.Rejected}
		if len(held.Provisional) > 0 {
			l.head.Provisional[slot] = held.Entry
		}
		page = append(page, l.file(slot, &held))
		if len(page) == pageSlots || !decoder.More() {
			if err := l.shelf.put(slot/pageSlots, page); err != nil {
				return err
			}
			page = page[:0]
		}
	}
	return nil
}
