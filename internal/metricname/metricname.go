// Package metricname works out from the name of a metric how its values combine. It
// knows the names that Caliper makes, and the aliases that its built-in recipes give
// them.
//
// Caliper builds a name from the operators that made the values, outermost first. So
// "max#inclusive#sum#time.duration" is the greatest inclusive time of any rank.
package metricname

import (
	"regexp"
	"slices"
	"strings"
)

// A Meaning is what the name of a metric says about it. The first four fields are as in
// calltree.Metric.
type Meaning struct {
	OverRegions, OverRanks string // "sum", "min", "max", "mean" or "same"
	Inclusive              bool
	Quantity               string

	// Weights lists the ways to weight a value in a mean, best first. Each is a list of
	// attributes whose sum is the weight.
	Weights [][]string
	// ByTime says that a value is a fraction, which is weighted by the time of its
	// record.
	ByTime bool
	// Gauge says that a value is a single reading, such as a temperature, and has weight
	// 1.
	Gauge bool

	summed bool // An operator has added up the records of one rank.
}

// Parse returns the meaning of an attribute with the given name and alias. The alias may
// be empty. Ranked says that each record has a rank, in which case none of the operators
// can have combined ranks.
func Parse(name, alias string, ranked bool) Meaning {
	if !strings.Contains(name, "#") {
		name, alias = spelledOut(name), name
	}
	m := parse(name, ranked, maxOperators)
	// Only its alias tells a sum over ranks from a sum over the records of one.
	if operator, rest, _ := strings.Cut(name, "#"); operator == "sum" && !ranked && m.OverRanks == "sum" &&
		(strings.Contains(strings.ToLower(alias), "total") || strings.HasPrefix(rest, "inclusive#")) {
		m.Quantity = rest
	}
	return m
}

const maxOperators = 16

func parse(name string, ranked bool, depth int) Meaning {
	operator, rest, found := strings.Cut(name, "#")
	if !found || depth == 0 {
		return measured(name)
	}
	m := parse(rest, ranked, depth-1)
	m.Inclusive = m.Inclusive || slices.Contains([]string{"inclusive", "iscale", "imin", "imax", "iratio", "ipercent_total"}, operator)
	switch operator {
	case "sum", "inclusive", "scale", "iscale", "scount":
		return m.added(operator)
	case "min", "imin":
		return m.reduced("min", operator, rest, ranked)
	case "max", "imax":
		return m.reduced("max", operator, rest, ranked)
	case "avg":
		return m.reduced("mean", operator, rest, ranked)
	case "ratio", "iratio":
		return ratio(operator, rest)
	case "percent_total", "ipercent_total":
		percent := Meaning{OverRegions: "sum", OverRanks: "mean", Inclusive: m.Inclusive}
		if ranked { // The percentages of all ranks' records add up to 100.
			percent.OverRanks = "sum"
		}
		return percent
	case "variance":
		return Meaning{OverRegions: "sum", OverRanks: "same", Inclusive: m.Inclusive}
	case "any":
		if m.ByTime {
			return m
		}
		return both("same")
	case "source.line":
		return both("same")
	case "iteration", "event.begin", "event.end", "event.set":
		return both("max")
	}
	return both("sum")
}

func both(rule string) Meaning { return Meaning{OverRegions: rule, OverRanks: rule} }

// added returns the meaning of the sum of some values.
func (m Meaning) added(operator string) Meaning {
	switch {
	case !m.summed && m.OverRegions != "mean", m.Gauge: // The file's author says that they add up.
		return Meaning{OverRegions: "sum", OverRanks: "sum", Inclusive: m.Inclusive, summed: true}
	case m.OverRegions != "sum" && operator == "sum": // It is a total over ranks, as of bandwidths.
		m.OverRanks, m.Weights = "sum", nil
	}
	return m
}

// reduced returns the meaning of the least, mean or greatest of some values.
func (m Meaning) reduced(rule, operator, operand string, ranked bool) Meaning {
	count := []string{"avg.count#" + operand}
	switch {
	case m.summed && !ranked && operator[0] != 'i' && m.OverRegions == "sum":
		m.OverRanks, m.Quantity = rule, operand
		if rule == "mean" {
			m.Weights = [][]string{count}
		}
		return m
	case m.summed && !ranked && m.OverRegions != rule:
		return Meaning{OverRegions: m.OverRegions, OverRanks: rule, Inclusive: m.Inclusive, Quantity: operand, summed: true}
	}
	result := Meaning{OverRegions: rule, OverRanks: rule, Inclusive: m.Inclusive, summed: true}
	switch {
	case rule != "mean":
	case m.ByTime:
		result.ByTime = true
	case strings.Contains(operand, "msg.") || strings.HasSuffix(operand, "mms.avg"):
		result.Weights = [][]string{
			{"sum#mpicount.send", "sum#mpicount.recv", "sum#mpicount.coll"},
			{"sum#mmc.send", "sum#mmc.recv", "sum#mmc.coll"},
		}
	}
	if rule == "mean" && (m.OverRegions != "mean" || m.Gauge) { // A mean of means does not count by their number.
		result.Weights = append(result.Weights, count, []string{"count"})
	}
	return result
}

