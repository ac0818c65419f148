// Package tempfile makes the temporary files that may hold lines of logs. Where the system allows it they lose
// their names before they are written to, so that not even a killed process leaves any lines behind.
package tempfile

import (
	"fmt"
	"os"
)

// File is a temporary file, which Close removes.
type File struct {
	*os.File
	// Path opens the file again in this process. Only [NewWithPath] sets it.
	Path  string
	named bool
}

// New makes a file in dir, or if that is "", in the system's temporary folder.
func New(dir string) (*File, error) {
	f, err := create(dir)
	if err == nil {
		f.dropName()
	}
	return f, err
}

// NewWithPath is New for a file that is opened again. It keeps its name on systems without /proc.
func NewWithPath(dir string) (*File, error) {
	f, err := create(dir)
	if err != nil {
		return nil, err
	}
	f.Path = fmt.Sprint("/proc/self/fd/", f.Fd())
	if _, err := os.Stat(f.Path); err == nil {
		f.dropName()
	} else {
		f.Path = f.Name()
	}
	return f, nil
}

func create(dir string) (*File, error) {
	file, err := os.CreateTemp(dir, "logmill-")
	if err != nil {
		return nil, err
	}
	return &File{File: file, named: true}, nil
}

// dropName fails on Windows while the file is open.
func (f *File) dropName() { f.named = f.named && os.Remove(f.Name()) != nil }

// Close removes the file. It may be called again.
func (f *File) Close() {
	_ = f.File.Close()
	f.dropName()
}
