// Package extrap reads the measurements of Extra-P, as text, JSON or JSON Lines.
//
// The result is a profile with a root for each point and repetition, which
// [calltree.Profile.Split] takes apart.
package extrap

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// These names stand in for those that a file leaves out.
const (
	defaultMetric = "value"
	defaultRegion = "root"
)

// An experiment gathers measurements into runs.
type experiment struct {
	builder     calltree.Builder
	limits      perfwarp.Limits
	parameters  []string
	metrics     map[string]int // the index in builder
	numbers     map[string]int // of each point, from 1
	repetitions map[place]int  // so far
}

// A place is a point, metric and region, for which a file may give several repetitions.
type place struct {
	point          int
	metric, region string
}

func newExperiment(limits perfwarp.Limits) *experiment {
	e := &experiment{limits: limits.OrDefault(), metrics: map[string]int{}, numbers: map[string]int{}, repetitions: map[place]int{}}
	e.builder.SortByName = true
	return e
}

// add adds further repetitions at a point, which has a value for each parameter.
func (e *experiment) add(point []string, metric, region string, values []float64) error {
	id := strings.Join(point, " ")
	if e.numbers[id] == 0 {
		e.numbers[id] = len(e.numbers) + 1
	}
	at := place{e.numbers[id], cmp.Or(metric, defaultMetric), cmp.Or(region, defaultRegion)}
	if _, known := e.metrics[at.metric]; !known {
		e.metrics[at.metric] = e.builder.Metric(calltree.Metric{Name: at.metric})
	}
	for _, v := range values {
		e.repetitions[at]++
		node := e.builder.Path(fmt.Sprintf("point %4d, repetition %3d", at.point, e.repetitions[at]))
		for k, name := range e.parameters {
			e.builder.SetAttribute(node, name, point[k])
		}
		for name := range strings.SplitSeq(at.region, "->") {
			node = e.builder.Child(node, e.builder.Name(strings.TrimSpace(name)))
		}
		if cells := int64(e.builder.Len()) * int64(8+len(e.metrics)+2*len(e.parameters)); 16*cells > e.limits.DocumentBytes {
			return diag.Limit("bytes of regions and their values", e.limits.DocumentBytes, "Limits.DocumentBytes")
		}
		e.builder.Add(node, e.metrics[at.metric], v)
	}
	return nil
}

func (e *experiment) profile(file string) *calltree.Profile {
	p := e.builder.Profile()
	p.Metadata = map[string]string{calltree.PartsKey: "runs"}
	for i := range p.Metrics {
		m := &p.Metrics[i]
		m.Inclusive = coversCallees(p.Tree, m.Values)
		if m.Inclusive {
			message := fmt.Sprintf("%.40q is read as inclusive, since each region has at least the sum of its callees", m.Name)
			p.Warnings = append(p.Warnings, perfwarp.Warning{Place: perfwarp.Place{File: file}, Message: message, Count: 1})
		}
	}
	return p
}

// coversCallees reports whether some values are inclusive, which no format of Extra-P tells.
// They are if no region has less than its callees, and some region has only a little more in
// every run. Exclusive values do that only by coincidence.
func coversCallees(t *calltree.Tree, values []float64) bool {
	const rounding, little = 0.01, 0.1
	type region struct {
		depth int
		name  string
	}
	tight, exceeds := map[region]bool{}, false
	for node, v := range values {
		callees := 0.0
		for child := range t.Children(node) {
			if !math.IsNaN(values[child]) {
				callees += values[child]
			}
		}
		if math.IsNaN(v) || callees == 0 {
			continue
		}
		if callees > v*(1+rounding) {
			return false
		}
		r := region{t.Depth(node), t.Name(node)}
		soFar, seen := tight[r]
		tight[r], exceeds = (soFar || !seen) && callees >= v*(1-little), exceeds || v > callees
	}
	for _, always := range tight {
		if always && exceeds {
			return true
		}
	}
	return false
}
