package dbscan

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// Scores say how well found clusters agree with true ones. Each is 1 at best.
type Scores struct {
	// ARI is the adjusted Rand index (Hubert and Arabie, 1985), with noise as one
	// ordinary class on both sides. Chance gives 0.
	ARI float64
	// F is the mean, over the true clusters, of each one's best F1 against a found
	// cluster. Unlike ARI it does not reward calling a whole cluster noise.
	F float64
	// BCubed is the harmonic mean of B-cubed precision and recall (Bagga and
	// Baldwin, 1998), with each point found to be noise as a cluster of its own.
	BCubed float64
	// WeightedBCubed is BCubed with each point counted by its weight.
	WeightedBCubed float64
	// NoiseShare is the share of the weight that was found to be noise; 0 at best.
	NoiseShare float64
}

// Score compares found labels with the true ones. Labels may be any numbers, and all
// negative ones mean [Noise]. With nil weights, all points weigh the same. If there is
// nothing to compare, because there are no points, no weight or no true clusters, the
// agreement is 1.
func Score(truth, found []int32, weights []float64) (Scores, error) {
	if len(truth) != len(found) {
		return Scores{}, fmt.Errorf("%d found labels do not fit %d true ones", len(found), len(truth))
	}
	if err := spatial.CheckWeights(weights, len(truth)); err != nil {
		return Scores{}, err
	}
	counted := tabulate(truth, found, nil)
	weighed := counted
	if weights != nil {
		weighed = tabulate(truth, found, weights)
	}
	s := Scores{ARI: counted.ari(), F: counted.f(), BCubed: counted.bCubed(), WeightedBCubed: weighed.bCubed()}
	if weighed.total > 0 {
		s.NoiseShare = weighed.found[Noise] / weighed.total
	}
	return s, nil
}

// An overlap is the points that a true and a found cluster share.
type overlap struct {
	truth, found    int32
	weight, squares float64 // the sum of their weights, and of the squares of those
}

// A contingency table holds the overlaps that are not empty, in a fixed order.
type contingency struct {
	overlaps     []overlap
	truth, found map[int32]float64 // the weight of each cluster
	total        float64
}

func tabulate(truth, found []int32, weights []float64) *contingency {
	c := &contingency{truth: map[int32]float64{}, found: map[int32]float64{}}
	at, heaviest := map[[2]int32]int{}, 0.0
	for _, w := range weights {
		heaviest = max(heaviest, w)
	}
	for i := range truth {
		w := 1.0
		if weights != nil {
			w = weights[i] / heaviest // so that no sum overflows
		}
		if !(w > 0) {
			continue
		}
		key := [2]int32{max(truth[i], Noise), max(found[i], Noise)}
		k, ok := at[key]
		if !ok {
			k, at[key] = len(c.overlaps), len(c.overlaps)
			c.overlaps = append(c.overlaps, overlap{truth: key[0], found: key[1]})
		}
		c.overlaps[k].weight += w
		c.overlaps[k].squares += w * w
	}
	for _, o := range c.overlaps {
		c.truth[o.truth] += o.weight
		c.found[o.found] += o.weight
		c.total += o.weight
	}
	return c
}

func (c *contingency) ari() float64 {
	var both, inTruth, inFound float64 // ordered pairs that share a cluster
	for _, o := range c.overlaps {
		both += o.weight * (o.weight - 1)
		inTruth += o.weight * (c.truth[o.truth] - 1)
		inFound += o.weight * (c.found[o.found] - 1)
	}
	if both == max(inTruth, inFound) { // the same partition, for which the formula may give 0/0
		return 1
	}
	chance := inTruth * inFound / (c.total * (c.total - 1))
	return (both - chance) / ((inTruth+inFound)/2 - chance)
}

func (c *contingency) f() float64 {
	best := map[int32]float64{}
	for _, o := range c.overlaps {
		f1 := 0.0
		if o.found != Noise {
			f1 = 2 * o.weight / (c.truth[o.truth] + c.found[o.found])
		}
		best[o.truth] = max(best[o.truth], f1)
	}
	delete(best, Noise)
	if len(best) == 0 {
		return 1
	}
	return floats.Sum(slices.Sorted(maps.Values(best))) / float64(len(best))
}

func (c *contingency) bCubed() float64 {
	if c.total == 0 {
		return 1
	}
	var precision, recall float64
	for _, o := range c.overlaps {
		if o.found == Noise {
			precision += o.weight
			recall += o.squares / c.truth[o.truth]
		} else {
			precision += o.weight * o.weight / c.found[o.found]
			recall += o.weight * o.weight / c.truth[o.truth]
		}
	}
	return 2 * precision * recall / (precision + recall) / c.total
}
