package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/extract"
	"logmill/internal/heaplimit"
)

func newExtractCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extract INPUT...|DIR -o PATH",
		Short: "Write the requests themselves, cleaned and typed, as Parquet, CSV or JSON lines",
		Long: `Write a row for each request that the filters choose: from an output folder in time order, with
each visitor's kind, or from logs in the order of the inputs.

Logs are read just as 'logmill run' reads them: formats and compression are detected, crawlers are
named, and a request counts once. PATH may be in any store, and appears whole or not at all.
Its extension (.parquet, .csv or .jsonl) or --to gives the format. With -o - the default is CSV.`,
		Example: `  logmill extract /var/log/nginx -o requests.parquet
  logmill extract out --kind scanner --since 2025-03-05T14:00 -o scans.csv
  logmill extract access.log --status 401 --client 203.0.113.7 -o denied.csv
  logmill extract 'logs/*.gz' --crawler GPTBot --since 2025-03 --to jsonl -o - | jq .url`,
	}
	flags := cmd.Flags()
	output := flags.StringP("output", "o", "", "the file to write, `PATH`, in any store; - for standard output")
	to := flags.String("to", "", "write this `FORMAT`: parquet, csv or jsonl (default: by PATH's extension)")
	quiet := flags.BoolP("quiet", "q", false, "print only rejected lines and errors")
	parseFilter, limits := addFilterFlags(cmd), addLimitFlags(cmd)
	forFolders := definedFlags(cmd)
	reading := addReadingFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, inputs []string) error {
		if len(inputs) == 0 || *output == "" {
			return usagef("give at least one INPUT, and a file to write with -o (- for standard output)")
		}
		format, formatErr := extractFormat(*to, *output)
		filter, filterErr := parseFilter()
		machine, limitsErr := limits()
		ctx, stores := cmd.Context(), hdfsio.New()
		defer stores.Close()
		if err := cmp.Or(formatErr, filterErr, limitsErr); err != nil {
			return err
		}
		folder, err := folderAmong(cmd, stores, inputs, forFolders)
		if folder != nil {
			inputs = nil // checkOutputFile protects a folder's own files anyway
		}
		if err := cmp.Or(err, checkOutputFile(cmd, stores, *output, inputs)); err != nil {
			return err
		}
		if format == extract.Parquet {
			if err := refuseTerminal(cmd, *output); err != nil {
				return err
			}
		}
		var room heaplimit.Room // the engine takes at most half of its part, and the rows on their way are on the heap
		room.Resize(machine.Memory / 2)
		defer room.Resize(0)
		if folder != nil {
			var rows int64
			var note string
			err = writeOutput(folder.Limit(ctx), stores, *output, cmd.OutOrStdout(), func(out io.Writer) (err error) {
				rows, note, err = extract.FromFolder(ctx, out, folder, filter, format)
				return err
			})
			printNotes(cmd.ErrOrStderr(), note)
			if err == nil && !*quiet {
				fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s.\n", english.Plural(int(rows), "request", ""))
			}
			return err
		}
		options := extract.Options{Inputs: inputs, Stdin: cmd.InOrStdin(), Store: stores, Choices: reading(), Filter: filter, Format: format,
			Workers: machine.Workers, Memory: machine.Memory, TempDir: machine.TempDir}
		summary, err := extract.Deliver(ctx, options, func(ctx context.Context, write func(io.Writer) error) error {
			return writeOutput(ctx, stores, *output, cmd.OutOrStdout(), write)
		})
		if err == nil {
			printExtraction(cmd.ErrOrStderr(), summary, *quiet)
		}
		return err
	}
	return cmd
}

// folderAmong opens the input that is an output folder, and returns nil if all are logs.
func folderAmong(cmd *cobra.Command, store hdfsio.Store, inputs []string, allowed []*pflag.Flag) (*dataset.Snapshot, error) {
	if len(inputs) > 1 { // a glob may name a folder beside its logs, and then its files are passed over
		return nil, nil
	}
	if info, _ := hdfsio.Stat(cmd.Context(), store, hdfsio.Join(inputs[0], "state", "commits")); !info.Dir {
		return nil, nil
	}
	for _, flag := range definedFlags(cmd) {
		if flag.Changed && !slices.Contains(allowed, flag) {
			return nil, usagef("--%s says how to read logs, but %s is an output folder, whose own settings apply", flag.Name, inputs[0])
		}
	}
	return dataset.Open(cmd.Context(), store, inputs[0])
}

func extractFormat(to, output string) (extract.Format, error) {
	if to == "" && output == "-" {
		return extract.CSV, nil
	}
	switch strings.ToLower(cmp.Or(to, strings.TrimPrefix(path.Ext(output), "."))) {
	case "parquet":
		return extract.Parquet, nil
	case "csv":
		return extract.CSV, nil
	case "jsonl", "ndjson":
		return extract.JSONLines, nil
	}
	return "", usagef("end the file's name in .parquet, .csv or .jsonl, or give one of those formats with --to")
}

func printExtraction(notes io.Writer, s *extract.Summary, quiet bool) {
	note := func(text string) { printNotes(notes, text) }
	for _, file := range s.Rejects {
		note(file.File + ": " + file.Reason)
	}
	if quiet {
		return
	}
	for _, file := range s.Skipped {
		note("Skipped " + file.Path + ": " + file.Reason)
	}
	for _, c := range s.Copies {
		note(c.String())
	}
	if s.Known > 0 {
		note(fmt.Sprintf("Skipped %s lines whose requests another log has too; the rows are in time order.", humanize.Comma(s.Known)))
	}
	note(fmt.Sprintf("Wrote %s of %s; %s rejected, %s skipped.", humanize.Comma(s.Rows), english.Plural(int(s.Lines.Counted), "request", ""),
		english.Plural(int(s.Lines.Rejected), "line", ""), humanize.Comma(s.Lines.Skipped)))
}
