package spatial

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func bruteNearest(set points.Set, i int) []Neighbour {
	all := make([]Neighbour, set.Len())
	for j := range all {
		all[j] = Neighbour{int32(j), Root(burstset.Square(set, i, j))}
	}
	slices.SortFunc(all, func(a, b Neighbour) int { return cmp.Compare(a.Distance, b.Distance) })
	return all
}

func bruteCore(set points.Set, i, minPoints int, weights []float64) float64 {
	sum := 0.0
	for _, n := range bruteNearest(set, i) {
		sum++
		if weights != nil {
			sum += weights[n.Index] - 1
		}
		if sum >= float64(minPoints) {
			return n.Distance
		}
	}
	return math.Inf(1)
}

// prim returns the sorted lengths of a minimum spanning tree, which all such trees share.
func prim(n int, length func(i, j int) float64) (lengths []float64) {
	var rest []Neighbour
	for i := 1; i < n; i++ {
		rest = append(rest, Neighbour{int32(i), length(0, i)})
	}
	for len(rest) > 0 {
		next := slices.MinFunc(rest, func(a, b Neighbour) int { return cmp.Compare(a.Distance, b.Distance) })
		lengths = append(lengths, next.Distance)
		rest = slices.DeleteFunc(rest, func(n Neighbour) bool { return n == next })
		for k, r := range rest {
			rest[k].Distance = min(r.Distance, length(int(next.Index), int(r.Index)))
		}
	}
	slices.Sort(lengths)
	return lengths
}

func TestNearestEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, k := burstset.Awkward(t, 600), rapid.IntRange(0, 40).Draw(t, "k")
		tree := testenv.Must(New(t.Context(), set))
		for i := 0; i < set.Len(); i += 17 {
			got := tree.Nearest(set.At(i, make([]float64, set.Dim())), k, nil)
			want := bruteNearest(set, i)[:min(k, set.Len())]
			if !slices.EqualFunc(got, want, func(g, w Neighbour) bool {
				return g.Distance == w.Distance && g.Distance == Root(burstset.Square(set, i, int(g.Index)))
			}) {
				t.Fatalf("point %d: got %v, want %v", i, got, want)
			}
		}
	})
}

func TestSpanningTreeEqualsPrim(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, minPoints := burstset.Awkward(t, 300), rapid.IntRange(1, 12).Draw(t, "minPoints")
		weights := burstset.Weights(t, set.Len())
		tree := testenv.Must(New(t.Context(), set))
		core := testenv.Must(tree.CoreDistances(t.Context(), minPoints, weights))
		for i, got := range core {
			if want := bruteCore(set, i, minPoints, weights); got != want {
				t.Fatalf("core distance %d is %v, want %v", i, got, want)
			}
		}
		length := func(i, j int) float64 { return max(core[i], core[j], Root(burstset.Square(set, i, j))) }
		var lengths []float64
		sets := NewSets(set.Len())
		for _, e := range testenv.Must(tree.SpanningTree(t.Context(), core)) {
			if !sets.Join(e.A, e.B) || e.Length != length(int(e.A), int(e.B)) {
				t.Fatalf("edge %v closes a cycle or has a wrong length", e)
			}
			lengths = append(lengths, e.Length)
		}
		if want := prim(set.Len(), length); !slices.Equal(lengths, want) {
			t.Fatalf("got %v, want %v", lengths, want)
		}
	})
}

func TestRootIsTheLeastThatReaches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		square := rapid.Float64Range(1e-200, 1e200).Draw(t, "square")
		if r := Root(square); r*r < square || below(r)*below(r) >= square {
			t.Fatalf("Root(%v) = %v", square, r)
		}
	})
}

func TestTreeStaysShallow(t *testing.T) {
	const n = 50000
	shapes := map[string]func(i int) float64{
		"equal":               func(int) float64 { return 1 },
		"every scale":         func(i int) float64 { return math.Ldexp(1, i%1400-1000) },
		"equal with outliers": func(i int) float64 { return float64(bit(i < 400)) * math.Ldexp(1, -i) },
		"adjacent floats":     func(i int) float64 { return 1 + float64(i%3)*0x1p-52 },
	}
	for name, shape := range shapes {
		set := points.New(n, 2)
		for i := range n {
			set.Put(i, []float64{shape(i), -shape(i)})
		}
		tree := testenv.Must(New(t.Context(), set))
		depth := make([]int, len(tree.Nodes))
		for i, node := range tree.Nodes {
			if !node.Leaf() {
				depth[node.Left], depth[node.Left+1] = depth[i]+1, depth[i]+1
			}
		}
		if deepest := slices.Max(depth); deepest > 100 {
			t.Errorf("%s: depth %d", name, deepest)
		}
	}
}

func TestRefusals(t *testing.T) {
	if _, err := New(t.Context(), points.Set{{0, -1e200}}); err == nil {
		t.Error("a coordinate whose square overflows was accepted")
	}
	tree := testenv.Must(New(t.Context(), points.Set{{0, 1}}))
	for _, weights := range [][]float64{{1}, {1, -1}, {1, math.NaN()}, {math.Inf(1), 1}} {
		if _, err := tree.Mass(2, weights); err == nil {
			t.Errorf("weights %v were accepted", weights)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tree.SpanningTree(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func BenchmarkSpanningTree(b *testing.B) {
	flat, _ := burstset.Generate(1, 2, 20000)
	deep, _ := burstset.Generate(1, 4, 20000)
	large, _ := burstset.Generate(1, 2, 200000)
	for _, c := range []struct {
		name string
		set  points.Set
	}{{"2d", flat}, {"4d", deep}, {"2d-large", large}, {"equal", points.New(200000, 2)}} {
		tree := testenv.Must(New(b.Context(), c.set))
		core := testenv.Must(tree.CoreDistances(b.Context(), 12, nil))
		b.Run(c.name+"/core", func(b *testing.B) {
			for b.Loop() {
				testenv.Must(tree.CoreDistances(b.Context(), 12, nil))
			}
		})
		b.Run(c.name+"/edges", func(b *testing.B) {
			for b.Loop() {
				testenv.Must(tree.SpanningTree(b.Context(), core))
			}
		})
	}
}
