// Package pipeline is the commands that change an output folder: run, rebuild and forget. Each changes the stored
// requests or the rules in its own way. Then all go through the same stages, and commit:
//
//	plan -> ingest -> overlap -> label -> derive -> finish
package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"logmill/hdfsio"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/finish"
	"logmill/internal/ingest"
	"logmill/internal/intake"
	"logmill/internal/ledger"
	"logmill/internal/mapreduce"
	"logmill/internal/overlap"
	"logmill/internal/requests"
	"logmill/internal/rules"
	"logmill/internal/settings"
	"logmill/internal/task"
	"logmill/jobs"
)

const (
	// answersFile holds what DNS has said. Those are facts, so they lie with the requests.
	answersFile = dataset.Requests + "_dns.json"
	// driverMemory is the budget for what a command emits itself, which is little.
	driverMemory  = 8 << 20
	defaultMemory = 512 << 20
)

// Options describe a change.
type Options struct {
	Dir string
	settings.Choices

	// Inputs are the logs of a run, and Stdin is what the input "-" reads.
	Inputs []string
	Stdin  io.Reader
	// KeepGoing leaves out inputs that cannot be used, where otherwise the run would fail.
	KeepGoing bool
	// FormatOnce, if set, is the format of these inputs alone, and is not kept for later runs.
	FormatOnce string
	// NameOf, if set, gives the name by which the folder knows the input at a path.
	NameOf func(path string) string

	Store      hdfsio.Store
	Jobs       []*jobs.Job // all that the program has
	Runner     mapreduce.Runner
	RunnerName string
	// ClusterFrom is how many requests' worth of work a step after reading must have to go to a Runner that is a cluster.
	ClusterFrom int64
	// These three are for the work of this process. An empty TempDir is the system's.
	Workers int
	Memory  int64
	TempDir string
	Version string
	// Progress, if set, is called several times a second from another goroutine.
	Progress func(Progress)
	// Now, if set, stands in for the clock at the start.
	Now time.Time
}

// change is one command's work on a folder.
type change struct {
	Options
	started  time.Time
	progress progressMeter
	summary  *Summary

	tx       *dataset.Tx
	settings *settings.Settings
	rules    *rules.Rules
	ledger   *ledger.Ledger
	// fed are the folder's jobs that see requests.
	fed []*jobs.Job
	// requests is nil in a folder that keeps none.
	requests *requests.Store
	// env holds all these for the steps.
	env *task.Env
	// endSession is nil without a cluster.
	endSession func()

	// unsettled is what the command has done to the requests.
	unsettled overlap.Change
	// doubts name the pairs of logs that add up, but may be the same traffic.
	doubts []string
	// lasting is output that joins the stored state.
	lasting []*mapreduce.Shuffle
	// units are to be finished, apart from those that lasting output or derived requests call for.
	units map[finish.Unit]bool
	// spared are not to be finished: their state is lost, and their tables are all that is left of it.
	spared []finish.Unit
	// jobEdits change the keys of the stored state of the fed jobs, and edits those of the rest.
	jobEdits finish.Edits
	edits    []func(aggregate string, key mapreduce.Key) mapreduce.Key
	// deleted are the published files that were gone.
	deleted []string
	// newJobs and newRules are set if the command adds jobs, or changes how requests are judged.
	newJobs, newRules bool
	// rewritesPast is set if the command changes a setting that stored requests follow.
	rewritesPast bool
	// newAnswers is set if DNS answers have been dropped.
	newAnswers bool
	// record is the command's row in the runs table.
	record jobs.RunsRow
}

func newChange(o Options) (*change, error) {
	if err := intake.CheckURLs(slices.Concat(o.Inputs, o.Exclude, []string{o.Dir})...); err != nil {
		return nil, settings.Usagef("%w", err)
	}
	c := &change{Options: o, started: time.Now(), summary: &Summary{Dir: o.Dir}, units: map[finish.Unit]bool{}}
	c.unsettled = overlap.Change{Logs: map[uint64]bool{}, Doubt: c.noteDoubt}
	c.Workers, c.Memory = max(o.Workers, 1), cmp.Or(o.Memory, defaultMemory)
	if c.Now.IsZero() {
		c.Now = c.started
	}
	c.env = &task.Env{Store: c.Store, Limits: c.limits(), ClusterFrom: c.ClusterFrom, Warn: func(message string) { c.warnf("%s", message) }}
	if cluster, ok := c.Runner.(mapreduce.Cluster); ok {
		c.env.Cluster, c.endSession = cluster.Session(c.Store)
		c.Runner = c.env.Cluster
	}
	return c, nil
}

// Loader returns what makes the stages of the tasks that a change gives to a cluster.
func Loader(available []*jobs.Job) mapreduce.Loader {
	return task.Loader(available, ingest.Loader(available))
}

