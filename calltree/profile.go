package calltree

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
)

// ErrNoMetric means that a profile lacks a metric that was asked for.
var ErrNoMetric = errors.New("no metric")

// Outside names the root that holds what was measured outside all regions.
const Outside = "[outside]"

// A Profile is a call tree with its metrics. It holds only Go memory and needs
// no release.
//
// No operation changes a profile, so many goroutines may read one. Results
// share memory with their inputs: copy a slice or the map before you change it.
type Profile struct {
	Tree    *Tree
	Metrics []Metric
	// Attributes are the texts that describe nodes, beyond their frames.
	Attributes []Attribute
	// Metadata describes the run, with each value as the text that was stored.
	Metadata map[string]string
	Warnings []perfwarp.Warning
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

// find returns the named metric, or an error. The empty name stands for the first metric.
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

// onTree returns a profile of the same run on the given tree, with no metrics yet.
func (p *Profile) onTree(t *Tree) *Profile {
	return &Profile{Tree: t, Metadata: p.Metadata, Warnings: slices.Clip(p.Warnings)}
}

// withoutMetrics returns a copy of p that has its tree and attributes, but no metrics yet.
func (p *Profile) withoutMetrics() *Profile {
	q := p.onTree(p.Tree)
	q.Attributes = p.Attributes
	return q
}
