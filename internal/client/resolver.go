package client

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// Resolver finds the client of a request. It is not safe for concurrent use: give each worker its own.
type Resolver struct {
	trusted *networks // nil under "none"
	facts   Facts

	maskedPeer, maskedChain []byte
}

var usualProxies = sync.OnceValue(func() *networks {
	usual := new(networks)
	usual.add("proxy", mustPrefixes(privateNetworks+namedNetworks("cdn"))...)
	return usual
})

// NewResolver returns a Resolver that believes the forwarded addresses reported by the given proxies: addresses,
// CIDR ranges, "private", "cdn", a CDN's name or "none", alone or separated by commas. An empty list means
// "private,cdn".
func NewResolver(trusted []string) (*Resolver, error) {
	items := strings.Fields(strings.ReplaceAll(strings.ToLower(strings.Join(trusted, " ")), ",", " "))
	if len(items) == 0 {
		return &Resolver{trusted: usualProxies()}, nil
	}
	if slices.Contains(items, "none") {
		if len(items) > 1 {
			return nil, fmt.Errorf("trusted proxy %q cannot be combined with others", "none")
		}
		return &Resolver{}, nil
	}
	r := &Resolver{trusted: new(networks)}
	for _, item := range items {
		if prefix, ok := ParsePrefix(item); ok {
			r.trusted.add(item, prefix)
		} else if list := namedNetworks(item); list != "" {
			r.trusted.add(item, mustPrefixes(list)...)
		} else {
			return nil, fmt.Errorf("trusted proxy %q is not an address, a range such as 10.0.0.0/8, private, cdn, cloudflare or none", item)
		}
	}
	return r, nil
}

// Resolve returns the normalised client, given the logged peer and its X-Forwarded-For or Forwarded header, if any.
// The result is valid until the next call, and no longer than the arguments are.
func (r *Resolver) Resolve(peer, forwarded []byte) []byte {
	if len(forwarded) < 2 && isPlain(peer) {
		return peer
	}
	peer, forwarded = r.facts.Facts(peer, forwarded)
	if addr, hop, _, _ := r.walk(peer, forwarded); addr.IsValid() {
		return r.facts.spell(addr, hop)
	}
	return peer
}

// walk goes from the server outwards, and stops at the first hop that it has no reason to believe. It returns that
// hop, which is invalid if the client is the peer, and the parts of forwarded to its left and right.
func (r *Resolver) walk(peer, forwarded []byte) (addr netip.Addr, hop, beyond, proxies []byte) {
	beyond = forwarded
	if len(forwarded) == 0 || !r.trustsPeer(peer) {
		return addr, nil, beyond, nil
	}
	for rest := forwarded; len(rest) > 0 && (!addr.IsValid() || r.trusts(addr)); {
		passed := forwarded[len(rest):]
		var item []byte
		rest, item = cutLastHop(rest)
		if len(item) == 0 {
			continue
		}
		item = forwardedFor(item)
		next, ok := parseEndpoint(item)
		if !ok {
			break // whatever lies beyond an unreadable hop may be forged
		}
		addr, hop, beyond, proxies = next, item, rest, passed
	}
	return addr, hop, beyond, proxies
}

// MaskChain returns the Facts of a request with every hop masked, but for the trusted proxies between the server and
// the client. Resolve finds in them the Mask of the client. They are valid until the next call.
func (r *Resolver) MaskChain(peer, forwarded []byte) (_, _ []byte) {
	peer, forwarded = r.facts.Facts(peer, forwarded)
	addr, client, beyond, proxies := r.walk(peer, forwarded)
	if !addr.IsValid() {
		client = peer
	}
	r.maskedPeer = Mask(r.maskedPeer[:0], client)
	chain := appendHops(r.maskedChain[:0], beyond, true)
	if len(chain) > 0 && r.trustsPeer(r.maskedPeer) && !bytes.HasSuffix(chain, []byte(unreadableHop+", ")) {
		chain = append(chain, unreadableHop+", "...) // the walk must not go on past the client
	}
	if addr.IsValid() {
		chain = appendHops(append(append(chain, r.maskedPeer...), ", "...), proxies, false)
	} else {
		peer = r.maskedPeer
	}
	r.maskedChain = chain
	return peer, bytes.TrimSuffix(chain, []byte(", "))
}

const unreadableHop = "unknown"

// appendHops appends the address of each hop, and nothing else that it holds, with a comma after each.
func appendHops(dst, hops []byte, mask bool) []byte {
	for hop := range bytes.SplitSeq(hops, []byte(",")) {
		hop = trimPadding(hop)
		if len(hop) == 0 {
			continue
		}
		switch addr, ok := parseEndpoint(forwardedFor(hop)); {
		case !ok:
			dst = append(dst, unreadableHop...)
		case mask:
			dst = maskAddr(addr).AppendTo(dst)
		default:
			dst = addr.AppendTo(dst)
		}
		dst = append(dst, ", "...)
	}
	return dst
}

func (r *Resolver) trustsPeer(peer []byte) bool {
	if r.trusted == nil {
		return false
	}
	if addr, ok := ParseAddr(peer); ok {
		return r.trusts(addr)
	}
	return isLocalPeer(peer)
}

func (r *Resolver) trusts(addr netip.Addr) bool { return r.trusted.find(addr) != "" }

// isLocalPeer reports whether the peer is the server's own machine, or was not logged.
func isLocalPeer(peer []byte) bool {
	switch string(peer) {
	case "", "-", "localhost", "unix:", "unix", "@":
		return true
	}
	return false
}

// cutLastHop splits a comma-separated list before its last item. IIS writes a space as a plus sign.
func cutLastHop(hops []byte) (before, last []byte) {
	comma := bytes.LastIndexByte(hops, ',')
	return hops[:max(comma, 0)], trimPadding(hops[comma+1:])
}

func trimPadding(text []byte) []byte {
	isPadding := func(c byte) bool { return c == ' ' || c == '+' || c == '"' || c == '\\' || c == '\t' }
	for len(text) > 0 && isPadding(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isPadding(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// forwardedFor returns the address in a hop, which RFC 7239 writes as proto=https;for="[2001:db8::1]:4711".
func forwardedFor(hop []byte) []byte {
	if bytes.IndexByte(hop, '=') < 0 {
		return hop
	}
	for pair := range bytes.SplitSeq(hop, []byte(";")) {
		if key, value, _ := bytes.Cut(trimPadding(pair), []byte("=")); bytes.EqualFold(key, []byte("for")) {
			return trimPadding(value)
		}
	}
	return nil
}
