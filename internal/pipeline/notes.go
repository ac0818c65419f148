package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/zeebo/xxh3"

	"logmill/internal/crawler"
	"logmill/internal/finish"
	"logmill/internal/ingest"
	"logmill/internal/label"
	"logmill/internal/mapreduce"
	"logmill/internal/overlap"
	"logmill/internal/plan"
	"logmill/internal/query"
	"logmill/internal/requests"
	"logmill/internal/rules"
	"logmill/jobs"
)

const (
	topCrawlers = 10
	// maxClockLead is more than any mistake of time zone explains.
	maxClockLead = 48 * time.Hour
)

func (c *change) notef(format string, args ...any) {
	c.summary.Notes = append(c.summary.Notes, fmt.Sprintf(format, args...))
}

func (c *change) warnf(format string, args ...any) {
	c.summary.Warnings = append(c.summary.Warnings, fmt.Sprintf(format, args...))
}

// spellWeeks names weeks that are in order.
func spellWeeks(weeks []jobs.Date) string {
	switch len(weeks) {
	case 0:
		return "earlier weeks"
	case 1:
		return "the week of " + weeks[0].String()
	}
	return fmt.Sprintf("the %d weeks from %s to %s", len(weeks), weeks[0], weeks[len(weeks)-1])
}

func (c *change) noteSettings(addedJobs []string) {
	if from := c.settings.WholeFrom(); from != nil && len(addedJobs) > 0 {
		c.notef("The %s %s %s new here, and whole from %s: the requests counted before are not kept.", english.PluralWord(len(addedJobs), "job", ""),
			english.WordSeries(addedJobs, "and"), english.PluralWord(len(addedJobs), "is", "are"), from)
	}
	for _, name := range slices.Sorted(maps.Keys(c.settings.Jobs)) {
		if c.Choices.Jobs != nil && !slices.Contains(c.Choices.Jobs, name) {
			c.notef("The job %s ran too: the folder has it, and its tables would otherwise have a hole.", name)
		}
	}
	c.noteRobots()
	if c.settings.Ranges != "" && c.rules.Ranges == nil {
		c.warnf("The address ranges in %s are gone, so no crawler was verified by them.", c.settings.Ranges)
	}
	if c.settings.Horizon != nil {
		c.notef("Weeks before %s are not kept, and their lines are skipped.", c.settings.Horizon)
	}
	if ranges := c.rules.Ranges; ranges != nil {
		if unused := ranges.Unused(c.rules.Jobs.Catalogue); len(unused) > 0 {
			c.notef("These address lists belong to no crawler, and verify nothing: %s.", strings.Join(unused, ", "))
		}
	}
}

// summarise tells what became of the inputs.
func (r *run) summarise(p *plan.Plan, read *ingest.Result) {
	s := r.summary
	s.Lines.Read, s.Lines.Lines = read.Lines.Total(), read.Lines
	s.Known, s.Copies, s.Formats = p.Known, p.Copies, map[string]int{}
	r.record.Files, r.record.Failed = int64(len(read.Logs)), int64(len(r.leftOut))
	for _, log := range read.Logs {
		s.Formats[log.Log.Format.String()]++
		r.noteRejects(log)
	}
	for _, skipped := range p.Skipped {
		s.Skipped = append(s.Skipped, FileNote{skipped.Path, skipped.Reason})
	}
	for _, name := range slices.Sorted(maps.Keys(r.leftOut)) {
		reason := strings.TrimPrefix(r.leftOut[name].Error(), name+": ")
		if r.settings.Anonymize { // what follows quotes a line
			reason, _, _ = strings.Cut(reason, "; line ")
		}
		s.LeftOut = append(s.LeftOut, FileNote{name, reason})
	}
	if read.Capped {
		r.warnf("More than %d robots gave themselves a name. All but the busiest count as %q.", rules.MaxNames, crawler.OtherRobot)
	}
	if r.requests == nil {
		r.noteTally(read.Tally, read.DNSFailures)
		r.settings.Unkept = r.settings.Newest
	}
}

func (r *run) noteRejects(log *ingest.Log) {
	first, ok := log.FirstReject()
	if !ok {
		return
	}
	name, rejected := log.Log.Name, log.Lines.Rejected
	r.summary.Rejects = append(r.summary.Rejects, FileNote{name, fmt.Sprintf("%d rejected, first line %d: %s", rejected, first.Line, first.Reason)})
	// One line is torn now and then, by a crash or by copytruncate, and nobody can mend it.
	if rejected > min(max(log.Lines.Total()/100, 1), ingest.ManyRejects) {
		r.warnf("%s: %d of %d new lines cannot be read as %s, the first being line %d (%s). Has its format changed?",
			name, rejected, log.Lines.Total(), log.Log.Format, first.Line, first.Reason)
	}
}

