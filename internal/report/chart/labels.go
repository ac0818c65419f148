package chart

import (
	"sync"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// labelFont has the metrics of Arial, which the style sheet asks for.
var labelFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 11}

// maxMeasured bounds the labels that a long-running server remembers.
const maxMeasured = 4096

type box struct{ width, height, depth vg.Length }

// measured holds each label's box. Charts share most labels and ask for each several times, and measuring is slow.
var measured = struct {
	sync.Mutex
	boxes map[string]box
}{boxes: map[string]box{}}

// labelHandler lays out labels of one level line in labelFont, which all are.
type labelHandler struct{ text.Handler }

func (h labelHandler) Box(label string, _ font.Font) (width, height, depth vg.Length) {
	measured.Lock()
	defer measured.Unlock()
	b, ok := measured.boxes[label]
	if !ok {
		if len(measured.boxes) == maxMeasured {
			clear(measured.boxes)
		}
		b.width, b.height, b.depth = h.Handler.Box(label, labelFont)
		measured.boxes[label] = b
	}
	return b.width, b.height, b.depth
}

func (h labelHandler) Extents(font.Font) font.Extents {
	return labelExtents()
}

var labelExtents = sync.OnceValue(func() font.Extents { return text.Plain{Fonts: font.DefaultCache}.Extents(labelFont) })

func (h labelHandler) Draw(c vg.Canvas, label string, style text.Style, at vg.Point) {
	if label == "" {
		return
	}
	width, ascent, _ := h.Box(label, labelFont)
	at.Y += style.Height(label)*vg.Length(style.YAlign) - ascent
	c.FillString(font.Face{}, at.Add(vg.Point{X: width * vg.Length(style.XAlign), Y: labelFont.Size}), label)
}
