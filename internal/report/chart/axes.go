package chart

import (
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"logmill/internal/report/markup"
)

// A chart is drawn narrow, so that its text stays legible on a phone.
const (
	width, height vg.Length = 400, 200
	// plotWidth is about what the axis and its labels leave of the width.
	plotWidth = width - 50
)

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor, p.TextHandler = nil, labelHandler{p.TextHandler}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Width, axis.Tick.Width, axis.Tick.Length, axis.Padding = 0, 0, 3, 3
		axis.Tick.Label.Font, axis.Tick.Label.Handler = labelFont, p.TextHandler
	}
	p.X.Padding = 5
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = paint{class: "grid"}, nil
	p.Add(grid)
	return p
}

func renderPlot(label string, p *plot.Plot, height vg.Length) markup.HTML {
	return render(label, width, height, func(c draw.Canvas) { p.Draw(draw.Crop(c, 2, -4, 2, -4)) })
}

// countAxis runs from 0 to a round number that holds every value, in whole steps.
func countAxis(axis *plot.Axis) {
	top := max(axis.Max, 1)
	unit := math.Pow(10, math.Floor(math.Log10(max(top/5, 1))))
	step := 10 * unit
	for _, multiple := range []float64{5, 2, 1} {
		if 5*multiple*unit >= top {
			step = multiple * unit
		}
	}
	axis.Min, axis.Max = 0, step*math.Ceil(top/step)
	var ticks plot.ConstantTicks
	for value := 0.0; value <= axis.Max; value += step {
		ticks = append(ticks, plot.Tick{Value: value, Label: short(value)})
	}
	axis.Tick.Marker = ticks
}

// logAxis runs between round numbers that hold every value.
func logAxis(axis *plot.Axis) {
	multiples := []float64{1, 2, 5}
	if axis.Max > 100*axis.Min {
		multiples = multiples[:1]
	}
	var ticks plot.ConstantTicks
	for power := 1.0; ; power *= 10 {
		for _, multiple := range multiples {
			value := multiple * power
			if value <= axis.Min {
				ticks = ticks[:0]
			}
			ticks = append(ticks, plot.Tick{Value: value, Label: short(value)})
			if value >= axis.Max && len(ticks) > 1 {
				axis.Scale, axis.Min, axis.Max, axis.Tick.Marker = plot.LogScale{}, ticks[0].Value, value, ticks
				return
			}
		}
	}
}

// labelAxis puts position i under labels[i], and spells out as many as fit.
func labelAxis(axis *plot.Axis, labels []string) {
	longest := 0
	for _, label := range labels {
		longest = max(longest, len(label))
	}
	fit := max(int(plotWidth)/(6*longest+10), 1)
	var ticks plot.ConstantTicks
	for i := 0; i < len(labels); i += (len(labels) + fit - 1) / fit {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: labels[i]})
	}
	axis.Min, axis.Max, axis.Tick.Marker = -0.5, float64(len(labels))-0.5, ticks
}

// short spells a round number on an axis.
func short(value float64) string {
	if value < 1000 {
		return humanize.Comma(int64(value))
	}
	return strings.ReplaceAll(humanize.SIWithDigits(value, 2, ""), " ", "")
}
