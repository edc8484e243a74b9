package roofline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/perfdata"
)

// ErrNoCounters means that a profile lacks the counters or the time that a point needs.
var ErrNoCounters = errors.New("the profile has no roofline counters")

// A Point is the work of one region.
type Point struct {
	Name                  string
	Flops, Bytes, Seconds float64
}

// Intensity returns the arithmetic intensity, in flop/byte.
func (p Point) Intensity() float64 { return p.Flops / p.Bytes }

// Rate returns the rate of floating-point operations, in Gflop/s.
func (p Point) Rate() float64 { return p.Flops / p.Seconds / 1e9 }

// A Region is a named part of a call tree. Only the selected nodes count, so
// select a [calltree.Subtree] to include what a function calls.
type Region struct {
	Name   string
	Select calltree.Selection
}

// Measure returns a point for each region that has time, operations and memory
// accesses. The time is [perfdata.OnCPUTime], which adds up over threads, so a rate
// is that of one thread while it runs. The bytes are an estimate; see [Method].
func Measure(p *calltree.Profile, regions ...Region) ([]Point, error) {
	c, err := findColumns(p)
	if err != nil {
		return nil, err
	}
	var points []Point
	for _, r := range regions {
		nodes, err := p.Select(r.Select)
		if err != nil {
			return nil, fmt.Errorf("region %q: %w", r.Name, err)
		}
		if point := c.point(r.Name, p.Tree, nodes); point.Flops > 0 && point.Bytes > 0 && point.Seconds > 0 {
			points = append(points, point)
		}
	}
	return points, nil
}

// Hottest returns a region for each of the n functions that do the most
// operations themselves, the busiest first. Each includes what it calls. There
// are none if p has no counters.
func Hottest(p *calltree.Profile, n int) []Region {
	c, err := findColumns(p)
	if err != nil {
		return nil
	}
	flops := map[string]float64{}
	for _, column := range c.counted {
		for node, count := range column.Values {
			if count > 0 && column.flops > 0 {
				flops[p.Tree.Name(node)] += count * column.flops
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(flops), func(a, b string) int {
		return cmp.Or(cmp.Compare(flops[b], flops[a]), cmp.Compare(a, b))
	})
	var regions []Region
	for _, name := range names[:min(max(n, 0), len(names))] {
		regions = append(regions, Region{name, calltree.Subtree(calltree.NameIs(name))})
	}
	return regions
}

// Method says in a sentence or two how far the points of a profile can be trusted.
// It returns "" if p has no counters.
func Method(p *calltree.Profile) string {
	c, err := findColumns(p)
	if err != nil {
		return ""
	}
	has := func(test func(counted) bool) bool { return slices.ContainsFunc(c.counted, test) }
	text := "Bytes are an estimate: each memory access is taken to be as wide as the function's floating-point instructions are on average."
	if !has(func(c counted) bool { return c.width > 0 }) {
		text = "Bytes are an estimate, and the lowest possible: these counters do not tell the width of vectors, so each memory access is " +
			"taken to move one number. Vector code lies further left than it is drawn, 4 times for doubles with AVX2."
	}
	if has(func(c counted) bool { return c.operand == 8 }) && !has(func(c counted) bool { return c.operand == 4 }) {
		text += " Only operations in double precision were counted."
	}
	return text
}

// columns are the metrics that points are made from, in their exclusive form.
type columns struct {
	time    calltree.Metric
	counted []counted
}

type counted struct {
	calltree.Metric
	counter
}

func findColumns(p *calltree.Profile) (c columns, err error) {
	present := make(map[string]bool)
	for _, m := range p.Metrics {
		present[counterName(m.Name)] = true
	}
	var operations, accesses bool
	for _, m := range p.Metrics {
		kind, ok := counters[counterName(m.Name)]
		if !ok || m.Inclusive && m.Twin != "" || kind.whole != "" && present[kind.whole] {
			continue
		}
		if m, err = p.Exclusive(m.Name); err != nil {
			return c, err
		}
		c.counted = append(c.counted, counted{m, kind})
		operations, accesses = operations || kind.flops > 0, accesses || kind.accesses > 0
	}
	switch {
	case !operations:
		return c, fmt.Errorf("%w for operations, such as fp_arith_inst_retired.scalar_double", ErrNoCounters)
	case !accesses:
		return c, fmt.Errorf("%w for memory accesses, such as mem_inst_retired.any", ErrNoCounters)
	}
	c.time, err = p.Exclusive(perfdata.OnCPUTime)
	if err != nil || c.time.Unit != "ns" {
		return c, fmt.Errorf("%w for time (%q in ns): record with -e cpu-clock too", ErrNoCounters, perfdata.OnCPUTime)
	}
	return c, nil
}

// A tally sums the counters of a function or a region.
type tally struct {
	flops, accesses float64
	width, operand  mean
}

// A mean is a weighted mean. It ignores values of 0, which stand for unknown.
type mean struct{ sum, weight float64 }

func (m *mean) add(value, weight float64) {
	if value > 0 {
		m.sum, m.weight = m.sum+value*weight, m.weight+weight
	}
}

func (m mean) value() float64 {
	if m.weight == 0 {
		return 0
	}
	return m.sum / m.weight
}

func (t *tally) add(c counter, count float64) {
	t.flops, t.accesses = t.flops+count*c.flops, t.accesses+count*c.accesses
	t.width.add(c.width, count)
	t.operand.add(c.operand, count)
}

// point returns the roofline point of some nodes. It estimates the width of memory accesses for
// each function separately, since a region may hold both scalar and vector code. A function with
// no arithmetic gets the mean width of the region.
func (c columns) point(name string, tree *calltree.Tree, nodes calltree.Set) Point {
	const double = 8
	var all tally
	functions := make(map[string]*tally)
	for node := range nodes.Nodes() {
		for _, column := range c.counted {
			if count := column.Values[node]; count > 0 {
				function := tree.Name(node)
				if functions[function] == nil {
					functions[function] = new(tally)
				}
				functions[function].add(column.counter, count)
				all.add(column.counter, count)
			}
		}
	}
	p := Point{Name: name, Flops: all.flops, Seconds: c.time.Sum(nodes) / 1e9}
	for _, function := range slices.Sorted(maps.Keys(functions)) {
		t := functions[function]
		p.Bytes += t.accesses * cmp.Or(t.width.value(), all.width.value(), t.operand.value(), all.operand.value(), double)
	}
	return p
}
