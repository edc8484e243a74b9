package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
)

const (
	titleHeight   = 24
	headingHeight = 20
	gap           = 14
	panelsAcross  = 3
)

// A block is the panels of one space, under a heading and beside a key.
type block struct {
	heading  string
	panels   []*panel
	key      func(draw.Canvas) // nil if there is none
	keyWidth vg.Length
}

// compose lays out the blocks of a figure. Blocks of one panel stand side by side, and
// larger ones below each other.
func compose(title string, blocks ...block) *Figure {
	count := len(blocks[0].panels)
	tiles := draw.Tiles{Cols: min(count, panelsAcross), Rows: (count + panelsAcross - 1) / panelsAcross, PadX: gap, PadY: gap / 2}
	if count == 4 {
		tiles.Cols = 2
	}
	size, stack := vg.Point{X: 560, Y: 460}, draw.Tiles{Cols: len(blocks), Rows: 1, PadX: 2 * gap}
	switch {
	case count > 1:
		size = vg.Point{X: 330 * vg.Length(tiles.Cols), Y: max(340, 280*vg.Length(tiles.Rows))}
		stack = draw.Tiles{Cols: 1, Rows: len(blocks), PadY: gap}
	case len(blocks) > 1:
		size = vg.Point{X: 430, Y: 400}
	}
	var keyWidth vg.Length
	for _, b := range blocks {
		if b.key != nil {
			keyWidth = max(keyWidth, b.keyWidth+gap)
		}
	}
	width := (size.X + keyWidth + 2*gap) * vg.Length(stack.Cols)
	height := (size.Y+headingHeight+gap)*vg.Length(stack.Rows) + titleHeight
	return figure.New(width, height, func(c draw.Canvas) {
		write(c, 13, figure.Label(title, 110))
		c = draw.Crop(c, 0, 0, 0, -titleHeight)
		for i, b := range blocks {
			b.draw(stack.At(c, i%stack.Cols, i/stack.Cols), tiles, keyWidth)
		}
	})
}

func (b block) draw(c draw.Canvas, tiles draw.Tiles, keyWidth vg.Length) {
	write(c, 10.5, b.heading)
	c = draw.Crop(c, 0, 0, 0, -headingHeight)
	if b.key != nil {
		b.key(draw.Crop(c, c.Size().X-keyWidth+gap, 0, 0, 0))
	}
	plots := make([][]*plot.Plot, tiles.Rows)
	for row := range plots {
		plots[row] = make([]*plot.Plot, tiles.Cols)
	}
	for i, p := range b.panels {
		plots[i/tiles.Cols][i%tiles.Cols] = p.plot()
	}
	canvases := plot.Align(plots, tiles, draw.Crop(c, 0, -keyWidth, 0, 0))
	for i := range b.panels {
		plots[i/tiles.Cols][i%tiles.Cols].Draw(canvases[i/tiles.Cols][i%tiles.Cols])
	}
}

// write puts a line of text in the top left corner.
func write(c draw.Canvas, size vg.Length, text string) {
	style := figure.Style(size)
	style.YAlign = draw.YTop
	c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y}, text)
}
