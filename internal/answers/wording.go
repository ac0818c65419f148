package answers

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"logmill/internal/query"
)

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func plural[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }

func percent(part, whole int64) string { return query.SpellShare(ratio(part, whole).Float) }

// decimal keeps about three digits of a small number, and all the whole ones of a large.
func decimal(x float64) string {
	if x >= 99.95 || x <= -99.95 {
		return humanize.FormatFloat("#,###.", x)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// duration spells milliseconds in a unit that suits them.
func duration(millis int64) string {
	switch seconds := float64(millis) / 1000; {
	case seconds < 1:
		return fmt.Sprintf("%d ms", millis)
	case seconds < 120:
		return decimal(seconds) + " s"
	case seconds < 7200:
		return decimal(seconds/60) + " min"
	default:
		return decimal(seconds/3600) + " h"
	}
}

// brief keeps a text from a log from swamping a sentence.
func brief(text string) string {
	if cut := fmt.Sprintf("%.80s", text); cut != text {
		return cut + "…"
	}
	return text
}
