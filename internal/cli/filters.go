package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"logmill/internal/query"
)

// addQueryFlags gives cmd the filters and the limits. Call the result in RunE.
func addQueryFlags(cmd *cobra.Command) func() (query.Filter, error) {
	parseFilter, setLimits := addFilterFlags(cmd), addLimitFlags(cmd)
	return func() (query.Filter, error) {
		filter, filterErr := parseFilter()
		_, limitsErr := setLimits()
		return filter, cmp.Or(filterErr, limitsErr)
	}
}

// addFilterFlags gives cmd the FILTERS flags, but for any that it has defined in its own way.
// Call the result in RunE; its error is a usage error.
func addFilterFlags(cmd *cobra.Command) func() (query.Filter, error) {
	var text query.FilterText
	flags := cmd.Flags()
	flags.StringVar(&text.Since, "since", "", "from this `DATE`: 2024-03-05, 2024-03-05T14:30, 2024-W10, 2024-03 or 2024")
	flags.StringVar(&text.Until, "until", "", "up to and including this `DATE`, minute or second")
	lists := []struct {
		field                  *string
		name, separator, usage string
	}{
		{&text.Site, "site", ",", "only these `SITES` (" + query.NoSite + " for lines that name none)"},
		{&text.Crawler, "crawler", ",", "only these crawlers, such as `Googlebot,GPTBot`"},
		{&text.Client, "client", ",", "only these `CLIENTS`: addresses, host names or networks such as 192.0.2.0/24"},
		{&text.Status, "status", ",", "only these statuses, such as `401,5xx`"},
		{&text.Kind, "kind", ",", "only these `KINDS`: crawler, scanner, scraper, person or unknown"},
		{&text.Purpose, "purpose", ",", "only crawlers with these `PURPOSES`, such as search,ai-training"},
		{&text.Verification, "verification", ",", "only crawlers with these `VERDICTS`: verified, unverified or spoofed"},
		{&text.Method, "method", ",", "only these `METHODS`, such as POST,PUT"},
		{&text.URL, "url", "\n", "only URLs that start with this `PREFIX`; repeat the flag for several"},
	}
	typed := make([][]string, len(lists)) // a repeated flag adds to the earlier one
	for i, list := range lists {
		if flags.Lookup(list.name) == nil {
			flags.StringArrayVar(&typed[i], list.name, nil, list.usage)
		}
	}
	return func() (query.Filter, error) {
		for i, list := range lists {
			*list.field = strings.Join(typed[i], list.separator)
		}
		filter, err := text.Parse()
		if err != nil {
			return filter, usagef("%w", err)
		}
		return filter, nil
	}
}
