package pprof

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/timeunit"
)

// Write writes a profile in pprof's gzipped form, with a sample type for each
// named metric. The first is the default. If none is named it writes all, with
// one for each pair of twins.
//
// The format holds exclusive whole numbers. So times are written in
// nanoseconds, other values are rounded, an absent one is 0, and one beyond 63
// bits is an error. Metadata becomes comments of the form "key=value".
func Write(w io.Writer, p *calltree.Profile, metrics ...string) error {
	e := exporter{tree: p.Tree, locations: map[calltree.Frame]*profile.Location{}, mappings: map[string]*profile.Mapping{}}
	if len(metrics) == 0 {
		for _, m := range p.Metrics {
			metrics = append(metrics, m.Name)
		}
	}
	if len(metrics) == 0 {
		return fmt.Errorf("%w to write", calltree.ErrNoMetric)
	}
	for _, name := range metrics {
		m, err := p.Exclusive(name)
		if err != nil {
			return err
		}
		if err := e.addMetric(m); err != nil {
			return err
		}
	}
	e.addSamples()
	e.out.DefaultSampleType = e.out.SampleType[0].Type
	for _, key := range slices.Sorted(maps.Keys(p.Metadata)) {
		e.out.Comments = append(e.out.Comments, key+"="+p.Metadata[key])
	}
	return writeGzip(w, &e.out)
}

// writeGzip is profile.Write, except that it reports a failure of the last write.
func writeGzip(w io.Writer, p *profile.Profile) error {
	z := gzip.NewWriter(w)
	if err := p.WriteUncompressed(z); err != nil {
		return err
	}
	return z.Close()
}

type exporter struct {
	tree      *calltree.Tree
	out       profile.Profile
	values    [][]int64 // by sample type and node
	locations map[calltree.Frame]*profile.Location
	mappings  map[string]*profile.Mapping
}

func (e *exporter) addMetric(m calltree.Metric) error {
	if slices.ContainsFunc(e.out.SampleType, func(t *profile.ValueType) bool { return t.Type == m.Name }) {
		return nil
	}
	scale, unit := 1.0, cmp.Or(m.Unit, "count")
	if ns, ok := timeunit.Nanoseconds(m.Unit); ok {
		scale, unit = ns, "nanoseconds"
	}
	values, mass := make([]int64, len(m.Values)), 0.0
	for node, v := range m.Values {
		if math.IsNaN(v) {
			continue
		}
		if mass += math.Abs(v * scale); mass >= 1<<63 {
			return fmt.Errorf("the sum of metric %q does not fit in pprof's 64-bit integers", m.Name)
		}
		values[node] = int64(math.Round(v * scale))
	}
	e.out.SampleType = append(e.out.SampleType, &profile.ValueType{Type: m.Name, Unit: unit})
	e.values = append(e.values, values)
	return nil
}

func (e *exporter) addSamples() {
	var path []*profile.Location
	values := make([]int64, len(e.values))
	for node := range e.tree.Len() {
		path = append(path[:e.tree.Depth(node)], e.location(e.tree.Frame(node)))
		for i := range values {
			values[i] = e.values[i][node]
		}
		if slices.ContainsFunc(values, func(v int64) bool { return v != 0 }) {
			sample := &profile.Sample{Location: slices.Clone(path), Value: slices.Clone(values)}
			slices.Reverse(sample.Location)
			e.out.Sample = append(e.out.Sample, sample)
		}
	}
}

func (e *exporter) location(f calltree.Frame) *profile.Location {
	if l := e.locations[f]; l != nil {
		return l
	}
	// With no SystemName, pprof shows the name as it is rather than simplified.
	id := uint64(len(e.out.Location) + 1)
	function := &profile.Function{ID: id, Name: f.Name, Filename: f.File}
	l := &profile.Location{ID: id, Mapping: e.mapping(f.Binary), Line: []profile.Line{{Function: function, Line: int64(f.Line)}}}
	e.out.Function, e.out.Location, e.locations[f] = append(e.out.Function, function), append(e.out.Location, l), l
	return l
}

// mapping says that the names are known, so that pprof looks for no binary.
func (e *exporter) mapping(binary string) *profile.Mapping {
	m := e.mappings[binary]
	if m == nil {
		m = &profile.Mapping{ID: uint64(len(e.out.Mapping) + 1), File: binary, HasFunctions: true}
		e.out.Mapping, e.mappings[binary] = append(e.out.Mapping, m), m
	}
	return m
}
