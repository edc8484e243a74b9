package chart

import (
	"image/color"
	"math"
	"time"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// Lateness draws each thread over the logical steps, darker the later it is, so
// that a delay shows as a wedge that spreads from where it began. A ring marks
// the largest delay. A pixel shows the greatest lateness of its steps. The
// figure is blank for a report that has no steps.
func Lateness(r *insight.Report, opts Options) *Figure {
	first := max(r.Steps, 1) // A window starts with a later step.
	for _, c := range r.Cells {
		first = min(first, c.Step)
	}
	b, steps := newBoard(r), max(r.Steps, 1)+1-first
	latest := make([]float64, b.rows*columns)
	for i := range latest {
		latest[i] = -1
	}
	const visible = 3 // columns that a step has at least
	most := 1e-9
	for _, c := range r.Cells {
		from := min((c.Step-first)*columns/steps, columns-visible)
		for x := from; x < max((c.Step+1-first)*columns/steps, from+visible); x++ {
			pixel := &latest[b.row(c.Lane)*columns+x]
			*pixel = max(*pixel, c.Lateness)
		}
		most = max(most, c.Lateness)
	}
	p := b.plot(opts.title()+"lateness in logical time", "logical step", float64(first)-0.5, float64(first+steps)-0.5, func(row, column int) color.RGBA {
		if v := latest[row*columns+column]; v >= 0 {
			return heat(v / most)
		}
		return blank
	})
	p.X.Tick.Marker = roundTicks(float64(first), float64(first+steps-1), 1)
	p.Add(overlay(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for lane, l := range r.Lanes {
			if len(r.Delays) > 0 && l.Thread == r.Delays[0].Thread {
				ring(c, at(float64(r.Delays[0].Step), b.y(lane)))
			}
		}
	}))
	return b.page(p, 40, func(c draw.Canvas) { latenessLegend(c, r, most) })
}

func heat(x float64) color.RGBA { return ramp(x, 0xfff7d6, 0xfed26e, 0xf98a3c, 0xd7301f, 0x7a0a28) }

func ring(c draw.Canvas, at vg.Point) {
	var circle vg.Path
	circle.Move(at.Add(vg.Point{X: 7}))
	circle.Arc(at, 7, 0, 2*math.Pi)
	for _, style := range []draw.LineStyle{{Color: color.White, Width: 3.2}, {Color: figure.Color(0), Width: 1.8}} {
		c.SetLineStyle(style)
		c.Stroke(circle)
	}
}

func latenessLegend(c draw.Canvas, r *insight.Report, most float64) {
	const barWidth = 120
	at := vg.Point{X: c.Min.X, Y: c.Max.Y - 10}
	label := func(s string) { at.X += write(c, at, 10, text.XLeft, s) + 6 }
	label("on time")
	for x := range barWidth {
		box(c, at, 1.6, 9, heat(float64(x)/(barWidth-1)))
		at.X++
	}
	at.X += 6
	label(rounded(most) + " late")
	at.X += 30
	box(c, at, 14, 9, blank)
	at.X += 12
	label("no part in the step")
	if len(r.Delays) > 0 {
		at = vg.Point{X: c.Min.X + 7, Y: at.Y - 20}
		ring(c, at)
		at.X += 14
		label(figure.Label("Largest delay: "+r.Delays[0].String(), 155))
	}
}

// rounded writes seconds with three digits.
func rounded(seconds float64) string {
	unit := math.Pow(10, math.Floor(math.Log10(seconds*1e9))-2)
	return time.Duration(seconds * 1e9).Round(time.Duration(unit)).String()
}
