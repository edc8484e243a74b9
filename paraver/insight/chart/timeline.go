package chart

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// An ink is one entry of the timeline's legend.
type ink struct {
	name string
	fill color.RGBA
}

// The inks before those of the clusters.
const (
	restInk = iota
	waitInk
	workInk
	clusterInk
)

const mostClusters = 5

// Timeline draws each thread over time: its bursts by cluster, its waits, the
// critical path and the bounds of the iterations. A pixel shows what takes most of its time.
func Timeline(r *insight.Report, opts Options) *Figure {
	inks, inkOf := timelineInks(r)
	b, length := newBoard(r), max(r.End-r.Begin, 1e-9)
	end := r.Begin + length
	cover := make([][clusterInk + mostClusters]float32, b.rows*columns)
	paint := func(s insight.Span, ink int) {
		from, to := max(s.Begin-r.Begin, 0)/length*columns, min((s.End-r.Begin)/length*columns, columns)
		for x := int(min(from, columns)); float64(x) < to; x++ {
			cover[b.row(s.Lane)*columns+x][ink] += float32(min(to, float64(x+1)) - max(from, float64(x)))
		}
	}
	for s, cluster := range r.Bursts() {
		paint(s, max(inkOf[cluster], workInk))
	}
	for s := range r.Waits() {
		paint(s, waitInk)
	}
	lanesInRow := float32(len(r.Lanes)) / float32(b.rows)
	p := b.plot(opts.title()+"physical time", "seconds", r.Begin, end, func(row, column int) color.RGBA {
		shares := cover[row*columns+column]
		rest := lanesInRow
		for _, share := range shares {
			rest -= share
		}
		shares[restInk] = rest
		return inks[slices.Index(shares[:], slices.Max(shares[:]))].fill
	})
	p.X.Tick.Marker = roundTicks(r.Begin, end, 1e-9)
	p.Add(overlay(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		var line []vg.Point
		for _, s := range r.CriticalPath {
			if s.End-s.Begin >= length/columns {
				line = append(line, at(min(s.Begin, end), b.y(s.Lane)), at(min(s.End, end), b.y(s.Lane)))
			}
		}
		c.StrokeLines(pathStyle, line)
		if f := r.Focus; f != nil && f.Iterations > 0 {
			for _, x := range []float64{f.Bounds[0], f.Bounds[f.Iterations]} {
				c.StrokeLine2(focusStyle, at(x, 0).X, c.Min.Y, at(x, 0).X, c.Max.Y)
			}
		}
	}))
	slices.Reverse(inks[:clusterInk])
	return b.page(p, 76, func(c draw.Canvas) { timelineLegend(c, inks, r) })
}

var (
	pathStyle  = draw.LineStyle{Color: color.Black, Width: 0.9}
	focusStyle = draw.LineStyle{Color: color.Black, Width: 1.4, Dashes: []vg.Length{4, 3}}
)

// timelineInks returns the inks, and those of the heaviest clusters by their ids.
func timelineInks(r *insight.Report) ([]ink, map[int]int) {
	inks := []ink{
		restInk: {"in a call or another state", blank},
		waitInk: {"waiting for another thread", color.RGBA{R: 0x2c, G: 0x3e, B: 0x6e, A: 0xff}}, // None of the first clusters is as dark.
		workInk: {"other computation", color.RGBA{R: 0xa8, G: 0xb0, B: 0xb8, A: 0xff}},
	}
	if len(r.Clusters) == 0 {
		inks[workInk] = ink{"computation", figure.Color(4)}
	}
	inkOf := make(map[int]int)
	for _, c := range r.Clusters[:min(len(r.Clusters), mostClusters)] {
		name := fmt.Sprint("cluster ", c.Number)
		if site := c.Sites[0].Site; site != (insight.Site{}) {
			site.Line = ""
			name += ": " + site.String()
		}
		inkOf[c.Number], inks = len(inks), append(inks, ink{figure.Label(name, 72), c.Color})
	}
	return inks, inkOf
}

// timelineLegend sets the clusters in one column, and the rest in another.
func timelineLegend(c draw.Canvas, inks []ink, r *insight.Report) {
	var states, clusters figure.Legend
	for i, ink := range inks {
		row := figure.Entry{Label: ink.name, Swatch: func(c draw.Canvas) { box(c, c.Center(), 14, 9, ink.fill) }}
		if i < clusterInk {
			states = append(states, row)
		} else {
			clusters = append(clusters, row)
		}
	}
	line := func(style draw.LineStyle) func(draw.Canvas) {
		return func(c draw.Canvas) { c.StrokeLine2(style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y) }
	}
	if r.CriticalPath != nil {
		states.Add("critical path", line(pathStyle))
	}
	if r.Focus != nil && r.Focus.Iterations > 0 {
		states.Add(fmt.Sprint("bounds of ", r.Focus.Iterations, " iterations"), line(focusStyle))
	}
	states.Draw(c)
	clusters.Draw(draw.Crop(c, states.Width()+30, 0, 0, 0))
}
