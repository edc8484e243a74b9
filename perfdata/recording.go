package perfdata

import (
	"math"
	"slices"
	"time"
)

// A Recording is all that is known of one run. It is plain data, which other
// readers may fill too. No method changes it, so many goroutines may read one.
//
// Time stamps are nanoseconds on the recording's clock, and 0 means unknown.
type Recording struct {
	// Metadata describes the run. A perf.data file gives those of "host",
	// "kernel", "arch", "cpu", "perf" and "command" that it stores.
	Metadata map[string]string
	Events   []Event
	// Threads are in the order of their first appearance, so parents come first.
	Threads []*Thread
	// Binaries are the files whose symbols were used to name frames.
	Binaries []Binary
	// Begin and End are the first and the last time stamp.
	Begin, End uint64
	// OffCPU says that time off the CPU was recorded.
	OffCPU bool
	// BlockedOnly says that the recorder saw no preemption, as with BPF and Adaptyst.
	// The preempted time of the threads is then unknown, and not 0.
	BlockedOnly bool
	Quality     Quality
	Warnings    []Warning
}

// Knows reports whether the threads' time in a state was recorded.
func (r *Recording) Knows(s State) bool {
	if s == Running {
		return slices.ContainsFunc(r.Events, func(e Event) bool { return e.Clock }) ||
			slices.ContainsFunc(r.Threads, func(t *Thread) bool { return t.OnCPU != 0 })
	}
	return r.OffCPU && (s == Blocked || !r.BlockedOnly)
}

// A Binary is an executable or a library that was found and fits the recording.
type Binary struct {
	// Path is as recorded, and as in [Frame].
	Path string
	// Written is when the file was last modified, or when the program ran if that is earlier. A
	// source file that is newer may differ from what was compiled.
	Written time.Time
}

// An Event is something that perf sampled.
type Event struct {
	// Name is as recorded, modifiers included, such as "cycles:u".
	Name string
	// Unit is that of the weights: "ns", or "" for a count.
	Unit string
	// Clock says that the weights stand for time on the CPU. Of the clock events
	// of one file, only the first has it.
	Clock bool
	// Samples and Weight are the number of samples and the sum of their weights.
	Samples, Weight uint64
}

// Quality tells how far a recording can be trusted. A count that is high enough to matter also
// appears among the recording's warnings, with a remedy.
type Quality struct {
	// Lost counts the records that the kernel dropped, and Throttled the times
	// that it paused an event. Both make totals too low.
	Lost, Throttled uint64
	// Stacks counts the samples that have a call chain. Broken counts those that
	// were walked by frame pointers and look wrong: a function has none and hides its
	// caller, a return address is not in code, or the program's part has no caller.
	// Cut counts those that are [Truncated].
	Stacks, Broken, Cut uint64
	// Outgrown and Stuck are parts of Cut. Outgrown counts the stacks that go on past the bytes
	// that perf copied, and Stuck those that end in code without call frame information. The other
	// cut stacks reached the kernel's limit on depth, or that of the processor's last branch
	// record.
	Outgrown, Stuck uint64
	// Guessed counts the stacks that were unwound through code without call frame information, and
	// may lack a caller there.
	Guessed uint64
}

func (q Quality) plus(p Quality) Quality {
	return Quality{
		Lost: saturatingAdd(q.Lost, p.Lost), Throttled: q.Throttled + p.Throttled,
		Stacks: q.Stacks + p.Stacks, Broken: q.Broken + p.Broken, Cut: q.Cut + p.Cut,
		Outgrown: q.Outgrown + p.Outgrown, Stuck: q.Stuck + p.Stuck, Guessed: q.Guessed + p.Guessed,
	}
}

// A Thread is one task of the kernel. A process is the thread whose TID is its
// PID. An id that the kernel used twice gives two threads.
type Thread struct {
	PID, TID int
	// Source names the file that the thread is from.
	Source string
	// Label tells the processes of an MPI job apart, as "rank 3", and is otherwise "".
	Label string
	// Names are the thread's names in order, the inherited one first.
	Names []string
	// Parent is the thread that started this one, and Spawn its stack at that
	// moment. Each is nil if it was not recorded.
	Parent *Thread
	Spawn  *Stack
	// Begin and End are the times of creation and exit, and Execs those at which
	// the thread became another program.
	Begin, End uint64
	Execs      []uint64

	// OnCPU is the weight of the clock event, or without one the time from each
	// switch in to the next switch out.
	OnCPU time.Duration
	// Blocked and Preempted are the time off the CPU. A blocked thread waits for something, and a
	// preempted one is ready to run. With switch records, they sum the intervals from each switch
	// out to the next switch in. A recording by package record also includes the waits that were
	// under way at its start or its end.
	Blocked, Preempted time.Duration

	// Costs are what the thread spent, by stack, in time order.
	Costs []Cost
	// Waits are the stretches off the CPU whose times are known, in order. They
	// are for timelines; Costs has the same time by stack.
	Waits []Wait
}

// Name returns the thread's last name, or "[unknown]".
func (t *Thread) Name() string {
	if len(t.Names) == 0 {
		return unknownName
	}
	return t.Names[len(t.Names)-1]
}

const unknownName = "[unknown]"

// A State is what a thread is doing.
type State uint8

// The states of a thread.
const (
	Running   State = iota // on a CPU
	Blocked                // asleep, or just woken and not yet given a CPU
	Preempted              // ready to run, while another thread has the CPU
)

// String returns "running", "blocked" or "preempted".
func (s State) String() string {
	return [...]string{"running", "blocked", "preempted", "invalid"}[min(s, Preempted+1)]
}

// A Cost is a weight that is charged to a stack: a sample, a wait, or a sum of
// either.
type Cost struct {
	// Time is that of the sample, or the start of the wait. It is 0 for a sum.
	Time uint64
	// Weight is in the event's unit, or in nanoseconds for a wait.
	Weight uint64
	// Stack is nil if none was recorded.
	Stack *Stack
	// Event indexes [Recording.Events] if State is Running. Any other state makes
	// the cost a wait, which belongs to no event.
	Event int32
	State State
}

// A Wait is a stretch of time off the CPU.
type Wait struct {
	Begin, End uint64
	State      State
}

// saturatingAdd adds two weights. A sum that would overflow stays at the greatest value.
func saturatingAdd(a, b uint64) uint64 {
	if b > math.MaxUint64-a {
		return math.MaxUint64
	}
	return a + b
}

// addDuration adds nanoseconds to a duration, which saturates in the same way.
func addDuration(d *time.Duration, ns uint64) {
	*d = time.Duration(min(saturatingAdd(uint64(*d), ns), math.MaxInt64))
}
