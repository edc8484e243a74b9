package trace

import "strings"

// A Region is something that a thread can be in: a function, a call or a state.
type Region struct {
	ID    int // This is its index in Header.Regions.
	Name  string
	Line  string // This is its place in the source, as "file:line", or "".
	Model Model
	Role  Role
	// Track names the regions that nest with this one, if they may overlap with the others of its model.
	Track string
}

// A Model is the programming model that a region belongs to.
type Model string

// The models that analyses tell apart. A source may name others.
const (
	User   Model = ""
	MPI    Model = "MPI"
	OpenMP Model = "OpenMP"
)

// A Role says what a thread does in a region, and so how it depends on other threads.
type Role uint8

// These roles are those of the program's own code.
const (
	Function Role = iota // It is a function, or a region that the user marked.
	Part                 // It is one thread's part of a parallel region.
	Task                 // It is a task, or the function of a thread.
	Fork                 // It is a whole parallel region, on the thread that opens it.
)

// These roles are those of states. A state may also have the role of a call.
const (
	Computing Role = iota + 16
	Idle
	Absent // The thread does not exist yet.
	Paused // It is any other state, such as I/O.
)

// These roles are those of calls.
const (
	Local       Role = iota + 32 // It needs no other thread, unless a message ends in it.
	Send                         // It may wait for its receiver.
	Exchange                     // It sends and receives.
	Complete                     // It receives, or waits for requests.
	TeamBarrier                  // It waits for the threads of its process.
)

// These roles are those of collective calls.
const (
	AllToAll Role = iota + 64 // It waits for all members.
	FromRoot                  // It waits for the root.
	ToRoot                    // The root waits for all members.
	Prefix                    // It waits for the lower ranks.
	Loose                     // It may wait for any member, and may leave without.
)

// IsCode reports whether the role is one of code that computes.
func (r Role) IsCode() bool { return r < Fork }

// IsState reports whether only a state can have the role.
func (r Role) IsState() bool { return Computing <= r && r < Local }

// IsCall reports whether the role is that of a call to a parallel runtime.
func (r Role) IsCall() bool { return r >= Local }

// IsCollective reports whether the role is that of a collective call.
func (r Role) IsCollective() bool { return r >= AllToAll }

// MPICall returns the region of a call of MPI, given its name in any letter case.
func MPICall(name string) Region {
	return Region{Name: name, Model: MPI, Role: mpiRole(strings.TrimPrefix(strings.ToLower(name), "mpi_"))}
}

func mpiRole(name string) Role {
	switch name {
	case "send", "ssend", "rsend":
		return Send
	case "sendrecv", "sendrecv_replace":
		return Exchange
	case "recv", "mrecv", "wait", "waitall", "waitany", "waitsome":
		return Complete
	case "barrier", "allreduce", "alltoall", "allgather", "reduce_scatter", "reduce_scatter_block":
		return AllToAll
	case "bcast", "scatter", "scatterv":
		return FromRoot
	case "reduce", "gather", "gatherv":
		return ToRoot
	case "scan", "exscan":
		return Prefix
	case "alltoallv", "alltoallw", "allgatherv", "init", "init_thread", "finalize",
		"comm_create", "comm_dup", "comm_split", "comm_split_type", "cart_create":
		return Loose
	}
	return Local
}

// name returns the name of a region that may be nil.
func (r *Region) name() string {
	if r == nil {
		return ""
	}
	return r.Name
}
