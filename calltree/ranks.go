package calltree

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Ranks returns the ranks that have values of their own, in ascending order.
func (p *Profile) Ranks() []int {
	var ranks []int
	seen := map[int]bool{}
	for _, m := range p.Metrics {
		for _, v := range m.ByRank {
			if !seen[v.Rank] {
				seen[v.Rank], ranks = true, append(ranks, v.Rank)
			}
		}
	}
	slices.Sort(ranks)
	return ranks
}

// Rank returns the profile of one rank, on the same tree. It has the metrics that
// keep values by rank. At the nodes that only other ranks entered, a sum is 0 and any
// other value is absent.
func (p *Profile) Rank(rank int) *Profile {
	q := p.withoutMetrics()
	for _, m := range p.Metrics {
		if len(m.ByRank) == 0 && m.Formula == "" {
			continue
		}
		cells := make([]cell, p.Tree.Len())
		if m.OverRegions != Sum {
			cells = absentCells(len(cells))
		}
		for _, v := range m.ByRank {
			if v.Rank == rank {
				cells[v.Node] = v.cell()
			}
		}
		m.NumRanks, m.Quantity = 1, ""
		q.Metrics = append(q.Metrics, m.withCells(cells))
	}
	q.rederive()
	return q
}

// Reduce returns the profile in which a metric and its twin combine the ranks by
// another rule, under the same names. Their values come from those by rank, or from
// the metric that stores the same quantity by that rule. A rank that never entered a
// region counts with 0 in a sum, so [Mean] gives each region its true share of a rank's
// time. The error matches [ErrCannotCombine] if the profile lacks what that takes.
func (p *Profile) Reduce(metric string, overRanks Rule) (*Profile, error) {
	m, err := p.find(metric)
	if err != nil {
		return nil, err
	}
	q := p.withoutMetrics()
	q.Metrics = slices.Clone(p.Metrics)
	if err := q.reduce(p, m, overRanks); err != nil {
		return nil, err
	}
	q.rederive()
	return q, nil
}

// reduce replaces m, its twin and its operands by their reductions in another profile.
func (p *Profile) reduce(from *Profile, m *Metric, rule Rule) error {
	if m.Formula != "" {
		_, err := from.compute(*m, func(operand *Metric) (Metric, error) { return *operand, p.reduce(from, operand, rule) })
		return err
	}
	for _, form := range []*Metric{m, cmp.Or(from.twin(m), m)} {
		// The mean that tells which regions some ranks did not enter may be about to go.
		if least := from.sibling(form, Min); least != nil && len(least.ByRank) == 0 && least != form {
			*p.Metric(least.Name) = from.withEveryRank(*least)
		}
	}
	reduced, err := from.reduced(*m, rule)
	if err != nil {
		return err
	}
	if twin := from.twin(m); twin != nil {
		if other, err := from.reduced(*twin, rule); err == nil {
			*p.Metric(twin.Name) = other
		} else {
			reduced.Twin, p.Metric(twin.Name).Twin = "", ""
		}
	}
	*p.Metric(m.Name) = reduced
	return nil
}

func (p *Profile) reduced(m Metric, rule Rule) (Metric, error) {
	ranks, stored := p.numRanks(&m), p.sibling(&m, rule)
	switch {
	case len(m.ByRank) > 0:
		m.Values, m.Weights, m.OverRanks = slices.Clone(m.Values), slices.Clone(m.Weights), rule
		m.combineRanks()
	case stored != nil:
		m.Values, m.Weights, m.OverRanks = stored.Values, stored.Weights, rule
		m = p.withEveryRank(m)
	case ranks == 1:
		m = m.overAllRanks()
	case ranks > 1 && m.Adds() && rule == Mean:
		m = m.scaled(1 / float64(ranks))
	case ranks > 1 && m.Adds() && rule == Sum:
		m = m.overAllRanks().scaled(float64(ranks))
	default:
		return m, refusal(fmt.Sprintf("%q has no %v over ranks: the profile has only their %v", m.Name, rule, m.OverRanks))
	}
	m.OverRanks, m.NumRanks, m.Integer = rule, ranks, m.Integer && rule != Mean
	return m, nil
}

