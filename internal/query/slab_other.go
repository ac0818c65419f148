//go:build !linux

package query

var newSlab = heapSlab
