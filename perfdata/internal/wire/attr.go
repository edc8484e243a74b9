package wire

import (
	"fmt"
	"math/bits"
	"strings"
)

// The bits of sample_type.
const (
	hasIP         = 1 << 0
	hasTID        = 1 << 1
	hasTime       = 1 << 2
	hasAddr       = 1 << 3
	hasRead       = 1 << 4
	hasCallchain  = 1 << 5
	hasID         = 1 << 6
	hasCPU        = 1 << 7
	hasPeriod     = 1 << 8
	hasStreamID   = 1 << 9
	hasRaw        = 1 << 10
	hasBranches   = 1 << 11
	hasRegisters  = 1 << 12
	hasUserStack  = 1 << 13
	hasIdentifier = 1 << 16

	trailerFields = hasTID | hasTime | hasID | hasStreamID | hasCPU | hasIdentifier
)

// The bits of read_format.
const (
	readEnabled = 1 << iota
	readRunning
	readID
	readGroup
	readLost
)

// The bits of an attribute's flags.
const (
	flagInherit       = 1 << 1
	flagNoUser        = 1 << 4
	flagNoKernel      = 1 << 5
	flagNoHypervisor  = 1 << 6
	flagSampleIDAll   = 1 << 18
	flagNoUserChain   = 1 << 22
	flagClockID       = 1 << 25
	flagContextSwitch = 1 << 26

	preciseShift = 15 // two bits
)

// The types of event, and the software events that have a meaning here.
const (
	typeHardware   = 0
	typeSoftware   = 1
	typeTracepoint = 2
	typeCache      = 3
	typeRaw        = 4

	cpuClock        = 0
	taskClock       = 1
	contextSwitches = 3
	bpfOutput       = 10
)

const (
	minAttrSize     = 64
	defaultMaxStack = 127
)

// The bits of branch_sample_type.
const (
	branchCallStack = 1 << 11
	branchIndex     = 1 << 17
	branchCounters  = 1 << 19
)

// An Attr describes one event: it is the kernel's perf_event_attr.
type Attr struct {
	kind                   uint32
	config, period         uint64
	sampleType, readFormat uint64
	flags, branchType      uint64
	registerMask           uint64
	clockID                int32
	maxStack               uint16
	name                   string      // It is empty if the file stores no name.
	tracepoint             *tracepoint // It is nil unless the file describes the tracepoint.
}

// parseAttr reads an attribute of any version: fields that it lacks are zero.
func parseAttr(c cursor) *Attr {
	a := &Attr{kind: c.u32()}
	c.u32() // size
	a.config, a.period, a.sampleType, a.readFormat, a.flags = c.u64(), c.u64(), c.u64(), c.u64(), c.u64()
	if c.big { // On big-endian machines, a C bit-field starts at the most significant bit.
		a.flags = bits.Reverse64(a.flags)
	}
	const read = 48
	a.branchType, a.maxStack = c.at(72-read).u64(), c.at(108-read).u16()
	a.registerMask, a.clockID = c.at(80-read).u64(), c.at(92-read).i32()
	return a
}

func (a *Attr) software(config uint64) bool { return a.kind == typeSoftware && a.config == config }

// Clock reports whether the weights are nanoseconds on the CPU.
func (a *Attr) Clock() bool { return a.software(cpuClock) || a.software(taskClock) }

// OffCPU reports whether this is the event of perf record --off-cpu, whose
// weights are nanoseconds spent blocked. A killed recorder stores no names.
func (a *Attr) OffCPU() bool {
	return a.software(bpfOutput) && (strings.HasPrefix(a.name, "offcpu-time") || a.name == "" && a.sampleType&hasPeriod != 0)
}

// SwitchRecords reports whether the event asked for switch records.
func (a *Attr) SwitchRecords() bool { return a.flags&flagContextSwitch != 0 }

// SchedSwitch reports whether samples carry a [Switch] in their detail.
func (a *Attr) SchedSwitch() bool { return a.tracepoint != nil && a.tracepoint.isSwitch() }

// AtSwitch reports whether a sample is taken just as its thread leaves the CPU.
func (a *Attr) AtSwitch() bool {
	return a.sampleType&hasRead == 0 && (a.software(contextSwitches) || a.tracepointIs("sched:sched_switch"))
}

