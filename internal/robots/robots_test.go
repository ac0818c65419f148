package robots

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"logmill/internal/secrets"
)

func TestConformance(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/robots/cases.jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the conformance cases of google/robotstxt-spec-test are not here")
	} else if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range bytes.Lines(data) {
		var c struct {
			Group, Agent, URL string
			Text              []byte `json:"robots_base64"`
			Allowed           bool
			GoogleOnly        bool `json:"google_only"`
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if c.GoogleOnly {
			continue
		}
		checked++
		target, err := Target(c.URL)
		if err != nil {
			t.Fatal(err)
		}
		if got, rule := Parse(c.Text).For(c.Agent).Decide([]byte(target)); got != c.Allowed {
			t.Errorf("%s: %s on %s: allowed = %v by %q in\n%s", c.Group, c.Agent, c.URL, got, rule, c.Text)
		}
	}
	if checked == 0 {
		t.Fatal("no cases")
	}
	t.Logf("%d cases", checked)
}

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		pattern, url string
		matches      bool
	}{
		{"/private/", "/private/a", true},
		{"/private/", "/%70rivate/a", true},
		{"/a/b", "/a%2Fb", false},
		{"/a%2fb", "/a%2Fb", true},
		{"/a%2Fb", "/a%252Fb", false},
		{"/é", "/%c3%a9", true},
		{"/%C3%A9", "/é", true},
		{"/a b", "/a%20b", true},
		{"/file-%2A.html", "/file-*.html", true},
		{"/file-%2A.html", "/file-1.html", false},
		{"/foo-%24", "/foo-$x", true},
		{"/a$b", "/a$b", true},
		{"/100%", "/100%", true},
		{"/*ab*ab$", "/ab", false},
		{"*.gif$", "/a.gif.gif", true},
		{"/", "", true},
		{"/", "/robots.txt", false},
		{"/", "/robots.txt?v=1", false},
		{"/", "/robots.txt.bak", true},
	} {
		allowed, rule := Parse([]byte("User-agent: *\nDisallow: " + c.pattern)).For().Decide([]byte(c.url))
		if allowed == c.matches || c.matches && rule != "Disallow: "+c.pattern {
			t.Errorf("%q on %q: allowed = %v by %q", c.pattern, c.url, allowed, rule)
		}
	}
}

func TestGroups(t *testing.T) {
	file := Parse([]byte(`Disallow: /nobody
User-agent: slow
Crawl-delay: 2.5

User-agent: MJ12bot/1.4
User-agent: Sogou web spider
Disallow: /shared
Crawl-delay: 1e99
Sitemap: https://example.com/map.xml # comment
User-agent: mj
Disallow: nonsense
Crawl-delay: NaN
User-agent: *
Disallow: /all
User-agent: SLOW
Disallow: /more
`))
	for _, c := range []struct {
		tokens, group, disallowed string
		delay                     time.Duration
	}{
		{"absent,Slow,mj", "slow", "/shared /more", 2500 * time.Millisecond},
		{"MJ12bot", "mj12bot", "/shared", maxDelay},
		{"Sogou web spider", "sogou web spider", "/shared", maxDelay},
		{"mj", "mj", "", 0},
		{"slower", "*", "/all", 0},
	} {
		rules := file.For(strings.Split(c.tokens, ",")...)
		disallowed := slices.DeleteFunc(strings.Fields("/nobody /shared /all /more"), func(url string) bool {
			allowed, _ := rules.Decide([]byte(url))
			return allowed
		})
		delay, set := rules.CrawlDelay()
		if rules.Group() != c.group || strings.Join(disallowed, " ") != c.disallowed || delay != c.delay || set != (c.delay > 0) {
			t.Errorf("%s: group %q, disallowed %v, delay %v %v", c.tokens, rules.Group(), disallowed, delay, set)
		}
	}
	if !slices.Equal(file.Sitemaps, []string{"https://example.com/map.xml"}) || !slices.Equal(file.Ignored, []int{1, 11, 12}) {
		t.Errorf("sitemaps %q, ignored lines %v", file.Sitemaps, file.Ignored)
	}
}

func TestSavedAsUTF16(t *testing.T) {
	text := []byte{0xff, 0xfe}
	for _, c := range []byte("User-agent: *\r\nDisallow: /a\r\n") {
		text = append(text, c, 0)
	}
	if _, rule := Parse(text).For().Decide([]byte("/a")); rule != "Disallow: /a" {
		t.Errorf("rule = %q", rule)
	}
}

func TestLineCutBySizeLimitIsDropped(t *testing.T) {
	head, cut := "User-agent: *\nDisallow: /a\n", "\nDisallow: /"
	file := Parse([]byte(head + strings.Repeat("#", MaxSize-len(head)-len(cut)) + cut + "b\n"))
	a, _ := file.For().Decide([]byte("/a"))
	b, _ := file.For().Decide([]byte("/b"))
	if a || !b || !file.Truncated {
		t.Errorf("/a allowed %v, /b allowed %v, truncated %v", a, b, file.Truncated)
	}
}

