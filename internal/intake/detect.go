package intake

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/internal/ledger"
)

// detectLimit is how far into a file Detect looks for a request past comments and overlong lines.
const detectLimit = 1 << 30

// Head reads the log's first ledger.HeadSize bytes into buffer, or fewer if that is all of it.
func (f *File) Head(buffer *bytes.Buffer) ([]byte, error) {
	content, err := f.Content(0)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	buffer.Reset()
	buffer.Grow(ledger.HeadSize + bytes.MinRead)
	if _, err = io.CopyN(buffer, content, ledger.HeadSize); errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer.Bytes(), err
}

// Detect sets the log's Format, given its head. Its errors are those of [accesslog.Detect].
func (f *File) Detect(head []byte, options accesslog.Options) (err error) {
	if kind := hdfsio.Unsupported(head); kind != "" {
		return fmt.Errorf("logmill does not read %s files: unpack it first, or leave it out with --exclude", kind)
	}
	f.Format, err = accesslog.Detect(head, options)
	settled := errors.Is(err, accesslog.ErrNotAccessLog) && bytes.Count(head, []byte("\n")) > 1
	if err == nil || settled || len(head) < ledger.HeadSize {
		return err
	}
	// The head may hold only comments, or the start of one huge line.
	content, readErr := f.Content(0)
	if readErr != nil {
		return readErr
	}
	defer content.Close()
	start := &io.LimitedReader{R: content, N: detectLimit}
	lines := hdfsio.NewLineReader(start, 0, 0, math.MaxInt64)
	var block hdfsio.Block
	for tries := 2; tries > 0; {
		if readErr := lines.Next(&block); errors.Is(readErr, io.EOF) {
			if start.N == 0 && errors.Is(err, accesslog.ErrNoRequests) {
				err = fmt.Errorf("%w: its first GiB holds no request", accesslog.ErrNotAccessLog)
			}
			return err
		} else if readErr != nil {
			return readErr
		}
		if block.Overlong {
			continue
		}
		format, blockErr := accesslog.Detect(block.Data, options)
		if blockErr == nil {
			f.Format = format
			return nil
		}
		if !errors.Is(blockErr, accesslog.ErrNoRequests) {
			if tries--; errors.Is(err, accesslog.ErrNoRequests) {
				err = blockErr
			}
		}
	}
	return err
}
