package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

// A Meter is a log of readings of power, or of an energy counter, one for each
// row of a record and in any order. Rows with a null are left out.
type Meter struct {
	Record arrow.Record
	// Time, Unit and Offset are as for [Samples].
	Time         string
	Unit, Offset time.Duration

	// Power names a column of watts, taken to change linearly between readings.
	Power string
	// Counter names instead a column of the joules used so far, taken to grow
	// evenly between readings.
	Counter string
	// Wrap is the reading at which the counter starts again from 0, such as RAPL's
	// max_energy_range_uj. It must not wrap twice between two readings.
	Wrap float64
	// Scale turns a reading into watts or joules: 1e-6 for microjoules. 0 means 1.
	Scale float64
}

// Energy shares out a meter's energy among intervals, and returns it by region.
//
// The region column holds an interval's whole path as a list, or its name, which
// then lies below that of the interval around it. At each instant the threads that
// are in some interval share the power equally; if none is, it goes to [Outside].
// So the profile's total is the meter's. Its metrics are
//
//	energy        J    inclusive, with the twin "energy (exc)"
//	time          sec  the elapsed time, shared out in the same way; twin "time (exc)"
//	energy-delay  J·s  the product of the two, inclusive
//
// Time before the first reading and after the last is left out, with a warning.
func Energy(ctx context.Context, m Meter, onto Intervals, region string) (*calltree.Profile, error) {
	c, err := m.curve()
	if err != nil {
		return nil, fmt.Errorf("energy: %w", err)
	}
	line, err := onto.timeline()
	if err != nil {
		return nil, fmt.Errorf("energy: %w", err)
	}
	_, names, err := columnNamed(onto.Record, region)
	if err != nil {
		return nil, fmt.Errorf("energy: %w", err)
	}
	uses, outside, unmetered := c.share(line)

	var b calltree.Builder
	energy := b.Counter(calltree.Metric{Name: "energy (exc)", Unit: "J"})
	elapsed := b.Counter(calltree.Metric{Name: "time (exc)", Unit: "sec"})
	add := func(node calltree.Ref, u use) {
		b.Add(belowTop(&b, node), energy, u.joules)
		b.Add(belowTop(&b, node), elapsed, u.seconds)
	}
	descend, nodes := pathColumn(&b, names, false), make([]calltree.Ref, len(uses))
	_, wholePaths := names.(array.ListLike)
	for i, row := range line.order {
		if cancelled(ctx, i) {
			return nil, ctx.Err()
		}
		if parent := line.parent[row]; parent >= 0 && !wholePaths {
			nodes[row] = nodes[parent]
		}
		nodes[row] = descend(nodes[row], row)
		add(nodes[row], uses[row])
	}
	if outside.seconds > 0 {
		add(calltree.Top, outside)
	}
	p := withEnergyDelay(b.Profile())
	if unmetered > 0 {
		message := fmt.Sprintf("%g s of the intervals lie outside the meter's log and are left out: check its Offset and Unit", unmetered)
		p.Warnings = []perfwarp.Warning{{Message: message, Count: 1}}
	}
	return p, nil
}

// withEnergyDelay puts the inclusive metrics before the two exclusive ones of p.
func withEnergyDelay(p *calltree.Profile) *calltree.Profile {
	var inclusive []calltree.Metric
	for i, name := range []string{"energy", "time"} {
		own := &p.Metrics[i]
		sums, _ := p.Inclusive(own.Name) // the metric exists
		sums.Name, sums.Twin, own.Twin = name, own.Name, name
		inclusive = append(inclusive, sums)
	}
	product := calltree.Metric{Name: "energy-delay", Unit: "J·s", Inclusive: true, Values: slices.Clone(inclusive[0].Values)}
	for node, seconds := range inclusive[1].Values {
		product.Values[node] *= seconds
	}
	p.Metrics = slices.Concat(inclusive, []calltree.Metric{product}, p.Metrics)
	return p
}

// A use is an amount of energy, with the time in which it was used.
type use struct{ joules, seconds float64 }

// A curve is the energy used since a meter's first reading.
type curve []reading

