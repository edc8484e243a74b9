package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// shaken returns a lattice of three nodes a side, each moved at random by up to so many cells.
func shaken(random *rand.Rand, dim int, cells float64) *Lattice {
	l := Regular(slices.Repeat([]int{3}, dim), 0, 1)
	for p := range l.Nodes {
		for a := range dim {
			l.Nodes[p][a] += cells * (random.Float64() - 0.5)
		}
	}
	return l
}

func TestOpenEqualsTheDeterminantOfEachCorner(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for trial := range 2000 {
		dim := 1 + trial%MaxDim
		l, slack := shaken(random, dim, random.Float64()), math.Pow(0.02, float64(max(1, dim-1)))
		middle := int32(len(l.Nodes) / 2)
		star, edges, want := l.Stars()[middle], mat.NewDense(dim, dim, nil), true
		for corner := range 1 << dim {
			for a := range dim {
				side := corner >> a & 1
				edge := floats.SubTo(make([]float64, dim), l.Nodes[star[a][side]][:dim], l.Nodes[middle][:dim])
				floats.Scale(float64(2*side-1)/floats.Norm(edge, 2), edge)
				edges.SetCol(a, edge)
			}
			want = want && mat.Det(edges) > slack
		}
		seen[want]++
		if l.Open(middle, &star, slack, 0) != want {
			t.Fatalf("trial %d: want %t", trial, want)
		}
	}
	if min(seen[false], seen[true]) < 200 {
		t.Errorf("the trials are one-sided: %v", seen)
	}
}

func TestTangentEqualsFiniteDifferences(t *testing.T) {
	const step = 0.01 // exact at any size, as the map is linear along one axis
	random := rand.New(rand.NewPCG(3, 4))
	for dim := 1; dim <= MaxDim; dim++ {
		l := shaken(random, dim, 0.2)
		var u Vec
		copy(u[:dim], []float64{0.3, 1.6, 0.9, 1.2})
		var here, there Tangent
		l.Eval(&u, &here)
		for a := range dim {
			moved := u
			moved[a] += step
			l.Eval(&moved, &there)
			floats.AddScaled(there.At[:], -step, here.Axes[a][:])
			if !floats.EqualApprox(there.At[:], here.At[:], 1e-14) {
				t.Errorf("%d dimensions: the derivative along axis %d is wrong", dim, a)
			}
		}
	}
}