// sibling returns the metric that stores the quantity of m by a rule, which may be m.
func (p *Profile) sibling(m *Metric, overRanks Rule) *Metric {
	if m.OverRanks == overRanks {
		return m
	}
	for i := range p.Metrics {
		if other := &p.Metrics[i]; m.Quantity != "" && other.Quantity == m.Quantity && other.OverRanks == overRanks {
			return other
		}
	}
	return nil
}

// numRanks returns the number of ranks that m combines, or 0. A sum that says nothing
// of ranks is taken for that of one process.
func (p *Profile) numRanks(m *Metric) int {
	switch {
	case m.NumRanks > 0:
		return m.NumRanks
	case m.Quantity == "" && (m.OverRanks == Sum || m.OverRanks == m.OverRegions):
		return 1
	}
	size, _ := strconv.ParseFloat(cmp.Or(p.Metadata["mpi.world.size"], p.Metadata["jobsize"]), 64)
	if size >= 1 && size < math.MaxInt32 {
		return int(size)
	}
	return 0
}

// withEveryRank corrects a stored mean or minimum over ranks, so that a rank which never
// entered a region counts with 0.
func (p *Profile) withEveryRank(m Metric) Metric {
	mean := p.sibling(&m, Mean)
	if m.OverRegions != Sum || m.OverRanks != Min || mean == nil {
		return m.overAllRanks()
	}
	m.Values = slices.Clone(m.Values)
	for node, entered := range mean.Weights {
		if entered < float64(mean.NumRanks) {
			m.Values[node] = min(m.Values[node], 0)
		}
	}
	return m
}

// overAllRanks returns a mean over the ranks that entered each region as the mean over all.
func (m Metric) overAllRanks() Metric {
	if m.OverRegions != Sum || m.Weights == nil {
		return m
	}
	l, values := m.combiner(), make([]float64, len(m.Values))
	for node := range values {
		values[node] = l.share(m.cell(node)).value
	}
	return m.withValues(values)
}

func (m Metric) scaled(factor float64) Metric {
	values := slices.Clone(m.Values)
	for node := range values {
		values[node] *= factor
	}
	return m.withValues(values)
}

// countRanks sets NumRanks from the values by rank. Without those, it divides a stored total
// by its stored mean, which gives the number of ranks that entered each region.
func (p *Profile) countRanks() {
	ranks := len(p.Ranks())
	for i := range p.Metrics {
		m := &p.Metrics[i]
		if len(m.ByRank) > 0 {
			m.NumRanks = max(m.NumRanks, ranks)
		}
		if len(m.ByRank) > 0 || m.OverRegions != Sum || m.OverRanks != Mean {
			continue
		}
		if total := p.sibling(m, Sum); total != nil && m.Weights == nil {
			m.Weights = ranksEntered(m.Values, total.Values)
		}
		for _, entered := range m.Weights {
			if entered > float64(m.NumRanks) && entered < math.MaxInt32 {
				m.NumRanks = int(entered)
			}
		}
		if !slices.ContainsFunc(m.Weights, func(entered float64) bool { return entered < float64(m.NumRanks) }) {
			m.Weights = nil
		}
		for j := range p.Metrics {
			if other := &p.Metrics[j]; m.Quantity != "" && other.Quantity == m.Quantity {
				other.NumRanks = max(other.NumRanks, m.NumRanks)
			}
		}
	}
}

// ranksEntered returns the number of ranks in each mean. That is NaN where a mean has too
// few digits to tell. The result is nil if the totals do not fit the means.
func ranksEntered(means, totals []float64) []float64 {
	const lastDigit = 1e-6 // Caliper writes six decimals, or six digits
	counts := absent(len(means))
	for node, mean := range means {
		count := totals[node] / mean
		switch doubt := count * (lastDigit/mean + 20*lastDigit); {
		case !(mean > 0 && doubt < 0.5):
		case count < 0.5 || math.Abs(count-math.Round(count)) > doubt:
			return nil
		default:
			counts[node] = math.Round(count)
		}
	}
	return counts
}
