package crawler

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

//go:embed catalogue.txt
var builtinCatalogue string

// Catalogue is the known crawlers and the rules that recognise them. It is safe for concurrent use.
type Catalogue struct {
	crawlers []*Crawler
	lists    []*RangeList
	byName   map[string]*entry // in lower case
	hosts    hostIndex
	matcher  *matcher
	version  string
	people   []string
	judging  []Line
}

// Load returns the built-in catalogue extended by the text of a user's file, nil for none. The user's entries
// replace those of the same name, and win the tokens and hosts that they share with others.
func Load(extra []byte) (*Catalogue, error) {
	if len(extra) == 0 {
		return builtin()
	}
	return load(extra)
}

var builtin = sync.OnceValues(func() (*Catalogue, error) { return load(nil) })

// Preload starts, on another core, the work that Load(nil) would wait for.
func Preload() {
	go builtin() //nolint:errcheck // Load returns the error
}

func load(extra []byte) (*Catalogue, error) {
	all := newEntries()
	if err := all.parse(builtinCatalogue); err != nil {
		return nil, fmt.Errorf("built-in catalogue: %w", err)
	}
	if err := all.parseUserFile(extra); err != nil {
		return nil, err
	}
	c := &Catalogue{byName: all.byName, hosts: hostIndex{}, people: all.people, judging: all.judging}
	if err := all.link(); err != nil {
		return nil, err
	}
	c.lists, c.crawlers = all.lists, make([]*Crawler, 0, len(all.crawlers))
	patterns := append(make([]pattern, 1, len(rules().patterns)+len(all.crawlers)*5/4), rules().patterns...)
	for _, token := range all.people {
		patterns = append(patterns, newPattern(token, markAlwaysPerson, nil))
	}
	for _, entry := range all.crawlers {
		if entry.replaced {
			continue
		}
		c.crawlers = append(c.crawlers, &entry.Crawler)
		c.hosts.add(&entry.Crawler)
		for _, token := range entry.AgentTokens {
			patterns = append(patterns, newPattern(token, markListed, &entry.Crawler))
		}
	}
	var err error
	c.matcher, err = newMatcher(patterns)
	if err != nil {
		return nil, err
	}
	c.version = shortHash(xxh3.HashSeed(extra, xxh3.HashString(builtinCatalogue)^xxh3.HashString(builtinRules)))
	return c, nil
}

func shortHash(hash uint64) string { return fmt.Sprintf("%012x", hash>>16) }

// Lookup returns the crawler of that name, in any letter case. A name that is not listed gives purpose Other.
func (c *Catalogue) Lookup(name string) *Crawler {
	if entry := c.byName[strings.ToLower(name)]; entry != nil {
		return &entry.Crawler
	}
	return unlisted(name)
}

// Version is a short hash of the catalogue's content.
func (c *Catalogue) Version() string { return c.version }

// Crawlers returns the listed crawlers, sorted by name.
func (c *Catalogue) Crawlers() []*Crawler {
	return slices.SortedFunc(slices.Values(c.crawlers), func(a, b *Crawler) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
}

// PublishedLists returns the named address lists, or without names all those that can be downloaded.
func (c *Catalogue) PublishedLists(names []string) ([]*RangeList, error) {
	var lists []*RangeList
	var known []string
	for _, list := range c.lists {
		if list.URL == "" {
			continue
		}
		known = append(known, list.Name)
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, list.Name) }) {
			lists = append(lists, list)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, strings.ToLower(name)) {
			return nil, fmt.Errorf("there is no list %q to download: choose from %s", name, strings.Join(known, ", "))
		}
	}
	return lists, nil
}
