package accesslog

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
)

const (
	enoughVariety = 24       // different requests, for a sample to settle a format's details
	mostRepeats   = 3        // of one request in a sample
	gatheredSize  = 64 << 10 // the most that is taken from one block
	mostFailures  = 4        // blocks of unreadable requests, before a search gives up
)

// likeness is a hash that leaves out hexadecimal digits, so that it is the same for all of a health check's lines.
func likeness(parts ...[]byte) uint64 {
	var hash uint64
	for _, part := range parts {
		for _, c := range part {
			if !isDigit(c) && c-'a' >= 6 {
				hash = hash*31 + uint64(c)
			}
		}
	}
	return hash
}

// withoutRepeats keeps a run of health checks from outvoting the other lines of a sample.
func withoutRepeats(sample []byte) []byte {
	seen, kept := map[uint64]int{}, make([]byte, 0, len(sample))
	for text := range bytes.Lines(sample) {
		key := likeness(text)
		seen[key]++
		if seen[key] <= mostRepeats {
			kept = append(kept, text...)
		}
	}
	return kept
}

// File is a file that Detect may need more of than its head.
type File struct {
	Name string
	Head []byte
	// Blocks yields whole lines from the file's start. It is nil if the head is all.
	Blocks iter.Seq[[]byte]
	// Tail returns whole lines from the file's end. It is nil if the file can only be read from its start.
	Tail func() []byte
}

// searchLimit is how far a file is searched for more telling lines, unless its name says that it is an access log.
const searchLimit = 64 << 20

// Detect is [Detect] for a whole file. It reads on only if the head does not tell: it has only messages, or only
// a few requests that repeat. A file of no known format is no access log if its name and lines say so.
func (file File) Detect(o Options) (Format, error) {
	f, err := Detect(file.Head, o)
	if file.Blocks != nil && (err == nil && !isVaried(f, file.Head) || err != nil && file.mayGoOn(err)) {
		f, err = file.search(f, err, o)
	}
	switch {
	case err != nil:
		if what := file.describe(); what != "" && !errors.Is(err, ErrNotAccessLog) && !errors.Is(err, ErrNoRequests) {
			err = fmt.Errorf("%w: it is %s", ErrNotAccessLog, what)
		}
	case o.isAuto() && f.Name == "common" && !contains(file.Head, "HTTP/") && file.isNamed(ftpWords...): // Pure-FTPd writes GET and PUT
		return Format{}, errIsFTPLog
	case file.Blocks == nil || f.HasHeaders():
	case file.Tail == nil:
		f.InOrder = true
	default:
		f = f.adaptTo(file.Tail())
	}
	return f, err
}

// mayGoOn reports whether requests may follow a head that gave an error.
func (file File) mayGoOn(err error) bool {
	if errors.Is(err, ErrNotAccessLog) && !errors.Is(err, errIsErrorLog) {
		return bytes.Count(file.Head, []byte{'\n'}) < 2 && checkSignature(file.Head) == nil // the start of one huge line
	}
	return !file.isNamed(errorWords...)
}

func (file File) search(f Format, err error, o Options) (Format, error) {
	var g gatherer
	size := 0
	for block := range file.Blocks {
		if err != nil {
			f, err = g.findRequests(block, o, err)
		}
		if err == nil && (!f.needsVariety() || g.addVariety(f, block)) || g.failures == mostFailures {
			break
		}
		size += len(block)
		if size > searchLimit && (err == nil || !errors.Is(err, ErrNoRequests) && !file.isNamedAccess()) {
			break
		}
	}
	if err != nil && file.Tail != nil && !errors.Is(err, ErrNoRequests) {
		return g.findRequests(file.Tail(), o, err)
	}
	if err == nil && f.needsVariety() {
		if better, err := Detect(g.lines, o); err == nil {
			f = better
		}
	}
	return f, err
}

// needsVariety reports whether a format's details come from the values in its lines.
func (f Format) needsVariety() bool { return f.Family != w3cFamily && f.Table.Separator == 0 }

