package cli

import (
	"github.com/spf13/cobra"

	"logmill/hdfsio"
	"logmill/internal/pipeline"
	"logmill/jobs"
)

func newRebuildCommand(available []*jobs.Job) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebuild DIR",
		Short: "Derive a folder's tables again from its requests, by new rules or after damage",
		Long: `Derive a folder's tables again from the requests that it keeps. No logs are needed.

It takes run's flags, and gives the tables that a new folder would have with them. Only the days whose
result can change are derived. It also checks every file, and makes again those that are missing or damaged.
--site renames the logs that have the folder's present site.`,
		Example: `  logmill rebuild out --robots robots.txt
  logmill rebuild out --tz Europe/Berlin --catalogue ours.txt
  logmill rebuild out`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	all := flags.Bool("all", false, "derive every day, as after a change to the code of your own job")
	quiet := flags.BoolP("quiet", "q", false, "print only errors and warnings")
	configFile := flags.String("config", "", "read options from this TOML `FILE`, as run does")
	runOptions := addRunFlags(cmd, available)
	flags.String("output", "", "") // these three let run's config file serve here too
	flags.String("metrics", "", "")
	flags.Bool("keep-going", false, "")
	hideFlags(cmd, "output", "metrics", "keep-going")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := fillFlags(cmd.Flags(), configFile)
		if err != nil {
			return err
		}
		stores := hdfsio.New()
		defer stores.Close()
		options, err := runOptions(stores)
		if err != nil {
			return err
		}
		options.Dir = args[0]
		if err := config.addSites(&options.Choices); err != nil {
			return err
		}
		summary, err := pipeline.Rebuild(cmd.Context(), options, *all)
		if err == nil {
			printSummary(cmd.OutOrStdout(), cmd.ErrOrStderr(), summary, *quiet)
		}
		return err
	}
	return cmd
}
