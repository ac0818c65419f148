package crawler

import (
	"bytes"
	"slices"
	"strings"
)

// identifier tells who an agent is. Its fields describe the agent in hand, and are reused so that nothing is
// allocated for a person.
type identifier struct {
	catalogue *Catalogue
	foldedAgent
	found   []match
	marks   mark
	phrases []phrase
}

// identify returns the crawler that the agent names, or nil for a person.
func (id *identifier) identify(agent []byte) *Crawler {
	id.scan(agent)
	if id.has(markAlwaysPerson) {
		return nil
	}
	listed, library, mentioned := id.listedMatches()
	if listed.pattern != nil {
		return listed.crawler
	}
	if library.start > 0 && id.isApp() {
		library = match{} // an app that says what it is built on
	}
	declared := id.declaresRobot()
	if library.pattern == nil && !declared && !id.hasRobotShape() {
		return nil
	}
	own := id.ownName()
	switch {
	case library.pattern != nil && !own.declared && (own.end == 0 || library.start < own.start):
		return library.crawler
	case own.end > 0:
		return id.catalogue.Lookup(capitalise(string(id.text[own.start:own.end])))
	case mentioned.pattern != nil:
		return mentioned.crawler
	case !declared:
		return nil // odd, but it neither says that it is a robot nor gives a name
	}
	if domain := contactDomain(id.text); domain != "" {
		return id.catalogue.Lookup(domain)
	}
	return id.catalogue.Lookup(OtherRobot)
}

func (id *identifier) has(m mark) bool { return id.marks&m != 0 }

// isApp reports whether the agent runs on a person's device and does not pose as a browser.
func (id *identifier) isApp() bool { return id.has(markDevice) && !id.has(markEngine|markCompatible) }

func (id *identifier) scan(agent []byte) {
	id.set(bytes.Trim(agent[:min(len(agent), maxAgentLength)], " \t\"'"))
	id.findMarks()
	if id.has(markInnocent) && !id.has(markAlwaysPerson) {
		for _, m := range id.found {
			if m.mark == markInnocent && !id.isListedAt(m) && !id.inContact(m) {
				copy(id.text[m.start:m.end()], blanks)
			}
		}
		id.findMarks()
	}
}

var blanks = strings.Repeat(" ", maxTokenLength)

// isListedAt reports whether an innocent word is part of a catalogue token, as "mail.ru" is of "Mail.RU_Bot".
func (id *identifier) isListedAt(word match) bool {
	return slices.ContainsFunc(id.found, func(m match) bool {
		return m.crawler != nil && m.start <= word.start && m.end() >= word.end()
	})
}

func (id *identifier) findMarks() {
	id.catalogue.matcher.filter.sift(&id.foldedAgent)
	id.found, id.marks = id.catalogue.matcher.find(id.found[:0], &id.foldedAgent)
	if id.mayHoldAddress && id.has(markDevice) && !slices.ContainsFunc(id.found, id.isDevice) {
		id.marks &^= markDevice
	}
}

// isDevice is not true of the maker's name in "ops@huawei.example".
func (id *identifier) isDevice(m match) bool { return m.mark == markDevice && !id.inContact(m) }

// listedMatches returns the first, and there the longest, catalogue token of each strength: a crawler's name; the name
// of a library, on which a robot with a name of its own may be built; and a name within a URL or mail address.
func (id *identifier) listedMatches() (listed, library, mentioned match) {
	if !id.has(markListed) {
		return listed, library, mentioned
	}
	for _, m := range id.found {
		if listed.pattern != nil && m.start > listed.start {
			break // the others no longer matter
		}
		if m.crawler == nil {
			continue
		}
		before := id.text[:m.start]
		best := &listed
		switch {
		case bytes.HasSuffix(before, []byte("like ")) || bytes.HasSuffix(before, []byte(" not ")):
			continue // "TelegramBot (like TwitterBot)"
		case id.inContact(m):
			best = &mentioned
		case m.crawler.Purpose == Library:
			best = &library
		}
		if best.pattern == nil || m.start == best.start && len(m.text) > len(best.text) {
			*best = m
		}
	}
	return listed, library, mentioned
}

