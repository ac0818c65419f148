package cli

import (
	"github.com/spf13/cobra"

	"logmill/hdfsio"
	"logmill/internal/block"
	"logmill/internal/dataset"
)

func newBlockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "block DIR",
		Short: "Write rules that stop scanners, scrapers or chosen crawlers",
		Long: `Print rules against the scanners and scrapers of the last 30 stored days, or against whoever the
filters choose. Addresses are joined into networks, and a fleet is stopped by its agent, only where
no person would be hit. A CDN, a proxy, a private or masked address and a verified crawler are
never listed.

The rules are replayed over the stored requests. What they would have stopped goes to standard error.`,
		Example: `  logmill block out --to nginx > /etc/nginx/snippets/block.conf
  logmill block out --to nftables --kind scanner --since 2025-03-01
  logmill block out --to robots --purpose ai-training`,
		Args: cobra.ExactArgs(1),
	}
	to := cmd.Flags().String("to", string(block.List), "write rules in this `FORMAT`: list, nginx, apache, nftables or robots")
	parseFilter := addQueryFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format, err := block.ParseFormat(*to)
		if err != nil {
			return usagef("--to: %w", err)
		}
		filter, err := parseFilter()
		if err != nil {
			return err
		}
		store := hdfsio.New()
		defer store.Close()
		snapshot, err := dataset.Open(cmd.Context(), store, args[0])
		if err != nil {
			return err
		}
		plan, err := block.Make(cmd.Context(), store, snapshot, filter, format)
		if err != nil {
			return err
		}
		defer printNotes(cmd.ErrOrStderr(), append([]string{"Chosen: " + plan.Chosen + "."}, plan.Summary()...)...)
		return plan.Write(cmd.OutOrStdout())
	}
	return cmd
}
