package crawler

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// serveDNS answers on loopback from zone, whose values are a name, an address, "fail" or "drop". It returns a DNS that
// can reach no other server, and the count of questions.
func serveDNS(t *testing.T, zone map[string]string) (*DNS, *atomic.Int64) {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	asked := new(atomic.Int64)
	go func() {
		for buffer := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(buffer)
			var m dnsmessage.Message
			if err != nil || m.Unpack(buffer[:n]) != nil {
				return
			}
			asked.Add(1)
			if value := zone[m.Questions[0].Name.String()]; value != "drop" {
				reply, _ := answerDNS(m, value).Pack()
				_, _ = conn.WriteTo(reply, from)
			}
		}
	}()
	return NewDNS(t.Context(), &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", conn.LocalAddr().String())
	}}, nil), asked
}

func answerDNS(m dnsmessage.Message, value string) *dnsmessage.Message {
	m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
	answer := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET}}
	switch addr, _ := netip.ParseAddr(value); {
	case value == "":
		m.RCode = dnsmessage.RCodeNameError
		return &m
	case value == "fail":
		m.RCode = dnsmessage.RCodeServerFailure
		return &m
	case addr.Is4():
		answer.Body = &dnsmessage.AResource{A: addr.As4()}
	case addr.Is6():
		answer.Body = &dnsmessage.AAAAResource{AAAA: addr.As16()}
	default:
		answer.Body = &dnsmessage.PTRResource{PTR: dnsmessage.MustNewName(value)}
	}
	m.Answers = []dnsmessage.Resource{answer}
	return &m
}

func reverseOf(n int) string { return fmt.Sprintf("%d.113.0.203.in-addr.arpa.", n) }

func TestDNSConfirmsBothWays(t *testing.T) {
	dns, asked := serveDNS(t, map[string]string{
		reverseOf(1): "Crawl-1.Googlebot.com.", "crawl-1.googlebot.com.": "203.0.113.1",
		reverseOf(2): "crawl-1.googlebot.com.",
		reverseOf(3): "crawl-3.googlebot.com.",
		reverseOf(4): "crawl.notgooglebot.com.", "crawl.notgooglebot.com.": "203.0.113.4",
		reverseOf(6): "fail",
		reverseOf(7): "crawl-7.googlebot.com.", "crawl-7.googlebot.com.": "fail",
		"1." + strings.Repeat("0.", 23) + "8.b.d.0.1.0.0.2.ip6.arpa.": "v6.googlebot.com.", "v6.googlebot.com.": "2001:db8::1",
		"8.8.8.8.in-addr.arpa.": "dns.example.",
	})
	c, v, now := mustLoad(t, ""), NewVerifier(nil, dns), today()
	googlebot := c.Lookup("Googlebot")
	check := func() {
		for client, want := range map[string]Verification{
			"203.0.113.1": Verified, "2001:db8::1": Verified,
			"203.0.113.2": Spoofed, "203.0.113.3": Spoofed, "203.0.113.4": Spoofed, "203.0.113.5": Spoofed,
			"203.0.113.6": Unverified, "203.0.113.7": Unverified, "10.0.0.1": Unverified, "172.70.1.1": Unverified,
		} {
			if got := v.Verify(googlebot, []byte(client), now); got != want {
				t.Errorf("%s is %v, want %v", client, got, want)
			}
		}
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(check)
	}
	group.Wait()
	before := asked.Load()
	check()
	if got := v.Verify(c.Lookup("Bingbot"), []byte("203.0.113.1"), now); got != Spoofed {
		t.Errorf("Google's address is %v as Bingbot", got)
	}
	if got := v.Verify(googlebot, []byte("203.0.113.4"), day("2015-05-17")); got != Unverified {
		t.Errorf("an old request is %v", got)
	}
	if got := v.Verify(c.Lookup("MJ12bot"), []byte("203.0.113.99"), now); got != Unverified {
		t.Errorf("a crawler with no domain is %v", got)
	}
	if asked.Load() != before || dns.Failures() != 2 {
		t.Errorf("%d more questions, %d failures", asked.Load()-before, dns.Failures())
	}

	lagging := mustRanges(t, map[string]string{"googlebot.json": listJSON(time.Now().Format(time.DateOnly), "66.249.66.0/27")})
	if got := NewVerifier(lagging, dns).Verify(googlebot, []byte("203.0.113.1"), now); got != Verified {
		t.Errorf("confirmed by DNS but not yet listed: %v", got)
	}
}

