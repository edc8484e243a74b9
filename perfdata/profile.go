package perfdata

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// ProfileOptions shape the tree of [Recording.Profile].
type ProfileOptions struct {
	// ByThread puts each stack under a root with its thread's last name.
	ByThread bool
	// Ordered keeps time order: a stack shares nodes only with the one before it
	// in its thread, so a name may repeat among siblings. The tree can have as
	// many nodes as the samples have frames.
	Ordered bool
	// ByLine gives each source line of a function a node of its own, so a name may
	// repeat among siblings. An ordered tree ignores it.
	ByLine bool
	// SkipInlined leaves the cost of an inlined call with the function that holds it.
	SkipInlined bool
	// AllEvents adds a metric for each other event that has samples, and for each
	// kind of time that the recording has.
	AllEvents bool
	// Limits.DocumentBytes bounds the memory for the values of all metrics after the first eight.
	Limits Limits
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
	const freeMetrics, valueBytes = 8, 16 // A value is held twice, in the builder and in the profile.
	maxNodes := int64(math.MaxInt32)
	if more := int64(len(measures) - freeMetrics); more > 0 {
		maxNodes = min(maxNodes, opts.Limits.OrDefault().DocumentBytes/valueBytes/more)
	}
	b, counted := newTreeBuilder(r.threads(v), opts, int(maxNodes)), r.filter(v, measures...)
	for _, m := range measures {
		b.Counter(calltree.Metric{Name: m.name, Unit: m.unit, Integer: true})
	}
	for _, t := range r.threads(v) {
		b.addThread(t, counted)
		if b.Len() > b.maxNodes {
			return nil, diag.At(perfwarp.Place{File: t.Source}, diag.Limit(fmt.Sprintf("nodes in a profile of %d events", len(measures)), maxNodes, "Limits.DocumentBytes"))
		}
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
		if all && e.sampled() {
			names = append(names, e.Name)
		}
	}
	if all || first.name == WallTime {
		names = append(names, WallTime, OnCPUTime, BlockedTime, PreemptedTime)
	}
	measures, taken := []measure{first}, map[string]bool{first.name: true}
	for _, name := range names {
		if taken[name] {
			continue
		}
		if m, err := r.measure(name); err == nil { // It fails for a kind of time that was not recorded.
			measures, taken[name] = append(measures, m), true
		}
	}
	return measures, nil
}
