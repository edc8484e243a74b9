package perfdata

import (
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/parallel"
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
	shares := [][]*Thread{r.threads(v)}
	if !opts.Ordered && !opts.ByLine && len(measures) <= freeMetrics { // Only such trees can be joined by their names.
		shares = shareCosts(shares[0], runtime.GOMAXPROCS(0))
	}
	builders, counted := make([]*treeBuilder, len(shares)), r.filter(v, measures...)
	err = parallel.Each(context.Background(), len(shares), func(i int) error {
		b := newTreeBuilder(shares[i], opts, int(maxNodes))
		for _, m := range measures {
			b.Counter(calltree.Metric{Name: m.name, Unit: m.unit, Integer: true})
		}
		for _, t := range shares[i] {
			b.addThread(t, counted)
			if b.Len() > b.maxNodes {
				return diag.At(perfwarp.Place{File: t.Source}, diag.Limit(fmt.Sprintf("nodes in a profile of %d events", len(measures)), maxNodes, "Limits.DocumentBytes"))
			}
		}
		builders[i] = b
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, later := range builders[1:] {
		builders[0].addProfile(later.Profile())
	}
	p := builders[0].Profile()
	p.Metadata, p.Warnings = maps.Clone(r.Metadata), slices.Clone(r.Warnings)
	return p, nil
}

// shareCosts cuts the costs of some threads, in their order, into about equal shares for some
// cores. A thread may come as several copies, each of which has a part of its costs.
func shareCosts(threads []*Thread, cores int) [][]*Thread {
	const fewest, mostShares = 1 << 16, 4 // Each further tree costs memory, and the time to join it.
	total := 0
	for _, t := range threads {
		total += len(t.Costs)
	}
	n := min(total/fewest, cores, mostShares)
	if n < 2 {
		return [][]*Thread{threads}
	}
	shares, seen := make([][]*Thread, n), 0
	for _, t := range threads {
		for costs := range slices.Chunk(t.Costs, fewest/4) {
			part, i := t, seen/(total/n+1)
			if len(costs) < len(t.Costs) {
				part = new(*t)
				part.Costs = costs
			}
			shares[i], seen = append(shares[i], part), seen+len(costs)
		}
	}
	return shares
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
