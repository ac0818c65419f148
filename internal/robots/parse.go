// Package robots reads robots.txt as RFC 9309 defines it, with the Crawl-delay and Sitemap records,
// and judges requests by the versions of the file that were in force at their time.
package robots

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize is how much of a file is read: the 500 KiB that RFC 9309 obliges a crawler to read.
	MaxSize = 500 << 10
	// maxDelay stands in for any longer Crawl-delay, so that sums of delays cannot overflow.
	maxDelay = 365 * 24 * time.Hour
)

// File is a parsed robots.txt. It is safe for concurrent use.
type File struct {
	Sitemaps  []string // as written
	Ignored   []int    // numbers of the lines that hold something but have no effect
	Truncated bool     // the text went on past MaxSize

	groups map[string][]*group // by lower-case product token
	delays map[string]time.Duration
	built  sync.Map // *Rules by group name: most crawlers share those of "*"
	// ruleWithValue is the last that spells out a parameter's value.
	ruleWithValue string
}

type group struct{ rules []rule }

// Parse reads text up to the last whole line within MaxSize. It never fails: as the RFC asks, lines
// that make no sense are passed over.
func Parse(text []byte) *File {
	p := parser{File: &File{groups: map[string][]*group{}, delays: map[string]time.Duration{}}}
	if len(text) > MaxSize {
		text, p.Truncated = text[:MaxSize], true
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // decoders replace what they cannot read
	if p.Truncated {
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	// The conformance cases also want the stump of a byte order mark passed over.
	rest := strings.TrimPrefix(strings.TrimPrefix(string(text), "\xef\xbb"), "\xef")
	rest = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(rest)
	for i, line := range strings.Split(rest, "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = trim(line)
		if line == "" {
			continue
		}
		key, value, ok := strings.Cut(line, ":")
		if !ok || !p.record(strings.ToLower(trim(key)), trim(value)) {
			p.Ignored = append(p.Ignored, i+1)
		}
	}
	return p.File
}

// Read parses a stream, taking no more of it than Parse would use.
func Read(r io.Reader) (*File, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	return Parse(text), err
}

// Warnings tells the file's author what in it has no effect.
func (f *File) Warnings() (warnings []string) {
	const shown = 5
	for _, line := range f.Ignored[:min(len(f.Ignored), shown)] {
		warnings = append(warnings, fmt.Sprintf("line %d has no effect: it is no Sitemap, User-agent, or well-formed rule or Crawl-delay below one", line))
	}
	if len(f.Ignored) > shown {
		warnings = append(warnings, fmt.Sprintf("%d more lines have no effect", len(f.Ignored)-shown))
	}
	if f.Truncated {
		warnings = append(warnings, fmt.Sprintf("only the first %d KiB count", MaxSize>>10))
	}
	return warnings
}

func trim(s string) string { return strings.Trim(s, " \t") }

type parser struct {
	*File
	group    *group
	hasRules bool // the next User-agent line starts a new group
	// A Crawl-delay must not end a group, yet it is meant only for the agents listed just above it.
	awaitingDelay []string
}

// record takes in one line and reports whether it was understood.
func (p *parser) record(key, value string) bool {
	switch key {
	case "user-agent":
		p.addAgent(strings.ToLower(value))
		return value != ""
	case "allow", "disallow":
		if p.group == nil {
			return false
		}
		p.hasRules = true
		if value == "" {
			return true
		}
		if value[0] != '/' && value[0] != '*' {
			return false
		}
		r := newRule(key == "allow", value)
		p.group.rules = append(p.group.rules, r)
		if parameter().MatchString(value) {
			p.ruleWithValue = r.text
		}
		return true
	case "crawl-delay":
		return p.addDelay(value)
	case "sitemap":
		if value != "" {
			p.Sitemaps = append(p.Sitemaps, value)
		}
		return value != ""
	}
	return false
}

func (p *parser) addAgent(name string) {
	if p.group == nil || p.hasRules {
		p.group, p.hasRules, p.awaitingDelay = &group{}, false, nil
	}
	// "Googlebot/2.1" names googlebot, while "Sogou web spider" is also a name as it stands.
	for _, token := range []string{name, productToken(name)} {
		if token == "" {
			continue
		}
		if known := p.groups[token]; len(known) == 0 || known[len(known)-1] != p.group {
			p.groups[token] = append(known, p.group)
		}
		p.awaitingDelay = append(p.awaitingDelay, token)
	}
}

// productToken is the name that a lower-case User-agent value starts with. Digits and dots go beyond
// the RFC's grammar, but real crawlers have them (MJ12bot, archive.org_bot).
func productToken(name string) string {
	if strings.HasPrefix(name, "* ") || strings.HasPrefix(name, "*\t") {
		return "*"
	}
	return name[:len(name)-len(strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz0123456789_-."))]
}

func (p *parser) addDelay(value string) bool {
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || !(seconds >= 0) || len(p.awaitingDelay) == 0 {
		return false
	}
	delay := time.Duration(math.Round(min(seconds, maxDelay.Seconds()) * float64(time.Second)))
	for _, token := range p.awaitingDelay {
		if _, set := p.delays[token]; !set {
			p.delays[token] = delay
		}
	}
	p.awaitingDelay = nil
	return true
}

// For returns the rules for the first of the product tokens that has a group, else those for "*".
func (f *File) For(tokens ...string) *Rules { return f.First(append(slices.Clip(tokens), "*")...) }

// First is For without the fallback on "*". Each group's index is built once.
func (f *File) First(tokens ...string) *Rules {
	var name string // stays empty if no token has a group
	for _, token := range tokens {
		token = strings.ToLower(token)
		if f.groups[token] != nil {
			name = token
			break
		}
	}
	if r, ok := f.built.Load(name); ok {
		return r.(*Rules)
	}
	var rules []rule
	for _, g := range f.groups[name] {
		rules = append(rules, g.rules...)
	}
	r := &Rules{guesses: guessesOf(rules), prefixes: indexByPrefix(rules)}
	r.delay, r.hasDelay = f.delays[name]
	if f.groups[name] != nil {
		r.group = name
	}
	f.built.Store(name, r)
	return r
}
