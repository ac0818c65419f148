package crawler

import "logmill/internal/texthash"

// Namer names the crawlers behind requests, and remembers the agents that it has seen. It is not safe for
// concurrent use: give each worker its own.
type Namer struct {
	identifier
	slots  []slot // open addressing, at most half full
	used   int
	spent  int // bytes held by slots and by the unlisted crawlers in them
	budget int
}

// slot is a remembered agent. Its 128-bit hash stands for its text; the low bit is set, so that zero means free.
type slot struct {
	hash    texthash.Hash
	crawler *Crawler
}

const (
	slotBytes     = 24
	unlistedBytes = 288
	firstSlots    = 256
	// Past this a table only trades the pass over the agent for a trip to main memory.
	maxCacheBytes = 2 << 20
)

// NewNamer returns a Namer whose cache grows with use, to about cacheBytes at most.
func (c *Catalogue) NewNamer(cacheBytes int) *Namer {
	return &Namer{
		identifier: identifier{catalogue: c},
		slots:      make([]slot, firstSlots),
		spent:      firstSlots * slotBytes,
		budget:     min(cacheBytes, maxCacheBytes),
	}
}

// Name returns the crawler that the agent names, else the one in whose domain the client's host name lies, else nil.
// The answer depends on nothing but the arguments, and stays valid.
func (n *Namer) Name(agent, client []byte) (crawler *Crawler) {
	if len(agent) > 1 {
		hash := texthash.Of(agent)
		hash.Low |= 1
		s := n.slotFor(hash)
		crawler = s.crawler
		if s.hash.Low == 0 {
			crawler = n.identify(agent)
			n.remember(hash, crawler)
		}
	}
	// Whether there is a crawler cannot be predicted, so for addresses nothing here waits to know.
	if isAddress(client) || crawler != nil {
		return crawler
	}
	return n.catalogue.hosts.find(client)
}

// isAddress is true of nearly all addresses, and of no host name: none ends in a digit or holds a colon.
func isAddress(client []byte) bool {
	return len(client) == 0 || client[len(client)-1]-'0' <= ':'-'0' || len(client) > 4 && client[4] == ':'
}

// slotFor returns the slot that holds hash, or else the free one where it belongs.
func (n *Namer) slotFor(hash texthash.Hash) *slot {
	for i := hash.High >> 32; ; i++ {
		if s := &n.slots[i&uint64(len(n.slots)-1)]; s.hash == hash || s.hash.Low == 0 {
			return s
		}
	}
}

func (n *Namer) remember(hash texthash.Hash, crawler *Crawler) {
	tableBytes := len(n.slots) * slotBytes
	full := n.used >= len(n.slots)/2
	switch {
	case full && n.spent+tableBytes <= n.budget:
		old := n.slots
		n.slots = make([]slot, 2*len(old))
		n.spent += tableBytes
		for _, s := range old {
			if s.hash.Low != 0 {
				*n.slotFor(s.hash) = s
			}
		}
	case full || n.spent > max(n.budget, 2*firstSlots*slotBytes):
		clear(n.slots) // the busy agents are back within a few lines
		n.used, n.spent = 0, tableBytes
	}
	*n.slotFor(hash) = slot{hash, crawler}
	n.used++
	if crawler != nil && !crawler.Listed {
		n.spent += unlistedBytes
	}
}
