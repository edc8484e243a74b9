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

// A Rule says which regions of an application count, in benchpark's terms.
type Rule struct {
	// Metric is the time to split. If it is empty, each profile's
	// [calltree.Profile.Time] is taken.
	Metric string
	// Ranks is the rule over ranks; see [query.PerRank]. With [calltree.Max], the time of
	// the slowest rank is split, which takes values by rank.
	Ranks *calltree.Rule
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
	r := Rule{Communication: []string{mpiPrefix}}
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

// perRank returns the profile of one rank's time, and the metric that holds it.
func (r Rule) perRank(p *calltree.Profile) (*calltree.Profile, *calltree.Metric, error) {
	if r.Metric == "" {
		time, err := p.Time()
		if err != nil {
			return nil, nil, err
		}
		r.Metric, r.Ranks = time.Name, cmp.Or(r.Ranks, new(calltree.Mean))
	}
	if _, err := p.Cost(r.Metric); err != nil {
		return nil, nil, err
	}
	switch m := p.Metric(r.Metric); {
	case r.Ranks == nil || *r.Ranks != calltree.Max:
	case len(m.ByRank) > 0:
		p = r.slowestRank(p)
	case m.NumRanks > 1:
		return nil, nil, fmt.Errorf("%w: the bar of the slowest rank takes values by rank, and the profile has none; take the mean over ranks", calltree.ErrCannotCombine)
	}
	p, err := query.PerRank(p, r.Metric, r.Ranks)
	if err != nil {
		return nil, nil, err
	}
	_, err = p.Cost(r.Metric)
	return p, p.Metric(r.Metric), err
}

func (r Rule) slowestRank(p *calltree.Profile) (slowest *calltree.Profile) {
	most := math.NaN()
	for _, rank := range p.Ranks() {
		own := p.Rank(rank)
		if time := r.query(r.Metric).Documented().Value(own); math.IsNaN(most) || time > most {
			slowest, most = own, time
		}
	}
	return slowest
}

// Kept returns the regions that count.
func (r Rule) Kept() calltree.Selection { return r.query("").Documented().Kept() }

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
		q := communication.Documented()
		if slices.Contains(r.Communication, mpiPrefix) {
			q.Select = q.Select.Union(insideMPI.Intersect(all.Documented().Select))
		}
		communicating = orZero(q.Value(p))
	}
	return all.Documented().Value(p), orZero(computation.Documented().Value(p)), communicating
}

const mpiPrefix = "MPI_"

// insideMPI selects the functions of the MPI library in sampled call stacks, where nearly all
// of a call's time lies in its callees. Unlike an annotated region, such a function has the name
// of the profiling interface, or a binary, or the internals of MPICH or Open MPI below it.
var insideMPI, _ = calltree.Parse(`subtree(name ^= "PMPI_" |
	name ^= "MPI_" & (binary != "" | ancestors(name =~ "^(PMPI_|MPIR_|MPID|ompi_|mca_|opal_)")))`)

// byRegion returns the exclusive time of each region that r keeps. A region is named by its
// path, with pathMark between the names.
func (r Rule) byRegion(p *calltree.Profile, m *calltree.Metric) (rows []row) {
	if p.Tree.Ordered() {
		p = p.Sorted()
	}
	own, _ := p.Cost(m.Name)      // It was checked.
	kept, _ := p.Select(r.Kept()) // It tests no metric.
	for node := range kept.Nodes() {
		rows = append(rows, row{p.Metadata, strings.Join(p.Tree.Path(node), pathMark), orZero(own.Values[node])})
	}
	return rows
}

const pathMark = "\x00"

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}
