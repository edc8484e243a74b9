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

// Intensity returns the flop/byte.
func (p Point) Intensity() float64 { return p.Flops / p.Bytes }

// Rate returns the Gflop/s.
func (p Point) Rate() float64 { return p.Flops / p.Seconds / 1e9 }

// A Region is a named part of a call tree. Only the selected nodes count, so
// select a [calltree.Subtree] to include what a function calls.
type Region struct {
	Name   string
	Select calltree.Selection
}

// Measure returns a point for each region that has time, operations and memory
// accesses. The time is [perfdata.WallTime], which includes any time off the CPU
// and adds up over threads, so a rate is that of one thread.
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
		if point := c.point(r.Name, nodes); point.Flops > 0 && point.Bytes > 0 && point.Seconds > 0 {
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
	var operations, accesses bool
	for _, m := range p.Metrics {
		kind, ok := findCounter(m.Name)
		if !ok || m.Inclusive && m.Twin != "" {
			continue
		}
		if m, err = p.Exclusive(m.Name); err != nil {
			return c, err
		}
		c.counted = append(c.counted, counted{m, kind})
		operations, accesses = operations || kind.flops > 0, accesses || kind.flops == 0
	}
	switch {
	case !operations:
		return c, fmt.Errorf("%w for operations, such as fp_arith_inst_retired.scalar_double", ErrNoCounters)
	case !accesses:
		return c, fmt.Errorf("%w for memory accesses, such as mem_inst_retired.any", ErrNoCounters)
	}
	if c.time, err = p.Exclusive(perfdata.WallTime); err != nil || c.time.Unit != "ns" {
		return c, fmt.Errorf("%w for time (%q in ns): record with -e cpu-clock too", ErrNoCounters, perfdata.WallTime)
	}
	return c, nil
}

func (c columns) point(name string, nodes calltree.Set) Point {
	var flops, counts, operandBytes, accesses float64
	for _, column := range c.counted {
		switch count := column.Sum(nodes); {
		case !(count > 0):
		case column.flops == 0:
			accesses += count
		default:
			flops += count * column.flops
			counts += count
			operandBytes += count * column.width
		}
	}
	return Point{name, flops, accesses * (operandBytes / counts), c.time.Sum(nodes) / 1e9}
}
