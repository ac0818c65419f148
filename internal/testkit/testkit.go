// Package testkit holds what the tests of many packages need.
package testkit

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"
)

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Gzip compresses text.
func Gzip(text string) string {
	var packed strings.Builder
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a Builder never fails
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}
