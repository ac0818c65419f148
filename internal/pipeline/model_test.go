package pipeline

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logmill/internal/query"
	"logmill/internal/settings"
	"logmill/internal/testkit/globread"
	"logmill/jobs"
)

// model is a folder, and all that a new one would have to be given to equal it. Logs are deleted once they are read.
type model struct {
	t      *testing.T
	random *rand.Rand
	dir    string
	files  string

	unread []string
	logs   []*offered
	rules  settings.Choices
	// unkept is set once some requests are not kept. From then on the rules stand still.
	unkept bool
	// judged is cleared if visitors were counted without a look at their whole day.
	judged bool
	now    time.Time
}

// offered is a log that one run has read.
type offered struct {
	name  string
	run   int
	lines []string
	kept  bool
}

func (m *model) options(inputs ...string) Options {
	o := optionsFor(m.dir, inputs...)
	o.Now = m.now
	return o
}

func (m *model) load(lines []string, change func(*Options)) {
	log := &offered{name: fmt.Sprintf("%d.log", m.random.Int()), lines: lines}
	text := join(lines)
	if m.random.IntN(3) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	options := m.options(put(m.t, m.files, log.name, text))
	change(&options)
	summary := mustRun(m.t, options)
	_, log.kept = summary.Jobs[jobs.Requests.Name]
	log.run, m.logs = summary.Number, append(m.logs, log)
	check(m.t, os.Remove(options.Inputs[0]))
}

func (m *model) loadNext(change func(*Options)) {
	n := min(100+m.random.IntN(500), len(m.unread)/2)
	m.load(m.unread[:n], change)
	m.unread = m.unread[n:]
}

// changeRule returns the choices of one change.
func (m *model) changeRule() (c settings.Choices) {
	pick := func(texts ...string) string { return texts[m.random.IntN(len(texts))] }
	file := func(name, text string) *string {
		folder := m.t.TempDir()
		return new(put(m.t, folder, name, text))
	}
	switch r := &m.rules; m.random.IntN(7) {
	case 0:
		r.Zone = new(pick("UTC", "America/New_York", "Asia/Kolkata", "Pacific/Auckland"))
		c.Zone = r.Zone
	case 1:
		r.VisitGap = new([]time.Duration{time.Minute, 7 * time.Hour, 24 * time.Hour}[m.random.IntN(3)])
		c.VisitGap = r.VisitGap
	case 2:
		r.Catalogue = file("ours.txt", pick("GPTBot | Acme | seo | robots=other\n", "@person CCBot\n", "Googlebot | G | search | agent=googlebot,bingbot\n"))
		c.Catalogue = r.Catalogue
	case 3:
		from := jobs.Date(20514 + 3*len(r.Robots))
		c.Robots = []settings.RobotsFile{{Path: *file("robots.txt", fmt.Sprintf("User-agent: %s\nDisallow: /%s/\nCrawl-delay: %d\n",
			pick("*", "GPTBot"), pick("blog", "forum"), 100+len(r.Robots))), From: &from}}
		r.Robots = append(r.Robots, c.Robots...)
	case 4:
		r.Ranges = new(filepath.Dir(*file(pick("googlebot.2026-03-10.txt", "gptbot.2026-04-01.txt"), wideRanges(11+m.random.IntN(60)))))
		c.Ranges = r.Ranges
	case 5:
		r.TrustedProxies = []string{pick("none", "private", "0.0.0.0/1")}
		c.TrustedProxies = r.TrustedProxies
	case 6:
		r.Aliases = []string{pick("www.example.com=www.example.com", "shop.example.com=example.com")}
		c.Aliases = r.Aliases
	}
	return c
}

// wideRanges returns a list that holds about a third of the generated addresses.
func wideRanges(from int) (list string) {
	for i := range 40 {
		list += fmt.Sprintf("%d.0.0.0/8\n", from+i)
	}
	return list
}

func (m *model) forgetSome() {
	log := m.logs[m.random.IntN(len(m.logs))]
	if !log.kept || len(m.logs) == 1 {
		return
	}
	target := []Target{{Run: log.run}, {Log: log.name}}[m.random.IntN(2)]
	_, err := Forget(m.t.Context(), m.options(), target)
	check(m.t, err)
	m.logs = slices.DeleteFunc(m.logs, func(other *offered) bool { return other == log })
	if m.random.IntN(2) == 0 {
		m.load(log.lines, func(*Options) {})
	}
}

// eraseSome erases a crawler's address, and offers the log that had it again.
func (m *model) eraseSome() {
	log := m.logs[m.random.IntN(len(m.logs))]
	at := slices.IndexFunc(log.lines, func(line string) bool { return strings.HasSuffix(line, "\"-\"\n") && strings.Contains(line, "bot") })
	if m.unkept || at < 0 {
		return
	}
	client := strings.Fields(log.lines[at])[1]
	_, err := Forget(m.t.Context(), m.options(), Target{Filter: &query.Filter{Clients: []string{client}}})
	check(m.t, err)
	again := append([]string{fmt.Sprintf("# %d\n", m.random.Int())}, log.lines...)
	for _, each := range m.logs {
		each.lines = slices.DeleteFunc(slices.Clone(each.lines), func(line string) bool { return strings.Contains(line, " "+client+" ") })
	}
	m.load(again, func(*Options) {})
	m.logs[len(m.logs)-1].lines = log.lines
}

