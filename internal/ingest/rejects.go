package ingest

import (
	"cmp"
	"fmt"
	"slices"

	"logmill/internal/mapreduce"
	"logmill/internal/rules"
	"logmill/jobs"
)

const (
	// OverlongReason is why a line over the limit of length is rejected.
	OverlongReason = "line is longer than 1 MiB"
	// ManyRejects among the new lines of a log show a change of format, however good the log was so far.
	ManyRejects = 1000
	// maxSamples is how many rejected lines of one file and reason a run keeps.
	maxSamples = 20
)

// Reason counts the lines that were rejected for it.
type Reason struct {
	Reason string
	Lines  int64
}

// Sample is a rejected line.
type Sample struct {
	place
	Reason, Text string
	Offset, Line int64
}

// place is a line's position: the offset of its stretch, and how many lines of that come before it.
type place struct{ Stretch, Before int64 }

// inTail reports whether an offset is that of the unterminated last line.
func (l *Log) inTail(offset int64) bool { return l.tail != nil && offset == l.tail.Offset }

func (r *Result) readRejects(in *mapreduce.Reduction) {
	for key, lines := range rejectTally.All(in) {
		log := r.Logs[key.Int()]
		log.Reasons = append(log.Reasons, Reason{key.Text(), lines})
	}
	for key, at := range rejectSamples.All(in) {
		log := r.Logs[key.Int()]
		s := Sample{place: at, Reason: key.Text(), Offset: key.Int(), Text: key.Text()}
		if n := len(log.Samples); n < maxSamples || log.Samples[n-maxSamples].Reason != s.Reason || log.inTail(s.Offset) {
			log.Samples = append(log.Samples, s)
		}
	}
}

// FirstReject returns the first of the new lines that was rejected, if any was.
func (l *Log) FirstReject() (Sample, bool) {
	if len(l.Samples) == 0 {
		return Sample{}, false
	}
	return slices.MinFunc(l.Samples, func(a, b Sample) int { return cmp.Compare(a.Line, b.Line) }), true
}

// CheckRejects refuses a log that is mostly rejects, which means that its format was mistaken.
func (l *Log) CheckRejects() error {
	rejected, lines := l.Entry.Rejected, l.Entry.Lines
	if l.Lines.Rejected > ManyRejects {
		rejected, lines = l.Lines.Rejected, l.Lines.Total()
	}
	first, ok := l.FirstReject()
	if !ok || rejected <= max(lines-rejected, 1) { // copytruncate may start a log with the rest of a line
		return nil
	}
	const advice = "Give the format with --format, for which 'logmill inspect' helps, or leave the file out with --exclude"
	return fmt.Errorf("%d of %d lines cannot be read as %s; the first is line %d (%s): %q. %s",
		rejected, lines, l.Log.Format, first.Line, first.Reason, first.Text, advice)
}

// EmitRejects adds the rejected lines to the rejects table, under a run and its week.
func (r *Result) EmitRejects(out *mapreduce.Emitter, week jobs.Date, run string, rules *rules.Rules) {
	recorder := mapreduce.NewRecorder()
	number := 0
	for _, log := range r.Logs {
		for _, reason := range log.Reasons {
			rest := jobs.RejectsRow{Site: rules.Settings.Aliases.Site(log.Log.Site), File: mapreduce.Mend([]byte(log.Log.Name)),
				Reason: reason.Reason, Run: run, Lines: reason.Lines}
			for _, s := range log.Samples {
				if s.Reason != reason.Reason {
					continue
				}
				row := rest
				row.Line, row.Offset, row.Lines = &s.Line, &s.Offset, 1
				if !rules.Settings.Anonymize && !rules.Settings.ErasedClients {
					row.Text = &s.Text
				}
				rest.Lines--
				number++
				if log.inTail(s.Offset) {
					jobs.Rejects.Emit(recorder.Emitter, week, run, number, row)
					log.Entry.Provisional = append(log.Entry.Provisional, recorder.Take()...)
				} else {
					jobs.Rejects.Emit(out, week, run, number, row)
				}
			}
			number++
			if rest.Lines > 0 {
				jobs.Rejects.Emit(out, week, run, number, rest)
			}
		}
	}
}