// end frees what the change holds, and returns its summary unless it failed.
func (c *change) end(err error) (*Summary, error) {
	c.closeLasting()
	if c.endSession != nil {
		c.endSession()
	}
	if err != nil {
		return nil, err
	}
	c.summary.Seconds = time.Since(c.started).Seconds()
	return c.summary, nil
}

func (c *change) closeLasting() {
	for _, shuffle := range c.lasting {
		shuffle.Close()
	}
}

func (c *change) limits() mapreduce.Limits {
	return mapreduce.Limits{Workers: c.Workers, Memory: c.Memory, TempDir: c.TempDir}
}

// allJobs returns the folder's jobs, with those that describe runs.
func (c *change) allJobs() []*jobs.Job {
	return slices.Concat(c.fed, []*jobs.Job{jobs.Rejects.Job, jobs.Runs.Job})
}

// begin works out the rules from a folder's settings and the choices, and opens its requests.
func (c *change) begin(ctx context.Context, tx *dataset.Tx, s *settings.Settings) error {
	c.tx, c.settings = tx, s
	if len(s.Catalogue) == 0 {
		crawler.Preload()
	}
	before, aliases, jobCount := rulesText(s), s.Aliases, len(s.Jobs)
	zone, gap, networks := s.Zone, s.VisitGap, s.Networks
	if err := s.Apply(ctx, c.Store, c.Choices, c.Now); err != nil {
		return err
	}
	added, err := s.AddJobs(c.Choices.Jobs, c.Jobs)
	if err != nil {
		return err
	}
	c.newJobs, c.newRules = len(s.Jobs) > jobCount, rulesText(s) != before
	c.rewritesPast = s.Newest > s.Unkept &&
		(c.newRules || s.Zone != zone || s.VisitGap != gap || !maps.Equal(s.Aliases, aliases) || !slices.Equal(s.Networks, networks))
	if c.fed, err = s.SelectJobs(c.Jobs); err != nil {
		return err
	}
	if err := c.loadRules(ctx); err != nil {
		return err
	}
	c.env.Tx, c.env.Rules, c.env.Jobs = tx, c.rules, c.fed
	c.noteSettings(added)
	c.limitReaders(hdfsio.All)
	if note := tx.UpgradeNote(); note != "" {
		c.notef("%s", note)
	}
	if s.Version == 0 {
		c.upgrade()
	} else if !maps.Equal(aliases, s.Aliases) {
		c.addUnits(finish.Stored(tx.Base(), c.fed...))
	}
	if !s.KeepsRequests() {
		return nil
	}
	c.requests = &requests.Store{Tx: tx, Zone: c.rules.Jobs.Zone, Anonymized: s.Anonymize, Limits: c.limits()}
	c.env.Requests = c.requests
	c.requests.Index, err = requests.LoadIndex(ctx, tx.Base())
	return err
}

// limitReaders keeps the tables from those who may not read some logs, unless the user has chosen their readers.
func (c *change) limitReaders(ofLogs hdfsio.Readers) {
	readers := max(c.tx.Base().Readers, ofLogs)
	if chosen := c.settings.Readers; chosen != nil {
		readers = *chosen
	}
	c.tx.SetReaders(readers)
}

// rulesText spells the settings that stored aggregates cannot follow.
func rulesText(s *settings.Settings) string {
	text, _ := json.Marshal([]any{s.Catalogue, s.Robots, s.Ranges, s.TrustedProxies, s.VerifyDNS, s.Sites}) // plain data
	return string(text)
}

func (c *change) loadRules(ctx context.Context) (err error) {
	spec := rules.Spec{Settings: c.settings}
	if spec.Ranges, err = c.settings.LoadRanges(ctx, c.Store); err != nil {
		return err
	}
	if base := c.tx.Base(); base.Has(answersFile) {
		data, err := base.ReadAll(ctx, answersFile)
		if err != nil {
			return err
		}
		if json.Unmarshal(data, &spec.Answers) != nil {
			c.warnf("The DNS answers that the folder kept are damaged, and will be asked for again.")
		}
	}
	c.rules, err = rules.New(ctx, spec)
	return err
}

// upgrade has every week of a format-1 folder finished again, without the secrets that its state may hold.
func (c *change) upgrade() {
	c.settings.Version = dataset.Format
	c.jobEdits.Upgrade = true
	c.edits = append(c.edits, func(aggregate string, key mapreduce.Key) mapreduce.Key {
		return jobs.Rejects.Edit(aggregate, key, func(row *jobs.RejectsRow) bool {
			if row.Text != nil {
				*row.Text = string(c.settings.RejectText([]byte(*row.Text)))
			}
			return true
		})
	})
	c.addUnits(finish.Stored(c.tx.Base(), c.allJobs()...))
	c.newJobs = true
	if c.settings.KeepsRequests() {
		c.notef("From now on the folder keeps each request in %s, for its owner alone.", hdfsio.Join(c.Dir, dataset.Requests))
	}
}

func (c *change) addUnits(units []finish.Unit) {
	for _, u := range units {
		c.units[u] = true
	}
}
