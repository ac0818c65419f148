//go:build !amd64 || purego

package mapreduce

func (b *batch) hashKeys()                             { b.hashKeysPortable() }
func (b *batch) checkCandidates(words []uint64) uint32 { return b.checkCandidatesPortable(words) }
