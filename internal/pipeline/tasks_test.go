package pipeline

import (
	"context"
	"fmt"
	"io/fs"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
	"logmill/internal/query"
	"logmill/internal/settings"
	"logmill/internal/testkit/mmdb"
	"logmill/internal/testkit/nodes"
	"logmill/jobs"
)

// twins are two folders that get the same commands: one in this process, and one as tasks.
type twins struct {
	*testing.T
	logs        string
	here, there string
	cluster     *nodes.Cluster
	clusterFrom int64
}

func newTwins(t *testing.T) *twins {
	t.Parallel()
	return &twins{t, t.TempDir(), t.TempDir(), t.TempDir(), &nodes.Cluster{Load: Loader(jobs.Default()), Store: testStore}, 100}
}

// do wants the same outcome in both folders, and these jobs among those that were submitted.
func (w *twins) do(command func(context.Context, Options) (any, error), change func(*Options), wantJobs ...string) {
	w.Helper()
	var results []any
	w.cluster.Jobs = nil
	for _, dir := range []string{w.here, w.there} {
		options := optionsFor(dir, w.logs)
		if options.ClusterFrom = w.clusterFrom; dir == w.there {
			options.Runner = w.cluster
		}
		if change != nil {
			change(&options)
		}
		result, err := command(w.Context(), options)
		check(w.T, err)
		results = append(results, result)
	}
	if diff := cmp.Diff(results[0], results[1], cmpopts.IgnoreFields(Summary{}, "Run", "Dir", "Started", "Seconds", "Notes")); diff != "" {
		w.Fatal(diff)
	}
	wantTables(w.T, w.there, tablesOf(w.T, w.here).OfRequests())
	wantSound(w.T, w.there)
	for _, name := range wantJobs {
		if !slices.Contains(w.cluster.Jobs, name) {
			w.Errorf("no job was to %s: %q", name, w.cluster.Jobs)
		}
	}
	w.wantOnlyStateInUse()
}

// wantOnlyStateInUse fails if scratch files, or those of attempts that did not count, are left.
func (w *twins) wantOnlyStateInUse() {
	w.Helper()
	snapshot, err := dataset.Open(w.Context(), testStore, w.there)
	check(w.T, err)
	left, err := hdfsio.Expand(w.Context(), testStore, []string{filepath.Join(w.there, "state/runs")}, nil)
	check(w.T, err)
	if got, want := len(left.Files)+len(left.Skipped), len(snapshot.Names(dataset.Private))+1; got != want { // and the manifest
		w.Errorf("the runs' folders hold %d files, of which %d are in use: %v", got, want, left)
	}
}

func running(ctx context.Context, o Options) (any, error)    { return Run(ctx, o) }
func rebuilding(ctx context.Context, o Options) (any, error) { return Rebuild(ctx, o, false) }

func forgettingOf(target Target) func(context.Context, Options) (any, error) {
	return func(ctx context.Context, o Options) (any, error) { return Forget(ctx, o, target) }
}

