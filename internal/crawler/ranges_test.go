package crawler

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logmill/hdfsio"
)

func listJSON(created string, prefixes ...string) string {
	return fmt.Sprintf(`{"creationTime": "%sT14:46:45.000000", "prefixes": [{"ipv4Prefix": "%s"}]}`,
		created, strings.Join(prefixes, `"}, {"ipv4Prefix": "`))
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustRanges(t *testing.T, files map[string]string) *Ranges {
	t.Helper()
	r, err := LoadRanges(t.Context(), hdfsio.New(), folderOf(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func day(date string) int32 {
	at, _ := time.Parse(time.DateOnly, date)
	return int32(at.Unix() / secondsPerDay)
}

func TestADaysVersionChangesWithItsVerdictsButNotWithAFarCopy(t *testing.T) {
	c, random, r := mustLoad(t, ""), rand.New(rand.NewPCG(1, 2)), &Ranges{Lists: map[string]*ListHistory{}}
	const days = 500
	verdictsOn := func(v *Verifier, day int32) (text string) {
		for _, name := range []string{"Googlebot", "ChatGPT-User"} {
			for network := range 5 {
				text += v.Verify(c.Lookup(name), fmt.Appendf(nil, "66.249.%d.1", network), day).String()
			}
		}
		return text
	}
	var verdicts [days]string
	var versions [days]uint64
	spared := 0
	for copies := range 60 {
		prefix := netip.MustParsePrefix(fmt.Sprintf("66.249.%d.0/24", random.IntN(4)))
		r.add([]string{"googlebot", "chatgpt-user", "special-crawlers"}[random.IntN(3)], random.Int64N(days*secondsPerDay), []netip.Prefix{prefix})
		verifier, versionOn := NewVerifier(r, nil), r.DailyVersions(c)
		for day := range int32(days) {
			now := verdictsOn(verifier, day)
			if copies > 0 && versionOn(day) == versions[day] {
				spared++
				if now != verdicts[day] {
					t.Fatalf("copy %d moves a verdict on day %d, but not its version", copies, day)
				}
			}
			verdicts[day], versions[day] = now, versionOn(day)
		}
	}
	if spared < 20*days {
		t.Errorf("only %d days kept their version", spared)
	}
}

func TestRangesGiveVerdictsOnlyOnEvidence(t *testing.T) {
	loaded := mustRanges(t, map[string]string{
		"googlebot.json":                   listJSON("2026-08-20", "66.249.66.0/27", "2001:4860:4801:10::/64"),
		"Common-Crawlers.2025-01-10.JSON":  listJSON("2020-01-01", "66.249.1.0/24"),
		"user-triggered-fetchers (1).json": listJSON("2026-08-20", "35.187.132.0/24"),
		"bingbot_20260820.txt":             "\ufeff# Bing\r\n157.55.39.0/24, 40.77.167.9 # one\r\n\r\n",
		"chatgpt-user.json":                listJSON("2026-08-20", "23.98.142.176/28"),
		"cdn-ours.2020-01-01.json":         `{"result": {"cidrs": ["198.51.100.0/24"], "etag": "abc"}}`,
		"zorb.2026-01-01.txt":              "192.0.2.0/24",
		"notes.md":                         "not a list",
		".download-1.json":                 "{",
	})
	var shipped Ranges
	if data, err := json.Marshal(loaded); err != nil || json.Unmarshal(data, &shipped) != nil || shipped.Version() != loaded.Version() {
		t.Fatalf("did not survive JSON: %v", err)
	}
	c, v := mustLoad(t, ""), NewVerifier(&shipped, nil)
	if unused := loaded.Unused(c); !slices.Equal(unused, []string{"zorb"}) {
		t.Errorf("unused: %v", unused)
	}
	for _, r := range []struct {
		why, crawler, client, date string
		want                       Verification
	}{
		{"listed", "Googlebot", "66.249.66.31", "2026-09-01", Verified},
		{"listed, a little later", "Googlebot-Image", "2001:4860:4801:10::1", "2026-07-01", Verified},
		{"listed in a copy dated by its name", "Googlebot", "66.249.1.1", "2025-01-01", Verified},
		{"listed as text", "Bingbot", "40.77.167.9", "2026-08-20", Verified},
		{"just outside", "Googlebot", "66.249.66.32", "2026-08-20", Spoofed},
		{"outside", "Googlebot", "2001:db8::1", "2026-08-20", Spoofed},
		{"another operator's", "Bingbot", "66.249.66.1", "2026-08-20", Spoofed},
		{"the day after the copy", "Googlebot", "203.0.113.9", "2026-08-21", Unverified},
		{"log much older", "Googlebot", "203.0.113.9", "2015-05-17", Unverified},
		{"log much older, listed", "Googlebot", "66.249.66.1", "2015-05-17", Unverified},
		{"log much newer", "Googlebot", "203.0.113.9", "2027-01-01", Unverified},
		{"log between copies", "Googlebot", "203.0.113.9", "2025-11-01", Unverified},
		{"a list that changes fast", "ChatGPT-User", "203.0.113.9", "2026-07-20", Unverified},
		{"listed at another time", "Googlebot", "66.249.1.1", "2026-08-19", Unverified},
		{"its own list is missing", "AdsBot-Google", "203.0.113.9", "2026-08-19", Unverified},
		{"one of its two lists is missing", "Feedfetcher-Google", "203.0.113.9", "2026-08-19", Unverified},
		{"in the one that is there", "Feedfetcher-Google", "35.187.132.5", "2026-09-01", Verified},
		{"in the operator's other list", "Googlebot", "35.187.132.5", "2026-08-19", Unverified},
		{"no list", "MJ12bot", "203.0.113.9", "2026-08-19", Unverified},
		{"unlisted", "ZorbBot", "203.0.113.9", "2026-08-19", Unverified},
		{"private", "Googlebot", "10.1.2.3", "2026-08-19", Unverified},
		{"loopback", "Googlebot", "::1", "2026-08-19", Unverified},
		{"Cloudflare", "Googlebot", "172.70.1.1", "2026-08-19", Unverified},
		{"CloudFront", "Googlebot", "130.176.1.1", "2026-08-19", Unverified},
		{"a saved CDN", "Googlebot", "198.51.100.7", "2026-08-19", Unverified},
		{"masked", "Googlebot", "203.0.113.0", "2026-08-19", Unverified},
		{"masked, in range", "Googlebot", "66.249.66.0", "2026-08-19", Unverified},
		{"masked IPv6", "Googlebot", "2001:4860:4801::", "2026-08-19", Unverified},
		{"host name", "Googlebot", "crawl-66-249-66-1.googlebot.com", "2026-08-19", Unverified},
	} {
		if got := v.Verify(c.Lookup(r.crawler), []byte(r.client), day(r.date)); got != r.want {
			t.Errorf("%s: %s from %s is %v, want %v", r.why, r.crawler, r.client, got, r.want)
		}
	}
	googlebot, client := c.Lookup("Googlebot"), []byte("2001:db8::1")
	if got := NewVerifier(nil, nil).Verify(googlebot, client, 0); got != Unverified {
		t.Errorf("with no evidence: %v", got)
	}
}

func TestWhyListsVerifyNothing(t *testing.T) {
	r := mustRanges(t, map[string]string{"googlebot.json": listJSON("2026-08-20", "66.249.66.0/27"), "cdn-ours.2020-01-01.txt": "192.0.2.0/24"})
	for date, want := range map[string]string{
		"2026-08-20": "", "2026-07-01": "", "2015-05-17": "googlebot (2026-08-20) are too new",
		"2026-08-21": "too old to show an impostor", "2027-01-01": "too old to verify",
	} {
		if got := r.Why(mustLoad(t, ""), day(date)-3, day(date)); len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s: %q, want %q", date, got, want)
		}
	}
}

func TestGooglesOwnFile(t *testing.T) {
	r := mustRanges(t, map[string]string{"googlebot.json": string(sharedFile(t, "ranges/googlebot.json"))})
	v, googlebot := NewVerifier(r, nil), mustLoad(t, "").Lookup("Googlebot")
	for client, want := range map[string]Verification{"66.249.66.1": Verified, "2001:4860:4801:10::7": Verified, "203.0.113.9": Spoofed} {
		if got := v.Verify(googlebot, []byte(client), day("2026-08-01")); got != want {
			t.Errorf("%s is %v", client, got)
		}
	}
}

var badLists = map[string]string{
	"":                                     "no address ranges",
	`{"prefixes": []}`:                     "no address ranges",
	"{\n\"prefixes\": [":                   "line 2",
	"192.0.2.0/24\n<html>":                 `line 2: "<html>"`,
	listJSON("2026-01-01", "192.0.2.0/33"): "not an address range",
	listJSON("2026-01-01", "0.0.0.0/0"):    "too wide",
	"192.0.2.0/24":                         "googlebot.YYYY-MM-DD.json",
	strings.Repeat("[", 20_000):            "depth",
}

func TestBadListsAreRefusedByName(t *testing.T) {
	for text, want := range badLists {
		_, err := LoadRanges(t.Context(), hdfsio.New(), folderOf(t, map[string]string{"googlebot.json": text}))
		if err == nil || !strings.Contains(err.Error(), "googlebot.json: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
	if _, err := LoadRanges(t.Context(), hdfsio.New(), filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gives %v", err)
	}
}

func TestAddrSetAgreesWithNetip(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	randomAddr := func() netip.Addr {
		if random.IntN(2) == 0 {
			return netip.AddrFrom4([4]byte{9, 9, byte(random.IntN(8)), byte(random.IntN(256))})
		}
		return netip.AddrFrom16([16]byte{0: 0x20, 7: byte(random.IntN(8)), 8: byte(random.IntN(256)), 15: byte(random.IntN(2))})
	}
	for range 200 {
		prefixes := map[netip.Prefix]Span{}
		for range random.IntN(30) {
			addr := randomAddr()
			bits := []int{61, 63, 64, 66, 70, 127, 128}[random.IntN(7)]
			if addr.Is4() {
				bits = 22 + random.IntN(11)
			}
			prefixes[netip.PrefixFrom(addr, bits).Masked()] = Span{}
		}
		set := newAddrSet(prefixes)
		for range 100 {
			addr, want := randomAddr(), false
			for prefix := range prefixes {
				want = want || prefix.Contains(addr)
			}
			if set.contains(addr) != want {
				t.Fatalf("%v in %v is not %v", addr, prefixes, want)
			}
		}
	}
}

func FuzzListCopy(f *testing.F) {
	f.Add(listJSON("2026-01-01", "192.0.2.0/24", "::ffff:198.51.100.0/120", "2001:db8::1"))
	for text := range badLists {
		f.Add(text[:min(len(text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		splitCopyName(text)
		list, err := parseListCopy([]byte(text))
		if err != nil {
			return
		}
		r := &Ranges{Lists: map[string]*ListHistory{}}
		r.add("a", 0, list.prefixes)
		set := newAddrSet(r.Lists["a"].Prefixes)
		for _, prefix := range list.prefixes {
			if !prefix.IsValid() || !set.contains(prefix.Addr()) {
				t.Errorf("%v is lost", prefix)
			}
		}
	})
}
