//go:build (amd64 || arm64) && !purego

package prefetch

// Lines starts loading the memory at some addresses, and does not wait. They need not be valid.
//
//go:noescape
func Lines(addresses []uintptr)
