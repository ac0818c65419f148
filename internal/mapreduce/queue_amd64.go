//go:build !purego

package mapreduce

import "golang.org/x/sys/cpu"

// A short key is two AVX2 registers. The vector hash is not the portable one, which does no harm,
// since no hash leaves the process.
var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasAES && cpu.X86.HasBMI2

func (b *batch) hashKeys() {
	if hasVectors {
		hashKeysAVX2(b, &secrets, &keyMasks)
	} else {
		b.hashKeysPortable()
	}
}

func (b *batch) checkCandidates(words []uint64) uint32 {
	if hasVectors {
		return checkCandidatesAVX2(b, &words[0], &keyMasks)
	}
	return b.checkCandidatesPortable(words)
}

//go:noescape
func hashKeysAVX2(b *batch, secrets *[8]uint64, masks *[64][8]uint64)

//go:noescape
func checkCandidatesAVX2(b *batch, words *uint64, masks *[64][8]uint64) uint32
