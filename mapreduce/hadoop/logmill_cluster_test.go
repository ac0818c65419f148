//go:build cluster

package hadoop

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
	"logmill/internal/testkit"
)

const smallBlocks = "op=CREATE&blocksize=1048576"

func TestEveryKindOfInputAndThenTheNextNight(t *testing.T) {
	c := newCluster(t)
	log, in, dir := c.generate(160_000), c.hdfs+"/in", c.hdfs+"/out"
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for i := range 1000 {
		text := log.take(20)
		uploads.Go(func() error {
			return hdfsio.WriteFile(t.Context(), c.store, fmt.Sprint(in, "/small/", i, ".log"), text)
		})
	}
	c.must(uploads.Wait())
	c.write(in+"/old, rotated log.gz", []byte(testkit.Gzip(string(log.take(20_000)))))
	c.write(in+"/web 1,eu/a {b} 100%.log", log.take(5000))
	c.web(http.MethodPut, "/", "op=ENABLEECPOLICY&ecpolicy=XOR-2-1-1024k", nil)
	c.web(http.MethodPut, in+"/cold", "op=MKDIRS", nil)
	c.web(http.MethodPut, in+"/cold", "op=SETECPOLICY&ecpolicy=XOR-2-1-1024k", nil)
	c.web(http.MethodPut, in+"/cold/coded.log", "op=CREATE", log.take(20_000))
	c.write(c.s3+"/in/cdn.log", log.take(5000))
	local := filepath.Join(t.TempDir(), "on disk, here.log")
	c.write(local, log.take(5000))
	piped := log.take(5000)
	live := log.take(70_000)
	cut := len(live) * 6 / 7 // in mid-line, as a log that is being written is
	c.web(http.MethodPut, in+"/live.log", smallBlocks, live[:cut])

	first := c.start(piped, onHadoop(dir, 4, 3, in, c.s3+"/in", local, "-")...)
	wantText(t, first.wait(0), "4 map tasks and 3 reducers", "Copying 2 files")
	if status := first.finalStatus(); status != "SUCCEEDED" {
		t.Errorf("the job's status is %s", status)
	}
	c.wantNoSecretInJobFiles()
	before := c.summary(dir).Lines.Read

	c.web(http.MethodPost, in+"/live.log", "op=APPEND", live[cut:])
	c.write(in+"/tonight.log.gz", []byte(testkit.Gzip(string(log.take(10_000)))))
	nightly := []string{"--runner", "hadoop", "--queue", "default", "--memory", "16MiB", "-o", dir, in, local}
	wantText(t, c.start(nil, nightly...).wait(0), "to read, with 1 map task:")
	// The line that was cut is read on both nights.
	if read := c.summary(dir).Lines.Read; before+read != 160_001 {
		t.Errorf("the nights read %d and %d lines", before, read)
	}
	if text := c.start(nil, nightly...).wait(0); strings.Contains(text, "Submitted") {
		t.Errorf("a job was started with nothing new:\n%s", text)
	}
	tables := c.tables(dir)
	c.wantReferenceTables(tables, log)
	c.wantLocalRunnersTables(tables, log.path)
}

// wantNoSecretInJobFiles looks through the settings that the history server keeps, and the cluster's logs.
func (c cluster) wantNoSecretInJobFiles() {
	c.Helper()
	files, err := hdfsio.Expand(c.Context(), c.store, []string{"hdfs:///tmp/hadoop-yarn/staging/history/**/*_conf.xml", os.Getenv("HADOOP_HOME") + "/logs"}, nil)
	c.must(err)
	for _, file := range files.Files {
		if text, _ := hdfsio.ReadFile(c.Context(), c.store, file.Path); strings.Contains(string(text), os.Getenv("AWS_SECRET_ACCESS_KEY")) {
			c.Errorf("%s holds the S3 secret", file.Path)
		}
	}
}

func TestRealLogsFromDiskIntoS3(t *testing.T) {
	c := newCluster(t)
	logs := repository + "/../shared/data/logs"
	if _, err := os.Stat(logs); err != nil {
		t.Skip("the real logs are not beside this checkout")
	}
	dir := c.s3 + "/out"
	c.start(nil, onHadoop(dir, 2, 2, logs)...).wait(0)
	tables := c.tables(dir)
	c.wantLocalRunnersTables(tables, logs)

	// Calgary's clients are all named local or remote. The other logs have their weeks to themselves.
	const calgary = "client IN ('local', 'remote')"
	week := func(day string) string {
		return "NOT " + calgary + " AND week = date_trunc('week', DATE '" + day + "')"
	}
	statuses := func(table, where string) string {
		return c.duckDB(fmt.Sprintf(`SELECT string_agg(status || ':' || n, ' ' ORDER BY status)
			FROM (SELECT status, sum(requests) AS n FROM '%s/%s/*.parquet' WHERE %s GROUP BY status)`, tables, table, where))
	}
	for where, want := range map[string]string{
		week("1995-08-01"):         "200:18083 302:244 304:1485 403:1 404:187",
		week("1995-07-01"):         "200:873 302:51 304:70 404:6",
		week("1995-06-01"):         "200:2796 302:55 304:136 404:13",
		week("1995-08-28"):         "200:8",
		calgary:                    "200:84056 302:4193 304:15973 401:28 403:293 404:3938 500:20 501:8", // June and July
		"week > DATE '2015-01-01'": "200:9126 206:45 301:164 304:445 403:2 404:213 416:2 500:3",
	} {
		if got := statuses("status_clients", where); got != want {
			t.Errorf("where %s: %s, not %s", where, got, want)
		}
	}
}

