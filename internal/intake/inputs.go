// Package intake turns what a user names into logs of a known format, and their lines into requests.
package intake

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/tempfile"
)

// Input is a file that may be a log.
type Input struct {
	hdfsio.Input
	Name string // for messages: the path, unless that is a pipe's copy
	// member is set for a file in an archive. The Info is then that of the stored file that it lies in.
	member *Log
	// rest is set for a stream, and gives what follows the file.
	rest io.Reader
}

// IsStream reports whether the file is only the start of a pipe that is still open.
func (i *Input) IsStream() bool { return i.rest != nil }

// Lister lists the inputs of one command, as often as needed. Pipes are read once, into temporary files, unless it Streams.
type Lister struct {
	Store    hdfsio.Store
	Patterns []string
	Exclude  []string
	Output   string // a folder or file that is no input, as no output folder's own files are
	Stdin    io.Reader
	TempDir  string
	NameOf   func(path string) string // if set, gives each input its Name

	// Streams lets a pipe that is the only input be a stream: only its start is saved, and its log can be read just once.
	// Once this is cleared, List saves the rest.
	Streams bool

	pipes map[string]*pipe
	// unpacked holds the Listing of each compressed archive, by archiveKey.
	unpacked sync.Map

	// mu guards what follows while archives are listed.
	mu    sync.Mutex
	temps []*tempfile.File
	idle  []*spool
}

// Listing is what a Lister found.
type Listing struct {
	Inputs   []Input
	Skipped  []hdfsio.Skipped
	Failures []*Failure // patterns that could not be listed
}

// CheckURLs refuses paths of which one holds a password, without repeating it.
func CheckURLs(paths ...string) error {
	for _, path := range paths {
		if err := hdfsio.CheckURL(path); err != nil {
			return err
		}
	}
	return nil
}

// List expands the patterns.
func (l *Lister) List(ctx context.Context) (Listing, error) {
	var listing Listing
	if err := CheckURLs(l.Patterns...); err != nil { // a Failure would repeat it
		return listing, err
	}
	exclude := slices.Clone(l.Exclude)
	// expand goes round a folder that it may not list, so that this does not hold up the logs beside it.
	expand := func(patterns ...string) (hdfsio.Listing, error) {
		for {
			found, err := hdfsio.Expand(ctx, l.Store, patterns, exclude)
			closed, ok := errors.AsType[*fs.PathError](err)
			if !ok || !errors.Is(err, fs.ErrPermission) || slices.Contains(patterns, closed.Path) || slices.Contains(exclude, closed.Path) {
				return found, err
			}
			exclude = append(exclude, closed.Path)
			listing.Failures = append(listing.Failures, &Failure{closed.Path, err})
		}
	}
	found, err := expand(l.Patterns...)
	if err != nil { // find the patterns at fault
		working := slices.DeleteFunc(slices.Clone(l.Patterns), func(pattern string) bool {
			_, err := expand(pattern)
			if err != nil {
				listing.Failures = append(listing.Failures, &Failure{pattern, err})
			}
			return err != nil
		})
		if len(listing.Failures) == 0 {
			return listing, err
		}
		found, err = expand(working...)
		if err != nil {
			return listing, err
		}
	}
	var outputs dataset.Outputs
	for _, file := range found.Files {
		outputs.Add(file.Path)
	}
	inOutput := within(l.Output)
	if slices.ContainsFunc(l.Patterns, inOutput) { // logs that are kept there, and asked for
		inOutput = within("")
	}
	isOutput := func(path string) bool { return outputs.Hold(path) || inOutput(path) }
	listing.Skipped = slices.DeleteFunc(found.Skipped, func(s hdfsio.Skipped) bool {
		return isOutput(s.Path) || slices.Contains(exclude[len(l.Exclude):], s.Path)
	})
	listing.Inputs = make([]Input, 0, len(found.Files))
	for _, file := range found.Files {
		input := Input{Input: file, Name: file.Path}
		if file.Pipe {
			input.Readers = hdfsio.Group // what fills a pipe is unknown
			if err := l.takePipe(ctx, &input); err != nil {
				return listing, err
			}
			if file.Path == "-" {
				input.Name = "standard input"
			}
		}
		if l.NameOf != nil {
			input.Name = l.NameOf(file.Path)
		}
		if file.Named || !isOutput(file.Path) {
			listing.Inputs = append(listing.Inputs, input)
		}
	}
	return listing, ctx.Err()
}

// within returns a test for whether a path is root or lies under it.
func within(root string) func(string) bool {
	workDir, _ := os.Getwd()
	full := func(path string) string {
		if !hdfsio.IsLocal(path) {
			return strings.TrimSuffix(path, "/") + "/"
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(workDir, path)
		}
		return filepath.ToSlash(filepath.Clean(path)) + "/"
	}
	prefix := full(root)
	return func(path string) bool { return root != "" && strings.HasPrefix(full(path), prefix) }
}

func (l *Lister) newTemp() (*tempfile.File, error) {
	file, err := tempfile.NewWithPath(l.TempDir)
	if err == nil {
		l.temps = append(l.temps, file)
	}
	return file, err
}

// Close removes the copies of pipes and members.
func (l *Lister) Close() {
	for _, file := range l.temps {
		file.Close()
	}
}
