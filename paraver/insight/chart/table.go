package chart

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// Efficiencies draws the [insight.Table] of some runs, with a column for each.
// A value is green from 80% on, which POP takes as good, and red towards 40%.
func Efficiencies(runs ...insight.Efficiency) *Figure {
	const names, width, height vg.Length = 200, 64, 23
	rows := insight.Table(runs...)
	return figure.New(names+width*vg.Length(len(runs))+20, height*vg.Length(len(rows)+2)+22, func(c draw.Canvas) {
		y := c.Max.Y - height/2
		write(c, vg.Point{X: c.Min.X, Y: y}, 13, text.XLeft, "POP efficiencies")
		y -= height
		middle := func(run int) vg.Length { return c.Min.X + names + width*(vg.Length(run)+0.5) }
		write(c, vg.Point{X: c.Min.X, Y: y}, 11, text.XLeft, "Threads")
		for i, e := range runs {
			write(c, vg.Point{X: middle(i), Y: y}, 11, text.XCenter, fmt.Sprint(e.Threads))
		}
		for _, row := range rows {
			y -= height
			write(c, vg.Point{X: c.Min.X + 14*vg.Length(row.Depth), Y: y}, 11, text.XLeft, row.Name)
			for i, v := range row.Values {
				at := vg.Point{X: middle(i), Y: y}
				box(c, at, width-2, height-2, grade(v))
				write(c, at, 11, text.XCenter, v.String())
			}
		}
	})
}

func grade(r insight.Ratio) color.Color {
	if !r.Known() {
		return color.Gray{Y: 0xee}
	}
	return ramp((float64(r)-0.4)/0.6, 0xf08070, 0xf8b878, 0xfbe9a0, 0xd5ebb0, 0x8fd0a8)
}

// ramp returns the colour at x, from 0 to 1, between evenly spaced stops.
func ramp(x float64, stops ...uint32) color.RGBA {
	x = min(max(x, 0), 1) * float64(len(stops)-1)
	i := min(int(x), len(stops)-2)
	mix := func(shift int) uint8 {
		from, to := float64(uint8(stops[i]>>shift)), float64(uint8(stops[i+1]>>shift))
		return uint8(from + (to-from)*(x-float64(i)))
	}
	return color.RGBA{R: mix(16), G: mix(8), B: mix(0), A: 0xff}
}

func box(c draw.Canvas, middle vg.Point, width, height vg.Length, fill color.Color) {
	half := vg.Point{X: width / 2, Y: height / 2}
	c.SetColor(fill)
	c.Fill(vg.Rectangle{Min: middle.Sub(half), Max: middle.Add(half)}.Path())
}

// write returns the width of the text.
func write(c draw.Canvas, at vg.Point, size vg.Length, align text.XAlignment, s string) vg.Length {
	style := figure.Style(size)
	style.XAlign, style.YAlign = align, text.YCenter
	at.Y += size / 10 // the centre of the line lies below that of its digits
	c.FillText(style, at, s)
	return style.Width(s)
}