// inContact reports whether m lies within a URL or a mail address.
func (id *identifier) inContact(m match) bool {
	if !id.mayHoldAddress {
		return false
	}
	const reach = 128
	start, end := m.start, m.end()
	for start > max(m.start-reach, 0) && !isWordBreak(id.text[start-1]) {
		start--
	}
	for end < min(m.end()+reach, len(id.text)) && isHostByte(id.text[end]) {
		end++
	}
	return isContactWord(id.text[start:m.start]) || end < len(id.text) && id.text[end] == '@'
}

// declaresRobot reports whether the agent says in words that it is one.
func (id *identifier) declaresRobot() bool {
	return id.mayHoldAddress && !id.isApp() && HasContact(id.text) ||
		id.has(markRobot|markTool|markCompatible) && slices.ContainsFunc(id.found, id.isRobotWord)
}

func (id *identifier) isRobotWord(m match) bool {
	switch {
	case m.mark == markCompatible: // "compatible; NAME", where NAME is no browser's
		next := bytes.TrimLeft(id.text[m.end():], " ;,")
		return !id.has(markBrowser) && !id.isCutShort() && (id.has(markEngine) || !id.has(markDevice)) && len(namePart(firstWord(next))) > 0
	case m.mark == markRobot: // Android puts the make and model in brackets, and they can be any word
		return !id.has(markAndroid) || id.has(markCompatible) || !id.inBrackets(m.start) || bytes.HasPrefix(id.text[m.end():], []byte("/"))
	case m.mark != markTool || id.has(markDevice):
		return false
	case m.text[0] == '.': // a domain, but not ".NET CLR" or "com.example.app"
		if m.start == 0 || !isHostByte(id.text[m.start-1]) || m.end() < len(id.text) && isHostByte(id.text[m.end()]) {
			return false
		}
	}
	return !id.has(markExplorer) || !id.inBrackets(m.start)
}

func (id *identifier) inBrackets(at int) bool {
	for i := at - 1; i >= 0; i-- {
		switch id.text[i] {
		case '(', '[', ';':
			return true
		case ')', ']':
			return false
		}
	}
	return false
}

// isCutShort reports whether the agent ends inside its first brackets, as on a line that was cut off.
func (id *identifier) isCutShort() bool {
	return bytes.IndexByte(id.text, '(') >= 0 && bytes.IndexByte(id.text, ')') < 0
}

func (id *identifier) afterBrackets() []byte { return id.text[bytes.LastIndexByte(id.text, ')')+1:] }

func (id *identifier) claimsMozilla() bool { return bytes.HasPrefix(id.text, []byte("mozilla/")) }

// hasRobotShape reports whether the agent, though it declares nothing, is not built as a browser's or an app's is.
func (id *identifier) hasRobotShape() bool {
	if id.has(markDevice | markBrowser) {
		return false
	}
	if !id.claimsMozilla() {
		if at := bytes.Index(id.text, []byte(" mozilla/5.0 (")); at > 0 && !bytes.ContainsAny(id.text[:at], ":=(") {
			return true // "Zorb/2 Mozilla/5.0 (...": a browser puts its own name last
		}
	}
	if id.has(markEngine) { // "... Safari/537.36; Devin/1.0"
		if !id.has(markAppended) {
			return false
		}
		before, after, _ := bytes.Cut(id.afterBrackets(), []byte("; "))
		return bytes.HasSuffix(before, []byte("safari/537.36")) && bytes.IndexByte(after, '/') > 0
	}
	if id.has(markSystem) { // "Mozilla/5.0 (X11; Linux x86_64) WhatCMS/1.0"
		tail := id.afterBrackets()
		return id.claimsMozilla() && len(tail) < len(id.text) && bytes.IndexByte(tail, '/') > 0
	}
	if word := "mozilla"; len(id.text) <= len(word) && string(id.text) == word[:len(id.text)] { // cut off
		return false
	}
	_, comment, _ := bytes.Cut(id.text, []byte("("))
	if id.claimsMozilla() {
		return !id.isCutShort() && !bytes.Contains(comment, []byte("linux"))
	}
	// A script is bare names and versions. An app goes on to describe its machine, in parts, models and serial numbers.
	return bytes.Count(id.text, []byte("/")) <= bytes.Count(id.text, []byte(" "))+1 && !bytes.ContainsAny(id.text, ";={") && !slices.ContainsFunc(comment, isDigit)
}
