package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logmill/hdfsio"
	"logmill/internal/parquetio"
	"logmill/internal/pipeline"
	"logmill/internal/query"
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

// addReadingFlags gives cmd the flags that say how lines become requests. Call the result in RunE.
func addReadingFlags(cmd *cobra.Command) func() pipeline.Choices {
	flags := cmd.Flags()
	text := func(name, initial, usage string) func() *string {
		return given(flags, name, flags.String(name, initial, usage))
	}
	zone := text("tz", "UTC", "the time `ZONE` of days and weeks, such as Europe/Berlin")
	format := text("format", "auto", "a format's name, an Apache LogFormat, an nginx log_format or a JSON key mapping")
	logZone := text("log-tz", "", "the time `ZONE` of logs whose times carry no offset")
	catalogue := text("catalogue", "", "a `FILE` of crawlers to add to the built-in ones")
	ranges := text("ranges", "", "a `FOLDER` of crawlers' address ranges (default: where 'crawlers update' saves them)")
	anonymize := given(flags, "anonymize", flags.Bool("anonymize", false, "mask people's addresses, and keep no text of rejected lines"))
	verifyDNS := given(flags, "verify-dns", flags.Bool("verify-dns", false, "verify crawlers by reverse DNS, over the network"))
	exclude := flags.StringArray("exclude", nil, "leave out files whose name or path matches this `GLOB`")
	proxies := flags.StringSlice("trusted-proxy", nil, "believe the forwarded addresses of these `NETWORKS` (default: private)")
	return func() pipeline.Choices {
		return pipeline.Choices{Zone: zone(), Format: format(), LogZone: logZone(), Catalogue: catalogue(), Ranges: ranges(),
			Anonymize: anonymize(), VerifyDNS: verifyDNS(), Exclude: *exclude, TrustedProxies: *proxies}
	}
}

// addRunFlags gives cmd the flags of a run, apart from its inputs and folder. Call the result in RunE.
func addRunFlags(cmd *cobra.Command, available []*jobs.Job) func(hdfsio.Store) (pipeline.Options, error) {
	var names []string
	for _, job := range available {
		names = append(names, job.Name)
	}
	flags := cmd.Flags()
	reading, limits := addReadingFlags(cmd), addLimitFlags(cmd)
	chosen := flags.StringSlice("jobs", nil, "the `JOBS` to run, of "+strings.Join(names, ",")+" (default: all)")
	site := given(flags, "site", flags.String("site", "", "the site's `NAME`, for lines that name no virtual host"))
	gap := given(flags, "visit-gap", flags.Duration("visit-gap", pipeline.DefaultVisitGap, "the pause that ends a visit"))
	keepWeeks := given(flags, "keep-weeks", flags.Int("keep-weeks", 0, "keep only the current week and the `N` before it (default: all)"))
	robots := flags.StringArray("robots", nil, "judge crawlers by this robots.txt; `FILE[@DATE]` dates a version")
	runner := flags.String("runner", "local", "where to map: local or hadoop")
	onHadoop := addHadoopFlags(cmd)

	return func(store hdfsio.Store) (options pipeline.Options, err error) {
		options = pipeline.Options{Choices: reading(), Store: store, Jobs: available, RunnerName: *runner, Version: programVersion()}
		options.Choices.Jobs, options.Site, options.VisitGap, options.KeepWeeks = *chosen, site(), gap(), keepWeeks()
		for _, text := range *robots {
			file, err := parseRobotsFile(text)
			if err != nil {
				return options, err
			}
			options.Robots = append(options.Robots, file)
		}
		machine, err := limits()
		options.Workers, options.TempDir = machine.Workers, machine.TempDir
		switch {
		case err != nil:
		case *runner == "local":
			options.Runner = local.Runner(machine)
		case *runner == "hadoop":
			options.Runner, err = onHadoop(machine)
		default:
			err = usagef("--runner %q: give local or hadoop", *runner)
		}
		return options, err
	}
}

// parseRobotsFile reads FILE or FILE@DATE.
func parseRobotsFile(text string) (pipeline.RobotsFile, error) {
	at := strings.LastIndexByte(text, '@')
	if _, err := os.Stat(text); err == nil || at < 0 {
		return pipeline.RobotsFile{Path: text}, nil
	}
	period, err := query.ParsePeriod(text[at+1:], query.EitherOrder)
	if urlErr := hdfsio.CheckURL(text); err != nil && urlErr != nil {
		return pipeline.RobotsFile{}, usagef("--robots: %w", urlErr)
	}
	if err != nil {
		return pipeline.RobotsFile{}, usagef("--robots %s: %w", text, err)
	}
	return pipeline.RobotsFile{Path: text[:at], From: new(parquetio.DateOf(period.First))}, nil
}
