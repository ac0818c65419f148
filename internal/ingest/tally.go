package ingest

import (
	"context"
	"encoding/json"

	"logmill/internal/mapreduce"
	"logmill/internal/rules"
	"logmill/jobs"
)

// A run learns what its mappers met through aggregates too, so it needs no second channel on a cluster.
const tallyGroup mapreduce.Group = 0

// Each comment gives the fields of a key.
var (
	// stretches: input, offset. Adding them up in order gives line numbers, which no split knows alone.
	stretches = mapreduce.NewAggregate("run.stretches", (*Lines).add)
	// rejectSamples: input, reason, offset, text. No key is emitted twice.
	rejectSamples = mapreduce.NewAggregate("run.samples", func(_, _ *place) {})
	// rejectTally: input, reason.
	rejectTally = mapreduce.NewAggregate("run.rejects", mapreduce.Sum)
	// segments: a Segment, as JSON.
	segments = mapreduce.NewAggregate("run.segments", mapreduce.Sum)
	// statusTally: status.
	statusTally = mapreduce.NewAggregate("run.statuses", mapreduce.Sum)
	// listedTally and unlistedTally: a crawler's name.
	listedTally   = mapreduce.NewAggregate("run.listed", mapreduce.Sum)
	unlistedTally = mapreduce.NewAggregate("run.unlisted", mapreduce.Sum)
	// weekTally: week.
	weekTally = mapreduce.NewAggregate("run.weeks", (*jobs.Seen).Add)
	// clientTally: a CDN's name. claimTally has one, empty key.
	clientTally = mapreduce.NewAggregate("run.clients", mapreduce.Sum)
	claimTally  = mapreduce.NewAggregate("run.claims", func(into, from *claims) { *into = claims{into.All + from.All, into.Masked + from.Masked} })
	// dnsFailures has one, empty key.
	dnsFailures = mapreduce.NewAggregate("run.dns", mapreduce.Sum)

	tallies = []mapreduce.AnyAggregate{stretches, rejectSamples, rejectTally, segments, statusTally, listedTally, unlistedTally, weekTally,
		clientTally, claimTally, dnsFailures}
)

type claims struct{ All, Masked int64 }

// Lines counts lines by their fate.
type Lines struct {
	Counted  int64 `json:"counted"`
	Rejected int64 `json:"rejected"`
	Skipped  int64 `json:"skipped"`
}

func (l *Lines) add(other *Lines) {
	l.Counted += other.Counted
	l.Rejected += other.Rejected
	l.Skipped += other.Skipped
}

// Total returns the lines of all fates.
func (l *Lines) Total() int64 { return l.Counted + l.Rejected + l.Skipped }

func (r *Result) readTallies(ctx context.Context) error {
	return mapreduce.Reduce(ctx, tallies, tallyGroup, mapreduce.Sources{Fresh: r.Output}, nil, func(in *mapreduce.Reduction) error {
		r.readRejects(in)
		r.readLines(in)
		r.readFed(in)
		for key := range segments.All(in) {
			var segment Segment
			if err := json.Unmarshal(key.Rest(), &segment); err != nil {
				return err
			}
			r.Segments = append(r.Segments, segment)
			r.Weeks[segment.Info.Day.Week()] += int64(segment.Info.Rows)
		}
		return nil
	})
}

func (r *Result) readLines(in *mapreduce.Reduction) {
	for key, lines := range stretches.All(in) {
		log, offset := r.Logs[key.Int()], key.Int()
		for i := range log.Samples {
			if s := &log.Samples[i]; s.Stretch == offset {
				s.Line = log.Entry.Lines + s.Before + 1
			}
		}
		r.Lines.add(&lines)
		log.Lines.add(&lines)
		if !log.inTail(offset) {
			log.Entry.Lines += lines.Total()
			log.Entry.Rejected += lines.Rejected
		}
	}
}

// readFed reads the tallies of the requests that were fed straight to the jobs.
func (r *Result) readFed(in *mapreduce.Reduction) {
	for key, requests := range statusTally.All(in) {
		r.Tally.Statuses[int(key.Int())] = requests
	}
	for key, seen := range weekTally.All(in) {
		r.Weeks[jobs.Date(key.Int())] = seen.Requests
		r.Tally.Span.Add(&seen)
	}
	for key, requests := range clientTally.All(in) {
		r.Tally.Clients[key.Text()] = requests
	}
	for _, claims := range claimTally.All(in) {
		r.Tally.Claims, r.Tally.Masked = claims.All, claims.Masked
	}
	for _, failures := range dnsFailures.All(in) {
		r.DNSFailures = failures
	}
	for key, requests := range listedTally.All(in) {
		r.Tally.Crawlers[key.Text()] = requests
	}
	r.Names = rules.BusiestNames(func(yield func(string, int64) bool) {
		for key, requests := range unlistedTally.All(in) {
			name := key.Text()
			yield(name, requests)
			if len(r.Tally.Crawlers) < 3*rules.MaxNames { // with more, the run starts again
				r.Tally.Crawlers[name] = requests
			}
		}
	})
}
