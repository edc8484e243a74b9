package chart

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
)

// places returns the pixels that hold points: first a list for noise, and then one for
// each cluster. A pixel goes to its highest label, which is the cluster with the least
// weight, so small clusters show on top of large ones. If labels is nil, all points
// count as noise. Points of minor clusters are left out.
func (r *raster) places(xs, ys []float64, labels []int32, clusters int) [][]image.Point {
	const offset = 2 // An owner is a label plus this offset, or 0 for an empty pixel.
	owners := make([]int32, r.width*r.height)
	width, height := float64(r.width), float64(r.height)
	for i, x := range xs {
		p := r.at(x, ys[i])
		p.x, p.y = p.x+0.5, p.y+0.5
		if p.x >= 0 && p.x < width && p.y >= 0 && p.y < height {
			owner := int32(offset - 1)
			if labels != nil {
				owner = labels[i] + offset
			}
			k := int(p.y)*r.width + int(p.x)
			owners[k] = max(owners[k], owner)
		}
	}
	places := make([][]image.Point, 1+clusters)
	for k, owner := range owners {
		if owner > 0 {
			places[owner-1] = append(places[owner-1], image.Pt(k%r.width, k/r.width))
		}
	}
	return places
}

// minorPlaces returns the pixels that hold points of clusters too small to have a colour.
func (r *raster) minorPlaces(xs, ys []float64, labels []int32) []image.Point {
	if !slices.Contains(labels, pipeline.Minor) {
		return nil
	}
	asNoise := make([]int32, len(labels))
	for i, label := range labels {
		asNoise[i] = pipeline.Minor
		if label == pipeline.Minor {
			asNoise[i] = pipeline.Noise
		}
	}
	return r.places(xs, ys, asNoise, 0)[0]
}

// dotRadius shrinks the dots as they cover more of a panel.
func dotRadius(places [][]image.Point) float64 {
	count := 0
	for _, list := range places {
		count += len(list)
	}
	return max(0.7, min(2.8, 5.9-0.48*math.Log(float64(count+1))))
}

// scatter draws each cluster with a darker rim, which keeps pale colours visible
// and sets touching clusters apart. Dots grow where few pixels stand for a large
// share, since a handful of long bursts can be most of a run.
func (r *raster) scatter(places [][]image.Point, clusters []entry) {
	radius := dotRadius(places)
	r.stamp(newDisc(0.6*radius), places[0], noiseGrey)
	for k, list := range places[1:] {
		if len(list) == 0 {
			continue
		}
		const area = 6000 // the square pixels that are divided among the clusters by their shares
		own := max(radius, min(3.6, math.Sqrt(area*clusters[k].share/float64(len(list)))))
		r.stamp(newDisc(own+0.6), list, rimOf(clusters[k].color))
		r.stamp(newDisc(own-0.1), list, clusters[k].color)
	}
}

func rimOf(c color.RGBA) color.RGBA { return mix(c, color.RGBA{}, 0.35) }

// anchor returns the place nearest to the mean, which is in the cluster even if
// that is a ring.
func anchor(places []image.Point) image.Point {
	var mean image.Point
	for _, p := range places {
		mean = mean.Add(p)
	}
	mean = mean.Div(len(places))
	best, least := places[0], math.MaxInt
	for _, p := range places {
		if d := p.Sub(mean); d.X*d.X+d.Y*d.Y < least {
			best, least = p, d.X*d.X+d.Y*d.Y
		}
	}
	return best
}
