package robots

import (
	"bytes"
	"slices"
	"sort"
	"time"
)

// cacheSeconds is how long RFC 9309 lets a crawler go on using a copy of the file.
const cacheSeconds = 24 * 60 * 60

// Version is a robots.txt and the time at which it came into force.
type Version struct {
	From int64  `json:"from"` // Unix seconds
	Text []byte `json:"text"`
	// Dated is set if the user gave From. Otherwise it is only when the version was first seen.
	Dated bool `json:"dated,omitempty"`
}

// History is one site's versions, oldest first. The first also covers all earlier time, unless it is Dated.
type History []Version

// Add returns the history with a version in force from its time, leaving h as it was. Adding what is
// already in force then changes nothing, and a version with the same date is replaced.
func (h History) Add(added Version) History {
	added.Text = bytes.Clone(added.Text)
	from := added.From
	if len(h) == 0 {
		return History{added}
	}
	at := h.inForce(from)
	same := bytes.Equal(h[at].Text, added.Text)
	if same && (at > 0 || from > h[0].From) {
		return h
	}
	h = slices.Clone(h)
	switch {
	case h[at].From == from || same: // the first version may get a date, or an earlier one
		h[at] = added
		return h
	case h[at].From < from:
		at++
	}
	return slices.Insert(h, at, added)
}

// inForce returns the index of the version in force at a time, in a history that is not empty.
func (h History) inForce(at int64) int {
	return sort.Search(len(h)-1, func(i int) bool { return h[i+1].From > at })
}

// covers reports whether the version in force at a time is known.
func (h History) covers(at int64) bool { return len(h) > 0 && (!h[0].Dated || at >= h[0].From) }

// Timeline is a History with every version parsed. It is safe for concurrent use.
type Timeline struct {
	history History
	files   []*File
}

// Compile parses every version once.
func (h History) Compile() *Timeline {
	t := &Timeline{history: h}
	for _, version := range h {
		t.files = append(t.files, Parse(version.Text))
	}
	return t
}

// Judge holds one crawler to one site's history. It is safe for concurrent use.
type Judge struct {
	history History
	rules   []*Rules
}

// First picks each version's rules as [File.First] does. Keep the result for each crawler.
func (t *Timeline) First(tokens ...string) *Judge {
	j := &Judge{history: t.history}
	for _, file := range t.files {
		j.rules = append(j.rules, file.First(tokens...))
	}
	return j
}

// Covers reports whether the version in force at a time is known.
func (j *Judge) Covers(at int64) bool { return j.history.covers(at) }

// Verdict returns the mildest that the versions in force in the 24 hours up to the request give its path and query, as they
// are stored. A Violation's rule is that of the newest. A version that is not known allows everything.
func (j *Judge) Verdict(url []byte, at int64) (verdict Verdict, rule string) {
	if !j.Covers(at - cacheSeconds) {
		return Allowed, ""
	}
	verdict = Violation
	for _, rules := range j.rules[j.history.inForce(at-cacheSeconds) : j.history.inForce(at)+1] {
		var own Verdict
		own, rule = rules.decideStored(url)
		verdict = min(verdict, own)
	}
	if verdict != Violation {
		rule = ""
	}
	return verdict, rule
}

// CrawlDelay is that of the version in force at the time.
func (j *Judge) CrawlDelay(at int64) (time.Duration, bool) {
	if !j.Covers(at) {
		return 0, false
	}
	return j.rules[j.history.inForce(at)].CrawlDelay()
}
