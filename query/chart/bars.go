package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
)

// BarOptions name the columns of a chart of stacked bars. Only Value is needed.
type BarOptions struct {
	Title string
	Value string // the height of a segment
	Stack string // what tells the segments of a bar apart, by colour; the first is lowest
	Group string // what bars stand together for, such as the system
	Hatch string // what tells the bars of a group apart, by hatching, such as a version
	// InOrder keeps the groups in the order of their first rows. Otherwise they are sorted.
	InOrder bool
}

const (
	maxBars  = 200
	barWidth = 0.84 // of the distance between two bars of a group
	groupGap = 0.7
)

// StackedBars draws a bar for each group and hatching that has a value, with its
// total above it. Negative segments hang below the axis.
func StackedBars(rec arrow.Record, opts BarOptions) (*Figure, error) {
	c, err := average(rec, opts.Value, opts.Group, opts.Hatch, opts.Stack)
	if err != nil {
		return nil, err
	}
	if !opts.InOrder {
		slices.SortFunc(c.levels[0], naturally)
	}
	slices.SortFunc(c.levels[1], naturally)
	bars, ticks := layOut(c)
	if len(bars) > maxBars {
		return nil, fmt.Errorf("chart: %d bars are more than the %d that can be read", len(bars), maxBars)
	}

	p := figure.Plot(opts.Title, opts.Group, c.title)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, gridColor
	p.Add(grid, bars)
	p.Y.Tick.Marker = plot.TickerFunc(figure.LinearTicks)
	p.X.Tick.Marker, p.X.Tick.Length, p.X.Tick.Label.Font.Size = ticks, 0, 11
	width := max(320, 70+42*vg.Length(p.X.Max-p.X.Min))
	room := (width - 70) / vg.Length(len(ticks))
	if slices.ContainsFunc(ticks, func(t plot.Tick) bool { return p.X.Tick.Label.Width(t.Label) > room }) {
		p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4, draw.XRight, draw.YCenter
		// The first label slants out to the left, where it needs room.
		overhang := max(0, p.X.Tick.Label.Width(ticks[0].Label)/math.Sqrt2-70)
		p.Y.Label.Padding, width = p.Y.Label.Padding+overhang, width+overhang
	}

	var key figure.Legend
	for i, name := range slices.Backward(c.levels[2]) { // as they are stacked
		if opts.Stack != "" {
			key.Add(name, func(c draw.Canvas) { fillBox(c, c.Rectangle, figure.Color(i), 0) })
		}
	}
	if opts.Hatch != "" {
		key.Heading(opts.Hatch)
		for i, name := range c.levels[1] {
			key.Add(name, func(c draw.Canvas) { fillBox(c, c.Rectangle, color.White, i) })
		}
	}
	return key.Beside(p, width, 320), nil
}

type bar struct {
	x        float64
	hatch    int
	segments []float64
}

type bars []bar

func layOut(c *cube) (all bars, ticks plot.ConstantTicks) {
	x := 0.0
	for _, group := range c.levels[0] {
		first := x
		for hatch, variant := range c.levels[1] {
			b, rows := bar{x: x, hatch: hatch}, 0
			for _, part := range c.levels[2] {
				m := c.cells[[3]string{group, variant, part}]
				b.segments, rows = append(b.segments, m.value), rows+m.count
			}
			if rows > 0 {
				all, x = append(all, b), x+1
			}
		}
		// An empty label would make a minor tick.
		ticks = append(ticks, plot.Tick{Value: (first + x - 1) / 2, Label: cmp.Or(figure.Label(group, 30), " ")})
		x += groupGap
	}
	return all, ticks
}

// stack calls visit with the ends of each segment, and returns the ends of the bar.
func (b bar) stack(visit func(i int, from, to float64)) (bottom, top float64) {
	for i, v := range b.segments {
		end := &top
		if v < 0 {
			end = &bottom
		}
		visit(i, *end, *end+v)
		*end += v
	}
	return bottom, top
}

// DataRange implements [plot.DataRanger], with room for the totals.
func (all bars) DataRange() (xmin, xmax, ymin, ymax float64) {
	for _, b := range all {
		bottom, top := b.stack(func(int, float64, float64) {})
		ymin, ymax = min(ymin, bottom), max(ymax, top)
	}
	return -0.8, all[len(all)-1].x + 0.8, ymin, ymax + cmp.Or(0.08*(ymax-ymin), 1)
}

// Plot implements [plot.Plotter].
func (all bars) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	style := figure.Style(9)
	style.XAlign = draw.XCenter
	for _, b := range all {
		bottom, top := b.stack(func(i int, from, to float64) {
			if from != to {
				lo, hi := vg.Point{X: toX(b.x - barWidth/2), Y: toY(min(from, to))}, vg.Point{X: toX(b.x + barWidth/2), Y: toY(max(from, to))}
				fillBox(c, vg.Rectangle{Min: lo, Max: hi}, figure.Color(i), b.hatch)
			}
		})
		c.FillText(style, vg.Point{X: toX(b.x), Y: toY(top) + 3}, figure.Number(top+bottom))
	}
}

// hatchings are the slopes of each pattern's lines; 0 is level and Inf upright.
var hatchings = [][]float64{nil, {1}, {1, -1}, {-1}, {0}, {math.Inf(1)}, {0, math.Inf(1)}}

// fillBox draws a box with hatching number n. Once the patterns run out, they
// come again, denser.
func fillBox(c draw.Canvas, box vg.Rectangle, fill color.Color, n int) {
	c.SetColor(fill)
	c.Fill(box.Path())
	inside := draw.Canvas{Canvas: c.Canvas, Rectangle: box}
	ink := draw.LineStyle{Color: color.Gray{Y: 0x22}, Width: 0.6}
	round, pattern := 0, n
	if n > 0 {
		round, pattern = (n-1)/(len(hatchings)-1), 1+(n-1)%(len(hatchings)-1)
	}
	reach := box.Size().X + box.Size().Y
	for _, slope := range hatchings[pattern] {
		sin, cos := math.Sincos(math.Atan(slope))
		along, across := vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}, vg.Point{X: vg.Length(-sin), Y: vg.Length(cos)}
		step := 5 / vg.Length(1+round)
		phase := vg.Length(math.Mod(float64(box.Min.Dot(across)), float64(step))) // so that lines run on through a stack
		for d := -step*vg.Length(math.Ceil(float64(reach/step))) - phase; d < reach; d += step {
			middle := box.Min.Add(across.Scale(d))
			c.StrokeLines(ink, inside.ClipLinesXY([]vg.Point{middle.Sub(along.Scale(reach)), middle.Add(along.Scale(reach))})...)
		}
	}
	c.SetLineStyle(ink)
	c.Stroke(box.Path())
}

var gridColor = color.Gray{Y: 0xe0}
