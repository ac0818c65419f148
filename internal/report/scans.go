package report

import (
	"reflect"
	"sync"
	"time"

	"logmill/internal/query"
)

// gathering returns how long a scan waits for other sections' questions, which then cost little more. A long scan waits longer.
func (s source) gathering() time.Duration {
	requests := requestsOn(s.table.Days(s.filter))
	return min(2*time.Millisecond+time.Duration(requests)*time.Nanosecond, 50*time.Millisecond)
}

// scan is some groupings of the requests under one filter.
type scan struct {
	groupings []query.Grouping
	done      chan struct{}
	answers   []*query.Groups
	err       error
}

// groupInOneScan answers a grouping of the requests together with the others that are asked at about the same time.
func (s source) groupInOneScan(g query.Grouping) ([]*query.Groups, error) {
	f, shared := s.folder, s.filter
	if own := len(f.Filter.Matches); len(shared.Matches) > own && (own == 0 || reflect.DeepEqual(shared.Matches[:own], f.Filter.Matches)) {
		shared.Matches, g.Only.Matches = shared.Matches[:own], shared.Matches[own:]
	}
	if len(f.Filter.Statuses) == 0 {
		shared.Statuses, g.Only.Statuses = nil, shared.Statuses
	}
	key := shared.String()

	f.mutex.Lock()
	joined := f.scans[key]
	leads := joined == nil
	if leads {
		joined = &scan{done: make(chan struct{})}
		f.scans[key] = joined
	}
	place := len(joined.groupings)
	joined.groupings = append(joined.groupings, g)
	f.mutex.Unlock()

	if leads {
		time.Sleep(s.gathering())
		f.mutex.Lock()
		delete(f.scans, key)
		f.mutex.Unlock()
		joined.answers, joined.err = s.table.GroupAll(f.ctx, shared, joined.groupings...)
		close(joined.done)
	}
	<-joined.done
	if joined.err != nil {
		return nil, joined.err
	}
	return joined.answers[place : place+1], nil
}

// rehearse builds the page once as if every answer were empty, which starts all its questions at the same time. One
// scan then answers those that the sections would ask one after another. The result waits for those answers.
func (f *folder) rehearse() *sync.WaitGroup {
	blind := *f
	blind.rehearsal, blind.results = new(sync.WaitGroup), new(sync.Map)
	(&Report{folder: &blind, history: readHistory(&blind)}).build(f.page())
	if f.page() == overview || !f.narrowed() { // the first screen or the headline has them
		blind.kinds()
	}
	return blind.rehearsal
}
