package answers

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

// The signs that a URL is one of an endless series.
const (
	repeatingPath = "repeating path"
	sessionID     = "session id"
	calendar      = "calendar"
	manyQueries   = "many queries"
)

// A few URLs with a sign are no trap. A query is the weakest sign, and takes more.
const leastTrapURLs, leastQueryTrapURLs = 10, 50

var _ = query.Declare(query.Worked{
	Column: query.Column{Name: "trap"},
	From:   names("url", "day"),
	Value:  func(in []query.Value) query.Value { return query.TextValue(trapSign(in[0].Text, in[1].Time().Year())) },
})

var yearMonth = regexp.MustCompile(`(?:^|\D)(20\d\d)[-/](?:0?[1-9]|1[0-2])(?:\D|$)`)

// trapSign returns the sign that a URL asked for in a year has, or "".
func trapSign(url string, year int) string {
	path, query, _ := strings.Cut(url, "?")
	switch {
	case repeats(path):
		return repeatingPath
	case hasSession(url):
		return sessionID
	case namesLaterYear(url, year):
		return calendar
	case query != "" && !namesOneItem(query):
		return manyQueries
	}
	return ""
}

func hasSession(url string) bool {
	for name, rest, ok := strings.Cut(url, "="); ok; name, rest, ok = strings.Cut(rest, "=") {
		name = strings.ToLower(name[strings.LastIndexAny(name, "?&;")+1:])
		if slices.Contains(names("sid", "session", "cfid", "zenid", "oscsid"), name) || strings.Contains(name, "sess") && strings.HasSuffix(name, "id") {
			return true
		}
	}
	return false
}

// namesOneItem reports whether a query is how many sites name a real page, or the version of an asset.
func namesOneItem(query string) bool {
	name, _, _ := strings.Cut(strings.ToLower(query), "=")
	return !strings.Contains(query, "&") && (strings.HasSuffix(name, "id") || slices.Contains(names("p", "title", "slug", "sku", "t", "v", "ver"), name))
}

// repeats reports whether a word stands three times in a path, as relative links make it.
func repeats(path string) bool {
	if strings.Count(path, "/") < 3 {
		return false
	}
	parts := strings.Split(path, "/")
	slices.Sort(parts)
	for i := 2; i < len(parts); i++ {
		if parts[i] == parts[i-2] && strings.Trim(parts[i], "0123456789") != "" {
			return true
		}
	}
	return false
}

func namesLaterYear(url string, year int) bool {
	if !strings.Contains(url, "/20") && !strings.Contains(url, "=20") { // which spares most URLs the pattern
		return false
	}
	match := yearMonth.FindStringSubmatch(url)
	if match == nil {
		return false
	}
	named, _ := strconv.Atoi(match[1]) // it is four digits
	return named > year
}

// Traps names the places where crawlers find new URLs without end.
func Traps(ctx context.Context, snapshot *dataset.Snapshot, f query.Filter, top int) (*Answer, error) {
	by := func(place string, least int64, signs ...string) query.Grouping {
		return query.Grouping{By: names("site", place, "trap"), Measures: names("distinct_url", "requests", "bytes"), SortBy: "distinct_url",
			Top: top, Only: query.Filter{}.Is("trap", signs...), Having: func(values []query.Value) bool { return values[0].Int >= least }}
	}
	f, _ = crawling(f) // the others cannot be trapped, so that needs no note
	groups, a, err := ask(ctx, snapshot, f.Is("method", "GET"),
		by("section", leastTrapURLs, repeatingPath, sessionID, calendar), by("path", leastQueryTrapURLs, manyQueries))
	if err != nil {
		return nil, err
	}
	t := &Table{ID: "traps", Title: "Likely crawler traps", Columns: names("site", "place", "trap", "distinct_url", "requests", "bytes"),
		Note: "The place is a section, or for many queries one path.", Of: groups[0].Distinct + groups[1].Distinct}
	for _, g := range slices.Concat(groups[0].Top, groups[1].Top) {
		t.Rows = append(t.Rows, slices.Concat(g.Key, g.Values))
	}
	t.rank("distinct_url", top)
	if t.Of == 0 {
		a.say("No crawler trap shows.")
		return a, nil
	}
	a.Tables = append(a.Tables, t)
	a.say("Crawlers may be trapped in %s. The largest is %s (%s), with %s in %s.", plural(t.Of, "place"), brief(t.Cell(0, "place").Text),
		t.Cell(0, "trap").Text, plural(t.Cell(0, "distinct_url").Int, "URL"), plural(t.Cell(0, "requests").Int, "request"))
	return a, nil
}
