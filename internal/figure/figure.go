// Package figure gives the chart packages one look and one way to be saved.
package figure

import (
	"image/color"
	"image/png"
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// DPI is the resolution of a PNG.
const DPI = 120

// A Figure is a finished picture, ready to be written.
type Figure struct {
	width, height vg.Length
	paint         func(draw.Canvas)
}

// New returns a figure that paint draws, on white and inside a margin.
func New(width, height vg.Length, paint func(draw.Canvas)) *Figure {
	return &Figure{width, height, paint}
}

// WritePNG writes the figure as PNG.
func (f *Figure) WritePNG(w io.Writer) error {
	c := vgimg.NewWith(vgimg.UseWH(f.width, f.height), vgimg.UseDPI(DPI))
	if err := f.drawOn(draw.New(c)); err != nil {
		return err
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, c.Image())
}

// WriteSVG writes the figure as SVG.
func (f *Figure) WriteSVG(w io.Writer) error {
	c := vgsvg.New(f.width, f.height)
	page := draw.New(c)
	page.SetColor(color.White)
	page.Fill(page.Path())
	if err := f.drawOn(page); err != nil {
		return err
	}
	_, err := c.WriteTo(w)
	return err
}

// drawOn paints the figure. It turns a panic into an error, because the plot package
// panics on some data, such as 0 on a logarithmic axis.
func (f *Figure) drawOn(page draw.Canvas) error {
	const margin = 10
	return parallel.Guard(func() error {
		f.paint(draw.Crop(page, margin, -margin, margin, -margin))
		return nil
	})()
}

// Style returns the style of dark text of the given size.
func Style(size vg.Length) text.Style {
	return text.Style{
		Color:   color.Gray{Y: 0x22},
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// Plot returns an empty plot with the given title and axis labels.
func Plot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = Label(title, 120), Label(x, 100), Label(y, 80)
	p.Title.TextStyle.Font, p.Title.Padding = Style(13).Font, 8
	p.Legend.TextStyle.Font = Style(10).Font
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.Padding = Style(11).Font, 5
		axis.Tick.Label.Font = Style(9).Font
	}
	return p
}

// Label returns a user's text as one line of at most width characters, cut in
// the middle if need be.
func Label(s string, width int) string {
	r := []rune(plain.Line(s))
	if len(r) <= width {
		return string(r)
	}
	return string(r[:width/2]) + "…" + string(r[len(r)-(width-1)/2:])
}

// Color returns the colour of series i. The first seven are Okabe and Ito's,
// which stay apart for colour-blind readers.
func Color(i int) color.RGBA {
	palette := [...]uint32{
		0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442,
		0x6a3d9a, 0x8c564b, 0x99cc66, 0x444444, 0xfb9a99,
	}
	rgb := palette[i%len(palette)]
	return color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}
