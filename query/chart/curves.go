package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
)

// An Estimate is a value at X, with its interval if it has one.
type Estimate struct{ X, Y, Low, High float64 }

// A Curve is a fitted line with the measurements that it fits.
type Curve struct {
	Name           string
	Measured, Line []Estimate // by ascending X
}

// CurveOptions name a chart of curves and its axes.
type CurveOptions struct{ Title, X, Y string }

// Curves draws each line in a band of its interval, on logarithmic axes. What is not
// positive is left out. The axes suit the lines, so a wide band may be cut off.
func Curves(curves []Curve, opts CurveOptions) *Figure {
	p := figure.Plot(opts.Title, opts.X, opts.Y)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColor, gridColor
	p.Add(grid)
	var key figure.Legend
	var front []plot.Plotter
	low, high := math.Inf(1), math.Inf(-1)
	for i, c := range curves {
		line := &plotter.Line{XYs: drawable(c.Line), LineStyle: draw.LineStyle{Color: figure.Color(i), Width: 1.6}}
		marks := &plotter.Scatter{XYs: drawable(c.Measured), GlyphStyle: draw.GlyphStyle{Color: figure.Color(i), Radius: 3, Shape: shapes[i%len(shapes)]}}
		for _, point := range slices.Concat(line.XYs, marks.XYs) {
			low, high = min(low, point.Y), max(high, point.Y)
		}
		front = append(front, line, marks)
		key.Add(c.Name, func(c draw.Canvas) { line.Thumbnail(&c); marks.Thumbnail(&c) })
	}
	if low > high {
		return key.Beside(p, 460, 340)
	}
	low, high = max(low, high/1e6)/2, high*3
	for i, c := range curves {
		ink := figure.Color(i)
		p.Add(band(c.Line, low, high, color.NRGBA{ink.R, ink.G, ink.B, 0x24}))
	}
	p.Add(front...)
	key.Add("95% interval", func(c draw.Canvas) { c.SetColor(gridColor); c.Fill(c.Path()) })
	p.X.Scale, p.X.Tick.Marker, p.X.Min, p.X.Max = plot.LogScale{}, plot.TickerFunc(figure.LogTicks), p.X.Min/1.08, p.X.Max*1.08
	p.Y.Scale, p.Y.Tick.Marker, p.Y.Min, p.Y.Max = plot.LogScale{}, plot.TickerFunc(figure.LogTicks), low, high
	return key.Beside(p, 460, 340)
}

func drawable(estimates []Estimate) (points plotter.XYs) {
	for _, e := range estimates {
		if e.X > 0 && e.X < largest && e.Y > 1/largest && e.Y < largest {
			points = append(points, plotter.XY{X: e.X, Y: e.Y})
		}
	}
	return points
}

// band returns the area of the intervals of a line, as far as it lies between two heights.
func band(line []Estimate, low, high float64, fill color.Color) *plotter.Polygon {
	var outline []Estimate
	for _, e := range line {
		outline = append(outline, Estimate{X: e.X, Y: min(max(e.High, low), high)})
	}
	for _, e := range slices.Backward(line) {
		outline = append(outline, Estimate{X: e.X, Y: min(max(e.Low, low), high)})
	}
	return &plotter.Polygon{XYs: []plotter.XYs{drawable(outline)}, Color: fill}
}
