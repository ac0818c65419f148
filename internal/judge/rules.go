package judge

import (
	_ "embed"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"logmill/internal/client"
	"logmill/internal/crawler"
)

//go:embed rules.txt
var builtinRules string

// revision goes up when a change to this package's code can move a verdict.
const revision = 2

// Rules are the words and thresholds in force. They are safe for concurrent use.
type Rules struct {
	version string
	limits
	paths  pathRules
	agents agentRules

	trustedNames    []string
	trustedNetworks []netip.Prefix
}

// limits are the numbers of rules.txt, which explains them.
type limits struct {
	oldMonths, probePercent, probes, guesses, missingScripts, missingPages, assetsPercent int64
	unlinkedPages, unlinkedPagesAnywhere, tricklePages, trickleHours                      int64
	fastPages, fastPerMinute, restlessHours, strayReferrers, strayHours, quietSite        int64
	steadyPages, steadyPerMinute, floodPages, fleetUnlinked, fleetPages, witnesses        int64
	fleetAddresses, fleetAgents, fleetFactor, fleetGuided                                 int64
}

func (l *limits) byName() map[string]*int64 {
	return map[string]*int64{
		"old-months": &l.oldMonths, "probe-percent": &l.probePercent, "probes": &l.probes, "guesses": &l.guesses,
		"missing-scripts": &l.missingScripts, "missing-pages": &l.missingPages, "assets-percent": &l.assetsPercent,
		"unlinked-pages": &l.unlinkedPages, "unlinked-pages-anywhere": &l.unlinkedPagesAnywhere,
		"trickle-pages": &l.tricklePages, "trickle-hours": &l.trickleHours,
		"fast-pages": &l.fastPages, "fast-per-minute": &l.fastPerMinute, "restless-hours": &l.restlessHours,
		"fleet-addresses": &l.fleetAddresses, "fleet-agents": &l.fleetAgents, "fleet-factor": &l.fleetFactor,
		"quiet-site": &l.quietSite, "steady-pages": &l.steadyPages, "steady-per-minute": &l.steadyPerMinute,
		"flood-pages": &l.floodPages, "fleet-unlinked": &l.fleetUnlinked, "fleet-pages": &l.fleetPages, "witnesses": &l.witnesses,
		"fleet-guided": &l.fleetGuided, "stray-referrers": &l.strayReferrers, "stray-hours": &l.strayHours,
	}
}

// Load returns the built-in rules as the catalogue's "@judge" lines change them. It passes over a line that [Check]
// refuses.
func Load(catalogue *crawler.Catalogue) *Rules {
	rules, _ := load(catalogue)
	return rules
}

// Check returns what is wrong with the first bad "@judge" line of a catalogue.
func Check(catalogue *crawler.Catalogue) error {
	_, err := load(catalogue)
	return err
}

// Builtin returns the text of the built-in rules.
func Builtin() string { return builtinRules }

// Version is a short hash that changes when a rule or threshold does.
func (r *Rules) Version() string { return r.version }

// values are each rule's words, in lower case.
type values map[string][]string

func load(catalogue *crawler.Catalogue) (rules *Rules, firstErr error) {
	all := values{}
	for line := range strings.Lines(strings.ReplaceAll(builtinRules, "\n ", " ")) {
		if name, words, ok := strings.Cut(line, "="); ok && line[0] != '#' {
			all[strings.TrimSpace(name)] = splitWords(words)
		}
	}
	for _, line := range catalogue.JudgeLines() {
		err := all.change(line.Text)
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("line %d: %w", line.Number, err)
		}
	}
	rules = &Rules{paths: newPathRules(all), agents: newAgentRules(all, catalogue)}
	for name, limit := range rules.byName() {
		*limit, _ = strconv.ParseInt(all[name][0], 10, 64) // change has checked it
	}
	for _, word := range all["trusted-clients"] {
		if network, ok := client.ParsePrefix(word); ok {
			rules.trustedNetworks = append(rules.trustedNetworks, network)
		} else {
			rules.trustedNames = append(rules.trustedNames, word)
		}
	}
	rules.version = fmt.Sprintf("%012x", xxh3.HashString(fmt.Sprint(revision, all, catalogue.People()))>>16)
	return rules, firstErr
}

func splitWords(text string) (words []string) {
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		word = strings.Trim(word, " \t\r\n\"")
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

// change applies "NAME = WORDS", "NAME += WORDS" or "NAME -= WORDS".
func (v values) change(line string) error {
	left, right, ok := strings.Cut(line, "=")
	left, words := strings.ToLower(strings.TrimSpace(left)), splitWords(right)
	name := strings.TrimRight(left, "+- \t")
	old, known := v[name]
	switch {
	case !ok:
		return fmt.Errorf(`expected "@judge NAME = VALUE", with =, += or -=, in %q`, line)
	case !known:
		return fmt.Errorf("there is no rule %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(v)), ", "))
	case strings.HasSuffix(left, "+"):
		words = slices.Concat(old, words)
	case strings.HasSuffix(left, "-"):
		words = slices.DeleteFunc(slices.Clone(old), func(word string) bool { return slices.Contains(words, word) })
	}
	err := checkWords(name, words)
	if err == nil {
		v[name] = words
	}
	return err
}

const maxWords = 1000

func checkWords(name string, words []string) error {
	switch {
	case len(words) > maxWords:
		return fmt.Errorf("%s may have at most %d values", name, maxWords)
	case new(limits).byName()[name] != nil:
		if n, err := strconv.Atoi(strings.Join(words, ",")); err != nil || n < 1 || n > 1_000_000 {
			return fmt.Errorf("%s must be one number from 1 to 1000000", name)
		}
	case slices.Contains(browserNames[:], name):
		_, err := parseReleases(words)
		return err
	case name == "trusted-clients":
		for _, word := range words {
			if _, ok := client.ParsePrefix(word); !ok && (strings.ContainsAny(word, "/: *") || word[len(word)-1]-'0' <= 9) {
				return fmt.Errorf("%q is not an address, a network or a host name", word)
			}
		}
	}
	return nil
}

func (r *Rules) trusts(name string, addr netip.Addr) bool {
	return slices.ContainsFunc(r.trustedNetworks, func(network netip.Prefix) bool { return network.Contains(addr) }) ||
		slices.ContainsFunc(r.trustedNames, func(trusted string) bool { return strings.EqualFold(trusted, name) })
}
