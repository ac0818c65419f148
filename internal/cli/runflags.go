package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/mapreduce"
	"logmill/internal/pipeline"
	"logmill/internal/query"
	"logmill/internal/settings"
	"logmill/jobs"
	"logmill/mapreduce/local"
)

// given returns a function that yields a flag's value if the user set it, and otherwise nil.
func given[T any](flags *pflag.FlagSet, name string, value *T) func() *T {
	return func() *T {
		if flags.Changed(name) {
			return value
		}
		return nil
	}
}

func textFlag(flags *pflag.FlagSet, name, initial, usage string) func() *string {
	return given(flags, name, flags.String(name, initial, usage))
}

// addNamingFlags gives cmd the flags that say whose a request is. Call the result in RunE.
func addNamingFlags(cmd *cobra.Command) func(*settings.Choices) {
	flags := cmd.Flags()
	zone := textFlag(flags, "tz", "UTC", "the time `ZONE` of days and weeks, such as Europe/Berlin")
	catalogue := textFlag(flags, "catalogue", "", "a `FILE` of crawlers to add to the built-in ones")
	ranges := textFlag(flags, "ranges", "", "a `FOLDER` of crawlers' address ranges (default: where 'crawlers update' saves them)")
	verifyDNS := given(flags, "verify-dns", flags.Bool("verify-dns", false, "verify crawlers by reverse DNS, over the network"))
	proxies := flags.StringSlice("trusted-proxy", nil, "believe the forwarded addresses of these `NETWORKS` (default: private,cdn)")
	aliases := flags.StringSlice("site-alias", nil, "count a host as a site, `HOST=SITE`; www.example.com=www.example.com keeps it apart")
	networks := flags.StringArray("networks", nil, "name addresses' networks and countries by this MMDB `FILE`; repeat it for several")
	return func(c *settings.Choices) {
		c.Networks = *networks
		c.Zone, c.Catalogue, c.Ranges, c.VerifyDNS, c.TrustedProxies, c.Aliases = zone(), catalogue(), ranges(), verifyDNS(), *proxies, *aliases
	}
}

// addLogFlags gives cmd the flags that say how logs are read. Call the result in RunE.
func addLogFlags(cmd *cobra.Command) func(*settings.Choices) {
	flags := cmd.Flags()
	format := textFlag(flags, "format", "auto", "a format's name, an Apache LogFormat, an nginx log_format or a JSON key mapping")
	logZone := textFlag(flags, "log-tz", "", "the time `ZONE` of logs whose times carry no offset")
	anonymize := given(flags, "anonymize", flags.Bool("anonymize", false, "mask people's addresses, and keep no text of rejected lines"))
	exclude := flags.StringArray("exclude", nil, "leave out files whose name or path matches this `GLOB`")
	return func(c *settings.Choices) {
		c.Format, c.LogZone, c.Anonymize, c.Exclude = format(), logZone(), anonymize(), *exclude
	}
}

// addReadingFlags gives cmd the flags that say how lines become requests. Call the result in RunE.
func addReadingFlags(cmd *cobra.Command) func() settings.Choices {
	naming, logs := addNamingFlags(cmd), addLogFlags(cmd)
	return func() (c settings.Choices) {
		naming(&c)
		logs(&c)
		return c
	}
}

// addRunFlags gives cmd the flags of a run, apart from its inputs and folder. Call the result in RunE.
func addRunFlags(cmd *cobra.Command, available []*jobs.Job) func(hdfsio.Store) (pipeline.Options, error) {
	var names []string
	for _, job := range available {
		names = append(names, job.Name)
	}
	flags := cmd.Flags()
	reading, machine := addReadingFlags(cmd), addMachineFlags(cmd, available)
	chosen := flags.StringSlice("jobs", nil, "the `JOBS` to run, of "+strings.Join(names, ",")+" (default: all)")
	site := textFlag(flags, "site", "", "the site's `NAME`, for lines that name no virtual host")
	gap := given(flags, "visit-gap", flags.Duration("visit-gap", settings.DefaultVisitGap, "the pause that ends a visit"))
	keepWeeks := given(flags, "keep-weeks", flags.Int("keep-weeks", 0, "keep only the current week and the `N` before it (default: all)"))
	keepRequests := given(flags, "keep-requests", flags.Int("keep-requests", 0,
		"keep the requests of only the current week and so many `WEEKS` before it; their tables stay (default: all)"))
	readers := textFlag(flags, "readers", "", "`WHO` may read the tables and the report: owner, group or all (default: as for the least readable log)")
	robots := flags.StringArray("robots", nil, "judge crawlers by this robots.txt; `FILE[@DATE]` dates a version")

	return func(store hdfsio.Store) (pipeline.Options, error) {
		c := reading()
		c.Jobs, c.Site, c.VisitGap, c.KeepWeeks, c.KeepRequests = *chosen, site(), gap(), keepWeeks(), keepRequests()
		c.Readers = readers()
		for _, text := range *robots {
			file, err := parseRobotsFile(text)
			if err != nil {
				return pipeline.Options{}, err
			}
			c.Robots = append(c.Robots, file)
		}
		options, err := machine(store)
		options.Choices = c
		return options, err
	}
}

// driverReportBytes is what the report's queries get on the machine that submits jobs. They spill beyond it, so that its
// memory does not grow with the log.
const driverReportBytes = 16 << 20

// addMachineFlags gives cmd the flags that say where a change to a folder runs. Call the result in RunE.
func addMachineFlags(cmd *cobra.Command, available []*jobs.Job) func(hdfsio.Store) (pipeline.Options, error) {
	limits, onHadoop := addLimitFlags(cmd), addHadoopFlags(cmd)
	runner := cmd.Flags().String("runner", "local", "where to do the work: local or hadoop")
	clusterFrom := cmd.Flags().Int64("cluster-from", 2_000_000, "with --runner hadoop, do a step after reading on this machine if it has fewer than `N` requests")
	return func(store hdfsio.Store) (pipeline.Options, error) {
		machine, err := limits()
		options := pipeline.Options{Store: store, Jobs: available, RunnerName: *runner, ClusterFrom: *clusterFrom, Version: programVersion(),
			Workers: machine.Workers, Memory: machine.Memory, TempDir: machine.TempDir}
		switch {
		case err != nil:
		case *runner == "local":
			options.Runner = local.Runner(machine)
		case *runner == "hadoop":
			options.Runner, err = onHadoop(machine)
			if cmd.Name() != "serve" { // whose pages need the whole budget
				query.SetLimits(mapreduce.Limits{Workers: machine.Workers, Memory: min(machine.Memory, driverReportBytes), TempDir: machine.TempDir})
			}
		default:
			err = usagef("--runner %q: give local or hadoop", *runner)
		}
		return options, err
	}
}

// parseRobotsFile reads FILE or FILE@DATE.
func parseRobotsFile(text string) (settings.RobotsFile, error) {
	at := strings.LastIndexByte(text, '@')
	if _, err := os.Stat(text); err == nil || at < 0 {
		return settings.RobotsFile{Path: text}, nil
	}
	period, err := query.ParsePeriod(text[at+1:], query.EitherOrder)
	if urlErr := hdfsio.CheckURL(text); err != nil && urlErr != nil {
		return settings.RobotsFile{}, usagef("--robots: %w", urlErr)
	}
	if err != nil {
		return settings.RobotsFile{}, usagef("--robots %s: %w", text, err)
	}
	return settings.RobotsFile{Path: text[:at], From: new(civil.DateOf(period.First))}, nil
}
