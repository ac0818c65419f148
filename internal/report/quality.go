package report

import (
	"fmt"
	"slices"

	"logmill/internal/parquetio"
	"logmill/internal/report/chart"
	"logmill/jobs"
)

const (
	maxRejects = 50
	maxHoles   = 100
	maxAgents  = 25
)

func qualitySection(s *section) {
	s.sideBySide(func() {
		showFates(s)
		showHoles(s)
	})
	for _, job := range s.jobs {
		if job.WholeFrom != nil {
			sentence := fmt.Sprintf("The %s job was added later, so its figures are whole only from %s.", job.Job, spellDay(*job.WholeFrom))
			s.paragraph(sentence)
			s.warn(aboutQuality, "%s", sentence)
		}
	}
	if agents := s.whole(jobs.AgentsTable.Name()); agents.exists() && len(s.weeks) > 0 && len(s.Filter.Crawlers) == 0 {
		week := s.typicalWeek()
		t := newTable("other-agents", "The busiest agents that count as people",
			sentences(fmt.Sprintf("At most the top %d, in the week of %s. A robot among them can be added to the crawler catalogue.", maxAgents, spellDay(week)), agents.scope()))
		key := slices.Concat(s.urlKey()[:len(s.urlKey())-1], []string{"agent"})
		t.rank(agents.inWeek(week).where("crawler", is("")).totals(key, maxAgents, "requests"))
		t.of = 0
		s.table(t)
	}
}

func showFates(s *section) {
	runs := unfiltered(s.whole(jobs.Runs.Name())).totals(nil, 0, "lines_read", "lines_counted", "lines_rejected", "lines_skipped", "files_failed")
	read := requestsIn(runs)
	if read == 0 {
		s.nothing("No line has been read.")
		return
	}
	counted, rejected, skipped, failed := runs.Total.Values[1].Int, runs.Total.Values[2].Int, runs.Total.Values[3].Int, runs.Total.Values[4].Int
	s.pie("Lines by fate", fmt.Sprintf("All %s read into this folder. Skipped lines are blank, comments, or not HTTP requests.", plural(read, "line")),
		[]chart.Part{{Name: "Counted", Class: "s2", Value: counted}, {Name: "Rejected", Class: "s5", Value: rejected}, {Name: "Skipped", Class: "rest", Value: skipped}})
	if failed > 0 {
		s.warn(aboutQuality, "An input could not be read and was left out, %s.", plural(failed, "time"))
	}
	if rejected == 0 {
		return
	}
	s.warn(aboutQuality, "%s (%s) could not be read.", plural(rejected, "line"), percentOf(rejected, read))
	t := newTable("rejects", "Rejected lines", "“logmill show DIR rejects” has samples.")
	t.rank(unfiltered(s.whole(jobs.Rejects.Name())).totals([]string{"file", "reason"}, maxRejects, "lines"))
	t.Columns[len(t.Columns)-1].Name = "Lines"
	s.table(t)
}

func showHoles(s *section) {
	days := s.days()
	if len(days) == 0 {
		return
	}
	holes := newTable("missing-days", "Missing days", "Days with no request between the first and the last. They count as holes, not as zeros.",
		Column{"From", asText}, Column{"To", asText}, Column{"Days", asCount})
	missing := 0
	for i := len(days) - 1; i > 0; i-- {
		if from, to := days[i-1]+1, days[i]-1; from <= to {
			missing += int(to-from) + 1
			if holes.of++; holes.of <= maxHoles {
				holes.add(from.String(), to.String(), int(to-from)+1)
			}
		}
	}
	if missing > 0 {
		s.warn(aboutQuality, "The logs lack %s between their first and last.", plural(missing, "day"))
	}
	s.table(holes)

	weeks := newTable("incomplete-weeks", "Incomplete weeks", fmt.Sprintf("Complete, with requests on all seven days: %s of %s. Statistics use only those.",
		comma(len(completeOf(s.weeks))), plural(len(s.weeks), "week")), Column{"Week", asText}, Column{"Lacks", asProse}, Column{"Requests", asCount})
	for _, w := range slices.Backward(s.weeks) {
		if w.complete() {
			continue
		}
		if weeks.of++; weeks.of <= maxHoles {
			weeks.add(w.monday.String(), w.lackingDays(), w.requests)
		}
	}
	s.table(weeks)
}

func (w week) lackingDays() (names string) {
	for i, has := range w.hasDay {
		if !has {
			names += (w.monday + parquetio.Date(i)).Time().Format("Mon ")
		}
	}
	return sentences(names)
}
