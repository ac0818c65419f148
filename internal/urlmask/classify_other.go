//go:build !amd64 || purego

package urlmask

func classify(text *[Width]byte, n int) (slashes, dots, others uint64) {
	return classifyPortable(text, n)
}
