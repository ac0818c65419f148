package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
)

// parallelCalls is how many calls to a store publishing and sweeping make at once.
const parallelCalls = 8

func (tx *Tx) commit(ctx context.Context) error {
	if err := tx.stageSpareManifest(ctx); err != nil {
		return err
	}
	if err := tx.restrictKept(ctx); err != nil {
		return err
	}
	next := tx.Snapshot()
	next.Removed = tx.removed()
	data, err := json.Marshal(next.manifest)
	if err != nil {
		return err
	}
	if err := tx.WriteBytes(ctx, manifestName, data); err != nil {
		return err
	}
	if err := tx.held.wait(); err != nil {
		return err
	}
	var staged []string
	for name, file := range tx.files {
		if changeOf(file.Run) == tx.run {
			staged = append(staged, next.dir.staged(file.Run, name))
		}
	}
	if err := next.store.Sync(ctx, staged); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	ctx = context.WithoutCancel(ctx) // from here, finishing is quicker and cleaner than stopping
	if err := tx.claim(ctx, next.number); err != nil {
		return err
	}
	if err := next.publish(ctx); err != nil {
		return fmt.Errorf("the run is committed, and the next one will finish publishing it: %w", err)
	}
	next.sweep(ctx)
	return nil
}

// claim creates the commit's record, which is the one step that puts the change in force.
func (tx *Tx) claim(ctx context.Context, number int) error {
	record, err := json.Marshal(commit{Format: Format, Manifest: tx.files[manifestName]})
	if err != nil {
		return err
	}
	store, dir := tx.base.store, tx.base.dir
	tx.mayBeCommitted = true
	if err = store.Claim(ctx, dir.commit(number), record); err == nil {
		return nil
	}
	// The call may have taken effect all the same, or may yet.
	winner, readErr := readCommit(ctx, store, dir, number)
	switch {
	case readErr != nil:
		return err
	case winner.Manifest.Run == tx.run:
		return store.Sync(ctx, []string{dir.commit(number)})
	}
	tx.mayBeCommitted = false
	return ErrOvertaken
}

// publish moves into place whatever the commit's run still has staged. Any number of runs may do so at once.
func (s *Snapshot) publish(ctx context.Context) error {
	waiting, err := s.listStaged(ctx)
	if err != nil {
		return err
	}
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	for _, name := range s.Removed {
		calls.Go(func() error { return s.store.Remove(ctx, s.dir.join(name)) })
	}
	if err := calls.Wait(); err != nil { // first, since new segments may hold the rows of those that go
		return err
	}
	moved := map[string]string{} // one file of each folder, which is enough to sync
	for name, file := range s.Files {
		if strings.HasPrefix(name, Private) || !waiting[file.Run][stagedBase(name)] {
			continue
		}
		moved[path.Dir(name)] = s.dir.join(name)
		calls.Go(func() error {
			err := s.store.Rename(hdfsio.WithReaders(ctx, readersOf(name, s.Readers)), s.dir.staged(file.Run, name), s.dir.join(name))
			if errors.Is(err, fs.ErrNotExist) {
				return nil // another run moved it
			}
			return err
		})
	}
	if err := calls.Wait(); err != nil || len(moved) == 0 {
		return err
	}
	return s.store.Sync(ctx, slices.Sorted(maps.Values(moved)))
}

// listStaged returns what lies in the folders in which the commit's run and its tasks staged files to be published.
func (s *Snapshot) listStaged(ctx context.Context) (map[string]map[string]bool, error) {
	byRun := map[string]map[string]bool{}
	for name, file := range s.Files {
		if changeOf(file.Run) == s.run && !strings.HasPrefix(name, Private) && byRun[file.Run] == nil {
			byRun[file.Run] = map[string]bool{}
		}
	}
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	for run, found := range byRun {
		calls.Go(func() error {
			entries, err := listIfAny(ctx, s.store, s.dir.run(run))
			for _, entry := range entries {
				found[hdfsio.Base(entry.Path)] = true
			}
			return err
		})
	}
	return byRun, calls.Wait()
}

// sweep deletes what the commit left unused: replaced state, and the files of attempts and runs that died or lost a
// race. It ignores errors, since every commit tries again.
func (s *Snapshot) sweep(ctx context.Context) {
	// These are paths below the folder of all runs: true for a folder that holds something in use, and false for a file in use.
	inUse := map[string]bool{s.run: true, path.Join(s.run, stagedBase(manifestName)): false}
	for name, file := range s.Files {
		if strings.HasPrefix(name, Private) {
			inUse[changeOf(file.Run)], inUse[file.Run] = true, true
			inUse[path.Join(file.Run, stagedBase(name))] = false
		}
	}
	runs, _ := s.store.List(ctx, s.dir.join(stateFolder, runsFolder))
	var level []string
	for _, entry := range runs {
		run := hdfsio.Base(entry.Path)
		if number, ours := runNumber(run); ours && number <= s.number {
			level = append(level, run)
		}
	}
	for len(level) > 0 {
		level = s.sweepLevel(ctx, level, inUse)
	}
}

// sweepLevel deletes those of some paths that are not in use, and returns the contents of the folders that are.
func (s *Snapshot) sweepLevel(ctx context.Context, paths []string, inUse map[string]bool) (below []string) {
	var mu sync.Mutex
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	for _, name := range paths {
		switch isFolder, used := inUse[name]; {
		case !used:
			calls.Go(func() error { return s.store.Remove(ctx, s.dir.run(name)) })
		case isFolder:
			calls.Go(func() error {
				entries, err := s.store.List(ctx, s.dir.run(name))
				mu.Lock()
				defer mu.Unlock()
				for _, entry := range entries {
					below = append(below, path.Join(name, hdfsio.Base(entry.Path)))
				}
				return err
			})
		}
	}
	_ = calls.Wait()
	return below
}

// missingFolders returns a local path and those of its parents that do not exist, deepest first.
func missingFolders(path string) (missing []string) {
	for ; hdfsio.IsLocal(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, path)
	}
	return missing
}

// removeEmptyFolders cannot harm a racing run, since os.Remove refuses a folder that holds anything.
func removeEmptyFolders(paths []string) {
	for _, path := range paths {
		_ = os.Remove(path)
	}
}
