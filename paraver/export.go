package paraver

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// exportHeader returns the header of a trace of another format, whose threads keep their order.
func exportHeader(h *trace.Header) *Header {
	out := &Header{Date: "01/01/1970 at 00:00", Unit: time.Nanosecond}
	for _, ranks := range h.Ranks {
		out.Applications = append(out.Applications, Application{make([]Task, ranks)})
	}
	for _, t := range h.Threads {
		task := &out.Applications[t.Program].Tasks[t.Rank]
		task.Threads, task.Node, out.Nodes = task.Threads+1, max(t.Node, 1), max(out.Nodes, t.Node, 1)
		out.Threads = append(out.Threads, Thread{int32(t.Program + 1), int32(t.Rank + 1), int32(task.Threads)})
	}
	return out
}

func (h *Header) line() string {
	applications := each(h.Applications, func(a Application) string {
		tasks := each(a.Tasks, func(t Task) string { return fmt.Sprint(t.Threads, ":", t.Node) })
		return fmt.Sprintf("%d(%s)", len(tasks), strings.Join(tasks, ","))
	})
	cpus := make([]int, max(h.Nodes, 1))
	for _, t := range h.Threads {
		cpus[h.Applications[t.Application-1].Tasks[t.Task-1].Node-1]++
	}
	return fmt.Sprintf("#Paraver (%s):%d_ns:%d(%s):%d:%s,0\n",
		h.Date, h.End, len(cpus), strings.Join(each(cpus, strconv.Itoa), ","), len(applications), strings.Join(applications, ","))
}

// keyOf returns the least key whose value passes a test.
func keyOf[K cmp.Ordered, V any](m map[K]V, test func(V) bool) (key K, found bool) {
	for k, v := range m {
		if test(v) && (!found || k < key) {
			key, found = k, true
		}
	}
	return key, found
}

// counterType gives a counter PAPI's number, or else that of a native one.
func counterType(h *trace.Header, counter int) uint32 {
	if preset, ok := keyOf(presets, func(name string) bool { return name == h.Counters[counter] }); ok {
		return papiBase + preset
	}
	return papiBase + 1000 + uint32(counter)
}

var exportedTypes = map[trace.Role]uint32{
	trace.Function: functionEvent, trace.Part: outlinedEvent, trace.Task: taskEvent, trace.Kernel: kernelEvent,
	trace.Fork: parallelEvent, trace.TeamBarrier: barrierEvent,
}

// eventOf returns the event that enters a region. It has Extrae's numbers where Paraver's usual views go by them.
func eventOf(r *trace.Region) Event {
	const firstFree = 1000
	e := Event{Type: pthreadEvent, Value: firstFree + uint64(r.ID)}
	if r.Model == trace.MPI {
		e.Type = otherMPIEvent
		if value, ok := keyOf(mpiNames, func(name string) bool { return "MPI_"+name == r.Name }); ok {
			e.Value = value
		}
	}
	switch {
	case r.Model == trace.MPI && r.Role.IsCollective():
		e.Type = collectiveEvent
	case r.Model == trace.MPI && r.Role != trace.Local:
		e.Type = pointToPointEvent
	case r.Awaits&trace.KernelEnd != 0, r.Signals&trace.Launch != 0:
		e.Type = cudaEvent
	case r.Model != trace.MPI:
		e.Type = cmp.Or(exportedTypes[r.Role], e.Type)
	}
	return e
}

// exportPCF names the numbers that export writes.
func exportPCF(h *trace.Header) *PCF {
	var text strings.Builder
	fmt.Fprintln(&text, "STATES")
	for _, state := range slices.Sorted(maps.Keys(states)) {
		fmt.Fprintln(&text, state, states[state].Name)
	}
	for i, name := range h.Counters {
		fmt.Fprintf(&text, "\nEVENT_TYPE\n7 %d %s\n", counterType(h, i), strings.Join(strings.Fields(name), "_"))
	}
	values, titles := map[uint32][]string{}, map[uint32]string{callerEvent: "Caller", callerLineEvent: "Caller line"}
	for _, r := range h.Regions {
		e := eventOf(r)
		if !r.Role.IsState() {
			values[e.Type] = append(values[e.Type], fmt.Sprintln(e.Value, plain.Line(r.Name)))
			titles[e.Type] = cmp.Or(titles[e.Type], strings.TrimSpace(fmt.Sprint(r.Model, " region")))
		}
		if r.Role.IsCode() {
			values[callerEvent] = append(values[callerEvent], fmt.Sprintln(r.ID+1, plain.Line(r.Name)))
		}
		if i := strings.LastIndexByte(r.Line, ':'); i >= 0 {
			values[callerLineEvent] = append(values[callerLineEvent], fmt.Sprintln(r.ID+1, plain.Line(r.Line[i+1:]+" ("+r.Line[:i]+")")))
		}
	}
	for _, typ := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, "\nEVENT_TYPE\n0 %d %s\nVALUES\n0 End\n%s", typ, titles[typ], strings.Join(values[typ], ""))
	}
	pcf, err := ReadPCF(context.Background(), strings.NewReader(text.String()), Options{})
	if err != nil { // Only names beyond all limits can cause that.
		return new(PCF)
	}
	return pcf
}

