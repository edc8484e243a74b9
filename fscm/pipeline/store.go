package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/points"
)

type (
	// An Error says where a stored model or sample is bad, and why.
	Error = diag.Error
	// Limits bound what a stored model or sample may make its reader do.
	Limits = input.Limits
)

// The kinds of bad file that errors.Is tells apart.
var (
	ErrTruncated = diag.ErrTruncated
	ErrLimit     = diag.ErrLimit
	ErrFormat    = diag.ErrFormat
)

// ReadOptions adjust the reading of a model or a sample.
type ReadOptions struct {
	Name   string // the file's, for errors
	Limits Limits
}

// A format is a kind of Arrow IPC file with float64 columns x1, x2 and so on. Its
// metadata holds a version, a header in JSON, and a checksum of both and the columns.
type format struct {
	name    string
	version int
}

var (
	modelFormat  = format{"model", 1}
	sampleFormat = format{"sample", 1}
)

func (f format) key(part string) string { return "perfwarp." + f.name + "." + part }

func checksum(header string, columns points.Set) string {
	var h uint64
	for _, c := range []byte(header) {
		h = mix(h ^ uint64(c))
	}
	for _, values := range columns {
		for _, v := range values {
			h = mix(h ^ math.Float64bits(v))
		}
	}
	return strconv.FormatUint(h, 16)
}

func (f format) write(w io.Writer, header any, columns points.Set) error {
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	var t column.Table
	for a, values := range columns {
		t.Add("x"+strconv.Itoa(a+1), "", column.Wrap(arrow.PrimitiveTypes.Float64, values, nil))
	}
	rec := t.Record(map[string]string{
		f.key("version"): strconv.Itoa(f.version), f.key("header"): string(text), f.key("checksum"): checksum(string(text), columns),
	})
	defer rec.Release()
	return arrowipc.Write(w, rec)
}

// read fills in the header and returns the columns, whose values are finite.
func (f format) read(r io.Reader, opts ReadOptions, header any) (points.Set, error) {
	rec, err := arrowipc.Read(r, opts.Name, opts.Limits)
	if err != nil {
		return nil, err
	}
	defer rec.Release() // its columns are Go slices, which outlive it
	metadata := rec.Schema().Metadata()
	switch version, ok := metadata.GetValue(f.key("version")); {
	case !ok:
		return nil, diag.Formatf("this is an Arrow table, not a clustering %s", f.name)
	case version != strconv.Itoa(f.version):
		return nil, diag.Formatf("the %s has version %q, and this program reads version %d", f.name, version, f.version)
	}
	columns, err := points.FromRecord(rec)
	if err != nil {
		return nil, err
	}
	text, _ := metadata.GetValue(f.key("header"))
	if sum, _ := metadata.GetValue(f.key("checksum")); sum != checksum(text, columns) {
		return nil, fmt.Errorf("the %s is damaged: its checksum is wrong", f.name)
	}
	return columns, json.Unmarshal([]byte(text), header)
}

type modelHeader struct {
	source
	Scales []feature.Scale
	Mode   Mode
	Shape  []int
	Nodes  int
	Atlas  *atlas
	Notes  []string
}

// Write stores the model as an Arrow IPC file, whose rows are the nodes of the
// mesh and then the labelled points that mark the clusters.
func (m *Model) Write(w io.Writer) error {
	nodes := len(m.mesh.Nodes[0])
	columns := append(slices.Clone(m.mesh.Nodes), make([]float64, nodes), make([]float64, nodes))
	if a := m.atlas; a != nil {
		labels, reach := make([]float64, len(a.labels)), make([]float64, len(a.labels))
		for i, label := range a.labels {
			labels[i] = float64(label)
		}
		copy(reach, a.reach)
		for c, values := range append(slices.Clone(a.landmarks), labels, reach) {
			columns[c] = slices.Concat(columns[c], values)
		}
	}
	return modelFormat.write(w, modelHeader{m.source, m.scales, m.mode, m.mesh.Shape, nodes, m.atlas, m.notes}, columns)
}

// ReadModelFile is [ReadModel] of a file.
func ReadModelFile(ctx context.Context, path string, opts ReadOptions) (*Model, error) {
	file, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opts.Name = cmp.Or(opts.Name, path)
	return ReadModel(ctx, file, opts)
}

// ReadModel reads what [Model.Write] wrote, and checks all of it. A bad file gives an [*Error].
func ReadModel(ctx context.Context, r io.Reader, opts ReadOptions) (*Model, error) {
	var h modelHeader
	var m *Model
	columns, err := modelFormat.read(r, opts, &h)
	if err == nil {
		m, err = h.model(ctx, columns)
	}
	if err != nil {
		return nil, diag.At(diag.Place{File: opts.Name}, err)
	}
	return m, nil
}