func TestS3InputIsCopiedForWorkersWithoutAccess(t *testing.T) {
	c := newCluster(t)
	log, dir := c.generate(5000), c.s3+"/out"
	c.write(c.s3+"/in/a.log", log.take(5000))
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer refusing.Close()
	run := c.start(nil, onHadoop(dir, 1, 1, "-D", "mapreduce.map.env=AWS_ENDPOINT_URL="+refusing.URL, "--cluster-from", "1000", c.s3+"/in")...)
	wantText(t, run.wait(0), "Workers cannot read from S3", "Copying 1 file", "This machine did the work")
	c.wantReferenceTables(c.tables(dir), log)
}

// In each job, attempts die at the worst moment: with all their files written and their output handed over, but not yet accepted.
func TestKilledAttemptsCountOnce(t *testing.T) {
	c := newCluster(t)
	log, dir := c.generate(40_000), c.hdfs+"/out"
	c.web(http.MethodPut, c.hdfs+"/a.log", smallBlocks, log.take(40_000))
	w := c.newWorker(`task || exit
case $attempt in
  m_000000_0) kill -9 $$ ;;
  r_000001_0) kill -9 $PPID ;;
  *_1) echo $attempt >>"$folder/again" ;;
esac`)
	c.start(nil, onHadoop(dir, 2, 2, "--worker-binary", w.path("worker"), "--cluster-from", "1000", c.hdfs+"/a.log")...).wait(0)
	if again := c.read(w.path("again")); strings.Count(string(again), "m_000000_1") != 3 || strings.Count(string(again), "r_000001_1") != 3 {
		t.Errorf("in three jobs, these attempts were made again:\n%s", again)
	}
	c.startCommand(nil, "check", dir).wait(0)
	tables := c.tables(dir)
	c.wantReferenceTables(tables, log)
	c.wantLocalRunnersTables(tables, log.path)
}

// A master tries its task only once, so the driver must make up for Hadoop's further attempts.
func TestATaskThatDiesWithinItsMaster(t *testing.T) {
	c := newCluster(t)
	log, dir := c.generate(5000), c.hdfs+"/out"
	c.write(c.hdfs+"/a.log", log.take(5000))
	w := c.newWorker(`task || exit
echo $mapreduce_job_ubertask_enable >>"$folder/modes"
echo $mapreduce_output_fileoutputformat_outputdir >>"$folder/outputs"
[ $mapreduce_job_ubertask_enable = false ] || kill -9 $$`)
	run := c.start(nil, "--runner", "hadoop", "-o", dir, "--jobs", "status,crawlers", "--worker-binary", w.path("worker"), c.hdfs+"/a.log")
	wantText(t, run.wait(0), "submitted again")
	if modes := string(c.read(w.path("modes"))); modes != "true\nfalse\n" {
		t.Errorf("the task ran with uber mode set to %q", modes)
	}
	// Whether the failed master's last clean-up falls within the second job is chance.
	if outputs := strings.Fields(string(c.read(w.path("outputs")))); len(outputs) != 2 || outputs[0] == outputs[1] {
		t.Errorf("the two jobs wrote to %q, want a folder each", outputs)
	}
	c.wantReferenceTables(c.tables(dir), log)
}

// The folder is in S3, and each command is also given to one on disk with the local runner.
func TestUpgradeTwoNightsARuleChangeAndForgetting(t *testing.T) {
	c, twin := newCluster(t), filepath.Join(t.TempDir(), "out")
	const fixture = repository + "/internal/pipeline/testdata/format1"
	c.must(os.CopyFS(twin, os.DirFS(fixture)))
	dir := c.s3 + "/out"
	c.must(fs.WalkDir(os.DirFS(fixture), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			c.write(dir+"/"+name, c.read(fixture+"/"+name))
		}
		return err
	}))
	both := func(command string, args ...string) string {
		t.Helper()
		to := map[bool][]string{true: {"run", "-o"}, false: {command}}[command == "run"]
		c.startCommand(nil, slices.Concat(to, []string{twin}, args)...).wait(0)
		printed := c.startCommand(nil, slices.Concat(to, []string{dir, "--runner", "hadoop", "--cluster-from", "4000"}, args)...).wait(0)
		c.wantSameTables(c.tables(dir), twin)
		return printed
	}
	c.refuseDNS()
	log, logs := c.generate(10_000), c.hdfs+"/logs"
	c.write(logs+"/1.log", log.take(8000))
	wantText(t, both("run", logs, "--verify-dns"), "upgraded to format 2", "to label visitors", "to write the tables", "DNS lookups got no answer")
	c.write(logs+"/2.log", log.take(2000))
	wantText(t, both("run", logs), "to read")
	robots := filepath.Join(t.TempDir(), "robots.txt")
	c.write(robots, []byte("User-agent: *\nDisallow: /\n"))
	wantText(t, both("rebuild", "--robots", robots+"@2026-03-10"), "to write the tables")
	wantText(t, both("forget", "--status", "404"), "to erase requests", "to write the tables")
	c.startCommand(nil, "check", dir).wait(0)
}

