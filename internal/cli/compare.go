package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"logmill/internal/answers"
	"logmill/internal/dataset"
	"logmill/internal/query"
)

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare DIR PERIOD PERIOD",
		Short: "Set two periods side by side, and say which changes are more than noise",
		Long: `Set two periods side by side, in all and per day: kinds, crawlers, statuses, sections, violations
of robots.txt, response time, and the URLs gained and lost. Each difference is tested against how
much the figure varies from day to day.

A PERIOD is a day, a week (2025-W10), a month (2025-03) or a year, or two of these as FIRST..LAST,
of which either may be left out.`,
		Example: `  logmill compare out 2025-02 2025-03
  logmill compare out 2025-03-01..2025-03-14 2025-03-15.. --crawler Googlebot`,
		Args: cobra.ExactArgs(3),
	}
	answer := addAnswerFlags(cmd)
	hideFlags(cmd, "since", "until") // defined only so that the error can say why they do not apply
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		before, beforeErr := answers.ParsePeriod(args[1])
		after, afterErr := answers.ParsePeriod(args[2])
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return usagef("%w", err)
		}
		return answer(args[0], func(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*answers.Answer, error) {
			return answers.Compare(ctx, snapshot, f, before, after, top)
		})
	}
	return cmd
}
