package stats

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// mostNamed bounds a list inside a sentence.
const mostNamed = 10

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func rounded(x float64) string { return comma(int64(math.Round(x))) }

func firstFew(items []string) string {
	if len(items) <= mostNamed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(items[:mostNamed], ", "), comma(len(items)-mostNamed))
}

// FormatP spells a p-value to three digits, and never as 0.
func FormatP(p float64) string {
	if p < 1e-300 {
		return "< 1e-300"
	}
	return fmt.Sprintf("%.3g", p)
}

func pEquals(p float64) string { return strings.Replace("p = "+FormatP(p), "= <", "<", 1) }
