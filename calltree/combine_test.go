package calltree

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A reading is one record of a simulated run.
type reading struct {
	path          []string
	rank          int
	value, weight float64
}

var anyReadings = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) reading {
	return reading{
		rapid.SliceOfN(anyName, 1, 4).Draw(t, "path"), rapid.IntRange(0, 3).Draw(t, "rank"),
		float64(rapid.IntRange(1, 9).Draw(t, "value")), float64(rapid.IntRange(1, 5).Draw(t, "weight")),
	}
}), 1, 30)

func profileOf(readings []reading, m Metric) *Profile {
	var b Builder
	metric := b.Metric(m)
	for _, r := range readings {
		if m.OverRegions != Mean {
			r.weight = math.NaN()
		}
		b.AddWeighted(b.Path(r.path...), metric, r.rank, r.value, r.weight)
	}
	return b.Profile()
}

// bruteCombine applies a rule to some values in the plainest way.
func bruteCombine(rule Rule, values, weights []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	var sum, weighted, weight float64
	for i, v := range values {
		sum, weighted, weight = sum+v, weighted+v*weights[i], weight+weights[i]
	}
	return [...]float64{Sum: sum, Min: slices.Min(values), Max: slices.Max(values), Mean: weighted / weight}[rule]
}

// bruteTotal combines the readings at the selected nodes within each rank, and then over the ranks.
func bruteTotal(p *Profile, readings []reading, s Selection, overRegions, overRanks Rule) float64 {
	kept, found := testenv.Must(p.Select(s)), false
	var totals, totalWeights []float64
	for _, rank := range p.Ranks() {
		var values, weights []float64
		for _, r := range readings {
			if r.rank == rank && kept.Has(p.Tree.Find(r.path...)) {
				values, weights, found = append(values, r.value), append(weights, r.weight), true
			}
		}
		total, weight := bruteCombine(overRegions, values, weights), 1.0
		if overRegions == Mean {
			weight = bruteCombine(Sum, weights, weights)
		}
		if overRegions == Sum || len(values) > 0 {
			totals, totalWeights = append(totals, plus(total, 0)), append(totalWeights, weight)
		}
	}
	if !found {
		return math.NaN()
	}
	return bruteCombine(overRanks, totals, totalWeights)
}