// noteUnkeptTimes warns of new logs that reach into a time whose requests overlap cannot look at.
func (r *run) noteUnkeptTimes(segments []*requests.Info) {
	const disorder = 15 * 60
	weeks := r.unkeptWeeks()
	for _, info := range segments {
		if info.First < r.settings.Unkept-disorder && slices.Contains(weeks, info.Day.Week()) {
			r.warnf("Some of the new lines lie in %s, whose requests are not kept. They count, even if another log has brought them before.",
				spellWeeks([]jobs.Date{info.Day.Week()}))
			return
		}
	}
}

// skip moves lines from the counted to the skipped, and returns how many it could.
func (c *change) skip(lines int64) int64 {
	fates := &c.summary.Lines
	lines = min(lines, fates.Counted)
	fates.Counted, fates.Skipped = fates.Counted-lines, fates.Skipped+lines
	return lines
}

func (c *change) noteErased(lines int64) { c.summary.Lines.Erased = c.skip(lines) }

func (c *change) noteDoubt(a, b string) { c.doubts = append(c.doubts, a+" and "+b) }

// noteKnown takes how many rows overlap has saved.
func (c *change) noteKnown(rows int64) {
	if len(c.doubts) > 0 {
		c.notef("Some equal requests count twice, as in %s, which are taken for two servers' logs or for the two sides of a rotation. "+
			"If both are parts of one log, run that too, and they count once.", slices.Min(c.doubts))
	}
	if rows < 0 {
		c.notef("Logs that were taken for the same traffic have turned out to be two servers', so %s earlier requests now count too.", humanize.Comma(-rows))
		return
	}
	c.summary.Lines.Known = c.skip(rows)
}

func (c *change) noteLabels(labelled label.Result) {
	var failures int64
	if c.rules.DNS != nil {
		failures = c.rules.DNS.Failures()
	}
	c.noteTally(labelled.Tally, failures)
	if days := labelled.TooManyNames; days > 0 {
		c.warnf("On %s, more than %d robots gave themselves a name. All but the busiest count as %q.",
			english.Plural(days, "day", ""), rules.MaxNames, crawler.OtherRobot)
	}
}

func counts[Key cmp.Ordered](of map[Key]int64) (all []Count[Key]) {
	for _, key := range slices.Sorted(maps.Keys(of)) {
		all = append(all, Count[Key]{key, of[key]})
	}
	return all
}

func busiestFirst(a, b Count[string]) int { return cmp.Compare(b.Requests, a.Requests) }

func (c *change) noteTally(t *rules.Tally, dnsFailures int64) {
	s, zone := c.summary, c.rules.Jobs.Zone
	s.Statuses, s.Crawlers = counts(t.Statuses), counts(t.Crawlers)
	slices.SortStableFunc(s.Crawlers, busiestFirst)
	s.Crawlers = s.Crawlers[:min(len(s.Crawlers), topCrawlers)]
	for _, kind := range counts(t.Kinds) {
		s.Kinds = append(s.Kinds, Count[string]{kind.Key.String(), kind.Requests})
	}
	slices.SortStableFunc(s.Kinds, busiestFirst)
	if t.Span.Requests > 0 {
		s.First, s.Last = time.Unix(t.Span.First, 0).In(zone), time.Unix(t.Span.Last, 0).In(zone)
		c.advanceNewest(s.Last)
		c.noteEvidence(t)
	}
	if dnsFailures > 0 {
		c.warnf("%d DNS lookups got no answer, and their requests stay unverified.", dnsFailures)
	}
}

// advanceNewest takes a request from the future as made now. One such line would otherwise hide for good
// that logs have stopped coming, and keep any job that is added later from ever being whole.
func (c *change) advanceNewest(last time.Time) {
	if last.Sub(c.Now) > maxClockLead {
		c.warnf("Requests are dated in the future, up to %s, and count there. Check the server's clock.", last.UTC().Format(time.DateOnly))
		last = c.Now
	}
	c.settings.Newest = max(c.settings.Newest, last.Unix())
}

