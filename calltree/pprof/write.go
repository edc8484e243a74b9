package pprof

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/timeunit"
)

// Write writes a profile in pprof's gzipped form, with a sample type for each named metric. The
// first is the default. If no metric is named, it writes all that add up, and only one of an
// inclusive and exclusive pair.
//
// The format holds exclusive whole numbers. So times are written in
// nanoseconds, other values are rounded, an absent one is 0, and one beyond 63
// bits is an error. Metadata becomes comments of the form "key=value".
//
// The format spells out each sample's whole stack, so its size can be quadratic in
// that of the tree. More than 2^28 frames in all are refused with [perfwarp.ErrLimit].
func Write(w io.Writer, p *calltree.Profile, metrics ...string) error {
	e := exporter{tree: p.Tree, locations: map[calltree.Frame]*profile.Location{}, functions: map[calltree.Frame]*profile.Function{}, mappings: map[string]*profile.Mapping{}}
	if len(metrics) == 0 {
		for _, m := range p.Metrics {
			if m.Adds() {
				metrics = append(metrics, m.Name)
			}
		}
	}
	if len(metrics) == 0 {
		return fmt.Errorf("%w to write", calltree.ErrNoMetric)
	}
	for _, name := range metrics {
		m, err := p.Cost(name)
		if err != nil {
			return err
		}
		if err := e.addMetric(m); err != nil {
			return err
		}
	}
	if err := e.checkSize(); err != nil {
		return err
	}
	e.out.DefaultSampleType = e.out.SampleType[0].Type
	for _, key := range slices.Sorted(maps.Keys(p.Metadata)) {
		e.out.Comments = append(e.out.Comments, key+"="+p.Metadata[key])
	}
	for node := range e.tree.Len() {
		e.location(e.tree.Frame(node))
	}
	z := gzip.NewWriter(w)
	if err := e.out.WriteUncompressed(z); err != nil {
		return err
	}
	// The fields of a message may come in any order, so the samples can follow.
	if err := e.writeSamples(z); err != nil {
		return err
	}
	return z.Close()
}

type exporter struct {
	tree      *calltree.Tree
	out       profile.Profile
	values    [][]int64 // by sample type and node
	locations map[calltree.Frame]*profile.Location
	functions map[calltree.Frame]*profile.Function // by name and file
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
	values, absoluteSum := make([]int64, len(m.Values)), 0.0
	for node, v := range m.Values {
		if math.IsNaN(v) {
			continue
		}
		absoluteSum += math.Abs(v * scale)
		if absoluteSum >= 1<<63 {
			return fmt.Errorf("the sum of metric %q does not fit in pprof's 64-bit integers", m.Name)
		}
		values[node] = int64(math.Round(v * scale))
	}
	e.out.SampleType = append(e.out.SampleType, &profile.ValueType{Type: m.Name, Unit: unit})
	e.values = append(e.values, values)
	return nil
}

func (e *exporter) hasSample(node int) bool {
	return slices.ContainsFunc(e.values, func(values []int64) bool { return values[node] != 0 })
}

func (e *exporter) checkSize() error {
	const maxFrames = 1 << 28
	var frames int64
	for node := range e.tree.Len() {
		if e.hasSample(node) {
			frames += int64(e.tree.Depth(node)) + 1
		}
	}
	if frames > maxFrames {
		return fmt.Errorf("%w: pprof's format would spell out %d frames, and at most %d are written; select a part of the tree", perfwarp.ErrLimit, frames, maxFrames)
	}
	return nil
}

// writeSamples encodes the samples one at a time. Package profile would hold them
// all, at 24 bytes for each frame.
func (e *exporter) writeSamples(w io.Writer) error {
	deepest := 0
	for node := range e.tree.Len() {
		deepest = max(deepest, e.tree.Depth(node))
	}
	// A stack is stored leaf first, so the current one grows from the end of path.
	// Starts has, by depth, where the part above a node begins.
	path := make([]byte, (deepest+1)*binary.MaxVarintLen32)
	starts := []int{len(path)}
	out := bufio.NewWriterSize(w, 64<<10)
	var id, values, head []byte
	for node := range e.tree.Len() {
		depth := e.tree.Depth(node)
		id = binary.AppendUvarint(id[:0], e.location(e.tree.Frame(node)).ID)
		starts = append(starts[:depth+1], starts[depth]-len(id))
		stack := path[starts[depth+1]:]
		copy(stack, id)
		if !e.hasSample(node) {
			continue
		}
		values = values[:0]
		for _, byNode := range e.values {
			values = binary.AppendUvarint(append(values, sampleValue<<3|wireVarint), uint64(byNode[node]))
		}
		values = appendField(values, sampleLocations, len(stack))
		head = append(appendField(head[:0], fieldSample, len(values)+len(stack)), values...)
		_, _ = out.Write(head) // the next write reports a failure too
		if _, err := out.Write(stack); err != nil {
			return err
		}
	}
	return out.Flush()
}

// appendField appends what precedes the bytes of a field.
func appendField(b []byte, field byte, size int) []byte {
	return binary.AppendUvarint(append(b, field<<3|wireBytes), uint64(size))
}

func (e *exporter) location(f calltree.Frame) *profile.Location {
	if l := e.locations[f]; l != nil {
		return l
	}
	l := &profile.Location{ID: uint64(len(e.out.Location) + 1), Mapping: e.mapping(f.Binary), Line: []profile.Line{{Function: e.function(f), Line: int64(f.Line)}}}
	e.out.Location, e.locations[f] = append(e.out.Location, l), l
	return l
}

func (e *exporter) function(f calltree.Frame) *profile.Function {
	key := calltree.Frame{Name: f.Name, File: f.File}
	if e.functions[key] == nil {
		// With no SystemName, pprof shows the name as it is rather than simplified.
		e.functions[key] = &profile.Function{ID: uint64(len(e.out.Function) + 1), Name: f.Name, Filename: f.File}
		e.out.Function = append(e.out.Function, e.functions[key])
	}
	return e.functions[key]
}

// mapping returns the mapping of a binary. It is marked as having function names, so that pprof
// does not look for the binary.
func (e *exporter) mapping(binary string) *profile.Mapping {
	m := e.mappings[binary]
	if m == nil {
		m = &profile.Mapping{ID: uint64(len(e.out.Mapping) + 1), File: binary, HasFunctions: true}
		e.out.Mapping, e.mappings[binary] = append(e.out.Mapping, m), m
	}
	return m
}
