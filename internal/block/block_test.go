package block_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"logmill/internal/testkit"
	"logmill/internal/testkit/clitest"
)

const (
	browser   = "Mozilla/5.0 (X11; Linux x86_64; rv:134.0) Gecko/20100101 Firefox/134.0"
	gptBot    = "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)"
	googlebot = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	// fleetAgent holds what is syntax to a server or a regular expression.
	fleetAgent = `Mozlila/5.0 (a"; } #'<If> $host ${HOME} %{HTTP_HOST} \t [.*|) end`
	// sharedAgent is a fleet's, and one person's too.
	sharedAgent = "Mozilla/5.0 (Windows NT 6.1) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/50.0.2661.102 Safari/537.36"
	google      = "66.249.66.1"
)

// visit is a request, as the rules see it.
type visit struct{ client, agent string }

// The rules for a server must refuse the robots and serve the people.
var (
	robots = []visit{{"11.0.0.7", browser}, {"11.0.1.200", browser}, {"2a00:1::7", browser}, {"11.0.2.1", browser}, {"16.0.0.1", fleetAgent}, {"15.0.3.1", sharedAgent}}
	people = []visit{{"12.0.0.1", browser}, {"11.0.2.9", browser}, {"11.0.3.1", browser}, {"12.1.0.1", sharedAgent}, {"162.158.1.1", browser},
		{google, googlebot}, {"16.0.0.1", fleetAgent[:20]}, {"13.0.0.1", gptBot}}
)

