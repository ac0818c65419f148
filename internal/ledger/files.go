package ledger

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"

	"github.com/klauspost/compress/s2"

	"logmill/internal/dataset"
	"logmill/internal/tempfile"
)

const (
	// Prefix starts the names of all the ledger's files.
	Prefix      = dataset.Private + "ledger"
	headFile    = Prefix + ".head"
	stampsFile  = Prefix + ".stamps"
	format1File = Prefix + ".json"

	// pageSlots keeps a page quick to rewrite, and the manifest to a line for each few thousand logs.
	pageSlots = 4096
)

func pageFile(page int) string { return fmt.Sprintf("%s.page-%05d", Prefix, page) }

func encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return s2.Encode(nil, encoded.Bytes()), err
}

func decode(data []byte, value any) error {
	encoded, err := s2.Decode(nil, data)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(encoded)).Decode(value)
}

func stageFile(ctx context.Context, tx *dataset.Tx, name string, value any) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	return tx.WriteBytes(ctx, name, data)
}

func (l *Ledger) readFile(ctx context.Context, name string, value any) error {
	data, err := l.base.ReadAll(ctx, name)
	if err != nil {
		return err
	}
	if err := decode(data, value); err != nil {
		return fmt.Errorf("reading %s of %s: %w", name, l.base.Dir(), err)
	}
	return nil
}

// readPage returns an entry for each slot of a page. Slots that are empty, or new in this run, have the ID 0.
func (l *Ledger) readPage(ctx context.Context, page int) (entries []Entry, err error) {
	if _, shelved := l.shelf.pages[page]; shelved {
		entries, err = l.shelf.get(page)
	} else if l.has(pageFile(page)) {
		err = l.readFile(ctx, pageFile(page), &entries)
	}
	slots := min(l.head.Slots-page*pageSlots, pageSlots)
	return append(entries, make([]Entry, slots-len(entries))...), err
}

// shelf keeps pages in a temporary file, since an edit or a migration may rewrite them all.
type shelf struct {
	file  *tempfile.File
	size  int64
	pages map[int]extent
}

type extent struct{ offset, size int64 }

func (s *shelf) put(page int, entries []Entry) error {
	data, err := encode(entries)
	if err != nil {
		return err
	}
	if s.file == nil {
		s.file, err = tempfile.New("")
		if err != nil {
			return err
		}
		s.pages = map[int]extent{}
	}
	s.pages[page] = extent{s.size, int64(len(data))}
	s.size += int64(len(data))
	_, err = s.file.Write(data)
	return err
}

func (s *shelf) get(page int) (entries []Entry, err error) {
	data := make([]byte, s.pages[page].size)
	if _, err := s.file.ReadAt(data, s.pages[page].offset); err != nil {
		return nil, err
	}
	err = decode(data, &entries)
	return entries, err
}

func (s *shelf) close() {
	if s.file != nil {
		s.file.Close()
	}
}
