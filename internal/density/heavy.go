package density

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// weighty is the share of the weight from which a cluster is judged by distance.
const weighty = 0.005

// A weighing corrects clusters where a few points hold most of the weight, as a few long
// bursts hold most of a run's time. Those are too few for any test of density, and a thread
// repeats its own bursts so closely that they look like more evidence than they are. So
// among them plain distance decides, as it does for an analyst who sets an eps.
type weighing struct {
	set    points.Set     // in units of that eps
	shares []float64      // of the weight, by point
	linked spatial.Sets   // by steps of about eps or less
	links  []spatial.Edge // those steps, shortest first
}

// uneven reports whether a fifth of the draws hold three quarters of the weight.
func (d *draws) uneven() bool {
	sorted := slices.Sorted(slices.Values(d.weights))
	return d.weights != nil && floats.Sum(sorted[len(sorted)-len(sorted)/5:]) >= 0.75*floats.Sum(sorted)
}

// weigh corrects the clusterings of the draws. It does so twice, since the first round
// shows how far the heaviest cluster really spreads.
func (d *draws) weigh(ctx context.Context, found []*Clustering) error {
	for range 2 {
		w, err := d.newWeighing(ctx, found[0].Labels)
		if err != nil {
			return err
		}
		for _, c := range found {
			w.apply(c.Labels)
			renumber(c.Labels)
		}
	}
	return nil
}

// newWeighing takes for its eps a share of each axis's range, but no less than spans the
// noise of the heaviest cluster that the labels show.
func (d *draws) newWeighing(ctx context.Context, labels []int32) (*weighing, error) {
	const shareOfRange, spreads = 0.025, 6
	w := &weighing{set: d.points.Along(d.axes).Take(points.Indices(len(labels))), shares: slices.Clone(d.weights), linked: spatial.NewSets(len(labels))}
	floats.Scale(1/floats.Sum(w.shares), w.shares)
	heaviest := heaviestCluster(labels, w.shares)
	for _, values := range w.set {
		lo, hi := points.Bulk(values, w.shares)
		spread := medianDeviation(take(values, heaviest), take(w.shares, heaviest))
		eps := max(shareOfRange*(hi-lo), spreads*spread, 1/farthest)
		for i, v := range values {
			values[i] = max(-farthest, min((v-lo)/eps, farthest))
		}
	}
	tree, err := spatial.New(ctx, w.set)
	if err != nil {
		return nil, err
	}
	edges, err := tree.SpanningTree(ctx, nil)
	if err != nil {
		return nil, err
	}
	w.link(edges)
	return w, nil
}

// link takes those edges of a spanning tree that are no longer than eps.
func (w *weighing) link(edges []spatial.Edge) {
	// A step of up to twice that links too if it is short for the spacing of the heavier side, which is
	// the mean length of its links, by the weight that each brought in.
	type chain struct{ share, linked, length float64 }
	chains := make([]chain, len(w.shares))
	for i := range chains {
		chains[i].share = w.shares[i]
	}
	for _, e := range edges {
		a, b := chains[w.linked.Find(e.A)], chains[w.linked.Find(e.B)]
		if a.share < b.share {
			a, b = b, a
		}
		if e.Length <= 1 || e.Length <= 2 && e.Length*a.linked < 6*a.length {
			w.linked.Join(e.A, e.B)
			chains[w.linked.Find(e.A)] = chain{a.share + b.share, a.linked + b.linked + b.share, a.length + b.length + b.share*e.Length}
			w.links = append(w.links, e)
		}
	}
}

// medianDeviation returns how far from their median some values lie, at the median by weight. It changes both slices.
func medianDeviation(values, weights []float64) float64 {
	median := func() float64 {
		stat.SortWeighted(values, weights)
		return stat.Quantile(0.5, stat.Empirical, values, weights)
	}
	middle := median()
	for i, v := range values {
		values[i] = math.Abs(v - middle)
	}
	return median()
}

// heaviestCluster returns the points with the label that has most weight.
func heaviestCluster(labels []int32, weights []float64) []int {
	sums := make([]float64, len(labels)+1)
	for i, label := range labels {
		sums[label-Noise] += weights[i]
	}
	heaviest := int32(floats.MaxIdx(sums)) + Noise
	return slices.DeleteFunc(points.Indices(len(labels)), func(i int) bool { return labels[i] != heaviest })
}

// apply changes labels. It leaves gaps in the clusters' numbers.
func (w *weighing) apply(labels []int32) {
	w.split(labels)
	n := int(slices.Max(labels)) + 1
	clusters, shares := &groups{spatial.NewSets(n), make([][]int32, n)}, make([]float64, n)
	for i, label := range labels {
		if label != Noise {
			clusters.members[label] = append(clusters.members[label], int32(i))
			shares[label] += w.shares[i]
		}
	}
	// Linked clusters become one if both are weighty and their valley is short of six standard
	// deviations, or if one has neither weight nor points. Short bursts form hundreds of those.
	valleys, tried := newValleyTest(w.set), map[[2]int32]bool{}
	for _, link := range w.links {
		if min(labels[link.A], labels[link.B]) == Noise {
			continue
		}
		a, b := clusters.sets.Find(labels[link.A]), clusters.sets.Find(labels[link.B])
		pair := [2]int32{min(a, b), max(a, b)}
		if a == b || tried[pair] {
			continue
		}
		tried[pair] = true
		slight := func(c int32) bool {
			return shares[c] < weighty && float64(len(clusters.of(c))) < weighty*float64(len(labels))
		}
		if slight(a) || slight(b) || min(shares[a], shares[b]) >= weighty && !valleys.parts(clusters.of(a), clusters.of(b), link, 6*6) {
			clusters.join(a, b)
			shares[pair[0]] += shares[pair[1]]
		}
	}
	for i, label := range labels {
		if label != Noise {
			labels[i] = clusters.sets.Find(label)
		}
	}
}

// split makes a cluster of each part of a cluster, or of the noise, that is heavy and is
// not linked to the rest. Other parts stay with the part that has most points.
func (w *weighing) split(labels []int32) {
	type part struct{ label, linked int32 }
	shares, sizes, main := map[part]float64{}, map[part]int{}, map[int32]part{}
	for i, label := range labels {
		p := part{label, w.linked.Find(int32(i))}
		shares[p] += w.shares[i]
		sizes[p]++
		if most, ok := main[label]; !ok || sizes[p] > sizes[most] {
			main[label] = p
		}
	}
	next, ids := slices.Max(labels)+1, map[part]int32{}
	for i, label := range labels {
		p := part{label, w.linked.Find(int32(i))}
		apart := shares[p] >= Heavy && p != main[label]
		if label == Noise { // Much background can weigh much too, by its mere number.
			apart = shares[p] >= weighty && shares[p]*float64(len(labels)) > 2*float64(sizes[p])
		}
		if !apart {
			continue
		}
		if _, ok := ids[p]; !ok {
			ids[p] = next
			next++
		}
		labels[i] = ids[p]
	}
}
