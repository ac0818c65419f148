package crawler

import (
	"bytes"
	"slices"
	"strings"

	"logmill/internal/client"
)

// Bounds on a name taken from an agent.
const (
	maxOwnNameLength = 40
	maxOwnNameWords  = 4
	maxPhrases       = 32
)

// phrase is a run of words in an agent that could be a product's name.
type phrase struct {
	start, end int
	declared   bool // it holds a robot's word, or follows "compatible"
}

// ownName picks the name that an unlisted robot gives itself. It ends at 0 when there is none.
func (id *identifier) ownName() phrase {
	id.phrases = appendPhrases(id.phrases[:0], id.text)
	phrases := slices.DeleteFunc(id.phrases, func(p phrase) bool { return isGeneric(id.text[p.start:p.end]) || id.namesLibrary(p) })
	holds := func(wanted mark) func(phrase) bool {
		return func(p phrase) bool {
			return slices.ContainsFunc(id.found, func(m match) bool { return m.mark == wanted && p.start <= m.start && m.start < p.end })
		}
	}
	leads := func(p phrase) bool { return p.start == 0 && !holds(markDevice)(p) }
	followsCompatible := func(p phrase) bool {
		return bytes.HasSuffix(bytes.TrimRight(id.text[:p.start], " ;,"), []byte("compatible"))
	}
	// In a browser's agent the first brackets describe the machine, and a robot adds its name after them.
	machineEnd := 0
	if id.has(markSystem | markDevice) {
		machineEnd = bytes.IndexByte(id.text, ')')
	}
	followsMachine := func(p phrase) bool { return p.start > machineEnd }
	for _, fits := range []func(phrase) bool{leads, followsCompatible, holds(markRobot), holds(markTool), followsMachine} {
		if i := slices.IndexFunc(phrases, fits); i >= 0 {
			p := phrases[i]
			p.declared = followsCompatible(p) || holds(markRobot)(p)
			return p
		}
	}
	return phrase{}
}

// appendPhrases cuts a folded agent at punctuation, versions, addresses and filler words.
func appendPhrases(phrases []phrase, text []byte) []phrase {
	words := 0 // in the last phrase, while it can still grow
	for start := 0; start < len(text) && len(phrases) < maxPhrases; {
		end := start + len(firstWord(text[start:]))
		name := namePart(text[start:end])
		switch last := len(phrases) - 1; {
		case len(name) == 0:
			words = 0
		case words == 0:
			phrases, words = append(phrases, phrase{start: start, end: start + len(name)}), 1
		case words < maxOwnNameWords && start+len(name)-phrases[last].start <= maxOwnNameLength:
			phrases[last].end = start + len(name)
			words++
		default:
			words = maxOwnNameWords
		}
		if len(name) < end-start || end < len(text) && text[end] != ' ' {
			words = 0
		}
		start = end + 1
	}
	return phrases
}

func firstWord(text []byte) []byte {
	if end := slices.IndexFunc(text, isWordBreak); end >= 0 {
		return text[:end]
	}
	return text
}

// namePart returns the start of word that can be part of a name: no version, serial number or unusual character.
func namePart(word []byte) []byte {
	if len(word) == 0 || !isLetter(word[0]) && !isDigit(word[0]) {
		return nil
	}
	end := 0
	for end < len(word) && (isHostByte(word[end]) || word[end] == '_') && !startsVersion(word, end) {
		end++
	}
	name := bytes.TrimRight(word[:end], "-_.")
	isAssignment := end < len(word) && word[end] == '='
	if isAssignment || len(name) > maxOwnNameLength || !slices.ContainsFunc(name, isLetter) ||
		rules().filler[string(name)] || isContactWord(word) {
		return nil
	}
	return name
}

// startsVersion reports whether word has a version or serial number at i: 1.2, -v2, _7 or 20260101, but not the
// digits of MJ12bot or 360Spider.
func startsVersion(word []byte, i int) bool {
	if word[i] != 'v' && !isDigit(word[i]) {
		return false
	}
	apart := i == 0 || !isLetter(word[i-1]) && !isDigit(word[i-1])
	if apart && word[i] == 'v' {
		i++
	}
	end := i
	for end < len(word) && isDigit(word[end]) {
		end++
	}
	digits := end - i
	dotted := end+1 < len(word) && word[end] == '.' && (isDigit(word[end+1]) || word[end+1] == 'x')
	last := end == len(word) || !isLetter(word[end])
	afterBot := bytes.HasSuffix(word[:i], []byte("bot"))
	return digits > 0 && (dotted || digits >= 4 && i > 0 || last && (apart || afterBot || digits >= 3))
}

// namesLibrary reports whether the phrase starts with, or lies within, the name of a listed library.
func (id *identifier) namesLibrary(p phrase) bool {
	return slices.ContainsFunc(id.found, func(m match) bool {
		return m.crawler != nil && m.crawler.Purpose == Library && m.start <= p.start && p.start < m.end()
	})
}

func isGeneric(name []byte) bool {
	for word := range bytes.FieldsFuncSeq(name, isNameBreak) {
		if !rules().generic[string(word)] && len(word) > 1 {
			return false
		}
	}
	return true
}

// capitalise gives a folded name the one spelling under which all its letter cases count: "Acme-NewsBot".
func capitalise(name string) string {
	if strings.Contains(name, ".") && !strings.Contains(name, " ") {
		return name // a domain
	}
	text := []byte(name)
	for i, b := range text {
		if isLetter(b) && (i == 0 || isNameBreak(rune(name[i-1])) || (b == 'b' || b == 'c' || b == 's') && startsSuffix(name, i)) {
			text[i] -= 'a' - 'A'
		}
	}
	return string(text)
}

func isNameBreak(r rune) bool { return r == ' ' || r == '-' || r == '_' }

// startsSuffix reports whether the rest of a word in name, from i, is a robot's usual ending.
func startsSuffix(name string, i int) bool {
	rest := name[i:]
	if end := strings.IndexFunc(rest, isNameBreak); end >= 0 {
		rest = rest[:end]
	}
	return rest == "crawler" || rest == "spider" || rest == "bot" && !strings.HasSuffix(name[:i], "ro")
}

// contactDomain returns the registrable domain of the first URL or mail address in a folded agent, if any.
func contactDomain(text []byte) string {
	domain := string(client.Mask(nil, contactHost(text)))
	if len(domain) > maxOwnNameLength || !strings.Contains(domain, ".") || !isLetter(domain[0]) && !isDigit(domain[0]) {
		return ""
	}
	return domain
}
