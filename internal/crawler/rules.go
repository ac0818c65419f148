package crawler

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed rules.txt
var builtinRules string

// mark is a set of things that words say about an agent. Most are sections of rules.txt.
type mark uint16

const (
	markRobot mark = 1 << iota
	markTool
	markInnocent
	markDevice
	markSystem
	markEngine
	markBrowser
	markCompatible
	markAndroid
	markExplorer
	markAppended     // something follows the end of Chrome's agent
	markListed       // a crawler's token
	markAlwaysPerson // from a user's catalogue
)

type ruleSet struct {
	patterns        []pattern
	filler, generic map[string]bool
}

var rules = sync.OnceValue(func() *ruleSet {
	r := &ruleSet{filler: map[string]bool{}, generic: map[string]bool{}, patterns: []pattern{
		newPattern("compatible", markCompatible, nil),
		newPattern("android", markAndroid, nil),
		newPattern("msie", markExplorer, nil),
		newPattern("trident/", markExplorer, nil),
		newPattern("*safari/537.36; ", markAppended, nil),
	}}
	marks := map[string]mark{
		"[robot]": markRobot, "[tool]": markTool, "[innocent]": markInnocent, "[device]": markDevice,
		"[system]": markSystem, "[engine]": markEngine, "[browser]": markBrowser,
	}
	words := map[string]map[string]bool{"[filler]": r.filler, "[generic]": r.generic}
	var section string
	for line := range strings.Lines(builtinRules) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "["):
			section = line
		case words[section] != nil:
			for _, word := range splitValues(line) {
				words[section][word] = true
			}
		default:
			for _, token := range splitValues(line) {
				r.patterns = append(r.patterns, newPattern(token, marks[section], nil))
			}
		}
	}
	return r
})
