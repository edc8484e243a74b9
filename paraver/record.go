package paraver

import "strconv"

// A Kind is a kind of record. In [Options.Kinds], kinds are joined with |.
type Kind uint8

// The kinds of record.
const (
	State      Kind = 1 << iota // what a thread does from one time to another
	Events                      // types and values at one instant
	Message                     // from one thread to another
	Collective                  // a collective call in old traces; newer ones use events
)

// Running is the state of a thread that computes.
const Running = 1

// A Record is one line of a trace. Times are in [Header.Unit].
type Record struct {
	Kind   Kind
	Thread int   // an index of Header.Threads; for a message, the sender
	CPU    int   // from 1, or 0 if unknown
	Time   int64 // for a state, its beginning; for a message, the logical send
	End    int64 // of a state, in rare traces before Time; otherwise the same as Time
	Offset int64 // of the line in the text; see Range

	// Only the field for Kind is set.
	State     uint32
	Events    []Event
	Transfer  *Transfer  // of a Message
	Operation *Operation // of a Collective
}

// An Event is a type and its value. For a call, a value other than 0 enters it
// and 0 leaves it.
type Event struct {
	Type uint32
	// Negative says that the value is int64(Value), which is below zero. Traces hold both negative
	// values and values above 2^63, so no 64-bit type alone would do.
	Negative bool
	Value    uint64
}

// String returns "type:value", as in the trace.
func (e Event) String() string {
	value := strconv.FormatUint(e.Value, 10)
	if e.Negative {
		value = strconv.FormatInt(int64(e.Value), 10)
	}
	return strconv.FormatUint(uint64(e.Type), 10) + ":" + value
}

// A Transfer is what a message adds to its [Record]. A logical time is that of
// the program's call, and a physical one is when the data moved.
type Transfer struct {
	PhysicalSend    int64
	Receiver        int // an index of Header.Threads
	ReceiverCPU     int
	LogicalReceive  int64
	PhysicalReceive int64
	Bytes, Tag      int64
}

// An Operation is what a collective adds to its [Record].
type Operation struct {
	Communicator   int64
	Sent, Received int64 // bytes
	ID, Root       int64
}
