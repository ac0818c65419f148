package mapreduce

import "logmill/internal/prefetch"

// tableCursor reads a sorted table, whose entries lie anywhere, and so prefetches them.
type tableCursor struct {
	words, order []uint64
	shape        *Shape
	next         int

	lines      int // how many cache lines an entry is likely to touch
	prefetched int // the entries before this one
}

// newCursor reads the entries at the offsets in order.
func (t *table) newCursor(words, order []uint64) Cursor {
	size := 0
	for _, chunk := range t.chunks {
		size += chunk.filled - chunk.start
	}
	const maxLines = 8
	return &tableCursor{words: words, order: order, shape: t.Shape, lines: min(size/len(order)/lineWords+2, maxLines)}
}

func (c *tableCursor) Next() (key []byte, value []uint64) {
	if c.next == len(c.order) {
		return nil, nil
	}
	if c.prefetched < c.next+batchSize {
		c.prefetch()
	}
	c.next++
	return splitEntry(c.words[c.order[c.next-1]:], c.shape)
}

func (c *tableCursor) prefetch() {
	var addresses [2 * batchSize]uintptr
	n := 0
	for ; c.prefetched < len(c.order) && n+c.lines <= len(addresses); c.prefetched++ {
		entry := prefetch.Address(&c.words[c.order[c.prefetched]])
		for line := range uintptr(c.lines) {
			addresses[n] = entry + line*8*lineWords
			n++
		}
	}
	prefetch.Lines(addresses[:n])
}

func (c *tableCursor) Close() error { return nil }
