package pipeline

import (
	"context"
	"math"
	"slices"

	"logmill/accesslog"
	"logmill/internal/crawler"
	"logmill/internal/intake"
	"logmill/jobs"
	"logmill/mapreduce"
)

const (
	// maxSamples is how many rejected lines of one file and reason a run keeps.
	maxSamples = 20
	// maxSampleBytes is how much of each.
	maxSampleBytes = 500
)

// mapper is one worker. It adds up its own tallies, since an emit for each line would cost as much as a job.
type mapper struct {
	*program
	classifier *intake.Classifier
	out        *mapreduce.Emitter
	jobs       *jobs.Mapper
	site       string // of the log whose bursts are open

	// The stretch of adjoining blocks that is being read.
	split      *mapreduce.Split
	start, end int64
	fates      Lines
	rejected   map[string]int64 // in the split, by reason
}

func (p *program) NewMapper(_ context.Context, out *mapreduce.Emitter, memory int64) (mapreduce.Mapper, error) {
	classifier, err := p.rules.NewClassifier(memory)
	if err != nil {
		return nil, err
	}
	horizon := jobs.Date(math.MinInt32)
	override(&horizon, p.Settings.Horizon)
	complete := func() bool {
		classifier.Complete()
		return classifier.Request.Day >= horizon
	}
	all := slices.Concat(p.jobs, []*jobs.Job{{CrawlersOnly: true, MapBurst: tallyCrawler, MapDay: tallyDay}})
	return &mapper{program: p, classifier: classifier, out: out, jobs: jobs.NewMapper(all, &classifier.Request, complete, out),
		rejected: map[string]int64{}}, nil
}

func (m *mapper) Map(block *mapreduce.Block) error {
	if block.Split != m.split {
		m.endSplit()
	}
	if block.Split != m.split || block.Offset != m.end {
		m.endStretch()
		m.split, m.start = block.Split, block.Offset
	}
	m.end = block.Offset + block.Size
	if block.Overlong {
		m.reject(OverlongReason, block.Data[:len(block.Data)-1], block.Offset)
		return nil
	}
	log := m.Logs[block.Split.Input]
	if log.Site != m.site {
		m.jobs.Flush()
		m.site = log.Site
	}
	lines, err := m.classifier.Start(log, block)
	if err != nil {
		return err
	}
	r := &m.classifier.Request
	for lines.Scan(&r.Request) {
		switch lines.Fate() {
		case accesslog.Counted:
			if m.jobs.Map() {
				m.fates.Counted++
			} else {
				m.fates.Skipped++
			}
		case accesslog.Skipped:
			m.fates.Skipped++
		case accesslog.Rejected:
			text, offset := lines.Line()
			m.reject(lines.Reason(), text, block.Offset+int64(offset))
		}
	}
	return nil
}

func (m *mapper) reject(reason string, text []byte, offset int64) {
	if m.rejected[reason]++; m.rejected[reason] <= maxSamples {
		key := m.out.Key().Int(int64(m.split.Input)).String(reason).Int(offset).Text(m.Settings.RejectText(text))
		rejectSamples.Emit(m.out, tallyGroup, key, place{m.start, m.fates.total()})
	}
	m.fates.Rejected++
}

func (m *mapper) Flush() {
	m.endSplit()
	m.endStretch()
	m.jobs.Flush()
}

func (m *mapper) endSplit() {
	for reason, lines := range m.rejected {
		rejectTally.Emit(m.out, tallyGroup, m.out.Key().Int(int64(m.split.Input)).String(reason), lines)
	}
	clear(m.rejected)
}

func (m *mapper) endStretch() {
	if m.fates != (Lines{}) {
		stretches.Emit(m.out, tallyGroup, m.out.Key().Int(int64(m.split.Input)).Int(m.start), m.fates)
	}
	m.fates = Lines{}
}

func tallyDay(d *jobs.Day, out *mapreduce.Emitter) {
	spanTally.Emit(out, tallyGroup, out.Key(), d.Seen)
	for _, status := range d.Statuses {
		statusTally.Emit(out, tallyGroup, out.Key().Int(int64(status)), d.ByStatus[status].Requests)
	}
}

func tallyCrawler(b *jobs.Burst, out *mapreduce.Emitter) {
	if b.Verification == crawler.Spoofed {
		return
	}
	var unlisted int64
	if !b.Crawler.Listed && b.Crawler.Name != crawler.OtherRobot {
		unlisted = 1
	}
	crawlerTally.Emit(out, tallyGroup, out.Key().String(b.Crawler.Name).Int(unlisted), b.Requests)
}
