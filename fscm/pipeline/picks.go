package pipeline

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/internal/points"
)

// picks holds the content of a sample as distinct points, ready to be clustered. Their
// order is shuffled, but not by the seed, so a fit whose sample holds all rows does not
// depend on the seed.
type picks struct {
	rows               // The weights are those of all the rows that each point stands for.
	counts   []float64 // how often each point is in the sample
	standFor []float64 // how many rows of the input each point stands for
	entries  []pick
}

// A pick is an entry of the sample.
type pick struct {
	entry
	point int     // which of the distinct points it is
	odds  float64 // the probability that it had of being sampled
}

// partial reports whether the sample has had to leave rows out.
func (s *Sample) partial() bool { return s.cut < noCut }

// lacksJoin reports whether the sample was taken for a Join that its options do not have,
// as happens when it is read from a file. Its groups must then be ignored, since nothing
// would rejoin the clusters that they cut apart.
func (s *Sample) lacksJoin() bool { return s.forJoin && s.opts.Join == nil }

// picks returns the distinct points of the sample. It adds the entries of certain, which
// are keyed by hash, as if they had been sure to be sampled.
func (s *Sample) picks(certain map[uint64]entry) picks {
	s.prune()
	var p picks
	for _, e := range s.entries {
		odds := 1.0
		if s.partial() {
			odds = min(1, max(chance(s.cut), e.weight/s.bar))
		}
		if _, ok := certain[e.hash]; !ok {
			p.entries = append(p.entries, pick{entry: e, odds: odds})
		}
	}
	for _, e := range certain {
		p.entries = append(p.entries, pick{entry: e, odds: 1})
	}
	dim, located := len(s.Features), s.located()
	if s.lacksJoin() {
		located = dim
	}
	for i := range p.entries { // Until they are sorted, point holds what they are sorted by.
		p.entries[i].point = int(hashRow(0, p.entries[i].values[:located], 0) >> 1)
	}
	slices.SortFunc(p.entries, func(a, b pick) int { return cmp.Or(cmp.Compare(a.point, b.point), cmp.Compare(a.hash, b.hash)) })

	p.values = make(points.Set, dim)
	previous := 0
	for k := range p.entries {
		e := &p.entries[k]
		if k == 0 || e.point != previous {
			for a := range dim {
				p.values[a] = append(p.values[a], e.values[a])
			}
			if located > dim {
				p.groups = append(p.groups, groupOf(e.values[dim:located]))
			}
			p.counts, p.standFor, p.weights = append(p.counts, 0), append(p.standFor, 0), append(p.weights, 0)
		}
		previous, e.point = e.point, len(p.counts)-1
		count := float64(e.count)
		p.counts[e.point] += count
		p.standFor[e.point] += count / e.odds
		p.weights[e.point] += count / e.odds * e.weight
	}
	p.index = points.Indices(len(p.counts))
	return p
}

// repeats returns, by hash, the rows that recur very often in an input that is all at
// hand. All copies of a row have the same hash, so the sample alone could miss even a
// very common row.
func (s *Sample) repeats(in rows, hashes []uint64) map[uint64]entry {
	const (
		buckets = 1 << 12
		often   = 1e-3 // as a fraction of the rows, which is four times a bucket's usual load
	)
	s.prune()
	if !s.partial() {
		return nil
	}
	least := max(2, int64(often*float64(s.total)))
	load, columns := make([]int64, buckets), in.columns()
	for _, hash := range hashes {
		load[hash%buckets]++
	}
	repeats := map[uint64]entry{}
	for i, hash := range hashes {
		if load[hash%buckets] >= least {
			e, ok := repeats[hash]
			if !ok {
				e = entry{hash, columns.At(i, make([]float64, len(columns))), in.weight(i), 0}
			}
			e.count++
			repeats[hash] = e
		}
	}
	maps.DeleteFunc(repeats, func(_ uint64, e entry) bool { return e.count < least })
	return repeats
}
