package crawler

import "sync"

// Line is what follows the first word of a catalogue's line.
type Line struct {
	Number int
	Text   string
}

// JudgeLines returns the "@judge" lines, which package judge reads.
func (c *Catalogue) JudgeLines() []Line { return c.judging }

// People returns the tokens of the "@person" lines.
func (c *Catalogue) People() []string { return c.people }

var identifiers = sync.Pool{New: func() any { return new(identifier) }}

// IsPerson reports whether an "@person" line claims the agent.
func (c *Catalogue) IsPerson(agent []byte) bool {
	if len(c.people) == 0 {
		return false
	}
	id := identifiers.Get().(*identifier)
	defer identifiers.Put(id)
	id.catalogue = c
	id.scan(agent)
	return id.has(markAlwaysPerson)
}
