package pipeline

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm"
)

// The labels of rows that are in no cluster. Clusters count from 0.
const (
	Noise           = dbscan.Noise
	Unlabeled int32 = -2 // the row lacks a feature, or is masked out
	Minor     int32 = -3 // the row's cluster has less than [Options.MinShare]
)

// A Result is the clustering of a record. It holds no Arrow memory.
type Result struct {
	// Labels has a value for each row of the record: a cluster, Noise, Unlabeled or Minor.
	Labels []int32
	// Clusters is indexed by label. From [Run], the heaviest comes first.
	Clusters []Cluster
	// Noise and Minor sum up the rows with those labels.
	Noise, Minor Cluster

	// Rows are the rows of the record that took part, ascending. Weights and
	// the three sets of points have a value for each of them.
	Rows    []int
	Weights []float64 // nil if each is 1
	// Original holds the features in their own units.
	Original Points
	// Normalized, also called X, is scaled to [0, 1]. Extreme values lie outside that range.
	Normalized Points
	// Warped, also called X', is Normalized projected through the mesh. It is nil if
	// nothing was projected.
	Warped Points
	// Projection tells how the projection to Warped went.
	Projection fscm.Report

	// X and XPrime are the clusterings of Normalized and of Warped, one of which the
	// model uses. Each is nil if it was not computed, as in a result of [Model.Apply].
	X, XPrime *Trial
	// Notes say what was chosen and why, in a sentence each.
	Notes []string
	Model *Model
}

// Points holds coordinates by feature: p[a][k] is feature a of point k.
type Points [][]float64

// A Cluster sums up the rows that have one label.
type Cluster struct {
	Rows   int
	Weight float64
	Share  float64 // its fraction of the weight of all rows that took part
	// Mean, Min and Max have a value for each feature, in the feature's own unit. They
	// are NaN if the cluster has no rows.
	Mean, Min, Max []float64
}

// pointLabels returns a new slice with the label of each row that took part.
func (r *Result) pointLabels() []int32 {
	labels := make([]int32, len(r.Rows))
	for k, row := range r.Rows {
		labels[k] = r.Labels[row]
	}
	return labels
}

// setLabels stores the labels for a record of n rows, and sums up the clusters. There is
// a label for each row that took part, or none if nothing was clustered.
func (r *Result) setLabels(n int, in rows, labels []int32) {
	r.Labels = spread(labels, in.index, n)
	all := make([]Cluster, slot(0)+r.Model.NumClusters())
	total := 0.0
	for k, label := range labels {
		all[slot(label)].Rows++
		all[slot(label)].Weight += in.weight(k)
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
			all[slot(label)].add(a, values[k])
		}
	}
	r.Noise, r.Minor, r.Clusters = all[slot(Noise)], all[slot(Minor)], all[slot(0):]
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
