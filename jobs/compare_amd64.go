//go:build !purego

package jobs

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasVectors = cpu.X86.HasAVX512BW && cpu.X86.HasBMI2

// startsWithBoth takes a client and an agent without a branch on their lengths, which cannot be predicted.
func startsWithBoth(text, first, second []byte) bool {
	if !hasVectors || len(first) > 64 || len(second) > 255 {
		return startsWithBothPortable(text, first, second)
	}
	return startsWithBothAVX512(unsafe.SliceData(text), unsafe.SliceData(first), unsafe.SliceData(second), len(first), len(second))
}

//go:noescape
func startsWithBothAVX512(text, first, second *byte, firstLength, secondLength int) bool
