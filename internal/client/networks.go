package client

import (
	"net/netip"
	"strings"
	"sync"
)

// privateNetworks are the addresses that no request from the internet can come from.
const privateNetworks = `10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 169.254.0.0/16 100.64.0.0/10
	::1/128 fc00::/7 fe80::/10`

// cdn is a content delivery network, and the addresses from which it calls its customers' servers.
type cdn struct {
	key, name string
	// own are ranges that the CDN alone sends from, and where it adds the client last to X-Forwarded-For.
	own string
	// shared are the rest. A request from there may be a proxy's, but what it forwards is not believed.
	shared string
}

var cdns = []cdn{
	{key: "cloudflare", name: "Cloudflare", own: `173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18 108.162.192.0/18
		190.93.240.0/20 188.114.96.0/20 197.234.240.0/22 198.41.128.0/17 162.158.0.0/15 104.16.0.0/13 104.24.0.0/14
		172.64.0.0/13 131.0.72.0/22 2400:cb00::/32 2606:4700::/32 2803:f800::/32 2405:b500::/32 2405:8100::/32
		2a06:98c0::/29 2c0f:f248::/32`},
	{key: "fastly", name: "Fastly", own: `23.235.32.0/20 43.249.72.0/22 103.244.50.0/24 103.245.222.0/23 103.245.224.0/24 104.156.80.0/20
		140.248.64.0/18 140.248.128.0/17 146.75.0.0/17 151.101.0.0/16 157.52.64.0/18 167.82.0.0/17 167.82.128.0/20
		167.82.160.0/20 167.82.224.0/20 172.111.64.0/18 185.31.16.0/22 199.27.72.0/21 199.232.0.0/16 2a04:4e40::/32
		2a04:4e42::/32`},
	{key: "akamai", name: "Akamai", own: `2.16.0.0/13 23.0.0.0/12 23.32.0.0/11 23.64.0.0/14 23.72.0.0/13 23.192.0.0/11 69.192.0.0/16 72.246.0.0/15
		88.221.0.0/16 92.122.0.0/15 95.100.0.0/15 96.6.0.0/15 96.16.0.0/15 118.214.0.0/16 173.222.0.0/15
		184.24.0.0/13 184.50.0.0/15 184.84.0.0/14 2a02:26f0::/32 2600:1400::/24 2405:9600::/32`,
		shared: `104.64.0.0/10 2a02:26f0::/29`},
	{key: "cloudfront", name: "CloudFront", own: `3.160.0.0/14 3.166.0.0/15 3.168.0.0/14 3.172.0.0/17 13.32.0.0/15 13.35.0.0/16 13.224.0.0/14 13.249.0.0/16
		15.158.0.0/16 18.64.0.0/14 18.68.0.0/16 18.154.0.0/15 18.160.0.0/15 18.164.0.0/15 18.172.0.0/15 18.238.0.0/15
		18.244.0.0/15 52.46.0.0/18 52.84.0.0/15 52.222.128.0/17 54.182.0.0/16 54.192.0.0/16 54.230.0.0/16 54.239.128.0/18
		54.239.192.0/19 54.240.128.0/18 64.252.64.0/18 64.252.128.0/18 65.8.0.0/15 70.132.0.0/18 99.84.0.0/16 99.86.0.0/16
		108.138.0.0/15 108.156.0.0/14 130.176.0.0/16 143.204.0.0/16 204.246.164.0/22 204.246.168.0/21 205.251.200.0/21
		205.251.208.0/20 216.137.32.0/19 2600:9000::/28`},
	{key: "front-door", name: "Azure Front Door", own: `147.243.0.0/16 2a01:111:2050::/44`},
	{key: "imperva", name: "Imperva", own: `45.60.0.0/16 45.64.64.0/22 45.223.0.0/16 103.28.248.0/22 107.154.0.0/16 131.125.128.0/17 149.126.72.0/21
		185.11.124.0/22 192.230.64.0/18 198.143.32.0/19 199.83.128.0/21 2a02:e980::/29`},
	{key: "sucuri", name: "Sucuri", own: `66.248.200.0/22 185.93.228.0/22 192.88.134.0/23 208.109.0.0/22 2a02:fe80::/29`},
	// Google adds the balancer's own address after the client's.
	{key: "google-lb", name: "Google Cloud Load Balancing", shared: `35.191.0.0/16 130.211.0.0/22`},
	// Bunny rents most of its IPv4 servers among other people's. Its list cdn-bunny has them all.
	{key: "bunny", name: "Bunny", own: `103.180.114.0/23 107.150.176.0/24 2400:52e0::/32`},
}

func mustPrefixes(list string) []netip.Prefix {
	var prefixes []netip.Prefix
	for field := range strings.FieldsSeq(list) {
		prefixes = append(prefixes, netip.MustParsePrefix(field))
	}
	return prefixes
}

// namedNetworks returns the ranges that a word given as a trusted proxy stands for.
func namedNetworks(word string) (list string) {
	if word == "private" {
		return privateNetworks
	}
	for _, c := range cdns {
		if word == c.key {
			return c.own + " " + c.shared
		}
		if word == "cdn" {
			list += " " + c.own
		}
	}
	return list
}

// networks is named ranges, indexed by the first byte of the addresses in them.
type networks [256][]network

type network struct {
	netip.Prefix
	name string
}

func firstByte(addr netip.Addr) int {
	if addr.Is4() {
		return int(addr.As4()[0])
	}
	return int(addr.As16()[0])
}

func (n *networks) add(name string, prefixes ...netip.Prefix) {
	for _, prefix := range prefixes {
		for i := range 1 << max(8-prefix.Bits(), 0) {
			at := firstByte(prefix.Addr()) + i
			n[at] = append(n[at], network{prefix, name})
		}
	}
}

func (n *networks) find(addr netip.Addr) (name string) {
	for _, network := range n[firstByte(addr)] {
		if network.Contains(addr) {
			return network.name
		}
	}
	return ""
}

var cdnNetworks = sync.OnceValue(func() *networks {
	all := new(networks)
	for _, c := range cdns {
		all.add(c.name, mustPrefixes(namedNetworks(c.key))...)
	}
	return all
})

// CDN returns the name of the content delivery network that sends from addr, or "".
func CDN(addr netip.Addr) (name string) { return cdnNetworks().find(addr) }

var proxyNetworks = sync.OnceValue(func() *networks {
	all := new(networks)
	all.add("proxy", ProxyNetworks()...)
	return all
})

// IsProxy reports whether addr lies in one of the ProxyNetworks.
func IsProxy(addr netip.Addr) bool { return proxyNetworks().find(addr) != "" }

// ProxyNetworks returns the private ranges and those of the large CDNs: an address in them says nothing of
// who made the request.
func ProxyNetworks() []netip.Prefix {
	prefixes := mustPrefixes(privateNetworks)
	for _, c := range cdns {
		prefixes = append(prefixes, mustPrefixes(namedNetworks(c.key))...)
	}
	return prefixes
}
