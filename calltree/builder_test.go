package calltree

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestBuilderEqualsMapOfPaths(t *testing.T) {
	var b Builder // reused, so that Reset is tested too
	rapid.Check(t, func(t *rapid.T) {
		b.Reset()
		b.SortByName = rapid.Bool().Draw(t, "sorted")
		count := b.Counter(Metric{Name: "count"})
		want, refs := map[string]float64{}, map[string]Ref{}
		for _, path := range anyPaths.Draw(t, "paths") {
			for i := range path {
				want[strings.Join(path[:i+1], "/")] += 0
			}
			key := strings.Join(path, "/")
			want[key], refs[key] = want[key]+1, b.Path(path...)
			b.Add(refs[key], count, 1)
		}
		p := b.Profile()
		equal(t, "values", byPath(p, "count"), want)
		equal(t, "nodes", p.Tree.Len(), len(want))
		for path, ref := range refs {
			equal(t, "Find", p.Tree.Find(strings.Split(path, "/")...), b.Node(ref))
		}
		for node := range p.Tree.Len() {
			for other := range p.Tree.Len() {
				below := strings.HasPrefix(pathOf(p.Tree, other)+"/", pathOf(p.Tree, node)+"/")
				if below != (node <= other && other < p.Tree.End(node)) {
					t.Fatalf("the range of node %d is wrong about node %d", node, other)
				}
			}
			if b.SortByName && node > 0 && slices.Compare(p.Tree.Path(node-1), p.Tree.Path(node)) >= 0 {
				t.Fatalf("node %d is out of order", node)
			}
		}
	})
}

func TestOrderedTreeRepeatsSiblings(t *testing.T) {
	var b Builder
	count := b.Counter(Metric{Name: "n"})
	for _, name := range []string{"a", "a", "b", "a", "c"} {
		b.Add(b.Next(Top, b.Name(name)), count, 1)
	}
	p := b.Profile()
	equal(t, "built", p.String(), "n  name\n2  a\n1  b\n1  a\n1  c\n")
	equal(t, "less c", testenv.Must(p.Filter(Not(NameIs("c")))).String(), "n  name\n2  a\n1  b\n1  a\n")
	equal(t, "less b", testenv.Must(p.Filter(Not(NameIs("b")))).String(), "n  name\n3  a\n1  c\n")
	equal(t, "merged", p.Sorted().String(), "n  name\n3  a\n1  b\n1  c\n")
}

func TestOnlyNamesTellFramesApart(t *testing.T) {
	var b Builder
	first := Frame{Name: "f", Binary: "a.so", File: "f.c", Line: 3}
	b.Child(Top, b.Frame(first))
	b.Child(Top, b.Frame(Frame{Name: "f", Line: 9}))
	b.Child(Top, b.NameBytes([]byte("f")))
	p := b.Profile()
	equal(t, "nodes", p.Tree.Len(), 1)
	equal(t, "frame", p.Tree.Frame(0), first)
	equal(t, "selected", nodesOf(p, testenv.Must(Parse(`binary $= ".so" & file == "f.c"`))), []int{0})
}

func BenchmarkBuilder(b *testing.B) {
	for _, stacks := range []int{20, 100_000} {
		b.Run(fmt.Sprint("stacks=", stacks), func(b *testing.B) {
			var builder Builder
			random, frames := rand.New(rand.NewPCG(1, 2)), make([]FrameID, 16*stacks)
			for i := range frames {
				frames[i] = builder.Name(fmt.Sprint("f", random.IntN(2)))
			}
			b.ReportAllocs()
			for b.Loop() {
				builder.Reset()
				count := builder.Counter(Metric{Name: "count"})
				for stack := range slices.Chunk(frames, 16) {
					node := Top
					for _, f := range stack {
						node = builder.Child(node, f)
					}
					builder.Add(node, count, 1)
				}
				builder.Profile()
			}
			b.ReportMetric(float64(b.N*len(frames))/b.Elapsed().Seconds(), "frames/s")
		})
	}
}