// An exporter writes events as Paraver records. It holds them all, as a trace is in the order of time.
type exporter struct {
	header *Header
	source trace.Header
	ids    []ClusterID // of the bursts to come
	events []Event     // by region
	text   []byte
	lines  []exportedLine
}

type exportedLine struct{ time, begin, end int64 }

// export writes a trace of another format, with the ids of its bursts.
func (c *Clusters) export(ctx context.Context, w io.Writer) error {
	x := &exporter{header: c.origin.header, ids: c.bySerial}
	if err := c.origin.foreign.Read(ctx, trace.Selection{Kinds: ^trace.Phase}, &x.source, x.visit); err != nil {
		return err
	}
	slices.SortStableFunc(x.lines, func(a, b exportedLine) int { return cmp.Compare(a.time, b.time) })
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(x.header.line()) // Flush repeats the error.
	for _, l := range x.lines {
		_, _ = out.Write(x.text[l.begin:l.end])
	}
	return out.Flush()
}

func (x *exporter) visit(e *trace.Event) {
	for _, r := range x.source.Regions[len(x.events):] {
		x.events = append(x.events, eventOf(r))
	}
	switch e.Kind {
	case trace.State:
		state, ok := keyOf(states, func(s trace.Region) bool { return s.Role == e.Region.Role && s.Nonblocking == e.Region.Nonblocking })
		if !ok {
			state = otherState
		}
		x.add('1', e.Thread, e.Time, e.End, int64(state))
	case trace.Enter:
		x.add('2', e.Thread, e.Time, int64(x.events[e.Region.ID].Type), int64(x.events[e.Region.ID].Value))
	case trace.Leave:
		x.add('2', e.Thread, e.End, int64(x.events[e.Region.ID].Type), 0)
	case trace.Operation:
		if e.Operation.Root {
			x.add('2', e.Thread, e.Time, rootEvent, 1)
		}
		x.add('2', e.Thread, e.Time, communicatorEvent, e.Operation.Object)
	case trace.Message:
		m, to := e.Message, x.header.Threads[e.Message.Receiver]
		x.add('3', e.Thread, e.Time, e.Time, 0, int64(to.Application), int64(to.Task), int64(to.Thread), m.Posted, e.End, m.Bytes, m.Tag)
	case trace.Burst:
		x.addBurst(e)
	}
}

func (x *exporter) addBurst(e *trace.Event) {
	var pairs []int64
	for i, sum := range e.Burst.Counters {
		if sum >= 0 {
			pairs = append(pairs, int64(counterType(&x.source, i)), sum)
		}
	}
	if caller := e.Burst.Caller; caller != nil {
		pairs = append(pairs, callerEvent, int64(caller.ID+1), callerLineEvent, int64(caller.ID+1))
	}
	if len(x.ids) > 0 && x.ids[0] != End {
		x.add('2', e.Thread, e.Time, ClusterEvent, int64(x.ids[0]))
		pairs = append(pairs, ClusterEvent, int64(End))
	}
	x.ids = x.ids[min(1, len(x.ids)):]
	if pairs != nil {
		x.add('2', e.Thread, e.End, pairs...)
	}
}

func (x *exporter) add(kind byte, thread int, time int64, numbers ...int64) {
	t, begin := x.header.Threads[thread], len(x.text)
	x.text = fmt.Appendf(x.text, "%c:0:%d:%d:%d:%d", kind, t.Application, t.Task, t.Thread, time)
	for _, n := range numbers {
		x.text = strconv.AppendInt(append(x.text, ':'), n, 10)
	}
	x.text = append(x.text, '\n')
	x.lines = append(x.lines, exportedLine{time, int64(begin), int64(len(x.text))})
}