func (m *model) loseFiles() {
	for _, name := range []string{"tables", "report.html", "run.json", "state/runs", "state"} {
		if m.random.IntN(2) == 0 && (!m.unkept || !strings.HasPrefix(name, "state")) {
			check(m.t, os.RemoveAll(filepath.Join(m.dir, name)))
		}
	}
	_, err := Rebuild(m.t.Context(), m.options(), false)
	check(m.t, err)
}

// expire lets the weeks go that no log still to come reaches into.
func (m *model) expire() {
	next, err := time.Parse("02/Jan/2006", m.unread[0][strings.IndexByte(m.unread[0], '[')+1:][:11])
	check(m.t, err)
	m.now, m.unkept = next.AddDate(0, 0, 5), true
	options := m.options()
	options.KeepRequests = new(1)
	_, err = Rebuild(m.t.Context(), options, false)
	check(m.t, err)
	for _, log := range m.logs {
		log.kept = false
	}
}

func (m *model) step() {
	switch event := m.random.IntN(12); {
	case event < 2 && !m.unkept:
		options := m.options()
		options.Choices = m.changeRule()
		_, err := Rebuild(m.t.Context(), options, false)
		check(m.t, err)
	case event < 4 && !m.unkept:
		m.loadNext(func(o *Options) { o.Choices = m.changeRule() })
	case event == 4 || event == 5:
		m.forgetSome()
	case event == 6:
		m.eraseSome()
	case event == 7:
		m.loseFiles()
	case event == 8 && len(m.logs) > 3:
		m.expire()
	default:
		m.loadNext(func(*Options) {})
	}
}

func (m *model) check() {
	var all []string
	for i, log := range m.logs {
		if !slices.ContainsFunc(m.logs[:i], func(other *offered) bool { return other.lines[0] == log.lines[0] }) {
			all = append(all, log.lines...)
		}
	}
	want := batchOf(m.t, join(all), func(o *Options) { o.Choices = m.rules })
	got := tablesOf(m.t, m.dir).OfRequests()
	for _, tables := range []globread.Tables{want, got} {
		if m.unkept {
			delete(tables, jobs.Jobs.Name())
		}
		if !m.judged {
			withoutKinds(tables)
		}
	}
	if diff := got.Diff(want); diff != "" {
		m.t.Fatal(diff)
	}
	wantSound(m.t, m.dir)
}

// withoutKinds drops the tables that depend on visitors' kinds, which only kept requests can have.
func withoutKinds(tables globread.Tables) globread.Tables {
	for _, name := range []string{"audience", "suspects", "referrals", "broken_links", "crawl_budget", "response_times",
		"traffic", "people_weekly", "urls", "status_urls", "top_pages", "agents", "jobs"} {
		delete(tables, name)
	}
	return tables
}

// startNew begins with a log of several sites behind a proxy. If it is late, the first runs keep no requests.
func (m *model) startNew(seed int64, late bool) {
	for _, line := range logLines(seed, 4000, 3) {
		host := []string{"example.com", "www.example.com", "shop.example.com"}[m.random.IntN(3)]
		forwarded := []string{"-", "-", "70.1.2.3"}[m.random.IntN(3)]
		m.unread = append(m.unread, fmt.Sprintf("%s %s %q\n", host, strings.TrimSpace(line), forwarded))
	}
	if late {
		for range 1 + m.random.IntN(3) {
			m.loadNext(func(o *Options) {
				o.Choices.Jobs = []string{"status", "crawlers", "conduct", "urls", "traffic", "agents"}
			})
		}
		m.unkept, m.judged = true, false
	}
	m.loadNext(func(o *Options) {
		for _, job := range jobs.Default() {
			o.Choices.Jobs = append(o.Choices.Jobs, job.Name)
		}
	})
}

// startReleased begins with the folder that the first release wrote, which ends in the middle of a week and a line. The
// command that upgrades it varies, and so does the line at which its log goes on.
func (m *model) startReleased(seed int64) {
	copyFolder(m.t, "testdata/format1", m.dir)
	m.rules, m.unkept, m.judged = format1Choices(m.t), true, false
	m.unread = logLines(seed, 5000, 4)[1900:]
	switch seed % 4 {
	case 0:
		m.loseFiles()
	case 1:
		_, err := Forget(m.t.Context(), m.options(), Target{Filter: &query.Filter{Clients: []string{"203.0.113.77"}}})
		check(m.t, err)
	case 2:
		m.loadNext(func(*Options) {})
	}
	lines := format1Lines()[:300+m.random.IntN(100)]
	m.load(lines[150:], func(*Options) {})
	grown := m.logs[len(m.logs)-1]
	grown.lines, grown.kept = lines, false
}

func TestAnyHistoryEndsEqualToANewFolder(t *testing.T) {
	for seed := range int64(16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &model{t: t, random: rand.New(rand.NewPCG(uint64(seed), 9)), dir: t.TempDir(), files: t.TempDir(), judged: true,
				now: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)}
			if seed < 12 {
				m.startNew(seed, seed%4 == 3)
			} else {
				m.startReleased(seed)
			}
			for range 10 {
				m.step()
			}
			m.check()
		})
	}
}
