package client

import (
	"bytes"
	"net/netip"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// maskedName stands for a client of which no part is safe to keep.
const maskedName = "masked"

// Mask appends to dst a form of client that no longer points to one person: the /24 of an IPv4 address, the /48 of
// an IPv6 address, or the registrable domain of a host name. Masking that again changes nothing.
func Mask(dst, client []byte) []byte {
	if addr, ok := parseEndpoint(client); ok {
		return maskAddr(addr).AppendTo(dst)
	}
	if len(client) == 0 || string(client) == "-" {
		return append(dst, client...)
	}
	host := maskHost(strings.TrimSuffix(string(bytes.ToLower(hostName(client))), "."))
	return append(dst, host...)
}

func maskAddr(addr netip.Addr) netip.Addr {
	bits := 48
	if addr.Is4() {
		bits = 24
	}
	network, _ := addr.Prefix(bits) // fails only for a length that the address does not have
	return network.Addr()
}

// LooksMasked reports whether a server, or Mask, may have zeroed the last part of addr.
func LooksMasked(addr netip.Addr) bool {
	b := addr.As16()
	return addr.Is4() && b[15] == 0 || [8]byte(b[8:]) == [8]byte{}
}

func maskHost(host string) string {
	isForeign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune(".-_", r)
	}
	if len(host) > 253 || strings.ContainsFunc(host, isForeign) || strings.Contains("."+host+".", "..") {
		return maskedName
	}
	// Below a private suffix, such as compute.amazonaws.com or dyndns.org, the next label is one machine.
	suffix, icann := publicsuffix.PublicSuffix(host)
	for !icann {
		_, parent, ok := strings.Cut(suffix, ".")
		if !ok {
			return maskedName // no public domain: a local name or a broken address
		}
		suffix, icann = publicsuffix.PublicSuffix(parent)
	}
	if mayHoldAddress(suffix) { // some countries make every second label a suffix
		return suffix[strings.LastIndexByte(suffix, '.')+1:]
	}
	rest := strings.TrimSuffix(strings.TrimSuffix(host, suffix), ".")
	label := rest[strings.LastIndexByte(rest, '.')+1:]
	if label == "" || mayHoldAddress(label) || strings.HasSuffix(suffix, "arpa") {
		return suffix
	}
	return label + "." + suffix
}

// mayHoldAddress reports whether label has the digits to spell an address, in decimal or hexadecimal.
func mayHoldAddress(label string) bool {
	digits, hexRun := 0, 0
	for _, c := range []byte(label) {
		if c-'0' <= 9 {
			digits++
		}
		hexRun++
		if c-'0' > 9 && c-'a' > 5 {
			hexRun = 0
		}
		if digits >= 4 || hexRun >= 8 {
			return true
		}
	}
	return false
}
