//go:build !(amd64 || arm64) || purego

package query

func prefetch(_, _ *int64) {}
