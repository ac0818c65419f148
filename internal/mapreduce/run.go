package mapreduce

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
)

// Cursor reads entries in key order, each key once.
type Cursor interface {
	// Next returns the next entry, which is valid until the next call and must not be changed.
	// The value is nil at the end, or after an error.
	Next() (key []byte, value []uint64)
	// Close returns the error that ended the cursor early, if any.
	Close() error
}

// Run is a sorted sequence of one aggregate's entries, which a call opens.
type Run func() Cursor

// A stored run is a series of blocks, among which those of other aggregates may stand. A block is the
// aggregate's name and then its entries, both behind their length as a varint. An entry is the number of
// bytes that its key shares with the one before in the block, the number of other bytes, those bytes,
// and each word of the value with its sign in the lowest bit. See putNumber for an entry's numbers.
const (
	runBlockBytes = 32 << 10
	// maxRunBlock is far above any real block, and keeps a damaged length from exhausting memory.
	maxRunBlock = 64 << 20
	maxNumber   = 9 // bytes
)

// RunWriter stores a run. It makes one Write for each block, and each block can be read alone.
type RunWriter struct {
	out      io.Writer
	shape    *Shape
	entries  []byte
	previous []byte
	block    []byte
	err      error
}

// NewRunWriter starts a run of an aggregate.
func NewRunWriter(out io.Writer, shape *Shape) *RunWriter {
	return &RunWriter{out: out, shape: shape, previous: make([]byte, 0, 256)}
}

// Add appends an entry, whose key must sort after the last.
func (w *RunWriter) Add(key []byte, value []uint64) {
	shared := sharedPrefix(w.previous, key)
	fresh := key[shared:]
	entries := slices.Grow(w.entries, len(fresh)+maxNumber*(2+len(value)))
	room := entries[:cap(entries)]
	at := putNumber(room, putNumber(room, len(entries), uint64(shared)), uint64(len(fresh)))
	at += copy(room[at:], fresh)
	for _, word := range value {
		at = putNumber(room, at, word<<1^uint64(int64(word)>>63))
	}
	entries = room[:at]
	w.entries, w.previous = entries, append(w.previous[:0], key...)
	if len(entries) >= runBlockBytes {
		_ = w.Flush() // the next Flush returns the error
	}
}

// putNumber writes seven bits a byte, like a varint, but needs no loop: as many low bits of the first byte are
// zero as bytes follow it. A first byte of zero is followed by all eight.
func putNumber(room []byte, at int, n uint64) (next int) {
	to := (*[maxNumber]byte)(room[at : at+maxNumber])
	more := uint(bits.Len64(n|1)-1) * 37 >> 8 // divided by 7
	if more > 7 {
		to[0] = 0
		binary.LittleEndian.PutUint64(to[1:], n)
		return at + maxNumber
	}
	binary.LittleEndian.PutUint64(to[:], (n<<1|1)<<more)
	return at + 1 + int(more)
}

// number reads what putNumber wrote at the start of data, and returns its size.
func number(data *[maxNumber]byte) (n uint64, size int) {
	word := binary.LittleEndian.Uint64(data[:])
	size = bits.TrailingZeros64(word) + 1
	if size > 8 {
		return binary.LittleEndian.Uint64(data[1:]), maxNumber
	}
	return word >> size & (1<<(7*size&63) - 1), size
}

func sharedPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	if limit < 8 {
		for n < limit && a[n] == b[n] {
			n++
		}
		return n
	}
	for ; ; n = min(n+8, limit-8) {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 || n == limit-8 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
}

// Flush writes the entries added so far, and returns the first error that writing met.
func (w *RunWriter) Flush() error {
	w.writeBlock(w.entries)
	w.entries, w.previous = w.entries[:0], w.previous[:0]
	return w.err
}

func (w *RunWriter) writeBlock(entries []byte) {
	if len(entries) > 0 && w.err == nil {
		w.block = append(binary.AppendUvarint(w.block[:0], uint64(len(w.shape.name))), w.shape.name...)
		w.block = append(binary.AppendUvarint(w.block, uint64(len(entries))), entries...)
		_, w.err = w.out.Write(w.block)
	}
}

