package query

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func newSlab(words int) (slab []int64, release func()) {
	memory, err := unix.Mmap(-1, 0, words*wordBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return heapSlab(words)
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // a kernel that refuses is only slower
	return unsafe.Slice((*int64)(unsafe.Pointer(&memory[0])), words), func() { _ = unix.Munmap(memory) }
}
