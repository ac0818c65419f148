package intake

import (
	"errors"
	"io"
	"slices"

	"logmill/hdfsio/codec"
)

// Content is a log's text, or the container that lies under a file's codecs.
type Content struct {
	io.Reader
	// codecs were taken off to reach inner, which is Plain for text.
	codecs  []codec.Codec
	inner   codec.Codec
	stored  countingReader
	closers []io.Closer
}

// Content streams the log from an offset, which must be 0 unless the log is plain.
func (f *File) Content(offset int64) (*Content, error) {
	c := &Content{stored: countingReader{left: f.Bytes - offset}}
	if f.Codec == codec.Parquet {
		rows, err := newParquetLines(f.section(), f.Budget.Bytes, func(left float64) { c.stored.left = int64(left * float64(f.Bytes)) })
		if err != nil {
			return nil, err
		}
		c.Reader, c.codecs, c.closers = rows, []codec.Codec{codec.Parquet}, []io.Closer{rows}
		return c, nil
	}
	raw := f.stored.Range(f.Offset+f.Hole+offset, f.Bytes-offset)
	c.Reader, c.stored.r, c.closers = &c.stored, raw, []io.Closer{raw}
	if f.Codec == codec.Plain {
		return c, nil
	}
	if f.Deflated != nil {
		c.Reader = f.Deflated.asGzip(c.Reader)
	}
	stream, err := codec.Unpack(c.Reader, f.Budget)
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Reader, c.codecs, c.inner, c.closers = &pastHole{r: stream}, stream.Codecs, stream.Inner, []io.Closer{stream, raw}
	return c, nil
}

// notePacking adds the layers that reading has found to those of the log's archive.
func (f *File) notePacking(c *Content) {
	own := c.codecs
	if f.wrapped && len(own) > 0 {
		own = own[1:]
	}
	f.packing = slices.Concat(f.packing, own)
	if c.inner != codec.Plain {
		f.packing = append(f.packing, c.inner)
	}
}

// IsArchive reports whether the file holds [Lister.Members] in place of lines. It is known once Head has been read.
func (f *File) IsArchive() bool { return f.inner != codec.Plain }

// Close ends the stream.
func (c *Content) Close() {
	for _, closer := range c.closers {
		_ = closer.Close()
	}
}

// countingReader refuses a stream that ends early, which would otherwise pass for the end of the log.
type countingReader struct {
	r    io.Reader
	left int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.left -= int64(n)
	if c.left > 0 && errors.Is(err, io.EOF) {
		err = ErrChanged
	}
	return n, err
}
