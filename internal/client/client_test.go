package client

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
)

func mustResolver(t testing.TB, trusted ...string) *Resolver {
	t.Helper()
	r, err := NewResolver(trusted)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var normalised = map[string]string{
	"192.0.2.1": "192.0.2.1", "1.2.3.4": "1.2.3.4", "192.0.2.1:51234": "192.0.2.1", "1.2.3.4:5": "1.2.3.4", "[192.0.2.1]": "192.0.2.1",
	"2001:db8::1": "2001:db8::1", "2001:DB8:0:0:0:0:0:0001": "2001:db8::1", "2001:db8::1:80": "2001:db8::1:80",
	"[2001:db8::1]": "2001:db8::1", "[2001:db8::1]:443": "2001:db8::1", "2001:db8::1:51234": "2001:db8::1",
	"2001:db8:1:2:3:4:5:6:443": "2001:db8:1:2:3:4:5:6", "1:2:3:4:5:6::8": "1:2:3:4:5:6:0:8",
	"fe80::1%eth0": "fe80::1", "fe80::1%12": "fe80::1", "[fe80::1%25eth0]:80": "fe80::1", "::1": "::1",
	"::ffff:192.0.2.1": "192.0.2.1", "::FFFF:c000:201": "192.0.2.1", "::ffff:192.0.2.1:8080": "192.0.2.1", "[::ffff:192.0.2.1]:80": "192.0.2.1",
	"Proxy.Example.NET": "Proxy.Example.NET", "proxy.example.net:3128": "proxy.example.net",
	"-": "-", "": "", "unix:": "unix:", "999.0.2.1": "999.0.2.1", "[broken": "[broken",
}

func TestAddressesNormalise(t *testing.T) {
	r := mustResolver(t)
	for logged, want := range normalised {
		for _, forwarded := range []string{"", "-", "unknown"} {
			if got := r.Resolve([]byte(logged), []byte(forwarded)); string(got) != want {
				t.Errorf("%q with forwarded %q is %q, want %q", logged, forwarded, got, want)
			}
		}
	}
}

func TestForwardedAddressesCountOnlyFromTrustedProxies(t *testing.T) {
	for _, c := range [][4]string{ // trusted, peer, header, client
		{"", "10.0.0.1", "192.0.2.1", "192.0.2.1"},
		{"", "10.0.0.1:4000", "66.249.66.1, 192.0.2.1, 172.16.0.9", "192.0.2.1"},
		{"", "192.0.2.1", "66.249.66.1", "192.0.2.1"},
		{"", "host.example.net", "66.249.66.1", "host.example.net"},
		{"", "10.0.0.1", "192.168.1.5, 10.0.0.2", "192.168.1.5"},
		{"", "10.0.0.1", "66.249.66.1, unknown, 10.0.0.2", "10.0.0.2"},
		{"", "::1", `"192.0.2.1:80,+10.0.0.2,"`, "192.0.2.1"},
		{"", "10.0.0.1", `for=66.249.66.1, proto=https;For="[2001:DB8::1]:4711"`, "2001:db8::1"},
		{"", "unix:", "192.0.2.1", "192.0.2.1"},
		{"", "-", "192.0.2.1", "192.0.2.1"},
		{"", "66.249.66.1, 192.0.2.1, 10.0.0.1", "", "192.0.2.1"},
		{"", "1.1.1.1,2.2.2.2", "", "2.2.2.2"},
		{"none", "10.0.0.1", "192.0.2.1", "10.0.0.1"},
		{"none", "-", "192.0.2.1", "-"},
		{"198.51.100.7", "10.0.0.1", "192.0.2.1", "10.0.0.1"},
		{"Private, 198.51.100.9/24", "10.0.0.1", "192.0.2.1, 198.51.100.7", "192.0.2.1"},
		{"::ffff:198.51.100.0/120", "::ffff:198.51.100.7", "192.0.2.1", "192.0.2.1"},
		{"", "162.158.0.1", "66.249.66.1, 192.0.2.1", "192.0.2.1"},
		{"", "10.0.0.1", "192.0.2.1, 130.176.1.1", "192.0.2.1"},
		{"", "103.180.115.10", "66.249.66.1", "66.249.66.1"},
		{"", "35.191.0.7", "66.249.66.1", "35.191.0.7"},
		{"", "35.191.0.1", "192.0.2.1, 203.0.113.1", "35.191.0.1"},
		{"private", "162.158.0.1", "192.0.2.1", "162.158.0.1"},
		{"0.0.0.0/0", "203.0.113.1", "192.0.2.1", "192.0.2.1"},
		{"cloudflare", "172.70.1.1", "66.249.66.1, 192.0.2.1", "192.0.2.1"},
	} {
		if got := mustResolver(t, c[0]).Resolve([]byte(c[1]), []byte(c[2])); string(got) != c[3] {
			t.Errorf("%q gives %q", c, got)
		}
	}
	for _, bad := range []string{"10.0.0.0/33", "proxy.example.net", "none,private"} {
		if _, err := NewResolver([]string{bad}); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestMask(t *testing.T) {
	for client, want := range map[string]string{
		"192.0.2.77": "192.0.2.0", "192.000.002.077": "192.0.2.0", "192.0.2.77:80": "192.0.2.0", "2001:db8:1:2::77": "2001:db8:1::",
		"DSL-192-0-2-77.Pool.Example.co.uk.": "example.co.uk", "ec2-192-0-2-77.compute-1.amazonaws.com": "amazonaws.com",
		"anna.dyndns.org": "dyndns.org", "192-0-2-77.net": "net", "1-2-3-4.net": "net", "c000024d.net": "net",
		"77.2.0.192.in-addr.arpa": "in-addr.arpa", "192.0.2.777": "masked", "192.0.2.77.lan": "masked",
		"annas-laptop": "masked", "anna@example.com": "masked", "-": "-", "": "",
	} {
		if got := Mask([]byte("x "), []byte(client)); string(got) != "x "+want {
			t.Errorf("%q is masked as %q, want %q", client, got, want)
		}
	}
}

func checkAgainstNetip(t *testing.T, r *Resolver, text string) {
	t.Helper()
	want, err := netip.ParseAddr(text)
	if err != nil || strings.Contains(want.Zone(), ",") {
		return
	}
	if got := r.Resolve([]byte(text), nil); string(got) != want.WithZone("").Unmap().String() {
		t.Errorf("%q is %q, want %v", text, got, want)
	}
}

func TestSpellingsOfIPv6AgreeWithNetip(t *testing.T) {
	r, random := mustResolver(t), rand.New(rand.NewPCG(5, 6))
	for range 50_000 {
		groups := make([]string, 2+random.IntN(7))
		for i := range groups {
			groups[i] = []string{"", "0", "1", "a0", "0a", "ffff", "Ab", "2001", "db8", "12"}[random.IntN(10)]
		}
		checkAgainstNetip(t, r, strings.Join(groups, ":"))
	}
}

func FuzzResolve(f *testing.F) {
	for logged := range normalised {
		f.Add(logged, `for="[::1]:80", 10.0.0.1`)
	}
	r := mustResolver(f)
	f.Fuzz(func(t *testing.T, client, forwarded string) {
		checkAgainstNetip(t, r, client)
		resolved := string(r.Resolve([]byte(client), []byte(forwarded)))
		if addr, err := netip.ParseAddr(client); err == nil && addr.Zone() == "" && !r.trusts(addr.Unmap()) && resolved != addr.Unmap().String() {
			t.Errorf("%q passed itself off as %q", client, resolved)
		}
		masked := Mask(nil, []byte(resolved))
		if addr, ok := ParseAddr(masked); ok && addr.As16()[15] != 0 || !ok && mayHoldAddress(string(masked)) {
			t.Errorf("%q is masked as %q", resolved, masked)
		}
	})
}

func FuzzStoredAddressesResolveAlike(f *testing.F) {
	for logged := range normalised {
		f.Add(logged, `for="[2001:db8::7]:80";host=a, 203.0.113.5, 10.0.0.1`)
		f.Add("192.0.2.9, 198.51.100.9, "+logged, "-")
	}
	f.Add("10.0.0.1", "203.0.113.5, 198.51.100.9")
	f.Add("192-0-2-77.net", "")
	resolvers := []*Resolver{mustResolver(f), mustResolver(f, "none"), mustResolver(f, "private,198.51.100.0/30")}
	f.Fuzz(func(t *testing.T, logged, header string) {
		for _, r := range resolvers {
			want := string(r.Resolve([]byte(logged), []byte(header)))
			if got := r.Resolve(new(Facts).Facts([]byte(logged), []byte(header))); string(got) != want {
				t.Errorf("the facts of %q and %q give %q, want %q", logged, header, got, want)
			}
			masked := Mask(nil, []byte(want))
			if again := Mask(nil, masked); string(again) != string(masked) {
				t.Errorf("%q is masked as %q, then %q", want, masked, again)
			}
			if got := r.Resolve(r.MaskChain([]byte(logged), []byte(header))); string(got) != string(masked) {
				t.Errorf("masked, %q and %q give %q, want %q", logged, header, got, masked)
			}
		}
	})
}

func TestMaskChainKeepsOnlyTrustedProxiesWhole(t *testing.T) {
	for _, c := range [][4]string{
		{"10.0.0.1:80", `203.0.113.5, anna, for=192.0.2.77;by=x, 172.70.1.1`, "10.0.0.1", "203.0.113.0, unknown, 192.0.2.0, 172.70.1.1"},
		{"192.0.2.77", "10.1.2.3", "192.0.2.0", "10.1.2.0"},
		{"10.1.2.3", "-", "10.1.2.0", ""},
	} {
		if peer, chain := mustResolver(t).MaskChain([]byte(c[0]), []byte(c[1])); string(peer) != c[2] || string(chain) != c[3] {
			t.Errorf("%q gives %q and %q", c, peer, chain)
		}
	}
}

func TestCDNsAreNamed(t *testing.T) {
	for addr, want := range map[string]string{"172.70.1.1": "Cloudflare", "2400:52e0:1e00::1": "Bunny", "192.0.2.1": "", "10.0.0.1": ""} {
		if got := CDN(netip.MustParseAddr(addr)); got != want {
			t.Errorf("%s is %q", addr, got)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	r := mustResolver(b)
	for _, c := range [][2]string{{"192.0.2.177", ""}, {"2001:db8:a1b3:77::9f1", ""}, {"dsl-17.pool.example.net", ""}, {"10.0.0.1", "192.0.2.177"}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			client, forwarded := []byte(c[0]), []byte(c[1])
			for b.Loop() {
				r.Resolve(client, forwarded)
			}
		})
	}
}
