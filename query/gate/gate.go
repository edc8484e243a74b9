package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// Options adjust [Judge]. The zero value is the default.
type Options struct {
	// Metric and Ranks choose what is compared, as for [query.Ensemble.PerRank]. More is worse.
	Metric string
	Ranks  *calltree.Rule
	// Select keeps only some regions. Their cost then stands for the whole run. With an
	// inclusive metric that cost includes their callees, as in [calltree.Profile.Total].
	Select calltree.Selection
	// Threshold is the least regression, as a fraction of the region's former cost. The
	// default is 0.05, and a negative one stands for 0.
	Threshold float64
	// MinShare is the least regression as a fraction of the whole run. The default is 0.001,
	// and a negative one stands for 0.
	MinShare float64
}

// A Verdict is the outcome of a comparison. Its number is the exit status of examples/compare.
type Verdict int

// These are the verdicts.
const (
	Passed     Verdict = iota // Nothing is significantly slower by the threshold or more.
	Regressed                 // Something is.
	CannotTell                // The runs do not allow an answer.
)

// A Report is the comparison of two sets of runs.
type Report struct {
	Verdict Verdict
	Reason  string // It explains the verdict in one sentence.

	Metric, Unit string
	Differences  string // the parameters that differ between all runs before and all after
	// Parameters are the metadata keys in which the runs of one side differ. Runs are compared
	// only with those that agree on them all, and each such setting is one of the Cases.
	Parameters []string
	Cases      []Case
	Warnings   []perfwarp.Warning
}

// A Case is the comparison of the runs that have one setting of the parameters.
type Case struct {
	Setting           string // as "key=value, ..."; empty if there is only one
	BaseRuns, NewRuns int
	Doubt             string   // why the runs cannot show that it passes, if they cannot
	Changes           []Change // the whole run first, and then the largest
}

// A Scope is the part of a run that a [Change] is about.
type Scope string

// These are the scopes.
const (
	WholeRun    Scope = "run"
	Own         Scope = "own"     // a region without its callees
	WithCallees Scope = "subtree" // a region with all below it
)

// A Change is the difference in one cost.
type Change struct {
	Path      []string // empty for the whole run
	Scope     Scope
	Base, New query.Summary
	// Low and High bound the Difference of the means. All intervals of a report hold at once
	// with a chance of 95%. They are NaN where nothing was tested.
	Difference, Low, High float64
	// IsNew and IsGone say that no run before, or no run after, has the region.
	IsNew, IsGone bool
	// Regression says that the cost is significantly greater, by both thresholds.
	Regression bool
	// Moved says that the cost is greater only by what came from regions nearby, as when a
	// region is renamed, split or inlined. That is no regression.
	Moved bool

	node, end int // the range of its subtree
}

// Significant reports whether the difference is more than noise.
func (c *Change) Significant() bool { return c.Low > 0 || c.High < 0 }

// enoughRuns reports whether these numbers of runs can tell a change from noise. With two on each
// side, a machine that has two speeds makes both new runs the slow ones once in 16 times.
func enoughRuns(base, changed int) bool { return min(base, changed) >= 2 && base+changed >= 6 }

// Judge compares the runs after a change with those before it. Where the runs of one side
// differ in their [query.Ensemble.Parameters], each setting is compared with its like.
func Judge(base, changed *query.Ensemble, opts Options) (*Report, error) {
	opts.Threshold, opts.MinShare = max(cmp.Or(opts.Threshold, 0.05), 0), max(cmp.Or(opts.MinShare, 0.001), 0)
	for _, side := range []*query.Ensemble{base, changed} {
		if _, err := side.GroupBy(); err != nil { // It says why there is no profile.
			return nil, err
		}
	}
	all, metric, err := (&query.Ensemble{Profiles: slices.Concat(base.Profiles, changed.Profiles)}).PerRank(opts.Metric, opts.Ranks)
	if err != nil {
		return nil, err
	}
	r := &Report{Metric: metric, Unit: all.Profiles[0].Metric(metric).Unit}
	if r.Warnings, err = all.Check(opts.Select); err != nil {
		return nil, err
	}
	split, metadata := len(base.Profiles), make([]map[string]string, len(all.Profiles))
	for i, p := range all.Profiles {
		metadata[i] = p.Metadata
	}
	keys := param.Further(metadata[:split], nil, nil)
	keys = append(keys, param.Further(metadata[split:], keys, nil)...)
	r.Parameters = slices.Concat(param.Varying(metadata[:split], nil), param.Varying(metadata[split:], nil))
	r.Parameters = slices.Compact(slices.Sorted(slices.Values(r.Parameters)))
	r.Differences = differences(metadata[0], metadata[split], param.Varying(metadata, r.Parameters))
	groups := param.Group(metadata, keys)
	for _, members := range groups {
		c := Case{Setting: param.Label(keys, param.Values(metadata[members[0]], keys))}
		c.BaseRuns, _ = slices.BinarySearch(members, split)
		c.NewRuns = len(members) - c.BaseRuns
		var profiles []*calltree.Profile
		for _, i := range members {
			profiles = append(profiles, all.Profiles[i])
		}
		if err := c.compare(profiles, metric, opts, risk/float64(len(groups))); err != nil {
			return nil, err
		}
		r.Cases = append(r.Cases, c)
	}
	r.conclude(len(base.Skipped)+len(changed.Skipped), opts)
	return r, nil
}

