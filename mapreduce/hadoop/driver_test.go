package hadoop

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

func TestNoSplitsStartNoJob(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HADOOP_HOME", t.TempDir())
	runner := Runner{TaskArgs: []string{"word-task"}}
	if shuffle, err := runner.Run(t.Context(), mapreduce.Work{Program: words{}}); err != nil || len(shuffle.Buckets()) > 0 {
		t.Errorf("without splits: %v", err)
	}
	_, err := runner.Run(t.Context(), mapreduce.Work{Program: words{}, Splits: []mapreduce.Split{{}}})
	if !strings.Contains(fmt.Sprint(err), "cannot find Hadoop's mapred") {
		t.Errorf("with a split: %v", err)
	}
}

func TestCheckSettings(t *testing.T) {
	for setting, want := range map[string]string{
		"mapreduce.job.priority=HIGH":                           "<nil>",
		"fs.s3a.aws.credentials.provider=a.Class":               "<nil>",
		"mapreduce.job.complete.cancel.delegation.tokens=false": "<nil>",
		"fs.s3a.secret.key=hunter2":                             "holds a secret",
		"fs.s3a.session.token=hunter2":                          "holds a secret",
		"mapreduce.map.env=A=1,AWS_SECRET_ACCESS_KEY=hunter2":   "holds a secret",
		"mapreduce.map.java.opts=-Dstore.password=hunter2":      "holds a secret",
		"mapreduce.fileoutputcommitter.algorithm.version=2":     "must stay 1",
		"mapreduce.map.failures.maxpercent=5":                   "must stay 0",
		"mapreduce.job.reduces=0":                               "from 1 to 3968",
		"mapreduce.map.memory.mb=2g":                            "must be a number",
	} {
		key, value, _ := strings.Cut(setting, "=")
		if got := fmt.Sprint(CheckSettings(map[string]string{key: value})); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %s", setting, got)
		}
	}
}

func TestJobSettingsRespectTheClustersAndTheUsers(t *testing.T) {
	user := map[string]string{"mapreduce.task.io.sort.mb": "50"}
	j := job{
		Runner: Runner{Queue: "night", Settings: user}, Job: mapreduce.Job{Folder: "hdfs://third/out"}, reducers: 1,
		tasks: [][]mapreduce.Split{{{Path: "hdfs://other/a"}, {Path: "hdfs:///b"}, {Path: "s3://bucket/c"}, {Path: "hdfs://other/d"}}},
		site: siteOf(user, map[string]string{
			"mapreduce.map.java.opts":            "-Xms4g -XX:+UseG1GC -Djava.net.preferIPv4Stack=true",
			"yarn.app.mapreduce.am.command-opts": "-Xmx3g -XX:+UseG1GC",
		}),
	}
	got := j.jobSettings()
	for key, want := range map[string]string{
		"mapreduce.task.io.sort.mb":          "50",
		"mapreduce.job.queuename":            "night",
		"mapreduce.job.hdfs-servers":         "hdfs://other,hdfs://third",
		"mapreduce.map.java.opts":            "-Djava.net.preferIPv4Stack=true " + mapJVM + " " + quickJVM + " -XX:+UseSerialGC",
		"yarn.app.mapreduce.am.command-opts": "-Xmx3g -XX:+UseG1GC " + quickJVM,
	} {
		if got[key] != want {
			t.Errorf("%s is %q, not %q", key, got[key], want)
		}
	}
}

