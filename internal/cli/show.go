package cli

import (
	"io"

	"github.com/spf13/cobra"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/query"
)

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show DIR [TABLE]",
		Short: "Total a table over a period and print its top rows",
		Long: `Add up a table over the chosen period and print the rows with the most requests, their shares,
and the number of distinct keys. With no TABLE, list the tables and their columns.

Most tables are weekly: there a date chooses the whole week that it falls in. A column that does
not add up, such as distinct_pages, is shown only where a line stands for a single stored row.`,
		Example: `  logmill show out
  logmill show out status_clients --status 401 --by client
  logmill show out crawler_weekly --by purpose --since 2025-03
  logmill show out status_daily --by day --status 5xx --sort day --top 0`,
		Args: cobra.RangeArgs(1, 2),
	}
	var grouping query.Grouping
	flags := cmd.Flags()
	flags.StringSliceVar(&grouping.By, "by", nil, "total by these `COLUMNS` (default: every key but the date)")
	flags.IntVar(&grouping.Top, "top", 20, "print the first `N` rows; 0 prints all")
	flags.StringVar(&grouping.SortBy, "sort", "", "order by this `COLUMN`: a number, largest first, or one of --by (default: requests)")
	parseFilter := addFilterFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		filter, err := parseFilter()
		switch {
		case err != nil:
			return err
		case grouping.Top < 0:
			return usagef("--top must be 0 or more")
		case len(args) == 1 && flags.NFlag() > 0:
			return usagef("name a TABLE; 'logmill show %s' lists them", args[0])
		}
		ctx, store := cmd.Context(), hdfsio.New()
		defer store.Close()
		snapshot, err := dataset.Open(ctx, store, args[0])
		if err != nil {
			return err
		}
		var text string
		if len(args) == 1 {
			text, err = query.ListTables(ctx, snapshot)
		} else {
			text, err = query.Show(ctx, snapshot, args[1], filter, grouping)
		}
		if err != nil {
			return err
		}
		_, err = io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}
