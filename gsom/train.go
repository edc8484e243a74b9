package gsom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
)

// margin is the room that the mesh leaves on each side of the points, as a fraction of
// their range. Training pulls nodes from there into the dense places.
const margin = 0.3

// Train fits a mesh to the rows of rec, whose columns are the coordinates. It returns an
// error if there are no rows, if a column is not numeric, or if a value is null, NaN or
// infinite. The result does not depend on the units of the columns, the order of the
// rows, or copies of a row.
func Train(ctx context.Context, rec arrow.Record, opts Options) (*Mesh, error) {
	set, err := points.FromRecord(rec)
	if err != nil {
		return nil, err
	}
	if set.Len() == 0 {
		return nil, errors.New("a mesh needs at least one point")
	}
	if err := opts.Check(); err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	box, err := boxAround(set)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(opts.Seed, 0x67736f6d))
	sample := set.Take(choose(set, box, opts.SampleSize, opts.Seed))
	box.toUnit(sample)

	train := trainFull
	if set.Dim() > MaxDim {
		train = trainFlat
	}
	mesh, err := train(ctx, sample, random, &opts)
	if err != nil {
		return nil, err
	}
	box.fromUnit(mesh.Nodes)
	return mesh, nil
}

// trainFull returns a mesh that fills the space around a sample in the unit box.
func trainFull(ctx context.Context, sample points.Set, random *rand.Rand, opts *Options) (*Mesh, error) {
	shape, err := opts.shape(sample.Dim(), sample.Len())
	if err != nil {
		return nil, err
	}
	l := lattice.Regular(shape, -margin, 1+margin)
	if opts.Trainer == Online {
		err = trainOnline(ctx, l, sample, random, opts)
	} else {
		err = trainBatch(ctx, l, sample, opts)
	}
	if err != nil {
		return nil, err
	}
	nodes := points.New(len(l.Nodes), l.Dim)
	for p := range l.Nodes {
		nodes.Put(p, l.Nodes[p][:])
	}
	return &Mesh{Shape: shape, Nodes: nodes}, nil
}

// choose returns the indices of up to k distinct points: those whose hashes under the
// seed are lowest. The sample therefore does not depend on the order of the points or on
// copies of them. If it holds every point, it does not depend on the seed either.
func choose(set points.Set, b box, k int, seed uint64) []int {
	type candidate struct {
		hash, order uint64
		index       int
	}
	var chosen []candidate
	bound, p := uint64(math.MaxUint64), make([]float64, set.Dim())
	trim := func() {
		slices.SortFunc(chosen, func(a, b candidate) int { return cmp.Compare(a.hash, b.hash) })
		chosen = slices.CompactFunc(chosen, func(a, b candidate) bool { return a.hash == b.hash })
		if len(chosen) >= k {
			chosen, bound = chosen[:k], chosen[k-1].hash
		}
	}
	for i := range set.Len() {
		for a, values := range set { // Rounding in the unit box makes the hash the same in any units.
			p[a] = float64(float32((values[i] - b.lo[a]) / b.span[a]))
		}
		if hash := points.Hash(seed, p); hash < bound {
			chosen = append(chosen, candidate{hash, points.Hash(0, p), i})
		}
		if len(chosen)/2 > k {
			trim()
		}
	}
	trim()
	slices.SortFunc(chosen, func(a, b candidate) int { return cmp.Compare(a.order, b.order) })
	indices := make([]int, len(chosen))
	for i, c := range chosen {
		indices[i] = c.index
	}
	return indices
}

// A box maps the points' range to [0, 1] along each axis.
type box struct{ lo, span []float64 }

// boxAround returns the bounding box of the points. A coordinate that is constant, or
// nearly so for its size, gets a wider range in which float64 can tell the nodes apart.
func boxAround(set points.Set) (box, error) {
	const leastRange = 1e-4 // as a fraction of the values' magnitude
	lo, hi := set.Bounds()
	span := make([]float64, len(lo))
	for a := range lo {
		size := max(-lo[a], hi[a])
		if size > math.MaxFloat64/4 {
			return box{}, fmt.Errorf("coordinate %d reaches %g, which leaves no room for a mesh around it", a+1, size)
		}
		span[a] = max(hi[a]-lo[a], leastRange*size, 1e-290)
		if hi[a] == lo[a] {
			span[a] = max(1, size)
		}
		lo[a] -= (span[a] - (hi[a] - lo[a])) / 2
	}
	return box{lo, span}, nil
}

func (b box) toUnit(set points.Set) {
	for a, values := range set {
		for i, v := range values {
			values[i] = (v - b.lo[a]) / b.span[a]
		}
	}
}

func (b box) fromUnit(set points.Set) {
	for a, values := range set {
		for i, v := range values {
			values[i] = b.lo[a] + v*b.span[a]
		}
	}
}
