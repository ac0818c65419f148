package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
)

// ErrDamaged is the cause of every failure that [Mend] can get past: a file of the folder is missing or has changed.
var ErrDamaged = errors.New("is damaged")

func (f folder) damaged(path, why string) error {
	return fmt.Errorf("%s %w: %s; 'logmill rebuild %s' mends the folder", path, ErrDamaged, why, f)
}

// Damaged returns the error for a file of the folder whose content is wrong.
func (s *Snapshot) Damaged(name, why string) error { return s.dir.damaged(s.dir.join(name), why) }

// explain adds to a store's error what it means for the folder: a missing file is damage.
func (f folder) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w, so the folder %w; 'logmill rebuild %s' mends it", err, ErrDamaged, f)
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w (a folder's requests are for its owner alone, and its tables for those who could read its logs)", err)
	}
	return err
}

func isSegment(name string) bool {
	return strings.HasPrefix(name, Requests) && strings.HasSuffix(name, partSuffix)
}

// holdsRequests tells a folder that has lost its state from a new one, and from a stranger's.
func holdsRequests(ctx context.Context, store hdfsio.Store, dir folder) bool {
	entries, _ := store.List(ctx, dir.join(Requests))
	return slices.ContainsFunc(entries, func(entry hdfsio.Info) bool { return segmentFile().MatchString(hdfsio.Base(entry.Path)) })
}

func (tx *Tx) stageSpareManifest(ctx context.Context) error {
	tx.Remove(spareManifest)
	next := tx.Snapshot()
	if len(next.Names(Requests)) == 0 {
		return nil
	}
	data, err := json.Marshal(next.manifest)
	if err != nil {
		return err
	}
	return tx.WriteBytes(ctx, spareManifest, data)
}

// Damage is what Mend found wrong.
type Damage struct {
	// Lost names the files that are missing or damaged. The change's base does not list them.
	Lost []string
	// Unchecked names the segments for which no checksum holds. The base lists them as they are, since a
	// segment has checksums of its own.
	Unchecked []string
	// NoManifest is set if the base had to be pieced together.
	NoManifest bool
}

// Mend is [Update] for a folder that may be damaged. First it has check find the files that fail [Snapshot.Verify], in
// a change that is thrown away.
func Mend(ctx context.Context, store hdfsio.Store, dir string, check func(*Tx) ([]string, error), stage func(*Tx, *Damage) error) error {
	damage := new(Damage)
	base, err := load(ctx, store, folder(dir))
	switch {
	case errors.Is(err, ErrDamaged):
		damage.NoManifest = true
		err = base.pieceTogether(ctx, damage)
	case err == nil && base.number == 0:
		err = fmt.Errorf("%s %w", dir, ErrEmpty)
	case err == nil:
		err = base.publish(ctx)
	}
	if err == nil {
		err = base.dropDamaged(ctx, check, damage)
	}
	if err != nil {
		return err
	}
	tx := newTx(ctx, base)
	tx.lost = damage.Lost
	return tx.carryOut(ctx, func(tx *Tx) error {
		// A later commit replaces and deletes files too.
		if last, err := lastNumber(ctx, store, base.dir); err != nil || last > base.number {
			return errors.Join(err, ErrOvertaken)
		}
		return stage(tx, damage)
	})
}

// Unsound returns those of some files that are missing or do not match their checksums.
func (s *Snapshot) Unsound(ctx context.Context, names []string) (unsound []string, err error) {
	var calls errgroup.Group
	var mu sync.Mutex
	calls.SetLimit(parallelCalls)
	for _, name := range names {
		calls.Go(func() error {
			err := s.Verify(ctx, name)
			if !errors.Is(err, ErrDamaged) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			unsound = append(unsound, name)
			return nil
		})
	}
	err = calls.Wait()
	return unsound, err
}

func (s *Snapshot) dropDamaged(ctx context.Context, check func(*Tx) ([]string, error), damage *Damage) error {
	trial := newTx(ctx, s)
	unsound, err := check(trial)
	trial.held.fail(errEnded)
	if trial.forked {
		_ = s.store.Remove(context.WithoutCancel(ctx), s.dir.run(trial.run)) // the next commit sweeps up what this leaves
	}
	if err != nil {
		return err
	}
	for _, name := range unsound {
		var file File
		if isSegment(name) {
			if file, _, err = s.asItIs(ctx, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if file.Size > 0 {
			s.Files[name], damage.Unchecked = file, append(damage.Unchecked, name)
		} else {
			delete(s.Files, name)
			damage.Lost = append(damage.Lost, name)
		}
	}
	slices.Sort(damage.Lost)
	return nil
}

// asItIs returns a record of a published file, and its content.
func (s *Snapshot) asItIs(ctx context.Context, name string) (File, []byte, error) {
	data, err := hdfsio.ReadFile(ctx, s.store, s.dir.join(name))
	return File{Run: "000000-found", Size: int64(len(data)), Sum: xxh3.Hash(data)}, data, err
}

// pieceTogether makes a manifest from its spare copy and the published files.
func (s *Snapshot) pieceTogether(ctx context.Context, damage *Damage) error {
	s.run, s.format, s.manifest = "", Format, manifest{}
	data, err := hdfsio.ReadFile(ctx, s.store, s.dir.join(spareManifest))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if json.Unmarshal(data, &s.manifest) != nil || s.Files == nil {
		if !holdsRequests(ctx, s.store, s.dir) {
			return fmt.Errorf("%s has lost its manifest, and keeps no requests to start from: restore it from a backup, or run the logs into a new folder", s.dir)
		}
		s.manifest = manifest{Files: map[string]File{}, Readers: hdfsio.Owner} // who else might read is lost
	}
	for _, file := range s.Files {
		number, _ := runNumber(file.Run)
		s.number = max(s.number, number)
	}
	tables, err := listIfAny(ctx, s.store, s.dir.join(tablesFolder))
	folders := []string{Requests}
	for _, table := range tables {
		folders = append(folders, tablesFolder+hdfsio.Base(table.Path)+"/")
	}
	for _, folder := range folders {
		if err == nil {
			err = s.listUnknown(ctx, folder, damage)
		}
	}
	return err
}

func (s *Snapshot) listUnknown(ctx context.Context, folder string, damage *Damage) error {
	entries, err := listIfAny(ctx, s.store, s.dir.join(folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := folder + hdfsio.Base(entry.Path)
		isPart := folder != Requests && strings.HasSuffix(name, partSuffix)
		if entry.Dir || s.Has(name) || name == spareManifest || !isPart && !isSegment(name) && !strings.HasPrefix(name, Requests+"_") {
			continue
		}
		file, data, err := s.asItIs(ctx, name)
		if err != nil {
			return err
		}
		if isPart && !opens(data) {
			damage.Lost = append(damage.Lost, name)
			continue
		}
		if s.Files[name] = file; isSegment(name) {
			damage.Unchecked = append(damage.Unchecked, name)
		}
	}
	return nil
}

func opens(part []byte) bool {
	_, err := parquet.OpenFile(bytes.NewReader(part), int64(len(part)))
	return err == nil
}
