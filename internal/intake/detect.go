package intake

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"logmill/accesslog"
	"logmill/hdfsio/codec"
	"logmill/hdfsio/lines"
	"logmill/internal/ledger"
)

const (
	// detectLimit is how far into a file Detect looks for a request past comments, messages and overlong lines.
	detectLimit = 1 << 30
	// tailSize is how much of a file's end shows whether its format has changed.
	tailSize = 16 << 10
)

// Head reads the log's first ledger.HeadSize bytes into buffer, or fewer if that is all of it.
func (f *File) Head(buffer *bytes.Buffer) ([]byte, error) {
	content, err := f.Content(0)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	f.inner = content.inner
	f.notePacking(content)
	buffer.Reset()
	buffer.Grow(ledger.HeadSize + bytes.MinRead)
	if _, err = io.CopyN(buffer, content, ledger.HeadSize); errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer.Bytes(), err
}

// Detect sets the log's Format, given its head. Its errors are those of [accesslog.Detect].
func (f *File) Detect(head []byte, options accesslog.Options) error {
	if kind := codec.Unsupported(head); kind != "" {
		return fmt.Errorf("logmill does not read %s files: unpack it first, or leave it out with --exclude", kind)
	}
	file := accesslog.File{Name: f.Name, Head: head}
	var readErr error
	if len(head) == ledger.HeadSize {
		file.Blocks = func(yield func([]byte) bool) { readErr = f.eachBlock(yield) }
		if f.isWhole() {
			file.Tail = func() (tail []byte) {
				tail, readErr = f.linesBefore(f.Bytes, tailSize)
				return tail
			}
		}
	}
	format, err := file.Detect(options)
	f.Format = shared(format)
	if errors.Is(readErr, errTooFar) {
		readErr = nil
		if errors.Is(err, accesslog.ErrNoRequests) {
			err = fmt.Errorf("%w: its first GiB holds no request", accesslog.ErrNotAccessLog)
		}
	}
	return cmp.Or(readErr, err)
}

// formats spares each of thousands of logs a copy of its format.
var formats sync.Map

func shared(format accesslog.Format) *accesslog.Format {
	known, _ := formats.LoadOrStore(format, &format)
	return known.(*accesslog.Format)
}

var errTooFar = errors.New("the file goes on past detectLimit")

// eachBlock yields the log's lines from its start, but for overlong ones, for as long as they are wanted.
func (f *File) eachBlock(yield func([]byte) bool) error {
	content, err := f.Content(0)
	if err != nil {
		return err
	}
	defer content.Close()
	start := &io.LimitedReader{R: content, N: detectLimit}
	blocks := lines.NewReader(start, 0, 0, math.MaxInt64)
	var block lines.Block
	for {
		switch err := blocks.Next(&block); {
		case errors.Is(err, io.EOF) && f.IsStream():
			return errNeedsRest
		case errors.Is(err, io.EOF) && start.N == 0:
			return errTooFar
		case errors.Is(err, io.EOF):
			if tail := blocks.Tail(); tail.Size > 0 && !tail.Overlong {
				yield(tail.Data)
			}
			return nil
		case err != nil:
			return err
		case block.Overlong || block.Offset > 0 && !bytes.ContainsAny(block.Data, "0123456789"): // it holds no time
		case !yield(block.Data):
			return nil
		}
	}
}

// linesBefore returns the whole lines among the last size bytes before an offset in an uncompressed log.
func (f *File) linesBefore(end, size int64) ([]byte, error) {
	text := make([]byte, min(end, size))
	if n, err := f.ReadAt(text, end-int64(len(text))); n < len(text) {
		return nil, cmp.Or(err, ErrChanged)
	}
	if end > size {
		_, text, _ = bytes.Cut(text, []byte{'\n'})
	}
	return text[:bytes.LastIndexByte(text, '\n')+1], nil
}

// headerAt returns what the lines of a divisible log must know of those before an offset: a table's open row.
func (f *File) headerAt(offset int64) ([]byte, error) {
	if f.Format.Table == (accesslog.Table{}) || offset == 0 {
		return nil, nil
	}
	before, err := f.linesBefore(offset, 2*accesslog.LongestRow)
	return f.Format.Header(nil, before), err
}
