package pipeline

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A Sample stands for any number of rows in bounded memory. It depends only on
// which rows were added, not on their order or on how they were split.
//
// A hash of its values and weight gives each row a number u between 0 and 1. The sample
// holds the distinct rows with the lowest u, and those with the highest weight/u
// (priority sampling), so it misses no row that has a thousandth of the weight. It also
// records the exact range of each feature.
//
// A Sample is not safe for use by several goroutines: give each its own, and merge.
type Sample struct {
	source
	opts      Options
	forJoin   bool  // whether its groups are meant to be joined again
	total     int64 // rows added
	extents   []feature.Extent
	histogram histogram

	entries []entry
	at      map[uint64]int // by hash
	// A row whose hash is above cut and whose priority is below bar cannot get in.
	cut uint64
	bar float64
}

// noCut is the cut of a sample that holds all its rows.
const noCut = math.MaxUint64

// An entry is a distinct row.
type entry struct {
	hash   uint64
	values []float64 // its features, the codes of its group, and what is kept
	weight float64
	count  int64
}

func (e entry) priority() float64 { return e.weight / chance(e.hash) }

// chance returns the share of all hashes that are at most h.
func chance(h uint64) float64 { return float64(h>>11+1) / (1 << 53) }

// NewSample returns an empty sample for records with the given schema. It keeps
// the options for [Sample.Fit], and ignores their Mask.
func NewSample(schema *arrow.Schema, opts Options) (*Sample, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	src, err := resolveSource(schema, opts)
	if err != nil {
		return nil, err
	}
	return newSample(src, opts), nil
}

func newSample(src source, opts Options) *Sample {
	opts.Mask = nil
	return &Sample{
		source: src, forJoin: opts.Join != nil && opts.Groups != nil, opts: opts.withDefaults(), extents: make([]feature.Extent, len(src.Features)),
		histogram: histogram{at: map[uint64]int{}}, at: map[uint64]int{}, cut: noCut,
	}
}

// Rows returns the number of rows that the sample stands for.
func (s *Sample) Rows() int64 { return s.total }

// Add offers the rows of rec that have all features and, unless mask is nil, are true in it.
func (s *Sample) Add(rec arrow.Record, mask []bool) error {
	r, err := s.read(rec, mask)
	if err != nil {
		return err
	}
	s.add(r)
	s.histogram.add(r)
	return nil
}

// add offers the rows to the sample, and returns the hash of each.
func (s *Sample) add(r rows) []uint64 {
	s.total += int64(len(r.index))
	parallel.Do(len(r.values), 1, func(a, _ int) {
		extent := s.extents[a]
		for _, v := range r.values[a] {
			extent.Add(v)
		}
		s.extents[a] = extent
	})
	hashes := s.hashes(r)

	// The rows with the lowest hashes are offered first. That lowers the cut early, so
	// that few other rows are copied in only to be pruned again.
	from := uint64(0)
	if share := 1.1 * float64(s.opts.SampleSize+1) / float64(len(hashes)); share < 0.3*chance(s.cut) {
		from = uint64(share*(1<<64)) + 1
		s.offerBetween(r, hashes, 0, from-1)
		s.prune()
	}
	s.offerBetween(r, hashes, from, math.MaxUint64)
	return hashes
}

// offerBetween offers the rows with a hash from lo to hi, both included.
func (s *Sample) offerBetween(r rows, hashes []uint64, lo, hi uint64) {
	columns, p := r.columns(), make([]float64, s.width())
	for i, hash := range hashes {
		if e := (entry{hash: hash, weight: r.weight(i), count: 1}); lo <= hash && hash <= hi && !s.rejects(e) {
			e.values = columns.At(i, p)
			s.offer(e)
		}
	}
}

func (s *Sample) hashes(r rows) []uint64 {
	hashes, columns := make([]uint64, len(r.index)), r.columns()
	parallel.Do(len(hashes), taskRows, func(lo, hi int) {
		p := make([]float64, len(columns), len(columns)+8) // the rest keeps other tasks off its cache line
		for i := lo; i < hi; i++ {
			hashes[i] = s.hash(columns.At(i, p), r.weight(i))
		}
	})
	return hashes
}

func (s *Sample) hash(values []float64, weight float64) uint64 {
	return hashRow(s.opts.Seed, values, weight)
}

func hashRow(seed uint64, values []float64, weight float64) uint64 {
	h := points.Mix(points.Mix(seed) ^ math.Float64bits(weight))
	for _, v := range values {
		h = points.Mix(h ^ math.Float64bits(v))
	}
	return h
}

// offer takes in a copy of e, unless it can no longer be chosen.
func (s *Sample) offer(e entry) {
	if s.rejects(e) {
		return
	}
	if i, ok := s.at[e.hash]; ok {
		s.entries[i].count += e.count
		return
	}
	s.at[e.hash] = len(s.entries)
	s.entries = append(s.entries, entry{e.hash, slices.Clone(e.values), e.weight, e.count})
	if len(s.entries) > 3*s.opts.SampleSize+2 {
		s.prune()
	}
}

func (s *Sample) rejects(e entry) bool { return e.hash > s.cut && e.priority() < s.bar }

// prune sorts the entries by hash, and drops those that are neither among the lowest
// hashes nor among the highest priorities. The first entry past each quota stays,
// because it gives the probability with which the others were sampled.
func (s *Sample) prune() {
	slices.SortFunc(s.entries, func(a, b entry) int { return cmp.Compare(a.hash, b.hash) })
	if size := s.opts.SampleSize; len(s.entries) > size {
		priorities := make([]float64, len(s.entries))
		for i, e := range s.entries {
			priorities[i] = e.priority()
		}
		slices.Sort(priorities)
		s.cut = s.entries[size].hash
		s.bar = max(priorities[len(priorities)-1-size/5], math.SmallestNonzeroFloat64)
		s.entries = slices.DeleteFunc(s.entries, s.rejects)
	}
	clear(s.at)
	for i, e := range s.entries {
		s.at[e.hash] = i
	}
}

// Merge adds the rows that other stands for. Both samples must have the same
// features, weight, groups, size and seed.
func (s *Sample) Merge(other *Sample) error {
	// An empty sample adopts the groups and kept columns of the other if only one of the
	// two has any. A sample of version 1 has none, and a caller may not know which ones
	// another sample has.
	if s.total == 0 && min(s.width(), other.width()) == len(s.Features) {
		s.Groups, s.Keep, s.forJoin = other.Groups, other.Keep, other.forJoin
	}
	if !s.equal(other.source) || s.opts.SampleSize != other.opts.SampleSize || s.opts.Seed != other.opts.Seed {
		return errors.New("the samples differ in their features, weight, groups, size or seed")
	}
	s.widen(other.total, other.extents)
	s.histogram.merge(other.histogram)
	for _, e := range slices.Clone(other.entries) {
		s.offer(e)
	}
	return nil
}

// widen counts some more rows, which have the given extents.
func (s *Sample) widen(rows int64, extents []feature.Extent) {
	if rows == 0 {
		return
	}
	s.total += rows
	for a, e := range extents {
		s.extents[a].Add(e.Min)
		s.extents[a].Add(e.Max)
		if e.MinPositive > 0 {
			s.extents[a].Add(e.MinPositive)
		}
	}
}
