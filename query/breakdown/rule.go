package breakdown

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query/benchpark"
)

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

// metricOf returns the metric of p that r splits, or nil if p lacks it.
func (r Rule) metricOf(p *calltree.Profile) *calltree.Metric {
	if r.Metric != "" || len(p.Metrics) == 0 {
		return p.Metric(r.Metric)
	}
	return cmp.Or(p.Metric("Avg time/rank (exc)"), p.Metric("Avg time/rank"), &p.Metrics[0])
}

func (r Rule) query(metric string) benchpark.Query {
	return benchpark.Query{Metric: metric, Regions: r.Regions, Exclude: r.Exclude}
}

// split returns the time of a run in m, and its two parts: the values of a
// benchpark query that excludes the communicating regions, and of one that filters
// by them. The total is NaN if r keeps no time.
func (r Rule) split(p *calltree.Profile, m *calltree.Metric) (total, computing, communicating float64) {
	all, computation, communication := r.query(m.Name), r.query(m.Name), r.query(m.Name)
	computation.Exclude = slices.Concat(r.Exclude, r.Communication)
	communication.Filter = r.Communication
	if len(r.Communication) > 0 {
		communicating = orZero(communication.Documented().Value(p))
	}
	return all.Documented().Value(p), orZero(computation.Documented().Value(p)), communicating
}

// byRegion returns the exclusive time of the regions that r keeps, summed by name.
func (r Rule) byRegion(p *calltree.Profile, m *calltree.Metric) []row {
	own, _ := p.Exclusive(m.Name) // the metric exists
	_, kept := r.query(m.Name).Documented().Answer(p)
	var rows []row
	index := make(map[string]int)
	for node := range kept.Nodes() {
		name := p.Tree.Name(node)
		if _, seen := index[name]; !seen {
			index[name], rows = len(rows), append(rows, row{p.Metadata, name, 0})
		}
		rows[index[name]].value += orZero(own.Values[node])
	}
	return rows
}

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}