func (c *change) noteDerived(segments []*requests.Info, weeks map[jobs.Date]bool) {
	for _, info := range segments {
		if week := info.Day.Week(); weeks[week] && !slices.Contains(c.summary.Derived, week) {
			c.summary.Derived = append(c.summary.Derived, week)
		}
	}
}

// emitRecord adds the command to the runs table.
func (c *change) emitRecord() error {
	s, row, lines := c.settings, c.record, c.summary.Lines
	row.Site, row.Run, row.Started = mapreduce.Mend([]byte(s.Aliases.Site(s.Site))), c.tx.Run(), c.Now.UnixMilli()
	row.Version, row.Runner, row.Jobs = c.Version, c.RunnerName, strings.Join(slices.Sorted(maps.Keys(s.Jobs)), ",")
	row.Catalogue, row.Ranges, row.Seconds = c.rules.Jobs.Catalogue.Version(), c.rules.Ranges.Version(), time.Since(c.started).Seconds()
	row.Read, row.Counted, row.Rejected, row.Skipped, row.Known = lines.Read, lines.Counted, lines.Rejected, lines.Skipped, lines.Known
	if len(s.Robots) > 0 {
		versions, _ := json.Marshal(s.Robots) // plain data
		row.Robots = fmt.Sprintf("%08x", uint32(xxh3.Hash(versions)))
	}
	return c.emit(func(out *mapreduce.Emitter, week jobs.Date) { jobs.Runs.Emit(out, week, c.tx.Run(), 0, row) })
}

// noteFolder completes the summary, once all is staged.
func (c *change) noteFolder() {
	s, zone := c.summary, c.rules.Jobs.Zone
	s.Run, s.Number, s.Started, s.Jobs = c.tx.Run(), c.tx.Number(), c.Now.In(zone), c.settings.Jobs
	if c.settings.Newest != 0 {
		s.Newest = time.Unix(c.settings.Newest, 0).In(zone)
	}
	if c.rewritesPast && len(s.Derived) > 0 {
		c.notef("The rules have changed, and past requests follow them: the tables of %s were derived again.", spellWeeks(s.Derived))
	}
	if stayed := finish.Stored(c.tx.Base(), jobs.Calendar); c.newRules && len(stayed) > 0 {
		var weeks []jobs.Date
		for _, u := range stayed {
			weeks = append(weeks, u.Week)
		}
		c.warnf("The rules have changed, but what was counted in %s stayed as it was: those requests are not kept.", spellWeeks(weeks))
	}
	if err := c.rules.NetworksErr; err != nil {
		c.warnf("A file of --networks cannot be read, so suspects lack what it told: %v.", err)
	}
	c.noteDeleted()
	now := c.tx.Snapshot().Tables()
	for _, table := range c.tx.Base().Tables() {
		if !slices.Contains(now, table) {
			c.warnf("The table %s had been deleted, and cannot be made from logs alone.", table)
		}
	}
}

// noteDeleted tells which of the lost files are back. Lost segments and state have warnings of their own.
func (c *change) noteDeleted() {
	var remade []string
	for _, name := range c.deleted {
		_, isState := finish.UnitOf(name, c.fed)
		if day, ok := strings.CutPrefix(name, overlap.ErasedPrefix); ok {
			c.warnf("The record of the requests erased on %s is lost. If their logs are offered again, they come back: then repeat the forget.", day)
		} else if !isState && !requests.IsSegment(name) {
			remade = append(remade, name)
		}
	}
	if len(remade) > 0 {
		c.notef("Files of the output folder were missing or damaged (%d, such as %s), and have been written again.", len(remade), remade[0])
	}
}

// findMissingDays looks for past days on which no site has a request.
func (c *change) findMissingDays(ctx context.Context) error {
	present := map[jobs.Date]bool{}
	for row, err := range query.Rows[jobs.WeeksRow](ctx, c.tx.Snapshot(), jobs.Weeks.Name(), query.Filter{}) {
		if err != nil {
			return err
		}
		for day := row.Week; day < row.Week+7; day++ {
			if !strings.Contains(row.MissingDays, day.String()) && day.Time().Sub(c.Now) <= maxClockLead {
				present[day] = true
			}
		}
	}
	days := slices.Sorted(maps.Keys(present))
	for i := 1; i < len(days); i++ {
		if days[i] > days[i-1]+1 {
			c.summary.MissingDays = append(c.summary.MissingDays, Gap{days[i-1] + 1, days[i] - 1})
		}
	}
	return nil
}
