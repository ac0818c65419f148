package mapreduce

import (
	"context"
	"sync/atomic"

	"logmill/hdfsio/lines"
)

// Split is a piece of an input file: the lines that start in [Start, End) of its decompressed content.
type Split struct {
	Input int    // which of the program's inputs it belongs to
	Path  string // where the file is; a runner may point it at a copy
	// Divisible says that the file can be read from any offset. Otherwise the split is the whole file.
	Divisible  bool
	Start, End int64
	// Bytes is how much there is to read from storage, which is End-Start if the split is divisible.
	Bytes int64
	// Weight is for a split that stands for other work than reading. Mapping so many bytes of plain text takes as long.
	Weight int64
}

// Divide cuts the splits that allow it into even pieces of at most size bytes.
func Divide(splits []Split, size int64) []Split {
	var pieces []Split
	for _, split := range splits {
		for split.Divisible && split.Bytes > size {
			piece := split
			piece.Bytes = split.Bytes / ((split.Bytes + size - 1) / size)
			piece.End = piece.Start + piece.Bytes
			pieces = append(pieces, piece)
			split.Start, split.Bytes = piece.End, split.Bytes-piece.Bytes
		}
		pieces = append(pieces, split)
	}
	return pieces
}

// Block is a stretch of lines on its way to a mapper.
type Block struct {
	lines.Block
	Split *Split
	// Header is whatever earlier lines of the file say about these. It does not change.
	Header []byte
	// Stored is how many bytes of storage were read for the block, for showing progress.
	Stored int64
}

// Program is the map side of a computation. All that it has to tell, it emits, so a task that is
// retried counts once. Its methods are safe for concurrent use.
type Program interface {
	// Aggregates lists every aggregate that the program emits to.
	Aggregates() []AnyAggregate
	// Open starts reading a split.
	Open(ctx context.Context, split *Split) Source
	// NewMapper returns the mapper of one worker, which may keep about memory bytes of its own.
	NewMapper(ctx context.Context, out *Emitter, memory int64) (Mapper, error)
	// Spec returns the bytes from which a [Loader] makes the same program on another machine.
	Spec() ([]byte, error)
}

// Source reads one split. Several workers may take turns at it, one at a time.
type Source interface {
	// Next fills block, and returns false at the end or on an error.
	Next(block *Block) bool
	// Close emits what reading found out, and returns any error that must stop the run.
	Close(out *Emitter) error
}

// Mapper is one worker's map function.
type Mapper interface {
	// Map emits what a block holds. It must not keep the block.
	Map(block *Block) error
	// Flush emits whatever Map has held back.
	Flush() error
}

// Work is a program and its input.
type Work struct {
	Program Program
	Splits  []Split
	// Folder is where mappers may write files of their own. A cluster lends them another as well: see [Emitter.Folder].
	Folder string
	// Progress counts the bytes of storage read, towards the sum of the splits' Bytes.
	Progress *atomic.Int64
	// Followed tells a cluster that another job is likely to come straight after this one.
	Followed bool
}

// Runner maps and shuffles.
type Runner interface {
	// Run returns the combined output of mapping all the splits, which the caller closes.
	Run(ctx context.Context, work Work) (*Shuffle, error)
}
