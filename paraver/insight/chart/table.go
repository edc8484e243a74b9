package chart

import (
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// Efficiencies draws the [insight.SheetOf] some runs.
func Efficiencies(runs ...insight.Efficiency) *Figure { return Sheets(insight.SheetOf(runs...)) }

// Sheets draws some tables, one below another. An efficiency is green
// from 80% on, which POP takes as good, and red towards 40%.
func Sheets(sheets ...insight.Sheet) *Figure {
	const names, height, longestLabel = 250, 23, 32
	width, columns, lines := vg.Length(64), 0, 0
	for _, s := range sheets {
		columns, lines = max(columns, len(s.Labels)), lines+len(s.Rows)+2
		for _, label := range s.Labels {
			width = max(width, figure.Style(11).Width(figure.Label(label, longestLabel))+12)
		}
	}
	return figure.New(names+width*vg.Length(columns)+20, height*vg.Length(lines)+10, func(c draw.Canvas) {
		y := c.Max.Y - height/2
		middle := func(run int) vg.Length { return c.Min.X + names + width*(vg.Length(run)+0.5) }
		for _, s := range sheets {
			write(c, vg.Point{X: c.Min.X, Y: y}, 13, text.XLeft, s.Title)
			for i, label := range s.Labels {
				write(c, vg.Point{X: middle(i), Y: y}, 11, text.XCenter, figure.Label(label, longestLabel))
			}
			for _, row := range s.Rows {
				y -= height
				write(c, vg.Point{X: c.Min.X + 14*vg.Length(row.Depth), Y: y}, 11, text.XLeft, row.Name)
				for i, v := range row.Values {
					at := vg.Point{X: middle(i), Y: y}
					if row.Unit == "" {
						box(c, at, width-2, height-2, grade(v))
					}
					write(c, at, 11, text.XCenter, row.Text(i))
				}
			}
			y -= 2 * height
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
