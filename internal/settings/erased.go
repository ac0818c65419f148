package settings

import (
	"bytes"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"logmill/accesslog"
	"logmill/internal/client"
)

// Erased stands for the clients that were erased from weeks whose requests are not kept. No request is left there to be
// known again, so all their lines up to the last such request stay out.
type Erased struct {
	// Until gives that request's Unix time by the hash of a name or a network. An address is a network of full length.
	Until map[uint64]int64 `json:"until,omitempty"`
	// Bits are the lengths that the networks have.
	Bits []int `json:"bits,omitempty"`
}

// Add takes on clients and networks.
func (e *Erased) Add(clients []string, networks []netip.Prefix, until int64) {
	if e.Until == nil {
		e.Until = map[uint64]int64{}
	}
	for _, name := range clients {
		if addr, ok := client.ParseAddr([]byte(name)); ok {
			networks = append(slices.Clip(networks), netip.PrefixFrom(addr, addr.BitLen()))
		} else {
			e.Until[hashName([]byte(name))] = until
		}
	}
	for _, network := range networks {
		e.Until[hashNetwork(network)] = until
		if !slices.Contains(e.Bits, network.Bits()) {
			e.Bits = append(e.Bits, network.Bits())
		}
	}
}

// ErasedTest returns a test of whether a request is an erased client's, for one goroutine, and the time after which none is.
func (s *Settings) ErasedTest() (isErased func(*accesslog.Request) bool, latest int64) {
	latest = math.MinInt64
	for _, until := range s.Erased.Until {
		latest = max(latest, until)
	}
	resolver, _ := client.NewResolver(s.TrustedProxies) // Apply has checked them
	return func(r *accesslog.Request) bool {
		holds := func(name []byte) bool {
			return s.Erased.holds(name, r.Time) || s.Anonymize && s.Erased.holds(client.Mask(nil, name), r.Time)
		}
		return holds(resolver.Resolve(r.Client, r.Forwarded)) || slices.ContainsFunc(Forwarded(r.Forwarded), holds)
	}, latest
}

// Forwarded returns the clients that a forwarded field names, believed or not. A CDN's or a private address is
// none, since it stands in everybody's.
func Forwarded(field []byte) [][]byte {
	return slices.DeleteFunc(Mentioned(field), func(hop []byte) bool {
		addr, ok := client.ParseAddr(hop)
		return ok && client.IsProxy(addr)
	})
}

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.:-]+`) })

// Mentioned returns what in a text could be a client, in its one spelling.
func Mentioned(text []byte) [][]byte {
	words := word().FindAll(text, -1)
	for i := range words {
		words[i], _ = new(client.Facts).Facts(words[i], nil)
	}
	return words
}

func (e *Erased) holds(name []byte, at int64) bool {
	has := func(hash uint64) bool {
		until, ok := e.Until[hash]
		return ok && at <= until
	}
	addr, ok := client.ParseAddr(name)
	if !ok {
		return has(hashName(name))
	}
	return slices.ContainsFunc(e.Bits, func(bits int) bool {
		network, err := addr.Prefix(bits)
		return err == nil && has(hashNetwork(network))
	})
}

func hashName(name []byte) uint64 { return xxh3.Hash(bytes.ToLower(name)) }

func hashNetwork(network netip.Prefix) uint64 { return xxh3.HashString(network.String()) }
