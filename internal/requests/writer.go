package requests

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"logmill/internal/civil"
	"logmill/internal/dataset"
)

// Writer sorts requests into segments. It is not safe for concurrent use. The first error stops it, and Flush
// returns that error.
type Writer struct {
	options WriterOptions
	source  *source
	sources map[string]*source

	days  map[civil.Date]*builder
	spare []*builder
	// current takes the times from from up to until.
	current     *builder
	day         civil.Date
	from, until int64

	batch     batch // of current
	added     int64
	unchecked int // about how many bytes were added since the budget was looked at
	encoder   encoder
	err       error
}

// WriterOptions say how segments are made, and where they go.
type WriterOptions struct {
	Zone *time.Location
	// Anonymized is recorded in each segment, so that it is known even if the settings are lost.
	Anonymized bool
	// Public, if set, has secrets hidden in URLs and referrers. Given a segment's agents, it returns what tells
	// whether a sender with one of them is a crawler whose values may stay.
	Public func(agents *Dictionary) func(agent int32, client, forwarded []byte) bool
	// Screened becomes the segments' [Info.Screened].
	Screened uint64
	// Memory is about how many bytes of requests are held.
	Memory int64
	// Save stores a segment. It must not keep the data.
	Save func(info *Info, data []byte) error
}

// maxHeld bounds a Writer's memory. More would only let finished days linger, and fresh memory is dear.
const maxHeld = 2 * maxBytes

// NewWriter returns a Writer. Call From before Add.
func NewWriter(options WriterOptions) *Writer {
	w := new(Writer)
	w.start(options)
	return w
}

// start readies a Writer that is new, or has been flushed.
func (w *Writer) start(options WriterOptions) {
	options.Memory = min(max(options.Memory, 1<<20), maxHeld)
	*w = Writer{options: options, days: map[civil.Date]*builder{}, sources: map[string]*source{}, spare: w.spare, encoder: w.encoder}
}

// HeapBytes returns about how much the garbage collector counts for a Writer that is full. That includes room to grow,
// which is never touched.
func (w *Writer) HeapBytes() int64 { return 4 * w.options.Memory }

// From sets the source of the requests that follow.
func (w *Writer) From(from Source) {
	if w.source != nil && slices.Equal(w.source.Source, from) {
		return
	}
	const remembered = 1024
	if len(w.sources) == remembered {
		clear(w.sources)
	}
	text := from.Text()
	w.source = w.sources[string(text)]
	if w.source == nil {
		w.source = &source{slices.Clone(from), text}
		w.sources[string(text)] = w.source
	}
}

// Add takes a copy of a request.
func (w *Writer) Add(s *Sender, r *Request) {
	if r.Time < w.from || r.Time >= w.until {
		w.turnTo(r.Time)
	}
	w.current.add(&w.batch, w.source, s, r)
	if w.batch.full() {
		w.endBatch()
	}
}

func (w *Writer) endBatch() {
	const checkEvery = 256 << 10
	rows := w.batch.rows
	if rows == 0 {
		return
	}
	w.added, w.unchecked = w.added+int64(rows), w.unchecked+4*entryBytes*rows+w.batch.bytes
	w.current.take(&w.batch)
	w.current.lastUsed = w.added
	if w.current.full() {
		w.write(w.day)
	}
	if w.unchecked > checkEvery {
		w.keepToBudget()
	}
}

func (w *Writer) turnTo(now int64) {
	w.endBatch()
	w.day, w.from, w.until = civil.DayAround(now, w.options.Zone)
	w.current = w.days[w.day]
	if w.current != nil {
		return
	}
	if n := len(w.spare); n > 0 {
		w.current, w.spare = w.spare[n-1], w.spare[:n-1]
	} else {
		w.current = new(builder)
	}
	w.current.reset()
	w.days[w.day] = w.current
}

// keepToBudget writes days out until the rest fit. A large day that has been left goes first, as logs run in time order.
func (w *Writer) keepToBudget() {
	w.unchecked = 0
	for {
		total, largest, largestSize := 0, w.day, 0
		for day, b := range w.days {
			size := b.size()
			if w.isLeft(day, b) {
				w.write(day)
			} else if total += size; size > largestSize {
				largest, largestSize = day, size
			}
		}
		if int64(total) <= w.options.Memory {
			return
		}
		w.write(largest)
	}
}

// isLeft reports whether the log seems to have moved on from a day, and the day is worth a segment.
func (w *Writer) isLeft(day civil.Date, b *builder) bool {
	idle := w.added - b.lastUsed
	return idle > maxRows/16 && len(b.rows) >= smallRows || idle > maxRows/64 && day < w.day && len(b.rows) >= smallRows/4
}

func (w *Writer) write(day civil.Date) {
	b := w.days[day]
	delete(w.days, day)
	if b == w.current {
		w.from, w.until = 0, 0
	}
	if len(w.spare) < 2 { // one day is often still open when the next starts
		w.spare = append(w.spare, b)
	}
	if w.err != nil {
		return
	}
	data, err := w.encoder.encode(b, &w.options)
	w.err = err
	if err != nil {
		return
	}
	info := &Info{Name: dataset.Requests + day.String() + "-" + strings.ToLower(rand.Text()[:13]) + suffix,
		Day: day, First: b.first, Last: b.last, Rows: len(b.rows), Screened: w.options.Screened, Small: len(b.rows) < smallRows && b.size() < smallBytes}
	sources := make([]Source, len(b.sourceList))
	for i, from := range b.sourceList {
		sources[i] = from.Source
	}
	info.listLogs(sources, b.visitors)
	w.err = w.options.Save(info, data)
	if open := w.days[w.day]; open != nil {
		open.inherit(b)
	}
}

// Err returns the error that has stopped the Writer, if any.
func (w *Writer) Err() error { return w.err }

// Flush writes out all that is held.
func (w *Writer) Flush() error {
	w.endBatch()
	for _, day := range slices.SortedFunc(maps.Keys(w.days), cmp.Compare) {
		w.write(day)
	}
	return w.err
}
