package perfdata

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// An address alone does not determine the name of generated code. A JIT compiler may reuse an
// address, and may write its names only when the program exits. A stack with such frames can
// therefore be named again later, as of a given time.

// generatedCode is what is known of the code that programs compile as they run.
type generatedCode struct {
	processes map[int32]*jit
	modules   map[*Frame]*module
	frames    map[generatedKey]*Frame
	reused    bool // Some address has held several functions in turn.
	changed   bool // Some names have changed since they were first read.
}

// A jit holds the names of the generated code of one process.
type jit struct {
	symbol.JIT
	read  bool
	round int64 // Its files were last checked in this round of perf's records.
}

type generatedKey struct {
	module  *module
	address uint64
	name    string
}

func (z *resolver) jit(pid int32) *jit {
	g := &z.generated
	if g.processes == nil {
		g.processes, g.modules, g.frames = map[int32]*jit{}, map[*Frame]*module{}, map[generatedKey]*Frame{}
	}
	if g.processes[pid] == nil {
		g.processes[pid] = &jit{JIT: symbol.JIT{PID: int(pid), Dir: z.opts.JITDir, Folder: z.origin.folder}}
	}
	return g.processes[pid]
}

// noteJITDump remembers the path of a jit-PID.dump file. A process maps that file only so that its
// path appears in the recording.
func (z *resolver) noteJITDump(r *wire.Record) {
	if isDump, _ := path.Match("jit-*.dump", path.Base(r.Detail.Name)); isDump {
		j := z.jit(r.PID)
		j.DumpPath, j.read = r.Detail.Name, false
	}
}

// describeGenerated names an address in generated code. If the address has no name yet and the
// program may still be running, it first reads the JIT files again.
func (z *resolver) describeGenerated(m *module, at *site) {
	j := z.jit(m.pid)
	if !j.read || z.live && j.round != z.round && j.Name(at.Offset, 0) == "" {
		z.refresh(j)
	}
	at.Name, at.traits = cmp.Or(z.readable(j.Name(at.Offset, 0)), m.label), at.traits|hasGenerated
	z.generated.modules[&at.Frame], z.generated.frames[generatedKey{m, at.Offset, at.Name}] = m, &at.Frame
}

func (z *resolver) refresh(j *jit) {
	changed, err := z.store.RefreshJIT(&j.JIT)
	if err != nil {
		z.warnf("no names for generated code: %v", err)
	}
	g := &z.generated
	g.reused, g.changed = g.reused || j.Reused(), g.changed || changed && j.read
	j.read, j.round = true, z.round
}

// renamed returns s with the names that its generated code had at a time.
func (z *resolver) renamed(s *Stack, time uint64) *Stack {
	if !z.header.Attrs[0].Monotonic() { // The JIT compiler's time stamps are on another clock than the recording's.
		time = 0
	}
	var pending []*Stack
	for ; s.allTraits()&hasGenerated != 0; s = s.caller {
		pending = append(pending, s)
	}
	for _, old := range slices.Backward(pending) {
		s = z.stacks.pushFrame(s, z.renamedFrame(old.frame, time), old.traits)
	}
	return s
}

func (z *resolver) renamedFrame(f *Frame, time uint64) *Frame {
	g := &z.generated
	m := g.modules[f]
	if m == nil {
		return f
	}
	key := generatedKey{m, f.Offset, cmp.Or(z.readable(g.processes[m.pid].Name(f.Offset, time)), m.label)}
	if key.name == f.Name {
		return f
	}
	if g.frames[key] == nil {
		other := &Frame{Name: key.name, Binary: f.Binary, Offset: f.Offset}
		g.frames[key], g.modules[other] = other, m
	}
	return g.frames[key]
}

// renameAll reads the JIT files a last time at the end of a live run, and updates the names in all
// stored stacks.
func (p *replay) renameAll() {
	for _, pid := range slices.Sorted(maps.Keys(p.generated.processes)) {
		p.refresh(p.generated.processes[pid])
	}
	if !p.generated.changed {
		return
	}
	known := make(map[*Stack]*Stack)
	for _, t := range p.all {
		// This makes a copy, because snapshots share the old costs.
		t.Costs, t.earlier = slices.Concat(append(t.earlier, t.Costs)...), nil
		for i, c := range t.Costs {
			if known[c.Stack] == nil || p.generated.reused {
				known[c.Stack] = p.renamed(c.Stack, c.Time)
			}
			t.Costs[i].Stack = known[c.Stack]
		}
		t.Spawn = p.renamed(t.Spawn, t.Begin)
	}
}
