package gate

import "math"

// A move is the cost that regions have passed to each other below one region that both
// sides have. It covers the new and the vanished regions there, and that region's own cost.
type move struct {
	changes      []*Change
	cameOrWent   bool    // Some region is new or gone.
	net, lost    float64 // the sum of all differences, and the size of the negative ones
	squaredWidth float64 // the sum of the squared half-widths of the intervals
}

// excuseMoves takes back the regressions whose cost has only moved. That happens when a
// region is renamed, when a part of it gets a region of its own, or when a callee is inlined.
// The regions that take part must together be no slower, by the threshold and beyond noise.
func (c *costs) excuseMoves(changes []Change, split int, threshold float64) {
	moves, shared := map[int]*move{}, c.nearestShared(split)
	for i := range changes {
		x := &changes[i]
		if x.Scope == WholeRun || !x.cameOrWent() && (x.Scope != Own || !x.Significant()) {
			continue
		}
		if moves[shared[x.node]] == nil {
			moves[shared[x.node]] = new(move)
		}
		moves[shared[x.node]].add(x)
	}
	for _, m := range moves {
		if !m.cameOrWent || m.lost == 0 || m.net > max(threshold*m.lost, math.Sqrt(m.squaredWidth)) {
			continue
		}
		for _, x := range m.changes {
			x.Moved, x.Regression = x.Regression, false
		}
	}
}

func (m *move) add(x *Change) {
	m.changes, m.cameOrWent = append(m.changes, x), m.cameOrWent || x.cameOrWent()
	if x.Scope != Own { // The own costs of its regions are counted.
		return
	}
	m.net, m.lost = m.net+x.Difference, m.lost+max(-x.Difference, 0)
	if half := x.High - x.Difference; !math.IsNaN(half) {
		m.squaredWidth += half * half
	}
}

// nearestShared returns for each node the nearest one at or above it that both sides
// have, or -1.
func (c *costs) nearestShared(split int) []int {
	shared := make([]int, c.tree.Len())
	for node := range shared {
		switch values, parent := c.at(node), c.tree.Parent(node); {
		case anyPresent(values[:split]) && anyPresent(values[split:]):
			shared[node] = node
		case parent >= 0:
			shared[node] = shared[parent]
		default:
			shared[node] = -1
		}
	}
	return shared
}