// ratio returns the meaning of "a/b", whose denominator Caliper keeps in a hidden attribute.
func ratio(operator, operands string) Meaning {
	_, denominator, _ := strings.Cut(operands, "/")
	partial := strings.Replace(operator, "ratio", "sr.sum#", 1)
	return Meaning{
		OverRegions: "mean", OverRanks: "mean", Inclusive: operator == "iratio" || strings.HasPrefix(operands, "iscale#"),
		Weights: [][]string{{partial + denominator}, {denominator}, {"sum#" + denominator}}, summed: true,
	}
}

var (
	peak    = regexp.MustCompile(`highwatermark|hwm|\.max$|^memstat\.|^time\.offset|^timeseries\.(snapshot|starttime)$|^loop\.start_iteration$`)
	label   = regexp.MustCompile(`^(loop\.iterations|block|Reps|ProblemSize|BlockSize|\w+/Rep)$`)
	reading = regexp.MustCompile(`_watts$|_celsius$`)
)

// measured returns the meaning of a name with no operator.
func measured(name string) Meaning {
	switch {
	case name == "time.duration" || name == "time.duration.ns": // Nearly every file has these, so they skip the patterns.
		return both("sum")
	case name == "scount":
		return Meaning{OverRegions: "sum", OverRanks: "sum", summed: true}
	case strings.HasPrefix(name, "topdown.") && !strings.HasSuffix(name, "slots"):
		return Meaning{OverRegions: "mean", OverRanks: "mean", ByTime: true}
	case reading.MatchString(name):
		return Meaning{OverRegions: "mean", OverRanks: "mean", Gauge: true}
	case peak.MatchString(name):
		return both("max")
	case strings.HasSuffix(name, ".min"):
		return both("min")
	case strings.HasSuffix(name, ".avg"):
		return both("mean")
	case label.MatchString(name):
		return both("same")
	case strings.Contains(name, "/time.") || strings.HasSuffix(name, ".time") && strings.Contains(name, "/"): // Old files name a ratio in this way.
		return Meaning{OverRegions: "mean", OverRanks: "mean", summed: true}
	}
	m := both("sum")
	m.Inclusive = strings.Contains(name, "inclusive")
	return m
}

// aliases gives the name that an alias usually stands for. The first match is used.
var aliases = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`^(Min|Max|Avg) time/rank$`), "$1#inclusive#sum#time"},
	{regexp.MustCompile(`^Total time$`), "sum#inclusive#sum#time"},
	{regexp.MustCompile(`^Variance time/rank$`), "variance#inclusive#sum#time"},
	{regexp.MustCompile(`^(Min|Max|Avg) ((?:GPU )?time)(?:/rank)? \((exc|E|I)\)$`), "$1#sum#$2$3"},
	{regexp.MustCompile(`^Total ((?:GPU )?time) \((exc|E|I)\)$`), "sum#sum#$1$2"},
	{regexp.MustCompile(`^Calls/rank \((min|max|avg)\)$`), "$1#sum#calls"},
	{regexp.MustCompile(`^Calls \(total\)$`), "sum#sum#calls"},
	{regexp.MustCompile(`^Time % \(I\)$`), "ipercent_total#time"},
	{regexp.MustCompile(`^Time %( \(E\))?$`), "percent_total#time"},
	{regexp.MustCompile(`^.* \((min|max|avg)\)$`), "$1#value"},
	{regexp.MustCompile(`^.*HWM.*$`), "max#value"},
	{regexp.MustCompile(`^(Retiring|Bad spec\w*|Branch mispredict|Machine clears|External Memory|Frontend \w+|(Backend|Core|Memory|Mem|FE|BE|L\d) bound)$`), "topdown.fraction"},
	{regexp.MustCompile(`^.*(%|\w/s\)?|/s \(\w\))$`), "value.avg"},
}

// spelledOut returns the name that an alias stands for, since JSON and stored profiles
// keep only the alias. Any other text is returned as it is.
func spelledOut(alias string) string {
	if !strings.ContainsAny(alias, " %/") && alias != "Retiring" {
		return alias
	}
	for _, a := range aliases {
		if a.pattern.MatchString(alias) {
			return strings.ToLower(a.pattern.ReplaceAllString(alias, a.name))
		}
	}
	return alias
}
