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

// weighty is the fraction of the weight above which a cluster is judged by distance.
const weighty = 0.005

// A weighing corrects clusters where a few points hold most of the weight, as a few long
// bursts hold most of a run's time. Those are too few for any test of density, and a thread
// repeats its own bursts so closely that they look like more evidence than they are. So
// among them plain distance decides, as it does for an analyst who sets an eps.
type weighing struct {
	set    points.Set     // in units of that eps
	shares []float64      // each point's fraction of the weight
	linked spatial.Sets   // the sets of points that steps of about eps or less connect
	links  []spatial.Edge // those steps, shortest first
}

// uneven reports whether a fifth of the observations hold three quarters of the weight.
func (obs *observations) uneven() bool {
	sorted := slices.Sorted(slices.Values(obs.weights))
	return obs.weights != nil && floats.Sum(sorted[len(sorted)-len(sorted)/5:]) >= 0.75*floats.Sum(sorted)
}

// weigh corrects the clusterings of the observations. It does so twice, since the first round
// shows how far the heaviest cluster really spreads.
func (obs *observations) weigh(ctx context.Context, found []*Clustering) error {
	for range 2 {
		w, err := obs.newWeighing(ctx, found[0].Labels)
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

// newWeighing chooses an eps for each axis, and links the points at that distance. The
// eps is a fixed fraction of the axis's range, but at least wide enough to span the
// scatter of the heaviest cluster.
func (obs *observations) newWeighing(ctx context.Context, labels []int32) (*weighing, error) {
	const shareOfRange, spreads = 0.025, 6
	w := &weighing{set: obs.points.Along(obs.axes).Take(points.Indices(len(labels))), shares: slices.Clone(obs.weights), linked: spatial.NewSets(len(labels))}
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
	// An edge of up to twice eps also links if it is short compared with the spacing on
	// its heavier side. That spacing is the mean length of the side's links, each
	// weighted by the weight that it brought in.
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

// medianDeviation returns the weighted median absolute deviation of the values. It
// overwrites both slices.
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

// apply splits and joins the clusters in labels by distance. It may leave gaps in their
// numbers.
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
	// Two linked clusters become one if both are weighty and the valley between them is
	// less than six standard deviations deep. They also do if one of them has little
	// weight and few points, since short bursts form hundreds of such clusters.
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
		if label == Noise { // A large background can weigh a lot by its number of points alone.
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
