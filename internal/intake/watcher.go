package intake

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"logmill/accesslog"
	"logmill/hdfsio/lines"
)

// change is the format of a log's blocks from an offset on.
type change struct {
	from   int64
	format *accesslog.Format
	before *change
}

func (l *Log) formatAt(offset int64) *accesslog.Format {
	if l.changed != nil {
		for c := l.changed.Load(); c != nil; c = c.before {
			if c.from <= offset {
				return c.format
			}
		}
	}
	return l.Format
}

// watcher finds the fields that the lines of a stream or a compressed file gain midway. A plain file's end tells those before
// it is read. Here the lines that follow a block tell them before the block is given out.
type watcher struct {
	log   *Log
	ahead *bufio.Reader
	last  outline // of the last line of the block before
}

func newWatcher(log *Log, content io.Reader) *watcher {
	log.changed = new(atomic.Pointer[change])
	return &watcher{log: log, ahead: bufio.NewReaderSize(content, tailSize)}
}

// watch settles a block's format. That is dear, so it is done only where the lines' outline changes, and at the end.
func (w *watcher) watch(block *lines.Block) error {
	next, err := w.ahead.Peek(tailSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	now := outlineOf(wholeLinesAtEnd(block.Data, 1))
	wrapped := w.log.Format.Wrapping != "" || w.log.Format.Table.Separator != 0 // its quotes hide the outline
	if now == w.last && err == nil && !wrapped {
		return nil
	}
	w.last = now
	next = next[bytes.IndexByte(next, '\n')+1 : bytes.LastIndexByte(next, '\n')+1]
	format := w.log.Format.WithFieldsOf(wholeLinesAtEnd(slices.Concat(wholeLinesAtEnd(block.Data, tailSize), next), tailSize))
	if format != *w.log.Format && format != *w.log.formatAt(block.Offset) {
		w.log.changed.Store(&change{block.Offset, shared(format), w.log.changed.Load()})
	}
	return nil
}

// wholeLinesAtEnd returns the lines that reach into the last so many bytes.
func wholeLinesAtEnd(text []byte, size int) []byte {
	return text[bytes.LastIndexByte(text[:max(len(text)-size, 0)], '\n')+1:]
}

// outline is the same for most lines of one format, and differs once a field is added or first has a value.
type outline struct{ fields, dashesAtEnd int }

func outlineOf(line []byte) (o outline) {
	const standardQuoted = 3 // request, referrer and agent
	for i, part := range bytes.Split(line, []byte{'"'}) {
		fields := [][]byte{part}
		if i%2 == 0 {
			fields = bytes.Fields(part)
		}
		for _, field := range fields {
			o.fields++
			if i >= 2*standardQuoted && string(field) == "-" {
				o.dashesAtEnd++
			}
		}
	}
	return o
}
