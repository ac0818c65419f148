//go:build !purego

package urlmask

import "golang.org/x/sys/cpu"

func classify(text *[Width]byte, n int) (slashes, dots, others uint64) {
	if cpu.X86.HasAVX2 {
		return classifyAVX2(text, &tables)
	}
	return classifyPortable(text, n)
}

// tables are looked up by a byte's low and high half. A byte is plain if the two entries share a bit.
var tables = func() (t [2][16]byte) {
	for c := range 128 {
		t[1][c>>4] = 1 << (c >> 4)
		if classes[c] < 4 {
			t[0][c&15] |= 1 << (c >> 4)
		}
	}
	return t
}()

//go:noescape
func classifyAVX2(text *[Width]byte, tables *[2][16]byte) (slashes, dots, others uint64)
