package insight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Study says how the problem of a series grows with its threads.
type Study uint8

// The kinds of study.
const (
	// Automatic is weak if the instructions grow on average by over nine tenths as much as the threads,
	// as in BasicAnalysis. Otherwise it is strong, since more useful time may as well be a loss.
	Automatic Study = iota
	Strong          // The problem stays the same.
	Weak            // The problem of each thread stays the same.
)

// UnmarshalText reads "strong" or "weak", so that a study can be a flag.
func (s *Study) UnmarshalText(text []byte) error {
	*s = map[string]Study{"strong": Strong, "weak": Weak}[strings.ToLower(string(text))]
	if *s == Automatic {
		return fmt.Errorf("scaling is strong or weak, not %q", text)
	}
	return nil
}

// Scaling compares a run with the reference of its series, the run with the
// fewest threads. The ratios that need counters are unknown without them.
type Scaling struct {
	// Weak tells that the work of the series grows with its threads. Speedup,
	// Computation and Instruction then allow for that.
	Weak    bool  `json:"weak"`
	Speedup Ratio `json:"speedup"` // This is the reference's runtime over this run's.

	Global      Ratio `json:"global_efficiency"`       // This is Computation times the parallel efficiency.
	Computation Ratio `json:"computation_scalability"` // This is the reference's useful time over this run's. The next three are its factors.
	IPC         Ratio `json:"ipc_scalability"`
	Instruction Ratio `json:"instruction_scalability"`
	Frequency   Ratio `json:"frequency_scalability"`

	DeviceGlobal      Ratio `json:"device_global_efficiency"`       // This is DeviceComputation times the devices' parallel efficiency.
	DeviceComputation Ratio `json:"device_computation_scalability"` // This is Computation for the time of kernels.

	MeanIPC Ratio `json:"ipc"`
	MeanGHz Ratio `json:"frequency_ghz"`
}

// Scale tells how well a program scales. It takes the efficiencies of some runs of different sizes, and compares
// each with the run that has the fewest threads. The result has the speedup, the global efficiency and the
// scalabilities of each run, in the given order. Despite its name, it multiplies nothing and changes no run.
//
// It takes the problem to be the same in all runs, unless their counts of instructions show that it grows with
// the threads. To say which it is, call Strong.Scale or Weak.Scale. For whole traces, [AnalyzeSeries]
// gives the same figures, and also those of the iterations and the reasons why they fall.
func Scale(runs ...Efficiency) []Scaling { return Automatic.Scale(runs...) }

// Scale returns the scalabilities of each run of a series, in the given order,
// as BSC's BasicAnalysis defines them.
func (s Study) Scale(runs ...Efficiency) []Scaling {
	if len(runs) == 0 {
		return nil
	}
	ref := slices.MinFunc(runs, bySize)
	weak := s.isWeak(runs)
	table := make([]Scaling, len(runs))
	for i, e := range runs {
		table[i] = compare(e, ref, weak, 1)
	}
	return table
}

func (s Study) isWeak(runs []Efficiency) bool {
	return s == Weak || s == Automatic && len(runs) > 1 && growth(runs) > 0.9
}

func bySize(a, b Efficiency) int { return cmp.Compare(a.Threads, b.Threads) }

// compare compares a run with the reference, given how many times as many iterations it has.
func compare(e, ref Efficiency, weak bool, iterations Ratio) Scaling {
	work := iterations
	if weak {
		work *= ratio(float64(e.Threads), float64(ref.Threads))
	}
	scale := func(own, reference float64) Ratio {
		if !(reference > 0) {
			return unknown
		}
		return work * ratio(reference, own)
	}
	s := Scaling{
		Weak: weak, Speedup: scale(e.Runtime, ref.Runtime), Computation: scale(e.Useful, ref.Useful), Instruction: scale(e.Instructions, ref.Instructions),
		DeviceComputation: scale(e.DeviceUseful, ref.DeviceUseful), MeanIPC: e.ipc(), MeanGHz: e.ghz(), IPC: e.ipc() / ref.ipc(), Frequency: e.ghz() / ref.ghz(),
	}
	if !e.Parallel.Known() || !ref.Parallel.Known() {
		s.Computation = unknown
	}
	s.Global, s.DeviceGlobal = s.Computation*e.Parallel, s.DeviceComputation*e.DeviceParallel
	return s
}

func (e Efficiency) ipc() Ratio { return ratio(e.Instructions, e.Cycles) }

func (e Efficiency) ghz() Ratio {
	if e.Cycles == 0 {
		return unknown
	}
	return ratio(e.Cycles/1e9, e.Useful)
}

// growth returns by how much of the growth of the threads the instructions grow on
// average. It is unknown if no larger run than the reference has counted them.
func growth(runs []Efficiency) Ratio {
	ref := slices.MinFunc(runs, bySize)
	var sum, n float64
	for _, e := range runs {
		if e.Threads > ref.Threads && e.Instructions > 0 && ref.Instructions > 0 {
			sum, n = sum+e.Instructions/ref.Instructions*float64(ref.Threads)/float64(e.Threads), n+1
		}
	}
	return ratio(sum, n)
}
