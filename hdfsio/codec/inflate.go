package codec

import (
	"encoding/binary"
	"errors"
	"io"
)

// Most logs are kept gzipped, and one stream can be unpacked by only one core, so that sets the pace of a
// run. Logs are mostly long matches. This decoder takes input 64 bits at a time and copies matches 16
// bytes at a time, which the libraries do not.

const (
	historySize = 32 << 10
	inputSize   = 64 << 10
	outputSize  = 256 << 10 // history included
	// slack lets a load or a match run past the end of a buffer.
	slack = 512
)

var errBadDeflate = errors.New("invalid compressed data")

// inflater decodes the deflate streams of RFC 1951, and gives the bytes between them too.
type inflater struct {
	source   io.Reader
	in       [inputSize + slack]byte
	at, end  int // of the unread input
	drained  bool
	bits     uint64
	bitCount uint

	out     [outputSize + slack]byte
	written int

	inBlock, lastBlock bool
	stored             int // bytes left in a block that is not compressed, or -1
	lengths, distances huffman
	err                error
}

// need reads on until 16 bytes wait, or the source ends. After that zeros are read, and fail notices.
func (f *inflater) need() {
	if f.end-f.at >= 16 || f.err != nil {
		return
	}
	if f.drained {
		f.checkEnd()
		return
	}
	keep := min(f.at, 8) // bits that were taken early may be given back
	f.at, f.end = keep, copy(f.in[:], f.in[f.at-keep:f.end])
	for f.end-f.at < 16 && !f.drained {
		n, err := f.source.Read(f.in[f.end:inputSize])
		f.end += n
		if err != nil {
			f.drained = true
			clear(f.in[f.end : f.end+slack])
			if !errors.Is(err, io.EOF) {
				f.err = err
			}
		}
	}
}

func (f *inflater) checkEnd() {
	if f.err == nil && f.at-int(f.bitCount/8) > f.end {
		f.err = io.ErrUnexpectedEOF
	}
}

// fail ends the stream, and blames a cut-off end rather than the zeros that were read past it.
func (f *inflater) fail(err error) {
	f.checkEnd()
	if f.err == nil {
		f.err = err
	}
}

// peek makes sure of at least 56 bits.
func (f *inflater) peek() uint64 {
	f.need()
	if f.err != nil {
		f.bits, f.bitCount = 0, 56
		return 0
	}
	f.bits |= binary.LittleEndian.Uint64(f.in[f.at:]) << f.bitCount
	f.at += int(63-f.bitCount) >> 3
	f.bitCount |= 56
	return f.bits
}

func (f *inflater) take(n uint) int {
	value := f.peek() & (1<<n - 1)
	f.bits, f.bitCount = f.bits>>n, f.bitCount-n
	return int(value)
}

// align drops what is left of a byte, and gives whole bytes back to the input.
func (f *inflater) align() {
	f.checkEnd()
	if f.err == nil {
		f.at -= int(f.bitCount / 8)
	}
	f.bits, f.bitCount = 0, 0
}

// decode adds to out until written reaches limit or a little more, and reports whether the stream ended.
func (f *inflater) decode(limit int) (ended bool) {
	for f.written < limit && f.err == nil {
		switch {
		case !f.inBlock && f.lastBlock:
			f.align()
			f.lastBlock = false
			return true
		case !f.inBlock:
			f.startBlock()
		case f.stored >= 0:
			f.need()
			n := copy(f.out[f.written:limit], f.in[f.at:min(f.end, f.at+f.stored)])
			f.at, f.written, f.stored = f.at+n, f.written+n, f.stored-n
			if f.stored > 0 && n == 0 {
				f.fail(io.ErrUnexpectedEOF)
			}
			f.inBlock = f.stored > 0
		default:
			f.need()
			if f.err == nil {
				f.decodeSymbols(limit)
			}
		}
	}
	f.checkEnd()
	return false
}

