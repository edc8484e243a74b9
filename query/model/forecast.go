package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A Size is the value of one parameter. Its text is "KEY=N", or N alone for the count of
// ranks or the only number in which the runs differ.
type Size struct {
	Key   string
	Value float64
}

// UnmarshalText reads the text of a size, so that it can be a flag.
func (s *Size) UnmarshalText(text []byte) error {
	key, number, found := strings.Cut(string(text), "=")
	if !found {
		key, number = "", key
	}
	*s = (Size{strings.TrimSpace(key), param.Number(number)})
	if !(s.Value > 0) || math.IsInf(s.Value, 0) {
		return fmt.Errorf("%q is no size such as 4096 or jobsize=4096", text)
	}
	return nil
}

// Options adjust a [Forecast]. The zero value is the default.
type Options struct {
	// Metric and Ranks choose what is modelled, as for [query.Ensemble.PerRank].
	Metric string
	Ranks  *calltree.Rule
	// Select, unless nil, gives the regions to model in a profile. The default is all.
	Select func(*calltree.Profile) calltree.Selection
}

// An Outlook is the result of a [Forecast]: the models and predictions of each series of runs.
type Outlook struct {
	Metric, Unit string
	At           []Size
	Series       []Series
	// Skipped are the files that could not be read, and after them the series that have too few sizes.
	Skipped []query.Skip
}

// A Series is the runs that differ only in size.
type Series struct {
	Setting string   // the other parameters that tell it apart, as "key=value, ..."
	Regions []Region // by their predicted own cost, greatest first
	// Whole is the growth of all the regions together. It has a model of its own, or the sum
	// of theirs if that is the better guide. It has no points if the metric does not add up.
	Whole Growth
}

// A Region is the growth of one call path.
type Region struct {
	Path []string
	// Stored is the growth of the metric as the profiles store it. Own is that of the region
	// without its callees, which is the same if the metric is exclusive or does not add up.
	Stored, Own Growth
	// Share is its part of the own costs of all regions at the predicted size, and
	// LastShare at the largest size that was run. They are NaN if the metric does not add up.
	Share, LastShare float64
}

// A Growth is some measurements with their model.
type Growth struct {
	Points []Point
	Model  *Model // nil if there is none
	Err    error  // why there is none
	Prediction
}

// Forecast fits a model to each region, and predicts it at a size. Runs of one size are
// repetitions. Those that differ in other [query.Ensemble.Parameters] form series of their own.
func Forecast(ctx context.Context, runs *query.Ensemble, at []Size, opts Options) (*Outlook, error) {
	runs, metric, err := runs.PerRank(opts.Metric, opts.Ranks)
	if err != nil {
		return nil, err
	}
	o := &Outlook{Metric: metric, Unit: runs.Profiles[0].Metric(metric).Unit, At: slices.Clone(at), Skipped: slices.Clone(runs.Skipped)}
	if err := o.nameParameters(runs); err != nil {
		return nil, err
	}
	others := settingKeys(runs, o.keys())
	groups, err := runs.GroupBy(others...)
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		s := Series{Setting: param.Label(others, g.Values)}
		if err := o.checkSizes(g.Ensemble); err != nil {
			o.Skipped = append(o.Skipped, query.Skip{Cause: strings.TrimSpace("the runs "+s.Setting) + ": " + err.Error()})
			continue
		}
		if err := o.forecast(ctx, &s, g.Profiles, opts); err != nil {
			return nil, err
		}
		o.Series = append(o.Series, s)
	}
	if len(o.Series) == 0 {
		return nil, o.Skipped[len(runs.Skipped)].Err()
	}
	return o, nil
}

// settingKeys returns the keys that tell series apart. A parameter that has one value at
// each size grows with the runs, as their nodes do. But no series spans programs or systems.
func settingKeys(runs *query.Ensemble, sizes []string) (keys []string) {
	for _, key := range []string{"application_name", "cluster"} {
		if groups, _ := runs.GroupBy(key); len(groups) > 1 {
			keys = append(keys, key)
		}
	}
	return append(keys, runs.Parameters(slices.Concat(keys, sizes)...)...)
}

func (o *Outlook) keys() (keys []string) {
	for _, size := range o.At {
		keys = append(keys, size.Key)
	}
	return keys
}

func (o *Outlook) point() (point []float64) {
	for _, size := range o.At {
		point = append(point, size.Value)
	}
	return point
}

// nameParameters gives a size that lacks it its key, and checks that every run has the keys.
func (o *Outlook) nameParameters(runs *query.Ensemble) error {
	var metadata []map[string]string
	for _, p := range runs.Profiles {
		metadata = append(metadata, p.Metadata)
	}
	numeric := slices.DeleteFunc(param.Varying(metadata, nil), func(key string) bool {
		return slices.ContainsFunc(metadata, func(run map[string]string) bool { return !(param.Number(run[key]) > 0) })
	})
	resource := slices.IndexFunc(param.ResourceKeys, func(key string) bool { return slices.Contains(numeric, key) })
	switch keys := o.keys(); {
	case len(keys) == 0 || len(keys) > MaxParameters || len(slices.Compact(slices.Sorted(slices.Values(keys)))) < len(keys):
		return fmt.Errorf("a prediction is made at one point: give one size, or KEY=N for each of up to %d parameters", MaxParameters)
	case !slices.Contains(keys, ""):
	case len(keys) == 1 && resource >= 0:
		o.At[0].Key = param.ResourceKeys[resource]
	case len(keys) == 1 && len(numeric) == 1:
		o.At[0].Key = numeric[0]
	case len(numeric) == 0:
		return fmt.Errorf("the runs do not differ in any number of their metadata, and a model needs %d sizes", MinSizes)
	default:
		return fmt.Errorf("the runs differ in %q: say which is meant, as in %s=%g", numeric, numeric[0], o.At[0].Value)
	}
	if _, err := runs.GroupBy(o.keys()...); err != nil {
		return err
	}
	for _, run := range metadata {
		for _, key := range o.keys() {
			if v := param.Number(run[key]); !(v > 0) || math.IsInf(v, 0) {
				return diag.Errorf(perfwarp.Place{File: run[query.PathKey]}, "the size of a run must be a positive number, but its %q is %q", key, run[key])
			}
		}
	}
	return nil
}

