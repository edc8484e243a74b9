package otf2

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A translator holds what all threads share while their records become events.
type translator struct {
	*archive
	want      trace.Kind
	header    *trace.Header
	visit     func(*trace.Event)
	followers []trace.Follower
	mail      []mailbox // It is nil unless messages or operations are wanted.

	regionsIn [numSettings][]*trace.Region // These are by index, and nil until they are used.
	defined   map[trace.Region]*trace.Region
	counterOf []int // This gives the counter of each metric member, or -1.
	counters  []*calltree.Metric
	sent      *calltree.Metric
	received  *calltree.Metric
	teams     []team // These are the parallel regions of the present process, by time.
}

// A team tells where the main thread of a process opens its parallel regions from some time on.
type team struct {
	since int64
	stack []*trace.Region
}

// These are the regions that stand for events of other kinds.
var (
	forked      = trace.Region{Name: "OpenMP fork and join", Model: trace.OpenMP, Role: trace.Fork}
	copying     = trace.Region{Name: "memory copy", Role: trace.Transfer}
	switchedOff = trace.Region{Name: "Tracing disabled", Role: trace.Untraced}
	flushing    = trace.Region{Name: "Flushing the trace", Role: trace.Paused}
	ended       = trace.Region{Name: "Not created", Role: trace.Absent}
)

func newTranslator(a *archive, want trace.Selection, h *trace.Header, visit func(*trace.Event)) *translator {
	t := &translator{
		archive: a, want: want.Kinds, header: h, visit: visit, followers: trace.Followers(h, visit), defined: map[trace.Region]*trace.Region{},
		sent:     &calltree.Metric{Name: "bytes_sent", Unit: "B", Integer: true},
		received: &calltree.Metric{Name: "bytes_received", Unit: "B", Integer: true},
	}
	for i := range t.regionsIn {
		t.regionsIn[i] = make([]*trace.Region, len(a.regions.list))
	}
	t.findCounters()
	return t
}

// findCounters picks the metrics that are counters: whole numbers that a thread accumulates and reads for itself.
func (t *translator) findCounters() {
	const fromStart, most = 0, math.MaxUint8
	t.counterOf = slices.Repeat([]int{-1}, len(t.members.list))
	for _, class := range t.metrics.list {
		for _, id := range class.members {
			i := t.members.index(id)
			if i < 0 || !class.synchronous || t.members.list[i].mode != fromStart || t.members.list[i].valueType == typeFloat {
				continue
			}
			m := t.members.list[i]
			name := t.strings[m.name]
			if !slices.Contains(t.header.Counters, name) && len(t.counters) < most {
				t.header.Counters = append(t.header.Counters, name)
				t.counters = append(t.counters, &calltree.Metric{Name: name, Unit: t.countUnit(m), Integer: true})
			}
			t.counterOf[i] = slices.Index(t.header.Counters, name)
		}
	}
}

// countUnit returns what one count of a member stands for, such as "1e-06 s".
func (a *archive) countUnit(m metricMember) string {
	unit := a.strings[m.unit]
	if m.exponent != 0 {
		return fmt.Sprint(m.scale(), " ", unit)
	}
	if unit == "#" {
		return ""
	}
	return unit
}

func (m metricMember) scale() float64 {
	if m.binary {
		return math.Pow(2, float64(m.exponent))
	}
	return math.Pow(10, float64(m.exponent))
}

// define adds a region to the header once, since EZTrace defines the same ones for each rank.
func (t *translator) define(r trace.Region) *trace.Region {
	if t.defined[r] == nil {
		t.defined[r] = t.header.Define(r)
	}
	return t.defined[r]
}

func (t *translator) region(index int32, where setting) *trace.Region {
	if r := t.regionsIn[where][index]; r != nil {
		return r
	}
	return t.firstUse(index, where)
}

func (t *translator) firstUse(index int32, where setting) *trace.Region {
	t.regionsIn[where][index] = t.define(t.describe(t.regions.list[index], where))
	return t.regionsIn[where][index]
}

// objectOf returns the number that all members have for a communicator, or 0 if it is not defined.
func (t *translator) objectOf(comm int32, rank int) int64 {
	switch {
	case comm < 0:
		return 0
	case t.groups[t.communicators.list[comm].group].kind == selfGroup && t.communicators.list[comm].second == undefined:
		return int64(1 + len(t.communicators.list) + rank) // Each process is alone in it.
	}
	return int64(1 + comm)
}
