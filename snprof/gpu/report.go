package gpu

import (
	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/snprof"
)

// A Report is the verdict on a trace, with the evidence.
type Report struct {
	snprof.Diagnosis
	Breakdown
	Warnings []perfwarp.Warning `json:"-"`
}

// A Breakdown is what a trace tells beyond the verdict.
type Breakdown struct {
	GPU   Device `json:"gpu"`
	Steps []Step `json:"steps"` // These are the profiler's, in the order of time.
	Ranks []Rank `json:"ranks"`
	Lag   *Lag   `json:"lagging_rank"` // It is nil if no rank lags, or if the ranks lag in turn.
}

// A Device describes the work of a run's devices. Its Times are means over ranks, and the rest are sums.
type Device struct {
	Times
	Launches  Launches   `json:"launches"`
	Transfers []Transfer `json:"transfers"`   // The longest comes first.
	Kernels   []Kernel   `json:"top_kernels"` // These are the ten that take longest in all.
}

// Times say how long a rank's devices do what, in seconds. Work that runs on several streams or devices at once counts once.
type Times struct {
	Window     float64 `json:"window_seconds"` // It lasts from the first work to the last, and is the sum of the next three.
	Idle       float64 `json:"idle_seconds"`
	Compute    float64 `json:"compute_seconds"`
	NonCompute float64 `json:"non_compute_seconds"` // The device works and does not compute.

	Memory        float64 `json:"memory_seconds"`
	Communication float64 `json:"communication_seconds"`
	Exposed       float64 `json:"exposed_communication_seconds"` // The device communicates and does not compute.
	// Overlap is the percentage of the communication during which the device also computes. It is nil without communication.
	Overlap *float64 `json:"overlap"`
	// Causes splits the idle time.
	Causes Causes `json:"idle_by_cause"`
}

// Causes are the seconds of the gaps between a device's work, by the work that ends each gap.
type Causes struct {
	HostWait   float64 `json:"host_wait_seconds"`   // Its launch began only within the gap.
	KernelWait float64 `json:"kernel_wait_seconds"` // It did not, and the gap is under 30 µs.
	Other      float64 `json:"other_seconds"`       // The gap is longer, as when a stream waits for an event.
}

// Launches describe the device's work whose launch the trace has. A delay lasts from the return of the call to the start of the work.
type Launches struct {
	Count        int     `json:"count"`
	CallSeconds  float64 `json:"call_seconds"` // The host spends these in the calls.
	DelaySeconds float64 `json:"delay_seconds"`
	LongestDelay float64 `json:"longest_delay_seconds"`
	Delayed      int     `json:"delayed"` // This many start more than 100 µs late, which means that the host is ahead.
	Short        int     `json:"short"`   // This many are shorter than their launch call. The kernels of a graph do not count.
}

// A Transfer is all copies or fills of one kind.
type Transfer struct {
	Name    string   `json:"name"`
	Count   int      `json:"count"`
	Seconds float64  `json:"seconds"`
	Bytes   *float64 `json:"bytes"` // It is nil unless the trace has the size of each.
}

// A Kernel is all runs of the kernels of one name.
type Kernel struct {
	Name    string  `json:"name"`
	Count   int     `json:"count"`
	Seconds float64 `json:"seconds"`
	Percent float64 `json:"percent"` // This is its share of all kernels' time.
	// Operator has launched most of that time, through Call. It is the innermost operator around the
	// call, or else the innermost annotation. Either is "" if the trace does not tell.
	Operator string `json:"operator"`
	Call     string `json:"call"`
	// Communicates tells that it is a kernel of NCCL or the like.
	Communicates bool `json:"communicates"`
}

// A Share is the verdict on a part of a run.
type Share struct {
	Verdict     snprof.Verdict `json:"verdict"`
	Seconds     float64        `json:"total_seconds"`
	HostPercent float64        `json:"host_percent"`
	TopHostStep string         `json:"top_host_step"`
}

// A Step is one step of the profiler, on the ranks that set its pace.
type Step struct {
	Name string `json:"name"`
	Share
	Compute float64 `json:"compute_seconds"`
	Exposed float64 `json:"exposed_communication_seconds"`
	Lag     *Lag    `json:"lagging_rank,omitempty"`
}

// A Rank is one process of a run.
type Rank struct {
	Rank int    `json:"rank"`
	File string `json:"file"`
	Share
	GPU     Times    `json:"gpu"`
	Streams []Stream `json:"streams"`
	Devices []Usage  `json:"devices"`
}

// A Usage says how long one device of a rank works, in seconds, whatever the others do meanwhile.
type Usage struct {
	Device  string  `json:"device"`
	Compute float64 `json:"compute_seconds"`
	Idle    float64 `json:"idle_seconds"` // It lies within the window of all the rank's devices.
}

// A Stream has the idle time of one stream, whatever the others do meanwhile.
type Stream struct {
	Device string `json:"device"`
	Stream string `json:"stream"`
	Causes
}

// A Lag names the rank that the others wait for. Its seconds are what it takes more than their median.
type Lag struct {
	Rank    int     `json:"rank"`
	Seconds float64 `json:"seconds"` // This is the excess of its time outside communication that no computation hides.
	Host    float64 `json:"host_seconds"`
	Compute float64 `json:"compute_seconds"`
	AsSlow  []int   `json:"ranks_as_slow,omitempty"` // These ranks lag nearly as much.
}
