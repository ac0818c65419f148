package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"

	"logmill/hdfsio"
)

// PartFile is an open part. [parquetio.Totals] tells how its columns add up.
type PartFile struct {
	*parquet.File
	io.Closer
	Sum uint64 // of its content, which is not the Part's if a later commit has replaced it
}

var errMismatch = errors.New("it does not match its checksum")

// OpenPart opens a part that matches its checksum, and reads its footer. Where a later commit has replaced
// the file, it opens the newer one, checked against that commit's manifest.
func (s *Snapshot) OpenPart(ctx context.Context, part Part) (*PartFile, error) {
	if kept := s.small.get(part); kept != nil {
		return kept, nil
	}
	name := PartName(part.Table, part.Name)
	opened, err := s.openVerified(ctx, part)
	missing := errors.Is(err, fs.ErrNotExist)
	if !missing && !errors.Is(err, errMismatch) {
		return opened, err
	}
	latest, loadErr := load(ctx, s.store, s.dir)
	switch {
	case loadErr != nil:
		return nil, loadErr
	case latest.number > s.number && latest.Has(name):
		part.File = latest.Files[name]
		return latest.OpenPart(ctx, part)
	case latest.number > s.number:
		return nil, fmt.Errorf("%s was removed while it was being read; try again", s.dir.join(name))
	case missing:
		return nil, fmt.Errorf("%s is missing (%w); 'logmill rebuild %s' makes it again", s.dir.join(name), fs.ErrNotExist, s.dir)
	}
	return nil, fmt.Errorf("%s is damaged: %w; 'logmill rebuild %s' makes it again", s.dir.join(name), err, s.dir)
}

func (s *Snapshot) openVerified(ctx context.Context, part Part) (*PartFile, error) {
	file, err := s.OpenFile(ctx, PartName(part.Table, part.Name))
	if err != nil {
		return nil, err
	}
	info := file.Info()
	open := func(data io.ReaderAt, closer io.Closer, bufferBytes int) (*PartFile, error) {
		opened, err := parquet.OpenFile(data, info.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
			parquet.ReadBufferSize(bufferBytes)) // the library pools buffers by their size
		if err != nil {
			return nil, errors.Join(fmt.Errorf("reading %s: %w", info.Path, err), closer.Close())
		}
		return &PartFile{opened, closer, part.Sum}, nil
	}
	if info.Size > smallPartBytes {
		if err := s.verifyOnce(part, file); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return open(file, file, 256<<10)
	}
	defer file.Close()
	data := make([]byte, info.Size)
	if n, err := file.ReadAt(data, 0); n < len(data) {
		return nil, fmt.Errorf("reading %s: %w", info.Path, err)
	}
	if xxh3.Hash(data) != part.Sum {
		return nil, errMismatch
	}
	opened, err := open(bytes.NewReader(data), io.NopCloser(nil), 4<<10)
	if err == nil {
		s.small.keep(part, opened)
	}
	return opened, err
}

// verifyOnce reads a large part against its checksum, unless this change wrote it or it has passed before.
func (s *Snapshot) verifyOnce(part Part, file hdfsio.File) error {
	info := file.Info()
	if earlier, _ := s.small.verified.Load(part); earlier == info || s.held != nil && changeOf(part.Run) == s.run {
		return nil
	}
	body, hash := file.Range(0, info.Size), xxh3.New()
	defer body.Close()
	if _, err := io.Copy(hash, body); err != nil {
		return fmt.Errorf("reading %s: %w", info.Path, err)
	}
	if hash.Sum64() != part.Sum {
		return errMismatch
	}
	s.small.verified.Store(part, info)
	return nil
}

// Outdated reports whether there is a later commit, which may have deleted files of this one.
func (s *Snapshot) Outdated(ctx context.Context) bool {
	number, err := lastNumber(ctx, s.store, s.dir)
	return err == nil && number > s.number
}
