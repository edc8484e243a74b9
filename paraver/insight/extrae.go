package insight

import (
	"fmt"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver"
)

// The event types that Extrae writes.
const (
	firstTracerEvent  = 30000000 // types below are the user's own
	counterSetEvent   = 41999999
	instructionsEvent = 42000050
	cyclesEvent       = 42000059
	firstMPIEvent     = 50000001 // point-to-point; then collective, other, one-sided and I/O
	collectiveEvent   = 50000002
	lastMPIEvent      = 50000005
	rootEvent         = 50100003 // only on the root
	communicatorEvent = 50100004
	parallelEvent     = 60000001 // on the thread that opens an OpenMP region
	barrierEvent      = 60000005
	outlinedEvent     = 60000018 // on each thread, around its part of the region
	functionEvent     = 60000019
	taskEvent         = 60000023
	callerEvent       = 70000001
	callerLineEvent   = 80000001
)

const (
	idleState       = 0
	notCreatedState = 2
	firstClusterID  = 6 // of paraver.ClusterEvent; the values below are noise and filters
)

// A role says how a call depends on other threads.
type role uint8

const (
	local        role = iota // on none, unless a message ends in it
	blockingSend             // may wait for its receiver
	exchange                 // sends and receives
	completion               // receives, or waits for requests
	idling                   // an OpenMP worker between regions
	exit                     // the end of a thread

	teamBarrier // waits for the threads of its task
	allToAll    // waits for all
	fromRoot    // waits for the root
	toRoot      // the root waits for all
	prefix      // waits for the lower ranks
	loose       // may wait for any member, and may leave without
)

func (r role) collective() bool { return r > teamBarrier }

// roleOf goes by the name, since Extrae's numbers have grown with each version.
// A non-blocking collective is local: no record ties it to its completion.
func roleOf(name string) role {
	switch strings.TrimPrefix(strings.ToLower(name), "mpi_") {
	case "send", "ssend", "rsend":
		return blockingSend
	case "sendrecv", "sendrecv_replace":
		return exchange
	case "recv", "mrecv", "wait", "waitall", "waitany", "waitsome":
		return completion
	case "barrier", "allreduce", "alltoall", "allgather", "reduce_scatter", "reduce_scatter_block":
		return allToAll
	case "bcast", "scatter", "scatterv":
		return fromRoot
	case "reduce", "gather", "gatherv":
		return toRoot
	case "scan", "exscan":
		return prefix
	case "alltoallv", "alltoallw", "allgatherv", "init", "init_thread", "finalize",
		"comm_create", "comm_dup", "comm_split", "comm_split_type", "cart_create":
		return loose
	}
	return local
}

// mpiNames serve a trace without its .pcf.
var mpiNames = map[uint64]string{
	1: "Send", 2: "Recv", 3: "Isend", 4: "Irecv", 5: "Wait", 6: "Waitall", 7: "Bcast", 8: "Barrier", 9: "Reduce",
	10: "Allreduce", 11: "Alltoall", 12: "Alltoallv", 13: "Gather", 14: "Gatherv", 15: "Scatter", 16: "Scatterv",
	17: "Allgather", 18: "Allgatherv", 19: "Comm_rank", 20: "Comm_size", 22: "Comm_dup", 25: "Comm_free",
	31: "Init", 32: "Finalize", 41: "Sendrecv", 43: "Cart_create",
}

// stateRoles serve a thread that has states but no calls.
var stateRoles = map[uint32]role{
	3: completion, 4: blockingSend, 6: local, 8: completion, 9: completion, 10: local, 11: local, 13: loose, 16: exchange,
}

var stateNames = map[uint32]string{
	idleState: "Idle", notCreatedState: "Not created", 3: "Waiting a message", 4: "Blocking Send", 5: "Synchronization",
	7: "Scheduling and Fork/Join", 8: "Wait/WaitAll", 12: "I/O", 13: "Group Communication", 14: "Tracing Disabled",
}

func stateName(pcf *paraver.PCF, state uint32) string {
	if name := pcf.StateName(state); name != "" {
		return plain.Line(name)
	}
	if name, ok := stateNames[state]; ok {
		return name
	}
	return fmt.Sprint("state ", state)
}

func isMPI(event uint32) bool { return firstMPIEvent <= event && event <= lastMPIEvent }

// frameName names what an event enters, or returns "" for a user's event whose
// value has no name and so is a measure rather than a place.
func frameName(pcf *paraver.PCF, e paraver.Event) string {
	name := functionName(pcf.ValueName(e.Type, e.Value))
	switch {
	case e.Type == barrierEvent:
		return "OpenMP barrier"
	case name != "" || e.Type < firstTracerEvent:
		return name
	case !isMPI(e.Type):
		return fmt.Sprint("function ", e.Value)
	case mpiNames[e.Value] != "":
		return "MPI_" + mpiNames[e.Value]
	}
	return fmt.Sprint("MPI_call_", e.Value)
}

// functionName returns the whole of a name that Extrae wrote as "sho..rt [whole]".
func functionName(label string) string {
	if short, whole, ok := strings.Cut(label, " ["); ok && strings.Contains(short, "..") {
		label = strings.TrimSuffix(whole, "]")
	}
	return plain.Line(label)
}

// callerName returns "" for a caller that Extrae could not resolve.
func callerName(label string) string {
	if label == "Unresolved" || label == "_NOT_Found" {
		return ""
	}
	name := functionName(label)
	if _, procedure, ok := strings.Cut(name, "_MOD_"); ok && strings.HasPrefix(name, "__") {
		return procedure // as gfortran writes one of a module
	}
	return name
}

// sourceLine turns "71 (balance.F90, program)" into "balance.F90:71".
func sourceLine(label string) string {
	if _, whole, ok := strings.Cut(label, " ["); ok {
		label = strings.TrimSuffix(whole, "]")
	}
	line, rest, ok := strings.Cut(label, " (")
	if !ok || line == "0" {
		return ""
	}
	file, _, _ := strings.Cut(strings.TrimSuffix(rest, ")"), ", ")
	return plain.Line(file + ":" + line)
}