func TestOnlyALoneTaskRunsInItsMaster(t *testing.T) {
	const home = "HADOOP_MAPRED_HOME=/opt/hadoop"
	roomy := capacity{TotalMB: 5120}
	for name, c := range map[string]struct {
		change        func(*job)
		user, cluster map[string]string
		size          capacity
		want          bool
	}{
		"a lone task":             {size: roomy, want: true},
		"the usual environment":   {size: roomy, cluster: map[string]string{"mapreduce.map.env": home, "yarn.app.mapreduce.am.env": home}, want: true},
		"the tasks' environment":  {size: roomy, cluster: map[string]string{"mapreduce.map.env": home}},
		"a setting for the tasks": {size: roomy, user: map[string]string{"mapreduce.map.maxattempts": "9"}},
		"turned off":              {size: roomy, user: map[string]string{keyUber: "false"}},
		"small containers":        {size: roomy, cluster: map[string]string{keyLargestContainer: "2048"}},
		"a small cluster":         {size: capacity{TotalMB: 4096}},
		"an unknown cluster":      {},
		"another job follows":     {size: roomy, change: func(j *job) { j.last = false }},
		"two tasks":               {size: roomy, change: func(j *job) { j.tasks = append(j.tasks, nil) }},
		"a reducer":               {size: roomy, change: func(j *job) { j.reducers = 1 }},
	} {
		j := job{Runner: Runner{Settings: c.user}, site: siteOf(c.user, c.cluster), size: taskSize{containerMB: 2048, workers: 2},
			tasks: make([][]mapreduce.Split, 1), last: true}
		if c.change != nil {
			c.change(&j)
		}
		j.inMaster = j.fitsInMaster(c.size)
		if got := j.jobSettings(); got[keyUber] != fmt.Sprint(c.want) || (got["yarn.app.mapreduce.am.resource.mb"] == "2304") != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAProgramRunsWithoutItsSymbols(t *testing.T) {
	const script = "#!/bin/sh\n"
	if size := runningSize(strings.NewReader(script), int64(len(script))); size != int64(len(script)) {
		t.Errorf("a script is cut to %d bytes", size)
	}
	if runtime.GOOS != "linux" {
		t.Skip("only ELF programs are cut")
	}
	folder := t.TempDir()
	whole, cut := filepath.Join(folder, "whole"), filepath.Join(folder, "cut")
	if output, err := exec.Command("go", "build", "-o", whole, "../../scripts/genlog").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	program, err := os.ReadFile(whole)
	if err != nil {
		t.Fatal(err)
	}
	size := runningSize(bytes.NewReader(program), int64(len(program)))
	if err := os.WriteFile(cut, program[:size], 0o700); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command(cut, "-lines", "3").Output()
	if err != nil || bytes.Count(output, []byte("\n")) != 3 || size > int64(len(program))*4/5 {
		t.Errorf("%d of %d bytes printed %q (%v)", size, len(program), output, err)
	}
}

func TestCopiedInputsAndThoseThatDoNotOpen(t *testing.T) {
	store, folder, want := hdfsio.New(), t.TempDir(), map[string]int64{}
	whole := writeWords(t, store, filepath.Join(folder, "a, b.log"), 100, want)
	gone := mapreduce.Split{Path: filepath.Join(folder, "gone"), End: 1}
	stage := staging{store: store, folder: t.TempDir()}
	splits, unreadable, err := stage.copyInputs(t.Context(), append(mapreduce.Divide([]mapreduce.Split{whole}, 1000), gone), hdfsio.IsLocal)
	if err != nil {
		t.Fatal(err)
	}
	if copies, _ := os.ReadDir(stage.path(inputFolder)); len(copies) != 1 || os.Remove(whole.Path) != nil {
		t.Fatalf("copies: %v", copies)
	}
	shuffle := mapreduce.NewShuffle("")
	defer shuffle.Close()
	if err := (Runner{}).mapHere(t.Context(), mapreduce.Work{Program: words{store}, Splits: splits}, shuffle); err != nil || !maps.Equal(contents(t, shuffle), want) {
		t.Errorf("the copies do not give the same counts (%v)", err)
	}
	if err := (Runner{}).mapHere(t.Context(), mapreduce.Work{Program: words{store}, Splits: unreadable}, shuffle); !strings.Contains(fmt.Sprint(err), gone.Path) {
		t.Errorf("the missing file: %v", err)
	}
}

func TestNotes(t *testing.T) {
	ctx, store, stage := t.Context(), hdfsio.New(), t.TempDir()
	folder := filepath.Join(stage, notesFolder)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(filepath.Join(stage, briefFile), nil, 0o600))
	attempt := func(id string) *noteWriter { return &noteWriter{store: store, folder: folder, attempt: id} }
	var progress atomic.Int64
	reader := newNoteReader(store, folder, &progress)

	first, retry, other := attempt("0_0"), attempt("0_1"), attempt("1_0")
	must(errors.Join(first.advance(ctx, 0, 10), first.advance(ctx, 0, 70), other.advance(ctx, 1, 5)))
	must(errors.Join(first.fail(ctx, failure{"0", mayPass, "disk full"}), other.fail(ctx, failure{"1", mayPass, "disk full"})))
	reader.read(ctx)
	must(retry.advance(ctx, 0, 100))
	reader.read(ctx)
	if progress.Load() != 105 || reader.fatal != nil || reader.latest == nil {
		t.Errorf("after two tasks failed once: progress %d, fatal %v", progress.Load(), reader.fatal)
	}
	must(retry.fail(ctx, failure{"0", mayPass, "disk full"}))
	if reader.read(ctx); reader.fatal == nil {
		t.Error("a task failed twice in the same way, and the job goes on")
	}

	must(os.RemoveAll(stage))
	if err := retry.advance(ctx, 0, 101); !errors.Is(err, errAbandoned) {
		t.Errorf("without the staging folder: %v", err)
	}
	if _, err := os.Stat(stage); err == nil {
		t.Error("a task made the staging folder again")
	}
}

// The lines are in the two layouts of Hadoop's own log4j.properties, old and new.
func TestClientLog(t *testing.T) {
	var log clientLog
	log.read(strings.NewReader(`27/01/02 10:00:00 INFO mapreduce.JobSubmitter: Submitting tokens for job: job_17_0003
2027-01-02 10:00:01,120 INFO mapreduce.Job: The url to track the job: http://rm:8088/proxy/application_17_0003/
` + strings.Repeat("Error: subprocess failed with code 2\n\tat org.apache.Frame(Frame.java:1)\n\n", 4) +
		`2027-01-02 10:00:09,000 INFO mapreduce.Job:  map 100% reduce 100%
2027-01-02 10:00:09,001 INFO mapreduce.Job: Job job_17_0003 failed with state FAILED due to: Task failed
Streaming Command Failed!`))
	facts := log.snapshot()
	want := `the Hadoop job failed (exit status 1):
  Error: subprocess failed with code 2
  Job job_17_0003 failed with state FAILED due to: Task failed
  The tasks' logs are at http://rm:8088/proxy/application_17_0003/`
	if got := clientFailure(errors.New("exit status 1"), facts, nil).Error(); got != want || facts.jobID != "job_17_0003" || facts.endState != "FAILED" {
		t.Errorf("%+v gives:\n%s", facts, got)
	}
}

func FuzzClientLog(f *testing.F) {
	f.Add("2027-01-02 10:00:01,120 ERROR a.B: Job job_1 failed with state\r\nx")
	f.Fuzz(func(t *testing.T, text string) {
		var log clientLog
		log.read(strings.NewReader(text))
		if facts := log.snapshot(); len(strings.Join(facts.complaints, "")) > maxComplaints*maxLogLine || strings.ContainsAny(facts.jobID, "/. ") {
			t.Errorf("%+v", facts)
		}
	})
}
