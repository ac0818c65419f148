package query

import (
	"bytes"

	"logmill/internal/requests"
	"logmill/internal/secrets"
)

// withoutSecrets codes a column of URLs. A crawler of public pages has its URLs stored with their query's values. If
// today's rules make such a visitor private, its URLs get second codes, beyond the dictionary, that hide those values.
func (s *selection) withoutSecrets(d *requests.Dictionary, numbers []int32) *coded {
	scratch := s.scratch()
	defer scratch.release()
	codes, isPrivate := s.selected(numbers), scratch.int32s(len(s.Visitors))
	for visitor, label := range s.labels.Of {
		isPrivate[visitor] = int32(oneIf(!s.labels.Distinct[label].Public))
	}
	askedPrivately := zeros(scratch.int32s(d.Len()))
	for position, visitor := range s.byVisitor.of {
		askedPrivately[codes[position]] |= isPrivate[visitor]
	}
	stored := int32(d.Len())
	var hidden []string
	second, checked := map[int32]int32{}, checkedParameters{}
	for number := range stored {
		if askedPrivately[number] != 0 && !checked.areHidden(d.At(number)) {
			second[number] = stored + int32(len(hidden))
			hidden = append(hidden, string(secrets.Store(nil, d.At(number), false)))
		}
	}
	if len(hidden) == 0 {
		return ownSplit(codes, d.Len(), textsOf(d))
	}
	codes = append(s.int32s(len(codes))[:0], codes...)
	for position, visitor := range s.byVisitor.of {
		if code, ok := second[codes[position]]; ok && isPrivate[visitor] != 0 {
			codes[position] = code
		}
	}
	return ownSplit(codes, d.Len()+len(hidden), values{text: func(code int32) string {
		if code >= stored {
			return hidden[code-stored]
		}
		return requests.Lend(d.At(code))
	}})
}

// checkedParameters remembers the ends of URLs that have nothing more to hide. They are few, since their values are stars.
type checkedParameters map[string]bool

// areHidden reports whether a stored URL's parameters, which alone depend on who asks, are fit to show for anyone.
func (checked checkedParameters) areHidden(url []byte) bool {
	start := bytes.IndexByte(url, '?')
	if bytes.IndexByte(url, ';') >= 0 { // the path may have parameters too
		start = 0
	} else if start < 0 {
		return true
	}
	end := requests.Lend(secrets.Shown(url[start:]))
	if !checked[end] && bytes.Equal(secrets.Store(nil, url, false), url) {
		checked[end] = true
	}
	return checked[end]
}