func near(t failer, what string, got, want float64) {
	t.Helper()
	if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-9*max(1, math.Abs(want)) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestEveryOperationEqualsTheRecords(t *testing.T) {
	anyRule := rapid.SampledFrom([]Rule{Sum, Min, Max, Mean})
	rapid.Check(t, func(t *rapid.T) {
		readings, regions, ranks := anyReadings.Draw(t, "readings"), anyRule.Draw(t, "regions"), anyRule.Draw(t, "ranks")
		s := NameContains(anyName.Draw(t, "name"))
		m := Metric{Name: "m", OverRegions: regions, OverRanks: ranks}
		p := profileOf(readings, m)
		want := func(s Selection) float64 { return bruteTotal(p, readings, s, regions, ranks) }
		total := func(p *Profile, s Selection) float64 { return testenv.Must(p.Total("m", s)) }
		near(t, "Total", total(p, s), want(s))
		near(t, "Filter", total(testenv.Must(p.Filter(s)), All()), want(s))
		near(t, "Keep", total(testenv.Must(p.Keep(s)), All()), want(s))
		near(t, "Collapse", total(testenv.Must(p.Collapse(s)), All()), want(Subtree(s)))
		near(t, "Callers", total(p.Callers(0), All()), want(All()))
		near(t, "Inclusive", total(&Profile{Tree: p.Tree, Metrics: []Metric{testenv.Must(p.Inclusive("m"))}}, s), want(Subtree(s)))

		m.OverRanks = regions
		near(t, "Reduce", total(testenv.Must(profileOf(readings, m).Reduce("m", ranks)), s), want(s))
		m.OverRanks = ranks
		cut := rapid.IntRange(0, len(readings)).Draw(t, "cut")
		near(t, "Merge", total(testenv.Must(Merge(profileOf(readings[:cut], m), profileOf(readings[cut:], m))), s), want(s))
	})
}

// summarized returns what a spot profile stores of some readings: statistics over the ranks
// that entered each region, and no values by rank.
func summarized(readings []reading) *Profile {
	ranked := profileOf(readings, Metric{})
	byNode := map[int][]float64{}
	for _, v := range testenv.Must(ranked.Inclusive("")).ByRank {
		byNode[v.Node] = append(byNode[v.Node], v.Value)
	}
	var b Builder
	for _, rule := range []Rule{Sum, Min, Max, Mean} {
		metric := b.Metric(Metric{Name: rule.String(), Inclusive: true, OverRanks: rule, Quantity: "time"})
		for node := range ranked.Tree.Len() {
			b.Add(b.Path(ranked.Tree.Path(node)...), metric, bruteCombine(rule, byNode[node], slices.Repeat([]float64{1}, 4)))
		}
	}
	return b.Profile()
}

func TestStatisticsOverRanksAreRightOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		readings, s := anyReadings.Draw(t, "readings"), NameContains(anyName.Draw(t, "name"))
		for rank := range 4 {
			readings = append(readings, reading{[]string{"start"}, rank, 1, 1})
		}
		p, ranked := summarized(readings), profileOf(readings, Metric{})
		for _, rule := range []Rule{Sum, Min, Max, Mean} {
			want := bruteTotal(ranked, readings, Subtree(s), Sum, rule)
			got, err := testenv.Must(p.Reduce("mean", rule)).Total("mean", s)
			switch {
			case rule == Sum || rule == Mean:
				near(t, rule.String(), got, want)
			case err != nil && !errors.Is(err, ErrCannotCombine), err == nil && math.Abs(got-want) > 0.006*want:
				t.Fatalf("%v: got %v, %v, want %v", rule, got, err, want)
			}
		}
		cost := testenv.Must(p.Cost("mean"))
		near(t, "Cost", cost.Sum(p.Tree.all()), bruteTotal(ranked, readings, All(), Sum, Mean))
		kept := testenv.Must(testenv.Must(p.Filter(s)).Cost("mean"))
		near(t, "the cost after Filter", plus(bruteCombine(Sum, kept.Values, kept.Values), 0), plus(bruteTotal(ranked, readings, s, Sum, Mean), 0))
	})
}

// The slowest rank differs between the two children, whose maxima thus exceed their parent's.
func unbalanced() *Profile {
	return summarized([]reading{{[]string{"main", "a"}, 0, 9, 1}, {[]string{"main", "b"}, 0, 1, 1}, {[]string{"main", "a"}, 1, 1, 1}, {[]string{"main", "b"}, 1, 9, 1}})
}

func TestRefusalsSayWhy(t *testing.T) {
	p := unbalanced()
	sizes := &Profile{Tree: p.Tree, Metrics: []Metric{
		{Name: "size", OverRegions: Same, Values: []float64{1, 2, 2}},
		{Name: "rate", OverRegions: Mean, OverRanks: Mean, Values: []float64{1, 2, 3}},
		{Name: "peak", Inclusive: true, OverRegions: Max, OverRanks: Max, Values: []float64{3, 2, 3}},
		{Name: "avg", OverRanks: Mean, Values: []float64{3, 2, 3}},
	}}
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"it lies between 10 and 18":  failure(p.Total("max", Leaf())),
		"another rank in each":       failure(p.Total("max", All().Minus(NameIs("a")))),
		`"mean" has`:                 failure(p.Cost("max")),
		"no exclusive form":          failure(p.Exclusive("min")),
		"describe each region":       failure(sizes.Total("size", All())),
		"counts for is not known":    failure(sizes.Total("rate", All())),
		"the max of its values hold": failure(sizes.Total("peak", All().Minus(NameIs("b")))),
		"only their mean":            failure(sizes.Reduce("avg", Max)),
	} {
		if !errors.Is(err, ErrCannotCombine) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	equal(t, "values that agree", testenv.Must(sizes.Total("size", Leaf())), 2)
}

