package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logmill/hdfsio"
	"logmill/internal/pipeline"
	"logmill/internal/query"
	"logmill/internal/termtext"
	"logmill/jobs"
)

func newForgetCommand(available []*jobs.Job) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget DIR --run N | --log NAME | FILTERS",
		Short: "Take a run, a log or chosen requests out of a folder",
		Long: `Take requests out of a folder, with all that was made of them.

A run or a log that is forgotten can be loaded again. What filters choose is erased for good, and stays
out when the same logs are offered again. Look first with --dry-run.`,
		Example: `  logmill forget out --run 12 --dry-run
  logmill forget out --log staging-access.log
  logmill forget out --client 203.0.113.7`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	run := flags.String("run", "", "what run `N` added; 'logmill show DIR runs' lists them")
	log := flags.String("log", "", "every log that was read under this `NAME`: a path, a base name or a glob")
	dryRun := flags.Bool("dry-run", false, "say what would go, and change nothing")
	quiet := flags.BoolP("quiet", "q", false, "print only errors and warnings")
	parseFilter, machine := addFilterFlags(cmd), addMachineFlags(cmd, available)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := refuseEmpty(cmd.Flags()); err != nil {
			return err
		}
		filter, err := parseFilter()
		if err != nil {
			return err
		}
		target, err := forgetTarget(*run, *log, filter)
		if err != nil {
			return err
		}
		stores := hdfsio.New()
		defer stores.Close()
		options, err := machine(stores)
		if err != nil {
			return err
		}
		options.Dir, target.DryRun = args[0], *dryRun
		forgotten, err := pipeline.Forget(cmd.Context(), options, target)
		if err != nil {
			return err
		}
		printEach(cmd.ErrOrStderr(), forgotten.Notes, func(text string) string { return text })
		if forgotten.Summary != nil {
			printSummary(cmd.OutOrStdout(), cmd.ErrOrStderr(), forgotten.Summary, true)
			if !*quiet {
				printNotes(cmd.ErrOrStderr(), forgotten.Summary.Notes...)
			}
		}
		if !*quiet {
			printForgotten(cmd.OutOrStdout(), forgotten, *dryRun)
		}
		return nil
	}
	return cmd
}

// refuseEmpty stops a script whose variable is unset. An empty filter chooses all, so far more would be erased than was meant.
func refuseEmpty(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		text := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			text = strings.Join(list.GetSlice(), "")
		}
		if strings.TrimSpace(strings.ReplaceAll(text, ",", "")) == "" {
			err = usagef("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

func forgetTarget(run, log string, filter query.Filter) (pipeline.Target, error) {
	switch {
	case run != "" && log == "" && filter.IsZero():
		digits, _, _ := strings.Cut(run, "-") // the runs table has more after the number
		number, err := strconv.Atoi(digits)
		if err != nil || number < 1 {
			return pipeline.Target{}, usagef("--run %q: give a run's number", run)
		}
		return pipeline.Target{Run: number}, nil
	case run == "" && log != "" && filter.IsZero():
		return pipeline.Target{Log: log}, nil
	case run == "" && log == "" && !filter.IsZero():
		return pipeline.Target{Filter: &filter}, nil
	}
	return pipeline.Target{}, usagef("say what to forget with one of --run, --log, or filters such as --client")
}

func printForgotten(out io.Writer, f *pipeline.Forgotten, dryRun bool) {
	verb := "Forgot"
	if dryRun {
		verb = "Would forget"
	}
	fmt.Fprint(out, verb, " ", english.Plural(int(f.Requests), "request", ""))
	if days := slices.Sorted(maps.Keys(f.Days)); len(days) > 0 {
		fmt.Fprintf(out, " on %s, from %s to %s", english.Plural(len(days), "day", ""), days[0], days[len(days)-1])
	}
	fmt.Fprintln(out, ".")
	if f.Shared > 0 {
		fmt.Fprintf(out, "%s more stay, since other logs hold them too.\n", humanize.Comma(f.Shared))
	}
	for _, name := range f.Logs[:min(len(f.Logs), listed)] {
		fmt.Fprintln(out, "From", termtext.Escape(name))
	}
	if more := len(f.Logs) - listed; more > 0 {
		fmt.Fprintf(out, "and from %s\n", english.Plural(more, "more log", ""))
	}
}
