package chart

import (
	"image"
	"math"
	"slices"
)

// A tag is a cluster's number, written beside it, since nobody can tell thirty
// colours apart.
type tag struct {
	text string
	box  image.Rectangle
}

// tag finds room for the tags of the clusters in the legend, and draws a line from each
// tag to its cluster.
func (r *raster) tag(places [][]image.Point, clusters []entry) (tags []tag) {
	inked := r.inked(places[1:])
	for k, cluster := range clusters[:min(len(clusters), mostListed)] {
		if len(places[k+1]) == 0 {
			continue
		}
		from := anchor(places[k+1])
		box, ok := r.room(from, image.Pt(5+8*len(cluster.tag), 15), inked, tags)
		if !ok {
			continue
		}
		to := box.Min.Add(box.Max).Div(2)
		r.line(pixel{float64(from.X), float64(from.Y)}, pixel{float64(to.X), float64(to.Y)}, ink, 0.55)
		tags = append(tags, tag{cluster.tag, box})
	}
	for _, t := range tags {
		for y := t.box.Min.Y; y < t.box.Max.Y; y++ {
			for x := t.box.Min.X; x < t.box.Max.X; x++ {
				r.blend(x, y, white, 0.93)
			}
		}
	}
	return tags
}

// inked marks the pixels that hold a point of any cluster.
func (r *raster) inked(places [][]image.Point) []bool {
	inked := make([]bool, r.width*r.height)
	for _, list := range places {
		for _, p := range list {
			inked[p.Y*r.width+p.X] = true
		}
	}
	return inked
}

// room returns a box of the given size near a place, that is clear of other tags
// and hides few points.
func (r *raster) room(near image.Point, size image.Point, inked []bool, tags []tag) (best image.Rectangle, ok bool) {
	const directions = 12
	least := math.Inf(1)
	for distance := 18.0; distance < min(90, least); distance += 7 {
		for k := range directions {
			sin, cos := math.Sincos(2 * math.Pi * (float64(k) - 1.5) / directions)
			box := image.Rectangle{Max: size}.Add(near).Add(image.Pt(int(distance*cos), int(distance*sin))).Sub(size.Div(2))
			around := box.Inset(-2)
			if !around.In(r.Rect) || slices.ContainsFunc(tags, func(t tag) bool { return t.box.Overlaps(around) }) {
				continue
			}
			if cost := distance + 14*math.Log1p(float64(r.count(inked, around))); cost < least {
				best, least, ok = box, cost, true
			}
		}
	}
	return best, ok
}

func (r *raster) count(marks []bool, box image.Rectangle) (n int) {
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for _, marked := range marks[y*r.width:][box.Min.X:box.Max.X] {
			if marked {
				n++
			}
		}
	}
	return n
}