func TestResolverThatKnowsNothingAccusesNoOne(t *testing.T) {
	dns, _ := serveDNS(t, nil)
	got := NewVerifier(nil, dns).Verify(mustLoad(t, "").Lookup("Googlebot"), []byte("203.0.113.1"), today())
	if got != Unverified || dns.Failures() == 0 {
		t.Errorf("%v, %d failures", got, dns.Failures())
	}
}

func TestSilentResolverIsGivenUp(t *testing.T) {
	zone := map[string]string{}
	for n := range 256 {
		zone[reverseOf(n)] = "drop"
	}
	dns, _ := serveDNS(t, zone)
	dns.timeout = 5 * time.Millisecond
	v, googlebot := NewVerifier(nil, dns), mustLoad(t, "").Lookup("Googlebot")
	for n := 1; n <= 100; n++ {
		if got := v.Verify(googlebot, fmt.Appendf(nil, "203.0.113.%d", n), today()); got != Unverified {
			t.Fatalf("address %d is %v", n, got)
		}
	}
	if dns.timeouts.Load() != maxDNSTimeouts || dns.Failures() != 100 {
		t.Errorf("waited %d times, %d failures", dns.timeouts.Load(), dns.Failures())
	}
}

func TestKeptAnswersGiveTheSameVerdictsUnasked(t *testing.T) {
	dns, asked := serveDNS(t, map[string]string{
		reverseOf(1): "a.googlebot.com.", "a.googlebot.com.": "203.0.113.1", reverseOf(3): "fail",
		reverseOf(4): "a.crawl.baidu.com.", "8.8.8.8.in-addr.arpa.": "dns.example.",
	})
	c, now := mustLoad(t, ""), today()
	check := func(dns *DNS, name string, n int, day int32, want Verification) {
		t.Helper()
		if got := NewVerifier(nil, dns).Verify(c.Lookup(name), fmt.Appendf(nil, "203.0.113.%d", n), day); got != want {
			t.Errorf("%s from address %d, %d days on, is %v, want %v", name, n, day-now, got, want)
		}
	}
	checkAll := func(dns *DNS) {
		check(dns, "Googlebot", 1, now, Verified)
		check(dns, "Googlebot", 2, now, Spoofed)
		check(dns, "Baiduspider", 2, now, Spoofed)
		check(dns, "Baiduspider", 4, now, Unverified)
	}
	checkAll(dns)
	check(dns, "Googlebot", 3, now, Unverified)
	var kept Answers
	if data, err := json.Marshal(dns.Fresh()); err != nil || json.Unmarshal(data, &kept) != nil || len(kept) != 3 {
		t.Fatalf("kept %v: %v", kept, err)
	}
	before, next := asked.Load(), NewDNS(t.Context(), dns.resolver, kept)
	checkAll(next)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	offline := NewDNS(ended, dns.resolver, kept)
	checkAll(offline)
	check(offline, "Googlebot", 1, now+10, Verified)
	check(offline, "Googlebot", 2, now+10, Unverified)
	if asked.Load() != before || next.Fresh() != nil {
		t.Errorf("%d more questions, and learnt %v", asked.Load()-before, next.Fresh())
	}
	next.today += 10
	check(next, "Googlebot", 2, now+10, Spoofed)
	if answers := kept.Add(next.Fresh())[netip.MustParseAddr("203.0.113.2")]; len(answers) != 2 {
		t.Errorf("kept %v", answers)
	}
}

func today() int32 { return int32(time.Now().Unix() / secondsPerDay) }
