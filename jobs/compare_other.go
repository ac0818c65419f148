//go:build !amd64 || purego

package jobs

func startsWithBoth(text, first, second []byte) bool {
	return startsWithBothPortable(text, first, second)
}
