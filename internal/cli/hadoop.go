package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
	"logmill/internal/pipeline"
	"logmill/internal/termtext"
	"logmill/jobs"
	"logmill/mapreduce/hadoop"
)

const hadoopTaskCommand = "hadoop-task"

// addHadoopFlags gives cmd the hadoop runner's flags. Call the result in RunE, with this machine's limits.
func addHadoopFlags(cmd *cobra.Command) func(machine mapreduce.Limits) (mapreduce.Runner, error) {
	flags := cmd.Flags()
	queue := flags.String("queue", "", "with --runner hadoop, submit to this YARN `QUEUE`")
	defines := flags.StringArrayP("define", "D", nil, "with --runner hadoop, give the job a Hadoop setting, `KEY=VALUE`")
	binary := flags.String("worker-binary", "", "with --runner hadoop, the logmill `FILE` that workers run (default: this one)")
	staging := flags.String("staging", "", "with --runner hadoop, keep the job's files under this hdfs:// `URL` (default: beside Hadoop's)")

	return func(machine mapreduce.Limits) (mapreduce.Runner, error) {
		runner := hadoop.Runner{
			TaskArgs: []string{hadoopTaskCommand}, Binary: *binary, Queue: *queue, Staging: *staging,
			Settings: map[string]string{}, Limits: mapreduce.Limits{TempDir: machine.TempDir},
		}
		// This machine's size says nothing of a container's.
		if flags.Changed("memory") {
			runner.Limits.Memory = machine.Memory
		}
		if flags.Changed("workers") {
			runner.Limits.Workers, _ = flags.GetInt("workers")
		}
		for _, define := range *defines {
			key, value, ok := strings.Cut(define, "=")
			key = strings.TrimSpace(key)
			if !ok || key == "" {
				return nil, usagef("-D takes KEY=VALUE, such as -D mapreduce.job.priority=HIGH")
			}
			runner.Settings[key] = value
		}
		if err := hadoop.CheckSettings(runner.Settings); err != nil {
			return nil, usagef("-D %w", err)
		}
		if err := hdfsio.CheckURL(*staging); err != nil || *staging != "" && !strings.HasPrefix(*staging, "hdfs://") {
			return nil, usagef("--staging takes an hdfs:// URL, without a user or password")
		}
		if quiet, _ := flags.GetBool("quiet"); !quiet {
			runner.Note = func(message string) { printHadoopNote(cmd, message) }
		}
		runner.Warn = func(message string) { printHadoopNote(cmd, message) }
		return runner, nil
	}
}

// printHadoopNote writes over the progress bar, if there is one, which then moves to the next line.
func printHadoopNote(cmd *cobra.Command, message string) {
	line := termtext.Escape(message)
	if newProgressBar(cmd.ErrOrStderr()) != nil {
		line = eraseLine + line
	}
	fmt.Fprintln(cmd.ErrOrStderr(), line)
}

func newHadoopTaskCommand(available []*jobs.Job) *cobra.Command {
	return &cobra.Command{
		Use:    hadoopTaskCommand,
		Short:  "Do one task of a job that 'run --runner hadoop' submitted",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hadoop.Runner{}.Serve(cmd.Context(), pipeline.Loader(available))
			return errors.New("this command is for Hadoop to run, as a task of a job")
		},
	}
}
