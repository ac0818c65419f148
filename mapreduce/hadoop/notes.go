package hadoop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

// Hadoop's client passes on neither a task's counters nor its messages, so tasks leave notes in one folder,
// all of which the driver sees in a single listing:
//
//	read TASK BYTES ATTEMPT HOST    empty, and renamed as the attempt advances
//	failed ATTEMPT                  a failure, in JSON
const (
	progressNote = "read %d %d %s %s"
	failureNote  = "failed "
	maxMessage   = 4 << 10
)

type failureKind int

const (
	mayPass          failureKind = iota // another attempt, on another node, may do better
	permanent                           // every attempt would fail
	storeUnreachable                    // the nodes have no access to a store
)

// failure is the error of a task's attempt.
type failure struct {
	Task    string
	Kind    failureKind
	Message string
}

func (f *failure) Error() string { return f.Message + " (in " + f.Task + ")" }

func (f *failure) Is(target error) bool {
	return f.Kind == storeUnreachable && target == mapreduce.ErrUnreachable
}

// noteReader follows a job's notes, in the driver.
type noteReader struct {
	store    hdfsio.Store
	folder   string
	progress *atomic.Int64

	furthest map[int]int64  // by task, so that a retried one counts once
	hosts    map[int]string // where each task got furthest
	seen     map[string]bool
	failures map[failure]bool
	latest   *failure
	// fatal is a failure that is not worth Hadoop's remaining attempts.
	fatal *failure
}

func newNoteReader(store hdfsio.Store, folder string, progress *atomic.Int64) *noteReader {
	return &noteReader{store: store, folder: folder, progress: progress,
		furthest: map[int]int64{}, hosts: map[int]string{}, seen: map[string]bool{}, failures: map[failure]bool{}}
}

// read takes in the new notes. One that cannot be read yet is left for the next call.
func (r *noteReader) read(ctx context.Context) {
	notes, _ := r.store.List(ctx, r.folder)
	for _, note := range notes {
		name := hdfsio.Base(note.Path)
		var task int
		var bytes int64
		var host string
		if _, err := fmt.Sscanf(name, progressNote, &task, &bytes, new(string), &host); err == nil {
			if gain := bytes - r.furthest[task]; gain >= 0 {
				if r.progress != nil {
					r.progress.Add(gain)
				}
				r.furthest[task], r.hosts[task] = bytes, host
			}
		} else if strings.HasPrefix(name, failureNote) && !r.seen[name] {
			var f failure
			if data, err := hdfsio.ReadFile(ctx, r.store, note.Path); err == nil && json.Unmarshal(data, &f) == nil {
				if f.Kind != mayPass || r.failures[f] {
					r.fatal = &f
				}
				r.seen[name], r.failures[f], r.latest = true, true, &f
			}
		}
	}
}

var errAbandoned = errors.New("the job's staging folder is gone")

// noteWriter leaves an attempt's notes. It never makes the folder again once the driver has removed it.
type noteWriter struct {
	store           hdfsio.Store
	folder, attempt string
	current         string // the progress note
}

func (w *noteWriter) create(ctx context.Context, name string, data []byte) error {
	if err := tryOpen(ctx, w.store, hdfsio.Join(w.folder, "..", briefFile)); errors.Is(err, fs.ErrNotExist) {
		return errAbandoned
	}
	return hdfsio.WriteFile(ctx, w.store, hdfsio.Join(w.folder, name), data)
}

func (w *noteWriter) advance(ctx context.Context, task int, bytes int64) (err error) {
	name := fmt.Sprintf(progressNote, task, bytes, w.attempt, cmp.Or(os.Getenv("NM_HOST"), "unknown"))
	if w.current == "" || w.store.Rename(ctx, hdfsio.Join(w.folder, w.current), hdfsio.Join(w.folder, name)) != nil {
		err = w.create(ctx, name, nil)
	}
	w.current = name
	return err
}

func (w *noteWriter) fail(ctx context.Context, f failure) error {
	f.Message = f.Message[:min(len(f.Message), maxMessage)]
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return w.create(ctx, failureNote+w.attempt, data)
}

// every calls tick at intervals, and once more when stop is called.
func every(interval time.Duration, tick func()) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last := false; !last; tick() {
			select {
			case <-stopping:
				last = true
			case <-time.After(interval):
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// showWork tells Hadoop whenever this process has done some work. Hadoop kills an attempt that is silent for ten
// minutes, and so kills one that hangs.
func showWork(stderr io.Writer) (stop func()) {
	const interval, work = 20 * time.Second, 200 * time.Millisecond
	var told time.Duration
	return every(interval, func() {
		if used := cpuTime(); used >= told+work {
			fmt.Fprintf(stderr, "reporter:counter:logmill,CPU milliseconds,%d\n", (used - told).Milliseconds())
			told = used
		}
	})
}
