package dataset

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
)

// sharedState is the state that holds no text from logs, and that a reader of the tables needs.
var sharedState = []string{manifestName, Private + "settings.json", Private + "requests.json"}

// readersOf returns who may read a file of a folder whose tables are for some readers.
func readersOf(name string, tables hdfsio.Readers) hdfsio.Readers {
	if strings.HasPrefix(name, Requests) || strings.HasPrefix(name, Private) && !slices.Contains(sharedState, name) {
		return hdfsio.Owner
	}
	return tables
}

// staging returns the context under which a file is staged.
func staging(ctx context.Context, name string, tables hdfsio.Readers) context.Context {
	return hdfsio.WithFileReaders(hdfsio.WithReaders(ctx, tables), readersOf(name, tables))
}

// Limit returns a context under which new files are no more readable than the folder's tables. Write what is
// made from them under it.
func (s *Snapshot) Limit(ctx context.Context) context.Context {
	return hdfsio.WithReaders(ctx, s.Readers)
}

// SetReaders says who may read the tables. Call it before any file is staged. The files that are there lose the readers
// that they may no longer have, and gain none.
func (tx *Tx) SetReaders(r hdfsio.Readers) { tx.readers = r }

// restrictKept applies stricter readers to the files that the change keeps. Format 1 had none.
func (tx *Tx) restrictKept(ctx context.Context) error {
	base := tx.base
	if tx.readers <= base.Readers && base.format > 1 {
		return nil
	}
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	for name, file := range tx.files {
		path := base.dir.join(name)
		if changeOf(file.Run) == tx.run {
			continue
		} else if strings.HasPrefix(name, Private) {
			path = base.dir.staged(file.Run, name)
		}
		calls.Go(func() error {
			err := hdfsio.Restrict(ctx, base.store, path, readersOf(name, tx.readers))
			if errors.Is(err, fs.ErrNotExist) {
				return nil // the next run writes it again
			}
			return err
		})
	}
	return calls.Wait()
}
