package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// Run is like [Sample.Fit], but returns a whole result that can be printed and drawn.
// The rows of the result are the distinct points of the sample, and each has the weight
// of all the rows that it stands for.
func (s *Sample) Run(ctx context.Context) (*Result, error) {
	f, err := s.fit(ctx)
	if err != nil {
		return nil, err
	}
	r, err := f.model.applyPicks(ctx, s, f.picked)
	if err != nil {
		return nil, err
	}
	r.X, r.XPrime, r.Notes = f.x, f.xPrime, f.model.Notes()
	return r, nil
}

// NewSample is like the function [NewSample], but takes the features from the model.
// Pass the filled sample to [Model.ApplySample].
func (m *Model) NewSample(schema *arrow.Schema, opts Options) (*Sample, error) {
	weight, err := resolveWeight(schema, opts.Weight)
	if err != nil {
		return nil, err
	}
	return newSample(m.sourceIn(schema, weight), opts), opts.Check()
}

// ApplySample is like [Model.Apply], but labels the distinct points of a sample, as
// [Sample.Run] does.
func (m *Model) ApplySample(ctx context.Context, s *Sample) (*Result, error) {
	switch {
	case !slices.Equal(s.Features, m.source.Features):
		return nil, fmt.Errorf("the sample has the features %q, and the model %q", s.names(), m.names())
	case s.total == 0:
		return nil, ErrNoRows
	}
	return m.applyPicks(ctx, s, s.picks(nil))
}

func (m *Model) applyPicks(ctx context.Context, s *Sample, picked picks) (*Result, error) {
	in := picked.rows
	if s.counted() {
		in.weights, _ = s.histogram.weigh(picked, s.located())
	}
	if !slices.Equal(s.Groups, m.Groups) {
		in.groups = nil
	}
	r, labels, err := m.assign(ctx, in)
	if err != nil {
		return nil, err
	}
	r.setLabels(len(in.index), in, labels)
	return r, nil
}

// ApplyLabels is like [Model.Apply], for rows that [Model.Label] has labelled already,
// perhaps on another machine. It accepts a record in which no row takes part.
func (m *Model) ApplyLabels(ctx context.Context, rec arrow.Record, labels []int32, opts Options) (*Result, error) {
	if len(labels) != int(rec.NumRows()) {
		return nil, fmt.Errorf("there are %d labels for %d rows", len(labels), rec.NumRows())
	}
	in, err := m.readRows(rec, opts)
	if err != nil {
		return nil, err
	}
	taken := make([]int32, len(in.index))
	for k, row := range in.index {
		taken[k] = labels[row]
		if taken[k] < Minor || taken[k] == Unlabeled || int(taken[k]) >= m.NumClusters() {
			return nil, fmt.Errorf("the label at index %d is %d, and the model has %d clusters", row, taken[k], m.NumClusters())
		}
	}
	r, err := m.place(ctx, in)
	if err != nil {
		return nil, err
	}
	r.setLabels(len(labels), in, taken)
	return r, nil
}

// Totals sums up the results that one model gives for many batches. The zero value is
// ready to use.
type Totals struct {
	Clusters     []Cluster // indexed by label
	Noise, Minor Cluster
}

// Add adds the clusters of r to the totals.
func (t *Totals) Add(r *Result) {
	t.Clusters = append(t.Clusters, make([]Cluster, max(len(r.Clusters)-len(t.Clusters), 0))...)
	t.Noise.join(r.Noise)
	t.Minor.join(r.Minor)
	total := t.Noise.Weight + t.Minor.Weight
	for label, c := range r.Clusters {
		t.Clusters[label].join(c)
		total += t.Clusters[label].Weight
	}
	t.Noise.Share, t.Minor.Share = share(t.Noise.Weight, total), share(t.Minor.Weight, total)
	for label := range t.Clusters {
		t.Clusters[label].Share = share(t.Clusters[label].Weight, total)
	}
}

// join adds the rows of another part of the same cluster. It does not update Share.
func (c *Cluster) join(o Cluster) {
	switch {
	case c.Rows == 0:
		c.Mean, c.Min, c.Max = slices.Clone(o.Mean), slices.Clone(o.Min), slices.Clone(o.Max)
	case o.Rows > 0:
		part := float64(o.Rows) / float64(c.Rows+o.Rows)
		for a := range c.Mean {
			c.Mean[a] = c.Mean[a]*(1-part) + o.Mean[a]*part
			c.Min[a], c.Max[a] = math.Min(c.Min[a], o.Min[a]), math.Max(c.Max[a], o.Max[a])
		}
	}
	c.Rows, c.Weight = c.Rows+o.Rows, c.Weight+o.Weight
}
