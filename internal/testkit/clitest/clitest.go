// Package clitest runs logmill's commands inside a test's own process.
package clitest

import (
	"strings"
	"testing"

	"logmill/internal/cli"
)

// Try runs a command, and returns what it printed and its exit code.
func Try(t testing.TB, stdin string, args ...string) (stdout, stderr string, code int) {
	var out, notes strings.Builder
	code = cli.Main(t.Context(), args, strings.NewReader(stdin), &out, &notes)
	return out.String(), notes.String(), code
}

// Exits runs a command that must end with a given code.
func Exits(t testing.TB, want int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr, code := Try(t, stdin, args...)
	if code != want {
		t.Fatalf("logmill %q: exit %d, want %d:\n%s%s", args, code, want, stdout, stderr)
	}
	return stdout, stderr
}

// Run runs a command that must succeed.
func Run(t testing.TB, args ...string) (stdout, stderr string) {
	t.Helper()
	return Exits(t, 0, "", args...)
}
