package dataset

import (
	"context"
	"crypto/rand"
	"maps"
	"strings"

	"logmill/hdfsio"
)

// Fork is a change as it stands, from which tasks on other machines go on. It survives encoding/gob.
type Fork struct {
	Dir            string
	Number, Format int // of the base
	BaseRun        string
	BaseFiles      map[string]File
	Run            string
	Staged         Branch
	Readers        hdfsio.Readers
}

// Branch is how some files differ from others.
type Branch struct {
	Files   map[string]File
	Removed []string
}

func branchOf(from, to map[string]File) Branch {
	b := Branch{Files: map[string]File{}}
	for name, file := range to {
		if from[name] != file {
			b.Files[name] = file
		}
	}
	for name := range from {
		if _, kept := to[name]; !kept {
			b.Removed = append(b.Removed, name)
		}
	}
	return b
}

func (b Branch) applyTo(files map[string]File) {
	maps.Copy(files, b.Files)
	for _, name := range b.Removed {
		delete(files, name)
	}
}

// Fork waits until all that is staged is in the store. Nothing else may use the change meanwhile.
func (tx *Tx) Fork() (Fork, error) {
	base := tx.base
	tx.forked = true
	return Fork{base.Dir(), base.number, base.format, base.run, base.Files, tx.run, branchOf(base.Files, tx.files), tx.readers}, tx.held.wait()
}

// Begin starts an attempt's own change, which stages its files in a folder of its own within the forked one's.
// They count only once they have been given to [Tx.Join], so that a task which is tried twice counts once.
func (f *Fork) Begin(ctx context.Context, store hdfsio.Store) *Tx {
	tx := newTx(ctx, &Snapshot{store: store, dir: folder(f.Dir), number: f.Number, format: f.Format, run: f.BaseRun,
		small: &smallParts{files: map[Part]*PartFile{}}, manifest: manifest{Files: f.BaseFiles}})
	tx.run, tx.readers, tx.files = f.Run+"/task-"+strings.ToLower(rand.Text()[:10]), f.Readers, f.files()
	return tx
}

func (f *Fork) files() map[string]File {
	files := map[string]File{}
	maps.Copy(files, f.BaseFiles)
	f.Staged.applyTo(files)
	return files
}

// End returns what an attempt has done, once its files are in the store.
func (f *Fork) End(attempt *Tx) (Branch, error) {
	return branchOf(f.files(), attempt.files), attempt.held.wait()
}

// Join takes an attempt's work into the change that it was forked from. Its files stay in the attempt's folder, from
// which the commit publishes them.
func (tx *Tx) Join(b Branch) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	b.applyTo(tx.files)
}
