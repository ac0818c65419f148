package hadoop

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"logmill/hdfsio"
)

// Each look at the staging folder wakes the driver, which over a whole job costs as much CPU as its real work. So it looks
// seldom.
const (
	usualPoll = time.Second
	// quickPoll is for a job within its master, whose whole time is short, once it has had startTime.
	quickPoll = 200 * time.Millisecond
	startTime = 5 * time.Second
	// notesInterval is how often the driver lists the tasks' notes, which takes three calls.
	notesInterval = 3 * time.Second
)

// execute runs the job and returns once its output is committed. If it fails, the job is no longer running.
func (j *job) execute(ctx context.Context, progress *atomic.Int64) error {
	notes := newNoteReader(j.stage.store, j.stage.path(notesFolder), progress)
	endState, err := j.submit(ctx, notes)
	if err != nil && j.inMaster && endState == "FAILED" && notes.fatal == nil && ctx.Err() == nil {
		// A master tries its task only once, and only on its own node.
		j.inMaster = false
		j.notef("The job's task failed, so the job is submitted again.")
		_, err = j.submit(ctx, notes)
	}
	if err == nil && j.placement != nil {
		j.notef("%.0f%% of the input was read on a node that holds it.", 100*j.placement.localShare(j.tasks, notes.hosts))
	}
	return err
}

// submit gives the job to Hadoop once, and waits for it.
func (j *job) submit(ctx context.Context, notes *noteReader) (endState string, _ error) {
	j.submissions++
	c, err := j.startClient()
	if err != nil {
		return "", err
	}
	err = j.watch(ctx, c, notes)
	c.stop()
	facts := c.log.snapshot()
	if err != nil && facts.jobID != "" && (facts.endState != "" || j.kill(facts.jobID)) {
		j.stage.discard(hdfsio.Join(j.stage.clientFolder, facts.jobID)) // a job that ends early leaves this
	}
	return facts.endState, err
}

// outputFolder differs for each submission, because a failed master cleans its own again when it exits, seconds later.
func (j *job) outputFolder() string { return j.stage.path(fmt.Sprint("output-", j.submissions)) }

// watch goes by the output's marker rather than by the client, which hears of the end seconds later,
// and never if the cluster has no history server.
func (j *job) watch(ctx context.Context, c *client, notes *noteReader) error {
	var told clientFacts
	start := time.Now()
	notesDue := start.Add(notesInterval)
	for {
		ended := false
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.ended:
			ended = true
		case <-time.After(j.pause(time.Since(start))):
		}
		facts := c.log.snapshot()
		j.tell(told, facts)
		if j.placement != nil && facts.jobID != told.jobID {
			j.replicateManifests(ctx)
		}
		told = facts
		// A look that fails is repeated at the next turn, and the job itself fails if HDFS stays away.
		markerErr := tryOpen(ctx, j.stage.store, hdfsio.Join(j.outputFolder(), "_SUCCESS"))
		if markerErr == nil || ended || time.Now().After(notesDue) {
			notes.read(ctx)
			notesDue = time.Now().Add(notesInterval)
		}
		switch {
		case markerErr == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case notes.fatal != nil:
			return notes.fatal
		case ended && c.err == nil:
			return fmt.Errorf("the Hadoop job ended without output: %w", markerErr)
		case ended:
			return clientFailure(c.err, facts, notes.latest)
		}
	}
}

// pause returns how long to wait before the next look at a job of some age.
func (j *job) pause(age time.Duration) time.Duration {
	if j.inMaster && age > startTime {
		return min(max(quickPoll, age/100), usualPoll)
	}
	return usualPoll
}

func (j *job) tell(before, now clientFacts) {
	if now.retrying != before.retrying && now.trackingURL == "" {
		j.warnf("Waiting for %s, which does not answer.", now.retrying)
	}
	if now.trackingURL != before.trackingURL {
		tasks := english.Plural(len(j.tasks), "map task", "")
		if j.reducers > 0 {
			tasks += " and " + english.Plural(j.reducers, "reducer", "")
		}
		j.notef("Submitted %s to %s, with %s: %s", now.jobID, j.Name, tasks, now.trackingURL)
	}
}

func clientFailure(exit error, facts clientFacts, latest *failure) error {
	lines := facts.complaints
	if latest != nil {
		lines = append([]string{latest.Error()}, lines...)
	}
	if facts.trackingURL != "" {
		lines = append(lines, "The tasks' logs are at "+facts.trackingURL)
	}
	return fmt.Errorf("the Hadoop job failed (%w):\n  %s", exit, strings.Join(lines, "\n  "))
}

// kill reports whether the job is known to have ended.
func (j *job) kill(id string) bool {
	j.notef("Killing %s.", id)
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	args := append(append([]string{"job"}, defines(j.Settings)...), "-kill", id)
	output, err := j.command(ctx, args...).CombinedOutput()
	if err != nil && !strings.Contains(string(output), "Could not find job") { // it was never submitted
		j.warnf("Could not kill the job (%v). If it still runs, use: mapred job -kill %s", err, id)
		return false
	}
	return true
}
