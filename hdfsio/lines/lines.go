// Package lines cuts a stream into blocks of whole lines, so that several readers can share one file.
package lines

import (
	"bytes"
	"errors"
	"io"
)

const (
	// MaxLine is the longest line, without its newline, that a Reader holds in memory.
	MaxLine = 1 << 20
	// blockSize keeps a block in a core's own cache between reading and parsing.
	blockSize = 256 << 10
	// overlongSample is how much of a line over MaxLine is kept to show.
	overlongSample = 256
)

// Block is a stretch of whole lines. Reusing one reuses its buffer.
type Block struct {
	Data   []byte // lines, each ending in a newline
	Offset int64  // where Data starts in the decompressed file
	Size   int64  // the bytes of the file that the block stands for
	// Overlong marks a single line over MaxLine, of which Data is only the start.
	Overlong bool

	buffer []byte
}

// Reader cuts a stream into blocks of the lines that start in a range of offsets. Readers whose
// ranges adjoin give every line once.
type Reader struct {
	r          io.Reader
	offset     int64 // where rest starts in the stream
	start, end int64
	rest       []byte // read, but not yet given out
	err        error
	tail       Block
	blockSize  int
}

// NewReader reads the lines that start in [start, end) from r, which is at offset in its file.
// The offset is before start, unless a line is known to start there.
func NewReader(r io.Reader, offset, start, end int64) *Reader {
	return &Reader{r: r, offset: offset, start: start, end: end, blockSize: blockSize}
}

// UseLargeBlocks suits a slow stream that workers take turns at, since each turn costs a wake-up.
func (l *Reader) UseLargeBlocks() { l.blockSize = MaxLine }

// Tail returns the file's unterminated last line, if it is in the range, once Next has returned io.EOF.
// Its Size is 0 if there is none.
func (l *Reader) Tail() *Block { return &l.tail }

// Next fills b with the next lines, or returns io.EOF.
func (l *Reader) Next(b *Block) error {
	for l.offset < l.end {
		if err := l.read(b); err != nil {
			return err
		}
		if l.trim(b) {
			return nil
		}
	}
	return io.EOF
}

// trim cuts b to the lines in range, and reports whether any are left.
func (l *Reader) trim(b *Block) bool {
	if b.Overlong {
		return b.Offset >= l.start
	}
	lineFrom := func(offset int64) int {
		at := min(offset-b.Offset, int64(len(b.Data))) - 1
		if at < 0 {
			return 0
		}
		return int(at) + bytes.IndexByte(b.Data[at:], '\n') + 1
	}
	from, to := lineFrom(l.start), lineFrom(l.end)
	b.Data, b.Offset, b.Size = b.Data[from:to], b.Offset+int64(from), int64(to-from)
	return from < to
}

func (l *Reader) read(b *Block) error {
	b.Offset, b.Overlong = l.offset, false
	data := b.buffer[:0]
	data = append(data, l.rest...)
	for _, size := range [...]int{l.blockSize, MaxLine + 1} {
		data = l.fill(data, size)
		b.buffer = data
		if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 {
			l.give(b, data[:end], int64(end), data[end:])
			return nil
		}
	}
	if len(data) <= MaxLine {
		return l.finish(data, int64(len(data)), false)
	}

	sample, size := data[:overlongSample:overlongSample], int64(len(data))
	for l.err == nil {
		more := l.fill(data[overlongSample+1:][:0], blockSize)
		if end := bytes.IndexByte(more, '\n') + 1; end > 0 {
			data[overlongSample] = '\n'
			b.Overlong = true
			l.give(b, data[:overlongSample+1], size+int64(end), more[end:])
			return nil
		}
		size += int64(len(more))
	}
	return l.finish(sample, size, true)
}

func (l *Reader) give(b *Block, data []byte, size int64, rest []byte) {
	b.Data, b.Size = data, size
	l.rest = append(l.rest[:0], rest...)
	l.offset += size
}

// fill reads until data holds size bytes or the stream ends.
func (l *Reader) fill(data []byte, size int) []byte {
	for len(data) < size && l.err == nil {
		if cap(data) < size {
			data = append(make([]byte, 0, size), data...)
		}
		var n int
		n, l.err = l.r.Read(data[len(data):size])
		data = data[:len(data)+n]
	}
	return data
}

// finish ends the stream, given what follows its last newline.
func (l *Reader) finish(tail []byte, size int64, overlong bool) error {
	if size > 0 && l.offset >= l.start && errors.Is(l.err, io.EOF) {
		l.tail = Block{Data: append(bytes.Clone(tail), '\n'), Offset: l.offset, Size: size, Overlong: overlong}
	}
	l.rest = nil
	return l.err
}
