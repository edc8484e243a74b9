package load

import (
	"context"
	"fmt"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// Trace returns the events of a trace of any format, for [paraver.BurstsOf], for package
// paraver/insight, or for a visitor of one's own. Progress may be nil. It is an error if the
// path holds anything else. A pipe is read as a Paraver trace, once.
func Trace(ctx context.Context, path string, opts Options, progress func(done, total int64)) (trace.Source, error) {
	all := TableOptions{Options: opts, Progress: progress}
	if isPipe(path) {
		return paraver.FileSource(path, (&source{path: path, TableOptions: all}).paraverOptions()), nil
	}
	return with(ctx, path, all, func(s *source) (trace.Source, error) {
		if s.format.events == nil {
			return nil, s.refuse("a trace")
		}
		return s.format.events(s), nil
	})
}

func traceProfile(s *source) (*calltree.Profile, error) {
	events := s.format.events(s)
	if s.From != 0 || s.To != 0 {
		events = trace.Window{Source: events, From: s.From, To: s.To}
	}
	return insight.ProfileOf(s.ctx, events)
}

// traceBursts streams those of a Paraver trace, and holds those of any other.
func traceBursts(s *source) (*Table, error) {
	opts := paraver.BurstOptions{Options: s.paraverOptions()}
	if s.format.name == Paraver {
		r, err := paraver.OpenBursts(s.ctx, s.path, opts)
		if err != nil {
			return nil, err
		}
		return s.stream(r.Batches(0), r.Warnings, r), nil
	}
	bursts, err := paraver.BurstsOf(s.ctx, s.format.events(s), opts)
	if err != nil {
		return nil, err
	}
	return s.whole(bursts.Record, bursts.Warnings)
}

func traceTimeline(s *source) (*Table, error) {
	var h trace.Header
	slices := func(emit func(trace.Slice) bool) error {
		ctx, stop := context.WithCancel(s.ctx)
		defer stop()
		t := trace.NewTimeline(&h, func(slice trace.Slice) {
			if !emit(slice) {
				stop()
			}
		})
		err := trace.Read(ctx, s.format.events(s), trace.Selection{Kinds: trace.TimelineKinds}, &h, func(e *trace.Event) {
			if e.Kind != trace.Message || s.inWindow(e.Time) && s.inWindow(e.End) { // An arrow needs both its ends.
				t.Visit(e)
			}
		})
		if err != nil || t.Clustered || s.Cluster == nil {
			return err
		}
		return s.addClusters(ctx, t)
	}
	return s.stream(s.timeline(slices), func() []perfwarp.Warning { return h.Warnings }, nil), nil
}

func (s *source) inWindow(time int64) bool {
	return time >= int64(s.From) && (time < int64(s.To) || s.To == 0)
}

// addClusters reads the bursts twice, so that it never holds more than a batch of them.
func (s *source) addClusters(ctx context.Context, t *trace.Timeline) error {
	const batchRows = 1 << 16
	batches := paraver.BurstBatches(ctx, s.format.events(s), batchRows)
	label, err := s.Cluster(ctx, batches)
	if err != nil || label == nil {
		return err
	}
	for bursts, err := range batches {
		if err != nil {
			return err
		}
		labels, err := label(bursts.Record)
		if err != nil || labels == nil {
			return err
		}
		if len(labels) != bursts.Len() {
			return fmt.Errorf("load: there are %d labels for %d bursts", len(labels), bursts.Len())
		}
		unit := int64(bursts.Header.Unit)
		for row, label := range labels {
			b := bursts.At(row)
			t.AddCluster(b.Thread, paraver.IDOf(label).String(), b.Begin*unit, b.End*unit)
		}
	}
	return nil
}
