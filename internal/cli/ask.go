package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"logmill/hdfsio"
	"logmill/internal/answers"
	"logmill/internal/dataset"
	"logmill/internal/export"
	"logmill/internal/query"
	"logmill/internal/spider"
)

const neverCrawled = "never-crawled"

var questions = map[string]answers.Func{
	"slow": answers.Slow, "referrals": answers.Referrals, "broken-links": answers.BrokenLinks, "crawl-budget": answers.CrawlBudget,
	"traps": answers.Traps, "flips": answers.Flips, "last-crawled": answers.LastCrawled,
	neverCrawled: func(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*answers.Answer, error) {
		return answers.NeverCrawled(ctx, snapshot, f, nil, top)
	},
}

func newAskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask DIR QUESTION [LIST...]",
		Short: "Answer a question: what is slow, broken, crawled in vain or never crawled",
		Long: `Answer a question in a few sentences, and print the tables behind them.

  slow           Who and what takes the server's time?
  referrals      What do crawlers give back? Pages crawled against visits sent
  broken-links   Which missing URLs do people and crawlers reach, and from which pages?
  crawl-budget   What do crawlers spend their requests on?
  traps          Where do crawlers find new URLs without end?
  flips          Which URLs sometimes work and sometimes fail?
  last-crawled   How many days is it since each page was crawled?
  never-crawled  Which URLs of LIST were never crawled? LIST is a sitemap or a CSV export,
                 as a file or a URL; without it, the pages that the spider found`,
		Example: `  logmill ask out slow --since 2025-03-10
  logmill ask out crawl-budget --crawler Googlebot
  logmill ask out broken-links --csv > links.csv
  logmill ask out never-crawled sitemap.xml --crawler Googlebot`,
		Args: cobra.MinimumNArgs(1),
	}
	answer := addAnswerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := ""
		if len(args) > 1 {
			name = strings.ReplaceAll(strings.ToLower(args[1]), "_", "-")
		}
		switch {
		case questions[name] == nil:
			return usagef("after DIR, name a question: %s", strings.Join(slices.Sorted(maps.Keys(questions)), ", "))
		case len(args) == 2:
			return answer(args[0], questions[name])
		case name != neverCrawled:
			return usagef("only %s takes a list of URLs", neverCrawled)
		}
		return answer(args[0], neverCrawledOf(args[2:], cmd.ErrOrStderr()))
	}
	return cmd
}

// neverCrawledOf asks about the URLs in some sitemaps or exports. If the filter names one site, they are all taken for its.
func neverCrawledOf(lists []string, notes io.Writer) answers.Func {
	return func(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*answers.Answer, error) {
		options := spider.Defaults()
		options.Starts, options.SitemapOnly = lists, true
		options.Note = func(text string) { printNotes(notes, text) }
		if len(f.Sites) == 1 {
			options.Site = f.Sites[0]
		}
		plan, err := spider.NewPlan(options)
		if err != nil {
			return nil, usagef("%w", err)
		}
		pages, err := plan.List(ctx)
		if err != nil {
			return nil, err
		}
		return answers.NeverCrawled(ctx, snapshot, f, pages, top)
	}
}

// addAnswerFlags gives cmd the flags of a command that prints an answer. Call the result in RunE.
func addAnswerFlags(cmd *cobra.Command) func(dir string, ask answers.Func) error {
	flags := cmd.Flags()
	top := flags.Int("top", 20, "print the first `N` rows of each ranking; 0 prints all, as --csv does by default")
	tableID := flags.String("table", "", "print only the table with this `ID`")
	asJSON := flags.Bool("json", false, "print the answer as JSON")
	asCSV := flags.Bool("csv", false, "print one table as CSV: --table, or else the first")
	parseFilter := addQueryFlags(cmd)
	return func(dir string, ask answers.Func) error {
		filter, err := parseFilter()
		switch {
		case err != nil:
			return err
		case *top < 0:
			return usagef("--top must be 0 or more")
		case *asJSON && *asCSV:
			return usagef("give --json or --csv, not both")
		case *asCSV && !flags.Changed("top"):
			*top = 0 // nothing in a CSV file would show that it was cut
		}
		ctx, store := cmd.Context(), hdfsio.New()
		defer store.Close()
		snapshot, err := dataset.Open(ctx, store, dir)
		if err != nil {
			return err
		}
		answer, err := ask(ctx, snapshot, filter, *top)
		if err == nil && *tableID != "" {
			err = keepTable(answer, *tableID)
		}
		if err != nil {
			return err
		}
		folder, err := query.ReadFolder(ctx, snapshot)
		if err != nil {
			return err
		}
		return printAnswer(cmd, answer, folder.Zone, *asJSON, *asCSV)
	}
}

func keepTable(answer *answers.Answer, id string) error {
	var ids []string
	for _, t := range answer.Tables {
		ids = append(ids, t.ID)
	}
	if t := answer.Table(id); t != nil {
		answer.Tables = []*answers.Table{t}
	} else if len(ids) > 0 {
		return usagef("--table %q: this answer has %s", id, strings.Join(ids, ", "))
	}
	return nil
}

func printAnswer(cmd *cobra.Command, answer *answers.Answer, zone *time.Location, asJSON, asCSV bool) (err error) {
	out, notes := cmd.OutOrStdout(), answer.Notes
	switch {
	case asJSON:
		err = writeInertJSON(out, answer)
	case !asCSV:
		_, err = io.WriteString(out, answer.Text(zone))
	case len(answer.Tables) == 0:
		notes = append(answer.Verdicts, notes...)
	default:
		rows := export.NewCSVWriter(out, answer.Tables[0].Columns)
		for _, row := range answer.Tables[0].Rows {
			rows.Row(row...)
		}
		err = rows.Flush()
	}
	printNotes(cmd.ErrOrStderr(), notes...)
	return err
}
