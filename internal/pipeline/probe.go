package pipeline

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

	"logmill/hdfsio"
	"logmill/internal/intake"
	"logmill/internal/ledger"
)

// probe is what the run knows of one input before it maps anything.
type probe struct {
	intake.Input
	store hdfsio.Store
	log   *intake.Log
	err   error

	// known is set for an archive that the ledger recognises without unpacking.
	known *ledger.Entry
	// offer has only the marks of the head until whole is set, which takes unpacking an archive.
	offer ledger.Offer
	whole bool
	tails map[int64]uint64
	// scrap is set if the format is unknown, but the file may be just the start of a log.
	scrap bool
}

// isScrap reports whether a file holds no more than the rest of a line that copytruncate cut in two,
// and a line that is half written.
func isScrap(head []byte) bool {
	const longest = 16 << 10
	return len(head) < longest && bytes.Count(head, []byte("\n")) < 2 && bytes.Count(head, []byte("\r")) < 2 && hdfsio.Unsupported(head) == ""
}

// stamp hashes what a listing tells of a file. It is 0 if that cannot be relied on: a file written just
// now may be written again within one tick of the file system's clock.
func stamp(input intake.Input, now time.Time) uint64 {
	if input.Pipe || input.ETag == "" && now.Sub(input.ModTime) < 2*time.Second {
		return 0
	}
	return xxh3.Hash(fmt.Appendf(nil, "%q %d %d %q", input.Path, input.Size, input.ModTime.UnixNano(), input.ETag))
}

// callsAtOnce is how many calls to the input's store are worth having under way.
func (p *probe) callsAtOnce() int {
	if hdfsio.IsLocal(p.Path) {
		return 1
	}
	return 16 // each is a round trip
}

// heads spares each of thousands of small logs a buffer of its own.
var heads = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// inspect finds the input's format, and as much of its print as is cheap.
func (p *probe) inspect(ctx context.Context, settings *Settings, known *ledger.Ledger) error {
	file, err := intake.Open(ctx, p.store, p.Input)
	if err != nil {
		return err
	}
	defer file.Close()
	p.log = file.Log
	p.log.Site = intake.SiteOf(p.Name, settings.Sites, settings.Site)
	if p.known = known.Archive(file.Fingerprint); p.known != nil {
		return nil
	}
	buffer := heads.Get().(*bytes.Buffer)
	defer heads.Put(buffer)
	head, err := file.Head(buffer)
	if err != nil {
		return file.Check(err)
	}
	if len(head) < ledger.HeadSize && !bytes.Contains(head, []byte("\n")) {
		p.offer.FirstLine = bytes.Clone(head)
	}
	if err := file.Detect(head, settings.FormatOptions()); err != nil {
		p.scrap = isScrap(head)
		return file.Check(err)
	}
	p.offer.TailAt = func(size int64) (uint64, error) { return p.tailAt(ctx, size) }
	switch p.whole = true; {
	case file.Codec == hdfsio.Plain:
		p.offer.Print, err = ledger.PrintOf(file, head, file.Bytes, p.callsAtOnce())
	case len(head) < ledger.HeadSize:
		p.offer.Print, err = ledger.PrintOf(nil, head, int64(len(head)), 1)
	default:
		p.offer.Marks, p.whole = ledger.HeadMarks(head), false
	}
	if err != nil {
		return file.Check(err)
	}
	return nil
}

func (p *probe) tailAt(ctx context.Context, size int64) (tail uint64, err error) {
	if p.log.Codec != hdfsio.Plain {
		if _, ok := p.tails[size]; !ok {
			err = p.unpack(ctx, []int64{size})
		}
		return p.tails[size], err
	}
	file, err := p.log.Reopen(ctx, p.store, p.Path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	tail, err = ledger.TailAt(file, size)
	return tail, file.Check(err)
}

// unpack reads an archive through, for its whole print and for its tails at some sizes.
func (p *probe) unpack(ctx context.Context, sizes []int64) error {
	file, err := p.log.Reopen(ctx, p.store, p.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := file.Content(0)
	if err != nil {
		return file.Check(err)
	}
	defer content.Close()
	if p.tails == nil {
		p.tails = map[int64]uint64{}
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
			read, p.tails[next], err = next, printer.Print().Tail, ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		p.offer.Print, p.whole, err = printer.Print(), true, nil
	}
	return file.Check(err)
}
