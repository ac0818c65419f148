package crawler

import (
	"net/netip"
	"slices"
	"sort"
)

// addrSet is prefixes, each with the dates between which it was listed, sorted by first address.
type addrSet []addrRange

type addrRange struct {
	netip.Prefix
	listed Span
	// outer is the index of the narrowest other range that holds this one, or -1.
	outer int
}

func newAddrSet(prefixes map[netip.Prefix]Span) addrSet {
	set := make(addrSet, 0, len(prefixes))
	for prefix, span := range prefixes {
		set = append(set, addrRange{Prefix: prefix.Masked(), listed: span})
	}
	slices.SortFunc(set, func(a, b addrRange) int { return a.Compare(b.Prefix) })
	for i := range set {
		set[i].outer = set.narrowest(set[i].Addr(), i-1)
	}
	return set
}

// narrowest returns the index of the narrowest range that holds addr, or -1, given the last that starts at or before it.
func (set addrSet) narrowest(addr netip.Addr, i int) int {
	for i >= 0 && !set[i].Contains(addr) {
		i = set[i].outer
	}
	return i
}

// find reports whether the set ever held addr, and whether it did within slack seconds of at.
func (set addrSet) find(addr netip.Addr, at, slack int64) (ever, then bool) {
	after := sort.Search(len(set), func(i int) bool { return addr.Less(set[i].Addr()) })
	for i := set.narrowest(addr, after-1); i >= 0; i = set[i].outer {
		if listed := set[i].listed; listed.First-slack <= at && at <= listed.Last+slack {
			return true, true
		}
		ever = true
	}
	return ever, false
}

func (set addrSet) contains(addr netip.Addr) bool {
	ever, _ := set.find(addr, 0, 0)
	return ever
}
