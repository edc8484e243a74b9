package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

const pageWidth vg.Length = 820

const (
	columns  = 1200 // of the raster, about one for each pixel of a PNG
	mostRows = 256
)

// A board is a raster with a row for each thread, from the top down, or for
// several if there are too many. It keeps a picture's cost from growing with
// the trace.
type board struct {
	lanes []insight.Lane
	rows  int
}

func newBoard(r *insight.Report) board {
	return board{r.Lanes, min(max(len(r.Lanes), 1), mostRows)}
}

// row returns the raster's row for a lane.
func (b board) row(lane int) int { return lane * b.rows / len(b.lanes) }

// y returns the height of a lane's middle on the plot.
func (board) y(lane int) float64 { return -float64(lane) }

func (b board) height() vg.Length { return min(max(22*vg.Length(b.rows), 66), 440) }

// plot returns a plot of the raster over the x axis from low to high.
func (b board) plot(title, x string, low, high float64, shade func(row, column int) color.RGBA) *plot.Plot {
	pixels := int(b.height().Dots(figure.DPI) / float64(b.rows))
	raster := image.NewRGBA(image.Rect(0, 0, columns, b.rows*pixels))
	for row := range b.rows {
		for column := range columns {
			fill := shade(row, column)
			for y := range pixels {
				if pixels >= 8 && (y == 0 || y == pixels-1) {
					raster.SetRGBA(column, row*pixels+y, white)
				} else {
					raster.SetRGBA(column, row*pixels+y, fill)
				}
			}
		}
	}
	p := figure.Plot(title, x, "application.task.thread")
	if b.rows < 6 {
		p.Y.Label.Text = "thread"
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = low, high, b.y(max(len(b.lanes), 1))+0.5, 0.5
	p.Add(overlay(func(c draw.Canvas, _ func(x, y float64) vg.Point) { stretch(c, raster) }))
	var ticks plot.ConstantTicks
	for lane := 0; lane < len(b.lanes); lane += len(b.lanes)/33 + 1 {
		ticks = append(ticks, plot.Tick{Value: b.y(lane), Label: b.lanes[lane].ID})
	}
	p.Y.Tick.Marker = ticks
	return p
}

// stretch fills a canvas with a raster. A PNG takes the nearest pixel, as the canvas's
// own DrawImage interpolates, which blurs and is slow.
func stretch(c draw.Canvas, raster *image.RGBA) {
	base := c.Canvas
	for inner, ok := base.(draw.Canvas); ok; inner, ok = base.(draw.Canvas) {
		base = inner.Canvas
	}
	png, ok := base.(*vgimg.Canvas)
	if !ok {
		c.DrawImage(c.Rectangle, raster)
		return
	}
	page := png.Image().(*image.RGBA)
	dots := func(l vg.Length) int { return int(math.Round(l.Dots(figure.DPI))) }
	area := image.Rect(dots(c.Min.X), page.Rect.Dy()-dots(c.Max.Y), dots(c.Max.X), page.Rect.Dy()-dots(c.Min.Y))
	for y := range area.Dy() {
		row := (2*y + 1) * raster.Rect.Dy() / (2 * area.Dy())
		for x := range area.Dx() {
			page.SetRGBA(area.Min.X+x, area.Min.Y+y, raster.RGBAAt((2*x+1)*columns/(2*area.Dx()), row))
		}
	}
}

// roundTicks returns up to a dozen ticks from begin to end, no closer than least,
// which is a power of ten.
func roundTicks(begin, end, least float64) plot.ConstantTicks {
	return figure.Multiples(begin, end, figure.RoundStep(max((end-begin)/12, least)))
}

// page returns the figure of a plot above a legend of the given height.
func (b board) page(p *plot.Plot, legendHeight vg.Length, legend func(draw.Canvas)) *Figure {
	return figure.New(pageWidth, b.height()+legendHeight+85, func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, 0, legendHeight, 0))
		c.Max.Y = c.Min.Y + legendHeight
		legend(draw.Crop(c, 50, 0, 0, 0))
	})
}

var (
	white = color.RGBA{R: 0xff, G: 0xff, B: 0xff, A: 0xff}
	blank = color.RGBA{R: 0xf0, G: 0xf0, B: 0xf0, A: 0xff}
)

// An overlay draws on a plot's data area, given the place of a point.
type overlay func(c draw.Canvas, at func(x, y float64) vg.Point)

func (o overlay) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	o(c, func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} })
}

// Options adjust a timeline. The zero value is the default.
type Options struct {
	// Title starts the title, and usually names the trace.
	Title string
}

func (o Options) title() string {
	if o.Title == "" {
		return ""
	}
	return figure.Label(o.Title, 80) + ": "
}
