package mapreduce

import (
	"unsafe"

	"logmill/internal/prefetch"
	"logmill/internal/textsort"
)

// sortWords is the scratch that sorting needs for each entry: two arrays of textsort.Item.
const sortWords = 4

// sortAhead is how many words of a table are prefetched at once.
const sortAhead = 128

// inMemory returns a table's entries as a run, whose opening waits for a call of sort. The table's slots then hold the
// order, so it takes no more entries.
func (e *Emitter) inMemory(t *table) (run Run, sort func()) {
	sorted := make(chan struct{})
	run = func() Cursor {
		<-sorted
		return t.newCursor(e.arena.words, t.slots[:t.count])
	}
	return run, func() {
		copy(t.slots, e.sort(t))
		close(sorted)
	}
}

// sort returns the offsets of a table's entries in key order, in the arena's unused part.
func (e *Emitter) sort(t *table) []uint64 {
	words := e.arena.words
	scratch := words[e.arena.used:][:sortWords*t.count]
	items := unsafe.Slice((*textsort.Item)(unsafe.Pointer(&scratch[0])), 2*t.count)
	n := 0
	for _, chunk := range t.chunks {
		fetched := chunk.start
		for at := chunk.start; at < chunk.filled; at += headWords(words[at]) + t.Shape.words {
			if at+sortAhead > fetched { // each entry's length leads to the next, so the processor cannot look ahead itself
				var lines [sortAhead / lineWords]uintptr
				for i := range lines {
					lines[i] = prefetch.Address(&words[fetched+i*lineWords])
				}
				prefetch.Lines(lines[:])
				fetched += sortAhead
			}
			items[n].At, items[n].Length = uint32(at+1), uint32(words[at])
			n++
		}
	}
	textsort.Sort(bytesOf(words), items[:n], items[n:])
	for i := range n {
		scratch[i] = uint64(items[i].At - 1)
	}
	return scratch[:n]
}
