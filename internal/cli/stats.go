package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"logmill/hdfsio"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/internal/stats"
	"logmill/internal/termtext"
)

func newStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats DIR|FILE.csv",
		Short: "Compare crawlers week by week, and say what changed last week",
		Long: `Say what stood out in the last complete week, test whether the crawlers differ (Kruskal-Wallis,
then Dunn's test for each pair), relate visits to pages (Pearson, Spearman), and print each
crawler's visits and pages by week.

Only complete weeks count, and spoofed requests do not. With several sites and no --site, the
busiest is tested. FILE.csv, or - for standard input, has the columns crawler,week,visits,pages.`,
		Example: `  logmill stats out
  logmill stats out --purpose ai-training,ai-search --since 2025-01
  logmill stats out --crawler Googlebot,Bingbot --json
  logmill stats counts.csv --min-visits 0`,
		Args: cobra.ExactArgs(1),
	}
	options := stats.DefaultOptions()
	flags := cmd.Flags()
	flags.Float64Var(&options.MinVisits, "min-visits", options.MinVisits, "leave out crawlers that average under `N` visits a week")
	flags.Float64Var(&options.Alpha, "alpha", options.Alpha, "the significance `LEVEL`")
	purposes := flags.StringSlice("purpose", nil, "test crawlers of these `PURPOSES`, such as search,ai-training, or all (default: all but library,monitor,scanner)")
	asJSON := flags.Bool("json", false, "print the whole result as JSON")
	parseFilter := addFilterFlags(cmd)
	hideFlags(cmd, "client", "status", "kind", "verification", "method", "url") // defined only so that the error can say why they do not apply

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		filter, err := parseFilter()
		if err != nil {
			return err
		}
		options.Purposes, err = parsePurposes(*purposes)
		if err := cmp.Or(err, options.Check()); err != nil {
			return usagef("%w", err)
		}
		result, err := analyse(cmd, args[0], filter, options)
		if err != nil {
			return err
		}
		if *asJSON {
			err = writeInertJSON(cmd.OutOrStdout(), result)
		} else {
			_, err = io.WriteString(cmd.OutOrStdout(), result.Text())
		}
		printNotes(cmd.ErrOrStderr(), result.Notes...)
		return err
	}
	return cmd
}

func parsePurposes(words []string) ([]crawler.Purpose, error) {
	var purposes []crawler.Purpose
	for _, word := range words {
		word = strings.TrimSpace(word)
		if strings.EqualFold(word, "all") {
			purposes = append(purposes, crawler.Purposes()...)
			continue
		}
		purpose, err := crawler.ParsePurpose(word)
		if err != nil {
			return nil, err
		}
		purposes = append(purposes, purpose)
	}
	return purposes, nil
}

func analyse(cmd *cobra.Command, path string, filter query.Filter, options stats.Options) (*stats.Result, error) {
	if path == "-" {
		return stats.AnalyseCSV(cmd.InOrStdin(), "standard input", filter, options)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() { // a pipe too, which a store cannot read
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return stats.AnalyseCSV(file, path, filter, options)
	}
	ctx, store := cmd.Context(), hdfsio.New()
	defer store.Close()
	if strings.HasSuffix(strings.ToLower(path), ".csv") && !hdfsio.IsLocal(path) {
		file, err := store.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		body := file.Range(0, file.Info().Size)
		defer body.Close()
		return stats.AnalyseCSV(body, path, filter, options)
	}
	snapshot, err := dataset.Open(ctx, store, path)
	if err != nil {
		return nil, err
	}
	return stats.Analyse(ctx, snapshot, filter, options)
}

// writeInertJSON also spells out the controls that JSON allows raw, such as U+009B, since a terminal obeys them.
func writeInertJSON(out io.Writer, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(out, termtext.Lines(strings.ReplaceAll(string(data), "\x7f", `\u007f`)))
	}
	return err
}