// differences describes the values of some keys before and after the change. It starts with
// the size of the run, since a change of that is the likeliest to spoil the comparison.
func differences(before, after map[string]string, keys []string) string {
	const most = 5
	length := func(key string) int {
		if slices.Contains(param.ResourceKeys, key) {
			return 0
		}
		return len(before[key]) + len(after[key])
	}
	slices.SortStableFunc(keys, func(a, b string) int { return length(a) - length(b) })
	var words []string
	for _, key := range keys[:min(len(keys), most)] {
		words = append(words, fmt.Sprintf("%s %.40s against %.40s", key, cmp.Or(param.Value(before, key), "none"), cmp.Or(param.Value(after, key), "none")))
	}
	if len(keys) > most {
		words = append(words, fmt.Sprintf("and %d more", len(keys)-most))
	}
	return strings.Join(words, ", ")
}

// compare fills in a case from its profiles, those of the base first.
func (c *Case) compare(profiles []*calltree.Profile, metric string, opts Options, risk float64) error {
	if c.BaseRuns == 0 || c.NewRuns == 0 {
		c.Doubt = "only one side has such runs"
		return nil
	}
	costs, err := align(profiles, metric, opts.Select)
	if err != nil {
		return err
	}
	c.Changes = costs.changes(c.BaseRuns)
	scale := 0.0 // The whole run, or the largest value if there is no total.
	for _, change := range c.Changes {
		scale = max(scale, change.Base.Mean)
	}
	switch {
	case len(c.Changes) == 0:
		c.Doubt = "no selected region has a value on both sides"
	case !costs.related(c.BaseRuns):
		c.Doubt = "the call trees are unrelated: the regions that both sides have hold little of either"
	case !enoughRuns(c.BaseRuns, c.NewRuns):
		c.Doubt = fmt.Sprintf("too few runs to tell a change from noise: %d against %d, where each side needs 3, and better 5", c.BaseRuns, c.NewRuns)
	default:
		estimate(c.Changes, opts.MinShare*scale, risk)
	}
	for i := range c.Changes {
		change := &c.Changes[i]
		large := change.Difference > opts.Threshold*math.Abs(change.Base.Mean)
		change.Regression = large && change.Low > 0 && change.Difference >= opts.MinShare*scale
		// Runs so noisy that they could hide half as much again pass nothing that looks slower.
		if change.Scope == WholeRun && large && !change.Regression && change.High > change.Base.Mean/2 {
			c.Doubt = "the run looks slower, but there are too few runs for so much noise"
		}
	}
	if costs.adds {
		costs.excuseMoves(c.Changes, c.BaseRuns, opts.Threshold)
	}
	slices.SortStableFunc(c.Changes, func(a, b Change) int {
		return cmp.Or(min(len(a.Path), 1)-min(len(b.Path), 1), cmp.Compare(math.Abs(b.Difference), math.Abs(a.Difference)))
	})
	return nil
}

// conclude sets the verdict and its reason. A regression counts before any doubt.
func (r *Report) conclude(skipped int, opts Options) {
	r.Reason = fmt.Sprintf("nothing is significantly worse by more than %.4g%%", 100*opts.Threshold)
	if skipped > 0 {
		r.Verdict, r.Reason = CannotTell, fmt.Sprintf("%d of the inputs could not be read", skipped)
	}
	var worst *Change
	for _, c := range r.Cases {
		within := ""
		if c.Setting != "" {
			within = " with " + c.Setting
		}
		if c.Doubt != "" && r.Verdict == Passed {
			r.Verdict, r.Reason = CannotTell, c.Doubt+within
		}
		for _, change := range c.shown() {
			// A region says more than the whole run does.
			if change.Regression && (worst == nil || worst.Scope == WholeRun || change.Scope != WholeRun && change.Difference > worst.Difference) {
				worst = &change
				r.Verdict, r.Reason = Regressed, change.sentence(r.Unit)+within
			}
		}
	}
}
