package codec

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
	"golang.org/x/text/encoding/unicode"

	"logmill/hdfsio/internal/eof"
)

// maxWindow is the most memory that a zstd or xz file may ask for. The zstd command has the same limit, and xz -9 needs half.
const maxWindow = 128 << 20

// ErrCorrupt matches the error for an archive that is damaged or cut short.
var ErrCorrupt = errors.New("damaged archive")

// decoders holds what is costly to make for each of a thousand small archives.
type decoders struct {
	input *bufio.Reader // the inflater has a fast path for this type
	gzip  *gzipReader
	zstd  *zstd.Decoder
}

var decoderPool = sync.Pool{New: func() any { return &decoders{input: bufio.NewReaderSize(nil, 256<<10)} }}

func (d *decoders) start(c Codec) (r io.Reader, err error) {
	switch c {
	case Gzip:
		if d.gzip == nil {
			d.gzip = new(gzipReader)
		}
		d.gzip.reset(d.input)
		return d.gzip, nil
	case Zstd:
		if d.zstd == nil {
			// With a concurrency of one it starts no goroutine, so the pool may drop it unclosed.
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
			if err != nil {
				return nil, err
			}
		}
		return d.zstd, d.zstd.Reset(d.input)
	case Bzip2:
		return bzip2.NewReader(d.input), nil
	case Snappy:
		return s2.NewReader(d.input, s2.ReaderMaxBlockSize(64<<10)), nil
	case Xz:
		return xz.NewReader(d.input, maxWindow)
	case LZ4:
		return lz4.NewReader(d.input), nil
	case Zlib:
		return &zlibStreams{input: d.input}, nil
	case Hadoop:
		return &hadoopReader{input: d.input}, nil
	case UTF16:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(d.input), nil
	case Returns:
		return returnsReader{d.input}, nil
	case JSON:
		return newUnfolder(d.input), nil
	}
	return nil, errors.New("it is no stream")
}

// NewReader unpacks r. Errors of r itself keep their cause; the others match [ErrCorrupt] and
// name no file. Close frees the decoder and does not close r.
func (c Codec) NewReader(r io.Reader) (io.ReadCloser, error) {
	if c == Plain {
		return io.NopCloser(r), nil
	}
	u, err := c.open(r)
	if err != nil {
		return nil, err
	}
	return u, nil
}

func (c Codec) open(r io.Reader) (*unpacker, error) {
	u := &unpacker{codec: c, source: watchedReader{Reader: r}, decoders: decoderPool.Get().(*decoders)}
	u.decoders.input.Reset(&u.source)
	var err error
	u.text, err = u.decoders.start(c)
	if err != nil {
		u.Close()
		return nil, u.explain(err)
	}
	return u, nil
}

type unpacker struct {
	codec    Codec
	source   watchedReader
	decoders *decoders
	text     io.Reader
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.decoders == nil {
		return 0, fs.ErrClosed
	}
	n, err := u.text.Read(p)
	if err != nil && (err != io.EOF || u.source.err != nil) { //nolint:errorlint // only a bare EOF is a clean end
		err = u.explain(err)
	}
	return n, err
}

// consumed returns how much of the source has gone to the decoder.
func (u *unpacker) consumed() int64 { return u.source.read - int64(u.decoders.input.Buffered()) }

func (u *unpacker) explain(err error) error {
	switch {
	case u.source.err != nil:
		return u.source.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, xz.ErrBuf):
		return fmt.Errorf("%w: the %s data is truncated", ErrCorrupt, u.codec)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, xz.ErrMemlimit):
		return fmt.Errorf("%w, or one whose %s window is over %d MiB: unpack it first", ErrCorrupt, u.codec, maxWindow>>20)
	}
	return fmt.Errorf("%w: the %s data is corrupt: %w", ErrCorrupt, u.codec, err)
}

func (u *unpacker) Close() error {
	if u.decoders != nil {
		u.decoders.input.Reset(nil)
		decoderPool.Put(u.decoders)
		u.decoders = nil
	}
	return nil
}

// watchedReader remembers a failure, so that a failing disk is not reported as a damaged archive.
type watchedReader struct {
	io.Reader
	read int64
	err  error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.read += int64(n)
	if err != nil && err != io.EOF {
		w.err = eof.Hide(err)
	}
	return n, err
}

// zlibStreams reads zlib streams that are joined, as `hadoop fs -getmerge` leaves them.
type zlibStreams struct {
	input  *bufio.Reader
	stream io.Reader // nil after one stream has ended, until the next is opened
}

func (z *zlibStreams) Read(p []byte) (n int, err error) {
	if z.stream == nil {
		if _, err := z.input.Peek(1); err != nil {
			return 0, err
		}
		z.stream, err = zlib.NewReader(z.input)
		if err != nil {
			return 0, err
		}
	}
	n, err = z.stream.Read(p)
	if err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
		z.stream, err = nil, nil
	}
	return n, err
}
