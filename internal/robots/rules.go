package robots

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// Rules is what one file asks of one crawler. It is immutable and safe for concurrent use.
type Rules struct {
	group    string
	prefixes []prefix
	guesses  []guess
	delay    time.Duration
	hasDelay bool
}

// prefix holds the rules whose patterns have the same text before their first wildcard.
type prefix struct {
	text   []byte
	rules  []rule // strongest first
	parent int    // the longest other prefix that text starts with, or -1
}

// indexByPrefix lets a URL meet only the rules that it starts like, however long the file is.
func indexByPrefix(rules []rule) []prefix {
	slices.SortStableFunc(rules, func(a, b rule) int {
		if order := bytes.Compare(a.head, b.head); order != 0 {
			return order
		}
		return b.strength - a.strength
	})
	var index []prefix
	for _, r := range rules {
		last := len(index) - 1
		if last >= 0 && bytes.Equal(index[last].text, r.head) {
			index[last].rules = append(index[last].rules, r)
			continue
		}
		for last >= 0 && !bytes.HasPrefix(r.head, index[last].text) {
			last = index[last].parent
		}
		index = append(index, prefix{r.head, []rule{r}, last})
	}
	return index
}

// Group is the lower-case User-agent name whose rules these are: a token, "*", or "" if none applies.
func (r *Rules) Group() string { return r.group }

// CrawlDelay is the wait between requests that the group asks for, if it does.
func (r *Rules) CrawlDelay() (time.Duration, bool) { return r.delay, r.hasDelay }

// Target returns the path and query of a whole URL or a path, as Decide takes them.
func Target(url string) (string, error) {
	target, _, _ := strings.Cut(strings.TrimSpace(url), "#")
	if scheme, rest, whole := strings.Cut(target, "://"); whole && !strings.ContainsAny(scheme, "/?") {
		end := strings.IndexAny(rest+"/", "/?")
		return "/" + strings.TrimPrefix(rest[end:], "/"), nil
	}
	if !strings.HasPrefix(target, "/") {
		return "", fmt.Errorf("%q is neither a whole URL nor a path that starts with /", url)
	}
	return target, nil
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Decide judges a URL's path and query. The rule reads like "Disallow: /private/", and is empty when
// none matched. Decide does not allocate, and never backtracks: a rule costs one pass over the URL.
func (r *Rules) Decide(url []byte) (allowed bool, rule string) {
	if len(r.prefixes) == 0 {
		return true, ""
	}
	if len(url) == 0 {
		url = root
	}
	if bytes.IndexByte(url, '%') >= 0 {
		buffer := scratch.Get().(*[]byte)
		defer scratch.Put(buffer)
		*buffer = appendCanonical((*buffer)[:0], url)
		url = *buffer
	}
	if path, _, _ := bytes.Cut(url, []byte("?")); string(path) == "/robots.txt" {
		return true, ""
	}
	if best := r.strongestMatch(url); best != nil {
		return best.allow, best.text
	}
	return true, ""
}

var root = []byte("/")

func (r *Rules) strongestMatch(url []byte) (best *rule) {
	// Every prefix of url is the last entry that sorts at or before url, or an ancestor of that entry.
	at := sort.Search(len(r.prefixes), func(i int) bool { return bytes.Compare(r.prefixes[i].text, url) > 0 }) - 1
	for ; at >= 0; at = r.prefixes[at].parent {
		p := &r.prefixes[at]
		if !bytes.HasPrefix(url, p.text) {
			continue
		}
		for i := range p.rules {
			candidate := &p.rules[i]
			if best != nil && candidate.strength <= best.strength {
				break
			}
			if candidate.matchesAfterHead(url[len(p.text):]) {
				best = candidate
			}
		}
	}
	return best
}
