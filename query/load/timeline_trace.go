package load

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/paraver"
)

// A layer is what one track of a thread shows.
type layer string

const (
	stateLayer    layer = "states"
	callLayer     layer = "MPI calls"
	functionLayer layer = "functions"
	clusterLayer  layer = "clusters"
)

// layerOf knows Extrae's event types. Their values other than 0 enter something, and 0 leaves it.
func layerOf(eventType uint32) layer {
	switch {
	case 50000001 <= eventType && eventType <= 50000005:
		return callLayer
	case eventType == 60000019:
		return functionLayer
	case eventType == paraver.ClusterEvent:
		return clusterLayer
	}
	return ""
}

type track struct {
	thread int
	layer  layer
}

// A traceTimeline turns the records of a trace into slices.
type traceTimeline struct {
	r        *paraver.Reader
	path     string
	cluster  func() (*paraver.Bursts, *paraver.Clusters, error) // or nil
	warnings diag.Warnings

	emit   func(slice) bool
	wanted bool
	labels map[track][2]string // process and track
	open   map[track][]slice   // in the trace's unit
	last   int64
}

func (t *traceTimeline) slices(emit func(slice) bool) error {
	t.emit, t.wanted, t.labels, t.open = emit, true, map[track][2]string{}, map[track][]slice{}
	for t.wanted && t.r.Scan() {
		rec := t.r.Record()
		t.last = max(t.last, rec.End)
		if rec.Kind == paraver.State {
			name := t.r.PCF().StateName(rec.State)
			if name == "" {
				name = fmt.Sprint("State ", rec.State)
			}
			t.add(track{rec.Thread, stateLayer}, name, rec.Time, rec.End)
		}
		for _, e := range rec.Events {
			if l := layerOf(e.Type); l != "" {
				t.event(track{rec.Thread, l}, e, rec.Time)
			}
		}
	}
	if err := t.r.Err(); err != nil || !t.wanted {
		return err
	}
	for _, on := range slices.SortedFunc(maps.Keys(t.open), func(a, b track) int { return cmp.Or(a.thread-b.thread, cmp.Compare(a.layer, b.layer)) }) {
		for len(t.open[on]) > 0 { // as in a trace that was cut to a window
			t.leave(on, t.last)
		}
	}
	return t.addClusters()
}

func (t *traceTimeline) event(on track, e paraver.Event, now int64) {
	if on.layer == clusterLayer {
		t.cluster = nil // the trace has its own
	}
	if e.Value == 0 || on.layer != functionLayer { // only functions nest
		t.leave(on, now)
	}
	if e.Value == 0 {
		return
	}
	name := t.r.PCF().ValueName(e.Type, e.Value)
	switch {
	case name != "":
	case on.layer == clusterLayer && e.Value <= math.MaxInt32:
		name = paraver.ClusterID(e.Value).String()
	default:
		name = e.String()
	}
	t.open[on] = append(t.open[on], slice{name: name, begin: now})
}

func (t *traceTimeline) leave(on track, now int64) {
	if open := t.open[on]; len(open) > 0 {
		t.open[on] = open[:len(open)-1]
		t.add(on, open[len(open)-1].name, open[len(open)-1].begin, now)
	}
}

func (t *traceTimeline) addClusters() error {
	if t.cluster == nil {
		return nil
	}
	bursts, clusters, err := t.cluster()
	if bursts != nil {
		defer bursts.Release()
	}
	if err != nil || clusters == nil {
		return err
	}
	for row, id := range clusters.IDs {
		b := bursts.At(row)
		t.add(track{b.Thread, clusterLayer}, id.String(), b.Begin, b.End)
	}
	return nil
}

func (t *traceTimeline) add(on track, name string, begin, end int64) {
	unit := int64(t.r.Header().Unit)
	if end < begin || end > math.MaxInt64/unit {
		t.warnings.Addf(diag.Place{File: t.path}, "%s from %d to %d is no stretch of time, and is left out", name, begin, end)
		return
	}
	label, ok := t.labels[on]
	if !ok {
		thread := t.r.Header().Threads[on.thread]
		label = [2]string{fmt.Sprintf("Task %d.%d", thread.Application, thread.Task), fmt.Sprintf("%s %s", thread, on.layer)}
		t.labels[on] = label
	}
	t.wanted = t.wanted && t.emit(slice{label[0], label[1], name, begin * unit, end * unit})
}
