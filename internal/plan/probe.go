package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/hdfsio/codec"
	"logmill/internal/intake"
	"logmill/internal/ledger"
)

// probe is what the run knows of one input before it maps anything.
type probe struct {
	*intake.Input
	stamp uint64
	// site is that of the input if no rule matches its name: the run's, or that of the archive that it is in.
	site string
	// archive is the outermost one that the input is in. It is nil for a file of its own.
	archive *archive
	// members is set if the input turned out to be an archive.
	members *intake.Listing
	// refused is set for a member that its archive cannot give.
	refused error
	log     *intake.Log
	err     error

	// waiting is set for a compressed file that is unpacked only if the ledger does not know its fingerprint.
	waiting bool
	// known is the entry of a compressed file that the ledger recognises by its fingerprint.
	known *ledger.Entry
	// offer has only the marks of the head unless whole is set. For a compressed file or a stream, that takes reading it all.
	offer ledger.Offer
	whole bool
	tails map[int64]uint64 // by size, the Tail that a compressed file's text has there
	// scrap is set if the format is unknown, but the file may be just the start of a log.
	scrap bool
}

// isScrap reports whether a file holds no more than the rest of a line that copytruncate cut in two,
// and a line that is half written.
func isScrap(head []byte) bool {
	const longest = 16 << 10
	return len(head) < longest && bytes.Count(head, []byte("\n")) < 2 && bytes.Count(head, []byte("\r")) < 2 && codec.Unsupported(head) == ""
}

// stamp hashes what a listing tells of a file. It is 0 if that cannot be relied on: a file written just
// now may be written again within one tick of the file system's clock.
func (d *draft) stamp(input *intake.Input) uint64 {
	if input.Pipe || input.ETag == "" && d.Started.Sub(input.ModTime) < 2*time.Second {
		return 0
	}
	return xxh3.Hash(fmt.Appendf(nil, "%s\x00%d %d %s\x00%s", input.Path, input.Size, input.ModTime.UnixNano(), input.ETag, intake.SiteOf(input.Name, d.Sites, d.Site)))
}

// callsAtOnce is how many calls to the input's store are worth having under way.
func (x *probe) callsAtOnce() int {
	if hdfsio.IsLocal(x.Path) {
		return 1
	}
	return 64 // each is a round trip
}

// heads spares each of thousands of small logs a buffer of its own.
var heads = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// smallArchive is the size up to which unpacking a file's head costs less than opening it twice.
const smallArchive = 32 << 10

func (x *probe) isPacked() bool { return x.log != nil && x.log.Codec != codec.Plain }

// open takes the first look at an input.
func (d *draft) open(ctx context.Context, x *probe) error {
	if x.refused != nil {
		return x.refused
	}
	file, err := intake.Open(ctx, d.Store, *x.Input)
	if err != nil {
		return err
	}
	defer file.Close()
	x.log = file.Log
	x.waiting = x.isPacked() && file.Bytes > smallArchive && d.ledger.Len() > 0
	if x.waiting {
		return nil
	}
	return d.inspect(ctx, x, file)
}

// reopen inspects a compressed file that the ledger does not know.
func (d *draft) reopen(ctx context.Context, x *probe) error {
	file, err := x.log.Reopen(ctx, d.Store, x.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	return d.inspect(ctx, x, file)
}

// inspect finds the input's format, and as much of its print as is cheap.
func (d *draft) inspect(ctx context.Context, x *probe, file *intake.File) error {
	buffer := heads.Get().(*bytes.Buffer)
	defer heads.Put(buffer)
	head, err := file.Head(buffer)
	if err != nil {
		return file.Check(err)
	}
	if file.IsArchive() {
		members, err := d.Lister.Members(ctx, *x.Input, file)
		x.members = &members
		return err
	}
	if len(head) < ledger.HeadSize && !bytes.Contains(head, []byte("\n")) {
		x.offer.FirstLine = bytes.Clone(head)
	}
	if err := file.Detect(head, d.Format); err != nil {
		if file.Codec == codec.Parquet && !errors.Is(err, accesslog.ErrNoRequests) && !errors.Is(err, accesslog.ErrIsOutput) {
			// Nobody can look into it as into a text, so it is never passed over.
			return file.Check(fmt.Errorf("it is a Parquet file whose columns are not those of a known log; read as JSON, %s", err.Error()))
		}
		x.scrap = isScrap(head)
		return file.Check(err)
	}
	x.whole = true
	switch {
	case file.Codec == codec.Plain && !file.IsStream():
		x.offer.Print, err = ledger.PrintOf(file, head, file.Bytes, x.callsAtOnce())
	case len(head) < ledger.HeadSize:
		x.offer.Print, err = ledger.PrintOf(nil, head, int64(len(head)), 1)
	default:
		x.offer.Marks, x.whole = ledger.HeadMarks(head), false
	}
	if err != nil {
		return file.Check(err)
	}
	return nil
}

func (x *probe) tailAt(ctx context.Context, store hdfsio.Store, size int64) (tail uint64, err error) {
	if x.log.Codec != codec.Plain {
		if _, ok := x.tails[size]; !ok {
			err = x.unpack(ctx, store, []int64{size})
		}
		return x.tails[size], err
	}
	file, err := x.log.Reopen(ctx, store, x.Path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	tail, err = ledger.TailAt(file, size)
	return tail, file.Check(err)
}

// unpack reads a compressed file through, for its whole print and for its tails at some sizes.
func (x *probe) unpack(ctx context.Context, store hdfsio.Store, sizes []int64) error {
	file, err := x.log.Reopen(ctx, store, x.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := file.Content(0)
	if err != nil {
		return file.Check(err)
	}
	defer content.Close()
	if x.tails == nil {
		x.tails = map[int64]uint64{}
	}
	const step = 16 << 20 // between looks at ctx
	var printer ledger.Printer
	var read int64
	slices.Sort(sizes)
	for sizes = slices.Compact(sizes); err == nil; {
		next := read + step
		if len(sizes) > 0 && sizes[0] <= next {
			next, sizes = sizes[0], sizes[1:]
		}
		if _, err = io.CopyN(&printer, content, next-read); err == nil {
			read, x.tails[next], err = next, printer.Print().Tail, ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		x.offer.Print, x.whole, err = printer.Print(), true, nil
	}
	return file.Check(err)
}
