//go:build (amd64 || arm64) && !purego

package query

// prefetch starts loading a slot, and the first 96 bytes at entry, without waiting for them.
//
//go:noescape
func prefetch(slot, entry *int64)
