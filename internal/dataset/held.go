package dataset

import (
	"bytes"
	"context"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
)

const (
	heldFileBytes = 64 << 10
	// heldRemoteBytes is for published files in a remote store, which the report would fetch again.
	heldRemoteBytes = 4 << 20
	heldTotalBytes  = 32 << 20
)

// heldFiles finishes a change's files in the background, and keeps the first small ones for statistics and
// the report to read. In a remote store, writing or reading a file takes several round trips.
type heldFiles struct {
	ctx       context.Context // ends at the first failed write
	fail      context.CancelCauseFunc
	writes    errgroup.Group
	turns     chan struct{}
	abandoned atomic.Bool

	mu    sync.Mutex
	files map[string]heldFile
	bytes int
}

type heldFile struct {
	File
	data    []byte // nil if only the store has it
	written chan struct{}
}

func newHeldFiles(ctx context.Context) *heldFiles {
	h := &heldFiles{turns: make(chan struct{}, parallelCalls), files: map[string]heldFile{}}
	h.ctx, h.fail = context.WithCancelCause(ctx)
	return h
}

// reserve reports whether there is room to keep data.
func (h *heldFiles) reserve(data []byte) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.bytes+cap(data) > heldTotalBytes {
		return false
	}
	h.bytes += cap(data)
	return true
}

// write keeps data, and writes it to path when its turn comes.
func (h *heldFiles) write(ctx context.Context, name string, file File, data []byte, store hdfsio.Store, path string) {
	h.start(name, file, data, func() error {
		h.turns <- struct{}{}
		defer func() { <-h.turns }()
		if h.abandoned.Load() {
			return nil
		}
		return hdfsio.WriteFile(ctx, store, path, data)
	})
}

// close finishes, in the background, a file that was too large to keep. The caller waits for a turn, so that few are on
// their way at once.
func (h *heldFiles) close(name string, file File, out io.Closer) {
	h.turns <- struct{}{}
	h.start(name, file, nil, func() error {
		defer func() { <-h.turns }()
		return out.Close()
	})
}

func (h *heldFiles) start(name string, file File, data []byte, finish func() error) {
	written := make(chan struct{})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.files[name] = heldFile{file, data, written}
	h.writes.Go(func() error {
		defer close(written)
		err := finish()
		if err != nil {
			h.fail(err) // before a reader finds half a file
		}
		return err
	})
}

// get returns a file's content if it is kept, and otherwise waits until the store has it.
func (h *heldFiles) get(name string, file File) ([]byte, error) {
	if h == nil {
		return nil, nil
	}
	switch held := h.lookUp(name); {
	case held.File != file:
		return nil, nil
	case held.data != nil:
		return held.data, nil
	}
	return nil, h.settle(name)
}

func (h *heldFiles) lookUp(name string) heldFile {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.files[name]
}

// settle waits for any write of name, and returns the error of any write that has failed so far.
func (h *heldFiles) settle(name string) error {
	if held := h.lookUp(name); held.written != nil {
		<-held.written
	}
	return context.Cause(h.ctx)
}

// wait returns nil once all files are in the store.
func (h *heldFiles) wait() error {
	if h.writes.Wait() != nil {
		return context.Cause(h.ctx) // the first failure, which ended the rest
	}
	return nil
}

// abandon lets the writes that have begun end, so that none outlives the removal of the run's folder.
func (h *heldFiles) abandon() {
	h.abandoned.Store(true)
	_ = h.wait() // the change has failed already
}

type memoryFile struct {
	*bytes.Reader
	path string
}

func (f memoryFile) Close() error      { return nil }
func (f memoryFile) Info() hdfsio.Info { return hdfsio.Info{Path: f.path, Size: f.Size()} }

func (f memoryFile) Range(offset, length int64) io.ReadCloser {
	return io.NopCloser(io.NewSectionReader(f, offset, length))
}
