package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// A pixel is a position in a raster, with y downwards. Whole numbers are the
// middles of pixels.
type pixel struct{ x, y float64 }

// A window is the part of a plane that a panel shows.
type window struct{ x, y interval }

type interval struct{ lo, hi float64 }

// grown returns w with a share of its size added on each side.
func (w window) grown(share float64) window {
	x, y := share*(w.x.hi-w.x.lo), share*(w.y.hi-w.y.lo)
	return window{interval{w.x.lo - x, w.x.hi + x}, interval{w.y.lo - y, w.y.hi + y}}
}

// A raster is the inside of a panel. It is painted by hand because the vector
// canvas takes microseconds for each dot or line, and there are millions.
type raster struct {
	*image.RGBA
	width, height int
	origin, scale pixel // where (0, 0) is, and pixels per unit
}

func newRaster(width, height int, w window) *raster {
	r := &raster{RGBA: image.NewRGBA(image.Rect(0, 0, width, height)), width: width, height: height}
	draw.Draw(r.RGBA, r.Rect, image.White, image.Point{}, draw.Src)
	r.scale = pixel{float64(width) / (w.x.hi - w.x.lo), -float64(height) / (w.y.hi - w.y.lo)}
	r.origin = pixel{-0.5 - w.x.lo*r.scale.x, -0.5 - w.y.hi*r.scale.y}
	return r
}

func (r *raster) at(x, y float64) pixel {
	return pixel{r.origin.x + x*r.scale.x, r.origin.y + y*r.scale.y}
}

// blend paints c over one pixel with the given opacity. It ignores pixels outside the
// raster.
func (r *raster) blend(x, y int, c color.RGBA, share float64) {
	if uint(x) >= uint(r.width) || uint(y) >= uint(r.height) {
		return
	}
	p, a := r.Pix[y*r.Stride+4*x:][:3], int(share*256)
	p[0] = uint8((int(p[0])*(256-a) + int(c.R)*a) >> 8)
	p[1] = uint8((int(p[1])*(256-a) + int(c.G)*a) >> 8)
	p[2] = uint8((int(p[2])*(256-a) + int(c.B)*a) >> 8)
}

// line draws a smooth line one pixel wide, by Wu's method.
func (r *raster) line(a, b pixel, c color.RGBA, opacity float64) {
	steep, length := math.Abs(b.y-a.y) > math.Abs(b.x-a.x), r.width
	if steep {
		a, b, length = pixel{a.y, a.x}, pixel{b.y, b.x}, r.height
	}
	if a.x > b.x {
		a, b = b, a
	}
	slope := (b.y - a.y) / (b.x - a.x)
	for x := max(0, math.Ceil(a.x)); x < min(b.x, float64(length)); x++ {
		y := a.y + slope*(x-a.x)
		below := math.Floor(y)
		for k, share := range [2]float64{1 - (y - below), y - below} {
			if steep {
				r.blend(int(below)+k, int(x), c, opacity*share)
			} else {
				r.blend(int(x), int(below)+k, c, opacity*share)
			}
		}
	}
}

// fill paints the pixels whose middles are in a convex quadrilateral.
func (r *raster) fill(corners [4]pixel, c color.RGBA) {
	top := min(corners[0].y, corners[1].y, corners[2].y, corners[3].y)
	bottom := max(corners[0].y, corners[1].y, corners[2].y, corners[3].y)
	for y := max(0, math.Ceil(top)); y < min(bottom, float64(r.height)); y++ {
		left, right := math.Inf(1), math.Inf(-1)
		for k, a := range corners {
			if b := corners[(k+1)%4]; (a.y <= y) != (b.y <= y) {
				x := a.x + (y-a.y)*(b.x-a.x)/(b.y-a.y)
				left, right = min(left, x), max(right, x)
			}
		}
		for x := max(0, math.Floor(left+0.99)); x <= min(right+0.01, float64(r.width-1)); x++ {
			r.SetRGBA(int(x), int(y), c)
		}
	}
}

// A disc is the pixels of a dot, as offsets from its middle.
type disc []discPixel

type discPixel struct {
	x, y  int
	cover float64
}

func newDisc(radius float64) (d disc) {
	reach := int(radius + 1)
	for y := -reach; y <= reach; y++ {
		for x := -reach; x <= reach; x++ {
			if cover := min(1, radius+0.5-math.Hypot(float64(x), float64(y))); cover > 0.05 {
				d = append(d, discPixel{x, y, cover})
			}
		}
	}
	return d
}

func (r *raster) stamp(d disc, places []image.Point, c color.RGBA) {
	for _, at := range places {
		for _, p := range d {
			r.blend(at.X+p.x, at.Y+p.y, c, p.cover)
		}
	}
}

// mix returns a moved by a share of the way to b.
func mix(a, b color.RGBA, share float64) color.RGBA {
	part := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a)) + 0.5) }
	return color.RGBA{R: part(a.R, b.R), G: part(a.G, b.G), B: part(a.B, b.B), A: 0xff}
}