func (o *Outlook) checkSizes(runs *query.Ensemble) error {
	for _, key := range o.keys() {
		if sizes, _ := runs.GroupBy(key); len(sizes) < MinSizes {
			return fmt.Errorf("a model needs %d values of %s, and they have %d", MinSizes, key, len(sizes))
		}
	}
	return nil
}

// forecast fills in one series from its runs.
func (o *Outlook) forecast(ctx context.Context, series *Series, profiles []*calltree.Profile, opts Options) error {
	const stored, own = 0, 1
	first := profiles[0].Metric(o.Metric)
	narrow, totals := make([]*calltree.Profile, len(profiles)), make([]float64, len(profiles))
	for i, p := range profiles {
		m := *p.Metric(o.Metric)
		if m.Inclusive != first.Inclusive {
			return diag.Errorf(perfwarp.Place{File: p.Metadata[query.PathKey]}, "%q is inclusive in some runs and exclusive in others", o.Metric)
		}
		cost, err := p.Cost(o.Metric)
		if err != nil {
			cost = m
		}
		s := calltree.All()
		if opts.Select != nil {
			s = opts.Select(p)
		}
		kept, err := p.Select(s)
		if err != nil {
			return err
		}
		totals[i] = cost.Sum(kept)
		narrow[i] = &calltree.Profile{Tree: p.Tree, Metadata: p.Metadata, Metrics: []calltree.Metric{stored: only(m, kept), own: only(cost, kept)}}
	}
	aligned := calltree.Union(narrow...)
	tree := aligned[0].Tree
	regions := make([]Region, tree.Len())
	err := parallel.Each(ctx, len(regions), func(node int) error {
		growth := func(metric int) Growth {
			return o.fitGrowth(profiles, func(run int) float64 { return aligned[run].Metrics[metric].Values[node] })
		}
		r := Region{Path: tree.Path(node), Stored: growth(stored)}
		r.Own = r.Stored
		if first.Inclusive && first.Adds() {
			r.Own = growth(own)
		}
		regions[node] = r
		return nil
	})
	if err != nil {
		return err
	}
	unselected := func(r Region) bool { return len(r.Stored.Points) == 0 }
	if first.Adds() {
		series.Whole = o.fitGrowth(profiles, func(run int) float64 { return totals[run] })
		reconcile(tree, regions, &series.Whole, func(node int) bool {
			return first.Inclusive && !slices.ContainsFunc(regions[node:tree.End(node)], unselected)
		})
	}
	series.Regions = slices.DeleteFunc(regions, unselected)
	share(series.Regions, first.Adds())
	return nil
}

// only returns the values of a metric at some nodes.
func only(m calltree.Metric, kept calltree.Set) calltree.Metric {
	values := slices.Repeat([]float64{math.NaN()}, len(m.Values))
	for node := range kept.Nodes() {
		values[node] = m.Values[node]
	}
	return calltree.Metric{OverRegions: m.OverRegions, OverRanks: m.OverRegions, Values: values}
}

// fitGrowth fits one value of each run. A size at which no run has the value counts as 0. The result
// has no points if no run at all has it.
func (o *Outlook) fitGrowth(runs []*calltree.Profile, value func(run int) float64) Growth {
	g := Growth{Prediction: Prediction{math.NaN(), math.NaN(), math.NaN()}}
	for run, p := range runs {
		var at []float64
		for _, size := range o.At {
			at = append(at, param.Number(p.Metadata[size.Key]))
		}
		i, found := slices.BinarySearchFunc(g.Points, at, func(p Point, at []float64) int { return slices.Compare(p.At, at) })
		if !found {
			g.Points = slices.Insert(g.Points, i, Point{At: at})
		}
		if v := value(run); !math.IsNaN(v) {
			g.Points[i].Values = append(g.Points[i].Values, v)
		}
	}
	if !slices.ContainsFunc(g.Points, func(p Point) bool { return p.Values != nil }) {
		return Growth{Prediction: g.Prediction}
	}
	for i, p := range g.Points {
		if p.Values == nil {
			g.Points[i].Values = []float64{0}
		}
	}
	g.Model, g.Err = Fit(o.keys(), g.Points)
	if g.Err == nil {
		g.Prediction = g.Model.Predict(o.point()...)
	}
	return g
}

// last returns the mean at the largest size that was run.
func (g *Growth) last() float64 { return query.Summarize(g.Points[len(g.Points)-1].Values).Mean }

// share sorts the regions, and sets their shares if their costs add up.
func share(regions []Region, adds bool) {
	slices.SortStableFunc(regions, func(a, b Region) int { return cmp.Compare(b.Own.Value, a.Own.Value) })
	var total, last float64
	for _, r := range regions {
		if r.Own.Model != nil {
			total += r.Own.Value
		}
		if len(r.Own.Points) > 0 {
			last += r.Own.last()
		}
	}
	for i := range regions {
		r := &regions[i]
		r.Share, r.LastShare = math.NaN(), math.NaN()
		if adds && len(r.Own.Points) > 0 {
			r.Share, r.LastShare = r.Own.Value/total, r.Own.last()/last
		}
	}
}
