package mapreduce

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"logmill/internal/tempfile"
)

// Bucket is one group of one aggregate.
type Bucket struct {
	Shape *Shape
	Group Group
}

// maxOpenRuns bounds the read buffers of one merge. More runs than this are merged in passes.
const maxOpenRuns = 64

// Shuffle holds the output of mapping: the sorted runs of each bucket, in memory, in temporary files
// or in a store. It is safe for concurrent use.
type Shuffle struct {
	tempDir string

	mu       sync.Mutex
	runs     map[Bucket][]Run
	sizes    map[Bucket]int64
	cleanups []func()
	// fragments are the files that hold the runs, unless loose is set: then some lie elsewhere.
	fragments []string
	loose     bool
	// spare holds the arenas of the Emitters from before a Reset, and keeping is set during one.
	spare   []*arena
	keeping bool
}

// NewShuffle returns an empty Shuffle that spills into tempDir, or the system's folder if that is "".
func NewShuffle(tempDir string) *Shuffle {
	return &Shuffle{tempDir: tempDir, runs: map[Bucket][]Run{}, sizes: map[Bucket]int64{}}
}

// Collect returns what produce emits, in about so many bytes of memory.
func Collect(memory int64, tempDir string, produce func(*Emitter) error) (*Shuffle, error) {
	shuffle := NewShuffle(tempDir)
	out, err := shuffle.NewEmitter(memory)
	if err == nil {
		err = cmp.Or(produce(out), out.Close())
	}
	if err != nil {
		shuffle.Close()
		return nil, err
	}
	return shuffle, nil
}

// Add adds a run to a bucket, given roughly how many bytes it takes when stored.
func (s *Shuffle) Add(bucket Bucket, run Run, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loose = true
	s.add(bucket, run, size)
}

func (s *Shuffle) add(bucket Bucket, run Run, size int64) {
	s.runs[bucket] = append(s.runs[bucket], run)
	s.sizes[bucket] += size
}

// move gives a bucket's runs to another Shuffle, which must not outlast s.
func (s *Shuffle) move(bucket Bucket, to *Shuffle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, run := range s.runs[bucket] {
		to.Add(bucket, run, s.sizes[bucket]/int64(len(s.runs[bucket])))
	}
	delete(s.runs, bucket)
	delete(s.sizes, bucket)
}

// Size returns roughly how many bytes a bucket's runs take when stored, which tells the cost of reducing it.
func (s *Shuffle) Size(bucket Bucket) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sizes[bucket]
}

// OnClose has Close call cleanup.
func (s *Shuffle) OnClose(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Buckets returns the buckets that hold anything, by group and then by name.
func (s *Shuffle) Buckets() []Bucket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.runs), func(a, b Bucket) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Shape.name, b.Shape.name))
	})
}

// Open merges a bucket's runs. The cursor must be closed before the Shuffle is.
func (s *Shuffle) Open(bucket Bucket) Cursor {
	s.mu.Lock()
	runs := slices.Clone(s.runs[bucket])
	s.mu.Unlock()
	if len(runs) <= maxOpenRuns {
		return openRuns(bucket.Shape, runs)
	}
	file, err := createSpillFile(s.tempDir)
	if err != nil {
		return failedCursor{err}
	}
	for len(runs) > maxOpenRuns {
		n := min(maxOpenRuns, len(runs)-maxOpenRuns+1)
		merged, err := file.write(bucket.Shape, openRuns(bucket.Shape, runs[:n]))
		if err != nil {
			file.remove()
			return failedCursor{err}
		}
		runs = append(runs[n:], merged)
	}
	return spillCursor{openRuns(bucket.Shape, runs), file}
}

func openRuns(shape *Shape, runs []Run) Cursor {
	cursors := make([]Cursor, len(runs))
	for i, run := range runs {
		cursors[i] = run()
	}
	return merge(shape, cursors...)
}

// Close frees the memory and removes the files. It may be called more than once.
func (s *Shuffle) Close() {
	s.empty(false)
	for a := s.takeSpare(); a != nil; a = s.takeSpare() {
		a.release()
	}
}

// Reset empties the Shuffle, but keeps its memory for the next Emitters, since fresh memory is dear.
func (s *Shuffle) Reset() { s.empty(true) }

func (s *Shuffle) takeSpare() (a *arena) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.spare); n > 0 {
		a, s.spare = s.spare[n-1], s.spare[:n-1]
	}
	return a
}

func (s *Shuffle) giveBack(a *arena) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keeping {
		s.spare = append(s.spare, a)
	} else {
		a.release()
	}
}

func (s *Shuffle) empty(keep bool) {
	s.mu.Lock()
	s.keeping = keep
	cleanups := s.cleanups
	s.cleanups, s.fragments, s.loose = nil, nil, false
	clear(s.runs)
	clear(s.sizes)
	s.mu.Unlock()
	for _, cleanup := range cleanups {
		cleanup()
	}
}

func (s *Shuffle) newSpillFile() (*spillFile, error) {
	file, err := createSpillFile(s.tempDir)
	if err == nil {
		s.OnClose(file.remove)
	}
	return file, err
}

// spillFile is a temporary file of runs, written by one goroutine.
type spillFile struct {
	file *tempfile.File
	size int64
}

func createSpillFile(dir string) (*spillFile, error) {
	file, err := tempfile.New(dir)
	if err != nil {
		return nil, fmt.Errorf("spilling to disk: %w", err)
	}
	return &spillFile{file: file}, nil
}

func (f *spillFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	f.size += int64(n)
	if err != nil {
		err = fmt.Errorf("spilling to disk: %w", err)
	}
	return n, err
}

func (f *spillFile) write(shape *Shape, cursor Cursor) (Run, error) {
	start := f.size
	err := WriteRun(f, shape, cursor)
	return f.run(shape, start, f.size), err
}

func (f *spillFile) run(shape *Shape, start, end int64) Run {
	return StoredRun(shape, func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(f.file, start, end-start)), nil
	})
}

func (f *spillFile) remove() { f.file.Close() }

// spillCursor removes the file that it reads when it is closed.
type spillCursor struct {
	Cursor
	file *spillFile
}

func (c spillCursor) Close() error {
	defer c.file.remove()
	return c.Cursor.Close()
}
