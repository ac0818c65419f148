//go:build !purego

package mapreduce

import "golang.org/x/sys/cpu"

// A short key is one AVX-512 register. The vector hash is not the portable one, which does no harm,
// since no hash leaves the process.
var hasVectors = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VAES && cpu.X86.HasBMI2

func (b *batch) hashKeys() {
	if hasVectors {
		hashKeysAVX512(b, &secrets)
	} else {
		b.hashKeysPortable()
	}
}

func (b *batch) checkCandidates(words []uint64) uint32 {
	if hasVectors {
		return checkCandidatesAVX512(b, &words[0])
	}
	return b.checkCandidatesPortable(words)
}

//go:noescape
func hashKeysAVX512(b *batch, secrets *[8]uint64)

//go:noescape
func checkCandidatesAVX512(b *batch, words *uint64) uint32
