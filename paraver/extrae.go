package paraver

import (
	"regexp"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// These event types are as the tracer Extrae numbers them.
const (
	sampleEvent       = 30000000 // It has the sampled function, and the next 99 types its callers.
	applicationEvent  = 40000001 // It marks the beginning (1) and the end (0) of a process.
	modeEvent         = 40000018 // Its value is 2 in burst mode.
	pointToPointEvent = 50000001
	collectiveEvent   = 50000002
	otherMPIEvent     = 50000003
	lastMPIEvent      = 50000005 // It marks calls of MPI I/O. The type before it marks one-sided calls.
	rootEvent         = 50100003 // Only the root has it.
	communicatorEvent = 50100004
	mpiTimeEvent      = 54000009 // In burst mode it sums the time in MPI between two bursts.
	openMPWorkEvent   = 54000100 // In burst mode it sums the computation in parallel regions.
	parallelEvent     = 60000001
	barrierEvent      = 60000005
	outlinedEvent     = 60000018
	functionEvent     = 60000019
	taskEvent         = 60000023
	pthreadEvent      = 61000000
	cudaEvent         = 63000000
	kernelEvent       = 63000006
	callerEvent       = 70000001
	callerLineEvent   = 80000001
)

// An event type t holds an argument of a collective call if t/100000 equals mpiArguments.
const mpiArguments = 501

// These states are as Extrae numbers them.
const (
	idle       = 0
	notCreated = 2
	otherState = 15
)

// states gives the role of each of Extrae's states, and the name to use if the trace has no .pcf.
var states = map[uint32]trace.Region{
	idle: {Name: "Idle", Role: trace.Idle}, Running: {Name: "Running", Role: trace.Computing}, notCreated: {Name: "Not created", Role: trace.Absent},
	3: {Name: "Waiting a message", Role: trace.Receive}, 4: {Name: "Blocking Send", Role: trace.Send}, 5: {Name: "Synchronization", Role: trace.Paused},
	6: {Name: "Test/Probe", Role: trace.Probe}, 7: {Name: "Scheduling and Fork/Join", Role: trace.Paused}, 8: {Name: "Wait/WaitAll", Role: trace.Complete},
	9: {Name: "Blocked", Role: trace.Complete}, 10: {Name: "Immediate Send", Role: trace.Send, Nonblocking: true},
	11: {Name: "Immediate Receive", Role: trace.Receive, Nonblocking: true}, 12: {Name: "I/O", Role: trace.Paused},
	13: {Name: "Group Communication", Role: trace.Loose}, 14: {Name: "Tracing Disabled", Role: trace.Untraced},
	otherState: {Name: "Others", Role: trace.Paused}, 16: {Name: "Send Receive", Role: trace.Exchange}, 17: {Name: "Memory transfer", Role: trace.Transfer},
}

func isMPI(t uint32) bool { return pointToPointEvent <= t && t <= lastMPIEvent }

// isCaller reports whether an event type gives the function or the line of a caller, at any level.
func isCaller(t uint32) bool { return t-callerEvent < 100 || t-callerLineEvent < 100 }

// holdsSums reports whether an event line begins with the statistics of burst mode.
func holdsSums(pairs []uint64) bool { return len(pairs) > 0 && pairs[0]/1000 == mpiTimeEvent/1000 }

// sums has the event types whose value is the total time of calls that the tracer did not record
// one by one. For example, of the tests or probes in a polling loop it records only the one that
// succeeds.
var sums = map[uint32]trace.Region{
	mpiTimeEvent: {Name: "MPI calls", Model: trace.MPI, Role: trace.Local},
	54000101:     {Name: "OpenMP synchronisation", Model: trace.OpenMP, Role: trace.Local},
	54000102:     {Name: "OpenMP fork and join", Model: trace.OpenMP, Role: trace.Local},
	50000301:     {Name: "MPI_Iprobe", Model: trace.MPI, Role: trace.Probe},
	50000303:     {Name: "MPI_Request_get_status", Model: trace.MPI, Role: trace.Probe},
	50000305:     {Name: "MPI_Test", Model: trace.MPI, Role: trace.Probe},
	50000307:     {Name: "MPI_Improbe", Model: trace.MPI, Role: trace.Probe},
}

// lineTypes has the types that give the source line of the region that is entered with them.
var lineTypes = map[uint32]uint32{
	60000118: outlinedEvent, 60000119: functionEvent, 60000120: 60000020, 60000123: taskEvent, 60013: 60012, 60019: 60018,
	63000007: kernelEvent, 63000119: 63000019, 63500007: 63500006,
}

// A meaning says what the values of an event type stand for. A value other than 0 enters a region,
// and 0 leaves it.
type meaning struct {
	trace.Region // A value enters this region. If it has a name, all values share it.
	naming       naming
	nests        bool                    // Regions nest. If not, a value replaces the one before it.
	values       map[uint64]trace.Region // These enter another region than the other values do.
	leave        []uint64                // These only leave, as 0 does.
}

// A naming says where the name of a region comes from.
type naming uint8

const (
	byValue    naming = iota // The value has a label, or else a number.
	byType                   // The type has the name, as OpenMP has a type for each construct.
	byCallName               // The value has a label, which tells what the call waits for.
	byOwnLabel               // The type is the user's, and a value with no label is a measure and no region.
)

var (
	mpiMeaning  = &meaning{Region: trace.Region{Model: trace.MPI, Role: trace.Local}, naming: byCallName}
	userMeaning = &meaning{naming: byOwnLabel}

	local   = trace.Region{Role: trace.Local}
	barrier = trace.Region{Name: "OpenMP barrier", Role: trace.TeamBarrier}
	lock    = trace.Region{Role: trace.Local, Awaits: trace.Unlock}
	unlock  = trace.Region{Role: trace.Local, Signals: trace.Unlock}
	spawn   = trace.Region{Role: trace.Local, Signals: trace.TaskStart}
	reap    = trace.Region{Role: trace.Local, Awaits: trace.TaskEnd}
	wake    = trace.Region{Role: trace.Local, Signals: trace.Wake}

	fork     = openMP(trace.Region{Name: "OpenMP parallel region", Role: trace.Fork}, nil)
	outlined = code(trace.OpenMP, trace.Part)
	task     = code(trace.OpenMP, trace.Task)
	critical = locking("lock", 3, 6, 5)
)

// meanings has the event types of Extrae 3 to 5 that mark regions, except those of MPI.
var meanings = map[uint32]*meaning{
	functionEvent: code(trace.User, trace.Function),

	parallelEvent: fork, outlinedEvent: outlined, taskEvent: task, barrierEvent: openMP(barrier, nil),
	60000002: openMP(local, nil), 60000003: openMP(local, nil), 60000004: openMP(local, nil), 60000011: openMP(local, nil),
	60000006: critical, 60000007: critical, 60000008: critical, 60000009: critical, 60000033: locking("ordered", 3, 6, 5),
	60000016: openMP(local, map[uint64]trace.Region{1: {Role: trace.TeamBarrier}}),
	60000021: openMP(local, nil), 60000024: openMP(spawn, nil), 60000025: openMP(local, nil),
	60000022: openMP(reap, nil), 60000026: openMP(reap, nil), 60000029: openMP(reap, nil),

	// These are the newer events of OpenMP.
	60002: fork, 60012: outlined, 60018: task, 60003: openMP(local, nil), 60015: openMP(spawn, nil),
	60004: openMP(local, map[uint64]trace.Region{26: barrier, 27: barrier, 33: reap, 34: reap}),
	60005: locking("lock", 38, 39, 40), 60007: locking("ordered", 41, 42, 43),

	60000020: code("pthread", trace.Task),
	pthreadEvent: {Region: trace.Region{Model: "pthread", Role: trace.Local}, values: map[uint64]trace.Region{
		2: spawn, 3: reap, 5: lock, 6: lock, 7: unlock, 8: lock, 9: unlock, 10: wake, 11: wake,
		12: {Role: trace.Local, Awaits: trace.Wake, Signals: trace.Unlock}, 13: {Role: trace.TeamBarrier},
	}},

	cudaEvent: calls("CUDA", byCallName), 63000001: calls("CUDA", byCallName), kernelEvent: code("CUDA", trace.Kernel), 63000019: code("CUDA", trace.Kernel),
	63500000: calls("HIP", byCallName), 63500001: calls("HIP", byCallName), 63500006: code("HIP", trace.Kernel),
	64000000: calls("OpenCL", byCallName), 64200000: code("OpenCL", trace.Kernel),
	64100000: {Region: trace.Region{Model: "OpenCL", Role: trace.Local}, leave: []uint64{15, 16}}, // Those two come with a kernel's name.

	52000000: calls("OpenSHMEM", byValue), 66000000: calls("OpenACC", byValue), 69000000: calls("GASPI", byValue),
}

func code(model trace.Model, role trace.Role) *meaning {
	return &meaning{Region: trace.Region{Model: model, Role: role}, nests: role != trace.Kernel}
}

func calls(model trace.Model, naming naming) *meaning {
	return &meaning{Region: trace.Region{Model: model, Role: trace.Local}, naming: naming}
}

func openMP(r trace.Region, values map[uint64]trace.Region) *meaning {
	r.Model = trace.OpenMP
	return &meaning{Region: r, naming: byType, nests: true, values: values}
}

// locking returns the meaning of a type whose values ask for a lock, get it, and give it up.
func locking(name string, ask, get, giveUp uint64) *meaning {
	asking, giving := lock, unlock
	asking.Name, giving.Name = "OpenMP "+name, "OpenMP "+name+" release"
	m := openMP(local, map[uint64]trace.Region{ask: asking, giveUp: giving})
	m.nests, m.leave = false, []uint64{get}
	return m
}

// ownRanges are the other event types that Extrae reserves. Any type outside them is the user's.
var ownRanges = [][2]uint32{
	{60000, 60019}, {30000000, 30100199}, {31000000, 31000000}, {32000000, 32000199}, {40000000, 40001000}, {41000000, 41199999},
	{setChange, 48999999}, {50000000, 50001003}, {50100000, 50100004}, {52000000, 52999999}, {54000000, 54000199},
	{60000000, 60000035}, {60000060, 60000060}, {60000118, 60000124}, {60000219, 60000219}, {60010029, 60010029},
	{63000000, 63000119}, {63500000, 63500015}, {64000000, 64300000}, {65000000, 65000001}, {66000000, 66000002}, {69000000, 69100000},
	{70000000, 70000100}, {80000000, 80000100}, {ClusterEvent, ClusterEvent},
}

var namesOpenMP = regexp.MustCompile(`(?i)^$|openmp|\bomp\b|parallel|outlined|synchroni|workshar|lock|task|ordered`)

// meaningOf returns nil for a type that marks no region.
func meaningOf(t uint32, pcf *PCF) *meaning {
	switch {
	case t/100 == 600 && !namesOpenMP.MatchString(pcf.TypeName(t)):
		// Users defined these types before Extrae took them for OpenMP.
		return userMeaning
	case meanings[t] != nil:
		return meanings[t]
	case slices.ContainsFunc(ownRanges, func(r [2]uint32) bool { return r[0] <= t && t <= r[1] }):
		return nil
	}
	return userMeaning
}

// streamName matches what Extrae calls a stream in the .row, and finds the name of its device.
var streamName = regexp.MustCompile(`^((?:CUDA|HIP|GPU)-D\d+)\.S\d+(.*)|^(OpenCL-\w+)-CQ\d+`)

// uuid matches the id that tells a GPU from all others.
var uuid = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

// mpiNames names the MPI calls, by event value, in a trace that has no .pcf.
var mpiNames = map[uint64]string{
	1: "Send", 2: "Recv", 3: "Isend", 4: "Irecv", 5: "Wait", 6: "Waitall", 7: "Bcast", 8: "Barrier", 9: "Reduce",
	10: "Allreduce", 11: "Alltoall", 12: "Alltoallv", 13: "Gather", 14: "Gatherv", 15: "Scatter", 16: "Scatterv",
	17: "Allgather", 18: "Allgatherv", 19: "Comm_rank", 20: "Comm_size", 22: "Comm_dup", 25: "Comm_free",
	23: "Comm_split", 30: "Scan", 31: "Init", 32: "Finalize", 33: "Bsend", 34: "Ssend", 35: "Rsend", 37: "Issend", 39: "Test",
	41: "Sendrecv", 42: "Sendrecv_replace", 43: "Cart_create", 59: "Waitany", 60: "Waitsome", 61: "Probe", 62: "Iprobe",
	63: "Win_create", 64: "Win_free", 65: "Put", 66: "Get", 68: "Win_fence", 69: "Win_start", 70: "Win_complete", 71: "Win_post",
	72: "Win_wait", 74: "Win_lock", 75: "Win_unlock", 80: "Reduce_scatter", 154: "Ireduce", 155: "Iallreduce", 156: "Ibarrier",
	157: "Ibcast", 158: "Ialltoall", 160: "Iallgather", 174: "Neighbor_allgather", 178: "Neighbor_alltoall", 180: "Neighbor_alltoallv",
}
