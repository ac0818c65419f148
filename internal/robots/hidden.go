package robots

import (
	"bytes"
	"cmp"
	"regexp"
	"sync"

	"logmill/internal/secrets"
)

// A stored URL may have stars for its query's values, and then a digest of the whole. A rule that spells out values is
// a guess at them, which the digest can confirm.

// parameter matches a name, or the end of one, and its value or the start of that.
var parameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([^?&;*/=]*=)[^&;*$]+`) })

// guess is the values that one rule spells out.
type guess struct {
	rule
	// Each pair is a parameter as it is hidden, and as the rule has it.
	pairs [][2][]byte
}

func guessesOf(rules []rule) (guesses []guess) {
	for _, r := range rules {
		g := guess{rule: r}
		for _, found := range parameter().FindAllSubmatch([]byte(r.text), -1) {
			g.pairs = append(g.pairs, [2][]byte{[]byte(string(found[1]) + "*"), found[0]})
		}
		if g.pairs != nil {
			guesses = append(guesses, g)
		}
	}
	return guesses
}

// fill returns a URL with the guess in the place of its stars, or nil if it has none of them.
func (g *guess) fill(shown []byte) (url []byte) {
	for _, pair := range g.pairs {
		if bytes.Contains(shown, pair[0]) {
			shown = bytes.ReplaceAll(shown, pair[0], pair[1])
			url = shown
		}
	}
	return url
}

// decideStored is Decide for a URL as it is stored.
func (r *Rules) decideStored(stored []byte) (_ Verdict, rule string) {
	shown := secrets.Shown(stored)
	allowed, rule := r.Decide(shown)
	doubt := false
	for i := 0; i < len(r.guesses) && len(shown) < len(stored); i++ {
		g := &r.guesses[i]
		url := g.fill(shown)
		// A rule that gives the whole URL is confirmed by the digest, or else ruled out.
		partial := !g.anchored || bytes.Contains(url, []byte("*"))
		switch {
		case url == nil:
		case bytes.Equal(secrets.Store(nil, url, false), stored) || bytes.Equal(secrets.Store(nil, url, true), stored):
			allowed, rule = r.Decide(url)
			return verdictOf(allowed), rule
		case g.allow != allowed && !doubt && partial:
			allowedIfSo, _ := r.Decide(url)
			doubt = allowedIfSo != allowed
		}
	}
	if doubt {
		return Doubtful, ""
	}
	return verdictOf(allowed), rule
}

// Verdict is what robots.txt says of a request.
type Verdict uint8

// A request is Doubtful if the answer depends on a hidden value.
const (
	Allowed Verdict = iota
	Doubtful
	Violation
)

func verdictOf(allowed bool) Verdict {
	if allowed {
		return Allowed
	}
	return Violation
}

// RuleWithValue returns a rule that spells out a parameter's value, or "" if no version has one.
func (t *Timeline) RuleWithValue() (rule string) {
	for _, file := range t.files {
		rule = cmp.Or(file.ruleWithValue, rule)
	}
	return rule
}
