package ingest

import (
	"context"
	"math"

	"logmill/accesslog"
	"logmill/internal/intake"
	"logmill/internal/mapreduce"
)

// Sink takes one worker's requests.
type Sink interface {
	// Request returns where each line is to be parsed to.
	Request() *accesslog.Request
	// Start comes before the requests of each block.
	Start(log *intake.Log, block *mapreduce.Block) error
	// Add takes the request that has just been parsed.
	Add()
	// Flush passes on all that has been held back.
	Flush() error
}

// mapper is one worker's scan loop. It adds up its own tallies, since an emit for each line would cost as much as a job.
type mapper struct {
	*program
	scanners intake.Scanners
	sink     Sink
	out      *mapreduce.Emitter
	horizon  int64 // the time before which requests are not kept
	// isErased need only be asked up to erasedUntil.
	isErased    func(*accesslog.Request) bool
	erasedUntil int64

	// The stretch of adjoining blocks that is being read.
	split      *mapreduce.Split
	start, end int64
	fates      Lines
	rejected   map[string]int64 // in the split, by reason
}

func (p *program) NewMapper(ctx context.Context, out *mapreduce.Emitter, memory int64) (mapreduce.Mapper, error) {
	return p.newMapper(ctx, out, memory, false)
}

func (p *program) newMapper(ctx context.Context, out *mapreduce.Emitter, memory int64, tails bool) (m *mapper, err error) {
	m = &mapper{program: p, scanners: intake.Scanners{}, out: out, horizon: math.MinInt64, rejected: map[string]int64{}}
	if week := p.Rules.Settings.Horizon; week != nil {
		m.horizon = week.Start(p.rules.Jobs.Zone)
	}
	m.isErased, m.erasedUntil = p.Rules.Settings.ErasedTest()
	switch {
	case p.newSink != nil:
		m.sink, err = p.newSink(p.rules, memory)
	case p.Rules.Settings.KeepsRequests():
		m.sink, err = p.newStoring(ctx, out, memory, tails)
	default:
		var fed *feeding
		fed, err = p.newFeeding(out, memory)
		m.sink = fed
		if p.Logs[0].Log.IsStream() && !tails {
			m.sink = holding{fed}
		}
	}
	return m, err
}

func (m *mapper) Map(block *mapreduce.Block) error {
	if block.Split != m.split || block.Offset != m.end {
		m.endStretch()
		if block.Split != m.split {
			m.endSplit()
		}
		m.split, m.start = block.Split, block.Offset
	}
	m.end = block.Offset + block.Size
	input := &m.Logs[block.Split.Input]
	if err := m.sink.Start(input.Log, block); err != nil {
		return err
	}
	if block.Overlong {
		m.reject(OverlongReason, block.Data[:len(block.Data)-1], block.Offset)
		return nil
	}
	lines, err := m.scanners.Start(input.Log, block)
	if err != nil {
		return err
	}
	r, from := m.sink.Request(), m.horizon
	if input.SkipBefore != 0 {
		from = max(from, input.SkipBefore)
	}
	if input.CountedAt != nil && *input.CountedAt == block.Offset && lines.Scan(r) {
		m.fates.Skipped++
	}
	for lines.Scan(r) {
		switch fate := lines.Fate(); {
		case fate == accesslog.Counted && r.Time >= from && (r.Time > m.erasedUntil || !m.isErased(r)):
			m.sink.Add()
			m.fates.Counted++
		case fate == accesslog.Rejected:
			text, offset := lines.Line()
			m.reject(lines.Reason(), text, block.Offset+int64(offset))
		default:
			m.fates.Skipped++
		}
	}
	return nil
}

func (m *mapper) reject(reason string, text []byte, offset int64) {
	m.rejected[reason]++
	if m.rejected[reason] <= maxSamples {
		key := m.out.Key().Int(int64(m.split.Input)).String(reason).Int(offset).Text(m.Rules.Settings.RejectText(text))
		rejectSamples.Emit(m.out, tallyGroup, key, place{m.start, m.fates.Total()})
	}
	m.fates.Rejected++
}

func (m *mapper) Flush() error {
	m.endSplit()
	if dns := m.rules.DNS; dns != nil {
		failures := dns.Failures()
		dnsFailures.Emit(m.out, tallyGroup, m.out.Key(), failures-m.toldFailures.Swap(failures))
	}
	return m.sink.Flush()
}

func (m *mapper) endSplit() {
	m.endStretch()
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
