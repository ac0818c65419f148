package intake

import (
	"errors"
	"strings"
)

// Failure is an input that cannot be used.
type Failure struct {
	Name string
	Err  error
}

func (f *Failure) Error() string {
	if text := f.Err.Error(); strings.Contains(text, f.Name) {
		return text
	}
	return f.Name + ": " + f.Err.Error()
}

func (f *Failure) Unwrap() error { return f.Err }

// ErrChanged is the cause of a Failure that rotation explains, and that listing the inputs again cures.
var ErrChanged = errors.New("it was moved, replaced or truncated while being read")

// ErrGrowing is the cause of a Failure that time cures.
var ErrGrowing = errors.New("the archive is still being written")
