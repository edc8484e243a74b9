package perfdata

import (
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// ProfileOptions shape the tree of [Recording.Profile].
type ProfileOptions struct {
	// ByThread puts each stack under a root with its thread's last name.
	ByThread bool
	// Ordered keeps time order: a stack shares nodes only with the one before it
	// in its thread, so a name may repeat among siblings. The tree can have as
	// many nodes as the samples have frames.
	Ordered bool
	// AllEvents adds a metric for each other event that has samples, and for each
	// kind of time that the recording has.
	AllEvents bool
}

// noStackName is the node of the costs that have no stack.
const noStackName = "[no stack]"

// Profile returns a part of the recording as a call tree of function names,
// with siblings in the order of their names. All metrics are exclusive.
//
// The first metric is the view's event, under its name. [WallTime] is followed
// by its parts: [OnCPUTime], and [BlockedTime] and [PreemptedTime] if they were
// recorded. Waits that have no stack are under a node named "[no stack]".
func (r *Recording) Profile(v View, opts ProfileOptions) (*calltree.Profile, error) {
	measures, err := r.profileMeasures(v.Event, opts.AllEvents)
	if err != nil {
		return nil, err
	}
	b := newTreeBuilder(r.threads(v), opts.Ordered)
	for _, m := range measures {
		b.Counter(calltree.Metric{Name: m.name, Unit: m.unit, Integer: true})
	}
	for _, t := range r.threads(v) {
		b.addThread(t, v, measures, opts.ByThread)
	}
	p := b.Profile()
	p.Metadata, p.Warnings = maps.Clone(r.Metadata), slices.Clone(r.Warnings)
	return p, nil
}

func (r *Recording) profileMeasures(event string, all bool) ([]measure, error) {
	first, err := r.measure(event)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range r.Events {
		if all && (e.Samples > 0 || e.Weight > 0) {
			names = append(names, e.Name)
		}
	}
	if all || first.name == WallTime {
		names = append(names, WallTime, OnCPUTime, BlockedTime, PreemptedTime)
	}
	measures := []measure{first}
	for _, name := range names {
		m, err := r.measure(name) // fails for a kind of time that was not recorded
		if err == nil && !slices.ContainsFunc(measures, func(o measure) bool { return o.name == name }) {
			measures = append(measures, m)
		}
	}
	return measures, nil
}
