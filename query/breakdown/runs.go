package breakdown

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
)

// A Part is one of the two into which a run's time is split.
type Part string

// The parts, as tables and charts name them.
const (
	Computation   Part = "Computation"
	Communication Part = "Communication"
)

// A Warning tells of something that was skipped or assumed.
type Warning = diag.Warning

// Runs gathers the times of many runs. The zero value has none.
type Runs struct {
	parts, regions []row
	unit           string
	tableMetrics   []string
	leftOut        []Warning

	// The time in neither part is told once, for the run with the largest share of it.
	uncounted      Warning
	uncountedShare float64
}

// AddProfile adds a run, split by a rule. A run that has no time under the rule is
// left out with a warning. It is an error if its unit is not that of the others.
func (r *Runs) AddProfile(p *calltree.Profile, rule Rule) error {
	place := diag.Place{File: p.Metadata[query.PathKey]}
	leaveOut := func(format string, arg any) {
		r.leftOut = append(r.leftOut, Warning{Place: place, Message: "left out: " + fmt.Sprintf(format, arg), Count: 1})
	}
	m := rule.metricOf(p)
	if m == nil {
		leaveOut("it has no metric %q", rule.Metric)
		return nil
	}
	total, computing, communicating := rule.split(p, m)
	if math.IsNaN(total) {
		leaveOut("it has no time in regions named like %q", rule.Regions)
		return nil
	}
	if r.unit = cmp.Or(r.unit, m.Unit); m.Unit != "" && m.Unit != r.unit {
		return diag.Errorf(place, "its time is in %s, but that of others in %s: choose a metric", m.Unit, r.unit)
	}
	r.noteUncounted(place, total-computing-communicating, total, m.Unit)
	r.parts = append(r.parts, row{p.Metadata, string(Computation), computing}, row{p.Metadata, string(Communication), communicating})
	r.regions = append(r.regions, rule.byRegion(p, m)...)
	return nil
}

func (r *Runs) noteUncounted(place diag.Place, rest, total float64, unit string) {
	const notable = 1e-3
	share := rest / total
	if !(share > notable) {
		return
	}
	if r.uncounted.Count++; share > r.uncountedShare {
		r.uncounted.Place, r.uncountedShare = place, share
		r.uncounted.Message = fmt.Sprintf("%.1f%% of the time (%s) is in neither part, as it lies below a communicating region and is not named like one",
			100*share, strings.TrimSpace(fmt.Sprintf("%.3g %s", rest, unit)))
	}
}

// AddTable adds the rows of a query's table, each as one part of a run.
func (r *Runs) AddTable(t *benchpark.Table, part Part) {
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

// Warnings returns what the runs so far leave out or mix. Time in neither part is
// told for the run that has the largest share of it.
func (r *Runs) Warnings() []Warning {
	all := slices.Clone(r.leftOut)
	if r.uncounted.Count > 0 {
		all = append(all, r.uncounted)
	}
	if len(r.tableMetrics) > 1 {
		all = append(all, Warning{Message: fmt.Sprintf("the CSVs hold different metrics: %q", slices.Sorted(slices.Values(r.tableMetrics))), Count: 1})
	}
	return all
}
