package insight

import (
	"fmt"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/internal/extrae"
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

func isMPI(event uint32) bool { return extrae.IsMPI(event) }

func frameName(pcf *paraver.PCF, e paraver.Event) string {
	return extrae.FrameName(e.Type, e.Value, pcf.ValueName(e.Type, e.Value))
}
