package ledger

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

const (
	// HeadSize is how much of a log's start is hashed without a gap.
	HeadSize = 64 << 10
	// sampleSize is how much is hashed at each later mark, and at the end.
	sampleSize = 4 << 10
	headLines  = 64
	// lineStart puts a mark just past a line's client and time, to tell apart lines that are half written.
	lineStart = 56
	markBytes = 4
)

// Marks are 32-bit hashes taken at offsets that depend only on the content before them. So if one text
// starts with another, its marks start with the other's.
type Marks []byte

func (m Marks) add(hash uint64) Marks { return binary.LittleEndian.AppendUint32(m, uint32(hash)) }

// Agree reports whether the marks are the same as far as both go.
func (m Marks) Agree(other Marks) bool {
	n := min(len(m), len(other))
	return bytes.Equal(m[:n], other[:n])
}

// Print identifies a log by its decompressed content, and holds none of it.
type Print struct {
	Marks Marks  `json:"marks"`
	Size  int64  `json:"size"`
	Tail  uint64 `json:"tail"` // the hash of the sample that ends at Size
}

// HeadMarks returns the marks in a log's first HeadSize bytes: within and after each of the first lines,
// and after every sampleSize bytes. Each hashes all that comes before it.
func HeadMarks(head []byte) Marks {
	head = head[:min(len(head), HeadSize)]
	marks := make(Marks, 0, markBytes*(2*headLines+HeadSize/sampleSize))
	var hash uint64
	for at, line, lines := 0, 0, 0; ; {
		next := (at/sampleSize + 1) * sampleSize
		if lines < headLines {
			if at < line+lineStart {
				next = min(next, line+lineStart)
			}
			if end := bytes.IndexByte(head[at:min(next, len(head))], '\n'); end >= 0 {
				next = at + end + 1
				line, lines = next, lines+1
			}
		}
		if next > len(head) {
			return bytes.Clone(marks) // without the spare room, as a run may hold many
		}
		hash = xxh3.HashSeed(head[at:next], hash)
		marks, at = marks.add(hash), next
	}
}

// nextMark returns the first mark past the head and after offset. There are four to each doubling.
func nextMark(offset int64) int64 {
	offset = max(offset, HeadSize)
	step := int64(1) << (bits.Len64(uint64(offset)) - 3)
	return (offset/step + 1) * step
}

var samples = sync.Pool{New: func() any { return new([sampleSize]byte) }}

// TailAt returns the Tail that a file had when it was size bytes long.
func TailAt(file io.ReaderAt, size int64) (uint64, error) {
	buffer := samples.Get().(*[sampleSize]byte)
	defer samples.Put(buffer)
	sample := buffer[:min(size, sampleSize)]
	if n, err := file.ReadAt(sample, size-int64(len(sample))); n < len(sample) {
		return 0, err
	}
	return xxh3.Hash(sample), nil
}

// PrintOf samples an uncompressed file, given its head, with up to atOnce reads under way.
func PrintOf(file io.ReaderAt, head []byte, size int64, atOnce int) (Print, error) {
	if size <= int64(len(head)) {
		file = bytes.NewReader(head)
	}
	var offsets []int64
	for offset := nextMark(0); offset <= size; offset = nextMark(offset) {
		offsets = append(offsets, offset)
	}
	offsets = append(offsets, size)
	hashes := make([]uint64, len(offsets))
	readShare := func(first int) (err error) {
		for i := first; i < len(offsets) && err == nil; i += atOnce {
			hashes[i], err = TailAt(file, offsets[i])
		}
		return err
	}
	var others errgroup.Group
	for first := 1; first < min(atOnce, len(offsets)); first++ {
		others.Go(func() error { return readShare(first) })
	}
	if err := cmp.Or(readShare(0), others.Wait()); err != nil {
		return Print{}, err
	}
	p := Print{Marks: HeadMarks(head), Size: size, Tail: hashes[len(hashes)-1]}
	for _, hash := range hashes[:len(hashes)-1] {
		p.Marks = p.Marks.add(hash)
	}
	return p, nil
}

// Printer takes the print of a stream that is written to it.
type Printer struct {
	head, last []byte
	later      Marks
	size       int64
}

func (p *Printer) Write(data []byte) (int, error) {
	p.head = append(p.head, data[:min(len(data), HeadSize-len(p.head))]...)
	for rest := data; len(rest) > 0; {
		mark := nextMark(p.size)
		piece := rest[:min(int64(len(rest)), mark-p.size)]
		kept := min(len(p.last), max(sampleSize-len(piece), 0))
		p.last = append(append(p.last[:0], p.last[len(p.last)-kept:]...), piece[max(len(piece)-sampleSize, 0):]...)
		p.size += int64(len(piece))
		if p.size == mark {
			p.later = p.later.add(xxh3.Hash(p.last))
		}
		rest = rest[len(piece):]
	}
	return len(data), nil
}

// Print returns the print of what has been written so far.
func (p *Printer) Print() Print {
	return Print{Marks: append(HeadMarks(p.head), p.later...), Size: p.size, Tail: xxh3.Hash(p.last)}
}
