package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/report"
	"logmill/internal/termtext"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Write a folder's HTML report again, or a filtered copy",
		Long: `Report rewrites DIR/report.html, as every run does: one file that needs no network.

With -o it writes a copy instead, which filters can narrow. To stay fast, the views of
clients, URLs, conduct and load cover the newest weeks, and say so; --all-weeks reads them all.`,
		Example: `  logmill report out --all-weeks
  logmill report out --since 2026-03 --until 2026-03 -o march.html
  logmill report out --crawler Googlebot --status 4xx,5xx -o googlebot-errors.html`,
		Args: cobra.ExactArgs(1),
	}
	output := cmd.Flags().StringP("output", "o", "", "write a copy to this `FILE`, or - for standard output")
	allWeeks := cmd.Flags().Bool("all-weeks", false, "read the large tables for the whole period")
	parseFilter := addQueryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, dir, path := cmd.Context(), args[0], *output
		filter, err := parseFilter()
		if err != nil {
			return err
		}
		if path == "" && !filter.IsZero() {
			return usagef("a filtered report is a copy: name it with -o FILE")
		}
		stores := hdfsio.New()
		defer stores.Close()
		if err := checkOutputFile(cmd, stores, path, nil); err != nil {
			return err
		}
		snapshot, err := dataset.Open(ctx, stores, dir)
		if err != nil {
			return err
		}
		options := report.Options{Filter: filter, AllWeeks: *allWeeks}
		if path == "" {
			path = hdfsio.Join(dir, dataset.ReportFile)
			var note string
			err = dataset.Update(ctx, stores, dir, func(tx *dataset.Tx) error {
				note = tx.UpgradeNote()
				return report.Stage(ctx, tx, options)
			})
			if err == nil {
				printNotes(cmd.ErrOrStderr(), note)
			}
		} else {
			err = writeOutput(snapshot.Limit(ctx), stores, path, cmd.OutOrStdout(), func(out io.Writer) error { return report.Write(ctx, out, snapshot, options) })
		}
		if err == nil && path != "-" {
			fmt.Fprintln(cmd.OutOrStdout(), termtext.Escape(path))
		}
		return err
	}
	return cmd
}
