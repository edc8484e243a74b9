package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// drawPoints draws a dot for each point, and a line from the dot to its numbered mark. The marks
// avoid the positions in labels, which the roofs' labels cover.
func (r roofs) drawPoints(c draw.Canvas, at func(x, y float64) vg.Point, labels []vg.Point) {
	var (
		shown []int
		taken []vg.Point // the dots of those, and then their marks
	)
	for i, p := range r.points {
		if drawable(p.Intensity()) && drawable(p.Rate()) {
			shown, taken = append(shown, i), append(taken, at(p.Intensity(), p.Rate()))
		}
	}
	for _, dot := range taken {
		mark := clearPlace(c, dot, slices.Concat(taken, labels))
		taken = append(taken, mark)
		c.StrokeLine2(draw.LineStyle{Color: color.Gray{Y: 0x66}, Width: 0.5}, dot.X, dot.Y, mark.X, mark.Y)
	}
	for k, i := range shown {
		c.DrawGlyph(draw.GlyphStyle{Color: color.Black, Radius: 2.2, Shape: draw.CircleGlyph{}}, taken[k])
		drawMark(c, taken[len(shown)+k], i)
	}
}

// clearPlace searches rings around a dot for room for its mark, starting below
// and to the right, away from the roofs.
func clearPlace(c draw.Canvas, at vg.Point, taken []vg.Point) (mark vg.Point) {
	for try := range 64 {
		sin, cos := math.Sincos(float64(try-1) * math.Pi / 4)
		mark = at.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(markRadius * vg.Length(3+2*(try/8))))
		crowded := slices.ContainsFunc(taken, func(t vg.Point) bool { return t.Sub(mark).Dot(t.Sub(mark)) < 4.4*markRadius*markRadius })
		if !crowded && c.Contains(mark) {
			break
		}
	}
	return mark
}

func drawMark(c draw.Canvas, at vg.Point, i int) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: color.Gray{Y: 0x44}, Radius: markRadius, Shape: draw.CircleGlyph{}}, at)
	style := figure.Style(8)
	style.Color, style.XAlign, style.YAlign = color.White, text.XCenter, text.YCenter
	c.FillText(style, at.Add(vg.Point{Y: 0.8}), strconv.Itoa(i+1))
}

func (r roofs) drawKey(c draw.Canvas, sizes layout) {
	style := figure.Style(9)
	style.YAlign = text.YCenter
	for i, point := range r.points {
		at := vg.Point{X: c.Min.X + markRadius, Y: c.Max.Y - sizes.keyRow*(vg.Length(i)+0.5)}
		drawMark(c, at, i)
		for k, cell := range []string{
			figure.Label(point.Name, 48), figure.Number(point.Intensity()) + " flop/byte", figure.Number(point.Rate()) + " Gflop/s", r.verdict(point),
		} {
			c.FillText(style, at.Add(sizes.cells[k]).Add(vg.Point{Y: 0.8}), cell)
		}
	}
}

func (r roofs) verdict(p roofline.Point) string {
	if roof, ok := r.Limit(p); ok {
		return fmt.Sprintf("%.0f%% of the %s roof", 100*p.Rate()/roof.Rate, figure.Label(roof.Name, 12))
	}
	if len(r.Roofs(p.Intensity())) > 0 && drawable(p.Rate()) && drawable(p.Intensity()) {
		return "above every roof"
	}
	return ""
}
