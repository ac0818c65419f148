package accesslog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// trial is the result of reading a sample in one format.
type trial struct {
	format            Format
	counted, rejected int
	missed            int  // of the rejected lines, those that look like requests
	unordered         int  // lines that would count if it were known which address is the client, or which number the day
	partial           bool // a field that may be the host or the visitor is left unread
	irregular         bool // more lines could change the format's details
	seen              evidence
	doubt             string // why the result may be wrong without anyone noticing
	remedy            string // what to do about it, if not the usual
	misread           bool   // the doubt stands even against a format that the user gave
}

func (t trial) score() int { return t.counted + t.unordered }

func (t trial) settled() bool {
	return t.counted > 0 && t.rejected == 0 && !t.irregular && t.doubt == ""
}

// isSoundBeside reports whether t has no doubt, and reads at least half as many lines as u.
func (t trial) isSoundBeside(u trial) bool {
	return t.doubt == "" && t.counted > 0 && t.counted*2 >= u.counted
}

// betterThan prefers a reading without a doubt, then one of more lines, then one of more fields.
func (t trial) betterThan(u trial) bool {
	if t.score() == 0 || t.doubt != "" && u.isSoundBeside(t) {
		return false
	}
	return cmp.Or(count(t.isSoundBeside(u))-count(u.isSoundBeside(u)), t.score()-u.score(), t.seen.richness()-u.seen.richness()) > 0
}

// bestTrial returns the candidate, in its wrapping, that reads the most requests.
func bestTrial(s *Scanner, candidates []Format, zone string, sample []byte) (best trial) {
	// A layout is inferred only where no known one will do.
	known := len(candidates) - count(candidates[len(candidates)-1].Name == inferred)
	wrappings := likelyWrappings(s, sample)
	for _, some := range [][]Format{candidates[:known], candidates[known:]} {
		for _, wrapping := range wrappings {
			wrapping.Zone = zone
			t := bestCandidate(s, some, wrapping, sample)
			if t.betterThan(best) {
				best = t
			}
			if best.counted > best.rejected && best.doubt == "" && !best.partial {
				return best
			}
		}
	}
	return best
}

// bestCandidate tries each candidate in one wrapping, until one reads most lines.
func bestCandidate(s *Scanner, candidates []Format, wrapping Format, sample []byte) (best trial) {
	wrapped := wrapping.Wrapping != "" || wrapping.Prefixed || wrapping.Table.Line > 0
	bracketed, braced := contains(sample, "] ") || contains(sample, "]\t"), contains(sample, "}")
	for _, f := range candidates {
		if f.Family == tableFamily || f.Family == w3cFamily && wrapped || f.Family == commonFamily && !bracketed || f.Family == jsonFamily && !braced {
			continue
		}
		f.Wrapping, f.Prefixed, f.Table, f.Zone = wrapping.Wrapping, wrapping.Prefixed, wrapping.Table, wrapping.Zone
		t := try(s, f, sample)
		if t.betterThan(best) {
			best = t
		}
		if best.counted > best.rejected && best.doubt == "" {
			break
		}
	}
	return best
}

// likelyWrappings puts a prefix first if any line has one, as it could pass for a virtual host.
func likelyWrappings(s *Scanner, sample []byte) []Format {
	wrappings := []Format{{}}
	if contains(sample, `{"`) || contains(sample, `{ "`) {
		wrappings = append(wrappings, Format{Wrapping: inEnvelope}, Format{Wrapping: inEnvelope, Prefixed: true})
	}
	prefixed, quoted := false, false
	for text := range bytes.Lines(sample) {
		text = trimLine(text)
		if hasPrefix(text, `"`) || hasPrefix(text, "'") || hasPrefix(text, `["`) {
			_, wrapped := withoutQuotes(bytes.Clone(text))
			quoted = quoted || wrapped
		} else if len(text) > 0 && !prefixed {
			l := s.window.loadLine(text, quotesAndSpaces)
			l.skipPrefix()
			prefixed = l.start > 0
		}
	}
	if prefixed {
		wrappings = slices.Insert(wrappings, 0, Format{Prefixed: true})
	}
	if quoted {
		wrappings = slices.Insert(wrappings, 0, Format{Wrapping: inQuotes})
	}
	return wrappings
}