// refuseDNS answers for the name server of the cluster's own network.
func (c cluster) refuseDNS() {
	server, err := net.ListenPacket("udp", "127.0.0.1:53")
	c.must(err)
	c.Cleanup(func() { server.Close() })
	go func() {
		for message := make([]byte, 1500); ; {
			n, from, err := server.ReadFrom(message)
			if err != nil {
				return
			}
			message[2], message[3] = message[2]|0x80, 5 // an answer: refused
			_, _ = server.WriteTo(message[:n], from)
		}
	}()
}

func TestFailureAndCtrlCLeaveTheFolderAsItWas(t *testing.T) {
	c := newCluster(t)
	log, dir := c.generate(30_000), c.hdfs+"/out"
	c.write(c.hdfs+"/old.log", log.take(1000))
	c.start(nil, "-o", dir, c.hdfs+"/old.log").wait(0)
	c.write(c.hdfs+"/new.log", log.take(1000))
	files := func() hdfsio.Listing {
		listing, err := hdfsio.Expand(t.Context(), c.store, []string{dir}, nil)
		c.must(err)
		return listing
	}
	before := files()
	wantKilled := func(run *logmillRun) {
		t.Helper()
		if status := run.finalStatus(); status != "KILLED" {
			t.Errorf("the job's status is %s", status)
		}
	}

	packed := []byte(testkit.Gzip(string(log.take(28_000))))
	c.write(c.hdfs+"/cut short.gz", packed[:len(packed)-1000])
	corrupt := c.start(nil, onHadoop(dir, 1, 1, c.hdfs+"/new.log", c.hdfs+"/cut short.gz")...)
	wantText(t, corrupt.wait(1), "cut short.gz", "damaged archive", "Hadoop map task 0")
	wantKilled(corrupt)

	w := c.newWorker("await_gate")
	interrupted := c.start(nil, onHadoop(dir, 1, 1, "--worker-binary", w.path("worker"), c.hdfs+"/new.log")...)
	interrupted.until("a task started", func() bool { return w.ran("m_000000_0") })
	c.must(interrupted.cmd.Process.Signal(os.Interrupt))
	interrupted.wait(1)
	wantKilled(interrupted)

	wantText(t, c.start(nil, onHadoop(dir, 1, 1, "--queue", "nowhere", c.hdfs+"/new.log")...).wait(1), "unknown queue: nowhere")

	if after := files(); !reflect.DeepEqual(before, after) {
		t.Errorf("the folder changed from %v to %v", before, after)
	}
}

// This test stays last: it leaves the cluster with two nodes.
func TestNodeKilledInMidJob(t *testing.T) {
	c := newCluster(t)
	log, dir := c.generate(60_000), c.hdfs+"/out"
	c.web(http.MethodPut, c.hdfs+"/a.log", smallBlocks, log.take(60_000))
	w := c.newWorker(`[ $attempt = m_000000_0 ] || await_gate
task && touch "$folder/done-$attempt"`)
	run := c.start(nil, onHadoop(dir, 3, 2, "--worker-binary", w.path("worker"), c.hdfs+"/a.log",
		// By default Hadoop waits minutes for a node to come back.
		"-D", "mapreduce.reduce.shuffle.connect.timeout=2000", "-D", "mapreduce.reduce.shuffle.retry-delay.max.ms=1000",
		"-D", "mapreduce.reduce.shuffle.max-fetch-failures-notifications=1", "-D", "mapreduce.reduce.maxattempts=10",
		"-D", "yarn.client.nodemanager-connect.max-wait-ms=2000", "-D", "yarn.client.nodemanager-connect.retry-interval-ms=500")...)
	run.until("one map task was done and two were running", func() bool { return w.ran("done-m_000000_0", "m_000001_0", "m_000002_0") })

	place, err := os.ReadFile(w.path("m_000000_0"))
	c.must(err)
	node := regexp.MustCompile(`/node(\d+)/`).FindSubmatch(place)[1]
	for _, daemon := range []string{"nodemanager", "datanode"} {
		text, err := os.ReadFile(fmt.Sprintf("%s/logs/%s%s.pid", os.Getenv("HADOOP_HOME"), daemon, node))
		c.must(err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		c.must(err)
		process, err := os.FindProcess(pid)
		c.must(err)
		c.must(process.Kill())
	}
	c.write(w.path("gate"), nil)

	run.wait(0)
	if !w.ran("m_000000_1") {
		t.Error("the map task whose output was on the dead node was not run again")
	}
	tables := c.tables(dir)
	c.wantReferenceTables(tables, log)
	c.wantLocalRunnersTables(tables, log.path)
}