type reading struct {
	time   int64
	value  float64 // as logged
	joules float64 // so far
	watts  float64 // just after the reading
	slope  float64 // of the power up to the next one, in W/s
}

func (m Meter) curve() (curve, error) {
	c, err := m.readings()
	if err != nil {
		return nil, err
	}
	scale := cmp.Or(m.Scale, 1)
	for i := range c[1:] {
		a, b := &c[i], &c[i+1]
		seconds, rise := float64(uint64(b.time-a.time))/1e9, b.value-a.value
		if m.Counter == "" {
			a.watts, a.slope = scale*a.value, scale*rise/seconds
			b.joules = a.joules + scale*(a.value+b.value)/2*seconds
			continue
		}
		if rise < 0 {
			if m.Wrap < a.value {
				return nil, fmt.Errorf("the counter falls from %g to %g: set Wrap to the reading at which it starts again", a.value, b.value)
			}
			rise += m.Wrap
		}
		a.watts, b.joules = scale*rise/seconds, a.joules+scale*rise
	}
	return c, nil
}

// readings returns one reading for each time, in order.
func (m Meter) readings() (curve, error) {
	if (m.Power == "") == (m.Counter == "") {
		return nil, errors.New("a meter needs one of Power and Counter")
	}
	times, err := nanoseconds(m.Record, m.Time, m.Unit, m.Offset)
	if err != nil {
		return nil, err
	}
	f, a, err := numbersNamed(m.Record, m.Power+m.Counter)
	if err != nil {
		return nil, err
	}
	values, _ := column.Float64s(a)
	var c curve
	for row, v := range values {
		if v < 0 || math.IsInf(v, 0) {
			return nil, fmt.Errorf("row %d of column %q is %g", row, f.Name, v)
		}
		if times[row] != noTime && !math.IsNaN(v) {
			c = append(c, reading{time: times[row], value: v})
		}
	}
	slices.SortStableFunc(c, func(a, b reading) int { return cmp.Compare(a.time, b.time) })
	c = slices.Compact(c)
	for i := 1; i < len(c); i++ {
		if c[i].time == c[i-1].time {
			return nil, fmt.Errorf("the readings %g and %g have the same time: give each meter its own record", c[i-1].value, c[i].value)
		}
	}
	if len(c) < 2 {
		return nil, errors.New("a meter needs two readings or more")
	}
	return c, nil
}

// at returns what was used up to an instant.
func (c curve) at(instant int64) use {
	instant = min(max(instant, c[0].time), c[len(c)-1].time)
	r := c[sort.Search(len(c), func(i int) bool { return c[i].time > instant })-1]
	s := float64(uint64(instant-r.time)) / 1e9
	return use{r.joules + (r.watts+r.slope*s/2)*s, float64(uint64(instant-c[0].time)) / 1e9}
}

// share returns the use of each row, the use outside all of them, and the seconds
// of the rows that the curve does not cover.
func (c curve) share(line *timeline) (rows []use, outside use, unmetered float64) {
	type edge struct {
		time        int64
		row, change int // in the number of busy threads
	}
	var edges []edge
	for _, stretches := range line.lanes {
		for _, s := range stretches {
			edges = append(edges, edge{s.begin, s.row, 1}, edge{s.end, s.row, -1})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.time, b.time), a.change-b.change, a.row-b.row) })

	rows = make([]use, len(line.parent))
	var each, before use // These are the share of a thread that was always busy, and the curve at the last edge.
	busy, first, last := 0, c[0].time, c[len(c)-1].time
	for i, e := range edges {
		now := c.at(e.time)
		if busy == 0 {
			outside = outside.plus(1, now.plus(-1, before))
		} else {
			each = each.plus(1/float64(busy), now.plus(-1, before))
			from := edges[i-1].time
			unmetered += float64(uint64(e.time-from)-uint64(min(max(e.time, first), last)-min(max(from, first), last))) / 1e9
		}
		rows[e.row] = rows[e.row].plus(float64(-e.change), each)
		busy, before = busy+e.change, now
	}
	return rows, outside.plus(1, c.at(last).plus(-1, before)), unmetered
}

func (u use) plus(factor float64, v use) use {
	return use{u.joules + factor*v.joules, u.seconds + factor*v.seconds}
}
