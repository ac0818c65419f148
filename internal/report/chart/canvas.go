package chart

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"logmill/internal/report/markup"
)

// paint is a colour that the page's style sheet chooses, so that a chart follows dark mode and print.
type paint struct {
	color.Gray
	class string
	title string // shown under the pointer
}

// canvas is gonum/plot's drawing surface as inline SVG. The library's own vgsvg writes fixed colours
// in style attributes, which the page's Content-Security-Policy forbids.
type canvas struct {
	out    markup.Builder
	height vg.Length
	paint  paint
	width  vg.Length // of lines
	path   []byte
}

// render returns the SVG of what drawing draws. Label describes it to a screen reader.
func render(label string, width, height vg.Length, drawing func(draw.Canvas)) markup.HTML {
	c := &canvas{height: height}
	c.out.Add(`<svg role="img" aria-label="{}" viewBox="0 0 {} {}">`, label, coordinate(width), coordinate(height))
	drawing(draw.NewCanvas(c, width, height))
	c.out.Add(`</svg>`)
	return c.out.HTML()
}

func (c *canvas) SetLineWidth(width vg.Length) { c.width = width }

func (c *canvas) SetColor(colour color.Color) { c.paint, _ = colour.(paint) }

func (c *canvas) Stroke(path vg.Path) {
	if c.width > 0 {
		c.addPath("line", path)
	}
}

func (c *canvas) Fill(path vg.Path) {
	hasArea := slices.ContainsFunc(path, func(step vg.PathComp) bool {
		return step.Type == vg.ArcComp || step.Type == vg.LineComp && step.Pos.Y != path[0].Pos.Y
	})
	if hasArea {
		c.addPath("fill", path)
	}
}

func (c *canvas) FillString(_ font.Face, at vg.Point, text string) {
	c.out.Add(`<text x="{}" y="{}">{}</text>`, coordinate(at.X), coordinate(c.height-at.Y), text)
}

func (c *canvas) addPath(kind string, path vg.Path) {
	c.path = c.path[:0]
	for _, step := range path {
		switch step.Type {
		case vg.MoveComp:
			c.addPoint("M", step.Pos)
		case vg.LineComp:
			c.addPoint("L", step.Pos)
		case vg.ArcComp:
			c.addArc(step)
		case vg.CloseComp:
			c.path = append(c.path, 'Z')
		}
	}
	c.out.Add(`<path class="{} {}" d="{}">`, kind, c.paint.class, markup.HTML(c.path))
	if c.paint.title != "" {
		c.out.Add(`<title>{}</title>`, c.paint.title)
	}
	c.out.Add(`</path>`)
}

// addArc draws two halves, as one SVG arc cannot make a full circle.
func (c *canvas) addArc(arc vg.PathComp) {
	at := func(part float64) vg.Point {
		sin, cos := math.Sincos(arc.Start + part*arc.Angle)
		return arc.Pos.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(arc.Radius))
	}
	lead, radius, clockwise := "L", coordinate(arc.Radius), "0 "
	if len(c.path) == 0 {
		lead = "M"
	}
	if arc.Angle < 0 {
		clockwise = "1 "
	}
	command := "A" + radius + " " + radius + " 0 0 " + clockwise
	c.addPoint(lead, at(0))
	c.addPoint(command, at(0.5))
	c.addPoint(command, at(1))
}

func (c *canvas) addPoint(command string, p vg.Point) {
	c.path = appendCoordinate(append(c.path, command...), p.X)
	c.path = appendCoordinate(append(c.path, ' '), c.height-p.Y)
}

func appendCoordinate(out []byte, length vg.Length) []byte {
	return strconv.AppendFloat(out, float64(int64(math.Round(10*float64(length))))/10, 'f', -1, 64)
}

func coordinate(length vg.Length) string { return string(appendCoordinate(nil, length)) }

// No chart here has dashes, images or turned text.

func (*canvas) SetLineDash([]vg.Length, vg.Length)  {}
func (*canvas) DrawImage(vg.Rectangle, image.Image) {}
func (*canvas) Rotate(float64)                      {}
func (*canvas) Translate(vg.Point)                  {}
func (*canvas) Scale(float64, float64)              {}
func (*canvas) Push()                               {}
func (*canvas) Pop()                                {}
