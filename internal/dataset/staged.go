package dataset

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"logmill/hdfsio"
)

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// Create starts a buffered file, which replaces any of that name once Close returns nil. Close returns any
// error that Write met. It does not wait for the store, whose failure then fails the change.
func (tx *Tx) Create(ctx context.Context, name string) io.WriteCloser {
	sink := &stagedSink{ctx: ctx, tx: tx, name: name, path: tx.base.dir.staged(tx.run, name), limit: heldFileBytes, hash: xxh3.New()}
	if !hdfsio.IsLocal(sink.path) && !strings.HasPrefix(name, Private) {
		sink.limit = heldRemoteBytes
	}
	sink.err = tx.held.settle(name) // an earlier file of this name must not overtake it
	buffer := buffers.Get().(*bufio.Writer)
	buffer.Reset(sink)
	return &stagedFile{buffer, sink}
}

type stagedFile struct {
	*bufio.Writer
	sink *stagedSink
}

func (f *stagedFile) Close() error {
	_ = f.Flush() // the sink keeps the error
	buffers.Put(f.Writer)
	s, tx := f.sink, f.sink.tx
	if s.check(); s.err == nil && s.out == nil && !tx.held.reserve(s.kept) {
		s.spill()
	}
	if s.err != nil {
		if s.out != nil {
			s.abandon()
			s.out.Close()
		}
		return s.err
	}
	file := File{Run: tx.run, Size: s.size, Sum: s.hash.Sum64()}
	if s.out == nil {
		tx.held.write(staging(tx.held.ctx, s.name, tx.readers), s.name, file, s.kept, tx.base.store, s.path)
	} else {
		tx.held.close(s.name, file, s.out)
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.files[s.name] = file
	return nil
}

// stagedSink keeps a file in memory until it passes the limit.
type stagedSink struct {
	ctx        context.Context
	tx         *Tx
	name, path string
	limit      int

	kept    []byte
	out     io.WriteCloser // nil while the file is kept
	abandon context.CancelFunc
	hash    *xxh3.Hasher
	size    int64
	err     error
}

func (s *stagedSink) Write(p []byte) (n int, err error) {
	if s.check(); s.err == nil && s.out == nil && len(s.kept)+len(p) > s.limit {
		s.spill()
	}
	switch {
	case s.err != nil:
	case s.out == nil:
		n, s.kept = len(p), append(s.kept, p...)
	default:
		n, s.err = s.out.Write(p)
	}
	_, _ = s.hash.Write(p[:n])
	s.size += int64(n)
	s.check()
	return n, s.err
}

// check updates s.err. If another file of the change has failed, that is the cause, since it cancels this one's writing.
func (s *stagedSink) check() { s.err = cmp.Or(context.Cause(s.tx.held.ctx), s.err, s.ctx.Err()) }

// spill moves what is kept to a file in the store. That is opened under the change's context, since it may be closed
// after the caller's context has ended.
func (s *stagedSink) spill() {
	var ctx context.Context
	ctx, s.abandon = context.WithCancel(staging(s.tx.held.ctx, s.name, s.tx.readers))
	if s.out, s.err = s.tx.base.store.Create(ctx, s.path); s.err == nil {
		_, s.err = s.out.Write(s.kept)
	}
	s.kept = nil
}
