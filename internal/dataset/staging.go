package dataset

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"logmill/hdfsio"
)

// Staging is where the tasks of a change put their files. It survives encoding/json.
type Staging struct {
	Folder  string
	Run     string
	Readers hdfsio.Readers // of the tables
}

// Staging returns the change's own folder.
func (tx *Tx) Staging() Staging { return Staging{tx.base.dir.run(tx.run), tx.run, tx.readers} }

// Scratch returns a path for a temporary file that tasks can read, and the context to write it under. The file is deleted
// when the change ends.
func (tx *Tx) Scratch(ctx context.Context) (context.Context, string) {
	name := Private + "scratch-" + strings.ToLower(rand.Text())
	return staging(ctx, name, tx.readers), tx.base.dir.staged(tx.run, name)
}

// Save writes a file that becomes part of the change only through [Tx.Adopt], so that a task which is tried
// twice counts once. No other attempt may use the name.
func (s Staging) Save(ctx context.Context, store hdfsio.Store, name string, data []byte) (File, error) {
	ctx = staging(ctx, name, s.Readers)
	return File{s.Run, int64(len(data)), xxh3.Hash(data)}, hdfsio.WriteFile(ctx, store, hdfsio.Join(s.Folder, stagedBase(name)), data)
}

// Adopt takes into the change a file that was saved in a folder: the change's own, or one that a runner lent its tasks.
func (tx *Tx) Adopt(ctx context.Context, name string, file File, folder string) error {
	store, from, to := tx.base.store, hdfsio.Join(folder, stagedBase(name)), tx.base.dir.staged(tx.run, name)
	if from != to && store.Rename(staging(ctx, name, tx.readers), from, to) != nil { // a file cannot be moved from one store to another
		data, err := hdfsio.ReadFile(ctx, store, from)
		if err != nil {
			return err
		}
		if xxh3.Hash(data) != file.Sum {
			return fmt.Errorf("%s is not what its task wrote", from)
		}
		return tx.WriteBytes(ctx, name, data)
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.files[name] = file
	return nil
}
