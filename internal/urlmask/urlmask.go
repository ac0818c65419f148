// Package urlmask finds in one pass all that the rules look for in a URL, so that most URLs need no search.
package urlmask

import "math/bits"

// Width is the length of the longest URL that has masks.
const Width = 64

// Masks have a bit for each byte of a URL, the first byte's lowest.
type Masks struct{ Slashes, Dots uint64 }

// Plain returns the masks of a path of letters, digits and the signs / . - _ and : alone. For any other URL, or
// one longer than Width, ok is false. It is quicker if url has a capacity of Width.
func Plain(url []byte) (m Masks, ok bool) {
	if len(url) > Width {
		return m, false
	}
	if cap(url) < Width {
		var room [Width]byte
		url = room[:copy(room[:], url)]
	}
	slashes, dots, others := classify((*[Width]byte)(url[:Width]), len(url))
	inside := uint64(1)<<len(url) - 1
	return Masks{slashes & inside, dots & inside}, others&inside == 0
}

// CutName splits the URL before its last part that is not empty. The extension is what follows that part's last dot.
func (m Masks) CutName(url []byte) (folder, name, extension []byte) {
	end := bits.Len64(^m.Slashes & (1<<len(url) - 1))
	start, afterDot := bits.Len64(m.Slashes&(1<<end-1)), bits.Len64(m.Dots)
	if afterDot <= start {
		afterDot = end
	}
	return url[:start], url[start:end], url[afterDot:end]
}

// classifyPortable answers for the first n bytes. Its twin may set later bits too.
func classifyPortable(text *[Width]byte, n int) (slashes, dots, others uint64) {
	for i, c := range text[:n] {
		class := uint64(classes[c])
		slashes, dots, others = slashes|class&1<<i, dots|class>>1&1<<i, others|class>>2<<i
	}
	return slashes, dots, others
}

var classes = func() (c [256]uint8) {
	for i := range c {
		c[i] = 4
	}
	for _, plain := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_:" {
		c[plain] = 0
	}
	c['/'], c['.'] = 1, 2
	return c
}()
