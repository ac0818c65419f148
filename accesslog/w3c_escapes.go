package accesslog

import (
	"bytes"
	"math/bits"
	"slices"
)

// flagsIn returns the flags of up to 56 bytes from i on, that come before end.
func (w *window) flagsIn(i, end int) uint64 { return w.flagsAt(i) & (1<<(min(end-i, 56)&63) - 1) }

// plusToSpace undoes the escaping of IIS, in a window that flags "+".
func (w *window) plusToSpace(field span) {
	text := w.text
	for at := int(field.from); at < int(field.to); at += 56 {
		chunk := (*[64]byte)(text[at:])
		for ahead := w.flagsIn(at, int(field.to)); ahead != 0; ahead &= ahead - 1 {
			chunk[bits.TrailingZeros64(ahead)&63] = ' '
		}
	}
}

// unescapeAgent undoes CloudFront's escapes, of which older logs have two layers on spaces, quotes and
// backslashes, in a window that flags "%". It writes to out, to move text in pieces of a fixed size.
func (w *window) unescapeAgent(out []byte, field span) []byte {
	const piece = 32
	text, from, end, n := w.text, int(field.from), int(field.to), 0
	out = slices.Grow(out[:0], end-from+piece)
	out = out[:cap(out)]
	for at := from; at < end; at += 56 {
		for ahead := w.flagsIn(at, end); ahead != 0; ahead &= ahead - 1 {
			sign := at + bits.TrailingZeros64(ahead)
			c, size := byte(' '), len("%20")
			if word := le.Uint64(text[sign : sign+8]); word<<24 == 0x3032353225<<24 {
				size = len("%2520")
			} else if word<<40 != 0x303225<<40 {
				code := hexByte(text[sign+1:])
				if code < ' ' {
					continue
				}
				if inner := hexByte(text[sign+3:]); code == '%' && (inner == '"' || inner == '\\') {
					code, size = inner, len("%2522")
				}
				c = byte(code)
			}
			if sign-from <= piece {
				run := *(*[piece]byte)(text[from : from+piece])
				*(*[piece]byte)(out[n : n+piece]) = run
			} else {
				copy(out[n:], text[from:sign])
			}
			n += sign - from
			out[n] = c
			n, from = n+1, sign+size
		}
	}
	return out[:n+copy(out[n:], text[from:end])]
}

// unescapePercentSigns takes off the layer that CloudFront adds to a URL's own escapes.
func unescapePercentSigns(b []byte) []byte {
	n := bytes.IndexByte(b, '%')
	if n < 0 {
		return b
	}
	for i := n; i < len(b); n, i = n+1, i+1 {
		b[n] = b[i]
		if hasPrefix(b[i:], "%25") && hexByte(b[i+3:]) >= 0 {
			i += 2
		}
	}
	return b[:n]
}

// unescapeCloudFront decodes the fields other than the agent.
func (c *record) unescapeCloudFront(text []byte) {
	f := &c.fields
	for _, r := range [...]role{rolePath, roleQuery, roleReferrer} {
		f[r] = f[r].decoded(text, unescapePercentSigns)
	}
	f[roleForwarded] = f[roleForwarded].decoded(text, unescapePercents)
}
