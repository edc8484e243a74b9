package calltree

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// total is Total with 0 for an empty selection.
func total(p *Profile, metric string, s Selection) float64 {
	return plus(0, testenv.Must(p.Total(metric, s)))
}

// checkConsistent checks that twins agree, and that ranks add up to the whole.
func checkConsistent(t failer, p *Profile) {
	t.Helper()
	equal(t, "twins", p.Metric("total").Values, p.Tree.otherForm(*p.Metric("own")).Values)
	for _, m := range p.Metrics {
		rest := slices.Clone(m.Values)
		for _, rank := range p.Ranks() {
			for node, v := range p.Rank(rank).Metric(m.Name).Values {
				rest[node] -= v
			}
		}
		if slices.ContainsFunc(rest, func(v float64) bool { return math.Abs(v) > 0 }) {
			t.Fatalf("the ranks of %s leave %v", m.Name, rest)
		}
	}
}

func TestSquashKeepsTheTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, s := anyProfile.Draw(t, "profile"), anySelection(2).Draw(t, "s")
		q, kept := testenv.Must(p.Filter(s)), testenv.Must(p.Select(s))
		equal(t, "exclusive total", total(q, "own", All()), total(p, "own", s))
		equal(t, "inclusive total", total(q, "total", All()), total(p, "own", s))
		checkConsistent(t, q)

		want := map[string]float64{}
		for node := range kept.Nodes() {
			var path []string
			for up := node; up >= 0; up = p.Tree.Parent(up) {
				if kept.Has(up) {
					path = slices.Insert(path, 0, p.Tree.Name(up))
				}
			}
			want[strings.Join(path, "/")] += p.Metrics[0].Values[node]
		}
		equal(t, "paths", byPath(q, "own"), want)
		equal(t, "nodes", q.Tree.Len(), len(want))
		equal(t, "as stored", byPath(p.move(p.Tree.squash(kept, false)), "own"), want)

		alone := &Profile{Tree: p.Tree, Metrics: slices.Clone(p.Metrics)}
		alone.Metrics[1].Twin = ""
		equal(t, "with no twin", byPath(testenv.Must(alone.Filter(s)), "total"), byPath(q, "total"))
		equal(t, "Collapse", total(testenv.Must(p.Collapse(s)), "own", All()), total(p, "total", Outermost(s)))
	})
}

func TestTotalLeavesOutWhatIsTakenAway(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, a, b := anyProfile.Draw(t, "profile"), anySelection(0).Draw(t, "a"), Children(anySelection(1).Draw(t, "b"))
		alone := &Profile{Tree: p.Tree, Metrics: slices.Clone(p.Metrics)}
		alone.Metrics[1].Twin = ""
		a = Outermost(a) // so that it takes nothing away itself
		for _, p := range []*Profile{p, alone} {
			for _, s := range []Selection{a.Minus(b), a.Intersect(Not(b)), Not(b).Intersect(a).Union(None())} {
				equal(t, "a less b", total(p, "total", s), total(p, "own", Subtree(a.Minus(b)).Minus(b)))
			}
			for _, s := range []Selection{a.Minus(None()), Not(Not(a)), a.Xor(None())} {
				equal(t, "a less nothing", total(p, "total", s), total(p, "own", Subtree(a)))
			}
		}
	})
}

func TestInclusiveAndBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProfile.Draw(t, "profile")
		own := p.Metrics[0].withValues(slices.Clone(p.Metrics[0].Values))
		for node := range testenv.Must(p.Select(anySelection(0).Draw(t, "absent"))).Nodes() {
			own.Values[node] = math.NaN()
		}
		p.Metrics = []Metric{own}
		inclusive := testenv.Must(p.Inclusive("own"))
		back := testenv.Must((&Profile{Tree: p.Tree, Metrics: []Metric{inclusive}}).Exclusive("own"))
		for node, v := range inclusive.Values {
			sum := math.NaN()
			for _, part := range own.Values[node:p.Tree.End(node)] {
				sum = plus(sum, part)
			}
			if plus(v, 0) != plus(sum, 0) || math.IsNaN(v) != math.IsNaN(sum) || plus(back.Values[node], 0) != plus(own.Values[node], 0) {
				t.Fatalf("node %d: %v gives %v and then %v", node, own.Values, inclusive.Values, back.Values)
			}
		}
	})
}

func TestTwoProfilesEqualTheirMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, q := anyProfile.Draw(t, "p"), anyProfile.Draw(t, "q")
		a, b := byPath(p, "own"), byPath(q, "own")
		sum, difference, common := maps.Clone(a), maps.Clone(a), map[string]float64{}
		for path, v := range b {
			sum[path] += v
			difference[path] -= v
			if _, ok := a[path]; ok {
				common[path] = v
			}
		}
		union := Union(p, q)
		equal(t, "union", []any{byPath(union[0], "own"), byPath(union[1], "own"), union[0].Tree == union[1].Tree}, []any{a, b, true})
		equal(t, "intersection", byPath(Intersection(p, q)[1], "own"), common)
		equal(t, "its nodes", Intersection(p, q)[0].Tree.Len(), len(common))
		equal(t, "difference", byPath(testenv.Must(Difference(p, q)), "own"), difference)
		equal(t, "merge", byPath(testenv.Must(Merge(p, q)), "own"), sum)
		checkConsistent(t, testenv.Must(Merge(p, q)))
		equal(t, "inputs", []any{byPath(p, "own"), byPath(q, "own")}, []any{a, b})
	})
}

func TestCallersReverseEachPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, levels := anyProfile.Draw(t, "profile"), rapid.IntRange(0, 3).Draw(t, "levels")
		want := map[string]float64{}
		for node, v := range p.Metrics[0].Values {
			path := p.Tree.Path(node)
			if slices.Reverse(path); levels > 0 {
				path = path[:min(levels, len(path))]
			}
			if v != 0 {
				want[strings.Join(path, "/")] += v
			}
		}
		equal(t, "callers", byPath(p.Callers(levels), "own"), want)
		checkConsistent(t, p.Callers(levels))
	})
}

func TestHotPathStopsAtHalf(t *testing.T) {
	equal(t, "whole", testenv.Must(sample(t).HotPath("")), []int{0, 1, 2})
	equal(t, "even split", testenv.Must(chain(2).HotPath("")), []int{0})
	equal(t, "empty", testenv.Must(chain(0).HotPath("")), nil)
}

func TestMergeCombinesRanksByTheirRule(t *testing.T) {
	one := func(r Rule, v float64, metadata ...string) *Profile {
		m := Metric{Name: "t", Inclusive: true, OverRanks: r, Values: []float64{v}}
		return &Profile{Tree: chain(1).Tree, Metrics: []Metric{m}, Metadata: map[string]string{"app": "x", "rank": strings.Join(metadata, "")}}
	}
	for r, want := range map[Rule]float64{Sum: 5, Min: 2, Max: 3, Mean: 2.5} {
		merged := testenv.Must(Merge(one(r, 2, "0"), one(r, math.NaN()), one(r, 3, "1")))
		equal(t, "merged", merged.Metrics[0].Values[0], want)
		equal(t, "metadata", merged.Metadata, map[string]string{"app": "x"})
	}
	other := one(Sum, 1)
	other.Metrics[0].Unit = "ms"
	for _, q := range []*Profile{other, one(Max, 1)} {
		if _, err := Merge(one(Sum, 1), q); err == nil {
			t.Errorf("merged with %+v", q.Metrics)
		}
		if _, err := Difference(one(Sum, 1), q); err == nil {
			t.Errorf("subtracted %+v", q.Metrics)
		}
	}
}

func TestTextDefusesNames(t *testing.T) {
	var b Builder
	b.Path("a\x1b[2J\nb")
	equal(t, "text", b.Profile().String(), `a\x1b[2J\nb`+"\n")
}
