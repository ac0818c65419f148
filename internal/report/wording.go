package report

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"logmill/internal/civil"
	"logmill/internal/crawler"
	"logmill/internal/termtext"
)

// How many bytes of the page a text from a log may take.
const (
	maxName     = 40
	maxCell     = 200
	maxSentence = 1500
)

// clip spells out what is invisible in text, and cuts it to take at most size bytes once escaped.
func clip(text string, size int) string {
	text = termtext.Escape(text[:min(len(text), size+4)]) // with room to finish a character
	escapes := 0
	for i, r := range text {
		if i+escapes >= size {
			return text[:i] + "…"
		}
		if strings.ContainsRune(`<>&'"`, r) {
			escapes += 4
		}
	}
	return text
}

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func plural[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }

func nounFor[N int | int64](n N, noun string) string { return english.PluralWord(int(n), noun, "") }

// ratio is nil when there is no whole to be a part of.
func ratio(part, whole int64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

// percent never rounds to none or to all.
func percent(share float64) string {
	switch {
	case share == 0 || share == 1:
		return strconv.Itoa(int(100*share)) + "%"
	case share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return strconv.FormatFloat(100*share, 'f', 1, 64) + "%"
}

func percentOf(part, whole int64) string { return percent(float64(part) / float64(max(whole, 1))) }

func spellBytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

func spellDay(day civil.Date) string { return day.Time().Format("2 Jan 2006") }

func spellDays(first, last civil.Date) string {
	if first == last {
		return spellDay(first)
	}
	return spellDay(first) + " to " + spellDay(last)
}

// axisLabel names a day on an axis that runs from first to last.
func axisLabel(day, first, last civil.Date) string {
	if last-first > 300 {
		return spellDay(day)
	}
	return day.Time().Format("2 Jan")
}

func spellStatus(status int) string {
	if status == 0 {
		return "0 (no answer)"
	}
	return strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
}

var purposeNames = map[crawler.Purpose]string{
	crawler.Search: "Search engine", crawler.AITraining: "AI training", crawler.AISearch: "AI search", crawler.UserFetch: "Fetch for a user",
	crawler.SEO: "SEO tool", crawler.Social: "Link preview", crawler.Feed: "Feed reader", crawler.Monitor: "Monitor",
	crawler.Archive: "Archive", crawler.Scanner: "Scanner", crawler.Library: "HTTP library",
}

func spellPurpose(purpose crawler.Purpose) string { return cmp.Or(purposeNames[purpose], "Other") }

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(strings.Fields(strings.Join(all, " ")), " ")
}

// commandLineAdvice matches a clause that names a flag or a command.
var commandLineAdvice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[.:;] |\n)[^.:;\n"]*(\B--[a-z]|['“]logmill [a-z])(\.\S|[^.;\n])*`)
})

// WithoutCommands takes out of a message the advice that only someone at a terminal can follow.
func WithoutCommands(message string) string {
	return strings.TrimLeft(commandLineAdvice().ReplaceAllString(message, ""), ".; ")
}
