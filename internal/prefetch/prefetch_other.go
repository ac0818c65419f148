//go:build !(amd64 || arm64) || purego

package prefetch

// Lines does nothing here. The processor still overlaps the loads of a batch.
func Lines([]uintptr) {}
