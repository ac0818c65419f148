package report

import (
	"context"
	"errors"
	"sync"
	"time"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

// folder reads for all sections at once. A read that fails gives no rows and leaves its error here.
type folder struct {
	Options
	calendar
	ctx      context.Context
	snapshot *dataset.Snapshot
	zone     *time.Location
	// wanted is the ID of the one table to find, if nothing else is.
	wanted string
	// rehearsal is set in the copy that rehearse makes, where no question waits for its answer. It counts the open questions.
	rehearsal *sync.WaitGroup

	results *sync.Map // what once has worked out, by key
	*reading
}

// reading is what a folder shares with its rehearsal.
type reading struct {
	answers sync.Map // the open tables, and what is remembered

	mutex   sync.Mutex
	scans   map[string]*scan // those that are gathering, by filter
	failure error
}

// errRehearsal stands in for every answer in a rehearsal.
var errRehearsal = errors.New("the answer is not waited for")

func newFolder(ctx context.Context, snapshot *dataset.Snapshot, o Options) *folder {
	f := &folder{Options: o, ctx: ctx, snapshot: snapshot, zone: time.UTC, results: new(sync.Map), reading: &reading{scans: map[string]*scan{}}}
	if o.Served == nil { // a server's page asks too little to gain by it
		f.ctx = query.Sharing(ctx, snapshot)
	}
	f.AllWeeks = o.AllWeeks || o.Served != nil || !o.Filter.IsZero()
	settings, err := query.ReadFolder(ctx, snapshot)
	if !f.fail(err) {
		f.Filter, f.zone = settings.Resolve(o.Filter), settings.Zone
	}
	f.readCalendar()
	return f
}

// fail keeps the first error that matters, and reports whether err is an error at all.
func (f *folder) fail(err error) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.failure == nil && !errors.Is(err, query.ErrNoTable) && !errors.Is(err, errRehearsal) {
		f.failure = err
	}
	return err != nil
}

func (f *folder) err() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.failure
}

// once does some work for the first section that asks for its key, and gives the others the same result to read.
func once[T any](f *folder, key string, work func() T) T { return onceIn(f.results, key, work) }

func onceIn[T any](results *sync.Map, key string, work func() T) T {
	result, known := results.Load(key)
	if !known {
		result, _ = results.LoadOrStore(key, sync.OnceValue(work))
	}
	return result.(func() T)()
}

// openTable returns nil if the folder has no such table.
func (f *folder) openTable(name string) *query.Table {
	return onceIn(&f.answers, "table "+name, func() *query.Table {
		table, err := query.Open(f.ctx, f.snapshot, name)
		f.fail(err)
		return table
	})
}

// base is the part of the filter that says which site and when, of which shares are given.
func (f *folder) base() query.Filter {
	return query.Filter{Sites: f.Filter.Sites, Period: f.Filter.Period, Times: f.Filter.Times}
}

// narrowed reports whether the filter chooses only some of the base's requests.
func (f *folder) narrowed() bool { return f.Filter.String() != f.base().String() }

// words fits a text to the page: cut to size, and without commands if the reader is known to have only a browser.
func (f *folder) words(text string) string {
	if f.Served != nil || f.ForBrowser {
		text = WithoutCommands(text)
	}
	return clip(text, maxSentence)
}
