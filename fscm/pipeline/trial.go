package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A Trial is the clustering of one space, X or X'. A model uses one of the two trials.
type Trial struct {
	// Points are the points that were clustered: all rows if an eps was given, and
	// otherwise the sample. Labels has a value for each point, and clusters are numbered
	// by descending weight. With [Options.Join], each cluster of the trial that was not
	// chosen takes the id that the model gives to most of its weight.
	Points Points
	Labels []int32
	// Chosen tells whether the model labels rows by this trial, and so with its ids.
	Chosen bool

	// Eps equals [Options.Eps] if that was set. Otherwise each cluster has its own eps,
	// between MinEps and MaxEps, and Eps is their median.
	Eps, MinEps, MaxEps float64
	MinPoints           int
	// Shares are each cluster's share of the weight, from 0 to 1.
	Shares []float64
	// NoiseRows and NoiseWeight are the shares of the rows, and of their weight, that are noise.
	NoiseRows, NoiseWeight float64
	Silhouette             dbscan.SilhouetteScore

	final bool // whether the labels are the model's ids
}

// String returns the lines that GeeWarp prints under "DBSCAN@X": eps, clusters,
// noise and silhouette. Remarks follow a value in parentheses.
func (t *Trial) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "eps≈%.3g", t.Eps)
	if t.MinEps < t.MaxEps {
		fmt.Fprintf(&b, " (the median; from %.2g to %.2g by cluster)", t.MinEps, t.MaxEps)
	}
	fmt.Fprintf(&b, "\nclusters=%d\nnoise=%.1f%%\n", t.NumClusters(), 100*t.NoiseRows)
	switch s := t.Silhouette; {
	case math.IsNaN(s.Mean):
		b.WriteString("silhouette=n/a (it needs two clusters)")
	case s.Sampled:
		fmt.Fprintf(&b, "silhouette=%.4f (sampled: %d points)", s.Mean, s.Points)
	default:
		fmt.Fprintf(&b, "silhouette=%.4f", s.Mean)
	}
	return b.String()
}

// NumClusters returns how many clusters have points.
func (t *Trial) NumClusters() int {
	used := slices.Compact(slices.Sorted(slices.Values(t.Labels)))
	return len(slices.DeleteFunc(used, func(label int32) bool { return label < 0 }))
}

func (f *fit) chosen() *Trial {
	if f.x.Chosen {
		return f.x
	}
	return f.xPrime
}

// sumUpTrials completes the statistics of both trials, once the model has its ids. Point
// i of a trial stands for rows[i] rows, which together weigh weights[i].
func (f *fit) sumUpTrials(ctx context.Context, rows, weights []float64) error {
	const silhouettePoints = 1000 // The standard error is then about 0.01.
	for _, t := range []*Trial{f.x, f.xPrime} {
		if t == nil {
			continue
		}
		clusters := f.model.NumClusters()
		t.final = t.Chosen || f.opts.Join != nil
		if !t.final {
			ids := heaviestFirst(totals(t.Labels, weights, ranking(t.Labels).clusters()), f.opts.MinShare)
			ids.relabel(t.Labels)
			clusters = ids.clusters()
		} else if !t.Chosen {
			commonest(t.Labels, f.chosen().Labels, weights).relabel(t.Labels)
		}
		byRows, byWeight := totals(t.Labels, rows, clusters), totals(t.Labels, weights, clusters)
		total := floats.Sum(byWeight)
		t.NoiseRows, t.NoiseWeight = share(byRows[slot(Noise)], floats.Sum(byRows)), share(byWeight[slot(Noise)], total)
		for _, w := range byWeight[slot(0):] {
			t.Shares = append(t.Shares, share(w, total))
		}

		rec := points.Set(t.Points).Along(f.model.labeler.Axes).Record()
		var err error
		t.Silhouette, err = dbscan.Silhouette(ctx, rec, t.Labels, dbscan.SilhouetteOptions{SampleSize: silhouettePoints, Seed: f.opts.Seed})
		rec.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// commonest returns for each cluster of one labelling the label that most of its weight has in another.
func commonest(own, other []int32, weights []float64) ranking {
	ids := make(ranking, ranking(own).clusters())
	common, most := make(map[[2]int32]float64), make([]float64, len(ids))
	for i, label := range own {
		pair := [2]int32{label, other[i]}
		common[pair] += rows{weights: weights}.weight(i)
		if label >= 0 && common[pair] >= most[label] {
			ids[label], most[label] = other[i], common[pair]
		}
	}
	return ids
}

// renumbered returns a copy of the trial with new ids, of which there are the given
// number.
func (t *Trial) renumbered(ids ranking, clusters int) *Trial {
	next := *t
	next.Labels, next.Shares = slices.Clone(t.Labels), make([]float64, clusters)
	ids.relabel(next.Labels)
	for label, id := range ids {
		if id >= 0 {
			next.Shares[id] += t.Shares[label]
		}
	}
	return &next
}
