package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"logmill/internal/query"
)

// addFilterFlags gives cmd the FILTERS flags. Call the result in RunE; its error is a usage error.
func addFilterFlags(cmd *cobra.Command) func() (query.Filter, error) {
	var text query.FilterText
	var crawlers, clients, statuses []string // lists, so that a repeated flag adds to the earlier one
	flags := cmd.Flags()
	flags.StringVar(&text.Site, "site", "", "only this `SITE` ("+query.NoSite+" for lines that name none)")
	flags.StringVar(&text.Since, "since", "", "from this `DATE`: 2024-03-05, 2024-W10, 2024-03 or 2024")
	flags.StringVar(&text.Until, "until", "", "up to and including this `DATE`")
	flags.StringArrayVar(&crawlers, "crawler", nil, "only these crawlers, such as `Googlebot,GPTBot`")
	flags.StringArrayVar(&clients, "client", nil, "only these `CLIENTS`: addresses, host names or networks such as 192.0.2.0/24")
	flags.StringArrayVar(&statuses, "status", nil, "only these statuses, such as `401,5xx`")
	return func() (query.Filter, error) {
		text.Crawler, text.Client, text.Status = strings.Join(crawlers, ","), strings.Join(clients, ","), strings.Join(statuses, ",")
		filter, err := text.Parse()
		if err != nil {
			return filter, usagef("%w", err)
		}
		return filter, nil
	}
}
