package chart

import (
	"slices"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
)

// counterparts matches each cluster of a trial that was not chosen with the final
// cluster that holds most of its points, so that both get the same name and colour. A
// cluster whose match is already taken gets a label beyond the final ones.
func (c *Chart) counterparts(trial *pipeline.Trial) []int {
	chosen := c.result.X
	if trial == chosen {
		chosen = c.result.XPrime
	}
	if chosen == nil || len(chosen.Labels) != len(trial.Labels) {
		return nil
	}
	common := map[[2]int32]int{}
	best := make([]struct{ label, points int }, len(trial.Shares))
	for i, own := range trial.Labels {
		if pair := [2]int32{own, chosen.Labels[i]}; min(pair[0], pair[1]) >= 0 {
			common[pair]++
			if common[pair] > best[own].points {
				best[own].label, best[own].points = int(pair[1]), common[pair]
			}
		}
	}
	as, taken, next := make([]int, len(best)), map[int]bool{}, len(c.result.Clusters)
	for k, b := range best {
		if b.points == 0 || taken[b.label] {
			b.label, next = next, next+1
		}
		as[k], taken[b.label] = b.label, true
	}
	return as
}

// spreadLabels gives each value the label of the nearest point of a trial in one
// dimension. The trial's own points cannot be drawn, as they have no times.
func spreadLabels(values []float64, trial *pipeline.Trial) []int32 {
	sorted, labelAt := slices.Sorted(slices.Values(trial.Points[0])), map[float64]int32{}
	for k, v := range trial.Points[0] {
		labelAt[v] = trial.Labels[k]
	}
	labels := make([]int32, len(values))
	for k, v := range values {
		i, _ := slices.BinarySearch(sorted, v)
		if i == len(sorted) || i > 0 && v-sorted[i-1] < sorted[i]-v {
			i--
		}
		labels[k] = labelAt[sorted[i]]
	}
	return labels
}
