package judge

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"logmill/internal/crawler"
)

// Agent is what the rules see in a user agent. It has only int64 fields, so that it can be part of an aggregate.
type Agent struct {
	// Hash stands for the text.
	Hash int64
	// Traits holds, from the low end, a byte each for the claim and the browser, two for the version, and the release.
	Traits int64
}

func (a Agent) claim() claim { return claim(a.Traits) }

// browser returns a place in browserNames, and its version.
func (a Agent) browser() (int, uint16) {
	return int(uint8(a.Traits>>8)) % len(browserNames), uint16(a.Traits >> 16)
}

// released is the day on which the browser's version came out, from 1970, or 0 if that is not known.
func (a Agent) released() int32 { return int32(a.Traits >> 32) }

// claim is what an agent says that it is.
type claim uint8

const (
	noAgent    claim = iota
	program          // an app, a player, a text browser or a tool: nothing is expected of it
	browser          // it should load assets and send referrers
	oddBrowser       // no browser is known to write its agent so
	impossible       // misspelt, or on a system that never was
	trusted          // the site itself, or its owner's tool
	ownPerson        // the catalogue says that it is a person's
)

func (a Agent) posesAsBrowser() bool { return a.claim() >= browser && a.claim() <= impossible }

var (
	browserNames  = [...]string{"chrome", "firefox", "explorer", "safari"}
	browserTitles = [...]string{"Chrome", "Firefox", "Explorer", "Safari"}
)

// versionMarks come before the version of each of browserNames. The first that an agent has decides.
var versionMarks = [len(browserNames)][]byte{[]byte("chrome/"), []byte("firefox/"), []byte("msie "), []byte("version/")}

type release struct{ version, day int }

type agentRules struct {
	catalogue         *crawler.Catalogue
	trusted, misspelt [][]byte
	releases          [len(browserNames)][]release
}

func newAgentRules(all values, catalogue *crawler.Catalogue) agentRules {
	a := agentRules{catalogue: catalogue, trusted: asBytes(all["trusted-agents"]), misspelt: asBytes(all["misspelt"])}
	for i, name := range browserNames {
		a.releases[i], _ = parseReleases(all[name]) // checkWords has passed them
	}
	return a
}

func parseReleases(words []string) (releases []release, _ error) {
	for _, word := range words {
		number, date, _ := strings.Cut(word, " ")
		version, _ := strconv.Atoi(number)
		day, err := time.Parse(time.DateOnly, strings.TrimSpace(date))
		if err != nil || version < 1 || version > 9999 || len(releases) > 0 && version <= releases[len(releases)-1].version {
			return nil, fmt.Errorf(`%q is not a rising version and its day, such as "140 2025-09-02"`, word)
		}
		releases = append(releases, release{version, int(day.Unix() / secondsPerDay)})
	}
	return releases, nil
}

const secondsPerDay = 24 * 60 * 60

// dayOf returns 0 for a version outside the list.
func dayOf(releases []release, version int) int {
	i, exact := slices.BinarySearchFunc(releases, version, func(r release, v int) int { return r.version - v })
	switch {
	case exact:
		return releases[i].day
	case i == 0 || i == len(releases):
		return 0
	}
	from, to := releases[i-1], releases[i]
	return from.day + (to.day-from.day)*(version-from.version)/(to.version-from.version)
}

// Agent returns the traits of a user agent.
func (r *Rules) Agent(agent []byte) Agent {
	var buffer [320]byte
	text := bytes.Trim(appendLower(buffer[:0], agent[:min(len(agent), len(buffer))]), `"'\ `)
	has := func(word []byte) bool { return bytes.Contains(text, word) }
	says, version := program, int64(0)
	switch {
	case len(text) == 0 || string(text) == "-":
		says = noAgent
	case r.agents.catalogue.IsPerson(agent):
		says = ownPerson
	case hasAnyPrefix(text, r.agents.trusted) || hasAnyPrefix(text[bytes.LastIndexByte(text, ' ')+1:], r.agents.trusted):
		says = trusted
	case slices.ContainsFunc(r.agents.misspelt, has):
		says = impossible
	case bytes.HasPrefix(text, []byte("mozilla/")) && !isEmbedded(text):
		says, version = browserClaim(text), r.agents.versionTraits(text)
	}
	return Agent{int64(xxh3.Hash(agent)), version | int64(says)}
}

// MayBePersons reports whether people could send an agent. That leaves out only a browser's agent that is impossible
// or malformed: somebody still uses every old browser.
func (r *Rules) MayBePersons(agent []byte) bool {
	says := r.Agent(agent).claim()
	return says != oddBrowser && says != impossible
}

// age is how many months old the browser is on a day, or 0 if that is not known.
func (a Agent) age(date int32) int64 {
	if a.released() == 0 {
		return 0
	}
	return int64(date-a.released()) * 12 / 365
}

func (r *Rules) isLikely(a Agent, date int32) bool {
	return a.claim() == browser && a.age(date) < r.oldMonths
}

// isEmbedded is true of mail and office programs, which fetch single files under an old browser's name.
func isEmbedded(lower []byte) bool {
	return bytes.Contains(lower, []byte("office")) || bytes.Contains(lower, []byte("outlook")) || bytes.Contains(lower, []byte("thunderbird"))
}

func (r *agentRules) versionTraits(lower []byte) int64 {
	for i, mark := range versionMarks {
		_, rest, found := bytes.Cut(lower, mark)
		if !found {
			continue
		}
		version := 0
		for n := 0; n < min(len(rest), 4) && rest[n]-'0' <= 9; n++ {
			version = 10*version + int(rest[n]-'0')
		}
		return int64(i)<<8 | int64(version)<<16 | int64(dayOf(r.releases[i], version))<<32
	}
	return 0
}

func browserClaim(lower []byte) claim {
	_, windows, _ := bytes.Cut(lower, []byte("windows nt "))
	_, chrome, _ := bytes.Cut(lower, []byte(" chrome/"))
	chrome, _, _ = bytes.Cut(chrome, []byte(" "))
	switch {
	case len(windows) > 4 && !isWindowsVersion(windows):
		return impossible
	case bytes.IndexByte(lower, '(') < 0 || len(chrome) > 0 && bytes.Count(chrome, []byte(".")) != 3:
		return oddBrowser
	}
	return browser
}

// isWindowsVersion lets 11.0 pass: no Windows sends it, but some people's add-ons do.
func isWindowsVersion(text []byte) bool {
	return bytes.HasPrefix(text, []byte("10")) || bytes.HasPrefix(text, []byte("11")) || text[0] >= '3' && text[0] <= '6' && text[1] == '.'
}
