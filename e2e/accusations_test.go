//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"
)

const byVerdict = "out crawler_clients --by client,verification --columns requests"

func TestOnlyAListFromThatDayOrLaterAccuses(t *testing.T) {
	u := newUser(t)
	u.write("access.log", linesOf(hit{client: "66.249.66.1", agent: googlebot}, hit{client: "66.249.70.1", agent: googlebot},
		hit{client: "198.51.100.1", agent: googlebot}, hit{client: "103.180.115.10", agent: googlebot}))
	u.write("ranges/googlebot.2026-03-02.txt", "66.249.66.0/24\n")
	u.logmill("run", "access.log", "-o", "out", "--ranges", "ranges").exits(0, "too old to show an impostor")
	u.wantRows(byVerdict, "66.249.66.1,verified,1", "66.249.70.1,unverified,1", "198.51.100.1,unverified,1", "103.180.115.10,unverified,1")

	u.write("ranges/googlebot.2026-03-04.txt", "66.249.66.0/24 66.249.70.0/24\n")
	u.logmill("run", "access.log", "-o", "out").exits(0)
	u.wantRows(byVerdict, "66.249.66.1,verified,1", "66.249.70.1,verified,1", "198.51.100.1,spoofed,1", "103.180.115.10,unverified,1")
}

func TestARunSaysWhyAListVerifiesNothing(t *testing.T) {
	for _, c := range [][3]string{{"2025-01-01", "66.249.66.1", "too old to verify"}, {"2026-03-04", "66.249.66.0", "masked"}} {
		u := newUser(t)
		u.write("ranges/googlebot."+c[0]+".txt", "66.249.66.0/24\n")
		u.logmill("run", "-", "-o", "out", "--ranges", "ranges").input(linesOf(hit{client: c[1], agent: googlebot})).exits(0, c[2])
		u.wantRows(byVerdict, c[1]+",unverified,1")
	}
}

func TestGooglesSpecialCrawlersIgnoreTheGroupForAll(t *testing.T) {
	u := newUser(t)
	u.write("robots.txt", "User-agent: *\nDisallow: /\n\nUser-agent: AdsBot-Google\nDisallow: /cart\n")
	const adsBot = "AdsBot-Google (+http://www.google.com/adsbot.html)"
	log := linesOf(hit{agent: googlebot}, hit{agent: adsBot}, hit{agent: adsBot, url: "/cart"}, hit{agent: "Mediapartners-Google"},
		hit{agent: "APIs-Google (+https://developers.google.com/webmasters/APIs-Google.html)"})
	u.logmill("run", "-", "-o", "out", "--robots", "robots.txt").input(log).exits(0)
	u.wantRows("out robots_violations --by crawler,url --columns requests", "Googlebot,/,1", "AdsBot-Google,/cart,1")
	u.logmill("robots", "robots.txt", "Mediapartners-Google", "/").prints("allow\n", "ignores the one for *")
}

func TestADatedRobotsFileJudgesNothingBeforeItsDate(t *testing.T) {
	log := linesOf(hit{agent: googlebot, day: 2, url: "/before"}, hit{agent: googlebot, day: 4, url: "/cached"}, hit{agent: googlebot, day: 5, url: "/after"})
	for file, want := range map[string][]string{"robots.txt@2026-03-04": {"/after,1"}, "robots.txt": {"/before,1", "/cached,1", "/after,1"}} {
		u := newUser(t)
		u.write("robots.txt", "User-agent: *\nDisallow: /\n")
		u.logmill("run", "-", "-o", "out", "--robots", file).input(log).exits(0)
		u.wantRows("out robots_violations --by url --columns requests", want...)
	}
}

func TestClientsBehindACDN(t *testing.T) {
	const notice = "The site is behind Cloudflare"
	u, log := newUser(t), linesOf(slices.Repeat([]hit{{client: "162.158.0.1"}}, 20)...)
	if summary := u.logmill("run", "-", "-o", "hidden").input(log).exits(0).stdout.String(); !strings.HasPrefix(summary, notice) {
		t.Errorf("the summary is:\n%s", summary)
	}
	u.holds(u.read(u.path("hidden/report.html")), notice)

	forwarded := strings.ReplaceAll(log, "\n", ` "66.249.66.1, 198.51.100.7"`+"\n")
	summary := u.logmill("run", "-", "-o", "out").input(forwarded).exits(0).output()
	u.wantRows("out status_clients --by client --columns requests", "198.51.100.7,20")
	u.wantNowhere(map[string]string{"the summary": summary, "the report": u.read(u.path("out/report.html"))}, notice)
	u.logmill("rebuild", "out", "--trusted-proxy", "private").exits(0)
	u.wantRows("out status_clients --by client --columns requests", "162.158.0.1,20")
}
