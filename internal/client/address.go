// Package client works out who made a request: it normalises logged addresses, sees through trusted proxies,
// and masks the result on request.
package client

import (
	"bytes"
	"net/netip"
	"strings"
)

// ParseAddr reads a bare IPv4 or IPv6 address. The result has no zone and is never IPv4-mapped.
func ParseAddr(text []byte) (netip.Addr, bool) {
	if addr, ok := parseIPv4(text); ok {
		return addr, true
	}
	if bytes.IndexByte(text, ':') < 0 {
		return netip.Addr{}, false
	}
	if zone := bytes.IndexByte(text, '%'); zone >= 0 {
		text = text[:zone]
	}
	addr, err := netip.ParseAddr(string(text))
	return addr.Unmap(), err == nil
}

// parseIPv4, unlike netip, takes zero-padded numbers, which some servers log, as decimal.
func parseIPv4(text []byte) (netip.Addr, bool) {
	var octets [4]byte
	field, value, digits := 0, 0, 0
	for _, c := range text {
		switch {
		case c-'0' <= 9 && digits < 3:
			value, digits = value*10+int(c-'0'), digits+1
		case c == '.' && digits > 0 && value < 256 && field < 3:
			octets[field] = byte(value)
			field, value, digits = field+1, 0, 0
		default:
			return netip.Addr{}, false
		}
	}
	if field != 3 || digits == 0 || value > 255 {
		return netip.Addr{}, false
	}
	octets[3] = byte(value)
	return netip.AddrFrom4(octets), true
}

// parseEndpoint is ParseAddr for an address that may have brackets or a port.
func parseEndpoint(text []byte) (netip.Addr, bool) {
	if len(text) > 0 && text[0] == '[' {
		inside, after, closed := bytes.Cut(text[1:], []byte("]"))
		if !closed || len(withoutPort(after)) > 0 {
			return netip.Addr{}, false
		}
		return ParseAddr(inside)
	}
	host := withoutPort(text)
	if len(host) < len(text) && portIsCertain(host, text[len(host)+1:]) {
		text = host
	}
	return ParseAddr(text)
}

// portIsCertain reports whether the number after host cannot be the last group of an IPv6 address.
func portIsCertain(host, port []byte) bool {
	colons := bytes.Count(host, []byte(":"))
	return len(port) == 5 || bytes.IndexByte(host, '.') >= 0 || colons == 7 && !bytes.Contains(host, []byte("::"))
}

// withoutPort drops a final colon and up to five digits.
func withoutPort(text []byte) []byte {
	i := len(text)
	for i > 0 && len(text)-i < 5 && text[i-1]-'0' <= 9 {
		i--
	}
	if i == 0 || i == len(text) || text[i-1] != ':' {
		return text
	}
	return text[:i-1]
}

// ParsePrefix reads a CIDR range or a single address.
func ParsePrefix(text string) (netip.Prefix, bool) {
	if !strings.Contains(text, "/") {
		addr, ok := ParseAddr([]byte(text))
		return netip.PrefixFrom(addr, addr.BitLen()), ok
	}
	prefix, err := netip.ParsePrefix(text)
	if prefix.Addr().Is4In6() {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return prefix.Masked(), err == nil && prefix.IsValid()
}
