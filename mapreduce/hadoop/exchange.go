package hadoop

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"logmill/internal/mapreduce"
	"logmill/internal/tempfile"
)

const pipeBuffer = 256 << 10

// greeting stands for the aggregate in a record that holds nothing. Streaming does not listen to a reducer before
// its first record, so each is sent one.
const greeting = math.MaxUint32

// send writes a map task's output as records.
func (a *attempt) send(ctx context.Context, output *mapreduce.Shuffle, task int) error {
	out := bufio.NewWriterSize(a.stdout, pipeBuffer)
	for reducer := 0; task == 0 && reducer < a.Reducers; reducer++ {
		_, _ = out.Write(appendRecord(nil, reducer, label{aggregate: greeting}, nil)) // Flush returns the error
	}
	for _, bucket := range output.Buckets() {
		aggregate := slices.Index(a.shapes, bucket.Shape)
		if aggregate < 0 {
			return fmt.Errorf("the program emits to aggregate %s, which it does not list", bucket.Shape.Name())
		}
		first := label{group: bucket.Group, aggregate: uint32(aggregate), task: uint32(task)}
		sendWhole := func(reducer int) error {
			return mapreduce.WriteRun(&blockSender{out, partitionFor(reducer, a.Reducers), first}, bucket.Shape, output.Open(bucket))
		}
		var err error
		switch {
		case a.Owners != nil:
			if part := a.stage.PartOf(bucket); part >= 0 {
				err = sendWhole(a.Owners[part])
			}
		case slices.ContainsFunc(a.stage.Varying, func(v mapreduce.AnyAggregate) bool { return v.Untyped() == bucket.Shape }):
			err = sendWhole(task % a.Reducers)
		default:
			err = a.scatter(out, first, bucket.Shape, output.Open(bucket))
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return out.Flush()
}

// scatter sends each entry to the reducer that a hash of its whole key picks. So a busy group, or a common first field,
// spreads over all of them.
func (a *attempt) scatter(out *bufio.Writer, first label, shape *mapreduce.Shape, cursor mapreduce.Cursor) error {
	runs := make([]*mapreduce.RunWriter, a.Reducers)
	for partition := range runs {
		runs[partition] = mapreduce.NewRunWriter(&blockSender{out, partition, first}, shape)
	}
	for key, value := cursor.Next(); value != nil; key, value = cursor.Next() {
		runs[partitionOf(key, a.Reducers)].Add(key, value)
	}
	err := cursor.Close()
	for _, run := range runs {
		err = cmp.Or(err, run.Flush())
	}
	return err
}

// partitionOf hashes without a seed, so that every task agrees.
func partitionOf(key []byte, reducers int) int {
	if reducers == 1 {
		return 0
	}
	return int(xxh3.Hash(key) >> 32 * uint64(reducers) >> 32)
}

// blockSender makes a record of each block of a run.
type blockSender struct {
	out       *bufio.Writer
	partition int
	next      label
}

func (s *blockSender) Write(block []byte) (int, error) {
	_, err := s.out.Write(appendRecord(s.out.AvailableBuffer(), s.partition, s.next, block))
	s.next.block++
	return len(block), err
}

// receive returns a reducer's records. Their runs wait in a temporary file, so memory does not grow with the data.
func (a *attempt) receive(ctx context.Context) (*mapreduce.Shuffle, error) {
	file, err := tempfile.New("")
	if err != nil {
		return nil, err
	}
	s := &spool{file: file.File, shapes: a.shapes, runs: mapreduce.NewShuffle("")}
	s.runs.OnClose(file.Close)
	for records := (recordReader{in: bufio.NewReaderSize(a.stdin, pipeBuffer)}); ; {
		l, block, err := records.next()
		if errors.Is(err, io.EOF) {
			s.endRun()
			return s.runs, nil
		}
		if err = cmp.Or(err, ctx.Err()); err == nil && l.aggregate != greeting {
			err = s.add(l, block)
		}
		if err != nil {
			s.runs.Close()
			return nil, err
		}
	}
}

var errDisorder = errors.New("records from Hadoop's shuffle are lost, repeated or out of order: unset any key comparator, partitioner or combiner")

// spool writes runs back to back.
type spool struct {
	file   *os.File
	shapes []*mapreduce.Shape
	runs   *mapreduce.Shuffle
	// The run that is being written starts at start, and next is the label of its next block.
	start, size int64
	next        label
}

func (s *spool) add(l label, block []byte) error {
	if int(l.aggregate) >= len(s.shapes) {
		return errDamagedRecord
	}
	order := cmp.Or(cmp.Compare(uint32(l.group), uint32(s.next.group)), cmp.Compare(l.aggregate, s.next.aggregate), cmp.Compare(l.task, s.next.task))
	if l.block == 0 && order > 0 {
		s.endRun()
	} else if l != s.next {
		return errDisorder
	}
	s.next = l
	s.next.block++
	n, err := s.file.Write(block)
	s.size += int64(n)
	return err
}

func (s *spool) endRun() {
	start, length := s.start, s.size-s.start
	if length == 0 {
		return
	}
	shape := s.shapes[s.next.aggregate]
	s.runs.Add(mapreduce.Bucket{Shape: shape, Group: s.next.group}, mapreduce.StoredRun(shape, func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(s.file, start, length)), nil
	}), length)
	s.start = s.size
}
