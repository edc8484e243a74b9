package gate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// risk is the chance that some interval of a report misses the truth, if noise is normal.
// Only half of it is a false alarm, which leaves room for noise that is not.
const risk = 0.05

// estimate sets the interval of each change whose cost reaches the floor on some side.
func estimate(changes []Change, floor, risk float64) {
	const wholeRunsPart = 0.25 // of the risk
	var tested []*Change
	for i := range changes {
		if c := &changes[i]; c.size() > 0 && c.size() >= floor && enoughRuns(c.Base.Count, c.New.Count) {
			tested = append(tested, c)
		}
	}
	peers := slices.DeleteFunc(slices.Clone(tested), func(c *Change) bool { return c.Scope != Own })
	if len(peers) == 0 {
		peers = slices.Clone(tested)
	}
	slices.SortStableFunc(peers, func(a, b *Change) int { return cmp.Compare(a.size(), b.size()) })
	costs := 0.0
	for _, c := range tested {
		if c.Scope != WholeRun {
			costs += c.cost()
		}
	}
	for _, c := range tested {
		variance, freedom := c.noise()
		part := wholeRunsPart
		if c.Scope != WholeRun {
			variance, freedom = c.moderatedNoise(ofLikeSize(nearest(peers, c.size()), c.size()))
			// Half of the regions' risk goes by their cost, so that many small ones hide no large one.
			part = (1 - wholeRunsPart) * (1/float64(len(tested)) + c.cost()/costs) / 2
		}
		// Noise is in proportion to cost, unless one side shows more.
		base, changed := float64(c.Base.Count), float64(c.New.Count)
		squared := max(variance*(c.Base.Mean*c.Base.Mean/base+c.New.Mean*c.New.Mean/changed), c.Base.Variance/base+c.New.Variance/changed)
		half := distuv.StudentsT{Sigma: math.Sqrt(squared) + 1e-10*c.size(), Nu: freedom}.Quantile(1 - risk*part/2) // Sums round differently.
		c.Low, c.High = c.Difference-half, c.Difference+half
	}
}

func (c *Change) cost() float64 { return math.Abs(c.Base.Mean) + math.Abs(c.New.Mean) }
func (c *Change) size() float64 { return max(math.Abs(c.Base.Mean), math.Abs(c.New.Mean)) }

// noise returns the variance of a run's relative error, pooled over the sides that have a
// cost, and its degrees of freedom.
func (c *Change) noise() (variance, freedom float64) {
	for _, side := range [2][3]float64{{c.Base.Mean, c.Base.Variance, float64(c.Base.Count)}, {c.New.Mean, c.New.Variance, float64(c.New.Count)}} {
		if mean, n := side[0], side[2]; mean != 0 {
			variance, freedom = variance+(n-1)*side[1]/(mean*mean), freedom+n-1
		}
	}
	freedom = max(freedom, 1)
	return variance / freedom, freedom
}

// nearest returns the peers whose sizes are nearest to the given one. They are in ascending order.
func nearest(peers []*Change, size float64) []*Change {
	const count = 31
	at, _ := slices.BinarySearchFunc(peers, size, compareSize)
	from := max(0, min(at-count/2, len(peers)-count))
	return peers[from:min(from+count, len(peers))]
}

// fewestPeers is the least number of regions from which a trend of noise with size is fitted.
const fewestPeers = 8

// ofLikeSize drops the peers that are too small to tell of the noise at a size. A frame with a
// few stray samples varies by 100%, which would hide any change in a large function. Where
// there are enough peers to fit a trend, they may be smaller. The peers are in ascending order.
func ofLikeSize(peers []*Change, size float64) []*Change {
	from := func(least float64) []*Change {
		at, _ := slices.BinarySearchFunc(peers, least, compareSize)
		return peers[at:]
	}
	if wide := from(size / 100); len(wide) >= fewestPeers {
		return wide
	}
	return from(size / 10)
}

func compareSize(c *Change, size float64) int { return cmp.Compare(c.size(), size) }

// moderatedNoise returns the noise of c, raised towards that of some peers.
func (c *Change) moderatedNoise(peers []*Change) (variance, freedom float64) {
	// A whole run can be fast or slow, which moves all regions at once. So however many
	// agree, they are worth only a few degrees of freedom.
	const mostGain = 4
	variance, freedom = c.noise()
	var logs, sizes []float64
	var chance float64 // the variance that the logarithms would have if all noise were alike
	for _, peer := range peers {
		if v, d := peer.noise(); v > 0 {
			logs, chance = append(logs, math.Log(v)-mathext.Digamma(d/2)+math.Log(d/2)), chance+mathext.Zeta(2, d/2)
			sizes = append(sizes, math.Log(peer.size()/c.size()))
		}
	}
	if len(logs) == 0 {
		return variance, freedom
	}
	// Small regions are often noisier, at most as counts of samples are.
	if _, slope := stat.LinearRegression(sizes, logs, nil, false); len(logs) >= fewestPeers && slope < 0 {
		floats.AddScaled(logs, min(-slope, 1), sizes)
	}
	slices.Sort(logs)
	typical, gain := math.Exp(stat.Quantile(0.5, stat.Empirical, logs, nil)), 0.0
	if len(logs) >= fewestPeers {
		// The true variances spread as those with d degrees of freedom do, by about 2/d.
		gain = min(mostGain, 2/max(stat.Variance(logs, nil)-chance/float64(len(logs)), 0))
	}
	return max(variance, (freedom*variance+mostGain*typical)/(freedom+mostGain)), freedom + gain
}
