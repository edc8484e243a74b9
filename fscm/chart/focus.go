package chart

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/points"
)

// focus returns the indices of the points that a picture must show. They are those of
// the few heaviest clusters, and of further ones until only a hundredth of the clustered
// weight is left out. Extreme rows are left out too, as they would squeeze all others
// together. If no point remains, focus returns nil.
func (c *Chart) focus(labels []int32) (indices []int) {
	const alwaysShown = 8
	clusters := c.result.Clusters
	order, left := points.Indices(len(clusters)), 0.0
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(clusters[b].Share, clusters[a].Share) })
	for _, cluster := range clusters {
		left += cluster.Share
	}
	slight, least := make([]bool, len(clusters)), left/100
	for rank, label := range order {
		slight[label] = c.result.Weights != nil && rank >= alwaysShown && left < least || c.extreme(clusters[label])
		left -= clusters[label].Share
	}
	for i, label := range labels {
		if label >= 0 && (int(label) >= len(slight) || !slight[label]) {
			indices = append(indices, i)
		}
	}
	return indices
}

// extreme reports whether a cluster is a few rows that lie beyond the scale of some feature.
func (c *Chart) extreme(cluster pipeline.Cluster) bool {
	const few = 3
	for a, scale := range c.result.Model.Scales() {
		if x := scale.Apply(cluster.Mean[a]); cluster.Rows <= few && (x < -1 || x > 2) {
			return true
		}
	}
	return false
}

// extentOf returns the range of an axis to show: that of the points in focus, with some
// margin. If focus is nil, it is the whole scale.
func extentOf(values []float64, focus []int) interval {
	const narrowest, surroundings = 0.02, 0.1
	if focus == nil {
		return interval{0, 1}
	}
	inside, all := interval{math.Inf(1), math.Inf(-1)}, interval{min(0, slices.Min(values)), max(1, slices.Max(values))}
	for _, i := range focus {
		inside = interval{min(inside.lo, values[i]), max(inside.hi, values[i])}
	}
	room := max(surroundings*(inside.hi-inside.lo), narrowest)
	return interval{max(all.lo, inside.lo-room), min(all.hi, inside.hi+room)}
}

// offAxes returns how many points lie outside the window of some panel, and marks in the
// legend the clusters that have no other points.
func offAxes(panels []*panel, labels []int32, key *legend) (n int) {
	shown := make([]bool, len(key.clusters))
	for i := range panels[0].x.values {
		outside := func(p *panel) bool {
			x, y := p.x.values[i], p.y.values[i]
			return x < p.window.x.lo || x > p.window.x.hi || y < p.window.y.lo || y > p.window.y.hi
		}
		if slices.ContainsFunc(panels, outside) {
			n++
		} else if labels != nil && labels[i] >= 0 {
			shown[labels[i]] = true
		}
	}
	for label := range shown {
		if !shown[label] {
			key.clusters[label].name += ", off the axes"
		}
	}
	return n
}
