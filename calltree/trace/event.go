package trace

import (
	"context"
	"fmt"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
)

// A Source is a trace that can be read.
type Source interface {
	// Read calls visit for each event, which is valid only during that call. It fills in h,
	// which starts empty. Unless the trace comes through a pipe, it may be read again, and
	// then gives the same events.
	Read(ctx context.Context, want Selection, h *Header, visit func(*Event)) error
}

// A Selection says what a visitor needs. A source may give more.
type Selection struct {
	Kinds    Kind     // They are joined with |.
	Counters []string // These name the counters of bursts. With none, bursts have all.
	// Ranks, unless it is nil, tells which ranks are wanted, in every program. It may be called from any goroutine.
	Ranks func(rank int) bool
}

// A Header describes a trace. Its threads are known before the first event, and a region
// or a counter before the first event that refers to it. The rest is known at the end.
type Header struct {
	Name     string   // of the file, for messages
	Date     string   // as the trace has it
	Ranks    []int    // This is the number of processes of each program.
	Threads  []Thread // They are in the order of their programs, ranks and indices.
	Regions  []*Region
	Counters []string // They have PAPI's names where it has any.
	Ticks    bool     // The trace does not tell how fast its clock runs, so times count its ticks.

	// Begin and End bound the run, or the part of it that is read. Begin is 0 but for a [Window].
	Begin, End int64
	Cut        bool // The trace is cut short at End, so states and bursts may reach beyond it.
	FromStart  bool // It is known that no thread lacks its first calls, as it may in a piece of a longer trace.
	// LocalNames tells that the name of some region depends on which ranks were read, as when
	// a function is known only by its address in the first process that runs it.
	LocalNames bool
	Warnings   []perfwarp.Warning
}

// The names of the counters that analyses go by.
const (
	Instructions = "PAPI_TOT_INS"
	Cycles       = "PAPI_TOT_CYC"
)

// Define adds a region to the header.
func (h *Header) Define(r Region) *Region {
	r.ID = len(h.Regions)
	h.Regions = append(h.Regions, &r)
	return &r
}

// A Thread is a thread of a process, or a stream of a device that the process drives.
type Thread struct {
	Program, Rank, Index int // They count from 0. The thread with index 0 is the process's main one.
	Node                 int // It counts from 1, and is 0 if it is unknown.
	// Device is "" unless this is a stream. It is then the same for all streams of one device.
	// A source may learn it only from the stream's first kernel.
	Device string
	// DeviceByNumber tells that Device only has the number under which the process sees its device.
	// Other processes may see other devices under the same number.
	DeviceByNumber bool
}

// String returns "program.rank.index", each counted from 1 as Paraver shows them.
func (t Thread) String() string { return fmt.Sprintf("%d.%d.%d", t.Program+1, t.Rank+1, t.Index+1) }

// A Kind is a kind of event.
type Kind uint16

// The kinds of event.
const (
	// Enter opens Region at Time. A Stack, if there is one, has the frames that lead to it and are
	// not entered on this thread, such as those from which another thread has forked it.
	Enter Kind = 1 << iota
	// Leave closes Region, which was open from Time to End. Every region is left.
	// Depth counts the open regions outside it. It is the innermost, unless regions overlap.
	Leave
	// State says that the thread is in the state Region from Time to End. It comes no later
	// than the other events at its End.
	State
	// Burst follows a state of computation, with its counters and its place in the program.
	Burst
	// Message is sent by the thread at Time, and has arrived at End.
	Message
	// Operation adds what it knows to the innermost open call.
	Operation
	// Phase gives a label from an earlier clustering to the burst that begins at Time. Value is
	// the label, which is negative for no cluster, and Region names it. A nil Region ends the phase.
	Phase
	// Sample gives the Stack that the thread was found in at Time.
	Sample
	// Summary says that Value nanoseconds of the computing state that lasts until Time were spent
	// in the calls Region, which the tracer summed and did not record. It follows that state.
	Summary
	// Amount adds Value to a Metric of the innermost open region, as a send adds to its bytes.
	Amount
	// Life is a thread's last event. The thread exists from Time to End.
	Life
)

// An Event is something that happens on one thread. Its Kind says which fields are set.
type Event struct {
	Kind      Kind
	Thread    int // This is an index of Header.Threads.
	Time, End int64
	Region    *Region
	Depth     int
	Value     int64
	Stack     []*Region        // The outermost comes first.
	Metric    *calltree.Metric // It has a name and a unit, and is the same pointer in all events of one reading.

	Burst     *BurstDetail
	Message   *MessageDetail
	Operation *OperationDetail
}

// A BurstDetail is what a burst adds to its event.
type BurstDetail struct {
	Place
	// Counters has the counts in the order of Header.Counters. One that is absent, or negative, is unknown.
	Counters []int64
	// Partial tells that some counter did not count throughout, as when sets of them take turns.
	Partial bool
}

// A MessageDetail is what a message adds to its event. Its times lie in the calls that handle it.
type MessageDetail struct {
	Receiver   int   // This is an index of Header.Threads.
	Posted     int64 // At this time the receiver asked for it.
	Completed  int64 // At this time the sender found it complete, if the send does not block. It is 0 if that is unknown.
	Bytes, Tag int64
}

// An OperationDetail describes a call. What is not known is zero.
type OperationDetail struct {
	// Object is the communicator, window or lock. All that take part have the same number for it.
	Object int64
	Root   bool // The thread is the root of the collective.
	// Between tells that the communicator joins two groups, each of which waits only for the other.
	Between bool
}
