package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"logmill/hdfsio"
	"logmill/internal/crawler"
	"logmill/internal/judge"
	"logmill/internal/termtext"
)

func newCrawlersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "crawlers",
		Short: "List the known crawlers, identify user agents, or update address ranges",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	path := cmd.PersistentFlags().String("catalogue", "", "add or replace crawlers with the entries in `FILE`")
	cmd.AddCommand(newCrawlersListCommand(path), newCrawlersIdentifyCommand(path), newCrawlersUpdateCommand(path), &cobra.Command{
		Use:   "rules",
		Short: "Print the built-in words and thresholds by which visitors are judged",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), judge.Builtin())
			return err
		},
	})
	return cmd
}

// extendedCatalogue returns the built-in catalogue with the entries of the file at path, if one is given.
func extendedCatalogue(path string) (*crawler.Catalogue, error) {
	if path == "" {
		return crawler.Load(nil)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, crawler.MaxCatalogueBytes+1))
	if err != nil {
		return nil, err
	}
	catalogue, err := crawler.Load(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return catalogue, nil
}

func newCrawlersListCommand(cataloguePath *string) *cobra.Command {
	var purposeWords []string
	cmd := &cobra.Command{
		Use:   "list [TEXT...]",
		Short: "List the crawlers in the catalogue",
		Long:  "List the crawlers in the catalogue, or those with any TEXT in their name or operator.",
		Example: `  logmill crawlers list openai
  logmill crawlers list --purpose ai-training,ai-search`,
		RunE: func(cmd *cobra.Command, texts []string) error {
			purposes, err := parsePurposes(purposeWords)
			if err != nil {
				return usagef("--purpose: %w", err)
			}
			catalogue, err := extendedCatalogue(*cataloguePath)
			if err != nil {
				return err
			}
			out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(out, "NAME\tOPERATOR\tPURPOSE\tVERIFIED BY\tROBOTS.TXT")
			for _, c := range catalogue.Crawlers() {
				named := func(text string) bool {
					return strings.Contains(strings.ToLower(c.Name+"\n"+c.Operator), strings.ToLower(text))
				}
				if (len(purposes) == 0 || slices.Contains(purposes, c.Purpose)) && (len(texts) == 0 || slices.ContainsFunc(texts, named)) {
					fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\n", c.Name, cmp.Or(c.Operator, "-"), c.Purpose, verificationMethods(c),
						termtext.Escape(cmp.Or(strings.Join(c.RobotsTokens, ", "), "-")))
				}
			}
			return out.Flush()
		},
	}
	cmd.Flags().StringSliceVar(&purposeWords, "purpose", nil, "only crawlers with these `PURPOSES`, such as search,ai-training")
	return cmd
}

func verificationMethods(c *crawler.Crawler) string {
	var methods []string
	if len(c.Lists) > 0 {
		methods = append(methods, "ranges")
	}
	if len(c.DNSDomains) > 0 {
		methods = append(methods, "dns")
	}
	return cmp.Or(strings.Join(methods, ", "), "-")
}

func newCrawlersIdentifyCommand(cataloguePath *string) *cobra.Command {
	return &cobra.Command{
		Use:   "identify [AGENT...]",
		Short: "Name the crawler behind each user agent",
		Long: `Name the crawler behind each AGENT, or behind each line of standard input.
One line comes out for each: the name, or - for a person.`,
		Example: `  logmill crawlers identify 'Mozilla/5.0 (compatible; bingbot/2.0)'
  cut -d'"' -f6 access.log | logmill crawlers identify | sort | uniq -c | sort -rn`,
		RunE: func(cmd *cobra.Command, agents []string) error {
			catalogue, err := extendedCatalogue(*cataloguePath)
			if err != nil {
				return err
			}
			namer, out := catalogue.NewNamer(4<<20), bufio.NewWriter(cmd.OutOrStdout())
			answer := func(agent []byte) {
				name := "-"
				if c := namer.Name(agent, nil); c != nil {
					name = c.Name
				}
				fmt.Fprintln(out, name)
			}
			for _, agent := range agents {
				answer([]byte(agent))
			}
			if len(agents) == 0 {
				err = answerLines(cmd.InOrStdin(), out, answer)
			}
			return cmp.Or(err, out.Flush())
		},
	}
}

// answerLines passes the start of each line to answer, and flushes out before it waits for more.
func answerLines(r io.Reader, out *bufio.Writer, answer func(line []byte)) error {
	in := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10)
	for continued := false; ; {
		line, more, err := in.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
		if !continued {
			answer(line)
		}
		continued = more
		if in.Buffered() == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}

func newCrawlersUpdateCommand(cataloguePath *string) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "update [LIST...]",
		Short: "Download the address ranges that operators publish",
		Long: `Download the address ranges that crawlers' operators publish, or only the named LISTs, and save
dated copies. With them, run tells real crawlers from impostors. Earlier copies are kept as evidence
for older logs. Only a copy from a request's day or later shows an impostor, so update before each run.`,
		Example: `  logmill crawlers update
  logmill crawlers update googlebot bingbot --ranges /var/lib/logmill/ranges`,
		RunE: func(cmd *cobra.Command, names []string) error {
			if dir == "" {
				return usagef("there is no home folder to save in: pass --ranges DIR")
			}
			catalogue, err := extendedCatalogue(*cataloguePath)
			if err != nil {
				return err
			}
			lists, err := catalogue.PublishedLists(names)
			if err != nil {
				return usagef("%w", err)
			}
			stores := hdfsio.New()
			defer stores.Close()
			downloads, err := crawler.Update(cmd.Context(), stores, lists, dir, time.Now())
			if err != nil {
				return err
			}
			return printDownloads(cmd, downloads)
		},
	}
	cmd.Flags().StringVar(&dir, "ranges", crawler.DefaultRangesDir(), "save in `DIR`")
	return cmd
}

func printDownloads(cmd *cobra.Command, downloads []crawler.Download) error {
	failed := 0
	for _, d := range downloads {
		if d.Err != nil {
			failed++
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", d.List.Name, termtext.Escape(d.Err.Error()))
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %d ranges saved in %s\n", d.List.Name, d.Prefixes, d.Path)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d lists could not be updated; their earlier copies stay in use", failed, len(downloads))
	}
	return nil
}
