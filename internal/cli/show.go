package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/export"
	"logmill/internal/query"
)

// showFlags say what to show of a table, and how.
type showFlags struct {
	query.Grouping
	where     []string
	json, csv bool
}

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show DIR [TABLE]",
		Short: "Total a table over a period, or list the requests themselves",
		Long: `Add up a table over the chosen period and print the rows with the most requests, their shares,
and the number of distinct keys. With no TABLE, list the tables and their columns.

The table "requests" is the requests themselves, and takes every filter, down to the second.
Without --by it lists them in time order. With --by it totals them by any of its columns.

Most other tables are weekly: there a date chooses the whole week that it falls in. A column that
does not add up, such as distinct_pages, is shown only where a line stands for a single stored row.`,
		Example: `  logmill show out
  logmill show out requests --client 192.0.2.7
  logmill show out requests --by client --since 2025-03-05T14:00 --until 2025-03-05T14:59
  logmill show out requests --by section --kind crawler --sort server_millis --csv
  logmill show out crawler_weekly --by purpose --since 2025-03
  logmill show out status_daily --by day --status 5xx --sort day --top 0`,
		Args: cobra.RangeArgs(1, 2),
	}
	var f showFlags
	flags := cmd.Flags()
	flags.StringSliceVar(&f.By, "by", nil, "total by these `COLUMNS` (default: every key but the date; requests are listed)")
	flags.StringSliceVar(&f.Measures, "columns", nil, "print these totals, or list requests with these `COLUMNS`")
	flags.IntVar(&f.Top, "top", 20, "print the first `N` rows; 0 prints all")
	flags.StringVar(&f.SortBy, "sort", "", "order by this `COLUMN`: a number, largest first, or one of --by (default: requests, or time in a list)")
	flags.BoolVar(&f.Reverse, "reverse", false, "turn the order round")
	flags.StringArrayVar(&f.where, "where", nil, "only rows that pass a `TEST`: COLUMN=VALUE, COLUMN!=VALUE, or COLUMN~TEXT for a part")
	parseFilter := addFilterFlags(cmd)
	forTables := definedFlags(cmd)
	flags.BoolVar(&f.json, "json", false, "print the rows as a JSON array")
	flags.BoolVar(&f.csv, "csv", false, "print the rows as CSV")
	limits := addLimitFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		filter, filterErr := parseFilter()
		filter, whereErr := f.addWhere(filter)
		_, limitsErr := limits()
		switch err := cmp.Or(filterErr, whereErr, limitsErr); {
		case err != nil:
			return err
		case f.Top < 0:
			return usagef("--top must be 0 or more")
		case f.json && f.csv:
			return usagef("give --json or --csv, not both")
		case len(args) == 1 && slices.ContainsFunc(forTables, func(flag *pflag.Flag) bool { return flag.Changed }):
			return usagef("name a TABLE; 'logmill show %s' lists them", args[0])
		}
		if len(f.Measures) == 0 {
			f.Measures = nil
		}
		ctx, store := cmd.Context(), hdfsio.New()
		defer store.Close()
		snapshot, err := dataset.Open(ctx, store, args[0])
		if err != nil {
			return err
		}
		if len(args) == 1 {
			return f.listTables(ctx, cmd.OutOrStdout(), snapshot)
		}
		table, err := query.OpenTyped(ctx, snapshot, args[1])
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		notes, err := f.show(ctx, out, table, filter)
		if err != nil {
			return err
		}
		defer printNotes(cmd.ErrOrStderr(), notes...)
		return out.Flush()
	}
	return cmd
}

func (f *showFlags) addWhere(filter query.Filter) (query.Filter, error) {
	for _, test := range f.where {
		parts := regexp.MustCompile(`(?s)^\s*(\w+)\s*(=|!=|~)(.*)$`).FindStringSubmatch(test)
		if parts == nil {
			return filter, usagef("--where %q: write COLUMN=VALUE, COLUMN!=VALUE or COLUMN~TEXT", test)
		}
		switch column, value := parts[1], strings.TrimSpace(parts[3]); parts[2] {
		case "=":
			filter = filter.Is(column, value)
		case "!=":
			filter = filter.IsNot(column, value)
		default:
			filter = filter.Contains(value, column)
		}
	}
	return filter, nil
}

// syntax returns the format for programs, if one was asked for.
func (f *showFlags) syntax() (syntax export.Syntax, asked bool) {
	if f.json {
		return export.JSONArray, true
	}
	return export.CSV, f.csv
}

func (f *showFlags) listTables(ctx context.Context, out io.Writer, snapshot *dataset.Snapshot) error {
	list, err := query.ListTables(ctx, snapshot)
	if err != nil {
		return err
	}
	if syntax, asked := f.syntax(); asked {
		return export.WriteBatch(out, list.Batch(), syntax)
	}
	_, err = io.WriteString(out, list.Batch().Text(time.UTC))
	return err
}

// show prints a table. JSON and CSV have no heading or footer, so for them it returns notes.
func (f *showFlags) show(ctx context.Context, out io.Writer, table *query.Table, filter query.Filter) (notes []string, err error) {
	listed := table.IsRequests() && len(f.By) == 0 && !slices.ContainsFunc(f.Measures, table.IsTotal)
	listing := query.Listing{Columns: f.Measures, SortBy: f.SortBy, Reverse: f.Reverse, Top: f.Top}
	syntax, forPrograms := f.syntax()
	var written, of int64
	switch {
	case listed && !forPrograms:
		return nil, table.ShowRequests(ctx, out, filter, listing)
	case !forPrograms:
		return nil, table.ShowGroups(ctx, out, filter, f.Grouping)
	case listed:
		written, of, err = export.WriteList(ctx, out, table, filter, listing, syntax)
	default:
		if len(f.By) == 0 {
			f.By = table.DefaultKey()
		}
		written, of, err = export.WriteGroups(ctx, out, table, filter, f.Grouping, syntax)
	}
	if table.WidenedTo(filter) != "" {
		notes = append(notes, "Chosen: "+table.Scope(filter)+".")
	}
	if written < of {
		notes = append(notes, fmt.Sprintf("These are the first %d of %s rows; --top 0 gives all.", written, humanize.Comma(of)))
	}
	return append(notes, table.UnkeptNote(filter)), err
}