func TestTasksGiveWhatThisProcessDoes(t *testing.T) {
	w, lines := newTwins(t), logLines(5, 3000, 2)
	const label, tables = "label visitors", "write the tables"
	stamp, probes := lines[0][strings.Index(lines[0], "["):strings.Index(lines[0], "]")+1], ""
	for _, path := range []string{"/.env", "/.git/config", "/wp-login.php", "/phpmyadmin/", "/.aws/credentials"} {
		probes += fmt.Sprintf("11.0.0.1 - - %s \"GET %s HTTP/1.1\" 404 1 \"-\" \"Mozilla/5.0\"\n", stamp, path)
	}
	put(t, w.logs, "a.log", probes+strings.TrimSuffix(join(lines[:1500]), "\n"))
	networks := mmdb.File(t, map[string]mmdbtype.Map{"11.0.0.0/24": mmdb.AS(64500, "Hosting")})
	w.do(running, func(o *Options) { o.Networks = []string{networks} })
	if !slices.Equal(w.cluster.Jobs, []string{"read", label, tables}) {
		t.Errorf("a first run took the jobs %q", w.cluster.Jobs)
	}
	if suspects := tablesOf(t, w.there)["suspects"]; !strings.Contains(join(suspects), "Hosting") {
		t.Errorf("the tasks did not name the network: %q", suspects)
	}

	put(t, w.logs, "a.log", probes+join(lines))
	put(t, w.logs, "copy.log", join(lines[500:2500]))
	w.do(running, nil, "compare logs", "join overlapping logs", label, tables)
	if w.do(running, nil); w.cluster.Jobs != nil {
		t.Errorf("with nothing new: %q", w.cluster.Jobs)
	}
	robots := put(t, t.TempDir(), "robots.txt", "User-agent: *\nDisallow: /forum/\n")
	w.do(rebuilding, func(o *Options) {
		o.Zone, o.Site, o.Robots = new("Asia/Tokyo"), new("example.org"), []settings.RobotsFile{{Path: robots}}
	}, "check the files", "rewrite segments", "edit the requests' sources", label, tables)
	w.do(forgettingOf(Target{Log: "a.log"}), nil, "list the requests' sources", "edit the requests' sources", tables)
	w.do(forgettingOf(Target{Filter: &query.Filter{Statuses: []query.StatusRange{{Low: 400, High: 499}}}}), nil, "erase requests", tables)
	w.do(running, nil, "keep erased requests out", tables)
	w.do(rebuilding, func(o *Options) { o.KeepRequests, o.Now = new(1), time.Now().AddDate(20, 0, 0) }, "derive", tables)
	w.clusterFrom = 0
	w.do(forgettingOf(Target{Filter: &query.Filter{Networks: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/1")}}}), nil, tables)
}

func TestTasksFinishAFolderThatKeepsNoRequests(t *testing.T) {
	w, lines := newTwins(t), logLines(6, 1000, 2)
	w.clusterFrom = 0
	for _, end := range []int{400, 1000} {
		put(t, w.logs, "a.log", strings.TrimSuffix(join(lines[:end]), "\n"))
		w.do(running, coreJobs, "read", "write the tables")
	}
}

func TestTasksUpgradeAFolderAndMergeABusyWeekFirst(t *testing.T) {
	w := newTwins(t)
	w.clusterFrom = 0
	copyFolder(t, "testdata/format1", w.here)
	copyFolder(t, "testdata/format1", w.there)
	put(t, w.logs, "access.log", join(logLines(11, 400, 2)[150:]))
	w.do(running, nil, "derive", "write the tables")
}

func TestTasksShareABusyDay(t *testing.T) {
	w, lines := newTwins(t), logLines(9, 3000, 1)
	w.clusterFrom = 5
	for server := range 3 { // each adds a segment to each day
		var log strings.Builder
		for i := server; i < len(lines); i += 3 {
			host := []string{"a.example", "b.example", fmt.Sprint("stray", i, ".example")}[min(i%40/19, 2)]
			log.WriteString(host + ":443 " + lines[i])
		}
		put(t, w.logs, fmt.Sprint(server, ".log"), log.String())
		w.do(running, nil)
	}
	if !slices.Contains(w.cluster.Jobs, "judge a busy day's visitors") {
		t.Errorf("the jobs were %q", w.cluster.Jobs)
	}
}

func TestASmallNightStaysInThisProcess(t *testing.T) {
	w := newTwins(t)
	w.clusterFrom = 1000
	put(t, w.logs, "a.log", join(logLines(7, 500, 1)))
	if w.do(running, nil); !slices.Equal(w.cluster.Jobs, []string{"read"}) {
		t.Errorf("the jobs were %q", w.cluster.Jobs)
	}
}

func TestThisProcessStandsInForNodesWithoutAccess(t *testing.T) {
	text, cluster := join(logLines(8, 500, 1)), &nodes.Cluster{Store: testStore}
	cluster.Load = func(ctx context.Context, spec []byte, store hdfsio.Store) (mapreduce.Stage, error) {
		if len(cluster.Jobs) > 1 {
			return mapreduce.Stage{}, fmt.Errorf("%w: %w", mapreduce.ErrUnreachable, fs.ErrPermission)
		}
		return Loader(jobs.Default())(ctx, spec, store)
	}
	options := optionsFor(t.TempDir(), put(t, t.TempDir(), "a.log", text))
	options.Runner = cluster
	if warnings := mustRun(t, options).Warnings; len(cluster.Jobs) != 2 || !strings.Contains(join(warnings), "This machine did the work") {
		t.Errorf("the jobs were %q, and the warnings %q", cluster.Jobs, warnings)
	}
	wantTables(t, options.Dir, batchOf(t, text))
}
