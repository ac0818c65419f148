package accesslog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// mappingFields are the names on the left of a user's key mapping.
var mappingFields = map[string]field{
	"client": {role: roleClient}, "forwarded": {role: roleForwarded}, "host": {role: roleHost}, "method": {role: roleMethod},
	"url": {role: roleURL}, "path": {role: rolePath}, "query": {role: roleQuery}, "request": {role: roleRequest},
	"referrer": {role: roleReferrer}, "agent": {role: roleAgent}, "time": {role: roleTime}, "date": {role: roleDate},
	"status": {role: roleStatus}, "bytes": {role: roleSize},
	"seconds": {role: roleDuration, unit: seconds}, "millis": {role: roleDuration, unit: milliseconds},
	"micros": {role: roleDuration, unit: microseconds}, "nanos": {role: roleDuration, unit: nanoseconds},
}

const (
	longestPath = 8   // steps in a user's key
	longestKey  = 255 // bytes in a user's key
)

// mapping is the user's say in what keys and columns mean. The zero value leaves that to fieldNames.
type mapping struct {
	fields  map[string]field // by key, in lower case
	guesses map[string]field
	taken   [roleCount]bool
	dates   DateOrder
}

// parseMapping reads "time=ts,client=peer.ip" or {"time": "ts", "client": "peer.ip"}.
func parseMapping(spec string) (*mapping, error) {
	pairs, m := map[string]string{}, &mapping{fields: map[string]field{}}
	if strings.HasPrefix(spec, "{") {
		if err := json.Unmarshal([]byte(spec), &pairs); err != nil {
			return nil, fmt.Errorf("the key mapping is not an object of strings: %w", err)
		}
	} else if spec != "" {
		for pair := range strings.SplitSeq(strings.TrimRight(spec, ", "), ",") {
			name, key, _ := strings.Cut(pair, "=")
			pairs[strings.TrimSpace(name)] = strings.TrimSpace(key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		f, key := mappingFields[strings.Replace(strings.ToLower(name), "referer", "referrer", 1)], strings.ToLower(pairs[name])
		switch {
		case name == "dates":
			m.dates = DateOrder(key)
			if m.dates != dayFirst && m.dates != monthFirst {
				return nil, fmt.Errorf("dates= takes %s or %s", dayFirst, monthFirst)
			}
			continue
		case f.role == ignored:
			return nil, fmt.Errorf("the key mapping names %q, which is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(mappingFields)), ", "))
		case key == "" || len(key) > longestKey || strings.Count(key, ".") >= longestPath || strings.Contains(key, "="):
			return nil, fmt.Errorf("the key mapping needs %s=KEY, with commas between pairs and a key of at most %d bytes and %d steps", name, longestKey, longestPath)
		}
		f.rank = mappedRank
		m.fields[key], m.taken[f.role] = f, true
	}
	// These stand in for each other, or add up.
	t := &m.taken
	if t[roleURL] || t[rolePath] || t[roleRequest] {
		t[roleURL], t[rolePath], t[roleRequest] = true, true, true
	}
	t[roleBareHost], t[roleWait], t[roleTransfer], t[roleEnd] = t[roleHost], t[roleDuration], t[roleDuration], t[roleDuration]
	return m, nil
}

// addGuesses takes a mapping that was made from the shapes of values, which gives way to any known name.
func (m *mapping) addGuesses(spec string) error {
	guessed, err := parseMapping(spec)
	if err == nil {
		m.guesses = guessed.fields
	}
	return err
}

// lookUp tells what a name means: what the user said, or else what is usual.
func (m *mapping) lookUp(name string) field {
	if f, found := m.fields[strings.ToLower(name)]; found {
		f.dialects = lookUpField(name).dialects
		return f
	}
	f := lookUpField(name)
	if guessed, found := m.guesses[strings.ToLower(name)]; found {
		f.role, f.rank = guessed.role, endingRank
	}
	if m.taken[f.role] {
		f.role = ignored
		if f.dialects != 0 {
			f.role = roleSign
		}
	}
	return f
}
