package spatial

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestVectorLoopsEqualPlainOnes(t *testing.T) {
	if !vectors {
		t.Skip("only the plain loops run here")
	}
	rapid.Check(t, func(t *rapid.T) {
		tree := testenv.Must(Build(t.Context(), burstset.Awkward(t, 400), rapid.IntRange(1, MaxLeaf).Draw(t, "leaf")))
		if tree.Len() == 0 {
			return
		}
		slot := rapid.IntRange(0, tree.Len()-1)
		from := slot.Draw(t, "from")
		p, limit := tree.Points.At(from, make([]float64, tree.dim)), burstset.Square(tree.Points, from, slot.Draw(t, "to"))
		box := tree.Box(int32(rapid.IntRange(0, len(tree.Nodes)-1).Draw(t, "node")))
		for _, n := range tree.Nodes {
			keys := tree.Points[n.axis][n.Lo:n.Hi]
			got, want := make([]uint64, (n.Len()+63)/64), make([]uint64, (n.Len()+63)/64)
			tree.markAbove(&n, got)
			plainAbove(keys, n.cut, want)
			if !slices.Equal(got, want) || spanOf(keys) != plainSpan(keys) {
				t.Fatalf("they differ on node %v", n)
			}
		}
		var a, b [MaxLeaf]float64
		for node := range tree.Leaves(0) {
			leaf := &tree.Nodes[node]
			if !slices.Equal(tree.Squares(p, leaf, &a), tree.plainSquares(p, leaf, &b)) ||
				tree.Within(p, leaf, limit) != tree.plainWithin(p, leaf, limit) ||
				tree.Near(box, leaf, leaf.All(), limit) != tree.plainNear(box, leaf, leaf.All(), limit) {
				t.Fatalf("they differ on leaf %d", node)
			}
		}
	})
}
