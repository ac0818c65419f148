package dataset

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"

	"logmill/hdfsio"
)

// ErrOvertaken is the error of a run that another run committed ahead of.
var ErrOvertaken = errors.New("another logmill run changed the folder while this one was at work; nothing was added: run it again")

var errEnded = errors.New("the change has ended")

// Tx is a change to an output folder. Create, Write, Remove and Snapshot are safe for concurrent use.
type Tx struct {
	base *Snapshot
	run  string
	held *heldFiles
	// mayBeCommitted is set from the moment that the staged files may belong to the manifest in force.
	mayBeCommitted bool
	// lost are files that the base no longer lists, since they are damaged or missing.
	lost    []string
	readers hdfsio.Readers
	// forked is set once tasks may have staged files.
	forked bool

	mu    sync.Mutex
	files map[string]File
}

// Update stages a change to dir with stage and commits it, making dir if need be. It takes no lock: of
// two that overlap, the later to finish fails with [ErrOvertaken]. If stage fails, dir stays as it was.
func Update(ctx context.Context, store hdfsio.Store, dir string, stage func(*Tx) error) error {
	tx, err := begin(ctx, store, folder(dir))
	if err != nil {
		return err
	}
	return tx.carryOut(ctx, stage)
}

func (tx *Tx) carryOut(ctx context.Context, stage func(*Tx) error) (err error) {
	store, dir := tx.base.store, tx.base.dir
	defer tx.held.fail(errEnded)
	made := missingFolders(tx.base.dir.join(stateFolder, runsFolder))
	if err := hdfsio.CheckClaims(ctx, store, dir.run(tx.run)); err != nil {
		return err
	}
	if err = stage(tx); err == nil {
		err = tx.commit(ctx)
	}
	if err == nil || tx.mayBeCommitted {
		return err
	}
	tx.held.abandon()
	cleanup := context.WithoutCancel(ctx)
	_ = store.Remove(cleanup, tx.base.dir.run(tx.run)) // the next commit sweeps up what this leaves
	removeEmptyFolders(made)
	// The winner of a race deletes files that the loser reads and writes, so any error may mean this.
	if last, _ := lastNumber(cleanup, store, tx.base.dir); last > tx.base.number && ctx.Err() == nil {
		return fmt.Errorf("%s: %w", dir, ErrOvertaken)
	}
	return err
}

func begin(ctx context.Context, store hdfsio.Store, dir folder) (*Tx, error) {
	// Listed first, so that the files of a first run that commits just now are not taken for a stranger's.
	foreign := checkUnclaimed(ctx, store, dir)
	base, err := load(ctx, store, dir)
	switch {
	case errors.Is(err, syscall.ENOTDIR) && foreign != nil: // dir, or its state, is a file
		return nil, foreign
	case err != nil:
		return nil, err
	case base.number == 0 && foreign != nil:
		return nil, foreign
	case base.number > 0:
		if err := base.publish(ctx); err != nil {
			return nil, err
		}
	}
	return newTx(ctx, base), nil
}

func newTx(ctx context.Context, base *Snapshot) *Tx {
	run := fmt.Sprintf("%06d-%s", base.number+1, strings.ToLower(rand.Text()[:10]))
	return &Tx{base: base, run: run, held: newHeldFiles(ctx), readers: base.Readers, files: maps.Clone(base.Files)}
}

// Number returns the number that the change is to be committed under.
func (tx *Tx) Number() int { return tx.base.number + 1 }

// Run returns the id of this change, which starts with its commit number.
func (tx *Tx) Run() string { return tx.run }

// Base returns the folder as it was before the change.
func (tx *Tx) Base() *Snapshot { return tx.base }

// UpgradeNote tells the user that the change shuts out earlier releases. It is empty unless the folder has an older format.
func (tx *Tx) UpgradeNote() string {
	if tx.base.format == 0 || tx.base.format == Format {
		return ""
	}
	return fmt.Sprintf("%s is upgraded to format %d, which earlier releases of logmill cannot open.", tx.base.dir, Format)
}

// Snapshot returns the folder as it would be if what is staged so far were committed.
func (tx *Tx) Snapshot() *Snapshot {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return &Snapshot{store: tx.base.store, dir: tx.base.dir, number: tx.Number(), format: Format, run: tx.run, small: tx.base.small,
		held: tx.held, manifest: manifest{Files: maps.Clone(tx.files), Readers: tx.readers}}
}

// Remove drops a file from the folder. A published name that is removed must not be used again, since
// a stalled run may repeat the removal; write an empty part instead.
func (tx *Tx) Remove(name string) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	delete(tx.files, name)
}

// Write stages the file that write produces, replacing any of that name.
func (tx *Tx) Write(ctx context.Context, name string, write func(io.Writer) error) error {
	out := tx.Create(ctx, name)
	return cmp.Or(write(out), out.Close())
}

// WriteBytes stages a file that holds data.
func (tx *Tx) WriteBytes(ctx context.Context, name string, data []byte) error {
	return tx.Write(ctx, name, func(out io.Writer) error {
		_, _ = out.Write(data) // Close returns the error
		return nil
	})
}

// removed returns the published files of the base that the change drops.
func (tx *Tx) removed() []string {
	return slices.DeleteFunc(append(tx.base.Names(""), tx.lost...), func(name string) bool {
		_, kept := tx.files[name]
		return kept || strings.HasPrefix(name, Private)
	})
}
