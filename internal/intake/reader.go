package intake

import (
	"context"
	"errors"
	"io"
	"math"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/hdfsio/codec"
	"logmill/hdfsio/lines"
	"logmill/internal/ledger"
	"logmill/internal/mapreduce"
)

// Split returns the split of a log's lines from an offset at which a line starts.
func (l *Log) Split(input int, path string, from int64) mapreduce.Split {
	if l.Divisible() {
		return mapreduce.Split{Input: input, Path: path, Divisible: true, Start: from, End: l.Bytes, Bytes: l.Bytes - from}
	}
	if l.IsStream() { // its size is not known
		return mapreduce.Split{Input: input, Path: path, End: math.MaxInt64}
	}
	return mapreduce.Split{Input: input, Path: path, Start: from, End: math.MaxInt64, Bytes: l.Bytes}
}

// Reader reads the blocks of one split.
type Reader struct {
	file    *File
	content *Content
	lines   *lines.Reader
	printer *ledger.Printer
	header  []byte
	watcher *watcher
	midway  bool  // the lines before the split have not been seen
	left    int64 // of content.stored, at the last block
	err     error
}

// NewReader starts reading a split of the log. Any error waits for Close.
func (l *Log) NewReader(ctx context.Context, store hdfsio.Store, split *mapreduce.Split) *Reader {
	r := &Reader{}
	r.file, r.err = l.Reopen(ctx, store, split.Path)
	if r.err != nil {
		return r
	}
	var offset int64
	if split.Divisible {
		offset, r.midway = max(split.Start-1, 0), true
	}
	r.content, r.err = r.file.Content(offset)
	if r.err != nil {
		return r
	}
	r.left = l.Bytes - offset
	var content io.Reader = r.content
	if l.IsStream() {
		if l.taken {
			r.err = errors.New("a pipe cannot be read again: save it to a file, and give that")
			return r
		}
		content, l.taken = io.MultiReader(content, l.rest), true
	}
	if !l.isWhole() && !l.Printed {
		r.printer = new(ledger.Printer)
		content = io.TeeReader(content, r.printer)
	}
	if !l.isWhole() && l.Format.InOrder {
		r.watcher = newWatcher(l, content)
		content = r.watcher.ahead
	}
	if !split.Divisible && split.Start > 0 { // lines that are already counted still set the header
		r.lines = lines.NewReader(io.LimitReader(content, split.Start), 0, 0, split.Start)
		var block mapreduce.Block
		for r.Next(&block) {
			r.left += block.Stored
		}
		offset = split.Start
		if errors.Is(r.err, io.EOF) {
			r.err = nil
		}
	}
	r.lines = lines.NewReader(content, offset, split.Start, split.End)
	if l.Codec != codec.Plain {
		r.lines.UseLargeBlocks()
	}
	return r
}

// Next fills block, and returns false at the end or on an error.
func (r *Reader) Next(block *mapreduce.Block) bool {
	if r.err == nil {
		r.err = r.lines.Next(&block.Block)
	}
	if r.err != nil {
		return false
	}
	if r.midway { // only the first block tells where the split's first line starts
		r.midway = false
		r.header, r.err = r.file.headerAt(block.Offset)
		if r.err != nil {
			return false
		}
	}
	block.Header = r.header
	if !block.Overlong {
		r.header = r.file.Format.Header(r.header, block.Data)
	}
	block.Stored, r.left = r.left-r.content.stored.left, r.content.stored.left
	if r.file.IsStream() {
		block.Stored = block.Size
	}
	if r.watcher != nil && !block.Overlong {
		r.err = r.watcher.watch(&block.Block)
	}
	return r.err == nil
}

// End is what only reading a log to its end tells.
type End struct {
	// Tail is the unterminated last line, if the split has one.
	Tail *mapreduce.Block `json:",omitempty"`
	// Print is that of a compressed log or a stream, unless it is Printed.
	Print *ledger.Print `json:",omitempty"`
	// Format is that of the last lines, if they have gained fields.
	Format *accesslog.Format `json:",omitempty"`
}

// Close ends the reading. Its error is a *Failure, and means that the blocks given out must not be used.
func (r *Reader) Close() (end End, err error) {
	if r.file == nil {
		return end, r.err
	}
	defer r.file.Close()
	if r.content != nil {
		r.content.Close()
	}
	if r.lines == nil || !errors.Is(r.err, io.EOF) {
		return end, r.file.Check(r.err)
	}
	if tail := r.lines.Tail(); tail.Size > 0 {
		if r.midway {
			r.header, err = r.file.headerAt(tail.Offset)
			if err != nil {
				return end, r.file.Check(err)
			}
		}
		end.Tail = &mapreduce.Block{Block: *tail, Header: r.header}
	}
	if last := r.file.formatAt(math.MaxInt64); last != r.file.Format {
		end.Format = last
	}
	if r.printer != nil {
		end.Print = new(r.printer.Print())
	}
	return end, r.file.Check(nil)
}
