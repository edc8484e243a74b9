package calltree

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// This file is the one place where values are combined. Every operation on a profile
// only says which values belong together, and a combiner computes the result.

// ErrCannotCombine means that what was asked of a metric has no right answer.
var ErrCannotCombine = errors.New("the values cannot be combined")

// A kindError has a text of its own, and matches an error that gives its kind.
type kindError struct {
	kind error
	text string
}

func (e kindError) Error() string { return e.text }
func (e kindError) Unwrap() error { return e.kind }

func refusal(text string) error { return kindError{ErrCannotCombine, text} }

// refuse returns the error which says that m has no such thing as what, and why.
func (m *Metric) refuse(what string) error {
	var why string
	switch {
	case m.Formula != "":
		why = "it is derived from other metrics"
	case !m.commutes() && m.OverRegions == Sum && m.OverRanks != Same:
		why = fmt.Sprintf("it is a %v over ranks, which may come from another rank in each region", m.OverRanks)
	case !m.commutes():
		why = "it sums up the ranks of each region, whose own values are not known"
	case m.OverRegions == Same:
		why = "its values describe each region, and do not add up"
	case m.OverRegions == Mean && (m.Weights == nil || slices.ContainsFunc(m.cells(), cell.weightless)):
		why = "it is a ratio or a mean, and what each value counts for is not known"
	default:
		why = fmt.Sprintf("the %v of its values holds, and they do not add up", m.OverRegions)
	}
	return refusal(fmt.Sprintf("%q has no %s: %s", m.Name, what, why))
}

// A cell is the value of one node, with its weight in a mean.
type cell struct{ value, weight float64 }

// A lost value is the result of combining values that cannot be combined. It is a NaN with
// these bits, so it reads as absent. Unlike an absent value, it makes every later result lost too.
const lostBits = 0x7ff8_0000_0000_1057

var (
	absentCell = cell{math.NaN(), math.NaN()}
	lostCell   = cell{math.Float64frombits(lostBits), math.NaN()}
)

func isLost(v float64) bool { return math.Float64bits(v) == lostBits }

func (c cell) absent() bool     { return math.IsNaN(c.value) && !isLost(c.value) }
func (c cell) weightless() bool { return !math.IsNaN(c.value) && math.IsNaN(c.weight) }

// A combiner applies a [Rule] to cells.
type combiner struct {
	rule Rule
	// ranks is set for a Sum of means over the ranks that entered each region. Such
	// means add up only as shares of this many ranks.
	ranks float64
}

// apart is the rule of values that cannot be combined even if they are equal.
const incombinable = Same + 1

// combiner returns the combiner for the Values of several regions.
func (m *Metric) combiner() combiner {
	switch {
	case !m.commutes():
		return combiner{rule: incombinable}
	case m.OverRegions == Sum && m.Weights != nil:
		return combiner{Sum, float64(m.NumRanks)}
	}
	return combiner{rule: m.OverRegions}
}

// share returns a mean over some ranks as the mean over all.
func (l combiner) share(c cell) cell {
	if c.weight < l.ranks && !math.IsNaN(c.value) {
		c.value *= c.weight / l.ranks
	}
	return cell{c.value, l.ranks}
}

func (l combiner) combine(a, b cell) cell {
	switch {
	case a.absent():
		return b
	case b.absent():
		return a
	case math.IsNaN(a.value) || math.IsNaN(b.value):
		return lostCell
	}
	switch weight := a.weight + b.weight; {
	case l.rule == Sum:
		return cell{l.share(a).value + l.share(b).value, l.ranks}
	case l.rule == Min:
		return cell{value: min(a.value, b.value)}
	case l.rule == Max:
		return cell{value: max(a.value, b.value)}
	case l.rule != incombinable && a.value == b.value:
		return cell{a.value, weight}
	case l.rule == Mean && weight > 0:
		return cell{a.value + (b.value-a.value)*(b.weight/weight), weight}
	}
	return lostCell
}

// remove is the inverse of combine, which only a sum and a mean have.
func (l combiner) remove(whole, part cell) cell {
	switch weight := whole.weight - part.weight; {
	case part.absent() || math.IsNaN(whole.value):
		return whole
	case math.IsNaN(part.value):
	case l.rule == Sum:
		return cell{l.share(whole).value - l.share(part).value, l.ranks}
	case l.rule == Mean && weight > 0:
		return cell{(whole.value*whole.weight - part.value*part.weight) / weight, weight}
	case l.rule == Mean && weight <= 0:
		return absentCell
	}
	return lostCell
}

// cell returns the value of a node with its weight.
func (m *Metric) cell(node int) cell {
	if m.Weights == nil {
		return cell{m.Values[node], math.NaN()}
	}
	return cell{m.Values[node], m.Weights[node]}
}

