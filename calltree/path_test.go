package calltree

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A trial matches steps by trying every chain.
type trial struct {
	tree    *Tree
	steps   []Step
	tests   []Set
	hatchet bool
	matched map[int]bool
}

func bruteForce(p *Profile, steps []Step, hatchet bool) []int {
	m := trial{tree: p.Tree, steps: steps, hatchet: hatchet, matched: map[int]bool{}}
	for _, s := range steps {
		m.tests = append(m.tests, testenv.Must(p.Select(s.test)))
	}
	for last := range p.Tree.Len() {
		var chain []int
		for node := last; node >= 0; node = p.Tree.Parent(node) {
			if chain = slices.Insert(chain, 0, node); m.matches(chain, 0, 0) {
				for _, node := range chain {
					m.matched[node] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(m.matched))
}

// matches reports whether the steps from i on take all of a chain, when step i
// has taken some nodes before it.
func (m *trial) matches(chain []int, i, taken int) bool {
	if i == len(m.steps) {
		return len(chain) == 0
	}
	s := m.steps[i]
	if taken >= s.least && m.matches(chain, i+1, 0) {
		return true
	}
	if len(chain) == 0 || taken == s.most || !m.tests[i].Has(chain[0]) {
		return false
	}
	free := taken < s.least || i == 0 && taken == 0
	if m.hatchet && !free && i+1 < len(m.steps) && m.tests[i+1].Has(chain[0]) {
		return false
	}
	return m.matches(chain[1:], i, taken+1)
}

func TestPathEqualsBruteForce(t *testing.T) {
	for range 5 {
		rapid.Check(t, func(t *rapid.T) {
			p, steps := anyProfile.Draw(t, "profile"), rapid.SliceOfN(anyStep(0), 0, 4).Draw(t, "steps")
			equal(t, Path(steps...).String(), nodesOf(p, Path(steps...)), bruteForce(p, steps, false))
		})
	}
}

func TestHatchetPathEqualsBruteForce(t *testing.T) {
	counts := map[string][2]int{`"."`: {1, 1}, `"*"`: {0, Unbounded}, `"+"`: {1, Unbounded}, "2": {2, 2}}
	rapid.Check(t, func(t *rapid.T) {
		p := anyProfile.Draw(t, "profile")
		for range 5 {
			var steps []Step
			var chain, where, list []string
			for i := range rapid.IntRange(1, 4).Draw(t, "steps") {
				count := rapid.SampledFrom(slices.Sorted(maps.Keys(counts))).Draw(t, "count")
				part := rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(t, "part")
				steps = append(steps, Repeat(NameContains(part), counts[count][0], counts[count][1]))
				chain = append(chain, fmt.Sprintf("(%s, s%d)", count, i))
				where = append(where, fmt.Sprintf(`s%d."name" CONTAINS %q`, i, part))
				list = append(list, fmt.Sprintf(`(%s, {"name": ".*%s.*"})`, count, part))
			}
			for _, text := range []string{
				"MATCH " + strings.Join(chain, "->") + " WHERE " + strings.Join(where, " AND "),
				"[" + strings.Join(list, ", ") + "]",
			} {
				equal(t, text, nodesOf(p, testenv.Must(Parse(text))), bruteForce(p, steps, true))
			}
		}
	})
}

// chain returns a profile that is one path, with the time 1 at each node.
func chain(depth int) *Profile {
	var b Builder
	time, node := b.Metric(Metric{Name: "time"}), Top
	for i := range depth {
		node = b.Child(node, b.Name([]string{"f", "g"}[i%2]))
		b.Add(node, time, 1)
	}
	return b.Profile()
}

func TestDeepTree(t *testing.T) {
	const depth = 100_000
	p := chain(depth)
	for text, want := range map[string]int{
		`path(*, *, *, *, "f", *, *, "g")`: depth, `path(+, +, +, +, "h")`: 0, `ancestors(leaf)`: depth, `outermost("g")`: 1,
		`MATCH (".", p)->("*")->(".", q) WHERE p."depth" = 0 AND q."name" = "g"`: 2,
	} {
		equal(t, text, testenv.Must(p.Select(testenv.Must(Parse(text)))).Len(), want)
	}
	equal(t, "inclusive", testenv.Must(p.Inclusive("time")).Values[0], depth)
	equal(t, "filter", testenv.Must(p.Filter(NameIs("f"))).Tree.Len(), depth/2)
	equal(t, "merge", testenv.Must(testenv.Must(Merge(p, p)).Total("time", All())), 2*depth)
	equal(t, "intersection", Intersection(p, chain(9))[0].Tree.Len(), 9)
	equal(t, "callers", p.Callers(3).Tree.Len(), 6)
	equal(t, "hot path", len(testenv.Must(p.HotPath("time"))), depth-1)
	if err := p.WriteText(io.Discard); err != nil {
		t.Error(err)
	}
}

func TestHugeCountsCostNothing(t *testing.T) {
	equal(t, "least", nodesOf(chain(3), Path(Repeat(All(), math.MaxInt, math.MaxInt))), nil)
	equal(t, "most", nodesOf(chain(3), Path(Repeat(All(), 2, math.MaxInt))), []int{0, 1, 2})
}

func BenchmarkPath(b *testing.B) {
	s := testenv.Must(Parse(`path("f", *, "g"+, *, leaf)`))
	for _, nodes := range []int{1e4, 1e5, 1e6} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			p := chain(nodes)
			for b.Loop() {
				testenv.Must(p.Select(s))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*nodes), "ns/node")
		})
	}
}
