package figure

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Legend is drawn beside its plot, where it hides no data.
type Legend []Entry

// An Entry is one row of a legend.
type Entry struct {
	Label  string
	Value  string            // shown at the right edge
	Swatch func(draw.Canvas) // nil for a heading
}

// The sizes in a legend, in points.
const (
	legendFont, legendRow     = 9.5, 15
	swatchWidth, swatchHeight = 18, 10
	labelIndent, valueGap     = 23, 12
)

// Add appends a row.
func (l *Legend) Add(label string, swatch func(draw.Canvas)) {
	*l = append(*l, Entry{Label: Label(label, 48), Swatch: swatch})
}

// Heading appends a heading, below an empty row unless it is the first.
func (l *Legend) Heading(label string) {
	if len(*l) > 0 {
		l.Add("", nil)
	}
	l.Add(label, nil)
}

// Width returns the width of the widest row.
func (l *Legend) Width() (width vg.Length) {
	style := Style(legendFont)
	for _, e := range *l {
		row := style.Width(e.Label)
		if e.Swatch != nil {
			row += labelIndent
		}
		if e.Value != "" {
			row += valueGap + style.Width(e.Value)
		}
		width = max(width, row)
	}
	return width
}

// Height returns the total height of the rows.
func (l *Legend) Height() vg.Length { return legendRow * vg.Length(len(*l)) }

// Draw draws the rows from the top of c, smaller if they would not fit.
func (l *Legend) Draw(c draw.Canvas) {
	scale := min(1, c.Size().Y/l.Height())
	left := Style(legendFont * min(1, 1.3*scale))
	left.YAlign = draw.YCenter
	right := left
	right.XAlign = draw.XRight
	for i, e := range *l {
		at := vg.Point{X: c.Min.X, Y: c.Max.Y - legendRow*scale*(vg.Length(i)+0.5)}
		if e.Swatch != nil {
			box := vg.Rectangle{Min: at.Sub(vg.Point{Y: swatchHeight / 2}), Max: at.Add(vg.Point{X: swatchWidth, Y: swatchHeight / 2})}
			e.Swatch(draw.Canvas{Canvas: c.Canvas, Rectangle: box})
			at.X += labelIndent
		}
		at.Y += 1.5 // This centres the text by its capitals.
		c.FillText(left, at, e.Label)
		c.FillText(right, vg.Point{X: c.Max.X, Y: at.Y}, e.Value)
	}
}

// Beside returns the figure of a plot of the given size with the legend on its right.
func (l *Legend) Beside(p *plot.Plot, width, height vg.Length) *Figure {
	const gap, top = 14, 24
	own := gap + l.Width()
	width = max(width, p.Title.TextStyle.Width(p.Title.Text)+20)
	return New(width+own, max(height, 2*top+l.Height()), func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, -own, 0, 0))
		l.Draw(draw.Crop(c, c.Size().X-own+gap, 0, 0, -top))
	})
}
