package codec

import (
	"errors"
	"hash/crc32"
	"io"
)

var (
	errGzipHeader   = errors.New("invalid gzip header")
	errGzipChecksum = errors.New("wrong checksum")
)

// gzipReader reads the members of a gzip file (RFC 1952) as one stream.
type gzipReader struct {
	inflater
	given    int // how much of out has been returned
	inMember bool
	crc      uint32
	size     uint32
}

func (g *gzipReader) reset(source io.Reader) {
	g.source, g.at, g.end, g.drained, g.bits, g.bitCount, g.err = source, 0, 0, false, 0, 0, nil
	g.written, g.given, g.inMember, g.inBlock, g.lastBlock = 0, 0, false, false, false
}

func (g *gzipReader) Read(p []byte) (int, error) {
	for g.given == g.written && len(p) > 0 {
		if g.err != nil {
			return 0, g.err
		}
		if g.inMember {
			g.unpack(len(p))
		} else {
			g.startMember()
		}
	}
	n := copy(p, g.out[g.given:g.written])
	g.given += n
	return n, nil
}

func (g *gzipReader) unpack(wanted int) {
	if g.written > outputSize-historySize {
		g.written = copy(g.out[:], g.out[g.written-historySize:g.written])
		g.given = g.written
	}
	ended := g.decode(min(g.written+wanted, outputSize))
	fresh := g.out[g.given:g.written]
	g.crc, g.size = crc32.Update(g.crc, crc32.IEEETable, fresh), g.size+uint32(len(fresh))
	if ended {
		if crc, size := uint32(g.take(32)), uint32(g.take(32)); crc != g.crc || size != g.size {
			g.fail(errGzipChecksum)
		}
		g.align()
		g.inMember = false
	}
	if g.err != nil { // what was decoded last may come from zeros past the end
		g.given = g.written
	}
}

func (g *gzipReader) startMember() {
	const hasHeaderSum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	g.need()
	for g.at < g.end && (g.in[g.at] == 0 || g.in[g.at] == '\r' || g.in[g.at] == '\n') && g.err == nil { // tapes and some uploads pad a file
		g.at++
		g.need()
	}
	if g.at == g.end && g.err == nil {
		g.err = io.EOF
		return
	}
	if g.take(24) != 0x088b1f {
		g.fail(errGzipHeader)
	}
	flags := g.take(8)
	skip := func(n int) {
		for range n {
			g.take(8)
		}
	}
	skip(6)
	if flags&hasExtra != 0 {
		skip(g.take(16))
	}
	for _, text := range []int{hasName, hasComment} {
		for more := flags&text != 0; more; {
			more = g.take(8) != 0
		}
	}
	if flags&hasHeaderSum != 0 {
		skip(2)
	}
	g.inMember, g.crc, g.size, g.written, g.given = true, 0, 0, 0, 0
}
