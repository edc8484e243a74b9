package insight

import (
	"cmp"
	"slices"
)

// Scaling compares a run with the reference of its series, the run with the
// fewest threads. The ratios that need counters are unknown without them.
type Scaling struct {
	// Weak tells that the work of the series grows with its threads. Speedup,
	// Computation and Instruction then allow for that.
	Weak    bool  `json:"weak"`
	Speedup Ratio `json:"speedup"` // the reference's runtime / this one's

	Global      Ratio `json:"global_efficiency"`       // Computation * the parallel efficiency
	Computation Ratio `json:"computation_scalability"` // the reference's useful time / this one's; the product of the next three
	IPC         Ratio `json:"ipc_scalability"`
	Instruction Ratio `json:"instruction_scalability"`
	Frequency   Ratio `json:"frequency_scalability"`

	MeanIPC Ratio `json:"ipc"`
	MeanGHz Ratio `json:"frequency_ghz"`
}

// Scale returns the scalabilities of each run of a series, in the given order,
// as BSC's basicanalysis defines them. The series is weak if instructions (or
// else useful time) grow on average by over nine tenths as much as the threads.
func Scale(runs ...Efficiency) []Scaling {
	if len(runs) == 0 {
		return nil
	}
	ref := slices.MinFunc(runs, func(a, b Efficiency) int { return cmp.Compare(a.Threads, b.Threads) })
	weak := isWeak(ref, runs)
	table := make([]Scaling, len(runs))
	for i, e := range runs {
		growth := Ratio(1)
		if weak {
			growth = ratio(float64(e.Threads), float64(ref.Threads))
		}
		s := Scaling{
			Weak: weak, Speedup: growth * ratio(ref.Runtime, e.Runtime), MeanIPC: e.ipc(), MeanGHz: e.ghz(),
			Computation: growth / ratio(e.Useful, ref.Useful), Instruction: growth / ratio(e.Instructions, ref.Instructions),
			IPC: e.ipc() / ref.ipc(), Frequency: e.ghz() / ref.ghz(),
		}
		if e.Useful == 0 {
			s.Computation = unknown
		}
		if e.Instructions == 0 {
			s.Instruction = unknown
		}
		s.Global = s.Computation * e.Parallel
		table[i] = s
	}
	return table
}

func (e Efficiency) ipc() Ratio { return ratio(e.Instructions, e.Cycles) }

func (e Efficiency) ghz() Ratio {
	if e.Cycles == 0 {
		return unknown
	}
	return ratio(e.Cycles/1e9, e.Useful)
}

func isWeak(ref Efficiency, runs []Efficiency) bool {
	var sum, n Ratio
	for _, e := range runs {
		work := ratio(e.Useful, ref.Useful)
		if e.Instructions > 0 && ref.Instructions > 0 {
			work = ratio(e.Instructions, ref.Instructions)
		}
		if e.Threads > ref.Threads && work.Known() {
			sum, n = sum+work*Ratio(ref.Threads)/Ratio(e.Threads), n+1
		}
	}
	return n > 0 && sum/n > 0.9
}

// A Row is one line of the efficiency table.
type Row struct {
	Name   string
	Depth  int     // a row is the product of the deeper ones below it
	Values []Ratio // of each run
}

// Table returns POP's hierarchy of efficiencies for some runs, less the rows
// that none of them knows. A single run has no scalabilities.
func Table(runs ...Efficiency) []Row {
	rows := []Row{
		{Name: "Global efficiency"},
		{Name: "Parallel efficiency", Depth: 1},
		{Name: "Load balance", Depth: 2},
		{Name: "Communication efficiency", Depth: 2},
		{Name: "Serialisation efficiency", Depth: 3},
		{Name: "Transfer efficiency", Depth: 3},
		{Name: "Computation scalability", Depth: 1},
		{Name: "IPC scalability", Depth: 2},
		{Name: "Instruction scalability", Depth: 2},
		{Name: "Frequency scalability", Depth: 2},
	}
	for i, s := range Scale(runs...) {
		e := runs[i]
		for j, v := range []Ratio{s.Global, e.Parallel, e.LoadBalance, e.Communication, e.Serialisation, e.Transfer, s.Computation, s.IPC, s.Instruction, s.Frequency} {
			rows[j].Values = append(rows[j].Values, v)
		}
	}
	if len(runs) == 1 {
		rows = rows[1:6]
		for i := range rows {
			rows[i].Depth--
		}
	}
	return slices.DeleteFunc(rows, func(r Row) bool { return !slices.ContainsFunc(r.Values, Ratio.Known) })
}
