package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// exactUpTo is the number of days in both periods up to which p is counted out, as chi-squared is rough there.
const exactUpTo = 20

// Verdicts on a Shift, besides ChangeNew, ChangeGone, ChangeUp and ChangeDown.
const (
	ShiftNoise      = "noise"
	ShiftTooFewDays = "too few days"
)

// Daily is one figure on each day of two periods.
type Daily struct{ Before, After []int64 }

// Shift says whether a figure differs between two periods by more than it does from day to day.
type Shift struct {
	Verdict string
	// P is adjusted for the figures that were tested together. It is nil for a figure that is too small to test.
	P *float64
}

// Real reports whether the difference is more than noise.
func (s Shift) Real() bool { return s.Verdict != ShiftNoise && s.Verdict != ShiftTooFewDays }

// Shifts judges some figures together. A difference is real if a test of the days finds it at the level alpha, or if it
// would stand out as one week's does in [Changes], which needs only one of the periods to be long.
func Shifts(figures []Daily, alpha float64) []Shift {
	shifts := make([]Shift, len(figures))
	var tested []*float64
	for i, d := range figures {
		// Leaving out the rare figures, whichever period they fall in, leaves the others more of alpha.
		if len(d.Before) > 0 && len(d.After) > 0 && total(d.Before)+total(d.After) >= leastCount {
			shifts[i].P = new(min(d.p(), d.pApart()))
			tested = append(tested, shifts[i].P)
		}
	}
	slices.SortFunc(tested, func(a, b *float64) int { return cmp.Compare(*a, *b) })
	// Benjamini and Hochberg's adjustment. A week against a week has no rank p under 1 in 1,716, so a correction that
	// multiplies the least p by the number of figures would call all of a hundred sections noise, whatever they did.
	adjusted := 1.0
	for i, p := range slices.Backward(tested) {
		adjusted = min(adjusted, *p*float64(len(tested))/float64(i+1))
		*p = adjusted
	}
	for i, d := range figures {
		shifts[i].Verdict = d.verdict(shifts[i].P != nil && *shifts[i].P < alpha)
	}
	return shifts
}

func (d Daily) verdict(significant bool) string {
	shorter, longer := min(len(d.Before), len(d.After)), max(len(d.Before), len(d.After))
	if shorter == 0 || longer < leastBaseline {
		return ShiftTooFewDays
	}
	beyondNoise := significant || d.standsOut()
	// One burst is no habit, and a short silence is no absence.
	habit := func(days []int64) bool { return median(floats(days))*float64(shorter) >= leastCount }
	switch {
	case total(d.Before) == 0 && (beyondNoise || habit(d.After)):
		return ChangeNew
	case total(d.After) == 0 && (beyondNoise || habit(d.Before)):
		return ChangeGone
	case !beyondNoise:
		return ShiftNoise
	case d.rankGap() > 0:
		return ChangeUp
	}
	return ChangeDown
}

// standsOut holds the shorter period's median day against the days of the longer.
func (d Daily) standsOut() bool {
	baseline, other := floats(d.Before), floats(d.After)
	if len(other) > len(baseline) {
		baseline, other = other, baseline
	}
	_, unusual := judge(int64(math.Round(median(other))), baseline)
	return unusual
}

// rankGap is how far the ranks of the days after add up to more than chance would give them.
func (d Daily) rankGap() float64 {
	all := ranks(slices.Concat(d.After, d.Before))
	return total(all[:len(d.After)]) - float64(len(d.After)*(len(all)+1))/2
}

// p is two-sided. With two groups the test is also known as Mann and Whitney's.
func (d Daily) p() float64 {
	all, gap := ranks(slices.Concat(d.After, d.Before)), d.rankGap()
	n := float64(len(all))
	if gap == 0 {
		return 1
	} else if len(all) <= exactUpTo {
		return shareAsFarOut(all, min(len(d.Before), len(d.After)), gap)
	}
	variance := 0.0
	for _, rank := range all {
		variance += square(rank-(n+1)/2) / (n - 1)
	}
	return chiSquaredTail(square(gap)*n/float64(len(d.Before)*len(d.After))/variance, 1)
}

// pApart is for periods whose days do not overlap, of which ranks cannot tell how far apart they lie. It is Student's
// two-sided test on logarithms, with at least the variance that chance alone gives to counts. Otherwise it is 1.
func (d Daily) pApart() float64 {
	df := float64(len(d.Before) + len(d.After) - 2)
	if df < 2 || slices.Max(d.Before) >= slices.Min(d.After) && slices.Max(d.After) >= slices.Min(d.Before) {
		return 1
	}
	var means [2]float64
	var squares, byChance, weight float64
	for i, days := range [][]int64{d.Before, d.After} {
		logs, n := floats(days), float64(len(days))
		for day, count := range logs {
			logs[day] = math.Log1p(count)
		}
		means[i] = total(logs) / n
		for _, x := range logs {
			squares += square(x - means[i])
		}
		byChance += math.Exp(-means[i]) / n
		weight += 1 / n
	}
	tSquared := square(means[1]-means[0]) / max(squares/df*weight, square(leastSpread)*weight, byChance)
	return mathext.RegIncBeta(df/2, 0.5, df/(df+tSquared))
}

// shareAsFarOut is the share of all choices of some ranks whose sum lies at least gap from the middle.
func shareAsFarOut(all []float64, chosen int, gap float64) float64 {
	ways := make([][exactUpTo*(exactUpTo+1) + 1]float64, chosen+1) // by number chosen, and by twice their sum
	ways[0][0] = 1
	for _, rank := range all {
		for n := chosen; n > 0; n-- {
			for sum := int(2 * rank); sum < len(ways[n]); sum++ {
				ways[n][sum] += ways[n-1][sum-int(2*rank)]
			}
		}
	}
	farOut := 0.0
	for sum, count := range ways[chosen] {
		if math.Abs(float64(sum-chosen*(len(all)+1))) >= 2*math.Abs(gap) {
			farOut += count
		}
	}
	return farOut / total(ways[chosen][:])
}

func total[N int64 | float64](values []N) (sum float64) {
	for _, v := range values {
		sum += float64(v)
	}
	return sum
}

func floats(values []int64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}
