package pipeline

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/points"
)

// mostCells is small enough for most cells to hold some points of a sample.
const mostCells = 4096

// A census is the exact weight of all rows in each cell of a coarse grid. A sample
// tells a cluster's weight to a few per cent, which often swaps two of them; with
// a census (post-stratification), only cells that clusters share are in doubt.
//
// A cell is the values that agree in all but their last Shift bits, and Shift is
// the least that leaves mostCells. Only whole weights are counted, as their sums
// are exact. So a census does not depend on the order of the rows.
type census struct {
	Rows  int64 // that were counted
	Shift uint8
	Cells []cell

	at map[uint64]int // by hash of Bits
}

type cell struct {
	Bits   []uint64 // by feature, shifted
	Weight uint64   // stopping at the largest
}

func (c *census) add(r rows) {
	bits := make([]uint64, len(r.values))
	for i := range r.index {
		if w := r.weight(i); w == math.Trunc(w) && w < 1<<63 {
			c.Rows++
			c.put(cell{c.bitsOf(r.values, i, bits), uint64(w)}, 0)
			for len(c.Cells) > mostCells {
				c.coarsen(c.Shift + 1)
			}
		}
	}
}

func (c *census) bitsOf(values points.Set, i int, bits []uint64) []uint64 {
	for a := range values {
		bits[a] = math.Float64bits(values[a][i]) >> c.Shift
	}
	return bits
}

func hashBits(bits []uint64, shift uint8) (h uint64) {
	for _, b := range bits {
		h = mix(h ^ b>>shift)
	}
	return h
}

// put adds a cell of a grid that is finer by the given number of bits.
func (c *census) put(fine cell, finer uint8) {
	h := hashBits(fine.Bits, finer)
	i, ok := c.at[h]
	if !ok {
		bits := slices.Clone(fine.Bits)
		for a := range bits {
			bits[a] >>= finer
		}
		i, c.Cells = len(c.Cells), append(c.Cells, cell{Bits: bits})
		c.at[h] = i
	}
	c.Cells[i].Weight += min(fine.Weight, math.MaxUint64-c.Cells[i].Weight)
}

func (c *census) coarsen(shift uint8) {
	cells, finer := c.Cells, shift-c.Shift
	c.Cells, c.Shift, c.at = nil, shift, map[uint64]int{}
	for _, fine := range cells {
		c.put(fine, finer)
	}
}

func (c *census) merge(other census) {
	cells := slices.Clone(other.Cells)
	c.Rows += other.Rows
	c.coarsen(max(c.Shift, other.Shift))
	for _, fine := range cells {
		c.put(fine, c.Shift-other.Shift)
	}
	for len(c.Cells) > mostCells {
		c.coarsen(c.Shift + 1)
	}
}

// sorted returns the census with its cells in an order that depends on them alone.
func (c *census) sorted() census {
	cells := slices.SortedFunc(slices.Values(c.Cells), func(a, b cell) int { return slices.Compare(a.Bits, b.Bits) })
	return census{Rows: c.Rows, Shift: c.Shift, Cells: cells}
}

// check returns an error unless a stored census has cells of finite values.
func (c *census) check(dim int) error {
	bad := func(x cell) bool {
		return len(x.Bits) != dim || slices.ContainsFunc(x.Bits, func(b uint64) bool {
			v := math.Float64frombits(b << c.Shift)
			return b<<c.Shift>>c.Shift != b || math.IsNaN(v) || math.IsInf(v, 0)
		})
	}
	if c.Shift > 64 || len(c.Cells) > mostCells || slices.ContainsFunc(c.Cells, bad) {
		return errors.New("the census of the rows is malformed")
	}
	return nil
}

// weigh returns the weights of the drawn points, scaled to make up that of each
// cell. They are followed by the middle and the weight of each cell that has none.
func (c *census) weigh(d draw) rows {
	sums, hashes, bits := map[uint64]float64{}, make([]uint64, len(d.weights)), make([]uint64, len(d.values))
	for i, w := range d.weights {
		hashes[i] = hashBits(c.bitsOf(d.values, i, bits), 0)
		sums[hashes[i]] += w
	}
	r := rows{values: make(points.Set, len(d.values)), weights: slices.Clone(d.weights)}
	for a, values := range d.values {
		r.values[a] = slices.Clone(values)
	}
	for i, h := range hashes {
		if k, ok := c.at[h]; ok {
			r.weights[i] = share(d.weights[i], sums[h]) * float64(c.Cells[k].Weight)
		}
	}
	half := uint64(1) << min(c.Shift, 52) >> 1 // within the mantissa, so that the middle is finite
	for _, h := range slices.Sorted(maps.Keys(c.at)) {
		if empty := c.Cells[c.at[h]]; sums[h] == 0 {
			for a, b := range empty.Bits {
				r.values[a] = append(r.values[a], math.Float64frombits(b<<c.Shift|half))
			}
			r.weights = append(r.weights, float64(empty.Weight))
		}
	}
	return r
}

// counted reports whether the census knows all rows, and the sample does not.
func (s *Sample) counted() bool { return s.partial() && s.census.Rows == s.total }

// rank orders the clusters of a fit by the census.
func (f *fit) rank(ctx context.Context, c *census) error {
	r, err := f.model.place(ctx, c.weigh(f.drawn))
	if err != nil {
		return err
	}
	labels, err := f.model.label(ctx, r)
	if err != nil {
		return err
	}
	f.renumber(labels, r.Weights)
	return nil
}
