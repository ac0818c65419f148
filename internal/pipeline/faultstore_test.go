package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"logmill/hdfsio"
)

var errInjected = errors.New("injected fault")

type faultMode string

const (
	failBefore faultMode = "before its effect"
	failAfter  faultMode = "after its effect"
	// powerCut fails every later call too, and faultyStore.losePower then undoes what was not synced.
	powerCut faultMode = "by a power cut"
)

// faultyStore fails its call number failAt, counting from 1.
type faultyStore struct {
	hdfsio.Store
	failAt int
	mode   faultMode

	mu       sync.Mutex
	calls    []string
	unsynced map[string]bool // created files
	renames  []rename        // that were not synced
}

type rename struct {
	from, to string
	replaced []byte
}

func (s *faultyStore) call(name string, effect func() error) error {
	s.mu.Lock()
	s.calls = append(s.calls, name)
	n := len(s.calls)
	s.mu.Unlock()
	switch {
	case n == s.failAt && s.mode == failAfter:
		return cmp.Or(effect(), errInjected)
	case n == s.failAt || n > s.failAt && s.mode == powerCut:
		return errInjected
	}
	return effect()
}

func (s *faultyStore) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsynced == nil {
		s.unsynced = map[string]bool{}
	}
	change()
}

func (s *faultyStore) losePower(t *testing.T) {
	for path := range s.unsynced {
		_ = os.Truncate(path, 0) // it may have been removed since
	}
	for _, r := range slices.Backward(s.renames) {
		check(t, os.Rename(r.to, r.from))
		if r.replaced != nil {
			check(t, os.WriteFile(r.to, r.replaced, 0o600))
		}
	}
}

func (s *faultyStore) List(ctx context.Context, path string) (entries []hdfsio.Info, err error) {
	err = s.call("list "+path, func() error { entries, err = s.Store.List(ctx, path); return err })
	return entries, err
}

func (s *faultyStore) Open(ctx context.Context, path string) (hdfsio.File, error) {
	if err := s.call("open "+path, func() error { return nil }); err != nil {
		return nil, err
	}
	file, err := s.Store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return faultyFile{file, s}, nil
}

func (s *faultyStore) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	var out io.WriteCloser
	err := s.call("create "+path, func() (err error) {
		s.note(func() { s.unsynced[path] = true })
		out, err = s.Store.Create(ctx, path)
		return err
	})
	if err != nil && out != nil {
		out.Close()
	}
	if err != nil {
		return nil, err
	}
	return faultyWriter{out, s, path}, nil
}

// Sync only takes note: a real one would make the thousands of runs slow.
func (s *faultyStore) Sync(_ context.Context, paths []string) error {
	return s.call("sync", func() error {
		s.note(func() {
			for _, path := range paths {
				delete(s.unsynced, path)
			}
			s.renames = slices.DeleteFunc(s.renames, func(r rename) bool {
				return slices.ContainsFunc(paths, func(path string) bool { return filepath.Dir(path) == filepath.Dir(r.to) })
			})
		})
		return nil
	})
}

func (s *faultyStore) Rename(ctx context.Context, from, to string) error {
	return s.call("rename "+to, func() error {
		replaced, _ := os.ReadFile(to)
		err := s.Store.Rename(ctx, from, to)
		if err == nil {
			s.note(func() {
				s.renames = append(s.renames, rename{from, to, replaced})
				if s.unsynced[from] {
					s.unsynced[to] = true
				}
			})
		}
		return err
	})
}

func (s *faultyStore) Claim(ctx context.Context, path string, data []byte) error {
	return s.call("claim "+path, func() error { return s.Store.Claim(ctx, path, data) })
}

func (s *faultyStore) Remove(ctx context.Context, path string) error {
	return s.call("remove "+path, func() error { return s.Store.Remove(ctx, path) })
}

type faultyFile struct {
	hdfsio.File
	store *faultyStore
}

func (f faultyFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.store.call("sample "+f.Info().Path, func() error { return nil }); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

func (f faultyFile) Range(offset, length int64) io.ReadCloser {
	return faultyReader{f.File.Range(offset, length), f}
}

type faultyReader struct {
	io.ReadCloser
	file faultyFile
}

func (r faultyReader) Read(p []byte) (int, error) {
	if err := r.file.store.call("read "+r.file.Info().Path, func() error { return nil }); err != nil {
		return 0, err
	}
	return r.ReadCloser.Read(p)
}

type faultyWriter struct {
	io.WriteCloser
	store *faultyStore
	path  string
}

func (w faultyWriter) Write(p []byte) (n int, err error) {
	err = w.store.call("write "+w.path, func() error { n, err = w.WriteCloser.Write(p); return err })
	return n, err
}

func (w faultyWriter) Close() error {
	err := w.WriteCloser.Close()
	return cmp.Or(w.store.call("close "+w.path, func() error { return nil }), err)
}
