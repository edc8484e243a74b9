package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/wire"

// A replay follows the records of one run in time order. It keeps the threads
// and their mappings, and gives each sample its stack.
type replay struct {
	*resolver
	accumulator

	tasks     map[int32]*task // A thread id may be reused, so this holds its latest thread.
	processes map[int32]*process
	last      *task // This caches the last lookup in tasks.
	held      backlog
}

type process struct {
	space *space
	mpi   bool // The process has mapped an MPI library.
}

// A task is a thread, with the state that is needed only while reading.
type task struct {
	*Thread
	serial   int // This is its index in the list of all threads.
	process  *process
	earlier  [][]Cost // These full chunks of costs precede Costs.
	newChild *task    // It started this thread last, and no sample has given the spawning stack yet.
	switchState
	deferralState
}

// A resolvedRecord is a record with its thread, and that thread's name and stack at the time.
type resolvedRecord struct {
	wire.Record
	task  *task
	name  string // of the thread
	stack *Stack
	other *task // The sample's thread has started this one, or is switching to it.
	// waiting says that the deferred user frames of the stack have not arrived yet.
	waiting bool
	guessed bool // as for [Quality.Guessed]
}

func (p *replay) apply(r *wire.Record) {
	switch r.Kind {
	case wire.Sample:
		p.sample(r)
	case wire.SwitchIn, wire.Block, wire.Preempt:
		if r.TID > 0 { // Thread 0 is the idle task of every CPU, and -1 is a thread that has exited.
			p.deliver(&resolvedRecord{Record: *r, task: p.task(r.PID, r.TID)})
		}
	case wire.Deferred:
		p.deferred(r)
	case wire.Mmap:
		p.mmap(r)
	case wire.Comm, wire.Exec:
		p.rename(r)
	case wire.Fork, wire.Existing:
		p.fork(r)
	case wire.Exit:
		p.exit(r)
	case wire.FoundReady, wire.FoundBlocked:
		p.found(r)
	case wire.Stop:
		p.deliver(&resolvedRecord{Record: *r})
	default:
		p.loss(r)
	}
	if r.Kind != wire.Existing && r.Kind != wire.Stop && r.Time != 0 {
		p.includeTime(r.Time)
	}
}

// task returns the thread with an id, which may predate the recording.
func (p *replay) task(pid, tid int32) *task {
	t := p.last
	if t == nil || t.TID != int(tid) {
		t = p.tasks[tid]
		if t == nil {
			t = p.newTask(pid, tid)
		}
	}
	if t.PID == -1 && pid != -1 {
		t.PID, t.process = int(pid), p.process(pid)
	}
	p.last = t
	return t
}

func (p *replay) newTask(pid, tid int32) *task {
	t := &task{Thread: &Thread{PID: int(pid), TID: int(tid), Source: p.opts.Name}, serial: len(p.all), process: p.process(pid)}
	if tid == 0 {
		t.Names = []string{"swapper"}
	}
	p.tasks[tid], p.all, p.last = t, append(p.all, t), nil
	return t
}

func (p *replay) process(pid int32) *process {
	if p.processes[pid] == nil {
		p.processes[pid] = new(process)
	}
	return p.processes[pid]
}

func (p *replay) mmap(r *wire.Record) {
	switch r.Mode {
	case wire.Kernel:
		if p.kernel.assumed {
			p.kernel.space, p.kernel.assumed = nil, false
		}
		p.kernel.space = p.addMapping(p.kernel.space, r)
	case wire.GuestKernel, wire.GuestUser:
	default:
		owner := p.process(r.PID)
		owner.space, owner.mpi = p.addMapping(owner.space, r), owner.mpi || isMPI(r.Detail.Name)
	}
}

// rename gives a thread its new name. An exec keeps the mappings, because samples from inside
// execve still hold addresses of the old program.
func (p *replay) rename(r *wire.Record) {
	t := p.task(r.PID, r.TID)
	if len(t.Names) == 0 || t.Name() != r.Detail.Name {
		t.Names = append(t.Names, r.Detail.Name)
	}
	if r.Kind == wire.Exec {
		t.Execs, t.End = append(t.Execs, r.Time), 0 // The id lives on if another thread of the process called exec.
	}
}

func (p *replay) fork(r *wire.Record) {
	if r.Kind == wire.Existing {
		p.task(r.PID, r.TID)
		return
	}
	d := r.Detail
	parent := p.task(d.ParentPID, d.ParentTID)
	if r.PID != d.ParentPID {
		p.processes[r.PID] = &process{space: parent.process.space}
	}
	child := p.newTask(r.PID, r.TID)
	child.Parent, child.Begin, parent.newChild = parent.Thread, r.Time, child
	if len(parent.Names) > 0 {
		child.Names = []string{parent.Name()}
	}
}

func (p *replay) exit(r *wire.Record) {
	t := p.task(r.PID, r.TID)
	if t.End == 0 {
		t.End = r.Time
	}
	p.abandon(t)
}

func (p *replay) sample(r *wire.Record) {
	attr := p.role(r.Event)
	if attr.offCPU && p.swapped(r) {
		r.PID, r.TID = r.TID, r.PID
	}
	t := p.task(r.PID, r.TID)
	m := resolvedRecord{Record: *r, task: t, name: t.Name()}
	switch {
	case attr.atSpawn:
		m.other, t.newChild = t.newChild, nil
	case attr.schedSwitch && r.Detail != nil:
		m.other = p.tasks[r.Detail.Next]
	}
	switch {
	case r.Dump != nil:
		m.stack, m.guessed = p.unwound(r, t.process.space)
	case r.Cookie == 0:
		m.stack = p.chain(nil, r, t)
	default:
		p.joinDeferred(&m)
	}
	if p.generated.reused {
		m.stack = p.renamed(m.stack, r.Time)
	}
	p.deliver(&m)
}

// chain returns base followed by the chain of a record of t.
func (p *replay) chain(base *Stack, r *wire.Record, t *task) *Stack {
	var how walk
	if len(p.roles) > 0 { // A deferred chain may come before the description of any event.
		how = p.role(r.Event).walk
	}
	return p.stack(base, r, t.process.space, how)
}

// swapped reports whether an off-CPU sample has its ids as (tid, pid), which
// perf does for single waits.
func (p *replay) swapped(r *wire.Record) bool {
	belongs := func(pid, tid int32) bool { return p.tasks[tid] != nil && p.tasks[tid].PID == int(pid) }
	return !belongs(r.PID, r.TID) && belongs(r.TID, r.PID)
}
