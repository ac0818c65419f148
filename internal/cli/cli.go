// Package cli is the command line: one file a command, and no logic of its own beyond flags and printing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"logmill/internal/coverage"
	"logmill/internal/query"
	"logmill/internal/settings"
	"logmill/internal/spider/inventory"
	"logmill/internal/stats"
	"logmill/internal/termtext"
	"logmill/jobs"
)

// Exit codes.
const (
	exitDone    = 0
	exitFailed  = 1
	exitUsage   = 2
	exitPartial = 3
)

// exitError is an error that sets the exit code.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

// usagef reports wrong usage.
func usagef(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// isMisuse reports whether a command was given a setting, filter or table that does not fit the data.
func isMisuse(err error) bool {
	return errors.As(err, new(settings.UsageError)) || errors.As(err, new(query.MisuseError)) || errors.Is(err, query.ErrNoTable)
}

func checkJobs(all []*jobs.Job) error {
	return jobs.Check(all, stats.SampleTable, stats.TestsTable, coverage.Table, coverage.PagesTable,
		inventory.PagesTable, inventory.UnfetchedTable, inventory.FaultsTable)
}

// Main runs the command in args and returns its exit code. Extra jobs join the built-in ones.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, extra ...*jobs.Job) int {
	available := append(jobs.Default(), extra...)
	if err := checkJobs(available); err != nil {
		fmt.Fprintln(stderr, "logmill:", err)
		return exitUsage
	}
	root := newRoot(available)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false // cobra's own errors, which are all about usage, come before this hook
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		started = true
		return nil
	}

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	code := exitFailed
	if exit, ok := errors.AsType[exitError](err); ok {
		code = exit.code
	} else if !started || isMisuse(err) {
		code = exitUsage
	}
	fmt.Fprintln(stderr, "logmill:", termtext.Lines(err.Error()))
	if code == exitUsage {
		fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
	}
	return code
}

// printNotes prints each note on a line, harmless to a terminal. Empty ones are passed over.
func printNotes(out io.Writer, notes ...string) {
	for _, note := range notes {
		if note != "" {
			fmt.Fprintln(out, termtext.Escape(note))
		}
	}
}
