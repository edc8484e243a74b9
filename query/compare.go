package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"gonum.org/v1/gonum/mathext"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

// A Change sets two groups of values side by side.
type Change struct {
	Before, After Summary
	Difference    float64 // of the means: After less Before
	Ratio         float64 // of the means: After over Before

	// P is the chance of a difference this large, either way, from noise alone, by
	// Welch's t-test. It is NaN unless each group has two values or more. Where
	// neither group varies it is 1 if they are equal and 0 if not.
	P float64
	// AdjustedP is P corrected for the number of nodes that were tested, by Holm's
	// method. Taking every node below 0.05 raises a false alarm in at most one
	// comparison of twenty.
	AdjustedP float64
}

// CompareValues compares two groups of values, such as those of a [Query] in the
// trials before and after a change. It skips NaN.
func CompareValues(before, after []float64) Change {
	return change(Summarize(before), Summarize(after))
}

func change(before, after Summary) Change {
	p := welch(before, after)
	return Change{before, after, after.Mean - before.Mean, after.Mean / before.Mean, p, p}
}

// welch returns the two-sided p-value of Welch (1947).
func welch(a, b Summary) float64 {
	va, vb := a.Variance/float64(a.Count), b.Variance/float64(b.Count)
	switch {
	case va+vb == 0 && a.Mean == b.Mean:
		return 1
	case va+vb == 0:
		return 0
	}
	t := (b.Mean - a.Mean) / math.Sqrt(va+vb)
	share := va / (va + vb)
	freedom := 1 / (share*share/float64(a.Count-1) + (1-share)*(1-share)/float64(b.Count-1))
	if math.IsNaN(t) || math.IsNaN(freedom) {
		return math.NaN()
	}
	return mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t))
}

// A Comparison is the change of one metric at each node between two ensembles.
type Comparison struct {
	Tree  *calltree.Tree // the union of all profiles' trees
	Unit  string
	Nodes []Change // by node of Tree
}

// Compare compares a metric between two ensembles, taking the profiles of each
// for independent trials. Some profile on each side must have the metric, so that
// a comparison with nothing is not taken for one without a change. In a sum, a profile
// that lacks a region counts with 0, so a new or vanished region is a change. For a
// verdict on a whole run, see package query/gate.
func Compare(before, after *Ensemble, metric string) (*Comparison, error) {
	if err := before.checkMetric(metric); err != nil {
		return nil, fmt.Errorf("before the change: %w", err)
	}
	if err := after.checkMetric(metric); err != nil {
		return nil, fmt.Errorf("after the change: %w", err)
	}
	s, err := sample(slices.Concat(before.Profiles, after.Profiles), metric)
	if err != nil {
		return nil, err
	}
	for _, values := range s.values {
		for node, v := range values {
			if s.isSum && math.IsNaN(v) {
				values[node] = 0
			}
		}
	}
	c := &Comparison{s.tree, s.unit, make([]Change, s.tree.Len())}
	split := len(before.Profiles)
	for node := range c.Nodes {
		c.Nodes[node] = change(s.summarize(node, 0, split), s.summarize(node, split, len(s.values)))
	}
	holm(c.Nodes)
	return c, nil
}

// checkMetric returns an error unless some profile has the metric.
func (e *Ensemble) checkMetric(metric string) error {
	if slices.ContainsFunc(e.Profiles, func(p *calltree.Profile) bool { return p.Metric(metric) != nil }) {
		return nil
	}
	return cmp.Or(e.checkNotEmpty(), e.Catalog().noMetric(metric))
}

// holm applies the step-down correction of Holm (1979).
func holm(changes []Change) {
	var tested []*Change
	for i := range changes {
		if !math.IsNaN(changes[i].P) {
			tested = append(tested, &changes[i])
		}
	}
	slices.SortFunc(tested, func(a, b *Change) int { return cmp.Compare(a.P, b.P) })
	adjusted := 0.0
	for i, c := range tested {
		adjusted = max(adjusted, min(1, c.P*float64(len(tested)-i)))
		c.AdjustedP = adjusted
	}
}

// Record returns the comparison as a table by node. The caller releases it.
//
//	node, parent, name          as in [Ensemble.ByNode]
//	before, after, difference   float64, of the means
//	ratio, p, adjusted_p        float64
func (c *Comparison) Record() arrow.Record {
	var t column.Table
	n := c.Nodes
	addNodes(&t, c.Tree, 1)
	addFloats(&t, "before", c.Unit, len(n), func(i int) float64 { return n[i].Before.Mean })
	addFloats(&t, "after", c.Unit, len(n), func(i int) float64 { return n[i].After.Mean })
	addFloats(&t, "difference", c.Unit, len(n), func(i int) float64 { return n[i].Difference })
	addFloats(&t, "ratio", "", len(n), func(i int) float64 { return n[i].Ratio })
	addFloats(&t, "p", "", len(n), func(i int) float64 { return n[i].P })
	addFloats(&t, "adjusted_p", "", len(n), func(i int) float64 { return n[i].AdjustedP })
	return t.Record(nil)
}
