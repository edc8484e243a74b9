package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm"
	"github.com/perfwarp/perfwarp/internal/points"
)

// The labels of rows that are in no cluster. Clusters count from 0.
const (
	Noise           = dbscan.Noise
	Unlabeled int32 = -2 // the row lacks a feature, or is masked out
)

// A Result is the clustering of a record. It holds no Arrow memory.
type Result struct {
	// Labels has a value for each row of the record: a cluster, Noise or Unlabeled.
	Labels []int32
	// Clusters is indexed by label. From [Run], the heaviest comes first.
	Clusters []Cluster
	Noise    Cluster

	// Rows are the rows of the record that took part, ascending. Weights and
	// the three sets of points have a value for each of them.
	Rows    []int
	Weights []float64 // nil if each is 1
	// Original is in the features' own units, Normalized (X) is scaled to [0, 1],
	// and Warped (X') is projected through the mesh, or nil if nothing was.
	Original, Normalized, Warped Points
	Projection                   fscm.Report // of Warped

	// X and XPrime are the clusterings of Normalized and of Warped from which
	// the model was chosen. Each is nil if it was not made, as by [Model.Apply].
	X, XPrime *Trial
	// Notes say what was chosen and why, in a sentence each.
	Notes []string
	Model *Model
}

// Points lie by feature: p[a][k] is feature a of point k.
type Points [][]float64

// A Cluster sums up the rows that have one label.
type Cluster struct {
	Rows   int
	Weight float64
	Share  float64 // of the weight of all rows that took part, from 0 to 1
	// Mean, Min and Max are by feature, in its own unit. They are NaN with no rows.
	Mean, Min, Max []float64
}

// A Trial is one clustering of one space.
type Trial struct {
	// Points are what was clustered: all rows if eps was given, and otherwise
	// the sample. Labels has a value for each, and clusters are ordered by weight.
	Points Points
	Labels []int32
	// Chosen tells whether the model labels rows by this trial, and so with its ids.
	Chosen bool

	// Eps is the given one. Otherwise each cluster has its own, from MinEps to
	// MaxEps, and this is the median.
	Eps, MinEps, MaxEps float64
	MinPoints           int
	// Shares are each cluster's share of the weight, from 0 to 1.
	Shares []float64
	// NoiseRows and NoiseWeight are the shares of the rows, and of their weight, that are noise.
	NoiseRows, NoiseWeight float64
	Silhouette             dbscan.SilhouetteScore
}

// String returns the lines that GeeWarp prints under "DBSCAN@X": eps, clusters,
// noise and silhouette. Remarks follow a value in parentheses.
func (t *Trial) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "eps≈%.3g", t.Eps)
	if t.MinEps < t.MaxEps {
		fmt.Fprintf(&b, " (the median; from %.2g to %.2g by cluster)", t.MinEps, t.MaxEps)
	}
	fmt.Fprintf(&b, "\nclusters=%d\nnoise=%.1f%%\n", len(t.Shares), 100*t.NoiseRows)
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

// setLabels takes a label for each of n rows that took part, or nil, and sums up the clusters.
func (r *Result) setLabels(n int, in rows, labels []int32) {
	r.Labels = spread(labels, in.index, n)
	all := make([]Cluster, r.Model.NumClusters()+1) // noise first
	total := 0.0
	for k, label := range labels {
		all[label+1].Rows++
		all[label+1].Weight += in.weight(k)
		total += in.weight(k)
	}
	for i := range all {
		c := &all[i]
		c.Share = share(c.Weight, total)
		unknown := slices.Repeat([]float64{math.NaN()}, len(in.values))
		c.Mean, c.Min, c.Max = unknown, slices.Clone(unknown), slices.Clone(unknown)
	}
	for a, values := range in.values {
		for k, label := range labels {
			all[label+1].add(a, values[k])
		}
	}
	r.Noise, r.Clusters = all[0], all[1:]
}

func (c *Cluster) add(a int, v float64) {
	if math.IsNaN(c.Mean[a]) {
		c.Mean[a], c.Min[a], c.Max[a] = 0, v, v
	}
	c.Mean[a] += v / float64(c.Rows) // a plain sum could overflow
	if v < c.Min[a] {
		c.Min[a] = v
	}
	if v > c.Max[a] {
		c.Max[a] = v
	}
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// spread returns n labels, which are Unlabeled except at the given indices.
func spread(labels []int32, index []int, n int) []int32 {
	if len(labels) == n {
		return labels
	}
	all := slices.Repeat([]int32{Unlabeled}, n)
	for k, label := range labels {
		all[index[k]] = label
	}
	return all
}

// totals sums the weights, which are 1 if nil, of noise and then of each cluster.
func totals(labels []int32, weights []float64, clusters int) []float64 {
	sums := make([]float64, clusters+1)
	for k, label := range labels {
		sums[label+1] += rows{weights: weights}.weight(k)
	}
	return sums
}

// A ranking holds the new id of each cluster.
type ranking []int32

// heaviestFirst ranks clusters by their weights. Equal ones keep their order.
func heaviestFirst(weights []float64) ranking {
	order := make([]int, len(weights))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	ids := make(ranking, len(order))
	for id, old := range order {
		ids[old] = int32(id)
	}
	return ids
}

func (r ranking) relabel(labels []int32) {
	for k, label := range labels {
		if label >= 0 {
			labels[k] = r[label]
		}
	}
}

// reorder returns values by cluster in the new order.
func (r ranking) reorder(values []float64) []float64 {
	moved := make([]float64, len(values))
	for old, id := range r {
		moved[id] = values[old]
	}
	return moved
}

// sumUp orders the clusters of a trial that has its points and labels, and fills
// in its shares and silhouette. Each point stands for some rows and their weight.
func (t *Trial) sumUp(ctx context.Context, clusters int, axes []int, rows, weights []float64, seed uint64) (ranking, error) {
	const silhouettePoints = 1000 // the standard error is then about 0.01
	byRows, byWeight := totals(t.Labels, rows, clusters), totals(t.Labels, weights, clusters)
	total := floats.Sum(byWeight)
	t.NoiseRows, t.NoiseWeight = share(byRows[0], floats.Sum(byRows)), share(byWeight[0], total)
	for _, w := range byWeight[1:] {
		t.Shares = append(t.Shares, share(w, total))
	}
	ids := heaviestFirst(byWeight[1:])
	t.renumber(ids)

	rec := along(points.Set(t.Points), axes).Record()
	defer rec.Release()
	var err error
	t.Silhouette, err = dbscan.Silhouette(ctx, rec, t.Labels, dbscan.SilhouetteOptions{SampleSize: silhouettePoints, Seed: seed})
	return ids, err
}

func (t *Trial) renumber(ids ranking) {
	ids.relabel(t.Labels)
	t.Shares = ids.reorder(t.Shares)
}
