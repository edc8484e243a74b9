// Package chart draws a roofline: the ceilings of a machine, and a numbered mark
// for each point. Call [Roofline], then write the figure as PNG or SVG.
package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// A Figure is a finished picture, with the methods WritePNG and WriteSVG.
type Figure = figure.Figure

const markRadius = 6.5

// A layout has the sizes of a chart. Under the plot is a key, with a row for each point.
type layout struct {
	width, plotHeight, keyIndent, keyRow vg.Length
	// cells are the places of a point's name, intensity, rate and roof, from its mark.
	cells [4]vg.Point
}

var (
	wide   = layout{620, 400, 36, 16, [4]vg.Point{{X: 12}, {X: 270}, {X: 350}, {X: 425}}}
	narrow = layout{290, 300, 0, 28, [4]vg.Point{{X: 12, Y: 5}, {X: 12, Y: -6}, {X: 90, Y: -6}, {X: 160, Y: -6}}}
)

// Options adjust a chart. The zero value is the default.
type Options struct {
	// Title defaults to "Cache-aware roofline", with the machine's name.
	Title string
	// Narrow lays the chart out for a phone, with the machine's name left out of the default title.
	Narrow bool
}

// Roofline draws the roofs of m, which may have no ceilings, with the points under
// them. A key gives each point's figures and its limiting roof. A point whose
// intensity or rate is not a positive number is only in the key.
func Roofline(m roofline.Machine, points []roofline.Point, opts Options) *Figure {
	title, sizes := "Cache-aware roofline", wide
	if opts.Narrow {
		sizes = narrow
	} else if m.Name != "" {
		title += " (" + m.Name + ")"
	}
	r := roofs{m, slices.Clone(points)}
	r.Levels = slices.DeleteFunc(slices.Clone(m.Levels), func(l roofline.Level) bool { return !drawable(l.Bandwidth) })
	keyHeight := sizes.keyRow * vg.Length(len(points))
	return figure.New(sizes.width, sizes.plotHeight+keyHeight, func(c draw.Canvas) {
		p := figure.Plot(cmp.Or(opts.Title, title), "Arithmetic intensity (flop/byte)", "Performance (Gflop/s)")
		r.setAxes(p)
		if opts.Narrow && p.X.Max > 100*p.X.Min { // There is room only for the powers of ten.
			p.X.Tick.Marker = plot.LogTicks{Prec: -1}
		}
		grid := plotter.NewGrid()
		grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 0xe4}, color.Gray{Y: 0xe4}
		p.Add(grid, r)
		p.Draw(draw.Crop(c, 0, -6, keyHeight+6, 0))
		r.drawKey(draw.Crop(c, sizes.keyIndent, 0, 0, keyHeight-c.Size().Y), sizes)
	})
}

// drawable reports whether v has a place on a logarithmic axis.
func drawable(v float64) bool { return v > 1e-30 && v < 1e30 }

// roofs is the plotter of the ceilings and the points.
type roofs struct {
	roofline.Machine
	points []roofline.Point
}

// top returns the higher peak, or +Inf if there is none.
func (r roofs) top() float64 {
	if top := max(r.Peak, r.FMAPeak); drawable(top) {
		return top
	}
	return math.Inf(1)
}

// setAxes shows every point and ridge, and enough of each slope for its label.
func (r roofs) setAxes(p *plot.Plot) {
	xs, ys := []float64{1}, []float64{r.Peak, r.FMAPeak}
	for _, point := range r.points {
		xs, ys = append(xs, point.Intensity()), append(ys, point.Rate())
	}
	for _, l := range r.Levels {
		xs = append(xs, r.top()/l.Bandwidth/8, r.top()/l.Bandwidth*4)
	}
	setLog(&p.X, xs)
	for _, l := range r.Levels {
		ys = append(ys, l.Bandwidth*p.X.Min, min(l.Bandwidth*p.X.Max, r.top()))
	}
	setLog(&p.Y, ys)
}

func setLog(axis *plot.Axis, values []float64) {
	values = slices.DeleteFunc(values, func(v float64) bool { return !drawable(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	axis.Min, axis.Max = slices.Min(values)/2, slices.Max(values)*2
	axis.Scale, axis.Tick.Marker, axis.Padding = plot.LogScale{}, plot.TickerFunc(figure.LogTicks), 0
}

// Plot draws the roofs and the marks.
func (r roofs) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	at := func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} }
	fastest := 0.0
	var labels []vg.Point
	for i, l := range r.Levels {
		end := min(r.top()/l.Bandwidth, p.X.Max)
		from, to := at(p.X.Min, l.Bandwidth*p.X.Min), at(end, l.Bandwidth*end)
		label := fmt.Sprintf("%s %s GB/s", figure.Label(l.Name, 16), figure.Number(l.Bandwidth))
		labels = append(labels, drawRoof(c, from, to, label, text.XLeft, draw.LineStyle{Color: figure.Color(i), Width: 1.6})...)
		fastest = max(fastest, l.Bandwidth)
	}
	if fastest == 0 {
		fastest = math.Inf(1)
	}
	for i, peak := range []float64{r.FMAPeak, r.Peak} {
		line := draw.LineStyle{Color: color.Gray{Y: 0x33}, Width: 1.6}
		if peak < r.top() {
			line.Dashes = []vg.Length{5, 3}
		}
		if drawable(peak) && (i == 0 || peak != r.FMAPeak) {
			label := fmt.Sprintf("%s %s Gflop/s", []string{"FP FMA", "FP"}[i], figure.Number(peak))
			labels = append(labels, drawRoof(c, at(max(p.X.Min, peak/fastest), peak), at(p.X.Max, peak), label, text.XRight, line)...)
		}
	}
	r.drawPoints(c, at, labels)
}

// drawRoof draws a line with a label along one end: above it, or below a dashed
// one, which may lie close under another. It returns points along the label.
func drawRoof(c draw.Canvas, from, to vg.Point, label string, end text.XAlignment, line draw.LineStyle) (covered []vg.Point) {
	c.StrokeLine2(line, from.X, from.Y, to.X, to.Y)
	style := figure.Style(9)
	style.XAlign, style.Rotation = end, math.Atan2(float64(to.Y-from.Y), float64(to.X-from.X))
	anchor, along, above := from, 10.0, 2.0
	if end == text.XRight {
		anchor, along = to, -4
	}
	if line.Dashes != nil {
		style.YAlign, above = text.YTop, -2
	}
	sin, cos := math.Sincos(style.Rotation)
	offset := func(along, above float64) vg.Point {
		return anchor.Add(vg.Point{X: vg.Length(along*cos - above*sin), Y: vg.Length(along*sin + above*cos)})
	}
	c.FillText(style, offset(along, above), label)
	for d := 0.0; d < float64(style.Width(label)); d += markRadius {
		covered = append(covered, offset(along+math.Copysign(d, along), 3*above))
	}
	return covered
}
