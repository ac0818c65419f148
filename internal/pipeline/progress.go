package pipeline

import (
	"cmp"
	"sync/atomic"
	"time"

	"logmill/internal/ingest"
)

// Progress is how far a run is.
type Progress struct {
	Done, Total int64 // bytes of input, as stored; Total is 0 until the inputs are known, and for a stream
	Finishing   bool  // the input is read, and the tables are being written
}

type progressMeter struct {
	ingest.Progress
	finishing atomic.Bool
}

// watch calls report until the function that it returns is called.
func (p *progressMeter) watch(report func(Progress)) (stop func()) {
	if report == nil {
		return func() {}
	}
	quit := make(chan struct{})
	go func() {
		ticks := time.NewTicker(100 * time.Millisecond)
		defer ticks.Stop()
		for {
			select {
			case <-quit:
				return
			case <-ticks.C:
				done, total := p.Done.Load(), p.Total.Load()
				report(Progress{min(done, cmp.Or(total, done)), total, p.finishing.Load()})
			}
		}
	}()
	return func() { quit <- struct{}{} }
}
