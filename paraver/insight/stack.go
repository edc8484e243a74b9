package insight

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/paraver"
)

// A frame is a function, call or region that a thread is in.
type frame struct {
	event uint32
	name  int32 // in tree.names
	node  calltree.Ref
	call  bool // it is the thread's open call
}

// A tree interns the names of frames, and for a profile sums their time.
type tree struct {
	names  []string
	roles  []role
	frames []calltree.FrameID
	byText map[string]int32
	index  map[paraver.Event]int32

	builder     *calltree.Builder
	time, calls int // metrics
}

// unnamed is the name "".
const unnamed = 0

func newTree() tree {
	t := tree{byText: make(map[string]int32), index: make(map[paraver.Event]int32), builder: new(calltree.Builder)}
	t.time = t.builder.Counter(calltree.Metric{Name: "time", Unit: "sec"})
	t.calls = t.builder.Counter(calltree.Metric{Name: "calls", Integer: true})
	t.intern("")
	return t
}

func (t *tree) intern(name string) int32 {
	id, ok := t.byText[name]
	if !ok {
		id = int32(len(t.names))
		t.byText[name] = id
		t.names, t.roles, t.frames = append(t.names, name), append(t.roles, roleOf(name)), append(t.frames, t.builder.Name(name))
	}
	return id
}

func (t *tree) nameOf(pcf *paraver.PCF, e paraver.Event) int32 {
	id, ok := t.index[e]
	if !ok {
		if id = t.intern(frameName(pcf, e)); id != unnamed { // a measure has values without end
			t.index[e] = id
		}
	}
	return id
}

// openFrames bounds the search for the frame that an event leaves. Frames of
// other types lie above it only where regions overlap without nesting.
const openFrames = 32

// find returns the innermost frame of an event type, or -1.
func (l *log) find(event uint32) int {
	for i := len(l.stack) - 1; i >= max(0, len(l.stack)-openFrames); i-- {
		if l.stack[i].event == event {
			return i
		}
	}
	return -1
}

// move follows an event that enters or leaves. Functions nest, whereas a new
// value of any other type replaces the old one.
func (r *recorder) move(l *log, time int64, e paraver.Event) {
	name := int32(unnamed)
	if e.Value != 0 {
		name = r.tree.nameOf(r.pcf, e)
	}
	i := l.find(e.Type)
	nests := e.Type == functionEvent || e.Type == outlinedEvent || e.Type == taskEvent
	if i >= 0 && name != unnamed && (nests || l.stack[i].name == name) {
		if !nests {
			return
		}
		i = -1
	}
	if i >= 0 {
		r.leave(l, time, i)
	}
	if name != unnamed {
		r.enter(l, time, frame{event: e.Type, name: name})
	}
}

// resume leaves the MPI calls that a thread is still in when it computes again,
// as some tracers drop the event.
func (r *recorder) resume(l *log, time int64) {
	for n := len(l.stack); n > 0 && isMPI(l.stack[n-1].event) && time > l.now; n = len(l.stack) {
		r.leave(l, time, n-1)
	}
}

func (r *recorder) enter(l *log, time int64, f frame) {
	r.advance(l, time)
	if r.keep == callTree {
		f.node = r.tree.builder.Child(r.node(l, len(l.stack)), r.tree.frames[f.name])
		r.tree.builder.AddRank(f.node, r.tree.calls, r.rank(l), 1)
		l.stack = append(l.stack, f)
		return
	}
	if !l.open && (isMPI(f.event) || f.event == barrierEvent) {
		c := call{span: span{l.now, l.now}, name: f.name, role: r.tree.roles[f.name]}
		if f.event == barrierEvent {
			c.role = teamBarrier
		}
		if f.event == collectiveEvent && c.role == local {
			r.untied++
		}
		l.calls, l.open, f.call = append(l.calls, c), true, true
	}
	if f.event == outlinedEvent {
		l.parts = toggle(l.parts, l.now, true)
	}
	l.stack = append(l.stack, f)
	l.noteRegion(f)
}

func (r *recorder) leave(l *log, time int64, i int) {
	r.advance(l, time)
	f := l.stack[i]
	l.stack = slices.Delete(l.stack, i, i+1)
	if r.keep == callTree {
		for ; i < len(l.stack); i++ {
			l.stack[i].node = r.tree.builder.Child(r.node(l, i), r.tree.frames[l.stack[i].name])
		}
		return
	}
	if f.call {
		l.calls[len(l.calls)-1].end, l.open = l.now, false
	}
	if f.event == outlinedEvent && l.find(outlinedEvent) < 0 {
		l.parts = toggle(l.parts, l.now, false)
	}
	l.noteRegion(f)
}

// noteRegion records the innermost of the user's frames, after f came or went.
func (l *log) noteRegion(f frame) {
	isCall := func(f frame) bool { return isMPI(f.event) || f.event == barrierEvent }
	if isCall(f) {
		return
	}
	name := int32(unnamed)
	for _, f := range slices.Backward(l.stack) {
		if !isCall(f) {
			name = f.name
			break
		}
	}
	l.regions = append(l.regions, change{l.now, name})
}

// advance moves a thread's clock, never backwards, and charges the time to its
// innermost frame.
func (r *recorder) advance(l *log, time int64) {
	from := max(l.now, min(l.life.begin, time))
	l.now = max(from, time)
	if r.keep == callTree {
		r.tree.builder.AddRank(r.node(l, len(l.stack)), r.tree.time, r.rank(l), seconds(l.now-from))
	}
}

func (r *recorder) unwind(l *log) {
	r.advance(l, l.life.end)
	for len(l.stack) > 0 {
		r.leave(l, l.life.end, len(l.stack)-1)
	}
}

// node returns the node of a thread's outermost frames.
func (r *recorder) node(l *log, frames int) calltree.Ref {
	switch {
	case frames > 0:
		return l.stack[frames-1].node
	case l.root != calltree.Top:
	case len(r.header.Applications) == 1:
		l.root = r.tree.builder.Path("program")
	default:
		l.root = r.tree.builder.Path(fmt.Sprint("program ", r.header.Threads[l.thread].Application))
	}
	return l.root
}

func (r *recorder) rank(l *log) int { return int(r.header.Threads[l.thread].Task) - 1 }

func (r *recorder) profile() *calltree.Profile {
	p, e := r.tree.builder.Profile(), r.efficiency()
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
	p.Metadata = map[string]string{
		"date": r.header.Date, "tasks": strconv.Itoa(e.Tasks), "threads": strconv.Itoa(e.Threads), "runtime": number(e.Runtime),
	}
	if e.Parallel.Known() {
		p.Metadata["load_balance"] = number(float64(e.LoadBalance))
		p.Metadata["communication_efficiency"] = number(float64(e.Communication))
		p.Metadata["parallel_efficiency"] = number(float64(e.Parallel))
	}
	p.Warnings = e.Warnings
	return p
}