func (h *modelHeader) model(ctx context.Context, columns points.Set) (*Model, error) {
	if err := h.check(); err != nil {
		return nil, err
	}
	dim := len(h.Features)
	if len(h.Scales) != dim || len(columns) != dim+2 || h.Nodes < 0 || h.Nodes > columns.Len() {
		return nil, errors.New("the features, scales, nodes and columns do not match")
	}
	if slices.ContainsFunc(h.Scales, func(s feature.Scale) bool { return s.Floor < 0 || s.High < s.Low }) {
		return nil, errors.New("a scale runs backwards")
	}
	nodes, rest := make(points.Set, dim+2), make(points.Set, dim+2)
	for c, values := range columns {
		if slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > farthest }) {
			return nil, fmt.Errorf("column %d holds a value beyond %g", c+1, farthest)
		}
		nodes[c], rest[c] = values[:h.Nodes], values[h.Nodes:]
	}
	m := &Model{source: h.source, scales: h.Scales, mode: h.Mode, atlas: h.Atlas, notes: h.Notes}
	for i, note := range m.notes {
		m.notes[i] = plain.Line(note)
	}
	if err := m.setMesh(&gsom.Mesh{Shape: h.Shape, Nodes: nodes[:dim]}); err != nil {
		return nil, err
	}
	if m.atlas == nil {
		return m, nil
	}
	if m.atlas.Warped && m.warp == nil {
		return nil, errors.New("the clusters lie in a warped space, but there is no map")
	}
	if err := m.atlas.restore(rest[:dim], rest[dim], rest[dim+1]); err != nil {
		return nil, err
	}
	return m, m.atlas.index(ctx)
}

// restore checks an atlas that has only its exported fields, and adds the others.
func (a *atlas) restore(landmarks points.Set, labels, reach []float64) error {
	switch {
	case a.Eps < 0 || slices.ContainsFunc(reach, func(r float64) bool { return r < 0 }):
		return errors.New("a distance is negative")
	case len(a.Axes) == 0 || len(a.Axes) > len(landmarks) || slices.Min(a.Axes) < 0 || slices.Max(a.Axes) >= len(landmarks):
		return errors.New("the clusters' axes are not among the features")
	case len(a.IDs) != a.Clusters || a.Clusters > len(labels):
		return errors.New("the number of clusters is wrong")
	}
	for want, id := range slices.Sorted(slices.Values(a.IDs)) {
		if int(id) != want {
			return errors.New("the clusters' ids are not consecutive")
		}
	}
	a.landmarks, a.reach, a.labels = landmarks, reach, make([]int32, len(labels))
	for i, label := range labels {
		if label < float64(Noise) || label >= float64(a.Clusters) || label != math.Trunc(label) {
			return fmt.Errorf("%g is not one of the %d clusters", label, a.Clusters)
		}
		a.labels[i] = int32(label)
	}
	return nil
}

type sampleHeader struct {
	source
	Size    int
	Seed    uint64
	Rows    int64
	Extents []feature.Extent
	Census  census
}

// Write stores the sample as an Arrow IPC file, whose columns are the features,
// the weight and the count of each distinct row. Equal samples give equal bytes.
func (s *Sample) Write(w io.Writer) error {
	header, columns := s.stored()
	return sampleFormat.write(w, header, columns)
}

func (s *Sample) stored() (sampleHeader, points.Set) {
	s.prune()
	columns := points.New(len(s.entries), len(s.Features)+2)
	var row []float64
	for i, e := range s.entries {
		row = append(append(row[:0], e.values...), e.weight, float64(e.count))
		columns.Put(i, row)
	}
	return sampleHeader{s.source, s.opts.SampleSize, s.opts.Seed, s.total, s.extents, s.census.sorted()}, columns
}

// ReadSample reads what [Sample.Write] wrote. The file holds the features, weight,
// size and seed; to fit with further options, merge it into a [NewSample]. A bad
// file gives an [*Error].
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
		return nil, diag.At(diag.Place{File: opts.Name}, err)
	}
	return s, nil
}

func (h *sampleHeader) sample(columns points.Set) (*Sample, error) {
	opts := Options{SampleSize: h.Size, Seed: h.Seed}
	if err := errors.Join(h.check(), opts.Check(), h.Census.check(len(h.Features))); err != nil {
		return nil, err
	}
	dim := len(h.Features)
	if len(h.Extents) != dim || len(columns) != dim+2 || h.Rows < 0 || h.Rows > 1<<53 || (h.Rows == 0) != (columns.Len() == 0) {
		return nil, errors.New("the features, ranges, rows and columns do not match")
	}
	s := newSample(h.source, opts)
	s.widen(h.Rows, h.Extents)
	s.census.merge(h.Census)
	row := make([]float64, dim+2)
	for i := range columns.Len() {
		columns.At(i, row)
		values, weight, count := row[:dim], row[dim], row[dim+1]
		if weight < 0 || weight > maxWeight || count < 1 || count > float64(h.Rows) {
			return nil, fmt.Errorf("row %d has the weight %g and the count %g", i+1, weight, count)
		}
		for a, v := range values {
			s.extents[a].Add(v)
		}
		s.offer(entry{s.hash(values, weight), values, weight, int64(count)})
	}
	return s, nil
}
