package spatial

import (
	"fmt"
	"math"
	"math/bits"
)

// A Mass says how much each point of a tree counts towards making a core point. Weights
// are held in fixed point, rounded up by less than a billionth of Need, so their sums
// are exact and do not depend on the order of a search.
type Mass struct {
	Need   int64   // the mass within eps that makes a core point
	before []int64 // running sum by slot; nil if each point counts 1
}

// Mass returns the masses of the points, for core points that need minPoints. The
// weights are indexed as the original set is. Nil means 1 for each point.
func (t *Tree) Mass(minPoints int, weights []float64) (Mass, error) {
	switch {
	case minPoints < 1 || minPoints > math.MaxInt32:
		return Mass{}, fmt.Errorf("a core point needs from 1 to %d points, not %d", math.MaxInt32, minPoints)
	case weights == nil:
		return Mass{Need: int64(minPoints)}, nil
	}
	if err := CheckWeights(weights, t.Len()); err != nil {
		return Mass{}, err
	}
	unit := int64(1) << (32 - bits.Len(uint(minPoints)))
	m := Mass{Need: unit * int64(minPoints), before: make([]int64, t.Len()+1)}
	for slot, i := range t.Index {
		m.before[slot+1] = m.before[slot] + int64(math.Ceil(min(weights[i], float64(minPoints))*float64(unit)))
	}
	return m, nil
}

// CheckWeights returns an error unless weights is nil, or has a finite value
// that is not negative for each of n points.
func CheckWeights(weights []float64, n int) error {
	if weights != nil && len(weights) != n {
		return fmt.Errorf("%d weights do not fit %d points", len(weights), n)
	}
	for i, w := range weights {
		if !(w >= 0 && w <= math.MaxFloat64) {
			return fmt.Errorf("the weight at index %d is %v, but must be finite and not negative", i, w)
		}
	}
	return nil
}

// Of returns the total mass of the slots in [lo, hi).
func (m *Mass) Of(lo, hi int32) int64 {
	if m.before == nil {
		return int64(hi - lo)
	}
	return m.before[hi] - m.before[lo]
}

// OfSet returns the total mass of a set of a leaf's points, as [Tree.Within] returns it.
func (m *Mass) OfSet(leaf *Node, set uint64) (sum int64) {
	if m.before == nil {
		return int64(bits.OnesCount64(set))
	}
	for before := m.before[leaf.Lo:]; set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set)
		sum += before[i+1] - before[i]
	}
	return sum
}
