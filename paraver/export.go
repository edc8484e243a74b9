package paraver

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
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

// counterTypes extends a list to the types of all counters that a header has so far.
func counterTypes(types []uint32, h *trace.Header) []uint32 {
	for len(types) < len(h.Counters) {
		types = append(types, counterType(h, len(types)))
	}
	return types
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
	case r.Role.IsState(): // Its state is written too, and says all but its name.
		e.Type = functionEvent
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
		if r.Role != trace.Computing {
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

// exportRow names the streams as Extrae does, so that a reader knows their devices. Without any, it has no names.
func exportRow(h *trace.Header) *Row {
	var names []string
	devices := make(map[string]int)
	for _, t := range h.Threads {
		name := fmt.Sprint("THREAD ", t)
		if t.Device != "" {
			devices[t.Device] = cmp.Or(devices[t.Device], len(devices)+1)
			name = fmt.Sprintf("GPU-D%d.S%d (%s)", devices[t.Device], t.Index, plain.Line(t.Device))
		}
		names = append(names, name)
	}
	if len(devices) == 0 {
		return new(Row)
	}
	return &Row{Names: map[string][]string{"THREAD": names}, text: fmt.Sprintf("LEVEL THREAD SIZE %d\n%s\n", len(names), strings.Join(names, "\n"))}
}

// An exporter writes the events of a stretch of time as Paraver records. It holds them, as
// a source gives one thread after another and a trace is in the order of time.
type exporter struct {
	header   *Header
	source   trace.Header
	ids      []ClusterID // of the bursts to come
	events   []Event     // by region
	states   []uint32    // likewise
	counters []uint32
	pairs    []int64

	from, until int64 // The second falls whenever there are too many lines.
	most        int
	text        []byte
	lines       []exportedLine
}

type exportedLine struct{ time, begin, end int64 }

// mostExportedLines take about a gigabyte.
const mostExportedLines = 1 << 23

// export writes a trace of another format, with the ids of its bursts. It reads the source once more for
// each stretch of time that has up to so many lines.
func (c *Clusters) export(ctx context.Context, w io.Writer, mostLines int) error {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(c.origin.header.line()) // Flush repeats the error.
	for x := (&exporter{until: math.MinInt64}); x.until != math.MaxInt64; {
		x = &exporter{header: c.origin.header, ids: c.bySerial, from: x.until, until: math.MaxInt64, most: mostLines, text: x.text[:0], lines: x.lines[:0]}
		if err := trace.Read(ctx, c.origin.foreign, trace.Selection{Kinds: ^(trace.Phase | trace.Sample | trace.Amount)}, &x.source, x.visit); err != nil {
			return err
		}
		slices.SortFunc(x.lines, func(a, b exportedLine) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.begin, b.begin)) })
		for _, l := range x.lines {
			_, _ = out.Write(x.text[l.begin:l.end])
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// shorten leaves the last quarter of the lines to a later stretch.
func (x *exporter) shorten() {
	times := each(x.lines, func(l exportedLine) int64 { return l.time })
	slices.Sort(times)
	x.until = max(times[len(times)*3/4], times[0]+1)
	lines := x.lines
	x.lines, x.text = lines[:0], x.text[:0]
	for _, l := range lines {
		if l.time < x.until {
			begin := int64(len(x.text))
			x.text = append(x.text, x.text[l.begin:l.end:l.end]...)
			x.lines = append(x.lines, exportedLine{l.time, begin, int64(len(x.text))})
		}
	}
	x.most = max(x.most, len(x.lines)*4/3) // The lines of one moment cannot be parted.
}

func stateOf(r *trace.Region) uint32 {
	state, ok := keyOf(states, func(s trace.Region) bool { return s.Role == r.Role && s.Nonblocking == r.Nonblocking })
	if !ok {
		return otherState
	}
	return state
}

func (x *exporter) visit(e *trace.Event) {
	for _, r := range x.source.Regions[len(x.events):] {
		x.events, x.states = append(x.events, eventOf(r)), append(x.states, stateOf(r))
	}
	switch e.Kind {
	case trace.State:
		x.add('1', e.Thread, e.Time, e.End, int64(x.states[e.Region.ID]))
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
	case trace.Life:
		if e.End >= x.header.End { // A trace with no record at its end looks cut short.
			x.add('2', e.Thread, e.End, applicationEvent, 0)
		}
	}
}

func (x *exporter) addBurst(e *trace.Event) {
	pairs := x.pairs[:0]
	x.counters = counterTypes(x.counters, &x.source)
	for i, sum := range e.Burst.Counters {
		if sum >= 0 {
			pairs = append(pairs, int64(x.counters[i]), sum)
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
	x.pairs = pairs
	if len(pairs) > 0 {
		x.add('2', e.Thread, e.End, pairs...)
	}
}

func (x *exporter) add(kind byte, thread int, time int64, numbers ...int64) {
	if len(x.lines) > x.most {
		x.shorten()
	}
	if time < x.from || time >= x.until {
		return
	}
	t, begin := x.header.Threads[thread], len(x.text)
	x.text = append(x.text, kind)
	for _, list := range [][]int64{{0, int64(t.Application), int64(t.Task), int64(t.Thread), time}, numbers} {
		for _, n := range list {
			x.text = strconv.AppendInt(append(x.text, ':'), n, 10)
		}
	}
	x.text = append(x.text, '\n')
	x.lines = append(x.lines, exportedLine{time, int64(begin), int64(len(x.text))})
}
