package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A Study says how the problem grows with the resources.
type Study uint8

// These are the kinds of scaling study.
const (
	Strong Study = iota // The whole problem stays the same, so the time should fall.
	Weak                // The problem of each resource stays the same, and so should the time.
)

// String returns "strong" or "weak".
func (s Study) String() string {
	if s == Weak {
		return "weak"
	}
	return "strong"
}

// UnmarshalText reads what String returns, so that a study can be a flag.
func (s *Study) UnmarshalText(text []byte) error {
	for _, study := range []Study{Strong, Weak} {
		if study.String() == string(text) {
			*s = study
			return nil
		}
	}
	return fmt.Errorf("scaling is strong or weak, not %q", text)
}

// A ScalingPoint is the time of one node at one size of run. Its speed-up and
// efficiency are relative to the smallest size at which the node has a time.
type ScalingPoint struct {
	Time       Summary // over the trials
	Speedup    float64 // the ratio of the mean times; in a weak study, times that of the sizes
	Efficiency float64 // the speed-up over the ratio of the sizes; ideally 1
}

// Scaling is how the time of each node changes with the size of the run.
type Scaling struct {
	Tree  *calltree.Tree // the union of the profiles' trees
	Unit  string
	Sizes []float64        // ascending
	Nodes [][]ScalingPoint // by node of Tree, then by size
}

// Scaling returns the scaling of a time along a metadata key such as "jobsize". Every
// profile needs a positive number there. A sum or a mean over ranks is taken as the mean
// over all ranks, and a least or greatest time as it is. Runs of one size are averaged as
// trials, so it is an error if they differ in other [Ensemble.Parameters].
func (e *Ensemble) Scaling(metric, key string, study Study) (*Scaling, error) {
	if err := e.checkNotEmpty(); err != nil {
		return nil, err
	}
	size := func(p *calltree.Profile) float64 { return param.Number(p.Metadata[key]) }
	for _, p := range e.Profiles {
		if v := size(p); !(v > 0) || math.IsInf(v, 0) {
			return nil, e.noSize(p, key)
		}
	}
	if others := e.Parameters(key); len(others) > 0 {
		return nil, fmt.Errorf("runs of one size differ in %q, so they are no trials of each other: choose some with Where, or drop the key with Without", others)
	}
	e, err := e.Map(func(p *calltree.Profile) (*calltree.Profile, error) {
		if m := p.Metric(metric); m != nil && m.Adds() {
			return p.Reduce(metric, calltree.Mean)
		}
		return p, nil
	})
	if err != nil {
		return nil, err
	}
	profiles := slices.SortedStableFunc(slices.Values(e.Profiles), func(a, b *calltree.Profile) int { return cmp.Compare(size(a), size(b)) })
	samples, err := sample(profiles, metric)
	if err != nil {
		return nil, err
	}
	s := &Scaling{Tree: samples.tree, Unit: samples.unit, Nodes: make([][]ScalingPoint, samples.tree.Len())}
	for lo, hi := 0, 0; lo < len(profiles); lo = hi {
		for hi < len(profiles) && size(profiles[hi]) == size(profiles[lo]) {
			hi++
		}
		s.Sizes = append(s.Sizes, size(profiles[lo]))
		for node := range s.Nodes {
			s.Nodes[node] = append(s.Nodes[node], ScalingPoint{Time: samples.summarize(node, lo, hi)})
		}
	}
	for _, points := range s.Nodes {
		study.relate(points, s.Sizes)
	}
	return s, nil
}

func (e *Ensemble) noSize(p *calltree.Profile, key string) error {
	if catalog := e.Catalog(); !slices.Contains(catalog.Keys, key) {
		return catalog.noKey(key)
	}
	return diag.Errorf(perfwarp.Place{File: p.Metadata[PathKey]}, "the size of a run must be a positive number, but its %q is %q", key, p.Metadata[key])
}

// Speedup returns the speed-up and the efficiency of a run that is so many times faster than
// another, on so many times its resources. In a weak study the larger run also does more work.
func (s Study) Speedup(faster, resources float64) (speedup, efficiency float64) {
	if s == Weak {
		return faster * resources, faster
	}
	return faster, faster / resources
}

// relate sets the speed-up and the efficiency of each point.
func (s Study) relate(points []ScalingPoint, sizes []float64) {
	base := max(0, slices.IndexFunc(points, func(p ScalingPoint) bool { return p.Time.Count > 0 }))
	for i := range points {
		p := &points[i]
		p.Speedup, p.Efficiency = s.Speedup(points[base].Time.Mean/p.Time.Mean, sizes[i]/sizes[base])
	}
}

// Record returns the scaling as a table by node and size. The caller releases it.
//
//	node, parent, name                as in [Ensemble.ByNode]
//	size, mean, speedup, efficiency   float64
func (s *Scaling) Record() arrow.Record {
	var t column.Table
	n := len(s.Sizes)
	rows := len(s.Nodes) * n
	addNodes(&t, s.Tree, n)
	addFloats(&t, "size", "", rows, func(i int) float64 { return s.Sizes[i%n] })
	addFloats(&t, "mean", s.Unit, rows, func(i int) float64 { return s.Nodes[i/n][i%n].Time.Mean })
	addFloats(&t, "speedup", "", rows, func(i int) float64 { return s.Nodes[i/n][i%n].Speedup })
	addFloats(&t, "efficiency", "", rows, func(i int) float64 { return s.Nodes[i/n][i%n].Efficiency })
	return t.Record(nil)
}
