package pipeline

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/points"
)

// mostCells limits the cells of a histogram. It is small enough that most cells contain
// some points of a sample.
const mostCells = 4096

// A histogram holds the exact weight of all rows in each cell of a coarse grid. A sample
// alone gives a cluster's weight only to a few per cent, which often puts two clusters
// in the wrong order. Correcting the sample by the histogram (post-stratification)
// leaves only those cells in doubt that several clusters share.
//
// Values fall into one cell if they agree in all but their last Shift bits. Shift is the
// smallest that leaves at most mostCells cells. Only integer weights are counted,
// because their sums are exact, so a histogram does not depend on the order of the rows.
type histogram struct {
	Rows  int64 // the number of rows that were counted
	Shift uint8
	Cells []cell

	at map[uint64]int // the index in Cells, by the hash of Bits
}

type cell struct {
	Bits   []uint64 // the shifted bits of each feature and of each code of the group
	Weight uint64   // the total weight, which saturates instead of overflowing
}

func (h *histogram) add(r rows) {
	located := slices.Concat(r.values, r.codes)
	bits := make([]uint64, len(located))
	for i := range r.index {
		if w := r.weight(i); w == math.Trunc(w) && w < 1<<63 {
			h.Rows++
			h.put(cell{h.bitsOf(located, i, bits), uint64(w)}, 0)
			for len(h.Cells) > mostCells {
				h.coarsen(h.Shift + 1)
			}
		}
	}
}

func (h *histogram) bitsOf(values points.Set, i int, bits []uint64) []uint64 {
	for a := range values {
		bits[a] = math.Float64bits(values[a][i]) >> h.Shift
	}
	return bits
}

func hashBits(bits []uint64, shift uint8) (hash uint64) {
	for _, b := range bits {
		hash = points.Mix(hash ^ b>>shift)
	}
	return hash
}

// put adds a cell of a grid that is finer by the given number of bits.
func (h *histogram) put(fine cell, finer uint8) {
	hash := hashBits(fine.Bits, finer)
	i, ok := h.at[hash]
	if !ok {
		bits := slices.Clone(fine.Bits)
		for a := range bits {
			bits[a] >>= finer
		}
		i, h.Cells = len(h.Cells), append(h.Cells, cell{Bits: bits})
		h.at[hash] = i
	}
	h.Cells[i].Weight += min(fine.Weight, math.MaxUint64-h.Cells[i].Weight)
}

func (h *histogram) coarsen(shift uint8) {
	cells, finer := h.Cells, shift-h.Shift
	h.Cells, h.Shift, h.at = nil, shift, map[uint64]int{}
	for _, fine := range cells {
		h.put(fine, finer)
	}
}

func (h *histogram) merge(other histogram) {
	cells := slices.Clone(other.Cells)
	h.Rows += other.Rows
	h.coarsen(max(h.Shift, other.Shift))
	for _, fine := range cells {
		h.put(fine, h.Shift-other.Shift)
	}
	for len(h.Cells) > mostCells {
		h.coarsen(h.Shift + 1)
	}
}

// sorted returns the histogram with its cells in an order that depends on them alone.
func (h *histogram) sorted() histogram {
	cells := slices.SortedFunc(slices.Values(h.Cells), func(a, b cell) int { return slices.Compare(a.Bits, b.Bits) })
	return histogram{Rows: h.Rows, Shift: h.Shift, Cells: cells}
}

// check returns an error unless a stored histogram has cells of finite values.
func (h *histogram) check(dim int) error {
	bad := func(x cell) bool {
		return len(x.Bits) != dim || slices.ContainsFunc(x.Bits, func(b uint64) bool {
			v := math.Float64frombits(b << h.Shift)
			return b<<h.Shift>>h.Shift != b || math.IsNaN(v) || math.IsInf(v, 0)
		})
	}
	if h.Shift > 64 || len(h.Cells) > mostCells || slices.ContainsFunc(h.Cells, bad) {
		return errors.New("the histogram of the rows is malformed")
	}
	return nil
}

// weigh rescales the weights of the picked points, so that those in each cell add up to
// the cell's exact weight. For each cell that has no picked point, it returns a row at
// the centre of the cell in missed.
func (h *histogram) weigh(p picks, located int) (weights []float64, missed rows) {
	sums, hashes, bits := map[uint64]float64{}, make([]uint64, len(p.weights)), make([]uint64, located)
	for _, e := range p.entries {
		for a := range bits {
			bits[a] = math.Float64bits(e.values[a])
		}
		hashes[e.point] = hashBits(bits, h.Shift)
	}
	for i, hash := range hashes {
		sums[hash] += p.weights[i]
	}
	weights = slices.Clone(p.weights)
	for i, hash := range hashes {
		if k, ok := h.at[hash]; ok {
			weights[i] = share(p.weights[i], sums[hash]) * float64(h.Cells[k].Weight)
		}
	}
	missed.values = make(points.Set, len(p.values))
	half := uint64(1) << min(h.Shift, 52) >> 1 // It lies within the mantissa, so that the middle is finite.
	for _, hash := range slices.Sorted(maps.Keys(h.at)) {
		if empty := h.Cells[h.at[hash]]; sums[hash] == 0 {
			for a := range missed.values {
				missed.values[a] = append(missed.values[a], math.Float64frombits(empty.Bits[a]<<h.Shift|half))
			}
			missed.weights = append(missed.weights, float64(empty.Weight))
		}
	}
	return weights, missed
}

// counted reports whether the histogram covers all rows while the sample does not.
func (s *Sample) counted() bool { return s.partial() && s.histogram.Rows == s.total }

// rankByHistogram orders the clusters of a fit by their weights, as corrected by the
// histogram.
func (s *Sample) rankByHistogram(ctx context.Context, f *fit) error {
	weights, missed := s.histogram.weigh(f.picked, s.located())
	_, labels, err := f.model.assign(ctx, missed)
	if err != nil {
		return err
	}
	f.rank(slices.Concat(f.chosen().Labels, labels), slices.Concat(weights, missed.weights))
	return nil
}
