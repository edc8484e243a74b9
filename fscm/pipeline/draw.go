package pipeline

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/points"
)

// A draw is the content of a sample, as distinct points. Their order is shuffled
// but does not depend on the seed, so neither does a fit to all rows.
type draw struct {
	values  points.Set
	counts  []float64 // how often each point was drawn
	rows    []float64 // how many rows it stands for
	weights []float64 // and their weight
}

// partial reports whether the sample has had to leave rows out.
func (s *Sample) partial() bool { return s.cut < math.MaxUint64 }

func (s *Sample) draw() draw { return s.drawBeside(nil) }

// drawBeside is draw with some more entries, by hash, that are certain to be in it.
func (s *Sample) drawBeside(certain map[uint64]entry) draw {
	s.prune()
	type pick struct {
		entry
		point uint64  // a hash of the values alone
		odds  float64 // that it had of being drawn
	}
	picks := make([]pick, 0, len(s.entries)+len(certain))
	for _, e := range s.entries {
		odds := 1.0
		if s.partial() {
			odds = min(1, max(chance(s.cut), e.weight/s.bar))
		}
		if _, ok := certain[e.hash]; !ok {
			picks = append(picks, pick{e, hashRow(0, e.values, 0), odds})
		}
	}
	for _, e := range certain {
		picks = append(picks, pick{e, hashRow(0, e.values, 0), 1})
	}
	slices.SortFunc(picks, func(a, b pick) int { return cmp.Or(cmp.Compare(a.point, b.point), cmp.Compare(a.weight, b.weight)) })

	d := draw{values: make(points.Set, len(s.Features))}
	for k, p := range picks {
		if k == 0 || p.point != picks[k-1].point {
			for a, v := range p.values {
				d.values[a] = append(d.values[a], v)
			}
			d.counts, d.rows, d.weights = append(d.counts, 0), append(d.rows, 0), append(d.weights, 0)
		}
		i, count := len(d.counts)-1, float64(p.count)
		d.counts[i] += count
		d.rows[i] += count / p.odds
		d.weights[i] += count / p.odds * p.weight
	}
	return d
}

// drawWithRepeats is draw for a sample whose rows are all at hand. A hash gives a
// row that recurs very often only one chance, so this adds those with certainty.
func (s *Sample) drawWithRepeats(in rows, hashes []uint64) draw {
	const buckets, often = 1 << 12, 1e-3 // of the rows; four times a bucket's usual load
	if s.prune(); !s.partial() {
		return s.draw()
	}
	least := max(2, int64(often*float64(s.total)))
	load, p := make([]int64, buckets), make([]float64, len(in.values))
	for _, hash := range hashes {
		load[hash%buckets]++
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
