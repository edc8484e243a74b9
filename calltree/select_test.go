package calltree

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestLawsOfTheAlgebra(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, s := anyProfile.Draw(t, "profile"), anySelection(2)
		a, b, c := s.Draw(t, "a"), s.Draw(t, "b"), s.Draw(t, "c")
		anything := Repeat(All(), 0, Unbounded)
		for law, sides := range map[string][2]Selection{
			"union commutes":          {a.Union(b), b.Union(a)},
			"intersection associates": {a.Intersect(b).Intersect(c), a.Intersect(b.Intersect(c))},
			"distribution":            {a.Intersect(b.Union(c)), a.Intersect(b).Union(a.Intersect(c))},
			"absorption":              {a.Union(a.Intersect(b)), a},
			"De Morgan":               {Not(a.Union(b)), Not(a).Intersect(Not(b))},
			"complement":              {a.Union(Not(a)), All()},
			"difference":              {a.Minus(b), a.Intersect(Not(b))},
			"xor":                     {a.Xor(b), a.Minus(b).Union(b.Minus(a))},
			"subtree is idempotent":   {Subtree(Subtree(a)), Subtree(a)},
			"subtree distributes":     {Subtree(a.Union(b)), Subtree(a).Union(Subtree(b))},
			"outermost":               {Outermost(a), a.Minus(Subtree(Children(a)))},
			"leaves":                  {Leaf(), Not(Parents(All()))},
			"subtree as a path":       {Subtree(a), Path(One(a), anything)},
			"ancestors as a path":     {Ancestors(a), Path(anything, One(a))},
			"edges as a path":         {Path(One(a), One(b)), a.Intersect(Parents(b)).Union(b.Intersect(Children(a)))},
		} {
			equal(t, law, nodesOf(p, sides[0]), nodesOf(p, sides[1]))
		}
	})
}

func TestAxesEqualTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, s := anyProfile.Draw(t, "profile"), anySelection(1).Draw(t, "s")
		above := func(a, b int) bool {
			for b > a {
				b = p.Tree.Parent(b)
			}
			return a == b
		}
		for _, axis := range []struct {
			of      func(Selection) Selection
			related func(from, to int) bool
		}{
			{Subtree, above},
			{Ancestors, func(from, to int) bool { return above(to, from) }},
			{Children, func(from, to int) bool { return p.Tree.Parent(to) == from }},
			{Parents, func(from, to int) bool { return p.Tree.Parent(from) == to }},
		} {
			var want []int
			from := nodesOf(p, s)
			for to := range p.Tree.Len() {
				if slices.ContainsFunc(from, func(from int) bool { return axis.related(from, to) }) {
					want = append(want, to)
				}
			}
			equal(t, axis.of(s).String(), nodesOf(p, axis.of(s)), want)
		}
	})
}

func TestLeaves(t *testing.T) {
	// 0 main, 1 solve, 2 dot, 3 MPI_Wait, 4 io, 5 init, 6 dot
	for text, want := range map[string][]int{
		`"dot"`: {2, 6}, `name != "dot" & leaf`: {3, 4}, `name ~ "ai"`: {0, 3}, `name ^= "i"`: {4, 5}, `name $= "it"`: {3, 5},
		`name =~ "^\w\w$"`: {4}, `depth = 0`: {0, 5}, `depth >= 2`: {2, 3}, `depth < 1`: {0, 5}, `!has("time")`: {0, 5}, `has("x")`: nil,
		`metric("time") > 4`: {2, 3}, `metric("time") <= 2`: {1, 6}, `metric("time") != 16`: {1, 3, 4, 6},
		`path("main", *, 'dot')`: {0, 1, 2}, `path(.{3})`: {0, 1, 2, 3}, `"io" | "dot" & depth == 2`: {2, 4}, `all - leaf - "main"`: {1, 5},
	} {
		equal(t, text, nodesOf(sample(t), testenv.Must(Parse(text))), want)
	}
}

func TestUnknownMetric(t *testing.T) {
	s := Path(One(Value("tmie", Less, 1)), One(Has("a").Minus(Has("tmie"))))
	if _, err := sample(t).Select(s); !errors.Is(err, ErrNoMetric) || err.Error() != `no metric "tmie": the profile has "time"` {
		t.Errorf("got %v", err)
	}
	equal(t, "Metrics", s.Metrics(), []string{"a", "tmie"})
}
