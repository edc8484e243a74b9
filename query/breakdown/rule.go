package breakdown

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
)

// The regions into which [Rule.Split] divides a run.
const (
	Computation   = "Computation"
	Communication = "Communication"
)

// A Row is the time of one run in one region.
type Row struct {
	Metadata map[string]string // of the run
	Region   string
	Value    float64 // NaN if the run has none
}

// A Rule says which regions of an application count, in benchpark's terms.
type Rule struct {
	// Metric is the time to split. If it is empty, each profile's mean time per
	// rank is taken, or else its first metric.
	Metric string
	// Regions keeps the regions whose name contains one of these, with all below
	// them. With none, the whole run counts.
	Regions []string
	// Exclude drops the regions whose name contains one of these, with all below them.
	Exclude []string
	// Communication holds the prefixes of the names of regions that communicate.
	Communication []string
}

// RuleFor returns the usual rule of an application. For amg2023, kripke and laghos
// it keeps the solver's regions, as benchpark's documentation does.
func RuleFor(application string) Rule {
	r := Rule{Communication: []string{"MPI_"}}
	switch strings.ToLower(application) {
	case "amg2023":
		r.Regions = []string{"Problem"}
	case "kripke":
		r.Regions = []string{"Solve"}
	case "laghos":
		r.Regions = []string{"SolveVelocity-ForcePA", "SolveEnergy-ForcePA", "SolveVelocity-CGVMass", "QUpdate-UpdateQuadratureData"}
		r.Exclude = []string{"SolveEnergy-CGEMass"}
	case "lammps":
		r.Communication = append(r.Communication, "Comm", "Sync")
	}
	return r
}

// MetricOf returns the metric of p that r splits, or nil if p lacks it.
func (r Rule) MetricOf(p *calltree.Profile) *calltree.Metric {
	if r.Metric != "" || len(p.Metrics) == 0 {
		return p.Metric(r.Metric)
	}
	return cmp.Or(p.Metric("Avg time/rank (exc)"), p.Metric("Avg time/rank"), &p.Metrics[0])
}

func (r Rule) query(metric string) benchpark.Query {
	return benchpark.Query{Metric: metric, Regions: r.Regions, Exclude: r.Exclude}
}

// Split returns the [Computation] and [Communication] of a run: the values of a
// benchpark query that excludes the communicating regions, and of one that filters
// by them. Time that neither counts is told in a warning.
func (r Rule) Split(p *calltree.Profile) ([]Row, []query.Warning) {
	m := r.MetricOf(p)
	if m == nil {
		return nil, warning(p, "left out: it has no metric %q", r.Metric)
	}
	all, computation, communication := r.query(m.Name), r.query(m.Name), r.query(m.Name)
	computation.Exclude = slices.Concat(r.Exclude, r.Communication)
	communication.Filter = r.Communication
	total := all.Documented().Value(p)
	if math.IsNaN(total) {
		return nil, warning(p, "left out: it has no time in regions named like %q", r.Regions)
	}
	rows := []Row{{p.Metadata, Computation, orZero(computation.Documented().Value(p))}, {p.Metadata, Communication, 0}}
	if len(r.Communication) > 0 {
		rows[1].Value = orZero(communication.Documented().Value(p))
	}
	if rest := (total - rows[0].Value - rows[1].Value) / total; rest > 1e-3 {
		return rows, warning(p, "some time is in neither part, as it lies below a communicating region and is not named like one")
	}
	return rows, nil
}

// ByRegion returns the exclusive time of the regions that r keeps, summed by name.
func (r Rule) ByRegion(p *calltree.Profile) []Row {
	m := r.MetricOf(p)
	if m == nil {
		return nil
	}
	own, _ := p.Exclusive(m.Name) // the metric exists
	_, kept := r.query(m.Name).Documented().Answer(p)
	var rows []Row
	index := make(map[string]int)
	for node := range kept.Nodes() {
		name := p.Tree.Name(node)
		if _, seen := index[name]; !seen {
			index[name], rows = len(rows), append(rows, Row{p.Metadata, name, 0})
		}
		rows[index[name]].Value += orZero(own.Values[node])
	}
	return rows
}

// FromTable returns the rows of a query's table as those of one region.
func FromTable(t *benchpark.Table, region string) []Row {
	rows := make([]Row, len(t.Rows))
	for i, r := range t.Rows {
		rows[i] = Row{r.Metadata, region, r.Value}
	}
	return rows
}

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}

func warning(p *calltree.Profile, format string, args ...any) []query.Warning {
	w := query.Warning{Message: fmt.Sprintf(format, args...), Count: 1}
	w.File = p.Metadata[query.PathKey]
	return []query.Warning{w}
}
