package intake

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/s2"

	"logmill/hdfsio/codec"
	"logmill/internal/tempfile"
)

// StreamStart is how much of a stream is saved, to tell its format and whether the ledger could know it.
const StreamStart = 4 << 20

// errNeedsRest is the error of a stream whose start does not tell enough.
var errNeedsRest = errors.New("the pipe must be saved before it is read")

// pipe is an input that can be read only once.
type pipe struct {
	saved *tempfile.File
	// rest gives what follows the saved bytes. It is nil if those are all.
	rest io.Reader
}

// takePipe gives an input the path of its pipe's copy. If the Lister streams, that may hold only the start.
func (l *Lister) takePipe(ctx context.Context, input *Input) error {
	name := input.Path
	if name == "-" && l.pipes[name] == nil {
		input.Path = redirectedFile(l.Stdin)
		if input.Path != "" {
			return nil
		}
	}
	var err error
	p := l.pipes[name]
	switch {
	case p == nil && l.Streams && len(l.Patterns) == 1 && l.Patterns[0] == name:
		p, err = l.saveStart(l.openPipe(ctx, name))
	case p == nil:
		p, err = l.saveAll(l.openPipe(ctx, name))
	case p.rest != nil && !l.Streams:
		p, err = l.saveAll(io.MultiReader(io.NewSectionReader(p.saved, 0, StreamStart), p.rest))
	}
	if err != nil {
		return fmt.Errorf("saving input %s to a temporary file: %w", name, err)
	}
	if l.pipes == nil {
		l.pipes = map[string]*pipe{}
	}
	l.pipes[name] = p
	input.Path, input.rest = p.saved.Path, p.rest
	return nil
}

func (l *Lister) saveStart(source io.Reader) (*pipe, error) {
	file, err := l.newTemp()
	if err != nil {
		return nil, err
	}
	size, err := copyInBlocks(file, io.LimitReader(source, StreamStart))
	if size < StreamStart {
		source = nil
	}
	return &pipe{file, source}, err
}

func (l *Lister) saveAll(source io.Reader) (*pipe, error) {
	asIs, err := l.newTemp()
	if err != nil {
		return nil, err
	}
	packed, err := l.newTemp()
	if err != nil {
		return nil, err
	}
	file, err := save(source, asIs, packed, plainRoom(asIs.Path))
	return &pipe{saved: file}, err
}

// save copies source into one of two files, and returns that one. Text of under room bytes stays as it is, which
// is cheaper to write and can be read by all workers at once. More is packed, to spare the disk.
func save(source io.Reader, asIs, packed *tempfile.File, room int64) (*tempfile.File, error) {
	in := bufio.NewReaderSize(source, sniffSize)
	head, err := in.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return asIs, err
	}
	if len(head) < sniffSize || codec.Sniff(head) != codec.Plain {
		room = math.MaxInt64
	}
	size, err := copyInBlocks(asIs, io.LimitReader(in, room))
	if err != nil || size < room {
		return asIs, err
	}
	packer := s2.NewWriter(packed, s2.WriterSnappyCompat(), s2.WriterConcurrency(2))
	_, err = packer.ReadFrom(io.NewSectionReader(asIs, 0, size))
	if err == nil {
		asIs.Close()
		_, err = packer.ReadFrom(in)
	}
	return packed, cmp.Or(err, packer.Close())
}

// copyInBlocks makes large, aligned writes, which cost the system least. So it hides the file's own ReadFrom.
func copyInBlocks(file io.Writer, source io.Reader) (int64, error) {
	out := bufio.NewWriterSize(struct{ io.Writer }{file}, 512<<10)
	size, err := out.ReadFrom(source)
	return size, cmp.Or(err, out.Flush())
}

// openPipe returns a reader that gives up when ctx ends, although the pipe's writer may stay silent for ever.
func (l *Lister) openPipe(ctx context.Context, name string) io.Reader {
	source := l.Stdin
	if name != "-" {
		source = nil
	}
	widenPipe(source)
	return &abandoningReader{ctx, func(p []byte) (int, error) {
		if source == nil { // opening waits for the writer too
			file, err := os.Open(name)
			if err != nil {
				return 0, err
			}
			widenPipe(file)
			source = file
		}
		n, err := source.Read(p)
		if err != nil && name != "-" {
			_ = source.(io.Closer).Close()
		}
		return n, err
	}, nil}
}

// abandoningReader leaves behind a read that cannot be interrupted, and with it the buffer, once its context ends.
type abandoningReader struct {
	ctx  context.Context
	read func([]byte) (int, error)
	err  error
}

func (r *abandoningReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		for n < len(p) && err == nil {
			var more int
			more, err = r.read(p[n:])
			n += more
		}
		done <- err
	}()
	select {
	case r.err = <-done:
		return n, r.err
	case <-r.ctx.Done():
		r.err = r.ctx.Err()
		return 0, r.err
	}
}
