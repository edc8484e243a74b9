package insight

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
)

// A Ratio is a quotient, usually a fraction of 1. It is NaN, and null in JSON,
// where the trace cannot tell.
type Ratio float64

var unknown = Ratio(math.NaN())

// Known reports whether r has a value.
func (r Ratio) Known() bool { return !math.IsNaN(float64(r)) }

// String returns r as a percentage, or "n/a".
func (r Ratio) String() string {
	if !r.Known() {
		return "n/a"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(r))
}

// MarshalJSON returns a number or null.
func (r Ratio) MarshalJSON() ([]byte, error) {
	if !r.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(r))
}

func ratio(part, whole float64) Ratio {
	if !(whole > 0) {
		return unknown
	}
	return Ratio(part / whole)
}

func seconds[T int64 | float64](nanos T) float64 { return float64(nanos) / 1e9 }

// Efficiency holds the POP efficiencies of one run. Useful time is time in the
// state Running. Without any, the ratios are unknown.
type Efficiency struct {
	// Tasks and Threads are those of the header, idle ones included, in the
	// applications that compute at all. That leaves out a monitor traced beside them.
	Tasks   int `json:"tasks"`
	Threads int `json:"threads"`
	// Runtime is the header's, or the end of the last state if that is later. For
	// a cut trace under Options.KeepPartial, it is the time of the last record.
	Runtime   float64 `json:"runtime_seconds"`
	Useful    float64 `json:"useful_seconds"`     // of all threads
	MaxUseful float64 `json:"max_useful_seconds"` // of one

	Parallel      Ratio `json:"parallel_efficiency"`      // LoadBalance * Communication
	LoadBalance   Ratio `json:"load_balance"`             // mean useful time / MaxUseful
	Communication Ratio `json:"communication_efficiency"` // MaxUseful / Runtime
	// Serialisation and Transfer are the factors of Communication. They compare
	// with a replay in which calls only wait and never take time, so only
	// [Trace.Analyze] knows them.
	Serialisation Ratio `json:"serialisation_efficiency"`
	Transfer      Ratio `json:"transfer_efficiency"`

	// Instructions and Cycles are sums over useful time. They are 0 unless nine
	// tenths of it have readings.
	Instructions float64 `json:"useful_instructions,omitempty"`
	Cycles       float64 `json:"useful_cycles,omitempty"`

	Warnings []Warning `json:"-"`
}

func (r *recorder) efficiency() *Efficiency {
	h := &r.header
	e := &Efficiency{Runtime: seconds(h.End), Serialisation: unknown, Transfer: unknown}
	computes := make([]bool, len(h.Ranks))
	var useful float64
	for _, l := range r.logs {
		if l != nil && l.useful > 0 {
			useful += float64(l.useful)
			e.MaxUseful = max(e.MaxUseful, seconds(l.useful))
			computes[h.Threads[l.thread].Program] = true
		}
	}
	e.Useful = seconds(useful)
	for i, ranks := range h.Ranks {
		if computes[i] || useful == 0 {
			e.Tasks += ranks
		} else {
			r.warnf("application %d never computes, so its threads do not count in the efficiencies", i+1)
		}
	}
	empty := e.Tasks
	for _, t := range h.Threads {
		if computes[t.Program] || useful == 0 {
			e.Threads, empty = e.Threads+1, empty-(1-min(t.Index, 1))
		}
	}
	if empty > 0 {
		r.warnf("%d of %d tasks have no threads, as after a failed merge; the results cover only the rest", empty, e.Tasks)
	}
	e.Warnings = slices.Concat(h.Warnings, r.warnings.List())
	e.LoadBalance = ratio(e.Useful/float64(e.Threads), e.MaxUseful)
	if e.Communication = unknown; useful > 0 {
		e.Communication = ratio(e.MaxUseful, e.Runtime)
	}
	e.Parallel = e.LoadBalance * e.Communication
	if r.counted >= 0.9*useful && r.instructions > 0 && r.cycles > 0 {
		e.Instructions, e.Cycles = r.instructions, r.cycles
	}
	return e
}
