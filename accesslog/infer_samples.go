package accesslog

import "bytes"

// collector stands in for a parser, to see the records that a wrapping holds.
type collector func(l *line)

func (c collector) parse(l *line, _ *Request) verdict {
	c(l)
	return skipped
}

func collect(s *Scanner, f Format, sample []byte, c collector) {
	if s.configure(f) == nil {
		var r Request
		s.parser, s.docker = c, false
		for s.Reset(sample, nil); s.Scan(&r); {
			continue
		}
	}
}

// recordsOf returns copies of the lines inside a format's wrapping that may be requests.
func recordsOf(s *Scanner, f Format, sample []byte) (records [][]byte) {
	f.Family = commonFamily
	collect(s, f, sample, func(l *line) {
		if text := l.bytes(); text[0] != '{' && hasNumber(text) && !isServerMessage(text) && !isBareW3C(trimLine(s.raw())) {
			records = append(records, bytes.Clone(text))
		}
	})
	return records
}

// isBareW3C reports whether a line starts as IIS's do, whose fields no shape tells apart.
func isBareW3C(b []byte) bool {
	return len(b) > 20 && b[4] == '-' && b[10] == ' ' && b[13] == ':' && b[19] == ' ' && !bytes.ContainsAny(b, "\"[|\t")
}

// studyNames looks at the keys of the JSON records that may be requests, or at the columns of a table.
func studyNames(s *Scanner, f Format, sample []byte) *nameStudy {
	const mostRecords = 64
	study, records := new(nameStudy), 0
	var keys *jsonParser
	collect(s, f, sample, func(l *line) {
		switch {
		case records == mostRecords || records >= 2 && study.hasAllThatIsNeeded():
		case f.Family == tableFamily:
			if string(trimRow(s.raw())) != s.table.heading && !s.table.isNoRow(s.raw()) {
				study.addRow(s.table)
				records++
			}
		case l.text[l.end-1] == '}' && (looksLikeRequest(l.bytes()) || contains(l.bytes(), `"GET`)):
			if keys == nil {
				names, _ := parseMapping(f.Spec) // configure has passed it
				keys = newJSONParser(nil, names)
			}
			study.addJSON(keys, l)
			records++
		}
	})
	return study
}
