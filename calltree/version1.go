package calltree

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/metricname"
)

// learnRules completes a profile that was stored in version 1. That kept only whether a
// metric is a minimum or a maximum, and added up the ranks of every metric.
func (p *Profile) learnRules() {
	var fractions []*Metric
	isSeries := slices.ContainsFunc(p.Metrics, func(m Metric) bool { return seriesMetric.MatchString(m.Name) })
	for i := range p.Metrics {
		m := &p.Metrics[i]
		meaning := metricname.Parse(m.Name, "", len(m.ByRank) > 0)
		if meaning.OverRegions == "sum" && meaning.OverRanks == "sum" {
			m.Quantity = meaning.Quantity
			continue
		}
		if isSeries && meaning.OverRegions != "sum" {
			p.markAsSum(m)
			continue
		}
		_ = m.OverRegions.UnmarshalText([]byte(meaning.OverRegions)) // The words are those of the rules.
		_ = m.OverRanks.UnmarshalText([]byte(meaning.OverRanks))
		m.Inclusive, m.Quantity = m.Inclusive || meaning.Inclusive && m.Twin == "", meaning.Quantity
		if m.OverRegions != Sum {
			m.forgetFilledZeros(p.Tree)
		}
		for j := range m.ByRank {
			m.ByRank[j] = combiner{rule: m.OverRegions}.rankValue(m.ByRank[j].Node, m.ByRank[j].Rank, cell{m.ByRank[j].Value, math.NaN()})
		}
		if meaning.ByTime && len(m.ByRank) == 0 {
			fractions = append(fractions, m)
		}
	}
	p.countRanks()
	for i := range p.Metrics {
		p.Metrics[i].updateFromRanks()
	}
	if time, err := p.Time(); err == nil {
		own, _ := p.Cost(time.Name) // A time adds up.
		for _, m := range fractions {
			m.Weights = slices.Clone(own.Values)
		}
	}
}

// seriesMetric matches the metrics that only a time series or an event trace has. Such a file
// has many records for each region and rank.
var seriesMetric = regexp.MustCompile(`^(timeseries\.snapshot|loop\.start_iteration|time\.offset(\.ns)?)$`)

// markAsSum renames a metric that does not add up, but of which only the sum over many records
// was stored. Its values can then not pass for what its name means.
func (p *Profile) markAsSum(m *Metric) {
	message := fmt.Sprintf("%.60q was stored as its sum over all snapshots, and is now called %.60q; for its own values, read the original file", m.Name, "sum of "+m.Name)
	p.Warnings = append(p.Warnings, perfwarp.Warning{Message: message, Count: 1})
	if twin := p.twin(m); twin != nil {
		twin.Twin = ""
	}
	m.Name, m.Twin, m.OverRegions, m.OverRanks = "sum of "+m.Name, "", Sum, Sum
}

// forgetFilledZeros makes absent the 0 that a parent with no record of its own was given,
// which would pass for a minimum.
func (m *Metric) forgetFilledZeros(t *Tree) {
	for node, v := range m.Values {
		if v == 0 && t.End(node) > node+1 {
			m.Values[node] = math.NaN()
		}
	}
}
