package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/query"
)

// ScalingOptions name the columns of a scaling chart. Value and Resources are needed.
type ScalingOptions struct {
	Title     string
	Value     string // the time
	Resources string // the count of nodes or ranks: positive numbers, or their text
	Series    string // what each line stands for, such as the region
	// Study gives the ideal time: inversely proportional to the resources under
	// strong scaling, and constant under weak.
	Study query.Study
	// Lines bounds the series. Those with the greatest values are drawn, and the
	// legend says how many are not. The default is 8.
	Lines int
}

// Scaling draws time against resources, each series with its ideal as a dashed
// line from its first point. Under strong scaling both axes are logarithmic,
// unless a time is not positive.
func Scaling(rec arrow.Record, opts ScalingOptions) (*Figure, error) {
	c, err := average(rec, opts.Value, opts.Resources, opts.Series)
	if err != nil {
		return nil, err
	}
	all, ticks, err := seriesOf(c)
	if err != nil {
		return nil, fmt.Errorf("chart: column %q: %w", opts.Resources, err)
	}
	shown := all[:min(len(all), cmp.Or(max(opts.Lines, 0), 8))]

	p := figure.Plot(opts.Title, opts.Resources, c.title)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColor, gridColor
	p.Add(grid)
	var key figure.Legend
	for i, s := range shown {
		line := &plotter.Line{XYs: s.points, LineStyle: draw.LineStyle{Color: figure.Color(i), Width: 1.6}}
		marks := &plotter.Scatter{XYs: s.points, GlyphStyle: draw.GlyphStyle{Color: figure.Color(i), Radius: 3, Shape: shapes[i%len(shapes)]}}
		p.Add(s.ideal(opts.Study == query.Weak, figure.Color(i)), line, marks)
		key.Add(cmp.Or(s.name, "measured"), func(c draw.Canvas) { line.Thumbnail(&c); marks.Thumbnail(&c) })
	}
	key.Add("ideal", func(c draw.Canvas) { shown[0].ideal(true, color.Gray{Y: 0x44}).Thumbnail(&c) })
	if hidden := len(all) - len(shown); hidden > 0 {
		key.Heading(fmt.Sprintf("%d smaller ones are not drawn", hidden))
	}

	p.X.Scale, p.X.Tick.Marker, p.X.Min, p.X.Max = plot.LogScale{}, ticks, p.X.Min/1.08, p.X.Max*1.08
	if opts.Study == query.Weak || p.Y.Min <= 0 {
		p.Y.Tick.Marker, p.Y.Min, p.Y.Max = plot.TickerFunc(figure.LinearTicks), min(p.Y.Min, 0), cmp.Or(max(p.Y.Max, 0)*1.05, 1)
	} else {
		p.Y.Scale, p.Y.Tick.Marker, p.Y.Min, p.Y.Max = plot.LogScale{}, plot.TickerFunc(figure.LogTicks), p.Y.Min/1.2, p.Y.Max*1.2
	}
	return key.Beside(p, 460, 340), nil
}

var shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}}

type series struct {
	name   string
	points plotter.XYs
	peak   float64
}

// seriesOf returns the series, greatest first, and the ticks of the resources.
func seriesOf(c *cube) (all []series, ticks plot.ConstantTicks, err error) {
	for _, label := range c.levels[0] {
		x, err := strconv.ParseFloat(strings.TrimSpace(label), 64)
		if err != nil || !(x > 0) || math.IsInf(x, 0) {
			return nil, nil, fmt.Errorf("%q is no positive number", label)
		}
		ticks = append(ticks, plot.Tick{Value: x, Label: label})
	}
	slices.SortStableFunc(ticks, func(a, b plot.Tick) int { return cmp.Compare(a.Value, b.Value) })
	for _, name := range c.levels[1] {
		s := series{name: name, peak: math.Inf(-1)}
		for _, t := range ticks {
			if m, ok := c.cells[[3]string{t.Label, name}]; ok {
				s.points, s.peak = append(s.points, plotter.XY{X: t.Value, Y: m.value}), max(s.peak, m.value)
			}
		}
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b series) int { return cmp.Compare(b.peak, a.peak) })

	// A label needs a fourteenth of the axis; a tick without one stays as a minor tick.
	room, last := math.Log(ticks[len(ticks)-1].Value/ticks[0].Value)/14, ticks[0].Value
	for i := 1; i < len(ticks); i++ {
		if math.Log(ticks[i].Value/last) < room {
			ticks[i].Label = ""
		} else {
			last = ticks[i].Value
		}
	}
	return all, ticks, nil
}

func (s series) ideal(weak bool, ink color.Color) *plotter.Line {
	points := slices.Clone(s.points)
	for i, first := 0, s.points[0]; i < len(points); i++ {
		points[i].Y = first.Y
		if !weak {
			points[i].Y *= first.X / points[i].X
		}
	}
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: ink, Width: 0.6, Dashes: []vg.Length{3, 3}}}
}
