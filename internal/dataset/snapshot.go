package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"logmill/hdfsio"
)

// Snapshot is an output folder as of one commit. It is safe for concurrent use. A later commit may
// replace a published file while a Snapshot is in use, which then opens the newer file, whole.
type Snapshot struct {
	store  hdfsio.Store
	dir    folder
	number int
	format int
	run    string // the run that made the commit
	small  *smallParts
	held   *heldFiles // nil but in a change
	manifest
}

// ErrEmpty is the error of Open on a folder that no run has been committed to.
var ErrEmpty = errors.New("holds no logmill output; make some with 'logmill run'")

// Open reads the manifest in force in dir.
func Open(ctx context.Context, store hdfsio.Store, dir string) (*Snapshot, error) {
	snapshot, err := load(ctx, store, folder(dir))
	if err == nil && snapshot.number == 0 {
		return nil, fmt.Errorf("%s %w", dir, ErrEmpty)
	}
	return snapshot, err
}

func load(ctx context.Context, store hdfsio.Store, dir folder) (*Snapshot, error) {
	s := &Snapshot{store: store, dir: dir, small: &smallParts{files: map[Part]*PartFile{}}, manifest: manifest{Files: map[string]File{}}}
	var failure error
	for { // a commit in between deletes the manifest that was about to be read
		number, err := lastNumber(ctx, store, dir)
		if err != nil {
			return nil, err
		}
		if number == s.number {
			if number == 0 && holdsRequests(ctx, store, dir) {
				failure = dir.damaged(dir.join(stateFolder, commitsFolder), "it holds no commit")
			}
			return s, failure
		}
		s.number = number
		if failure = s.readManifest(ctx); failure == nil {
			return s, nil
		}
	}
}

func (s *Snapshot) readManifest(ctx context.Context) error {
	record, err := readCommit(ctx, s.store, s.dir, s.number)
	if err != nil {
		return err
	}
	s.run, s.format = record.Manifest.Run, record.Format
	data, err := readAll(s.read(ctx, manifestName, record.Manifest))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &s.manifest)
}

// Dir returns the folder's path.
func (s *Snapshot) Dir() string { return string(s.dir) }

// Number returns the commit's number, which is 0 before the first.
func (s *Snapshot) Number() int { return s.number }

// Format returns the format that the commit was written in, which is 0 before the first.
func (s *Snapshot) Format() int { return s.format }

// Has reports whether the manifest holds a file.
func (s *Snapshot) Has(name string) bool {
	_, ok := s.Files[name]
	return ok
}

// Names returns the names of the files that start with prefix, sorted.
func (s *Snapshot) Names(prefix string) []string {
	var names []string
	for name := range s.Files {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// OpenFile opens a file for random access, without verifying its checksum.
func (s *Snapshot) OpenFile(ctx context.Context, name string) (hdfsio.File, error) {
	file, ok := s.Files[name]
	if !ok {
		return nil, fmt.Errorf("%s has no %s: %w", s.dir, name, fs.ErrNotExist)
	}
	return s.open(ctx, name, file)
}

func (s *Snapshot) open(ctx context.Context, name string, file File) (hdfsio.File, error) {
	if data, err := s.held.get(name, file); err != nil {
		return nil, err
	} else if data != nil {
		return memoryFile{bytes.NewReader(data), s.dir.staged(file.Run, name)}, nil
	}
	private := strings.HasPrefix(name, Private)
	if private || changeOf(file.Run) == changeOf(s.run) {
		opened, err := s.store.Open(ctx, s.dir.staged(file.Run, name))
		if private || !errors.Is(err, fs.ErrNotExist) {
			return opened, s.dir.explain(err)
		}
	}
	opened, err := s.store.Open(ctx, s.dir.join(name))
	return opened, s.dir.explain(err)
}

// Read streams a file. In place of io.EOF it gives an error if the file does not match its checksum.
func (s *Snapshot) Read(ctx context.Context, name string) (io.ReadCloser, error) {
	file, ok := s.Files[name]
	if !ok {
		return nil, fmt.Errorf("%s has no %s: %w", s.dir, name, fs.ErrNotExist)
	}
	return s.read(ctx, name, file)
}

// ReadAll returns a file's verified content.
func (s *Snapshot) ReadAll(ctx context.Context, name string) ([]byte, error) {
	return readAll(s.Read(ctx, name))
}

func readAll(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func (s *Snapshot) read(ctx context.Context, name string, want File) (io.ReadCloser, error) {
	file, err := s.open(ctx, name, want)
	if err != nil {
		return nil, err
	}
	return &verifier{dir: s.dir, file: file, body: file.Range(0, file.Info().Size), want: want.Sum, hash: xxh3.New()}, nil
}

type verifier struct {
	dir  folder
	file hdfsio.File
	body io.ReadCloser
	want uint64
	hash *xxh3.Hasher
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.body.Read(p)
	_, _ = v.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && v.hash.Sum64() != v.want {
		err = v.dir.damaged(v.file.Info().Path, "it does not match its checksum")
	}
	return n, err
}

func (v *verifier) Close() error { return errors.Join(v.body.Close(), v.file.Close()) }