// try reads the sample in a format, and fills in the format's details from what it finds.
func try(s *Scanner, f Format, sample []byte) trial {
	t := trial{format: f}
	switch {
	case f.Family == commonFamily && !t.studyColumns(s, sample):
		return trial{}
	case f.Name == inferred && lastFieldsDirective(sample) != nil: // shapes must not overrule the file's own list
		return trial{}
	case f.Name == inferred:
		found := inferLayout(recordsOf(s, f, sample), &s.clock)
		t.format.Spec = found.spec
		if !found.sure {
			return trial{}
		}
	case f.Family == w3cFamily && f.Spec == "" && lastFieldsDirective(sample) == nil:
		return trial{}
	case f.Family == jsonFamily || f.Family == tableFamily:
		t.format.Guessed = studyNames(s, f, sample).guess(false)
	}
	t.read(s, sample)
	if f.Name == inferred && t.counted < t.missed && !s.clock.ambiguous {
		return trial{}
	}
	if order := s.clock.seenOrder; order != "" {
		t.format.Dates = order
		t.read(s, sample)
	} else if s.clock.ambiguous {
		t.unordered, t.misread = t.rejected, true
		t.doubt, t.remedy = "its dates could have the day or the month first", "pass --format dates=dmy or --format dates=mdy"
	}
	if t.doubt == "" {
		t.doubt, t.misread = t.seen.doubt(t.format, t.counted)
	}
	if f.Family == commonFamily || f.Name == inferred {
		t.format.AfterSize = t.seen.sizes.afterSize()
		t.format.AbsoluteURLs = t.seen.relative == 0 && (t.seen.absolute >= 3 || t.seen.absolute > 0 && f.Name == inferred)
	}
	if t.counted > 0 {
		t.describe(s)
	}
	return t
}

func (t *trial) read(s *Scanner, sample []byte) {
	t.counted, t.rejected, t.missed, t.seen = 0, 0, 0, (evidence{})
	if s.configure(t.format) != nil {
		return
	}
	var r Request
	for s.Reset(sample, nil); s.Scan(&r); {
		if s.Fate() == Rejected {
			t.rejected++
			t.missed += count(t.format.Name == inferred && looksLikeRequest(s.raw()))
		} else if s.Fate() == Counted {
			t.counted++
			t.seen.add(s.raw(), &r, s.parser)
			if t.format.Family == commonFamily || t.format.Name == inferred {
				t.seen.sizes.add(s.raw(), &r)
			}
		}
	}
}

// describe names the format for what the sample showed, and notes what the user should know.
func (t *trial) describe(s *Scanner) {
	f := &t.format
	switch p := s.parser.(type) {
	case *w3cParser:
		f.Name = "w3c"
		if p.cloudFront {
			f.Name = cloudFront
		}
	case *pairsParser:
		f.Name = cmp.Or(t.seen.dialects.vendor(), [...]string{"key=value", "ltsv"}[count(p.ltsv)])
	case *jsonParser, *tableReader:
		f.Name = cmp.Or(t.seen.dialects.vendor(), f.Family)
	}
	if f.Family == jsonFamily && f.Name == jsonFamily && f.Spec == "" && f.Guessed == "" && f.Table.Line == 0 { // vendors leave keys out, and rename none
		f.Usual = uint32(^t.seen.lacking)
	}
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(s.clock.assumed, "times taken as "+cmp.Or(f.Zone, "UTC"))
	note(f.Guessed != "", "taking "+f.Guessed)
	note(!t.seen.size && (f.hasNames() || f.Name == inferred), "no size found")
	note(t.seen.clients == 0 && f.hasNames(), "no client found")
	note(t.seen.assumedMethods == t.counted, "no methods, so all are taken as GET")
	note(t.seen.agents == 0 && (t.rejected == 0 || !hasStrayAgents(s)), noAgents)
	f.Note = strings.Join(notes, "; ")
}

const noAgents = "no user agents, so no crawler can be named"

// hasStrayAgents reads the Scanner's block again, to see whether lines in another format have agents.
func hasStrayAgents(s *Scanner) bool {
	var r Request
	s.admitStrays()
	for s.Reset(s.block, nil); s.Scan(&r); {
		if s.Fate() == Counted && len(r.Agent) > 0 {
			return true
		}
	}
	return false
}
