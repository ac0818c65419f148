package intake

import (
	"bytes"
	"errors"
	"io"
)

// A server that does not append writes on at its old offset after copytruncate, and so leaves a hole of
// NULs as long as the last log. The hole is no part of the log: it would make all such logs look alike,
// and their first lines overlong.

// holeSize returns how many NULs a stored file starts with.
func holeSize(raw io.ReadCloser) (int64, error) {
	defer raw.Close()
	content := pastHole{r: raw}
	if _, err := content.Read(make([]byte, 256<<10)); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return content.skipped, nil
}

// pastHole drops the NULs that a stream starts with.
type pastHole struct {
	r       io.Reader
	skipped int64
	past    bool
}

func (h *pastHole) Read(p []byte) (int, error) {
	for {
		n, err := h.r.Read(p)
		if h.past || n == 0 {
			return n, err
		}
		var text []byte
		if bytes.Count(p[:n], []byte{0}) < n { // many times faster than trimming
			text, h.past = bytes.TrimLeft(p[:n], "\x00"), true
		}
		h.skipped += int64(n - len(text))
		if h.past || err != nil {
			return copy(p, text), err
		}
	}
}
