package chart

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfwarp/perfwarp/internal/figure"
)

// A heatScale colours the decimal logarithm of a magnification: blue for cells that
// shrink, white for those that stay, and through orange to dark red for those that grow.
type heatScale struct{ interval }

func newHeatScale(factors []float64) *heatScale {
	const least = 0.31 // so that a mesh that is barely bent looks pale
	return &heatScale{interval{min(-least, math.Log10(slices.Min(factors))), max(least, math.Log10(slices.Max(factors)))}}
}

func (h *heatScale) color(level float64) color.RGBA {
	stops, share := []color.RGBA{white, {R: 0xfd, G: 0xd4, B: 0x7e}, {R: 0xf4, G: 0x7d, B: 0x3c}, {R: 0xb2, G: 0x18, B: 0x2b}}, level/h.hi
	if level < 0 {
		stops, share = []color.RGBA{white, {R: 0x5b, G: 0x9b, B: 0xcb}}, level/min(h.lo, -h.hi/2)
	}
	along := max(0, min(share, 0.9999)) * float64(len(stops)-1)
	return mix(stops[int(along)], stops[int(along)+1], along-math.Floor(along))
}

// draw paints the scale as a bar.
func (h *heatScale) draw(c draw.Canvas) {
	const width = 14
	style := figure.Style(9)
	style.YAlign = draw.YTop
	c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y}, "magnification")
	c = draw.Crop(c, 0, width-c.Size().X, max(40, c.Size().Y-300), -20)
	bar := newRaster(int(c.Size().X/dot), int(c.Size().Y/dot), window{interval{0, 1}, h.interval})
	for y := range bar.height {
		level := (float64(y) - bar.origin.y) / bar.scale.y
		bar.line(pixel{0, float64(y)}, pixel{float64(bar.width), float64(y)}, h.color(level), 1)
	}
	bar.frame()
	paste(c, bar)

	style.YAlign = draw.YCenter
	digits := []float64{1}
	if h.hi-h.lo < 4 {
		digits = []float64{1, 2, 5}
	}
	for power := int(math.Floor(h.lo)); power <= int(h.hi); power++ {
		for _, digit := range digits {
			v := digit * math.Pow10(power)
			if share := (math.Log10(v) - h.lo) / (h.hi - h.lo); share >= 0 && share <= 1 {
				c.FillText(style, vg.Point{X: c.Max.X + 4, Y: c.Y(share)}, "×"+strconv.FormatFloat(v, 'g', 6, 64))
			}
		}
	}
}
