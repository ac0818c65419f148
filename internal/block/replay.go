package block

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"logmill/internal/judge"
)

// Replay is what the rules would have done to all the requests that the folder keeps, of every site and day.
type Replay struct {
	Stored          int64
	Requests, Bytes int64 // those that the rules would have stopped
	// People and Unknown are the stopped requests of those kinds.
	People, Unknown int64
}

func (m *maker) replay(ctx context.Context) error {
	networks, byAgent := map[netip.Prefix]bool{}, newAgentMatcher(m.agentRules)
	for _, network := range m.Networks {
		networks[network] = true
	}
	stops := func(v *visitor) bool {
		if m.Format == Robots {
			return v.kind == judge.Crawler && slices.ContainsFunc(m.rules.Jobs.Catalogue.Lookup(v.crawler).RobotsTokens,
				func(token string) bool { return slices.Contains(m.Tokens, token) })
		}
		addr := addrOf(v)
		return networks[netip.PrefixFrom(addr, addr.BitLen())] || networks[subnetOf(addr)] || len(byAgent.match(v.agent)) > 0
	}
	r := &m.Replay
	return m.eachVisitor(ctx, func(v *visitor) {
		r.Stored += v.requests
		if !stops(v) {
			return
		}
		r.Requests, r.Bytes = r.Requests+v.requests, r.Bytes+v.bytes
		switch v.kind {
		case judge.Person:
			r.People += v.requests
		case judge.Unknown:
			r.Unknown += v.requests
		}
	})
}

// IsEmpty reports whether there is no rule.
func (p *Plan) IsEmpty() bool { return len(p.Networks)+len(p.Agents)+len(p.Tokens) == 0 }

// Summary returns sentences on the rules, their replay, and who was left out. They hold no text from a log.
func (p *Plan) Summary() []string {
	sentences := []string{"There is nobody to block."}
	if r := p.Replay; !p.IsEmpty() {
		effect := "They would have stopped"
		if p.Format == Robots {
			effect = "If obeyed, they would have stopped"
		}
		sentences = []string{"The rules name " + p.describeRules() + ".",
			fmt.Sprintf("%s %s of %s stored requests (%.1f%%) and %s bytes. Of those requests, %s were people's and %s of unknown kind.", effect,
				humanize.Comma(r.Requests), humanize.Comma(r.Stored), 100*float64(r.Requests)/float64(max(r.Stored, 1)),
				humanize.Comma(r.Bytes), humanize.Comma(r.People), humanize.Comma(r.Unknown))}
	} else if len(p.leftOut) > 0 {
		sentences = []string{"No rule is safe, so none would have stopped any request."}
	}
	largestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(p.leftOut[b], p.leftOut[a]), cmp.Compare(a, b)) }
	for _, why := range slices.SortedFunc(maps.Keys(p.leftOut), largestFirst) {
		sentences = append(sentences, fmt.Sprintf("Left out: %s from %s.", english.Plural(int(p.leftOut[why]), "request", ""), why))
	}
	if p.unseen > 0 {
		sentences = append(sentences, fmt.Sprintf("Left out: %s beyond the busiest %s.", english.Plural(p.unseen, "visitor", ""), humanize.Comma(maxVisitors)))
	}
	return sentences
}

func (p *Plan) describeRules() string {
	var single int
	for _, network := range p.Networks {
		if network.IsSingleIP() {
			single++
		}
	}
	var parts []string
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, english.Plural(n, noun, ""))
		}
	}
	add(single, "address")
	add(len(p.Networks)-single, "network")
	add(len(p.Agents), "agent")
	add(len(p.Tokens), "crawler")
	return strings.Join(parts, ", ")
}
