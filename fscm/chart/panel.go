package chart

import (
	"image"
	"image/color"
	imagedraw "image/draw"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/perfwarp/perfwarp/internal/figure"
)

// dot is the size of a pixel.
const dot = vg.Inch / figure.DPI

var (
	white     = color.RGBA{R: 0xff, G: 0xff, B: 0xff, A: 0xff}
	ink       = color.RGBA{R: 0x22, G: 0x22, B: 0x22, A: 0xff}
	noiseGrey = color.RGBA{R: 0x9a, G: 0x9a, B: 0x9a, A: 0xff}
	minorGrey = color.RGBA{R: 0xd0, G: 0xd0, B: 0xd0, A: 0xff}
	faintGrey = color.RGBA{R: 0xec, G: 0xec, B: 0xec, A: 0xff}
	meshBlue  = color.RGBA{R: 0x2f, G: 0x48, B: 0x66, A: 0xff}
)

// A panel is one pair of axes and what is drawn between them. It implements
// plot.Plotter.
type panel struct {
	x, y   axis
	window window

	labels   []int32 // If it is nil, all points are drawn alike.
	clusters []entry
	sheet    *sheet // If it is nil, grid lines are drawn at the ticks instead.
	heat     *heatScale
}

func (p *panel) plot() *plot.Plot {
	plt := figure.Plot("", p.x.label, p.y.label)
	plt.Add(p)
	plt.X.Min, plt.X.Max, plt.X.Tick.Marker = p.window.x.lo, p.window.x.hi, p.x
	plt.Y.Min, plt.Y.Max, plt.Y.Tick.Marker = p.window.y.lo, p.window.y.hi, p.y
	for _, a := range []*plot.Axis{&plt.X, &plt.Y} {
		a.Padding, a.Tick.Length, a.Tick.Color = 0, 5, noiseGrey
		a.Width, a.Color = 0, color.Transparent // the raster has a frame
	}
	return plt
}

func (p *panel) Plot(c draw.Canvas, _ *plot.Plot) {
	size := c.Size()
	r := newRaster(max(1, int(size.X/dot)), max(1, int(size.Y/dot)), p.window)
	switch {
	case p.heat != nil:
		p.sheet.shade(r, p.heat)
		p.sheet.wire(r, 0.16)
	case p.sheet != nil:
		p.sheet.wire(r, 0.42)
	default:
		p.grid(r)
	}
	r.stamp(newDisc(1.2), r.minorPlaces(p.x.values, p.y.values, p.labels), minorGrey)
	places := r.places(p.x.values, p.y.values, p.labels, len(p.clusters))
	switch {
	case p.heat != nil:
		r.stamp(newDisc(0.35*dotRadius(places)), places[0], ink)
	case p.labels == nil:
		r.stamp(newDisc(0.7*dotRadius(places)), places[0], figure.Color(5))
	default:
		r.scatter(places, p.clusters)
	}
	tags := r.tag(places, p.clusters)
	r.frame()
	corner := paste(c, r)
	style := figure.Style(8.5)
	style.XAlign, style.YAlign = draw.XCenter, draw.YCenter
	for _, t := range tags {
		twice := t.box.Min.Add(t.box.Max)
		c.FillText(style, corner.Add(vg.Point{X: vg.Length(twice.X) * dot / 2, Y: -vg.Length(twice.Y) * dot / 2}), t.text)
	}
}

func (p *panel) grid(r *raster) {
	const faint = 0.07
	for _, t := range p.x.Ticks(p.window.x.lo, p.window.x.hi) {
		if x := math.Round(r.at(t.Value, 0).x); !t.IsMinor() {
			r.line(pixel{x, 0}, pixel{x, float64(r.height)}, ink, faint)
		}
	}
	for _, t := range p.y.Ticks(p.window.y.lo, p.window.y.hi) {
		if y := math.Round(r.at(0, t.Value).y); !t.IsMinor() {
			r.line(pixel{0, y}, pixel{float64(r.width), y}, ink, faint)
		}
	}
}

func (r *raster) frame() {
	right, bottom := float64(r.width-1), float64(r.height-1)
	r.line(pixel{0, 0}, pixel{right, 0}, noiseGrey, 1)
	r.line(pixel{0, bottom}, pixel{right + 1, bottom}, noiseGrey, 1)
	r.line(pixel{0, 0}, pixel{0, bottom}, noiseGrey, 1)
	r.line(pixel{right, 0}, pixel{right, bottom}, noiseGrey, 1)
}

// paste puts r in the canvas and returns its top left corner. A PNG takes it pixel
// for pixel, as the canvas's own DrawImage resamples, which blurs and is slow.
func paste(c draw.Canvas, r *raster) vg.Point {
	corner := vg.Point{X: c.Min.X, Y: c.Min.Y + vg.Length(r.height)*dot}
	for base := c.Canvas; ; {
		switch b := base.(type) {
		case draw.Canvas:
			base = b.Canvas
		case *vgimg.Canvas:
			page := b.Image()
			at := image.Pt(int(corner.X/dot+0.5), page.Bounds().Dy()-int(corner.Y/dot+0.5))
			imagedraw.Draw(page, r.Rect.Add(at), r.RGBA, image.Point{}, imagedraw.Src)
			return corner
		default:
			c.DrawImage(c.Rectangle, r.RGBA)
			return corner
		}
	}
}
