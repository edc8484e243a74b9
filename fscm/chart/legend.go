package chart

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
)

// mostListed is the most clusters that a legend names. It sums up the rest.
const mostListed = 32

// An entry is a cluster in a legend.
type entry struct {
	name, tag string
	color     color.RGBA
	share     float64
}

type legend struct {
	measure  string // what the shares are of
	clusters []entry
	noise    float64
}

func (l *legend) rows() []entry {
	rows := l.clusters
	if len(rows) > mostListed {
		rest := entry{name: fmt.Sprintf("%d more", len(rows)-mostListed)}
		for _, e := range rows[mostListed:] {
			rest.share += e.share
		}
		rows = append(rows[:mostListed:mostListed], rest)
	}
	return append(rows[:len(rows):len(rows)], entry{name: "Noise", color: noiseGrey, share: l.noise})
}

func (l *legend) width() vg.Length {
	const swatchAndShare = 50
	style := figure.Style(9)
	width := style.Width("share of " + l.measure)
	for _, e := range l.rows() {
		width = max(width, style.Width(e.name)+swatchAndShare)
	}
	return width
}

func (l *legend) draw(c draw.Canvas) {
	rows := l.rows()
	step := min(14, c.Size().Y/vg.Length(len(rows)+1))
	left := figure.Style(min(9, step*0.85))
	left.YAlign = draw.YCenter
	right := left
	right.XAlign = draw.XRight

	y := c.Max.Y - 5
	c.FillText(right, vg.Point{X: c.Max.X, Y: y}, "share of "+l.measure)
	for _, e := range rows {
		y -= step
		if at := (vg.Point{X: c.Min.X + 4, Y: y}); e.color.A > 0 {
			c.DrawGlyphNoClip(draw.GlyphStyle{Color: rimOf(e.color), Radius: 3.9, Shape: draw.CircleGlyph{}}, at)
			c.DrawGlyphNoClip(draw.GlyphStyle{Color: e.color, Radius: 3.3, Shape: draw.CircleGlyph{}}, at)
		}
		c.FillText(left, vg.Point{X: c.Min.X + 12, Y: y}, e.name)
		c.FillText(right, vg.Point{X: c.Max.X, Y: y}, percent(e.share))
	}
}

func percent(share float64) string {
	if share > 0 && share < 0.0005 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
