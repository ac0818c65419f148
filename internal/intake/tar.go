package intake

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"logmill/hdfsio/codec"
)

const tarBlock = 512

func (m *members) listTar(ctx context.Context, source *tarSource) error {
	archive := tar.NewReader(source)
	for ctx.Err() == nil {
		header, err := archive.Next()
		if err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
			if more, err := source.skipPadding(); !more {
				return err
			}
			archive = tar.NewReader(source)
			continue
		}
		if err == nil || errors.Is(err, tar.ErrInsecurePath) { // no name is ever used as a path
			err = m.addTarred(ctx, header, archive, source)
		}
		if err != nil {
			return damaged(codec.Tar, err)
		}
	}
	return ctx.Err()
}

func (m *members) addTarred(ctx context.Context, header *tar.Header, content io.Reader, source *tarSource) error {
	if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse && header.Typeflag != tar.TypeCont {
		return nil
	}
	name, err := m.admit(header.Name)
	if name == "" {
		return err
	}
	if err := m.take(name, header.Size); err != nil {
		return err
	}
	if !source.seekable || isSparse(header) {
		return m.copyIn(ctx, name, content, header.Size)
	}
	m.addInPlace(name, source.offset, header.Size, header.Size)
	return nil
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// tarSource knows its offset, and lets the library skip what it can seek past.
type tarSource struct {
	r        io.Reader
	seekable bool
	offset   int64
	// peeked is a block that was read ahead.
	peeked []byte
}

func (s *tarSource) Read(p []byte) (n int, err error) {
	if len(s.peeked) > 0 {
		n = copy(p, s.peeked)
		s.peeked = s.peeked[n:]
	} else {
		n, err = s.r.Read(p)
	}
	s.offset += int64(n)
	return n, err
}

func (s *tarSource) Seek(offset int64, whence int) (_ int64, err error) {
	if !s.seekable {
		return -1, errors.ErrUnsupported
	}
	s.offset, err = s.r.(io.Seeker).Seek(offset, whence)
	return s.offset, err
}

// skipPadding reads past the zeros that end a tar, and reports whether another tar was joined on. Reading to the very end
// also has the codecs check their sums.
func (s *tarSource) skipPadding() (more bool, err error) {
	block := make([]byte, tarBlock)
	for {
		n, err := io.ReadFull(s.r, block)
		if bytes.Count(block[:n], []byte{0}) < n {
			s.peeked = block[:n]
			return true, nil
		}
		s.offset += int64(n)
		if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // a store wraps its own
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
}
