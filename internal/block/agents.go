package block

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"logmill/internal/judge"
)

// agentRule stops one whole agent, or all that hold a crawler's name.
type agentRule struct {
	pattern string
	agent   string // in lower case, for a whole agent
	crawler string // if it is meant for a crawler
	company        // whom it would stop, besides that crawler

	requests int64
	clients  map[string]bool
}

// isSafe reports whether a rule would stop no person and no other crawler. A fleet's rule may stop some requests of
// unknown kind, since that is what the fleet's own are judged on a quiet day.
func (r *agentRule) isSafe() bool {
	return !r.person && !r.verified && !r.known && (r.crawler != "" || r.others <= r.suspects)
}

// proposeAgentRules returns rules for the crawlers that the filter names, and for the agents that give a robot away.
func (m *maker) proposeAgentRules() []*agentRule {
	f := &m.filter
	byName := len(f.Crawlers)+len(f.Purposes) > 0 && len(f.Clients)+len(f.Networks)+len(f.Verifications) == 0 &&
		(len(f.Kinds) == 0 || slices.Contains(f.Kinds, judge.Crawler.String()))
	proposed, names := map[string]*agentRule{}, map[string]*regexp.Regexp{}
	for i := range m.chosen {
		v := &m.chosen[i]
		if len(v.agent) > maxAgentBytes || strings.ContainsFunc(v.agent, func(r rune) bool { return r < ' ' || r > '~' }) {
			continue // the log may not spell it as it was sent
		}
		rule := agentRule{pattern: "^" + literal(v.agent) + "$", agent: strings.ToLower(v.agent)}
		personal := m.judge.MayBePersons([]byte(v.agent))
		if byName && v.crawler != "" {
			if names[v.crawler] == nil {
				names[v.crawler] = m.nameOf(v.crawler)
			}
			rule.crawler = v.crawler
			if names[v.crawler].MatchString(v.agent) {
				rule.pattern, rule.agent = strings.TrimPrefix(names[v.crawler].String(), anyCase), ""
			} else if m.rules.Jobs.Catalogue.Lookup(v.crawler).Listed && personal {
				continue // it is named by its host
			}
		} else if !v.kind.IsSuspect() || v.crawler != "" || personal {
			continue
		}
		key := strings.ToLower(rule.pattern)
		if proposed[key] == nil {
			rule.clients, proposed[key] = map[string]bool{}, &rule
		}
		proposed[key].clients[v.client] = true
		proposed[key].requests += v.requests
	}
	maps.DeleteFunc(proposed, func(_ string, r *agentRule) bool { return r.crawler == "" && len(r.clients) < fleetAddresses })
	busiestFirst := slices.SortedFunc(maps.Values(proposed), func(a, b *agentRule) int {
		return cmp.Or(cmp.Compare(b.requests, a.requests), cmp.Compare(a.pattern, b.pattern))
	})
	return busiestFirst[:min(len(busiestFirst), maxAgentRules)]
}

const anyCase = "(?i)"

// nameOf matches a crawler's tokens as the catalogue does. It matches nothing if the crawler has none.
func (m *maker) nameOf(crawler string) *regexp.Regexp {
	patterns := []string{}
	for _, token := range m.rules.Jobs.Catalogue.Lookup(crawler).AgentTokens {
		text := strings.Trim(token, "^*$")
		patterns = append(patterns, edge(token[0], text[0], '^')+literal(text)+edge(token[len(token)-1], text[len(text)-1], '$'))
	}
	if len(patterns) == 0 {
		return regexp.MustCompile(`\b\B`)
	}
	return regexp.MustCompile(anyCase + strings.Join(patterns, "|"))
}

// edge returns what a token's mark at one end asks of the text beside its first or last letter.
func edge(mark, letter, anchor byte) string {
	switch {
	case mark == anchor:
		return string(anchor)
	case mark != '*' && isAlphanumeric(letter):
		return `\b`
	}
	return ""
}

func isAlphanumeric(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

// literal returns a pattern for a text, in which no server's configuration sees any syntax.
func literal(text string) string {
	var pattern strings.Builder
	for _, c := range []byte(text) {
		switch {
		case isAlphanumeric(c) || strings.IndexByte(" /,:_-", c) >= 0:
			pattern.WriteByte(c)
		case strings.IndexByte(".()+", c) >= 0:
			pattern.WriteString(`\` + string(c))
		default:
			fmt.Fprintf(&pattern, `\x%02x`, c)
		}
	}
	return pattern.String()
}

// agentMatcher finds the rules that stop an agent.
type agentMatcher struct {
	whole    map[string]*agentRule
	names    []*agentRule
	patterns []*regexp.Regexp // one for each of names
	known    map[string][]*agentRule
}

func newAgentMatcher(rules []*agentRule) *agentMatcher {
	m := &agentMatcher{whole: map[string]*agentRule{}, known: map[string][]*agentRule{}}
	for _, rule := range rules {
		if rule.agent != "" {
			m.whole[rule.agent] = rule
		} else {
			m.names, m.patterns = append(m.names, rule), append(m.patterns, regexp.MustCompile(anyCase+rule.pattern))
		}
	}
	return m
}

func (m *agentMatcher) match(agent string) []*agentRule {
	rules, known := m.known[agent]
	if known || len(m.whole)+len(m.names) == 0 {
		return rules
	}
	if rule := m.whole[strings.ToLower(agent)]; rule != nil {
		rules = append(rules, rule)
	}
	for i, pattern := range m.patterns {
		if pattern.MatchString(agent) {
			rules = append(rules, m.names[i])
		}
	}
	const remembered = 1 << 14
	if len(m.known) == remembered {
		clear(m.known)
	}
	if len(agent) <= maxAgentBytes {
		m.known[strings.Clone(agent)] = rules
	}
	return rules
}
