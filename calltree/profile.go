package calltree

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
)

type (
	// An Error says where an input is bad, and why. For the text of a
	// selection, the place is a column.
	Error = diag.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = diag.Warning
)

// ErrNoMetric means that a profile lacks a metric that was asked for.
var ErrNoMetric = errors.New("no metric")

// A Profile is a call tree with its measures. It holds only Go memory and needs
// no release.
//
// No operation changes a profile, so many goroutines may read one. Results
// share memory with their inputs: copy a slice or the map before you change it.
type Profile struct {
	Tree    *Tree
	Metrics []Metric
	// Metadata describes the run, with each value as the text that was stored.
	Metadata map[string]string
	Warnings []Warning
}

// Metric returns the metric with the given name, or nil.
func (p *Profile) Metric(name string) *Metric {
	for i := range p.Metrics {
		if p.Metrics[i].Name == name {
			return &p.Metrics[i]
		}
	}
	return nil
}

// find is Metric with an error, and with "" for the first metric.
func (p *Profile) find(name string) (*Metric, error) {
	if m := p.Metric(name); m != nil {
		return m, nil
	}
	if name == "" && len(p.Metrics) > 0 {
		return &p.Metrics[0], nil
	}
	return nil, p.noMetric(name)
}

func (p *Profile) noMetric(name string) error {
	return fmt.Errorf("%w %q: the profile has %s", ErrNoMetric, name, p.metricNames())
}

func (p *Profile) metricNames() string {
	if len(p.Metrics) == 0 {
		return "none"
	}
	names := make([]string, len(p.Metrics))
	for i, m := range p.Metrics {
		names[i] = strconv.Quote(m.Name)
	}
	return strings.Join(names, ", ")
}

// Ranks returns the ranks that have values of their own, in ascending order.
func (p *Profile) Ranks() []int {
	var ranks []int
	for _, m := range p.Metrics {
		for _, v := range m.ByRank {
			ranks = append(ranks, v.Rank)
		}
	}
	slices.Sort(ranks)
	return slices.Clone(slices.Compact(ranks))
}

// Rank returns the profile of one rank, on the same tree. It has the metrics
// that keep values by rank, with 0 at the nodes that only other ranks entered.
func (p *Profile) Rank(rank int) *Profile {
	q := p.on(p.Tree)
	for _, m := range p.Metrics {
		if len(m.ByRank) == 0 {
			continue
		}
		values := make([]float64, p.Tree.Len())
		for _, v := range m.ByRank {
			if v.Rank == rank {
				values[v.Node] = v.Value
			}
		}
		q.Metrics = append(q.Metrics, m.with(values))
	}
	return q
}

// on returns a profile of the same run on the given tree, with no metrics yet.
func (p *Profile) on(t *Tree) *Profile {
	return &Profile{Tree: t, Metadata: p.Metadata, Warnings: slices.Clip(p.Warnings)}
}
