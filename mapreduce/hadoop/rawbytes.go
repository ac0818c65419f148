package hadoop

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"logmill/internal/mapreduce"
)

// Streaming's rawbytes record is a key and a value, each behind its length as a big-endian int32.
// The value here is one block of a run, and the key is a label.
const (
	labelBytes = 20
	// maxValue is far above any real block, and keeps a damaged length from exhausting memory.
	maxValue = 64 << 20
	// maxReducers is how many the two bytes of a label can tell apart.
	maxReducers = 31 * 128
)

// label says which run a block belongs to, and where in it. Hadoop sorts records by its bytes, and so gives a reducer one bucket after
// another, each as one run from each map task.
type label struct {
	group           mapreduce.Group
	aggregate, task uint32
	block           uint64 // below 1<<48
}

// appendRecord adds a record for one of the partitions of the keys.
func appendRecord(to []byte, partition int, l label, value []byte) []byte {
	to = binary.BigEndian.AppendUint32(to, labelBytes)
	// BinaryPartitioner hashes these two to 31*31 + partition, so no two partitions share a reducer.
	to = append(to, byte(partition/31), byte(partition%31))
	to = binary.BigEndian.AppendUint32(to, uint32(l.group))
	to = binary.BigEndian.AppendUint32(to, l.aggregate)
	to = binary.BigEndian.AppendUint32(to, l.task)
	to = binary.BigEndian.AppendUint16(to, uint16(l.block>>32))
	to = binary.BigEndian.AppendUint32(to, uint32(l.block))
	to = binary.BigEndian.AppendUint32(to, uint32(len(value)))
	return append(to, value...)
}

// partitionFor returns the partition that Hadoop gives to a reducer.
func partitionFor(reducer, reducers int) int { return (reducer + reducers - 31*31%reducers) % reducers }

var errDamagedRecord = errors.New("a record from Hadoop's shuffle is damaged or cut short")

type recordReader struct {
	in    *bufio.Reader
	value []byte
}

// next returns a record, which is valid until the next call, or io.EOF after the last.
func (r *recordReader) next() (label, []byte, error) {
	if _, err := r.in.Peek(1); err != nil {
		return label{}, nil, err
	}
	var head [4 + labelBytes + 4]byte
	if err := r.fill(head[:]); err != nil {
		return label{}, nil, err
	}
	word := func(at int) uint32 { return binary.BigEndian.Uint32(head[at:]) }
	size := word(4 + labelBytes)
	if word(0) != labelBytes || size > maxValue {
		return label{}, nil, errDamagedRecord
	}
	l := label{mapreduce.Group(word(6)), word(10), word(14), binary.BigEndian.Uint64(head[16:]) & (1<<48 - 1)}
	r.value = slices.Grow(r.value[:0], int(size))[:size]
	return l, r.value, r.fill(r.value)
}

func (r *recordReader) fill(p []byte) error {
	_, err := io.ReadFull(r.in, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errDamagedRecord
	}
	return err
}
