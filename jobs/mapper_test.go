package jobs

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"logmill/internal/crawler"
)

func TestBurstsLeaveTheTablesAsTheyAre(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	// Few values, so that visitors differ in a single part, and some many, so that bursts are displaced.
	text := func() string {
		return pick("a", "ab", "b", "\xff", "a same ending", "b same ending", strings.Repeat("x", maxLogged), strconv.Itoa(random.IntN(1000)))
	}
	var hits []hit
	visitors := make([]hit, 20)
	for at := int64(weekLong - 2*hour); at < weekLong+2*hour; at += int64(random.IntN(2)) {
		h := &visitors[random.IntN(len(visitors))]
		if random.IntN(10) == 0 {
			*h = hit{site: pick("", "a", "b", strconv.Itoa(random.IntN(2*maxDays))), client: text(), agent: text(),
				crawler: pick("", "Googlebot", "Bingbot"), verification: crawler.Verification(random.IntN(3)), kind: Kind(random.IntN(5))}
		}
		h.at, h.bytes, h.url, h.method = at+int64(random.IntN(5)), at, pick("/", "/a", "/robots.txt"), pick("GET", "GET", "HEAD")
		h.status = []int{200, 200, 404, 418, 451, 999}[random.IntN(6)]
		h.referrer, h.millis = pick("", "https://bing.com/", "http://a.example/b"), int32(random.IntN(5))
		hits = append(hits, *h)
	}
	hits = append(hits, by("CCBot", slices.Repeat(hitsAt(hour), 3*maxTimes)...)...)

	for _, gap := range []int64{1, 7, 40, 1000, 30 * minute} {
		settings := withRobots("User-agent: *\nDisallow: /a\nCrawl-delay: 2")
		settings.VisitGap = gap
		for _, job := range append(Default()[1:], Calendar) {
			made := runInOrder(t, job, settings, asSegments, hits)
			if !job.NeedsRequests {
				wantSameTables(t, job, made, runInOrder(t, job, settings, asLines(true), hits))
				wantSameTables(t, job, made, runInOrder(t, job, settings, asLines(false), hits))
			}
			if table := job.Tables[0]; len(made.files[table]) != 2 {
				t.Errorf("with a gap of %d s, %s lacks a week", gap, table.Name())
			}
		}
	}
}

func TestABusySiteGivesTheSameTables(t *testing.T) {
	var hits []hit
	for i := range 8 * trialLines {
		hits = append(hits, hit{at: int64(i), client: strconv.Itoa(i % 1000), crawler: []string{"", "", "Googlebot"}[i%3], status: 200 + i%7})
	}
	for _, job := range []*Job{Status, Crawlers, Conduct, Traffic, Agents} {
		wantSameTables(t, job, runInOrder(t, job, Settings{}, asSegments, hits), runInOrder(t, job, Settings{}, asLines(true), hits))
	}
}
