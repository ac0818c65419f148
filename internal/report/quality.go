package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"logmill/internal/civil"
	"logmill/internal/report/chart"
	"logmill/jobs"
)

func qualitySection(s *section) {
	s.sideBySide(func() {
		showFates(s)
		showHoles(s)
	})
	for _, sentence := range s.lateJobs() {
		s.paragraph(sentence)
	}
}

// usualDay is the mean number of requests on a day that has any. It stands for what a missing day or log held.
func (f *folder) usualDay() int64 {
	return sum(f.weeks, func(w week) int64 { return w.requests }) / int64(max(len(f.days()), 1))
}

func qualityFindings(s *section) {
	if missing := sum(s.holes(), hole.days); missing > 0 {
		s.problem(finding{harm: missing * s.usualDay(), sentence: fmt.Sprintf("The logs lack %s between their first and last.", plural(missing, "day")),
			advice: "Add the logs of those days, if they still exist."})
	}
	if !s.Filter.IsZero() { // the rest is about the whole folder
		return
	}
	if names := named(s.faint); len(names) > 0 {
		s.fact("The tables have %s with hardly any requests, such as %s. A name that is not yours means that the server answers to any Host header.",
			plural(len(names), "more site"), clip(names[0], 2*maxName))
	}
	lines := readFates(s)
	if lines.failedFiles > 0 {
		s.problem(finding{harm: lines.failedFiles * s.usualDay(), sentence: fmt.Sprintf("An input could not be read and was left out, %s.", plural(lines.failedFiles, "time")),
			advice: "If it was an access log, add it again with its format."})
	}
	if lines.rejected > 0 {
		s.problem(finding{harm: lines.rejected, sentence: fmt.Sprintf("%s (%s) could not be read.", plural(lines.rejected, "line"), percentOf(lines.rejected, lines.read)),
			advice: "A few torn lines are normal. Many mean that the log's format has changed."})
	}
	for _, sentence := range s.lateJobs() {
		s.fact("%s", sentence)
	}
}

// lateJobs has a sentence for each day from which some jobs are whole.
func (c *calendar) lateJobs() (sentences []string) {
	late := map[civil.Date][]string{}
	for _, job := range c.jobs {
		switch from := job.WholeFrom; {
		case from == nil:
		case job.Job == jobs.Requests.Name:
			sentences = append(sentences, fmt.Sprintf("The requests themselves are kept whole only from %s.", spellDay(*from)))
		default:
			late[*from] = append(late[*from], job.Job)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(late)) {
		sentences = append(sentences, fmt.Sprintf("The figures of the %s %s, added later, are whole only from %s.",
			english.PluralWord(len(late[from]), "job", ""), english.WordSeries(late[from], "and"), spellDay(from)))
	}
	return sentences
}

// fates counts all the lines that were read into the folder. The known are not among the skipped, as they are in the table.
type fates struct{ read, counted, rejected, skipped, known, failedFiles int64 }

func readFates(s *section) fates {
	table := s.unfiltered(jobs.Runs.Name())
	runs := table.totals(nil, 0, "lines_read", "lines_counted", "lines_rejected", "lines_skipped", "files_failed")
	if requestsIn(runs) == 0 {
		return fates{}
	}
	var known int64
	if table.has("lines_known") { // a folder of format 1 lacks it
		known = requestsIn(table.totals(nil, 0, "lines_known"))
	}
	v := runs.Total.Values
	return fates{v[0].Int, v[1].Int, v[2].Int, v[3].Int - known, known, v[4].Int}
}

func showFates(s *section) {
	lines := readFates(s)
	if lines.read == 0 {
		s.nothing("No line has been read.")
		return
	}
	note := fmt.Sprintf("All %s read, whatever the filters. Skipped lines are blank, comments, not HTTP requests, or requests that were erased.", plural(lines.read, "line"))
	parts := []chart.Part{{Name: "Counted", Class: "s2", Value: lines.counted}, {Name: "Rejected", Class: "s5", Value: lines.rejected}, {Name: "Skipped", Class: "rest", Value: lines.skipped}}
	if lines.known > 0 {
		note += " Known lines are requests that another log had given already."
		parts = append(parts, chart.Part{Name: "Already known", Class: "s3", Value: lines.known})
	}
	s.pie("Lines by fate", note, parts)
	if lines.rejected > 0 {
		s.list("rejects", "Rejected lines", sentences("Whatever the filters.", "“logmill show DIR rejects” has samples."),
			s.unfiltered(jobs.Rejects.Name()), []string{"file", "reason"}, "lines")
	}
}

// hole is some days with no request.
type hole struct{ from, to civil.Date }

func (h hole) days() int64 { return int64(h.to-h.from) + 1 }

// holes returns those between the first chosen day and the last, newest first.
func (f *folder) holes() (holes []hole) {
	days := f.days()
	for i := len(days) - 1; i > 0; i-- {
		if from, to := days[i-1]+1, days[i]-1; from <= to {
			holes = append(holes, hole{from, to})
		}
	}
	return holes
}

func showHoles(s *section) {
	if len(s.weeks) == 0 {
		return
	}
	holes := newTable("missing-days", "Missing days", "Days with no request at all between the first and the last. They count as holes, not as zeros.",
		Column{"From", asText}, Column{"To", asText}, Column{"Days", asCount})
	for _, h := range s.holes() {
		holes.add(h.from.String(), h.to.String(), h.days())
	}
	s.table(holes)

	weeks := newTable("incomplete-weeks", "Incomplete weeks", fmt.Sprintf("Complete, with requests on all seven days: %s of %s. Statistics use only those.",
		comma(len(completeOf(s.weeks))), plural(len(s.weeks), "week")), Column{"Week", asText}, Column{"Lacks", asProse}, Column{"All its requests", asCount})
	for _, w := range slices.Backward(s.weeks) {
		if !w.complete() {
			weeks.add(w.monday.String(), w.lackingDays(), w.requests)
		}
	}
	s.table(weeks)
}

func (w week) lackingDays() (names string) {
	for i, has := range w.hasDay {
		if !has {
			names += (w.monday + civil.Date(i)).Time().Format("Mon ")
		}
	}
	return sentences(names)
}
