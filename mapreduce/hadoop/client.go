package hadoop

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

func findMapred() (string, error) {
	if path, err := exec.LookPath("mapred"); err == nil {
		return path, nil
	}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		if path, err := exec.LookPath(filepath.Join(home, "bin", "mapred")); err == nil {
			return path, nil
		}
	}
	return "", errors.New("cannot find Hadoop's mapred command on PATH or in $HADOOP_HOME/bin")
}

// command returns a call of mapred that ends with ctx, and that Ctrl-C does not reach by itself.
func (j *job) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, j.mapred, args...)
	cmd.Env = append(os.Environ(),
		"HADOOP_ROOT_LOGGER=INFO,console", // the job's id is only in the log
		"JAVA_TOOL_OPTIONS="+quickJVM+" "+os.Getenv("JAVA_TOOL_OPTIONS"))
	isolate(cmd)
	return cmd
}

func defines(settings map[string]string) (args []string) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "-D", key+"="+settings[key])
	}
	return args
}

func (j *job) streamingArgs() []string {
	task := strings.Join(append([]string{"./" + binaryFile}, j.TaskArgs...), " ")
	format, reducer := "lib.NLineInputFormat", task
	if j.placement != nil { // only this one tells YARN where a split lies
		format = "TextInputFormat"
	}
	if j.reducers == 0 {
		reducer = "NONE"
	}
	return slices.Concat([]string{"streaming"}, defines(j.jobSettings()), []string{
		"-files", j.session.binary() + "," + j.stage.path(briefFile),
		"-inputformat", "org.apache.hadoop.mapred." + format,
		"-partitioner", "org.apache.hadoop.mapred.lib.BinaryPartitioner",
		"-input", j.stage.path(manifestFile), "-output", j.outputFolder(), "-lazyOutput",
		"-mapper", task, "-reducer", reducer,
	})
}

// client is Hadoop's Java client, which submits the job and then logs its course.
type client struct {
	cancel context.CancelFunc
	ended  chan struct{}
	err    error // once ended
	log    clientLog
}

func (j *job) startClient() (*client, error) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &client{cancel: cancel, ended: make(chan struct{})}
	cmd := j.command(ctx, j.streamingArgs()...)
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("starting Hadoop's client: %w", err)
	}
	go func() {
		defer close(c.ended)
		c.log.read(output)
		c.err = cmd.Wait()
	}()
	return c, nil
}

// stop ends the client, which leaves the job running.
func (c *client) stop() {
	c.cancel()
	<-c.ended
}

// clientLog is what the client has said so far. It is safe for concurrent use.
type clientLog struct {
	mu    sync.Mutex
	facts clientFacts
}

type clientFacts struct {
	jobID, trackingURL string
	endState           string   // FAILED or KILLED, if the cluster has ended the job so
	retrying           string   // the server that the client cannot reach, if any
	complaints         []string // the last few lines that are not routine
}

const (
	maxComplaints = 8
	maxLogLine    = 600
)

func (l *clientLog) snapshot() clientFacts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.facts
}

func (l *clientLog) read(from io.Reader) {
	var (
		jobID    = regexp.MustCompile(`(?:Submitting tokens for job|Running job): (job_\w+)`)
		tracking = regexp.MustCompile(`The url to track the job: (\S+)`)
		retrying = regexp.MustCompile(`Retrying connect to server: (\S+)\. `)
		over     = regexp.MustCompile(`Job job_\w+ failed with state (\w+)`)
		prefix   = regexp.MustCompile(`^[\d/-]+[ T][\d:,.]+ (\w+) \S+: `)
		// Counters and stack frames are indented.
		routine = regexp.MustCompile(`^(\s|$|Streaming Command Failed|Try -help|packageJobJar|Picked up JAVA_TOOL_OPTIONS|.* VM warning: Options -Xverify)`)
	)
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadString('\n')
		line = strings.TrimRight(line[:min(len(line), maxLogLine)], "\r\n")
		l.mu.Lock()
		facts := &l.facts
		for pattern, fact := range map[*regexp.Regexp]*string{jobID: &facts.jobID, tracking: &facts.trackingURL, retrying: &facts.retrying, over: &facts.endState} {
			if match := pattern.FindStringSubmatch(line); match != nil {
				*fact = match[1]
			}
		}
		level := ""
		if match := prefix.FindStringSubmatch(line); match != nil {
			level, line = match[1], line[len(match[0]):]
		}
		if (level != "INFO" || over.MatchString(line)) && !routine.MatchString(line) && !slices.Contains(facts.complaints, line) {
			facts.complaints = append(facts.complaints[max(0, len(facts.complaints)+1-maxComplaints):], line)
		}
		l.mu.Unlock()
		if err != nil {
			return
		}
	}
}
