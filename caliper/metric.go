package caliper

import (
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/metricname"
)

// metric returns the metric that the name of an attribute describes. Ranked says whether the
// records have a rank.
func (a *Attribute) metric(ranked bool) (calltree.Metric, metricname.Meaning) {
	meaning := metricname.Parse(a.Name, a.Alias, ranked)
	m := calltree.Metric{Name: a.Column(), Unit: a.unit(), Integer: a.Type != Double, Quantity: meaning.Quantity}
	_ = m.OverRegions.UnmarshalText([]byte(meaning.OverRegions)) // The words are those of the rules.
	_ = m.OverRanks.UnmarshalText([]byte(meaning.OverRanks))
	switch _, mark := cutTwinSuffix(m.Name); mark {
	case " (inc)", " (I)":
		m.Inclusive = true
	case "":
		m.Inclusive = meaning.Inclusive
	}
	return m, meaning
}

// cutTwinSuffix splits off the ending that tells twin metrics apart.
func cutTwinSuffix(column string) (stem, mark string) {
	if strings.HasSuffix(column, ")") {
		for _, mark := range []string{" (exc)", " (inc)", " (I)", " (E)"} {
			if stem, ok := strings.CutSuffix(column, mark); ok {
				return stem, mark
			}
		}
	}
	return column, ""
}

// wanted reports whether an attribute is needed for the given columns. It is if it is one
// of them or the twin of one, or if it takes another statistic over ranks to combine one.
func (p *profiler) wanted(a *Attribute) bool {
	named := func(a *Attribute) bool {
		stem, _ := cutTwinSuffix(a.Column())
		return slices.ContainsFunc(p.opts.Metrics, func(c string) bool {
			other, _ := cutTwinSuffix(c)
			return other == stem
		})
	}
	if p.opts.Metrics == nil || p.json != nil || named(a) {
		return true
	}
	operator, operand, _ := strings.Cut(a.Name, "#")
	var counted, mean bool
	for i := range p.attributes {
		switch sibling, other, found := strings.Cut(p.attributes[i].Name, "#"); {
		case !found || other != operand:
		case sibling == "avg.count":
			counted = true
		case sibling == "avg":
			mean = named(&p.attributes[i])
		case (sibling == "min" || sibling == "max") && named(&p.attributes[i]):
			return true // The statistics bound each other.
		}
	}
	return operator == "sum" && mean && !counted // The total tells how many ranks entered.
}

// timeAttributes are the times by which a fraction is weighted, in order of preference.
var timeAttributes = [][]string{
	{"sum#sum#time.duration.ns"}, {"sum#time.duration.ns"}, {"scale#sum#time.duration.ns"}, {"sum#scale#sum#time.duration.ns"},
	{"sum#sum#time.duration"}, {"sum#time.duration"}, {"time.duration.ns"}, {"time (exc)"}, {"Total time (exc)"},
}

// weight returns the weight that a value of the current record has in a mean, or NaN.
func (p *profiler) weight(meaning *metricname.Meaning) float64 {
	ways := meaning.Weights
	switch {
	case meaning.Gauge:
		return 1
	case meaning.ByTime:
		ways = timeAttributes
	}
	for _, names := range ways {
		weight, found := 0.0, false
		for i, a := range p.own {
			if slices.Contains(names, p.attributes[a].Name) {
				v, _ := parseNumber(p.line.value(i))
				weight, found = weight+v, true
			}
		}
		if found {
			return weight
		}
	}
	return math.NaN()
}

// pairTwins links inclusive metrics with their exclusive forms, given the index
// of each name. A plain name is the opposite of its marked twin: "time" is
// exclusive beside "time (inc)", and inclusive beside "time (exc)".
func pairTwins(metrics []calltree.Metric, index map[string]int) {
	for i := range metrics {
		m := &metrics[i]
		other, mark := cutTwinSuffix(m.Name)
		if mark == " (I)" {
			other += " (E)"
		}
		j, ok := index[other]
		if !ok || mark == "" || mark == " (E)" || metrics[j].Twin != "" {
			continue
		}
		twin := &metrics[j]
		m.Twin, twin.Twin, twin.Inclusive = twin.Name, m.Name, !m.Inclusive
	}
}

// unit returns the unit as the other readers spell it, or "" if the file does not tell.
func (a *Attribute) unit() string {
	switch a.Unit {
	case "msec":
		return "ms"
	case "usec":
		return "us"
	case "nsec":
		return "ns"
	case "count", "Count":
		return ""
	case "Byte", "Bytes":
		return "bytes"
	case "":
		return unitByName(a.Name)
	}
	return a.Unit
}

// unitByName returns the unit of a duration that Caliper has aggregated without carrying its
// unit over. Other operators, which scale or square, change the unit.
func unitByName(name string) string {
	for {
		operator, rest, _ := strings.Cut(name, "#")
		switch operator {
		case "sum", "min", "max", "imin", "imax", "avg", "inclusive":
			name = rest
		case "time.duration.ns", "time.inclusive.duration.ns":
			return "ns"
		default:
			return ""
		}
	}
}
