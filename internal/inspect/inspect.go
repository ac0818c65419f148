// Package inspect tells how files would be read, and writes nothing.
package inspect

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/internal/intake"
	"logmill/internal/ledger"
	"logmill/internal/mapreduce"
	"logmill/internal/plan"
	"logmill/internal/secrets"
)

// Options say which files to look at. Only Lister and Requests are needed.
type Options struct {
	Lister   *intake.Lister
	Format   accesslog.Options
	Requests int // how many of each file's first requests to give
}

// File is how one file, or one member of an archive, would be read. All its text comes from logs, and is not escaped.
type File struct {
	Name string `json:"file"`
	// Format is empty for a file that is not read, and then one of Passed and Problem says why.
	Format  string `json:"format,omitempty"`
	Packing string `json:"packing,omitempty"`
	Passed  string `json:"passed_over,omitempty"` // why a run would go on without it
	Problem string `json:"problem,omitempty"`     // why a run would stop at it
	// Proposal is a --format to start from, for a file whose layout is unknown or was found by its shape.
	Proposal string    `json:"proposed_format,omitempty"`
	Requests []Request `json:"requests,omitempty"`
	// The fates of the file's first lines, and the first of those that were rejected.
	Counted      int    `json:"counted"`
	Skipped      int    `json:"skipped"`
	Rejected     int    `json:"rejected"`
	RejectLine   int    `json:"first_rejected_line,omitempty"`
	RejectReason string `json:"first_rejected_reason,omitempty"`
}

// Request is a request as logged, but for the credentials and mail addresses in its URLs.
type Request struct {
	Time      time.Time `json:"time"`
	Host      string    `json:"host"`
	Client    string    `json:"client"`
	Forwarded string    `json:"forwarded"`
	Method    string    `json:"method"`
	URL       string    `json:"url"`
	Status    int       `json:"status"`
	Bytes     int64     `json:"bytes"`
	Millis    *int32    `json:"millis"`
	Referrer  string    `json:"referrer"`
	Agent     string    `json:"agent"`
}

// Files looks at the inputs just as a run would, and returns them in order of name.
func Files(ctx context.Context, o Options) ([]File, error) {
	known, err := ledger.Open(ctx, nil)
	if err != nil {
		return nil, err
	}
	store := o.Lister.Store
	planner := plan.Planner{Store: store, Lister: o.Lister, Workers: runtime.GOMAXPROCS(0), Started: time.Now(), Format: o.Format}
	found, err := planner.Make(ctx, known)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, reading := range found.Readings {
		log := reading.Log
		file := File{Name: log.Name, Format: log.Format.String(), Packing: log.Packing(), Proposal: log.Format.Option()}
		if err := file.read(ctx, store, reading, o.Requests); err != nil {
			file.Problem = err.Error()
		}
		files = append(files, file)
	}
	for _, skipped := range found.Skipped {
		files = append(files, File{Name: skipped.Path, Passed: skipped.Reason})
	}
	for _, same := range found.Copies {
		files = append(files, File{Name: same.File, Passed: "it is the same log as " + same.Of})
	}
	for _, failure := range found.Failures {
		file := File{Name: failure.Name, Problem: failure.Err.Error()}
		if refusal, ok := errors.AsType[*accesslog.Refusal](failure); ok {
			file.Problem, file.Proposal = refusal.Problem, refusal.Proposal
		}
		files = append(files, file)
	}
	files, err = addEmpty(ctx, files, o.Lister)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files, ctx.Err()
}

// addEmpty adds the inputs that a plan leaves unnamed, as they have no request so far.
func addEmpty(ctx context.Context, files []File, lister *intake.Lister) ([]File, error) {
	listing, err := lister.List(ctx)
	named := map[string]bool{}
	for _, file := range files {
		for name := file.Name; name != "" && !named[name]; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
			named[name] = true // and so is any archive that it is in
		}
	}
	for _, input := range listing.Inputs {
		if !named[input.Name] {
			files = append(files, File{Name: input.Name, Passed: accesslog.ErrNoRequests.Error()})
		}
	}
	return files, err
}

// read goes through the file's first block, and on until it has the requests that are wanted.
func (f *File) read(ctx context.Context, store hdfsio.Store, reading *plan.Reading, wanted int) error {
	lines, err := accesslog.NewScanner(*reading.Log.Format)
	if err != nil {
		return err
	}
	reader := reading.Log.NewReader(ctx, store, new(reading.Log.Split(0, reading.Path, 0)))
	var block mapreduce.Block
	for f.Counted < max(wanted, 1) && ctx.Err() == nil && reader.Next(&block) {
		f.scan(lines, &block, wanted)
	}
	end, err := reader.Close()
	if end.Tail != nil {
		f.scan(lines, end.Tail, wanted)
	}
	return err
}

func (f *File) scan(lines *accesslog.Scanner, block *mapreduce.Block, wanted int) {
	if block.Overlong {
		f.reject("over 1 MiB")
		return
	}
	var r accesslog.Request
	for lines.Reset(block.Data, block.Header); lines.Scan(&r); {
		switch lines.Fate() {
		case accesslog.Counted:
			f.Counted++
			if len(f.Requests) < wanted {
				f.Requests = append(f.Requests, requestOf(&r))
			}
		case accesslog.Skipped:
			f.Skipped++
		case accesslog.Rejected:
			f.reject(lines.Reason())
		}
	}
}

func (f *File) reject(reason string) {
	f.Rejected++
	if f.Rejected == 1 {
		f.RejectLine, f.RejectReason = f.Counted+f.Skipped+1, reason
	}
}

func requestOf(r *accesslog.Request) Request {
	request := Request{Time: time.Unix(r.Time, 0).UTC(), Host: string(r.Host), Client: string(r.Client), Forwarded: string(r.Forwarded),
		Method: string(r.Method), URL: shown(r.URL), Status: r.Status, Bytes: r.Bytes, Referrer: shown(r.Referrer), Agent: string(r.Agent)}
	if r.Timed {
		request.Millis = new(r.Millis)
	}
	return request
}

func shown(url []byte) string { return string(secrets.Shown(secrets.Store(nil, url, true))) }
