package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
)

var gridColor = color.Gray{Y: 0xe0}

// A legend stands beside its plot, where it hides no data.
type legend []entry

type entry struct {
	label  string
	swatch func(draw.Canvas) // nil for a heading
}

func (l *legend) add(label string, swatch func(draw.Canvas)) {
	*l = append(*l, entry{figure.Label(label, 48), swatch})
}

func (l *legend) heading(label string) {
	if len(*l) > 0 {
		l.add("", nil)
	}
	l.add(label, nil)
}

// beside returns the figure of a plot of the given size with l on its right.
func (l *legend) beside(p *plot.Plot, width, height vg.Length) *Figure {
	const gap, top, row, swatchWidth, swatchHeight, indent = 14, 24, 17, 22, 12, 28
	style := figure.Style(10)
	style.YAlign = draw.YCenter
	var own vg.Length
	for _, e := range *l {
		own = max(own, gap+style.Width(e.label))
		if e.swatch != nil {
			own = max(own, gap+indent+style.Width(e.label))
		}
	}
	width = max(width, p.Title.TextStyle.Width(p.Title.Text)+20)
	return figure.New(width+own, max(height, 2*top+row*vg.Length(len(*l))), func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, -own, 0, 0))
		for i, e := range *l {
			at := vg.Point{X: c.Max.X - own + gap, Y: c.Max.Y - top - row*(vg.Length(i)+0.5)}
			if e.swatch != nil {
				box := vg.Rectangle{Min: at.Sub(vg.Point{Y: swatchHeight / 2}), Max: at.Add(vg.Point{X: swatchWidth, Y: swatchHeight / 2})}
				e.swatch(draw.Canvas{Canvas: c.Canvas, Rectangle: box})
				at.X += indent
			}
			c.FillText(style, at.Add(vg.Point{Y: 1.5}), e.label) // centred by its capitals
		}
	})
}
