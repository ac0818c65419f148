// Package texthash gives a text 128 bits that can stand for it within one process.
//
// It is the NH hash, under which two given texts collide for at most one secret in 2^64. Its products do not wait for
// each other, and it has no branch on the length within a block, so it is ready much sooner than a general hash.
package texthash

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// Hash is well mixed in the top bits of both halves.
type Hash struct{ High, Low uint64 }

// Block is how many bytes are read at once. A text with so much capacity to spare is hashed in place.
const Block = 64

const (
	maxBlocks = 8
	spread    = 0x9E3779B97F4A7C15
)

// secret differs in each process, so that no log can be written to make texts collide.
var secret = func() (s [maxBlocks + 1][Block / 8]uint64) {
	for block := range s {
		for i := range s[block] {
			s[block][i] = rand.Uint64()
		}
	}
	return s
}()

// masks holds, from Block-n on, the mask of the first n bytes of a block.
var masks = func() (m [2 * Block]byte) {
	for i := range Block {
		m[i] = 0xff
	}
	return m
}()

// Of returns the hash of a text.
func Of(text []byte) Hash { return Copy(nil, text) }

// Copy is Of that also copies the text, unless to is nil. It may write up to a Block more than the text.
func Copy(to, text []byte) Hash {
	end := len(text)&^(Block-1) + Block
	if end > min(cap(text), maxBlocks*Block) {
		copy(to, text)
		return ofAwkward(text)
	}
	le, padded := binary.LittleEndian, text[:end]
	high, low := bits.Mul64(uint64(len(text)), secret[maxBlocks][0])
	for at := 0; at < end; at += Block {
		t, k := (*[Block]byte)(padded[at:]), &secret[at/Block%maxBlocks]
		if to != nil { // a copy of the true length would branch on it, and be mispredicted
			c := (*[Block]byte)(to[at:])
			*(*[16]byte)(c[0:]), *(*[16]byte)(c[16:]) = [16]byte(t[0:]), [16]byte(t[16:])
			*(*[16]byte)(c[32:]), *(*[16]byte)(c[48:]) = [16]byte(t[32:]), [16]byte(t[48:])
		}
		m := (*[Block]byte)(masks[Block-min(len(text)-at, Block):])
		h0, l0 := bits.Mul64(le.Uint64(t[0:])&le.Uint64(m[0:])+k[0], le.Uint64(t[8:])&le.Uint64(m[8:])+k[1])
		high, low = high+h0, low+l0
		h1, l1 := bits.Mul64(le.Uint64(t[16:])&le.Uint64(m[16:])+k[2], le.Uint64(t[24:])&le.Uint64(m[24:])+k[3])
		high, low = high+h1, low+l1
		h2, l2 := bits.Mul64(le.Uint64(t[32:])&le.Uint64(m[32:])+k[4], le.Uint64(t[40:])&le.Uint64(m[40:])+k[5])
		high, low = high+h2, low+l2
		h3, l3 := bits.Mul64(le.Uint64(t[48:])&le.Uint64(m[48:])+k[6], le.Uint64(t[56:])&le.Uint64(m[56:])+k[7])
		high, low = high+h3, low+l3
	}
	return mixed(high, low)
}

// ofAwkward takes a text that is long, or has no room behind it.
func ofAwkward(text []byte) Hash {
	var room [maxBlocks * Block]byte
	if len(text) < len(room) {
		return Of(room[:copy(room[:], text)])
	}
	hash := xxh3.Hash128Seed(text, secret[maxBlocks][1])
	return Hash{hash.Hi, hash.Lo}
}

// With returns the hash of a text and two numbers.
func (h Hash) With(a, b uint64) Hash {
	k := &secret[maxBlocks]
	high, low := bits.Mul64(a+k[2], b+k[3])
	return mixed(high+h.High, low+h.Low)
}

func mixed(high, low uint64) Hash {
	high *= spread
	return Hash{(low ^ bits.RotateLeft64(high, 32)) * spread, high}
}