// AtSpawn reports whether a sample is taken just after its thread made another.
func (a *Attr) AtSpawn() bool {
	return a.tracepointIs("sched:sched_process_fork", "task:task_newtask",
		"syscalls:sys_exit_clone", "syscalls:sys_exit_clone3", "syscalls:sys_exit_fork", "syscalls:sys_exit_vfork")
}

func (a *Attr) tracepointIs(names ...string) bool {
	if a.kind != typeTracepoint {
		return false
	}
	own := a.name
	if a.tracepoint != nil {
		own = a.tracepoint.name
	}
	for _, name := range names {
		if own == name || strings.HasPrefix(own, name+"/") || strings.HasPrefix(own, name+":") {
			return true
		}
	}
	return false
}

// Chains reports whether samples have call chains.
func (a *Attr) Chains() bool { return a.sampleType&hasCallchain != 0 }

// StackDumps reports whether the event was recorded with --call-graph dwarf.
func (a *Attr) StackDumps() bool { return a.sampleType&hasUserStack != 0 }

// Unwound reports whether the program's frames must come from a [Dump], as the
// call chain has only the kernel's.
func (a *Attr) Unwound() bool {
	return a.StackDumps() && a.sampleType&hasRegisters != 0 && (a.flags&flagNoUserChain != 0 || !a.Chains()) && !a.OffCPU()
}

// Monotonic reports whether times are those of CLOCK_MONOTONIC, which programs
// can read too.
func (a *Attr) Monotonic() bool { return a.flags&flagClockID != 0 && a.clockID == 1 }

// BranchStacks reports whether the event was recorded with --call-graph lbr.
func (a *Attr) BranchStacks() bool {
	return a.sampleType&hasBranches != 0 && a.branchType&branchCallStack != 0
}

// MaxStack returns the depth at which the kernel cuts a call chain.
func (a *Attr) MaxStack() int {
	if a.maxStack == 0 {
		return defaultMaxStack
	}
	return int(a.maxStack)
}

// Name returns the stored name, or else one made as perf makes it.
func (a *Attr) Name() string {
	switch {
	case a.name != "":
		return a.name
	case a.tracepoint != nil:
		return a.tracepoint.name
	case a.OffCPU():
		return "offcpu-time"
	}
	return a.baseName() + a.modifiers()
}

var (
	hardwareNames = []string{"cycles", "instructions", "cache-references", "cache-misses", "branches",
		"branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"}
	softwareNames = []string{"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
		"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches"}
	cacheNames = []string{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"}
	cacheUses  = [][]string{{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}}
)

func (a *Attr) baseName() string {
	generic := uint64(uint32(a.config)) // The high half names the kind of core.
	cache, use, miss := generic&0xff, generic>>8&0xff, generic>>16
	switch {
	case a.kind == typeHardware && generic < uint64(len(hardwareNames)):
		return hardwareNames[generic]
	case a.kind == typeSoftware && a.config < uint64(len(softwareNames)):
		return softwareNames[a.config]
	case a.kind == typeCache && cache < uint64(len(cacheNames)) && use < uint64(len(cacheUses)) && miss < 2:
		return cacheNames[cache] + "-" + cacheUses[use][miss]
	case a.kind == typeRaw:
		return fmt.Sprintf("r%x", a.config)
	case a.kind == typeTracepoint:
		return fmt.Sprintf("tracepoint-%d", a.config)
	}
	return fmt.Sprintf("pmu%d/config=%#x/", a.kind, a.config)
}

func (a *Attr) modifiers() string {
	var m []byte
	if a.flags&(flagNoKernel|flagNoUser|flagNoHypervisor) != 0 {
		for i, excluded := range []uint64{flagNoKernel, flagNoUser, flagNoHypervisor} {
			if a.flags&excluded == 0 {
				m = append(m, "kuh"[i])
			}
		}
	}
	m = append(m, "ppp"[:a.flags>>preciseShift&3]...)
	if len(m) == 0 {
		return ""
	}
	return ":" + string(m)
}

// wordsOf returns how many of the given one-word fields a sample has.
func (a *Attr) wordsOf(fields uint64) uint64 { return uint64(bits.OnesCount64(a.sampleType & fields)) }