// The oracle tries every pattern as a regular expression.
func TestAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) string {
		w := "/"
		for range random.IntN(6) {
			w += string(letters[random.IntN(len(letters))])
		}
		return w
	}
	for range 300 {
		text, patterns := "User-agent: *\n", []string{}
		var expressions []*regexp.Regexp
		for i := range 12 {
			pattern := word("aabb/*") + []string{"", "", "$"}[random.IntN(3)]
			text += []string{"Allow: ", "Disallow: "}[i%2] + pattern + "\n"
			patterns = append(patterns, pattern)
			expressions = append(expressions, regexp.MustCompile("^"+strings.ReplaceAll(pattern, "*", ".*")))
		}
		rules := Parse([]byte(text)).For()
		for range 30 {
			url, longest := word("ab/"), [2]int{}
			for i, expression := range expressions {
				if expression.MatchString(url) {
					longest[i%2] = max(longest[i%2], len(patterns[i]))
				}
			}
			if got, rule := rules.Decide([]byte(url)); got != (longest[0] >= longest[1]) {
				t.Fatalf("%s: allowed = %v by %q in\n%s", url, got, rule, text)
			}
		}
	}
}

func TestDecideDoesNotAllocate(t *testing.T) {
	rules := Parse([]byte("User-agent: *\nDisallow: /*a*a*a*a*a*a*a*a*a*a*b$\n")).For()
	url := []byte("/%zz%61" + strings.Repeat("a", 5000))
	if n := testing.AllocsPerRun(100, func() { rules.Decide(url) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestHistory(t *testing.T) {
	const day = cacheSeconds
	open := []byte("User-agent: *\nDisallow: /always\nCrawl-delay: 3\n")
	closed := []byte("User-agent: *\nDisallow: /\n")
	seen := func(text []byte, days int64) Version { return Version{From: days * day, Text: text} }
	first := History{}.Add(seen(closed, 20))
	h := first.Add(seen(open, 10)).Add(seen(closed, 25)).Add(seen([]byte("typo"), 30)).Add(seen(open, 30)).Add(seen(open, 0))
	if len(first) != 1 || first[0].From != 20*day || len(h) != 3 {
		t.Fatalf("first %v, then %v", first, h)
	}
	encoded, _ := json.Marshal(h)
	var decoded History
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	judge := decoded.Compile().First("bot", "*")
	for _, c := range []struct {
		url  string
		at   int64
		rule string
	}{
		{"/always", 0, "Disallow: /always"},
		{"/always", 20 * day, "Disallow: /"},
		{"/x", 21*day - 1, ""},
		{"/x", 21 * day, "Disallow: /"},
		{"/x", 30*day - 1, "Disallow: /"},
		{"/x", 30 * day, ""},
	} {
		verdict, rule := judge.Verdict([]byte(c.url), c.at)
		if violated := verdict == Violation; rule != c.rule || violated != (c.rule != "") {
			t.Errorf("%s at %d: %q, %v", c.url, c.at, rule, violated)
		}
	}
	before, _ := judge.CrawlDelay(20*day - 1)
	if _, after := judge.CrawlDelay(20 * day); before != 3*time.Second || after {
		t.Errorf("delay before %v, set after %v", before, after)
	}
	if verdict, _ := (History{}).Compile().First("*").Verdict([]byte("/"), 0); verdict != Allowed {
		t.Error("an empty history disallows")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\xef\xbb\xbfUser-agent: a\r\nAllow: /*%41$\nDisallow: /\nCrawl-delay: 1\nSitemap: x", "a", "/b%41")
	f.Fuzz(func(t *testing.T, text, agent, url string) {
		rules := Parse([]byte(text)).For(agent)
		allowed, rule := rules.Decide([]byte(url))
		if allowed == strings.HasPrefix(rule, "Disallow: ") {
			t.Errorf("allowed = %v by %q", allowed, rule)
		}
		if delay, _ := rules.CrawlDelay(); delay < 0 || delay > maxDelay {
			t.Errorf("delay %v", delay)
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	text := "User-agent: *\nDisallow: /*?session=\nDisallow: /*.pdf$\n"
	for i := range 1000 {
		text += fmt.Sprintf("Disallow: /section/%d/\n", i)
	}
	rules, url := Parse([]byte(text)).For(), []byte("/section/5000/a-typical-article.html")
	for b.Loop() {
		rules.Decide(url)
	}
}

func TestHiddenValuesAreConfirmedOrAccuseNobody(t *testing.T) {
	const text = "User-agent: *\nDisallow: /*?sort=price\nDisallow: /*&code=1\nDisallow: /w\nAllow: /w?do=view&\nAllow: /w?page=1$\n"
	timeline := History{{Text: []byte(text)}}.Compile()
	for url, want := range map[string][2]Verdict{ // for a private robot, and for a public one
		"/a?sort=price":        {Violation, Violation},
		"/a?sort=name":         {Doubtful, Allowed}, // the value may start with "price"
		"/a?sort=price&page=2": {Doubtful, Violation},
		"/a?b=c&code=1":        {Doubtful, Violation},
		"/a?b=c":               {Allowed, Allowed},
		"/w?do=view&title=x":   {Doubtful, Allowed},
		"/w?do=edit&title=x":   {Doubtful, Violation},
		"/w?title=x":           {Violation, Violation},
		"/w?page=1":            {Allowed, Allowed},
		"/w?page=12":           {Violation, Violation},
	} {
		for i, public := range []bool{false, true} {
			if got, _ := timeline.First("*").Verdict(secrets.Store(nil, []byte(url), public), 0); got != want[i] {
				t.Errorf("%s, public %v: the verdict is %v", url, public, got)
			}
		}
	}
	if got := timeline.RuleWithValue(); got != "Allow: /w?page=1$" {
		t.Errorf("the rule with a value is %q", got)
	}
}