func isVaried(f Format, head []byte) bool {
	return !f.needsVariety() || new(gatherer).addVariety(f, head)
}

// gatherer makes a sample of the telling lines of a file.
type gatherer struct {
	lines    []byte
	seen     map[uint64]int
	failures int // blocks with requests that no format read
}

// findRequests detects a format in the lines of a block that look like requests. If it fails it mostly returns before, the
// error so far, which shows a line with its true number.
func (g *gatherer) findRequests(block []byte, o Options, before error) (Format, error) {
	var lines []byte
	requests := 0
	for text := range bytes.Lines(block) {
		body := text[leadingJunk(text):]
		if isServerMessage(body) || len(lines) > gatheredSize {
			continue
		}
		if request := hasNumber(body) && looksLikeRequest(body); request || isFieldsDirective(body) {
			lines, requests = append(lines, text...), requests+count(request)
		}
	}
	quiet := errors.Is(before, ErrNoRequests)
	if requests == 0 && !quiet {
		return Format{}, before
	}
	if quiet { // the head had only comments, so a table or any other kind of file may start here
		lines = block
	}
	f, err := Detect(lines, o)
	if err == nil || quiet {
		return f, err
	} else if !errors.Is(err, ErrNotAccessLog) {
		g.failures++
		if errors.Is(before, ErrNotAccessLog) && requests > openingLines && !errors.Is(err, ErrNoRequests) {
			return f, fmt.Errorf("after other messages, and counting only the lines that look like requests: %w", err)
		}
	}
	return f, before
}

// addVariety takes the requests of a block that are unlike those so far, and reports whether it has enough.
func (g *gatherer) addVariety(f Format, block []byte) bool {
	s := detectors.Get().(*Scanner)
	defer s.release()
	if s.configure(f) != nil {
		return true
	}
	if g.seen == nil {
		g.seen = map[uint64]int{}
	}
	var r Request
	var url, agent []byte
	var key uint64
	for s.Reset(block, nil); len(g.seen) < enoughVariety && s.Scan(&r); {
		switch {
		case s.Fate() == Skipped:
			continue
		case s.Fate() == Rejected:
			key, url = uint64(len(g.seen))*uint64(count(looksLikeRequest(s.raw()))), nil
		case url == nil || !bytes.Equal(r.URL, url) || !bytes.Equal(r.Agent, agent):
			key, url, agent = likeness(r.URL, r.Agent), append(url[:0:0], r.URL...), append(agent[:0], r.Agent...)
		}
		g.seen[key]++
		if g.seen[key] <= mostRepeats {
			g.lines = append(append(g.lines, s.raw()...), '\n')
		}
	}
	return len(g.seen) >= enoughVariety
}

// adaptTo fits a format to the end of its file, which may have changed since the head. Columns that were
// added to Common lines are taken up, and a file that has gained a heading or a #Fields line is read in order.
func (f Format) adaptTo(tail []byte) Format {
	s := detectors.Get().(*Scanner)
	defer s.release()
	if s.configure(f) != nil {
		return f
	}
	s.admitStrays()
	var r Request
	fates := map[Fate]int{}
	for s.Reset(tail, nil); s.Scan(&r); {
		fates[s.Fate()]++
	}
	f.InOrder = fates[Rejected] > fates[Counted]
	if f.Family == commonFamily && f.Columns == (Columns{Lead: f.Columns.Lead}) {
		if t := try(s, f, tail); t.counted > t.rejected && t.doubt == "" {
			t.format.Columns.Lead = f.Columns.Lead
			f.Columns, f.AfterSize = t.format.Columns, max(f.AfterSize, t.format.AfterSize)
		}
	}
	return f
}

// WithFieldsOf returns f with the columns that a log's later lines have gained, as [File.Detect] takes them from a file's end.
func (f Format) WithFieldsOf(lines []byte) Format {
	if f.Family == commonFamily {
		found := f.adaptTo(lines)
		f.Columns, f.AfterSize = found.Columns, found.AfterSize
	}
	return f
}
