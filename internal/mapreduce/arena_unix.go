//go:build unix

package mapreduce

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

func newArena(words int) (*arena, error) {
	memory, err := unix.Mmap(-1, 0, 8*words, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserving %d MiB of memory: %w; set a lower memory limit", words>>17, err)
	}
	return &arena{
		words:   unsafe.Slice((*uint64)(unsafe.Pointer(&memory[0])), words),
		release: func() { _ = unix.Munmap(memory) },
	}, nil
}
