package trace

// A Region is something that a thread can be in: a function, a call or a state.
type Region struct {
	ID    int // This is its index in Header.Regions.
	Name  string
	Line  string // This is its place in the source, as "file:line", or "".
	Model Model
	Role  Role
	// Nonblocking tells that the call only starts what its role says, and a later one completes it.
	Nonblocking bool
	// Remote tells that a Transfer is an exchange with other ranks, as a kernel of NCCL is. It may wait for them.
	Remote bool
	// Awaits and Signals tie calls that have no message between them. A call that awaits a
	// signal waits for the last call of another thread that gives it meanwhile.
	Awaits, Signals Signal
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
	Kernel               // It runs on a stream of a device.
	Fork                 // It is a whole parallel region, on the thread that opens it.
)

// These roles are those of states. A state may also have the role of a call.
const (
	Computing Role = iota + 16
	Idle
	Absent   // The thread does not exist yet.
	Untraced // The tracer is switched off.
	Summed   // The thread computes, but for the calls of which a Summary tells.
	Transfer // It copies memory, as to a device.
	Paused   // It is any other state, such as I/O.
)

// These roles are those of calls.
const (
	Local       Role = iota + 32 // It needs no other thread, unless a message ends in it.
	Send                         // It may wait for its receiver.
	Exchange                     // It sends and receives.
	Receive                      // It waits for a message.
	Probe                        // It waits for a message that a later call receives.
	Complete                     // It waits for requests.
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

// A Signal is something that one thread does and another may wait for. Signals are joined with |.
type Signal uint16

// These signals pass between the threads of one process.
const (
	Unlock    Signal = 1 << iota
	Wake             // A condition is signalled.
	TaskStart        // A task or a thread is created.
	TaskEnd          // Each region with the role Task gives it as it ends.
	Launch           // The host gives a device work.
	KernelEnd        // Each region with the role Kernel gives it as it ends.

	// These pass between the processes of one program.
	Exposure     // A window is opened to one-sided access.
	Access       // Such an access is complete.
	WindowUnlock // A window is unlocked.
)

// name returns the name of a region that may be nil.
func (r *Region) name() string {
	if r == nil {
		return ""
	}
	return r.Name
}
