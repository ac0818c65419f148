package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/hdfsio/codec"
)

const sniffSize = codec.HeadSize

// Log is a file as it was when the run looked at it. Lines that are added later wait for the next run.
type Log struct {
	Name string
	// Member is set for a file in an archive, and Offset is where it starts in the stored file.
	Member bool  `json:",omitempty"`
	Offset int64 `json:",omitempty"`
	// Deflated is set for a compressed member of a zip.
	Deflated *Deflated `json:",omitempty"`
	Budget   codec.Budget
	// Hole is how many NULs an uncompressed log starts with. Bytes and all offsets count from past them.
	Hole  int64
	Bytes int64 // in storage
	// Fingerprint hashes the size and both ends of the stored bytes. An archive ends with a checksum of
	// its content, so this recognises one without unpacking it.
	Fingerprint uint64
	// Codec is the outermost one.
	Codec codec.Codec
	// Format is shared with the other logs that have it.
	Format *accesslog.Format
	// Printed is set if the log's print is known, so that reading need not take it.
	Printed bool   `json:",omitempty"`
	Site    string // for lines that name no host

	// ID, FirstName and GivenSite are the ID, FirstName and Site of the log's entry in the ledger.
	ID        uint64
	FirstName string
	GivenSite string

	// rest is set for a stream, and gives what follows the stored bytes.
	rest io.Reader
	// taken is set once a Reader has had rest.
	taken bool
	// changed is the latest change of format that a watcher has found.
	changed *atomic.Pointer[change]

	archive string // the name of the outermost archive, for a member
	// packing lists the codecs and containers around the text that have been found so far, outermost first.
	packing []codec.Codec
	// wrapped is set if Codec is only how a zip or the spool stores the member, which packing leaves out.
	wrapped bool
	// spooled is set if the stored file is a spool.
	spooled bool
}

// InputName returns the name of the file that the log is, or of the outermost archive that it is in.
func (l *Log) InputName() string { return cmp.Or(l.archive, l.Name) }

// Packing names what lies around the log's text, outermost first, for people. It is known once Head has been read.
func (l *Log) Packing() string {
	names := make([]string, len(l.packing))
	for i, c := range l.packing {
		names[i] = string(c)
	}
	return strings.Join(names, ", ")
}

// IsStream reports whether the log comes from a pipe as it is read. That works only once, and only in this process.
func (l *Log) IsStream() bool { return l.rest != nil }

// isWhole reports whether the stored bytes are the log's text, and all of it.
func (l *Log) isWhole() bool { return l.Codec == codec.Plain && !l.IsStream() }

// Divisible reports whether the log can be read from the middle.
func (l *Log) Divisible() bool { return l.isWhole() && !l.Format.HasHeaders() }

// File is an open log.
type File struct {
	*Log
	stored hdfsio.File
	reopen func() (hdfsio.File, error)
	// inner is the container that Head has found, if any.
	inner codec.Codec
}

// Open looks at an input for the first time.
func Open(ctx context.Context, store hdfsio.Store, input Input) (*File, error) {
	log := &Log{Name: input.Name, rest: input.rest}
	if input.member != nil {
		*log = *input.member
	}
	f, err := log.Reopen(ctx, store, input.Path)
	if err != nil {
		return nil, err
	}
	now := f.stored.Info()
	if !f.Member {
		f.Bytes, f.Budget = now.Size, codec.BudgetFor(now.Size)
	}
	if f.Member && !f.spooled && (now.Size != input.Size || !now.ModTime.Equal(input.ModTime)) {
		err = ErrChanged // since its archive was listed
	} else {
		err = f.sniff()
	}
	if f.IsStream() && (f.Codec != codec.Plain || f.Hole > 0) {
		err = errNeedsRest
	}
	if err != nil {
		f.Close()
		return nil, &Failure{f.Name, err}
	}
	return f, nil
}

