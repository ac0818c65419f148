package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logmill/jobs"
)

// version is set by the linker in released builds.
var version string

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// Commands returns the tree of commands, for the program that writes the man page and shell completions.
func Commands() *cobra.Command { return newRoot(jobs.Default()) }

func newRoot(available []*jobs.Job) *cobra.Command {
	root := &cobra.Command{
		Use:   "logmill",
		Short: "Turn web access logs into Parquet tables and a report on who crawls a site",
		Example: `  logmill run /var/log/nginx -o out
  logmill show out status_clients --status 401 --by client
  logmill stats out`,
		Version:       programVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newAskCommand(),
		newBlockCommand(),
		newCheckCommand(),
		newCompareCommand(),
		newCrawlersCommand(),
		newExportCommand(),
		newExtractCommand(),
		newForgetCommand(available),
		newHadoopTaskCommand(available),
		newInspectCommand(),
		newPutCommand(),
		newRebuildCommand(available),
		newReportCommand(),
		newRobotsCommand(),
		newRunCommand(available),
		newServeCommand(available),
		newShowCommand(),
		newSpiderCommand(),
		newStatsCommand(),
	)
	return root
}

// definedFlags returns the flags that cmd has so far.
func definedFlags(cmd *cobra.Command) (all []*pflag.Flag) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { all = append(all, flag) })
	return all
}

func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Hidden = true
	}
}