func (f *inflater) startBlock() {
	var lengths [288 + 32]byte
	literals, distances := 288, 32
	f.inBlock, f.lastBlock, f.stored = true, f.take(1) == 1, -1
	switch f.take(2) {
	case 0:
		f.align()
		f.stored = f.take(16)
		if f.take(16) != f.stored^0xffff {
			f.fail(errBadDeflate)
		}
		f.align()
		return
	case 1:
		from := 0
		for _, fixed := range [][2]int{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {320, 5}} {
			for ; from < fixed[0]; from++ {
				lengths[from] = byte(fixed[1])
			}
		}
	case 2:
		literals, distances = 257+f.take(5), 1+f.take(5)
		f.readLengths(lengths[:literals+distances])
	default:
		f.fail(errBadDeflate)
	}
	if !f.lengths.build(lengths[:literals], lengthAlphabet[:]) || !f.distances.build(lengths[literals:][:distances], distanceAlphabet[:]) {
		f.fail(errBadDeflate)
	}
}

// readLengths reads the lengths of a block's codes, which have a code of their own.
func (f *inflater) readLengths(lengths []byte) {
	var own [19]byte
	for _, i := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:4+f.take(4)] {
		own[i] = byte(f.take(3))
	}
	valid := f.lengths.build(own[:], lengthAlphabet[:])
	for at := 0; valid && at < len(lengths); {
		s := f.lengths.table[f.peek()%(1<<tableBits)]
		f.take(s.codeBits())
		length, times := byte(s.value()), 1
		switch length {
		case 16:
			length, times = lengths[max(at-1, 0)], 3+f.take(2)
		case 17:
			length, times = 0, 3+f.take(3)
		case 18:
			length, times = 0, 11+f.take(7)
		}
		valid = s != 0 && at+times <= len(lengths) && (at > 0 || s.value() != 16)
		for ; valid && times > 0; at, times = at+1, times-1 {
			lengths[at] = length
		}
	}
	if !valid {
		f.fail(errBadDeflate)
	}
}

// decodeSymbols is the inner loop. Indexes are masked, though in range, to spare their bounds checks.
func (f *inflater) decodeSymbols(limit int) {
	bits, count, at, written := f.bits, f.bitCount, uint(f.at), uint(f.written)
	stop := uint(f.end - 8)
	if f.drained {
		stop = uint(f.end + 16)
	}
	valid := true
	for written < uint(limit) && at <= stop {
		bits |= binary.LittleEndian.Uint64(f.in[at:at+8]) << (count & 63)
		at += (63 - count) >> 3
		count |= 56

		s := f.lengths.table[bits%(1<<tableBits)]
		if s == 0 {
			s = f.lengths.decodeLong(bits)
		}
		bits, count = bits>>s.codeBits(), count-s.codeBits()
		if s&literalFlag != 0 {
			f.out[written%outputSize] = byte(s.value())
			written++
			continue
		}
		if s&matchFlag == 0 {
			f.inBlock, valid = false, s&endFlag != 0
			break
		}
		length := uint(s.value()) + uint(bits&(1<<s.extraBits()-1))
		bits, count = bits>>s.extraBits(), count-s.extraBits()

		s = f.distances.table[bits%(1<<tableBits)]
		if s == 0 {
			s = f.distances.decodeLong(bits)
		}
		bits, count = bits>>s.codeBits(), count-s.codeBits()
		distance := uint(s.value()) + uint(bits&(1<<s.extraBits()-1))
		bits, count = bits>>s.extraBits(), count-s.extraBits()
		if distance-1 >= written {
			valid = false
			break
		}

		to, from := (*[slack]byte)(f.out[written%outputSize:]), (*[slack]byte)(f.out[(written-distance)%outputSize:])
		written += length
		if distance < 16 {
			for i := range min(length, 16) {
				to[i] = from[i]
			}
			for done := 16 / distance * distance; length > 16 && done < length; done *= 2 {
				copy(to[done:length], to[:done])
			}
			continue
		}
		for i := uint(0); i < length; i += 64 {
			a, b := (*[64]byte)(to[i&(256|192):]), (*[64]byte)(from[i&(256|192):])
			*(*[16]byte)(a[0:]) = [16]byte(b[0:])
			*(*[16]byte)(a[16:]) = [16]byte(b[16:])
			*(*[16]byte)(a[32:]) = [16]byte(b[32:])
			*(*[16]byte)(a[48:]) = [16]byte(b[48:])
		}
	}
	f.bits, f.bitCount, f.at, f.written = bits, count, int(at), int(written)
	if !valid {
		f.fail(errBadDeflate)
	}
}
