package crawler

import (
	"net/netip"
	"slices"
	"strings"
	"sync"

	"logmill/internal/client"
)

// Verification says whether a request came from the crawler that it claims to be.
type Verification uint8

// The verdicts.
const (
	Unverified Verification = iota // no evidence either way
	Verified
	Spoofed
)

func (v Verification) String() string {
	switch v {
	case Verified:
		return "verified"
	case Spoofed:
		return "spoofed"
	}
	return "unverified"
}

// CDNListPrefix starts the name of a list of proxies' addresses, which are never evidence.
const CDNListPrefix = "cdn-"

const secondsPerDay = 24 * 60 * 60

// Verifier checks crawlers' claims. It is safe for concurrent use.
type Verifier struct {
	lists   map[string]*datedSet
	proxies addrSet
	dns     *DNS

	byCrawler sync.Map // of *crawlerLists
}

type datedSet struct {
	addrSet
	dates []int64
}

// NewVerifier returns a Verifier that uses the ranges, if not nil, and DNS, if not nil.
func NewVerifier(r *Ranges, dns *DNS) *Verifier {
	v := &Verifier{lists: map[string]*datedSet{}, dns: dns}
	if r == nil && dns == nil {
		return v
	}
	proxies := map[netip.Prefix]Span{}
	for _, prefix := range client.ProxyNetworks() {
		proxies[prefix] = Span{}
	}
	if r != nil {
		for name, history := range r.Lists {
			if !strings.HasPrefix(name, CDNListPrefix) {
				v.lists[name] = &datedSet{newAddrSet(history.Prefixes), history.Dates}
				continue
			}
			for prefix := range history.Prefixes {
				proxies[prefix] = Span{}
			}
		}
	}
	v.proxies = newAddrSet(proxies)
	return v
}

// Verify judges a request by the resolved client in the name of c, on a calendar day counted from 1970.
func (v *Verifier) Verify(c *Crawler, clientText []byte, day int32) Verification {
	if c == nil || v.proxies == nil {
		return Unverified
	}
	useDNS := v.dns != nil && len(c.DNSDomains) > 0
	if !useDNS && len(c.Lists) == 0 {
		return Unverified
	}
	lists, at := v.listsOf(c), int64(day)*secondsPerDay
	someCurrent, mayAccuse := lists.currentAt(at)
	if !useDNS && !someCurrent {
		return Unverified
	}
	addr, ok := client.ParseAddr(clientText)
	if !ok || client.LooksMasked(addr) {
		return Unverified
	}
	everListed, listedThen := lists.find(addr, at)
	if listedThen {
		return Verified
	}
	if !addr.IsGlobalUnicast() || v.proxies.contains(addr) {
		return Unverified
	}
	accused := mayAccuse
	if useDNS {
		switch v.dns.verify(addr, c, day) {
		case Verified:
			return Verified // a list can lag behind its operator's DNS
		case Spoofed:
			accused = true
		}
	}
	if !accused || everListed || slices.ContainsFunc(lists.siblings, func(set *datedSet) bool { return set.contains(addr) }) {
		return Unverified
	}
	return Spoofed
}

// crawlerLists is the saved copies that bear on one crawler.
type crawlerLists struct {
	own      []savedList
	siblings []*datedSet // the operator's other lists: an address there is no impostor's, and proves nothing
}

type savedList struct {
	sets  []*datedSet // one for each name that its copies were saved under; none when it was never fetched
	slack int64       // in seconds
}

// listsOf gathers a crawler's lists on first use.
func (v *Verifier) listsOf(c *Crawler) *crawlerLists {
	if lists, ok := v.byCrawler.Load(c); ok {
		return lists.(*crawlerLists)
	}
	lists := new(crawlerLists)
	for _, list := range c.Lists {
		lists.own = append(lists.own, savedList{v.setsOf(list), int64(list.Days) * secondsPerDay})
	}
	for _, list := range c.siblingLists {
		lists.siblings = append(lists.siblings, v.setsOf(list)...)
	}
	v.byCrawler.Store(c, lists)
	return lists
}

func (v *Verifier) setsOf(list *RangeList) []*datedSet {
	var sets []*datedSet
	for _, file := range list.Files {
		if set := v.lists[file]; set != nil {
			sets = append(sets, set)
		}
	}
	return sets
}

// currentAt reports whether some list of the crawler's has a copy from about that time, and whether all have one
// from then or soon after. An earlier copy cannot know of new addresses.
func (l *crawlerLists) currentAt(at int64) (some, allSince bool) {
	allSince = len(l.own) > 0
	for _, list := range l.own {
		since := false
		for _, set := range list.sets {
			i, _ := slices.BinarySearch(set.dates, at)
			since = since || i < len(set.dates) && set.dates[i] <= at+list.slack
			some = some || since || i > 0 && set.dates[i-1] >= at-list.slack
		}
		allSince = allSince && since
	}
	return some, allSince
}

// find reports whether any copy of the crawler's lists holds addr, and whether one from about that time does.
func (l *crawlerLists) find(addr netip.Addr, at int64) (ever, then bool) {
	for _, list := range l.own {
		for _, set := range list.sets {
			inSet, inTime := set.find(addr, at, list.slack)
			if inTime {
				return true, true
			}
			ever = ever || inSet
		}
	}
	return ever, false
}
