package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

// ErrNoRows means that no row has all features and passes the mask.
var ErrNoRows = errors.New("no rows to cluster")

// maxFeatures bounds the dimensions, as the work on a valley grows with their cube.
const maxFeatures = 1024

// taskRows is the number of rows in one parallel task.
const taskRows = 1 << 14

// A source says which columns of a record are clustered.
type source struct {
	Features []feature.Feature
	Weight   string   // a column, or ""
	Groups   []string `json:",omitempty"`
	Keep     []string `json:",omitempty"`
}

// located returns the number of values that fix the position of a row: its features
// and the codes of its group.
func (s source) located() int { return len(s.Features) + len(s.Groups) }

// width returns how many values a sample holds of each row.
func (s source) width() int { return s.located() + len(s.Keep) }

func (s source) equal(o source) bool {
	return slices.Equal(s.Features, o.Features) && s.Weight == o.Weight && slices.Equal(s.Groups, o.Groups) && slices.Equal(s.Keep, o.Keep)
}

func resolveSource(schema *arrow.Schema, opts Options) (s source, err error) {
	if s.Weight, err = resolveWeight(schema, opts.Weight); err != nil {
		return source{}, err
	}
	names := opts.Features
	if len(names) == 0 {
		names = slices.DeleteFunc(feature.Available(schema), func(name string) bool {
			return name == s.Weight || slices.Contains(opts.Groups, name) || !schema.HasField(name)
		})
	}
	if s.Features, err = feature.Resolve(schema, names...); err != nil {
		return source{}, err
	}
	if opts.Tolerance != nil && len(opts.Tolerance) != len(s.Features) {
		return source{}, fmt.Errorf("there are %d tolerances for %d features", len(opts.Tolerance), len(s.Features))
	}
	s.Groups, s.Keep = opts.Groups, opts.Keep
	return s, s.check()
}

func resolveWeight(schema *arrow.Schema, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	found, err := feature.Resolve(schema, name)
	if err != nil || found[0].Divisor != "" {
		return "", fmt.Errorf("there is no numeric column %q to weigh the rows by", name)
	}
	return found[0].Column, nil
}

func (s source) check() error {
	switch n := len(s.Features); {
	case n == 0:
		return errors.New("there is no numeric column to cluster")
	case s.width() > maxFeatures:
		return fmt.Errorf("there are %d features, and at most %d can be clustered", s.width(), maxFeatures)
	}
	return nil
}

func (s source) names() []string {
	names := make([]string, len(s.Features))
	for a, f := range s.Features {
		names[a] = f.Name
	}
	return names
}

// rows are those rows of a record that take part.
type rows struct {
	index   []int      // in the record, ascending
	values  points.Set // in the features' own units
	weights []float64  // nil if each is 1

	groups      []group // nil if there are none
	codes, kept points.Set
}

// columns returns what a sample holds of the rows, besides their weights.
func (r rows) columns() points.Set { return slices.Concat(r.values, r.codes, r.kept) }

func (s source) read(rec arrow.Record, mask []bool) (r rows, err error) {
	n := int(rec.NumRows())
	if mask != nil && len(mask) != n {
		return rows{}, fmt.Errorf("the mask has %d values for %d rows", len(mask), n)
	}
	r.values = make(points.Set, len(s.Features))
	failures := make([]error, len(s.Features))
	parallel.Do(len(s.Features), 1, func(a, _ int) { r.values[a], failures[a] = s.Features[a].Values(rec) })
	if err := cmp.Or(failures...); err != nil {
		return rows{}, err
	}
	r.index = completeRows(r.values, mask)
	if len(r.index) < n {
		r.values = r.values.Take(r.index)
	}
	if s.Weight != "" {
		if r.weights, err = readWeights(rec, s.Weight, r.index); err != nil {
			return rows{}, err
		}
	}
	if err := r.readGroups(rec, s.Groups); err != nil {
		return rows{}, err
	}
	return r, r.readKept(rec, s.Keep)
}

func (r *rows) readGroups(rec arrow.Record, names []string) error {
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		codes, err := readCodes(rec, name, r.index)
		if err != nil {
			return err
		}
		r.codes = append(r.codes, codes)
	}
	r.groups = make([]group, len(r.index))
	codes := make([]float64, len(names))
	for i := range r.groups {
		r.groups[i] = groupOf(r.codes.At(i, codes))
	}
	return nil
}

func (r *rows) readKept(rec arrow.Record, names []string) error {
	for _, name := range names {
		all, err := feature.Feature{Name: name, Column: name}.Values(rec)
		if err != nil {
			return err
		}
		for k, row := range r.index { // The values are a copy, so they can be moved down in place.
			all[k] = all[row]
			if math.IsNaN(all[k]) {
				all[k] = 0
			}
		}
		r.kept = append(r.kept, all[:len(r.index)])
	}
	return nil
}

func completeRows(values points.Set, mask []bool) []int {
	index := make([]int, 0, values.Len())
	for i := range values.Len() {
		complete := mask == nil || mask[i]
		for _, column := range values {
			complete = complete && !math.IsNaN(column[i])
		}
		if complete {
			index = append(index, i)
		}
	}
	return index
}

// maxWeight limits a weight, so that sums of weights stay finite even after division by
// a small sampling probability.
const maxWeight = 1e150

func readWeights(rec arrow.Record, name string, index []int) ([]float64, error) {
	col := column.Named(rec, name)
	if col == nil {
		return nil, fmt.Errorf("there is no numeric column %q to weigh the rows by", name)
	}
	all, err := column.Float64s(col)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", name, err)
	}
	weights := make([]float64, len(index))
	for k, i := range index {
		switch w := all[i]; {
		case w < 0 || w > maxWeight:
			return nil, fmt.Errorf("column %q is %g at index %d, but a weight must lie between 0 and %g", name, w, i, maxWeight)
		case w > 0:
			weights[k] = w
		}
	}
	return weights, nil
}

func (r rows) weight(i int) float64 {
	if r.weights == nil {
		return 1
	}
	return r.weights[i]
}
