package caliper

import (
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
)

// metric returns what the name of an attribute tells. Caliper builds it from the
// operators that made the values, outermost first: "max#inclusive#sum#time.duration".
func (a *Attribute) metric() calltree.Metric {
	m := calltree.Metric{Name: a.Column(), Unit: a.unit(), Integer: a.Type != Double}
	switch _, mark := cutMark(m.Name); mark {
	case " (inc)", " (I)":
		m.Inclusive = true
	case "":
		m.Inclusive = strings.Contains(a.Name, "inclusive") || strings.Contains(a.Name, "iscale#") || strings.Contains(a.Name, "iratio#")
	}
	switch operator, _, _ := strings.Cut(a.Name, "#"); operator {
	case "min":
		m.Statistic = calltree.Min
	case "max":
		m.Statistic = calltree.Max
	}
	return m
}

// cutMark splits off the ending that tells twin metrics apart.
func cutMark(column string) (stem, mark string) {
	if strings.HasSuffix(column, ")") {
		for _, mark := range []string{" (exc)", " (inc)", " (I)", " (E)"} {
			if stem, ok := strings.CutSuffix(column, mark); ok {
				return stem, mark
			}
		}
	}
	return column, ""
}

// wanted reports whether a column is one of the given ones, or a twin of one.
func wanted(column string, columns []string) bool {
	stem, _ := cutMark(column)
	return columns == nil || slices.ContainsFunc(columns, func(c string) bool {
		other, _ := cutMark(c)
		return other == stem
	})
}

// pairTwins links inclusive metrics with their exclusive forms, given the index
// of each name. A plain name is the opposite of its marked twin: "time" is
// exclusive beside "time (inc)", and inclusive beside "time (exc)".
func pairTwins(metrics []calltree.Metric, index map[string]int) {
	for i := range metrics {
		m := &metrics[i]
		other, mark := cutMark(m.Name)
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

// unitByName knows the durations that Caliper aggregates without carrying their
// unit over. Other operators, which scale or square, change the unit.
func unitByName(name string) string {
	for {
		operator, rest, _ := strings.Cut(name, "#")
		switch operator {
		case "sum", "min", "max", "avg", "inclusive":
			name = rest
		case "time.duration.ns", "time.inclusive.duration.ns":
			return "ns"
		default:
			return ""
		}
	}
}
