package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/points"
)

type sampleHeader struct {
	source
	Size      int
	Seed      uint64
	Rows      int64
	Extents   []feature.Extent
	ForJoin   bool      `json:",omitempty"`
	Histogram histogram `json:"Census"` // Stored samples use this key.
}

// Write stores the sample as an Arrow IPC file, whose columns are the features, any
// groups and kept columns, the weight and the count of each distinct row. Equal samples give equal bytes.
func (s *Sample) Write(w io.Writer) error {
	header, columns := s.stored()
	return sampleFormat.write(w, s.version(), header, columns)
}

// version returns the earliest version of the format that holds the sample.
func (s *Sample) version() int {
	if s.width() > len(s.Features) {
		return 2
	}
	return 1
}

func (s *Sample) stored() (sampleHeader, points.Set) {
	s.prune()
	columns := points.New(len(s.entries), s.width()+2)
	var row []float64
	for i, e := range s.entries {
		row = append(append(row[:0], e.values...), e.weight, float64(e.count))
		columns.Put(i, row)
	}
	return sampleHeader{s.source, s.opts.SampleSize, s.opts.Seed, s.total, s.extents, s.forJoin, s.histogram.sorted()}, columns
}

// ReadSample reads what [Sample.Write] wrote. The file holds the features, weight,
// size and seed; to fit with further options, merge it into a [NewSample]. A bad
// file gives an [*perfwarp.Error].
func ReadSample(ctx context.Context, r io.Reader, opts ReadOptions) (*Sample, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var h sampleHeader
	var s *Sample
	columns, err := sampleFormat.read(r, opts, &h)
	if err == nil {
		s, err = h.sample(columns)
	}
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	return s, nil
}

func (h *sampleHeader) sample(columns points.Set) (*Sample, error) {
	opts := Options{SampleSize: h.Size, Seed: h.Seed}
	if err := errors.Join(h.check(), opts.Check(), h.Histogram.check(h.located())); err != nil {
		return nil, err
	}
	dim, width := len(h.Features), h.width()
	if len(h.Extents) != dim || len(columns) != width+2 || h.Rows < 0 || h.Rows > 1<<53 || (h.Rows == 0) != (columns.Len() == 0) {
		return nil, errors.New("the features, ranges, rows and columns do not match")
	}
	s := newSample(h.source, opts)
	s.forJoin = h.ForJoin
	s.widen(h.Rows, h.Extents)
	s.histogram.merge(h.Histogram)
	row := make([]float64, width+2)
	for i := range columns.Len() {
		columns.At(i, row)
		values, weight, count := row[:width], row[width], row[width+1]
		if weight < 0 || weight > maxWeight || count < 1 || count > float64(h.Rows) {
			return nil, fmt.Errorf("row %d has the weight %g and the count %g", i+1, weight, count)
		}
		for a, v := range values[:dim] {
			s.extents[a].Add(v)
		}
		s.offer(entry{s.hash(values, weight), values, weight, int64(count)})
	}
	return s, nil
}
