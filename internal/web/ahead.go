package web

import (
	"context"
	"sync"
	"time"

	"logmill/internal/dataset"
)

// lookInterval is how often the server looks whether a run has changed its folder.
const lookInterval = time.Minute

// lull tells when no request is under way.
type lull struct {
	mutex sync.Mutex
	busy  int
	end   context.CancelFunc // cancels the work that is being done in the lull
	begun chan struct{}
}

// interrupt ends the lull until resume is called.
func (l *lull) interrupt() (resume func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.busy++
	if l.end != nil {
		l.end()
	}
	return func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.busy--
		select {
		case l.begun <- struct{}{}:
		default:
		}
	}
}

// use does some work if there is a lull, under a context that ends with it.
func (l *lull) use(ctx context.Context, work func(context.Context)) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	l.mutex.Lock()
	l.end = end
	isQuiet := l.busy == 0
	l.mutex.Unlock()
	if isQuiet {
		work(ctx)
	}
}

// readAhead keeps the unfiltered pages of the server's folder ready, and gives way to every request.
func (s *Server) readAhead(ctx context.Context) {
	for {
		s.lull.use(ctx, func(ctx context.Context) {
			if snapshot, err := dataset.Open(ctx, s.Run.Store, s.Run.Dir); err == nil {
				_ = s.memory.ReadAhead(ctx, snapshot) // whoever opens the page is told what is wrong
			}
		})
		select {
		case <-ctx.Done():
			return
		case <-s.lull.begun:
		case <-time.After(lookInterval):
		}
	}
}
