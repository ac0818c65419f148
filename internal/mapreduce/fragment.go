package mapreduce

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
)

// A fragment is a Shuffle in a file: a run for each bucket, then the list of those sections in JSON,
// then the offset of that list as a big-endian uint64.
type section struct {
	Aggregate      string
	Group          Group
	Offset, Length int64
}

type countingWriter struct {
	*bufio.Writer
	size int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	return w.Writer.Write(p)
}

// WriteFragment stores all that the Shuffle holds.
func (s *Shuffle) WriteFragment(ctx context.Context, store hdfsio.Store, path string) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	file, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	if err := s.writeFragment(ctx, file); err != nil {
		abandon()
		file.Close()
		return err
	}
	return file.Close()
}

func (s *Shuffle) writeFragment(ctx context.Context, to io.Writer) error {
	out := &countingWriter{Writer: bufio.NewWriterSize(to, 256<<10)}
	var sections []section
	for _, bucket := range s.Buckets() {
		start := out.size
		if err := cmp.Or(WriteRun(out, bucket.Shape, s.Open(bucket)), ctx.Err()); err != nil {
			return err
		}
		sections = append(sections, section{bucket.Shape.name, bucket.Group, start, out.size - start})
	}
	list, _ := json.Marshal(sections) // plain data
	_, err := out.Write(binary.BigEndian.AppendUint64(list, uint64(out.size)))
	return cmp.Or(err, out.Flush())
}

// Fragments returns the files that the Shuffle was made from, if they hold all of it.
func (s *Shuffle) Fragments() (paths []string, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.fragments), !s.loose
}

var errDamagedFragment = errors.New("a task's output is damaged")

// wholeReads is a file whose every read lies within it, so that a short one is a failure.
type wholeReads struct{ io.ReaderAt }

func (f wholeReads) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	if errors.Is(err, io.EOF) { // a dropped connection must not pass for the end of a run
		err = errors.New("reading a task's output: " + err.Error())
	}
	return n, err
}

func readSections(file wholeReads, size int64) (sections []section, _ error) {
	var offset [8]byte
	size -= int64(len(offset))
	if size < 0 {
		return nil, errDamagedFragment
	}
	if _, err := file.ReadAt(offset[:], size); err != nil {
		return nil, err
	}
	start := int64(binary.BigEndian.Uint64(offset[:]))
	if start < 0 || start >= size {
		return nil, errDamagedFragment
	}
	list := make([]byte, size-start)
	if _, err := file.ReadAt(list, start); err != nil {
		return nil, err
	}
	if json.Unmarshal(list, &sections) != nil {
		return nil, errDamagedFragment
	}
	for _, s := range sections {
		if s.Offset < 0 || s.Length < 0 || s.Offset > start || s.Length > start-s.Offset {
			return nil, errDamagedFragment
		}
	}
	return sections, nil
}

// AddFragments adds the runs that some fragments hold of some aggregates. A run is fetched a piece at a time, so that
// no connection stays open while the others have their turn.
func (s *Shuffle) AddFragments(ctx context.Context, store hdfsio.Store, paths []string, aggregates []AnyAggregate) error {
	const opensAtOnce = 8
	shapes, err := Shapes(aggregates)
	if err != nil {
		return err
	}
	var opens errgroup.Group
	opens.SetLimit(opensAtOnce)
	for _, path := range paths {
		opens.Go(func() error { return s.addFragment(ctx, store, path, shapes, int64(max(4<<20/len(paths), 256<<10))) })
	}
	return opens.Wait()
}

func (s *Shuffle) addFragment(ctx context.Context, store hdfsio.Store, path string, shapes map[string]*Shape, piece int64) error {
	file, err := store.Open(ctx, path)
	if err != nil {
		return err
	}
	s.OnClose(func() { file.Close() })
	sections, err := readSections(wholeReads{file}, file.Info().Size)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fragments = append(s.fragments, path)
	for _, part := range sections {
		if shape := shapes[part.Aggregate]; shape != nil {
			s.add(Bucket{shape, part.Group}, StoredRun(shape, func() (io.ReadCloser, error) {
				run := io.NewSectionReader(wholeReads{file}, part.Offset, part.Length)
				return io.NopCloser(bufio.NewReaderSize(run, int(min(piece, part.Length)))), nil
			}), part.Length)
		}
	}
	return nil
}
