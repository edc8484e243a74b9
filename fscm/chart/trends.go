package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// mostTrends is the number of clusters that get a line. More could not be followed by
// eye.
const mostTrends = 10

// A trend holds one measure of each cluster in each run. It is NaN where a cluster has
// no value.
type trend struct {
	label, unit string
	log         bool
	values      [][]float64 // by cluster and run
}

// Trends draws how the heaviest clusters change from run to run: their time, their
// instructions and their IPC. The record comes from phase.Series.Table.
func Trends(series arrow.Record, opts Options) (*Figure, error) {
	traces := column.Named(series, "trace")
	if traces == nil || series.NumRows() == 0 {
		return nil, errors.New("trends need a table with rows and a column trace")
	}
	var runs []string
	runOf := make([]int, traces.Len())
	for row := range runOf {
		if row == 0 || traces.ValueStr(row) != traces.ValueStr(row-1) {
			runs = append(runs, traces.ValueStr(row))
		}
		runOf[row] = len(runs) - 1
	}
	columns := map[string][]float64{}
	for _, name := range []string{"cluster", "share", "seconds", "instructions", "ipc"} {
		values := column.Named(series, name)
		if values == nil {
			return nil, fmt.Errorf("trends need a column %s", name)
		}
		var err error
		if columns[name], err = column.Float64s(values); err != nil {
			return nil, fmt.Errorf("column %s: %w", name, err)
		}
	}
	tabulate := func(name string, factor float64) (byCluster [][]float64) {
		for row, number := range columns["cluster"] {
			for number >= 1 && len(byCluster) < int(min(number, mostTrends)) {
				byCluster = append(byCluster, slices.Repeat([]float64{math.NaN()}, len(runs)))
			}
			if v := columns[name][row]; number >= 1 && number <= mostTrends && v > 0 {
				byCluster[int(number)-1][runOf[row]] = factor * v
			}
		}
		return byCluster
	}
	trends := slices.DeleteFunc([]trend{
		{"time, summed over all threads", "ns", true, tabulate("seconds", 1e9)},
		{"mean instructions of a burst", "", true, tabulate("instructions", 1)},
		{"mean IPC", "", false, tabulate("ipc", 1)},
	}, func(t trend) bool {
		return !slices.ContainsFunc(slices.Concat(t.values...), func(v float64) bool { return v > 0 })
	})
	if trends == nil {
		return nil, errors.New("the table has no times to draw")
	}

	for k, name := range plain.ShortPaths(runs) {
		runs[k] = figure.Label(name, 24)
	}
	var shares []float64
	for _, byRun := range tabulate("share", 1/float64(len(runs))) {
		shares = append(shares, floats.Sum(slices.DeleteFunc(byRun, math.IsNaN)))
	}
	opts.Measure = "time, on average"
	c := &Chart{opts: opts}
	return drawTrends(c.title("the heaviest phases from run to run"), runs, trends, c.legend(shares, nil)), nil
}

func drawTrends(title string, runs []string, trends []trend, key *legend) *Figure {
	width := max(300, min(vg.Length(60*len(runs)), 500))
	drawn := key.drawn()
	return figure.New(width*vg.Length(len(trends))+drawn.Width()+3*gap, 420, func(c draw.Canvas) {
		write(c, 13, title)
		c = draw.Crop(c, 0, 0, 0, -titleHeight)
		drawn.Draw(draw.Crop(c, c.Size().X-drawn.Width(), 0, 0, 0))
		var plots []*plot.Plot
		for _, t := range trends {
			plots = append(plots, t.plot(runs, key.clusters))
		}
		tiles := draw.Tiles{Rows: 1, Cols: len(plots), PadX: gap}
		for k, canvas := range plot.Align([][]*plot.Plot{plots}, tiles, draw.Crop(c, 0, -drawn.Width()-gap, 0, 0))[0] {
			plots[k].Draw(canvas)
		}
	})
}

func (t trend) plot(runs []string, clusters []entry) *plot.Plot {
	p := figure.Plot("", "", t.label)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = faintGrey, faintGrey
	p.Add(grid)
	for k, byRun := range slices.Backward(t.values) { // The heaviest is drawn last, on top.
		var dots plotter.XYs
		for run, v := range byRun {
			if math.IsNaN(v) {
				continue
			}
			dots = append(dots, plotter.XY{X: float64(run), Y: v})
			if run > 0 && !math.IsNaN(byRun[run-1]) {
				segment := dots[len(dots)-2:]
				p.Add(&plotter.Line{XYs: segment, LineStyle: draw.LineStyle{Color: rimOf(clusters[k].color), Width: 2.6}},
					&plotter.Line{XYs: segment, LineStyle: draw.LineStyle{Color: clusters[k].color, Width: 1.6}})
			}
		}
		p.Add(&plotter.Scatter{XYs: dots, GlyphStyle: draw.GlyphStyle{Color: rimOf(clusters[k].color), Radius: 3.9, Shape: draw.CircleGlyph{}}},
			&plotter.Scatter{XYs: dots, GlyphStyle: draw.GlyphStyle{Color: clusters[k].color, Radius: 3.3, Shape: draw.CircleGlyph{}}})
	}
	p.NominalX(runs...)
	p.X.Min, p.X.Max = -0.3, float64(len(runs))-0.7
	p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign = math.Pi/6, draw.XRight
	ticks := figure.LinearTicks
	if t.log {
		p.Y.Min, p.Y.Max, p.Y.Scale, ticks = p.Y.Min/1.3, p.Y.Max*1.3, plot.LogScale{}, figure.LogTicks
	} else {
		p.Y.Min, p.Y.Max = 0, 1.05*p.Y.Max
	}
	p.Y.Tick.Marker = plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		all := ticks(lo, hi)
		for k := range all {
			if all[k].Label != "" {
				all[k].Label = plain.Quantity(all[k].Value, t.unit)
			}
		}
		return all
	})
	return p
}
