package intake

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"

	"logmill/hdfsio/codec"
	"logmill/internal/tempfile"
)

// spool is a temporary file that holds members one after another. One archive writes to it at a time.
type spool struct {
	file *tempfile.File
	size int64
	// in and out are buffers, and packer is made when it is first needed.
	in     *bufio.Reader
	out    *bufio.Writer
	packer *s2.Writer
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	if err != nil {
		err = fmt.Errorf("unpacking it to a temporary file (see --temp-dir): %w", err)
	}
	return n, err
}

// takeSpool returns an idle spool, so that there are no more of them than workers.
func (l *Lister) takeSpool() (*spool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.idle); n > 0 {
		s := l.idle[n-1]
		l.idle = l.idle[:n-1]
		return s, nil
	}
	file, err := l.newTemp()
	if err != nil {
		return nil, err
	}
	return &spool{file: file, in: bufio.NewReaderSize(nil, sniffSize), out: bufio.NewWriterSize(nil, 256<<10)}, nil
}

func (m *members) releaseSpool() {
	if m.spool != nil {
		m.lister.mu.Lock()
		defer m.lister.mu.Unlock()
		m.lister.idle = append(m.lister.idle, m.spool)
	}
}

// copyIn adds a member by copying it to the spool. Its size is 0 if unknown. Text is packed lightly, to spare the disk.
func (m *members) copyIn(ctx context.Context, name string, content io.Reader, size int64) (err error) {
	if m.spool == nil {
		m.spool, err = m.lister.takeSpool()
		if err != nil {
			return err
		}
	}
	s, offset := m.spool, m.spool.size
	s.in.Reset(contextReader{ctx, content})
	s.out.Reset(s)
	head, err := s.in.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	isText := codec.Sniff(head) == codec.Plain
	pack := isText && size > sniffSize
	var copied int64
	if pack {
		if s.packer == nil {
			s.packer = s2.NewWriter(nil, s2.WriterSnappyCompat(), s2.WriterConcurrency(1))
		}
		s.packer.Reset(s.out)
		copied, err = s.packer.ReadFrom(s.in)
		err = cmp.Or(err, s.packer.Close())
	} else {
		copied, err = s.out.ReadFrom(s.in)
	}
	if err = cmp.Or(err, s.out.Flush(), m.take(name, copied-size)); err != nil {
		return err
	}
	weight := copied
	if isText {
		weight = 0
	}
	log := m.add(name, s.file.Path, offset, s.size-offset, copied, weight)
	log.spooled, log.wrapped = true, pack
	if pack {
		log.Budget.Layers++
	}
	return nil
}

// contextReader ends a long copy when its context does.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
