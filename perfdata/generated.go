package perfdata

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/perfwarp/perfwarp/perfdata/internal/symbol"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// The name of generated code is not a matter of its address alone. A JIT compiler
// may use an address again, and may write its names only as the program exits. So
// a stack with such frames can be named anew, for a given time.

// generatedCode is what is known of the code that programs compile as they run.
type generatedCode struct {
	processes map[int32]*jit
	modules   map[*Frame]*module
	frames    map[generatedKey]*Frame
	reused    bool // some address has had several names
	changed   bool // some names have changed since they were first read
}

type jit struct {
	symbol.JIT
	read  bool
	round int64 // in which its files were last looked at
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

// noteJITDump finds the dump of a process, which maps it just to make it known.
func (z *resolver) noteJITDump(r *wire.Record) {
	if isDump, _ := path.Match("jit-*.dump", path.Base(r.Detail.Name)); isDump {
		j := z.jit(r.PID)
		j.DumpPath, j.read = r.Detail.Name, false
	}
}

// describeGenerated reads the names again for an address that they lack, if the
// program may still be running.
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
	if !z.header.Attrs[0].Monotonic() { // the compiler's times cannot be compared with it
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

// renameAll gives the kept stacks of a live run the names that were written last.
func (p *replay) renameAll() {
	for _, pid := range slices.Sorted(maps.Keys(p.generated.processes)) {
		p.refresh(p.generated.processes[pid])
	}
	if !p.generated.changed {
		return
	}
	known := make(map[*Stack]*Stack)
	for _, t := range p.all {
		t.Costs, t.earlier = slices.Concat(append(t.earlier, t.Costs)...), nil // a copy, as snapshots share them
		for i, c := range t.Costs {
			if known[c.Stack] == nil || p.generated.reused {
				known[c.Stack] = p.renamed(c.Stack, c.Time)
			}
			t.Costs[i].Stack = known[c.Stack]
		}
		t.Spawn = p.renamed(t.Spawn, t.Begin)
	}
}
