package crawler

import (
	"fmt"
	"math/rand"
	"net/netip"
	"testing"
)

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := load(nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkName(b *testing.B) {
	c, client := mustLoad(b, ""), []byte("192.0.2.1")
	zipf := rand.NewZipf(rand.New(rand.NewSource(1)), 1.3, 3, 20_000)
	agents := make([][]byte, 1<<12)
	for i := range agents {
		agents[i] = fmt.Appendf(nil, "%s.%d", desktop, zipf.Uint64())
	}
	b.Run("seen", func(b *testing.B) {
		n := c.NewNamer(1 << 20)
		for i := 0; b.Loop(); i++ {
			n.Name(agents[i&(len(agents)-1)], client)
		}
	})
	for name, text := range map[string]string{"new person": desktop, "new robot": "Mozilla/5.0 (compatible; ZorbBot/3.1; +https://zorb.example/bot)"} {
		b.Run(name, func(b *testing.B) {
			id, agent := identifier{catalogue: c}, []byte(text)
			for b.Loop() {
				id.identify(agent)
			}
		})
	}
}

func BenchmarkHasContact(b *testing.B) {
	agent := []byte(desktop + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)")
	for b.Loop() {
		HasContact(agent)
	}
}

func BenchmarkVerify(b *testing.B) {
	r := &Ranges{Lists: map[string]*ListHistory{}}
	for i := range 256 {
		r.add("googlebot", 0, []netip.Prefix{netip.MustParsePrefix(fmt.Sprintf("66.249.%d.0/27", i))})
	}
	v, googlebot := NewVerifier(r, nil), mustLoad(b, "").Lookup("Googlebot")
	for name, text := range map[string]string{"verified": "66.249.66.1", "spoofed": "203.0.113.9"} {
		b.Run(name, func(b *testing.B) {
			client := []byte(text)
			for b.Loop() {
				v.Verify(googlebot, client, 0)
			}
		})
	}
}
