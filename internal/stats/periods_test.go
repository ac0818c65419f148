package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The first value is from counting all 792 choices, and the others are SciPy's mannwhitneyu (exact) and kruskal.
func TestPeriodsPValues(t *testing.T) {
	tied := Daily{[]int64{10, 12, 12, 15, 9, 30, 11}, []int64{14, 12, 22, 31, 18}}
	for want, d := range map[float64]Daily{
		84.0 / 792:           tied,
		0.04797979797979798:  {[]int64{10, 12, 13, 15, 9, 30, 11}, []int64{14, 16, 22, 31, 18}},
		0.013023186776648288: {slices.Repeat(tied.Before, 2), slices.Repeat(tied.After, 2)},
	} {
		if got, back := d.p(), (Daily{d.After, d.Before}).p(); math.Abs(got-want) > 1e-12 || math.Abs(back-want) > 1e-12 {
			t.Errorf("%v: p = %v, and backwards %v; want %v", d, got, back, want)
		}
	}
}

func TestShiftVerdicts(t *testing.T) {
	week, none := []int64{100, 120, 90, 105, 95, 60, 70}, make([]int64, 7)
	for _, c := range []struct {
		Daily
		want string
	}{
		{Daily{week, []int64{200, 240, 180, 210, 190, 125, 140}}, ChangeUp},
		{Daily{slices.Repeat(week, 4), []int64{5}}, ChangeDown},
		{Daily{slices.Repeat(week, 4), week}, ShiftNoise},
		{Daily{week, []int64{100, 120, 9000, 105, 95, 60, 70}}, ShiftNoise},
		{Daily{none, week}, ChangeNew},
		{Daily{week, none}, ChangeGone},
		{Daily{slices.Repeat([]int64{3, 0, 1}, 10), []int64{0}}, ShiftNoise},
		{Daily{none, []int64{0, 0, 300}}, ShiftNoise},
		{Daily{[]int64{100}, []int64{900}}, ShiftTooFewDays},
		{Daily{nil, week}, ShiftTooFewDays},
	} {
		if got := Shifts([]Daily{c.Daily}, 0.05)[0].Verdict; got != c.want {
			t.Errorf("%v: %s, want %s", c.Daily, got, c.want)
		}
	}
}

// Figures vary by a third from day to day. Only those that are multiplied should be called changed.
func TestShiftsOnSimulatedWeeks(t *testing.T) {
	for _, c := range []struct {
		days, figures, changed int
		factor                 float64
		leastFound             int // in a hundred
	}{{7, 30, 1, 3, 80}, {7, 300, 1, 3, 70}, {7, 300, 300, 2, 90}, {4, 300, 100, 3, 75}, {7, 300, 0, 1, 0}, {3, 300, 0, 1, 0}} {
		random := rand.New(rand.NewPCG(1, 2))
		period := func(usual float64) (days []int64) {
			for range c.days {
				days = append(days, int64(usual*math.Exp(0.3*random.NormFloat64())))
			}
			return days
		}
		const sites = 20
		found, falseAlarms, alarmed := 0, 0, 0
		for range sites {
			figures := make([]Daily, c.figures)
			for i := range figures {
				usual, factor := float64(100+3*i), 1.0
				if i < c.changed {
					factor = c.factor
				}
				figures[i] = Daily{period(usual), period(factor * usual)}
			}
			before := falseAlarms
			for i, shift := range Shifts(figures, 0.05) {
				if i < c.changed && shift.Verdict == ChangeUp {
					found++
				} else if shift.Real() {
					falseAlarms++
				}
			}
			alarmed += min(1, falseAlarms-before)
		}
		t.Logf("%+v: %d of %d changes found; %d false alarms, on %d of %d sites", c, found, sites*c.changed, falseAlarms, alarmed, sites)
		if 100*found < c.leastFound*sites*c.changed || falseAlarms > 2+(sites+found)*7/100 {
			t.Fail()
		}
	}
}
