package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
)

// A Part is one of those into which a run's time is split.
type Part string

// The parts, as tables and charts name them.
const (
	Computation   Part = "Computation"
	Communication Part = "Communication"
	// Other is the time that neither of benchpark's two queries counts, as it lies outside
	// all regions, or below a communicating region without being named like one. Runs have
	// this part only if some of them have such time.
	Other Part = "Other"
)

// Runs gathers the times of many runs. The zero value has none.
type Runs struct {
	// Skipped are the files that could not be read. The table and the charts tell of
	// them. Add those of the profiles; [Runs.AddTable] adds those that a table names.
	Skipped []query.Skip

	parts, regions []row
	unit           string
	tableMetrics   []string
	leftOut        []perfwarp.Warning
}

// AddProfile adds a run, split by a rule, in seconds of one rank. A run that has no time
// under the rule is left out with a warning. It is an error if the metric does not add up,
// or if its unit is not that of the others.
func (r *Runs) AddProfile(p *calltree.Profile, rule Rule) error {
	place := perfwarp.Place{File: p.Metadata[query.PathKey]}
	leaveOut := func(format string, arg any) {
		r.leftOut = append(r.leftOut, perfwarp.Warning{Place: place, Message: "left out: " + fmt.Sprintf(format, arg), Count: 1})
	}
	p, m, err := rule.perRank(p)
	switch {
	case errors.Is(err, calltree.ErrNoMetric):
		leaveOut("%v", err)
		return nil
	case err != nil:
		return diag.At(place, err)
	}
	total, computing, communicating := rule.split(p, m)
	if math.IsNaN(total) {
		leaveOut("it has no time in regions named like %q", rule.Regions)
		return nil
	}
	r.unit = cmp.Or(r.unit, m.Unit)
	if m.Unit != "" && m.Unit != r.unit {
		return diag.Errorf(place, "its time is in %s, but that of others in %s: choose a metric", m.Unit, r.unit)
	}
	const little = 1e-3 // of the run; that much may be the rounding of the stored times
	if outside, _ := p.Total(m.Name, rule.Kept().Intersect(calltree.NameIs(calltree.Outside))); outside >= little*total {
		computing -= outside
	}
	other := total - computing - communicating
	if other < little*total {
		other = 0
	}
	r.parts = append(r.parts, row{p.Metadata, string(Computation), computing},
		row{p.Metadata, string(Communication), communicating}, row{p.Metadata, string(Other), other})
	r.regions = append(r.regions, rule.byRegion(p, m)...)
	return nil
}

// AddAll adds the runs of an ensemble, each split by the rule of its application with some
// changes. Those that do not know their system [Inherit] it, and the keys of the options. The
// warnings tell of that, and of names in the changes that match nothing.
func (r *Runs) AddAll(e *query.Ensemble, changes Changes, opts Options) ([]perfwarp.Warning, error) {
	r.Skipped = append(r.Skipped, e.Skipped...)
	if len(e.Profiles) == 0 {
		return nil, nil
	}
	if _, err := e.Statistics(changes.Metric); changes.Metric != "" && errors.Is(err, calltree.ErrNoMetric) {
		return nil, err
	}
	profiles, assumed := Inherit(e.Profiles, SystemKey, cmp.Or(opts.Group, SystemKey), cmp.Or(opts.Hatch, ROCmKey))
	unmatched, err := changes.Check(profiles)
	for _, p := range profiles {
		if err == nil {
			err = r.AddProfile(p, changes.Rule(p))
		}
	}
	return append(assumed, unmatched...), err
}

// NumLeftOut returns the number of runs that had no time under their rule.
func (r *Runs) NumLeftOut() int { return len(r.leftOut) }

// AddTable adds the rows of a query's table, each as one part of a run.
func (r *Runs) AddTable(t *benchpark.Table, part Part) {
	for _, skip := range t.Skipped { // The table of the other part has the same.
		if !slices.Contains(r.Skipped, skip) {
			r.Skipped = append(r.Skipped, skip)
		}
	}
	for _, run := range t.Rows {
		added := row{run.Metadata, string(part), run.Value}
		r.parts, r.regions = append(r.parts, added), append(r.regions, added)
	}
	if !slices.Contains(r.tableMetrics, t.Metric) {
		r.tableMetrics = append(r.tableMetrics, t.Metric)
	}
	if strings.Contains(t.Metric, "time/rank") { // Caliper's; a CSV does not keep the unit
		r.unit = cmp.Or(r.unit, "sec")
	}
}

// Warnings returns what the runs so far leave out or mix.
func (r *Runs) Warnings() []perfwarp.Warning {
	all := slices.Clone(r.leftOut)
	if len(r.tableMetrics) > 1 {
		all = append(all, perfwarp.Warning{Message: fmt.Sprintf("the CSVs hold different metrics: %q", slices.Sorted(slices.Values(r.tableMetrics))), Count: 1})
	}
	return all
}
