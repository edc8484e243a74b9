package calltree

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// Few names make paths collide. Values are whole, so sums are exact in any order.
var (
	anyName  = rapid.SampledFrom([]string{"a", "b", "ab", "c"})
	anyPaths = rapid.SliceOfN(rapid.SliceOfN(anyName, 1, 7), 0, 30)
)

// anyProfile has the exclusive metric "own" by rank, and its twin "total".
var anyProfile = rapid.Custom(func(t *rapid.T) *Profile {
	b := Builder{SortByName: rapid.Bool().Draw(t, "sorted")}
	own := b.Counter(Metric{Name: "own", Unit: "sec", Twin: "total"})
	for _, path := range anyPaths.Draw(t, "paths") {
		b.AddRank(b.Path(path...), own, rapid.IntRange(0, 2).Draw(t, "rank"), float64(rapid.IntRange(0, 9).Draw(t, "value")))
	}
	p := b.Profile()
	total := p.Tree.otherForm(p.Metrics[own])
	total.Name, total.Twin = "total", "own"
	p.Metrics = append(p.Metrics, total)
	return p
})

func anySelection(depth int) *rapid.Generator[Selection] {
	return rapid.Custom(func(t *rapid.T) Selection {
		text := rapid.OneOf(anyName, anyName, rapid.String()).Draw(t, "text")
		c, n := Relation(rapid.IntRange(0, 5).Draw(t, "comparison")), rapid.IntRange(-1, 6).Draw(t, "number")
		choices := []Selection{
			NameIs(text), NameContains(text), NameHasPrefix(text), NameHasSuffix(text), NameMatches(regexp.MustCompile(regexp.QuoteMeta(text) + `\b`)),
			All(), None(), Leaf(), Depth(c, n), Value("own", c, float64(n)/2), Value("total", c, math.Inf(n)), Has(text),
		}
		if depth > 0 && rapid.IntRange(0, 3).Draw(t, "compound") > 0 {
			a, b := anySelection(depth-1).Draw(t, "a"), anySelection(depth-1).Draw(t, "b")
			choices = []Selection{
				a.Union(b), a.Intersect(b), a.Minus(b), a.Xor(b), Not(a), Subtree(a), Ancestors(a), Children(a), Parents(a), Outermost(a),
				Path(rapid.SliceOfN(anyStep(depth-1), 0, 3).Draw(t, "steps")...),
			}
		}
		return rapid.SampledFrom(choices).Draw(t, "selection")
	})
}

func anyStep(depth int) *rapid.Generator[Step] {
	test := rapid.OneOf(rapid.Just(All()), rapid.Map(anyName, NameContains), anySelection(depth))
	return rapid.Custom(func(t *rapid.T) Step {
		return Repeat(test.Draw(t, "test"), rapid.IntRange(0, 2).Draw(t, "least"), rapid.IntRange(-2, 3).Draw(t, "most"))
	})
}

func nodesOf(p *Profile, s Selection) []int { return slices.Collect(testenv.Must(p.Select(s)).Nodes()) }

func pathOf(t *Tree, node int) string { return strings.Join(t.Path(node), "/") }

// byPath returns the values of a metric that are present.
func byPath(p *Profile, metric string) map[string]float64 {
	values := map[string]float64{}
	for node, v := range p.Metric(metric).Values {
		if !math.IsNaN(v) {
			values[pathOf(p.Tree, node)] += v
		}
	}
	return values
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	frames := cmp.Transformer("frames", func(t *Tree) (nodes []any) {
		for node := range t.Len() {
			nodes = append(nodes, t.Frame(node), t.Parent(node), t.End(node), t.Depth(node))
		}
		return append(nodes, t.Ordered())
	})
	if diff := cmp.Diff(want, got, frames, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// sample returns a small profile with the exclusive metric "time".
func sample(testing.TB) *Profile {
	var b Builder
	time := b.Metric(Metric{Name: "time", Unit: "sec"})
	for i, path := range []string{"main/solve/dot", "main/solve/MPI_Wait", "main/io", "main/solve", "init/dot"} {
		b.Add(b.Path(strings.Split(path, "/")...), time, float64(int(16)>>i))
	}
	return b.Profile()
}