func (f *File) sniff() error {
	buffer := endsPool.Get().(*endsBuffer)
	defer endsPool.Put(buffer)
	ends, fingerprint, err := f.fingerprint(buffer)
	if err != nil {
		return err
	}
	f.Fingerprint, f.Codec = fingerprint, codec.Sniff(ends[:len(ends)/2])
	if f.Deflated != nil {
		f.Codec = codec.Gzip
	}
	// The NULs that copytruncate leaves shrink as much as a decompression bomb does. They are allowed if the file ends in
	// data that cannot be compressed again, as a packed log does and a bomb does not.
	if end := ends[len(ends)/2:]; f.Codec != codec.Plain && !f.Member && f.Bytes > 16<<10 && len(s2.Encode(nil, end)) > len(end)/2 {
		f.Budget.Hole = 4 * codec.MaxGrowth * f.Bytes
	}
	// A sparse file that also ends in a NUL, such as lastlog, is no log and may seem to hold terabytes.
	if f.Codec != codec.Plain || f.Bytes == 0 || ends[0] != 0 || ends[len(ends)-1] == 0 {
		return nil
	}
	f.Hole, err = holeSize(f.stored.Range(f.Offset, f.Bytes))
	if err != nil {
		return err
	}
	f.Bytes -= f.Hole
	if f.Bytes > 0 && f.Hole > 0 {
		_, f.Fingerprint, err = f.fingerprint(buffer)
		return err
	}
	return ErrChanged
}

// Reopen opens the log at a path. Whether it is still the same file, [File.Check] tells.
func (l *Log) Reopen(ctx context.Context, store hdfsio.Store, path string) (*File, error) {
	reopen := func() (hdfsio.File, error) { return store.Open(ctx, path) }
	stored, err := reopen()
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %w", ErrChanged, err)
	}
	if err != nil {
		return nil, &Failure{l.Name, err}
	}
	return &File{Log: l, stored: stored, reopen: reopen}, nil
}

// Close closes the file.
func (f *File) Close() { _ = f.stored.Close() }

// ReadAt reads the stored bytes.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	return f.stored.ReadAt(p, f.Offset+f.Hole+offset)
}

func (f *File) section() *io.SectionReader { return io.NewSectionReader(f, 0, f.Bytes) }

type endsBuffer [2 * sniffSize]byte

var endsPool = sync.Pool{New: func() any { return new(endsBuffer) }}

func (f *File) fingerprint(buffer *endsBuffer) (ends []byte, fingerprint uint64, err error) {
	size := min(f.Bytes, sniffSize)
	ends = buffer[:2*size]
	for i, offset := range []int64{0, f.Bytes - size} {
		if n, err := f.ReadAt(ends[int64(i)*size:][:size], offset); int64(n) < size {
			if errors.Is(err, io.EOF) {
				err = ErrChanged
			}
			return nil, 0, err
		}
	}
	seed := uint64(f.Bytes)
	if f.Deflated != nil {
		seed ^= uint64(f.Deflated.CRC) << 32
	}
	return ends, xxh3.HashSeed(ends, seed), nil
}

// Check is called after reading, with its error if any. It returns a *Failure if reading failed, or if
// what was read may not have been the log.
func (f *File) Check(readErr error) error {
	buffer := endsPool.Get().(*endsBuffer)
	defer endsPool.Put(buffer)
	_, fingerprint, err := f.fingerprint(buffer)
	if err == nil && fingerprint != f.Fingerprint || errors.Is(err, ErrChanged) {
		return &Failure{f.Name, ErrChanged}
	}
	if errors.Is(readErr, codec.ErrCorrupt) && !f.Member && f.grows() {
		return &Failure{f.Name, ErrGrowing}
	}
	if err = cmp.Or(readErr, err); err != nil {
		return &Failure{f.Name, err}
	}
	return nil
}

// grows reports whether the file has grown since the first look, giving one written just now a moment.
func (f *File) grows() bool {
	if info := f.stored.Info(); info.Size == f.Bytes && time.Since(info.ModTime) < 5*time.Second {
		time.Sleep(300 * time.Millisecond)
	}
	now, err := f.reopen()
	if err != nil {
		return false
	}
	defer now.Close()
	return now.Info().Size > f.Bytes
}
