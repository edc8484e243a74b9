package chrome

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Profile returns the call tree of the host's threads, under a root named "program". Each kernel and copy
// is a leaf under the call that launched it. The metrics are exclusive sums, and are also kept by rank:
//
//	device_time  the seconds of the device's work; it comes first, and only if there is any
//	time         the seconds of the host's threads
//	calls        the number of spans
//
// All steps of the profiler are one region, "ProfilerStep*", as in PyTorch's own tables.
// The metadata has "tasks", "runtime" in seconds and, where the trace names it, "device".
func (t *Trace) Profile(ctx context.Context) (*calltree.Profile, error) {
	files, warnings, err := t.Files()
	if err != nil {
		return nil, err
	}
	p := newProfiler(t.opts.Limits)
	infos, metadata := make([]Info, len(files)), map[string]string{}
	var runtime int64
	for i, f := range files {
		rec, err := record(ctx, f, len(files) > 1)
		if err != nil {
			return nil, err
		}
		if err := p.add(rec); err != nil {
			return nil, input.PathError(f.Name, err)
		}
		infos[i], runtime, warnings = rec.info, max(runtime, rec.end-rec.begin), append(warnings, rec.warnings.List()...)
		if rec.devices && rec.info.Device != "" {
			metadata["device"] = rec.info.Device
		}
	}
	ranks, notes, err := Ranks(files, infos)
	if err != nil {
		return nil, err
	}
	profile := p.builder.Profile()
	if p.processes == len(files) {
		renumber(profile, ranks)
	}
	if len(profile.Metrics[p.device].ByRank) == 0 {
		profile.Metrics = profile.Metrics[1:]
	}
	metadata["tasks"], metadata["runtime"] = strconv.Itoa(p.processes), strconv.FormatFloat(seconds(runtime), 'g', -1, 64)
	profile.Metadata, profile.Warnings = metadata, slices.Concat(warnings, notes)
	return profile, nil
}

// renumber gives the values of each file the rank of that file.
func renumber(p *calltree.Profile, ranks []int) {
	for _, m := range p.Metrics {
		for i, v := range m.ByRank {
			m.ByRank[i].Rank = ranks[v.Rank]
		}
		slices.SortFunc(m.ByRank, func(a, b calltree.RankValue) int {
			return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Rank, b.Rank))
		})
	}
}

func seconds(ns int64) float64 { return float64(ns) / 1e9 }

// A profiler adds recordings to one tree. It numbers their processes as they come.
type profiler struct {
	builder             calltree.Builder
	root                calltree.Ref
	device, time, calls int
	processes           int
	budget              input.Budget
	err                 error

	frames   map[*Activity]calltree.FrameID
	launches map[int64]launch // These are by correlation.
}

type launch struct {
	node  calltree.Ref
	begin int64
}

func newProfiler(limits perfwarp.Limits) *profiler {
	p := &profiler{budget: input.NewBudget(limits)}
	p.device = p.builder.Counter(calltree.Metric{Name: "device_time", Unit: "sec"})
	p.time = p.builder.Counter(calltree.Metric{Name: "time", Unit: "sec"})
	p.calls = p.builder.Counter(calltree.Metric{Name: "calls", Integer: true})
	p.root = p.builder.Path("program")
	return p
}

func (p *profiler) add(rec *recording) error {
	p.frames, p.launches = map[*Activity]calltree.FrameID{}, map[int64]launch{}
	for _, l := range rec.lanes {
		if l.Device {
			p.addStream(l.spans, p.processes+l.process)
		} else {
			p.addThread(rec, l.spans, p.processes+l.process)
		}
	}
	p.processes += rec.processes
	return p.err
}

func (p *profiler) addThread(rec *recording, spans []interval, rank int) {
	nodes, open := []calltree.Ref{p.root}, []*Activity(nil) // The node of open[i] is nodes[i+1].
	var now int64
	advance := func(time int64) {
		if len(open) > 0 && time > now {
			p.builder.AddRank(nodes[len(open)], p.time, rank, seconds(time-now))
		}
		now = time
	}
	enter := func(s *interval) {
		advance(s.begin)
		node := p.child(nodes[len(open)], s.Activity)
		nodes, open = append(nodes, node), append(open, s.Activity)
		p.builder.AddRank(node, p.calls, rank, 1)
		if other, taken := p.launches[s.correlation]; s.Class == Call && s.correlation != 0 && (!taken || other.begin <= s.begin) {
			p.launches[s.correlation] = launch{node, s.begin}
		}
	}
	rec.walk(spans, enter, func(depth int, time int64) {
		advance(time)
		nodes, open = nodes[:depth+1], slices.Delete(open, depth, depth+1)
		for _, outlasting := range open[depth:] {
			nodes = append(nodes, p.child(nodes[len(nodes)-1], outlasting))
		}
	})
}

func (p *profiler) addStream(spans []interval, rank int) {
	for _, s := range spans {
		from, known := p.launches[s.correlation]
		if !known {
			from.node = p.builder.Path("program", "(no launch recorded)")
		}
		node := p.child(from.node, s.Activity)
		p.builder.AddRank(node, p.device, rank, seconds(s.end-s.begin))
		p.builder.AddRank(node, p.calls, rank, 1)
	}
}

// child returns a node's child for an activity. Once the tree is too large, it adds no more.
func (p *profiler) child(parent calltree.Ref, a *Activity) calltree.Ref {
	const nodeBytes = 128
	if p.err != nil {
		return parent
	}
	frame, known := p.frames[a]
	if !known {
		frame = p.builder.Name(regionName(a))
		p.frames[a] = frame
	}
	before := p.builder.Len()
	node := p.builder.Child(parent, frame)
	p.err = p.budget.Spend((p.builder.Len()-before)*nodeBytes, "call paths")
	return node
}

// regionName leaves out the number of a step, so that steps add up, and recordings of different steps can be compared.
func regionName(a *Activity) string {
	if a.Class == Step {
		return "ProfilerStep*"
	}
	return a.Name
}
