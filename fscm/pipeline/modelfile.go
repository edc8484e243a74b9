package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/points"
)

type modelHeader struct {
	source
	Scales  []feature.Scale
	Mode    Mode
	Shape   []int
	Nodes   int
	Labeler *labeler `json:"Atlas"` // Stored models use this key.
	Notes   []string
}

// Write stores the model as an Arrow IPC file, whose rows are the nodes of the
// mesh and then the labelled points that mark the clusters.
func (m *Model) Write(w io.Writer) error {
	version, nodes := 1, len(m.mesh.Nodes[0])
	if m.labeler != nil && !m.labeler.fitsVersion1() || m.Groups != nil {
		version = 2
	}
	columns := append(slices.Clone(m.mesh.Nodes), make([]float64, nodes), make([]float64, nodes))
	if l := m.labeler; l != nil {
		labels, reach := make([]float64, len(l.labels)), make([]float64, len(l.labels))
		for i, label := range l.labels {
			labels[i] = float64(label)
		}
		copy(reach, l.reach)
		for c, values := range append(slices.Clone(l.landmarks), labels, reach) {
			columns[c] = slices.Concat(columns[c], values)
		}
	}
	return modelFormat.write(w, version, modelHeader{m.source, m.scales, m.mode, m.mesh.Shape, nodes, m.labeler, m.notes}, columns)
}

// fitsVersion1 reports whether the labeler has no islands, and an id of its own for each label.
func (l *labeler) fitsVersion1() bool {
	return l.Islands == nil && slices.Equal(slices.Sorted(slices.Values(l.IDs)), unchanged(l.Clusters))
}

// ReadModelFile calls [ReadModel] on the file at path.
func ReadModelFile(ctx context.Context, path string, opts ReadOptions) (*Model, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, ReadModel)
}

// ReadModel reads what [Model.Write] wrote, and checks all of it. A bad file gives an [*perfwarp.Error].
func ReadModel(ctx context.Context, r io.Reader, opts ReadOptions) (*Model, error) {
	var h modelHeader
	var m *Model
	columns, err := modelFormat.read(r, opts, &h)
	if err == nil {
		m, err = h.model(ctx, columns)
	}
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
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
	m := &Model{source: h.source, scales: h.Scales, mode: h.Mode, labeler: h.Labeler, notes: h.Notes}
	for i, note := range m.notes {
		m.notes[i] = plain.Line(note)
	}
	if err := m.setMesh(&gsom.Mesh{Shape: h.Shape, Nodes: nodes[:dim]}); err != nil {
		return nil, err
	}
	if m.labeler == nil {
		return m, nil
	}
	if m.labeler.Warped && m.warp == nil {
		return nil, errors.New("the clusters lie in a warped space, but there is no map")
	}
	if err := m.labeler.restore(rest[:dim], rest[dim], rest[dim+1]); err != nil {
		return nil, err
	}
	return m, m.labeler.index(ctx)
}

// restore checks a labeler whose exported fields were read from a model's header, and
// fills in its other fields.
func (l *labeler) restore(landmarks points.Set, labels, reach []float64) error {
	switch {
	case l.Eps < 0 || slices.ContainsFunc(reach, func(r float64) bool { return r < 0 }):
		return errors.New("a distance is negative")
	case len(l.Axes) == 0 || len(l.Axes) > len(landmarks) || slices.Min(l.Axes) < 0 || slices.Max(l.Axes) >= len(landmarks):
		return errors.New("the clusters' axes are not among the features")
	case len(l.IDs) > len(labels) || l.Clusters < 0 || l.Clusters > mostClusters:
		return errors.New("the number of clusters is wrong")
	case slices.ContainsFunc(l.IDs, func(id int32) bool { return !validID(id, l.Clusters) }):
		return errors.New("an id is not that of a cluster")
	}
	if err := l.checkIslands(len(labels)); err != nil {
		return err
	}
	l.landmarks, l.reach, l.labels = landmarks, reach, make([]int32, len(labels))
	for i, label := range labels {
		if label < float64(Noise) || label >= float64(len(l.IDs)) || label != math.Trunc(label) {
			return fmt.Errorf("%g is not one of the %d clusters", label, len(l.IDs))
		}
		l.labels[i] = int32(label)
	}
	return nil
}

func (l *labeler) checkIslands(landmarks int) error {
	if l.Islands == nil {
		return nil
	}
	for _, land := range l.Islands {
		if land.Size < 1 || land.Size > landmarks || len(land.Sides) != len(l.Axes) || slices.Min(land.Sides) <= 0 {
			return errors.New("an island is malformed")
		}
		landmarks -= land.Size
	}
	if landmarks != 0 || len(l.Slack) != len(l.Axes) || slices.Min(l.Slack) < 0 {
		return errors.New("the islands do not match the labelled points")
	}
	return nil
}
