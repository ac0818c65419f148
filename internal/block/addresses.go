package block

import (
	"context"
	"net/netip"
	"slices"

	"logmill/internal/client"
	"logmill/internal/crawler"
	"logmill/internal/judge"
)

// company is who else has used an address, a network or an agent.
type company struct {
	person, verified bool
	known            bool // a listed crawler, verified or not
	// unchecked is a crawler whose operator says which addresses are its own, but whose claim was not tested.
	unchecked bool
	scanner   bool // under any other name than such a crawler's
	// The requests of suspects, and of the rest.
	suspects, others int64
}

func (m *maker) note(c *company, v *visitor) {
	if c == nil {
		return
	}
	var known, checkable bool
	if v.crawler != "" {
		named := m.rules.Jobs.Catalogue.Lookup(v.crawler)
		known = named.Listed && named.Purpose != crawler.Library && named.Purpose != crawler.Scanner
		checkable = len(named.Lists)+len(named.DNSDomains) > 0 && v.verification == crawler.Unverified.String()
	}
	c.person = c.person || v.kind == judge.Person
	c.verified = c.verified || v.isVerified()
	c.known = c.known || known && v.kind == judge.Crawler
	c.unchecked = c.unchecked || checkable
	c.scanner = c.scanner || v.kind == judge.Scanner && !checkable
	if v.kind.IsSuspect() {
		c.suspects += v.requests
	} else {
		c.others += v.requests
	}
}

func subnetOf(addr netip.Addr) netip.Prefix {
	bits := 64
	if addr.Is4() {
		bits = 24
	}
	subnet, _ := addr.Prefix(bits) // fails only for a length that the address does not have
	return subnet
}

func addrOf(v *visitor) netip.Addr {
	addr, _ := client.ParseAddr([]byte(v.client))
	return addr
}

// survey is what all stored requests say of the chosen visitors' addresses, networks and agents.
type survey struct {
	addresses map[netip.Addr]*company
	// subnets has the company of each chosen address's /24 or /64, without the chosen addresses themselves.
	subnets map[netip.Prefix]*company
	agents  []*agentRule
}

func (m *maker) survey(ctx context.Context) (*survey, error) {
	s := &survey{addresses: map[netip.Addr]*company{}, subnets: map[netip.Prefix]*company{}}
	for i := range m.chosen {
		if addr := addrOf(&m.chosen[i]); addr.IsValid() {
			s.addresses[addr], s.subnets[subnetOf(addr)] = new(company), new(company)
		}
	}
	if m.Format.seesAgents() {
		s.agents = m.proposeAgentRules()
	}
	matcher := newAgentMatcher(s.agents)
	return s, m.eachVisitor(ctx, func(v *visitor) {
		addr := addrOf(v)
		if own := s.addresses[addr]; own != nil {
			m.note(own, v)
		} else if addr.IsValid() {
			m.note(s.subnets[subnetOf(addr)], v)
		}
		for _, rule := range matcher.match(v.agent) {
			if rule.crawler == "" || rule.crawler != v.crawler || v.isVerified() {
				m.note(&rule.company, v)
			}
		}
	})
}

func (m *maker) chooseRules(ctx context.Context) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	m.agentRules = slices.DeleteFunc(s.agents, func(rule *agentRule) bool { return !rule.isSafe() })
	for _, rule := range m.agentRules {
		m.Agents = append(m.Agents, rule.pattern)
	}
	slices.Sort(m.Agents)

	byAgent, guard := newAgentMatcher(m.agentRules), m.newGuard()
	members, spared := map[netip.Prefix][]netip.Addr{}, map[netip.Prefix]bool{}
	for i := range m.chosen {
		v := &m.chosen[i]
		addr, stopped := addrOf(v), len(byAgent.match(v.agent)) > 0
		why := guard.spares(v, addr, s.addresses[addr])
		switch {
		case why != "":
			spared[subnetOf(addr)] = true
			if !stopped {
				m.leftOut[why] += v.requests
			}
		case !stopped || v.kind == judge.Scanner: // it will be back with another agent
			members[subnetOf(addr)] = append(members[subnetOf(addr)], addr)
		case s.addresses[addr].others > 0:
			spared[subnetOf(addr)] = true
		}
	}
	for subnet, addresses := range members {
		slices.SortFunc(addresses, netip.Addr.Compare)
		addresses = slices.Compact(addresses)
		if len(addresses) >= joinAddresses && !spared[subnet] && s.subnets[subnet].others == 0 && !s.subnets[subnet].unchecked && guard.sparesNetwork(subnet) == "" {
			m.Networks = append(m.Networks, subnet)
			continue
		}
		for _, addr := range addresses {
			m.Networks = append(m.Networks, netip.PrefixFrom(addr, addr.BitLen()))
		}
	}
	slices.SortFunc(m.Networks, netip.Prefix.Compare)
	return nil
}
