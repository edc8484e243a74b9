// Package burstset gives tests and benchmarks labelled points: a seeded family
// of simulated sets that are shaped like CPU bursts in counter space, and sets
// read from files.
package burstset

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/points"
)

// Generate returns n simulated points in about the unit box, and the cluster of
// each, which is -1 for noise. If n is 0, the seed picks it from 5,000 to 20,000.
//
// There are 5 to 12 sheared Gaussian clusters, whose widths differ up to 30-fold
// and sizes up to 50-fold. One or two of the tight ones have a close twin. The
// points come cluster by cluster, and end with 2% of uniform noise.
func Generate(seed uint64, dim, n int) (points.Set, []int32) {
	r := source(seed)
	n = cmp.Or(n, 5000+r.intn(15000)) // The generator advances either way.
	clusters, total := randomClusters(&r, dim), 0.0
	for _, c := range clusters {
		total += c.weight
	}
	set, labels, p := points.New(n, dim), make([]int32, 0, n), make([]float64, dim)
	add := func(label int) {
		for a, v := range p {
			set[a][len(labels)] = math.RoundToEven(v*1e6) / 1e6
		}
		labels = append(labels, int32(label))
	}
	for k, c := range clusters {
		for range int(0.98 * float64(n) * c.weight / total) {
			c.sample(&r, p)
			add(k)
		}
	}
	for len(labels) < n {
		for a := range p {
			p[a] = r.uniform()
		}
		add(-1)
	}
	return set, labels
}

type cluster struct {
	centre, deviation []float64
	long, short       int // axes; the short one is sheared along the long one
	shear, weight     float64
}

func (c *cluster) sample(r *source, p []float64) {
	for a, sd := range c.deviation {
		p[a] = r.normal() * sd
	}
	p[c.short] += c.shear * p[c.long]
	floats.Add(p, c.centre)
}

func randomClusters(r *source, dim int) []cluster {
	clusters := make([]cluster, 5+r.intn(8))
	spread := 3 * math.Pow(10, r.uniform())
	skew := 5 * math.Pow(10, r.uniform())
	paired := 2 + 2*r.intn(2)
	for k := range clusters {
		width := r.uniform() // from the tightest, 0, to the widest, 1
		switch {
		case k == 0:
			width = 0
		case k == len(clusters)-1:
			width = 1
		case k < paired:
			width /= 4
		}
		sd := 0.04 * math.Pow(spread, width-1)
		c := cluster{weight: math.Pow(skew, r.uniform()), long: r.intn(dim)}
		c.short = (c.long + 1) % dim
		c.deviation = slices.Repeat([]float64{sd / (2 + 4*r.uniform())}, dim)
		c.deviation[c.long], c.shear = sd, r.uniform()-0.5
		if k < paired && k%2 == 1 {
			c = clusters[k-1].twin(5+2*r.uniform(), c.weight)
		} else {
			c.centre = freePlace(r, dim, sd, clusters[:k])
		}
		clusters[k] = c
	}
	return clusters
}

// twin returns a copy of c that lies some deviations away, across the short axis.
func (c cluster) twin(deviations, weight float64) cluster {
	c.centre, c.weight = slices.Clone(c.centre), weight
	c.centre[c.short] += deviations * c.deviation[c.short]
	return c
}

// freePlace picks a random centre that is clear of the other clusters. In one dimension
// there may be no such place, so it finally gives up.
func freePlace(r *source, dim int, sd float64, others []cluster) []float64 {
	centre := make([]float64, dim)
	tooClose := func(o cluster) bool { return floats.Distance(centre, o.centre, 2) <= 2.5*(sd+slices.Max(o.deviation)) }
	for range 10000 {
		for a := range centre {
			centre[a] = 0.1 + 0.8*r.uniform()
		}
		if !slices.ContainsFunc(others, tooClose) {
			break
		}
	}
	return centre
}

// A source is a SplitMix64 generator, which any language can repeat.
type source uint64

func (s *source) uniform() float64 {
	z := points.Mix(uint64(*s))
	*s += 0x9E3779B97F4A7C15
	return float64(z>>11) / (1 << 53)
}

func (s *source) intn(n int) int { return int(float64(n) * s.uniform()) }

// normal is the Box-Muller transform.
func (s *source) normal() float64 {
	radius := math.Sqrt(-2 * math.Log(1-s.uniform()))
	return radius * math.Cos(2*math.Pi*s.uniform())
}
