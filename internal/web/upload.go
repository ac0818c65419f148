package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/extract"
	"logmill/internal/inspect"
	"logmill/internal/pipeline"
	"logmill/internal/query"
	"logmill/internal/report"
	"logmill/internal/settings"
)

// update is one line of the answer to an upload. The last has an Error or a Report.
type update struct {
	Message string   `json:"message"`
	Done    float64  `json:"done,omitempty"` // from 0 to 1
	Error   string   `json:"error,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// These are addresses: of the report, the cleaned requests, a page that shows this line again, and what undoes the upload.
	Report   string `json:"report,omitempty"`
	Requests string `json:"requests,omitempty"`
	Receipt  string `json:"receipt,omitempty"`
	Undo     string `json:"undo,omitempty"`
}

// upload is one upload being worked on.
type upload struct {
	*Server
	*arrival
	choices url.Values
	filter  query.Filter
	format  string         // of the logs, if their sender named one
	cleaned extract.Format // of the cleaned requests, if they are wanted
	send    func(update)
}

// takeUpload answers with progress for as long as the run takes. A client that leaves abandons the run.
func (s *Server) takeUpload(w http.ResponseWriter, r *http.Request, a *arrival) (err error) {
	u := &upload{Server: s, arrival: a, choices: r.URL.Query(), format: formatIn(r)}
	if u.filter, err = report.FilterOf(u.choices); err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	u.cleaned = extract.Format(u.choices.Get("requests"))
	if !slices.Contains([]extract.Format{"", extract.CSV, extract.Parquet}, u.cleaned) {
		return refusal{http.StatusBadRequest, errors.New("requests: give csv or parquet")}
	}

	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the progress back
	send, stop := sender(w, idleTimeout/6)
	defer stop()
	u.send = send
	result, err := u.process(r.Context())
	if err != nil {
		result = update{Message: "Nothing was added.", Error: u.explain(err)}
	}
	u.send(result)
	return nil
}

// sender returns what writes a line of the answer at once. A failure to write ends the request's context.
// Until stop is called it repeats the last line after each pause, so that a proxy does not give up.
func sender(w http.ResponseWriter, pause time.Duration) (send func(update), stop func()) {
	lines, done := make(chan update), make(chan struct{})
	go func() {
		defer close(done)
		connection := http.NewResponseController(w)
		for line, more := <-lines; more; {
			_ = connection.SetWriteDeadline(time.Now().Add(idleTimeout))
			_ = json.NewEncoder(w).Encode(line)
			_ = connection.Flush()
			_ = connection.SetWriteDeadline(time.Time{})
			select {
			case line, more = <-lines:
			case <-time.After(pause):
			}
		}
	}()
	return func(line update) { lines <- line }, func() { close(lines); <-done }
}

func (u *upload) awaitTurn(ctx context.Context) error {
	if u.running.TryAcquire(1) {
		return nil
	}
	u.send(update{Message: "Waiting for another upload to finish…"})
	return u.running.Acquire(ctx, 1)
}

func (u *upload) process(ctx context.Context) (update, error) {
	files, err := u.inspect(ctx, u.arrival, u.format)
	if err := cmp.Or(err, errNoRequests(files)); err != nil {
		return update{}, err
	}
	if err := u.awaitTurn(ctx); err != nil {
		return update{}, err
	}
	defer u.running.Release(1)

	done := &receipt{id: rand.Text(), home: u.home, place: place{dir: u.Run.Dir, base: "/"}}
	address := "/u/" + done.id + "/"
	if done.dir == "" {
		done.place = place{dir: filepath.Join(u.home, "out"), base: address, receipt: address + "receipt"}
	}
	options := u.runOptions(done.dir)
	u.send(update{Message: "Reading the logs…"})
	summary, err := pipeline.Run(ctx, options)
	if err != nil {
		return update{}, err
	}
	if len(summary.Formats)+summary.Known == 0 {
		return update{}, errors.New(u.leftOut(summary))
	}
	done.result = update{Message: describe(summary), Error: u.leftOut(summary), Notes: u.notes(summary),
		Report: report.Address(done.base, report.Filters(u.choices)), Receipt: address + "receipt", Undo: address + "undo"}
	switch {
	case u.Run.Dir == "":
	case summary.Lines.Read > 0 && len(summary.Kinds) > 0: // which only a folder that keeps its requests has
		done.run = summary.Number
	default:
		done.result.Undo = ""
	}
	if u.cleaned != "" {
		u.send(update{Message: "Writing the cleaned requests…"})
		path := filepath.Join(u.home, "requests."+string(u.cleaned))
		if err := u.writeCleaned(ctx, options, files, path); err != nil {
			done.result.Error = "The cleaned requests could not be written: " + u.explain(err)
		} else {
			done.cleaned, done.result.Requests = path, address+"requests"
		}
	}
	_ = os.RemoveAll(u.logs()) // Close tries again
	u.home = ""
	u.receipts.add(done)
	return done.result, nil
}

// runOptions reads the upload as a folder of logs, in which other files are named and passed over.
func (u *upload) runOptions(dir string) pipeline.Options {
	options := u.Run
	options.Dir, options.Inputs, options.KeepGoing = dir, []string{u.logs()}, true
	options.FormatOnce, options.NameOf = u.format, u.asSent().Replace
	options.Progress = func(p pipeline.Progress) {
		if p.Finishing {
			u.send(update{Message: "Writing the tables and the report…"})
		} else {
			u.send(update{Message: "Reading the logs…", Done: float64(p.Done) / float64(max(p.Total, 1))})
		}
	}
	return options
}

// writeCleaned reads the logs again under the folder's settings, so that --anonymize holds for them too.
func (u *upload) writeCleaned(ctx context.Context, run pipeline.Options, files []inspect.File, path string) error {
	snapshot, err := dataset.Open(ctx, run.Store, run.Dir)
	if err != nil {
		return err
	}
	settings, err := settings.Load(ctx, snapshot)
	if err != nil {
		return err
	}
	settings.Format = cmp.Or(u.format, settings.Format)
	for _, file := range files {
		if file.Problem != "" {
			settings.Exclude = append(settings.Exclude, file.Name)
		}
	}
	return hdfsio.Replace(snapshot.Limit(ctx), run.Store, path, func(out io.Writer) error {
		_, err := extract.Write(ctx, out, extract.Options{Inputs: run.Inputs, Store: run.Store, Settings: settings,
			Filter: u.filter, Format: u.cleaned, Workers: run.Workers, TempDir: run.TempDir})
		return err
	})
}
