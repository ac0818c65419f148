package accesslog

import (
	"bytes"
	"strings"
)

// propose returns a --format for the lines of a sample, or "" if they hold nothing of a request.
func propose(sample []byte) string {
	s := detectors.Get().(*Scanner)
	defer s.release()
	if end := bytes.LastIndexByte(sample, '\n'); bytes.Count(sample, []byte{'\n'}) > 1 { // the last line may be cut
		sample = sample[:end+1]
	}
	if t, found := findTable(sample); found {
		return studyNames(s, Format{Family: tableFamily, Table: t}, sample).guess(true)
	}
	first, _ := firstLines(sample)
	if isBareW3C(first.text) && len(bytes.Fields(first.text)) == len(strings.Fields(iisFields)) {
		return iisFields
	}
	wrapping := likelyWrappings(s, sample)[0]
	wrapping.Family = jsonFamily
	if bytes.HasSuffix(first.text, []byte("}")) {
		if study := studyNames(s, wrapping, sample); len(study.names) > 0 && !looksLikeEnvelope(first.text) {
			return study.guess(true)
		}
		wrapping.Wrapping = inEnvelope
	}
	best := inferLayout(recordsOf(s, wrapping, sample), &s.clock)
	if wrapping.Prefixed && !strings.Contains(best.spec, "$time") && !strings.Contains(best.spec, "$msec") { // the prefix is the time
		wrapping.Prefixed = false
		best = inferLayout(recordsOf(s, wrapping, sample), &s.clock)
	}
	if best.spec == "" && first.text != nil {
		best = inferLayout([][]byte{first.text}, &s.clock)
	}
	return best.spec
}

func looksLikeEnvelope(text []byte) bool { return hasPrefix(text, `{"log":`) }

// Option returns the --format that would read a file as f does, if that is more than a name, or else "".
func (f Format) Option() string {
	if f.Name == inferred {
		return f.Spec
	}
	return f.Guessed
}
