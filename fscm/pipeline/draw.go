package pipeline

import (
	"maps"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/points"
)

// A draw is the content of a sample, as distinct points in the order of their hashes.
type draw struct {
	values  points.Set
	counts  []float64 // how often each point was drawn
	rows    []float64 // how many rows it stands for
	weights []float64 // and their weight
	at      map[uint64]int
}

// add counts an entry that had the given odds of being drawn. The key is a hash of its values alone.
func (d *draw) add(key uint64, e entry, odds float64) {
	i, ok := d.at[key]
	if !ok {
		i, d.at[key] = len(d.counts), len(d.counts)
		for a, v := range e.values {
			d.values[a] = append(d.values[a], v)
		}
		d.counts, d.rows, d.weights = append(d.counts, 0), append(d.rows, 0), append(d.weights, 0)
	}
	d.counts[i] += float64(e.count)
	d.rows[i] += float64(e.count) / odds
	d.weights[i] += float64(e.count) / odds * e.weight
}

// partial reports whether the sample has had to leave rows out.
func (s *Sample) partial() bool { return s.cut < math.MaxUint64 }

func (s *Sample) draw() draw { return s.drawBeside(nil) }

// drawBeside is draw with some more entries, by hash, that are certain to be in it.
func (s *Sample) drawBeside(certain map[uint64]entry) draw {
	s.prune()
	d := draw{values: make(points.Set, len(s.Features)), at: make(map[uint64]int, len(s.entries))}
	for _, e := range s.entries {
		odds := 1.0
		if s.partial() {
			odds = min(1, max(chance(s.cut), e.weight/s.bar))
		}
		if _, ok := certain[e.hash]; !ok {
			d.add(s.hash(e.values, 0), e, odds)
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(certain)) {
		d.add(s.hash(certain[hash].values, 0), certain[hash], 1)
	}
	return d
}

// drawWithRepeats is draw for a sample whose rows are all at hand. A hash gives a
// row that recurs very often only one chance, so this adds those with certainty.
func (s *Sample) drawWithRepeats(in rows) draw {
	const buckets, often = 1 << 12, 1e-3 // of the rows; four times a bucket's usual load
	if s.prune(); !s.partial() {
		return s.draw()
	}
	least := max(2, int64(often*float64(s.total)))
	hashes, p := make([]uint64, len(in.index)), make([]float64, len(in.values))
	load := make([]int64, buckets)
	for i := range hashes {
		hashes[i] = s.hash(in.values.At(i, p), in.weight(i))
		load[hashes[i]%buckets]++
	}
	repeats := map[uint64]entry{}
	for i, hash := range hashes {
		if load[hash%buckets] >= least {
			e, ok := repeats[hash]
			if !ok {
				e = entry{hash, slices.Clone(in.values.At(i, p)), in.weight(i), 0}
			}
			e.count++
			repeats[hash] = e
		}
	}
	maps.DeleteFunc(repeats, func(_ uint64, e entry) bool { return e.count < least })
	return s.drawBeside(repeats)
}