// WriteRun stores all that a cursor holds, and closes it.
func WriteRun(out io.Writer, shape *Shape, cursor Cursor) error {
	w := NewRunWriter(out, shape)
	for key, value := cursor.Next(); value != nil && w.err == nil; key, value = cursor.Next() {
		w.Add(key, value)
	}
	return cmp.Or(cursor.Close(), w.Flush())
}

var errDamagedRun = errors.New("stored state is damaged: a block does not decode")

// StoredRun returns the run of one aggregate in the stream that open gives.
func StoredRun(shape *Shape, open func() (io.ReadCloser, error)) Run {
	return func() Cursor {
		source, err := open()
		if err != nil {
			return failedCursor{err}
		}
		return &storedCursor{source: source, in: bufio.NewReaderSize(source, 256), shape: shape, key: make([]byte, 0, 256), value: make([]uint64, shape.words)}
	}
}

type storedCursor struct {
	source      io.Closer
	in          *bufio.Reader
	shape       *Shape
	block, rest []byte
	key         []byte
	value       []uint64
	copyTo      *RunWriter // if set, is given each block as it is
	err         error
}

func (c *storedCursor) Next() (key []byte, value []uint64) {
	for len(c.rest) == 0 {
		if c.err != nil {
			return nil, nil
		}
		c.readBlock()
	}
	// A block has room behind it for the numbers of an entry, so that reading one that is cut off does no harm.
	size, block := len(c.rest), c.rest[:cap(c.rest)]
	shared, fresh, at := uint64(block[0]>>1), uint64(block[1]>>1), 2
	if block[0]&block[1]&1 == 0 { // seldom, and a branch lets the next entry start sooner
		var n int
		shared, at = number((*[maxNumber]byte)(block))
		fresh, n = number((*[maxNumber]byte)(block[at:]))
		at += n
	}
	if at <= size && shared <= uint64(len(c.key)) && fresh <= uint64(size-at) {
		c.key, value = append(c.key[:shared], block[at:at+int(fresh)]...), c.value
		at += int(fresh)
		for i := range value {
			zigzag, n := number((*[maxNumber]byte)(block[at:]))
			value[i], at = zigzag>>1^-(zigzag&1), at+n
		}
		if at <= size {
			c.rest = block[at:size]
			return c.key, value
		}
	}
	c.rest, c.err = nil, errDamagedRun
	return nil, nil
}

func (c *storedCursor) readBlock() {
	c.err = c.readField()
	if c.err != nil {
		return
	}
	wanted := string(c.block) == c.shape.name
	c.err = c.readField()
	if errors.Is(c.err, io.EOF) {
		c.err = errDamagedRun
	}
	if wanted && c.err == nil {
		c.rest, c.key = c.block, c.key[:0]
		if c.copyTo != nil {
			c.copyTo.writeBlock(c.block)
		}
	}
}

// readField reads a length and that many bytes. It returns io.EOF only if the stream ends before both.
func (c *storedCursor) readField() error {
	size, err := binary.ReadUvarint(c.in)
	if err != nil {
		return err
	}
	if size > maxRunBlock {
		return errDamagedRun
	}
	c.block = slices.Grow(c.block[:0], int(size)+maxNumber*(2+c.shape.words))[:size]
	_, err = io.ReadFull(c.in, c.block)
	if errors.Is(err, io.EOF) {
		return errDamagedRun
	}
	return err
}

func (c *storedCursor) Close() error {
	if err := c.source.Close(); c.err == nil || errors.Is(c.err, io.EOF) {
		return err
	}
	return c.err
}

// failedCursor is empty, and ends with its error, which may be nil.
type failedCursor struct{ err error }

func (failedCursor) Next() ([]byte, []uint64) { return nil, nil }
func (c failedCursor) Close() error           { return c.err }