func TestFilterKeepsAMaximumOnlyWhereItHolds(t *testing.T) {
	p := unbalanced()
	whole, cut := testenv.Must(p.Filter(Leaf())), testenv.Must(p.Filter(Not(NameIs("a"))))
	equal(t, "whole subtrees", []any{byPath(whole, "max"), len(whole.Warnings)}, []any{map[string]float64{"a": 9, "b": 9}, 0})
	equal(t, "a cut subtree", []any{byPath(cut, "max"), len(cut.Warnings)}, []any{map[string]float64{"main/b": 9}, 2})
	equal(t, "Keep", byPath(testenv.Must(p.Keep(Not(NameIs("a")))), "max"), map[string]float64{"main": 10, "main/b": 9})
	equal(t, "Collapse", byPath(testenv.Must(p.Collapse(NameIs("main"))), "max"), map[string]float64{"main": 10})
	if _, err := cut.Total("max", All()); !errors.Is(err, ErrCannotCombine) {
		t.Errorf("the total of a lost value: %v", err)
	}
	equal(t, "costs", fmt.Sprint(testenv.Must(p.Costs("mean")).metricNames()), `"mean", "sum"`)
}

func TestTimeIsThatOfTheRun(t *testing.T) {
	for want, metrics := range map[string][]Metric{
		"time (exc)": {{Name: "Retiring"}, {Name: "time", Unit: "ns", Inclusive: true, Twin: "time (exc)"}, {Name: "time (exc)", Unit: "ns", Twin: "time"}},
		"time":       {{Name: "time (gpu)", Unit: "sec"}, {Name: "count"}, {Name: "time"}},
		"avg":        {{Name: "max", Unit: "sec", OverRanks: Max}, {Name: "total", Unit: "sec"}, {Name: "avg", Unit: "sec", OverRanks: Mean}},
	} {
		equal(t, "time", testenv.Must((&Profile{Metrics: metrics}).Time()).Name, want)
	}
	if _, err := (&Profile{Metrics: []Metric{{Name: "L3 bound"}}}).Time(); !errors.Is(err, ErrNoMetric) {
		t.Errorf("got %v", err)
	}
}

func TestRatioOfTwoProfiles(t *testing.T) {
	p := sample(t)
	base := testenv.Must(p.Collapse(Depth(Less, 2)))
	equal(t, "ratio", byPath(testenv.Must(Ratio(p, base)), "time"), map[string]float64{"main/solve": 2.0 / 26, "main/io": 1, "init/dot": 1})
}

func TestAttributesFollowTheirNodes(t *testing.T) {
	var b Builder
	time := b.Metric(Metric{Name: "time"})
	for _, r := range [][]string{{"a", "x", "copy"}, {"b", "x", "kernel"}, {"a", "y", "copy"}, {"b", "y", "copy"}} {
		b.SetAttribute(b.Path(r[:2]...), "kind", r[2])
		b.Add(b.Path(r[:2]...), time, 1)
	}
	p := b.Profile()
	for _, text := range []string{`attribute("kind") == "copy"`, `MATCH (p) WHERE p."kind" STARTS WITH "c"`, `[{"kind": "c.*y"}]`} {
		s := testenv.Must(Parse(text))
		equal(t, text, testenv.Must(p.Total("time", testenv.Must(Parse(s.String())))), 3)
	}
	equal(t, "merged", testenv.Must(p.Filter(Leaf())).Attributes, []Attribute{{"kind", []string{"", "copy"}}})
	equal(t, "split", p.Split()[1].Attributes, []Attribute{{"kind", []string{"kernel", "copy"}}})
	var names Names
	names.Add(p)
	if _, err := names.Check(testenv.Must(Parse(`path(., attribute("kind") ~ "Kernel")`))); !errors.Is(err, ErrMisspelt) {
		t.Errorf("got %v", err)
	}
}

func TestACountAloneMayStandInParentheses(t *testing.T) {
	want := testenv.Must(Parse(`[{"name": "main"}, "*"]`)).String()
	for _, text := range []string{`[(".", {"name": "main"}), ("*")]`, `[(".", {"name": "main"},), ("*",)]`} {
		equal(t, text, testenv.Must(Parse(text)).String(), want)
	}
}
