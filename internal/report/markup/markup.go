// Package markup builds HTML in which every value is text unless its type says otherwise.
// It stands in for html/template, which is too slow for a page that every run writes.
package markup

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"strings"
)

// HTML is markup that is safe as it stands. Never convert a value from outside the program to it.
type HTML string

// literal cannot be named by callers, so only a string constant converts to it.
type literal string

// Builder accumulates markup. The zero Builder is empty, and one that is not must not be copied.
type Builder struct{ out strings.Builder }

// Add appends pattern with each "{}" replaced by the next value, which is escaped unless it is HTML.
// A "{}" stands in an element's content or inside a double-quoted attribute that is not a script or a style.
func (b *Builder) Add(pattern literal, values ...any) {
	rest := string(pattern)
	for _, value := range values {
		before, after, found := strings.Cut(rest, "{}")
		if !found {
			panic("markup: too many values for " + pattern)
		}
		b.write(before)
		switch value := value.(type) {
		case HTML:
			b.write(string(value))
		case string:
			b.write(html.EscapeString(value))
		default:
			b.write(html.EscapeString(fmt.Sprint(value)))
		}
		rest = after
	}
	b.write(rest)
}

// Grow makes room for n more bytes.
func (b *Builder) Grow(n int) { b.out.Grow(n) }

// write grows by doubling, which copies far less of a large page than append's small steps do.
func (b *Builder) write(text string) {
	b.out.Grow(len(text))
	b.out.WriteString(text)
}

// HTML returns what has been added.
func (b *Builder) HTML() HTML { return HTML(b.out.String()) }

// Fill is [Builder.Add] for one piece of markup.
func Fill(pattern literal, values ...any) HTML {
	var b Builder
	b.Add(pattern, values...)
	return b.HTML()
}

// Source returns the Content-Security-Policy source that allows one inline script or style sheet.
func Source(inline HTML) string {
	// A browser turns CRLF, as a checkout on Windows may have, into LF before it hashes.
	sum := sha256.Sum256([]byte(strings.ReplaceAll(string(inline), "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