// folder has one day of a site, and an old scan. Each request has 100 bytes.
func folder(t *testing.T) string {
	var log strings.Builder
	day := "2025-01-29"
	add := func(v visit, url string, status int, referrer string) {
		fmt.Fprintf(&log, `{"time_iso8601":"%sT10:00:00Z","remote_addr":%q,"request_method":"GET","request_uri":%q,"status":%d,"body_bytes_sent":100,"http_referer":%q,"http_user_agent":%q}`+"\n",
			day, v.client, url, status, referrer, v.agent)
	}
	browse := func(v visit) {
		add(v, "/", 200, "https://www.google.com/")
		add(v, "/site.css", 200, "https://example.org/")
	}
	probe := func(clients ...string) {
		for _, client := range clients {
			add(visit{client, "curl/8.5.0"}, "/.env", 404, "")
		}
	}
	for i := range 20 {
		browse(visit{fmt.Sprintf("12.0.%d.1", i), browser})
		add(visit{fmt.Sprintf("14.0.%d.1", i), fleetAgent}, fmt.Sprint("/", i), 200, "")
	}
	for i := range 60 {
		add(visit{fmt.Sprintf("15.0.%d.1", i), sharedAgent}, fmt.Sprint("/", i), 200, "")
	}
	for _, v := range people[1:4] {
		browse(v)
	}
	probe("11.0.0.7", "2a00:1::7")
	probe("11.0.1.1", "11.0.1.2", "11.0.1.3", "11.0.1.4")                      // a network of their own
	probe("11.0.2.1", "11.0.2.2", "11.0.2.3", "11.0.2.4")                      // beside a person
	probe("11.0.3.1", "162.158.1.1", "10.0.0.1", "11.0.4.0", google, "a.test") // never listed
	add(visit{google, googlebot}, "/", 200, "")
	add(visit{"13.0.0.1", gptBot}, "/", 200, "")
	day = "2024-11-01"
	probe("11.9.9.9")

	dir := t.TempDir()
	for name, content := range map[string]string{"access.log": log.String(),
		"common-crawlers.json": `{"creationTime": "2025-02-01T00:00:00.000000", "prefixes": [{"ipv4Prefix": "66.249.66.0/27"}]}`} {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	out := filepath.Join(t.TempDir(), "out")
	clitest.Run(t, "run", filepath.Join(dir, "access.log"), "-o", out, "--ranges", filepath.Join(dir, "common-crawlers.json"), "--jobs", "requests")
	return out
}

func TestRulesAndTheirReplay(t *testing.T) {
	dir := folder(t)
	const scanners = "11.0.0.7\n11.0.1.0/24\n11.0.2.1\n11.0.2.2\n11.0.2.3\n11.0.2.4\n"
	for args, c := range map[string]struct {
		rules string // how they end
		notes []string
	}{
		"--kind scanner": {scanners + "11.9.9.9\n2a00:1::7\n", []string{"7 addresses, 1 network", "stopped 11 of 145 stored requests (7.6%) and 1,100 bytes", "0 were people's",
			"2 requests from a CDN, a proxy or a private address", "1 request from masked", "1 request from verified", "1 request from addresses that people use", "1 request from host names"}},
		"--client 11.0.3.1":                 {"11.0.3.1\n", []string{"stopped 3 of 145", "2 were people's"}},
		"--client 162.158.1.1":              {"", []string{"No rule is safe"}},
		"--crawler Googlebot":               {"", []string{"No rule is safe"}},
		"--purpose ai-training --to robots": {"\nUser-agent: GPTBot\nDisallow: /\n", []string{"If obeyed, they would have stopped 1 of 145"}},
		"--purpose seo":                     {"", []string{"There is nobody to block."}},
	} {
		rules, notes := clitest.Run(t, append([]string{"block", dir}, strings.Fields(args)...)...)
		afterComment := strings.HasPrefix(rules, "#") && strings.HasSuffix(strings.ToLower(rules), strings.ToLower(c.rules))
		if !strings.EqualFold(rules, c.rules) && !afterComment {
			t.Errorf("%s: got\n%s\nwant\n%s", args, rules, c.rules)
		}
		for _, want := range c.notes {
			if !strings.Contains(notes, want) {
				t.Errorf("%s: no %q in\n%s", args, want, notes)
			}
		}
	}

	rules, notes := clitest.Run(t, "block", dir)
	if !strings.HasPrefix(rules, scanners+"14.0.0.1\n") || !strings.Contains(notes, "stopped 90 of 145") {
		t.Errorf("by default, recent scanners and scrapers:\n%s%s", rules, notes)
	}
	rules, notes = clitest.Run(t, "block", dir, "--to", "nginx")
	if strings.Count(rules, "$http_user_agent") != 1 || strings.Contains(rules, "14.0.0.1") || !strings.Contains(notes, "stopped 90 of 145") {
		t.Errorf("only the fleet whose agent no person has goes by its agent:\n%s%s", rules, notes)
	}
}

func TestASiteHasItsOwnLastDays(t *testing.T) {
	const probe = `%s %s - - [%s:10:00:00 +0000] "GET /.env HTTP/1.1" 404 1 "-" "curl/8.5.0"` + "\n"
	log, out := filepath.Join(t.TempDir(), "access.log"), filepath.Join(t.TempDir(), "out")
	testkit.Must(t, os.WriteFile(log, fmt.Appendf(nil, probe+probe+probe, "old.example.org", "11.0.0.1", "01/Jan/2024",
		"old.example.org", "11.0.1.1", "01/Jun/2024", "new.example.org", "11.0.2.1", "01/Jan/2025"), 0o600))
	clitest.Run(t, "run", log, "-o", out, "--jobs", "requests")
	for site, want := range map[string]string{"old.example.org": "11.0.1.1\n", "new.example.org": "11.0.2.1\n"} {
		if rules, notes := clitest.Run(t, "block", out, "--site", site); rules != want {
			t.Errorf("%s: got %q, want %q\n%s", site, rules, want, notes)
		}
	}
}

func TestWhatMayBeARealCrawlerOrAnOldBrowserIsSpared(t *testing.T) {
	var lines strings.Builder
	add := func(client, url string, status int, agent string) {
		fmt.Fprintf(&lines, `%s - - [29/Jan/2025:10:00:00 +0000] "GET %s HTTP/1.1" %d 1 "-" %q`+"\n", client, url, status, agent)
	}
	add(google, "/", 200, googlebot)
	add("66.249.66.2", "/.env", 404, googlebot) // somebody has linked to it
	add("11.0.0.1", "/", 200, googlebot)
	add("11.0.0.1", "/.env", 404, "curl/8.5.0")
	add("13.0.0.1", "/", 200, "Mozilla/5.0 (compatible; MJ12bot/v1.4.8; http://mj12bot.com/)")
	for i := range 12 {
		add(fmt.Sprintf("15.0.%d.1", i), "/.env", 404, sharedAgent)
	}
	log, out := filepath.Join(t.TempDir(), "access.log"), filepath.Join(t.TempDir(), "out")
	testkit.Must(t, os.WriteFile(log, []byte(lines.String()), 0o600))
	clitest.Run(t, "run", log, "-o", out, "--jobs", "requests", "--ranges", t.TempDir())
	for args, want := range map[string]string{
		"--crawler Googlebot": "11.0.0.1\n", "--purpose search": "11.0.0.1\n", "--kind scanner --client 11.0.0.0/8": "11.0.0.1\n",
		"--crawler MJ12bot": "13.0.0.1\n", "--client " + google: google + "\n",
	} {
		if rules, notes := clitest.Run(t, append([]string{"block", out}, strings.Fields(args)...)...); rules != want {
			t.Errorf("%s: got %q, want %q\n%s", args, rules, want, notes)
		}
	}
	rules, _ := clitest.Run(t, "block", out, "--to", "nginx")
	if strings.Contains(rules, "66.249.") || strings.Contains(rules, "$http_user_agent") || strings.Count(rules, "deny ") != 13 {
		t.Errorf("by default, got\n%s", rules)
	}
}
