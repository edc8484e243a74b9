package chrome

import (
	"bytes"
	"regexp"
	"strings"
)

// A Span is a stretch of time in which a thread or a stream does one thing.
type Span struct {
	*Activity
	Track      *Track
	Begin, End int64 // These are nanoseconds on the file's own clock.
	// Correlation is the same for a call and for the device work that it launches. It is 0 if there is none.
	Correlation int64
	Bytes       int64 // This is the size of a copy. It is -1 if the trace does not tell.

	paired bool // It is made of two events, and so comes when it ends.
}

// An Activity is what spans of one name and class share. A reader makes each only once.
type Activity struct {
	ID    int // It counts from 0.
	Name  string
	Class Class
}

// A Track is a thread of the host or a stream of a device. A reader makes each only once.
type Track struct {
	ID int // It counts from 0.
	// Process and Thread are the pid and the tid. For a stream, they are the device and the stream's number.
	Process, Thread string
	Device          bool
}

// A Class is a kind of span. Classes are joined with |.
type Class uint16

// These are the classes of the host's spans. Of two spans with the same times, that of the earlier class lies outside.
const (
	Plain      Class = 1 << iota // It has no category of PyTorch's.
	Step                         // It is a step of the profiler, named ProfilerStep#N.
	Annotation                   // It is a region of record_function.
	Python                       // It is a call of a Python function.
	Operator                     // It is an operator, such as aten::mm.
	Call                         // It is a call to the device's runtime or driver.

	// These are the classes of a device's work.
	Computation
	Communication
	Memory    // It copies or fills memory.
	Auxiliary // It is any other work.

	// Host and Device join the classes of each side.
	Host   = Plain | Step | Annotation | Python | Operator | Call
	Device = Computation | Communication | Memory | Auxiliary
)

// classOf returns the class of an event by its category, or 0 if it is no activity of a thread or a
// stream. The names of steps and kernels tell more; see refine.
func classOf(e *event) Class {
	switch string(e.category) {
	case "cpu_op", "Operator":
		return Operator
	case "user_annotation":
		return Annotation
	case "python_function":
		return Python
	case "cuda_runtime", "cuda_driver", "mtia_runtime", "xpu_runtime", "xpu_driver", "privateuse1_runtime", "privateuse1_driver":
		return Call
	case "kernel", "mtia_ccp_events":
		return Computation
	case "gpu_memcpy", "gpu_memset":
		return Memory
	case "cuda_sync", "cuda_event", "gpu_user_annotation", "cuda_profiler_range":
		return 0
	case "Trace":
		if bytes.HasPrefix(e.name, []byte("PyTorch Profiler")) {
			return 0
		}
	case "overhead":
		if string(e.process) == "-1" {
			return 0
		}
	}
	if e.correlation != nil { // PyTorch wrote these common words before version 1.13.
		switch string(e.category) {
		case "Runtime":
			return Call
		case "Kernel":
			return Computation
		case "Memcpy", "Memset":
			return Memory
		}
	}
	return Plain
}

// These patterns sort kernels by name, since a trace gives them all one category. They follow Holistic Trace
// Analysis, but match whole words where it would take hipblasGemm, SyncBatchNorm or loadmatrix for no computation.
var (
	// The last three are the reductions of vLLM, and of PyTorch's symmetric memory.
	communicates = regexp.MustCompile(`^(void )?(nccl|rccl|hccl|msccl)|nccl(Dev)?Kernel|cross_device_reduce|(one|two)_shot_all_reduce|multimem_all_(reduce|gather)`)
	copies       = regexp.MustCompile(`^(hip)?(Memcpy|Memset)|^dma(\b|_)`)
	assists      = regexp.MustCompile(`Memcpy|Memset|(\b|_)dma(\b|_)|\bSync$|` +
		`^(Stream Wait Event|runFunction|job_exe|packet|pe_exe|cpum_exe_subgraph|collective_subgraph_execution|cuda.*LaunchKernel)`)
)

// refine returns the class of a span, given that of its category and its name.
func refine(class Class, name string) Class {
	switch {
	case class&(Annotation|Operator) != 0 && strings.HasPrefix(name, "ProfilerStep#"):
		return Step
	case class == Operator && (strings.HasPrefix(name, "enumerate(DataLoader)#") || strings.HasPrefix(name, "Optimizer.")):
		return Annotation // Old versions of PyTorch have no category for those.
	case class != Computation:
		return class
	case communicates.MatchString(name):
		return Communication
	case copies.MatchString(name):
		return Memory
	case assists.MatchString(name):
		return Auxiliary
	}
	return Computation
}

// IsMarker reports whether an activity of a device only marks a place in its stream, or waits for one.
// MTIA lists those among its kernels.
func (a *Activity) IsMarker() bool {
	return a.Class&Device != 0 && (a.Name == "event_wait" || a.Name == "event_record")
}

// withoutAddress shortens "<built-in method mm of Tensor object at 0x7f00>", so that all calls of a method have one name.
func withoutAddress(key []byte) []byte {
	at := bytes.LastIndex(key, []byte(" at 0x"))
	if at < 0 || key[len(key)-1] != '>' {
		return key
	}
	return append(key[:at], '>')
}
