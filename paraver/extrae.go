package paraver

import (
	"github.com/perfwarp/perfwarp/calltree/trace"
)

// These event types are as the tracer Extrae numbers them.
const (
	applicationEvent  = 40000001 // It marks the beginning (1) and the end (0) of a process.
	pointToPointEvent = 50000001
	collectiveEvent   = 50000002
	otherMPIEvent     = 50000003
	lastMPIEvent      = 50000005 // Before it are one-sided calls, and it marks those of I/O.
	rootEvent         = 50100003 // Only the root has it.
	communicatorEvent = 50100004
	parallelEvent     = 60000001
	barrierEvent      = 60000005
	outlinedEvent     = 60000018
	functionEvent     = 60000019
	taskEvent         = 60000023
	pthreadEvent      = 61000000
	callerEvent       = 70000001
	callerLineEvent   = 80000001
)

// mpiArguments is the hundred thousand in which the arguments of collective calls lie.
const mpiArguments = 501

// These states are as Extrae numbers them.
const (
	idle       = 0
	notCreated = 2
	otherState = 15
)

// states has the role of each state that has one, and a name for a trace without its .pcf.
var states = map[uint32]trace.Region{
	idle: {Name: "Idle", Role: trace.Idle}, Running: {Name: "Running", Role: trace.Computing}, notCreated: {Name: "Not created", Role: trace.Absent},
	3: {Name: "Waiting a message", Role: trace.Complete}, 4: {Name: "Blocking Send", Role: trace.Send}, 5: {Name: "Synchronization", Role: trace.Paused},
	6: {Name: "Test/Probe", Role: trace.Local}, 7: {Name: "Scheduling and Fork/Join", Role: trace.Paused}, 8: {Name: "Wait/WaitAll", Role: trace.Complete},
	9: {Name: "Blocked", Role: trace.Complete}, 10: {Name: "Immediate Send", Role: trace.Local}, 11: {Name: "Immediate Receive", Role: trace.Local},
	12: {Name: "I/O", Role: trace.Paused}, 13: {Name: "Group Communication", Role: trace.Loose}, 14: {Name: "Tracing Disabled", Role: trace.Paused},
	otherState: {Name: "Others", Role: trace.Paused}, 16: {Name: "Send Receive", Role: trace.Exchange},
}

func isMPI(t uint32) bool { return pointToPointEvent <= t && t <= lastMPIEvent }

// A meaning is what the values of an event type stand for. The zero value is that of a type
// that marks no region. Otherwise a value enters a region, and 0 leaves it.
type meaning struct {
	naming naming
	model  trace.Model
	role   trace.Role
	name   string // If it is set, all values have this name.
	nests  bool   // Otherwise a value replaces the one before it.
}

// A naming says where the name of a region comes from.
type naming uint8

const (
	noRegion   naming = iota
	byValue           // The value has a label, or else a number.
	byType            // The type has the name, as OpenMP has a type for each construct.
	byOwnLabel        // The type is the user's, and a value with no label is a measure and no region.
)

var (
	mpiMeaning = meaning{naming: byValue, model: trace.MPI, role: trace.Local}
	meanings   = map[uint32]meaning{
		parallelEvent: {naming: byType, model: trace.OpenMP, role: trace.Fork, nests: true},
		barrierEvent:  {naming: byType, model: trace.OpenMP, role: trace.TeamBarrier, name: "OpenMP barrier"},
		outlinedEvent: {naming: byValue, model: trace.OpenMP, role: trace.Part, nests: true},
		taskEvent:     {naming: byValue, model: trace.OpenMP, role: trace.Task, nests: true},
		functionEvent: {naming: byValue, nests: true},
	}
	// runtimes are the models whose calls lie at the start of a million. The types further up hold their arguments.
	runtimes = map[uint32]trace.Model{52: "OpenSHMEM", 60: trace.OpenMP, 61: "pthread", 63: "CUDA", 64: "OpenCL", 66: "OpenACC", 69: "GASPI"}
)

func meaningOf(t uint32) meaning {
	const firstTracerEvent, callTypes = 30000000, 30
	if m, ok := meanings[t]; ok {
		return m
	}
	model, isRuntime := runtimes[t/1e6]
	switch {
	case t < firstTracerEvent:
		return meaning{naming: byOwnLabel}
	case model == trace.OpenMP && t%1e6 < callTypes:
		return meaning{naming: byType, model: model, role: trace.Local}
	case isRuntime && t%1e6 < callTypes:
		return meaning{naming: byValue, model: model, role: trace.Local}
	}
	return meaning{}
}

// mpiNames serve a trace without its .pcf.
var mpiNames = map[uint64]string{
	1: "Send", 2: "Recv", 3: "Isend", 4: "Irecv", 5: "Wait", 6: "Waitall", 7: "Bcast", 8: "Barrier", 9: "Reduce",
	10: "Allreduce", 11: "Alltoall", 12: "Alltoallv", 13: "Gather", 14: "Gatherv", 15: "Scatter", 16: "Scatterv",
	17: "Allgather", 18: "Allgatherv", 19: "Comm_rank", 20: "Comm_size", 22: "Comm_dup", 25: "Comm_free",
	31: "Init", 32: "Finalize", 41: "Sendrecv", 43: "Cart_create",
}