func (m *Metric) cells() []cell {
	cells := make([]cell, len(m.Values))
	for node := range cells {
		cells[node] = m.cell(node)
	}
	return cells
}

func absentCells(n int) []cell { return slices.Repeat([]cell{absentCell}, n) }

// withCells returns a copy of m that has the given cells as its values and weights.
func (m Metric) withCells(cells []cell) Metric {
	q := m.withValues(make([]float64, len(cells)))
	if m.Weights != nil {
		q.Weights = make([]float64, len(cells))
	}
	for node, c := range cells {
		q.set(node, c)
	}
	return q
}

func (m *Metric) set(node int, c cell) {
	m.Values[node] = c.value
	if m.Weights != nil {
		m.Weights[node] = c.weight
	}
}

func (v RankValue) cell() cell { return cell{v.Value, v.Weight} }

// rankValue returns a cell as the value of one rank. It keeps the weight only for a mean.
func (l combiner) rankValue(node, rank int, c cell) RankValue {
	if l.rule != Mean {
		c.weight = 0
	}
	return RankValue{node, rank, c.value, c.weight}
}

// A conversion turns the cells of all nodes into others. It may change its input.
type conversion func(combiner, []cell) []cell

// convert applies a conversion to the values of m, and to those of each rank.
func (m Metric) convert(f conversion) Metric {
	byRank := map[int][]RankValue{}
	for _, v := range m.ByRank {
		byRank[v.Rank] = append(byRank[v.Rank], v)
	}
	q, l := m.withCells(f(m.combiner(), m.cells())), combiner{rule: m.OverRegions}
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		column := absentCells(len(m.Values))
		for _, v := range byRank[rank] {
			column[v.Node] = v.cell()
		}
		for node, c := range f(l, column) {
			if !c.absent() {
				q.ByRank = append(q.ByRank, l.rankValue(node, rank, c))
			}
		}
	}
	q.updateFromRanks()
	return q
}

// tidyRanks sorts the values by rank in place, and combines those of one node and rank.
func (m *Metric) tidyRanks() {
	sortRanks(m.ByRank)
	tidy, l := m.ByRank[:0], combiner{rule: m.OverRegions}
	for _, v := range m.ByRank {
		if last := len(tidy) - 1; last >= 0 && tidy[last].Node == v.Node && tidy[last].Rank == v.Rank {
			tidy[last] = l.rankValue(v.Node, v.Rank, l.combine(tidy[last].cell(), v.cell()))
		} else {
			tidy = append(tidy, v)
		}
	}
	m.ByRank = tidy
}

// sortRanks orders values by node and then by rank, and keeps the order of equal ones. Readers
// give them a rank at a time, which is the worst for a merge sort. If there are more
// values than nodes, it therefore deals them out by node first.
func sortRanks(values []RankValue) {
	order := func(a, b RankValue) int { return cmp.Or(a.Node-b.Node, cmp.Compare(a.Rank, b.Rank)) }
	if slices.IsSortedFunc(values, order) {
		return
	}
	if nodes := slices.MaxFunc(values, order).Node + 1; nodes < len(values) {
		next := make([]int, nodes+1)
		for _, v := range values {
			next[v.Node+1]++
		}
		for node := range nodes {
			next[node+1] += next[node]
		}
		for _, v := range slices.Clone(values) {
			values[next[v.Node]] = v
			next[v.Node]++
		}
	}
	if !slices.IsSortedFunc(values, order) {
		slices.SortStableFunc(values, order)
	}
}

// updateFromRanks tidies the values by rank, and computes Values from them. A plain sum is
// left as it is, since it may have parts that belong to no rank.
func (m *Metric) updateFromRanks() {
	m.tidyRanks()
	if m.OverRegions != Sum || m.OverRanks != Sum {
		m.combineRanks()
	}
}

// combineRanks sets the value of each node that has values by rank.
func (m *Metric) combineRanks() {
	for rest := m.ByRank; len(rest) > 0; {
		node, n, all := rest[0].Node, 0, absentCell
		for ; n < len(rest) && rest[n].Node == node; n++ {
			c := rest[n].cell()
			if m.OverRegions != Mean {
				c.weight = 1
			}
			all = combiner{rule: m.OverRanks}.combine(all, c)
		}
		// A rank that never entered the region spent nothing there.
		if missing := m.NumRanks - n; m.OverRegions == Sum && missing > 0 {
			all = combiner{rule: m.OverRanks}.combine(all, cell{0, float64(missing)})
		}
		m.set(node, all)
		rest = rest[n:]
	}
}
