package insight

import (
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
)

// Efficiency holds the POP efficiencies of one run, or of a window of it. Useful time is the time
// in which the threads of the hosts compute. A ratio is unknown if the trace cannot support it, or
// if the run does not use its model. The page docs/traces.md has the definitions.
type Efficiency struct {
	Name string `json:"-"` // This is the name of the trace's file.
	// Tasks and Threads are those of the header, idle ones included, in the applications that
	// compute at all. That leaves out a monitor traced beside them. Streams are no threads here.
	Tasks   int `json:"tasks"`
	Threads int `json:"threads"`
	Devices int `json:"devices,omitempty"`
	// Begin and End bound the time that is measured. A whole run ends as its header says, or with its last
	// state if that is later. A cut trace under Options.KeepPartial ends with its last record.
	Begin float64 `json:"begin_seconds"`
	End   float64 `json:"end_seconds"`
	// Runtime is the time between them, less Untraced, in which the tracer was switched off.
	Runtime   float64 `json:"runtime_seconds"`
	Untraced  float64 `json:"untraced_seconds,omitempty"`
	Useful    float64 `json:"useful_seconds"`     // This is the sum over all threads.
	MaxUseful float64 `json:"max_useful_seconds"` // This is the most that one thread has.

	Parallel      Ratio `json:"parallel_efficiency"`      // This is LoadBalance times Communication.
	LoadBalance   Ratio `json:"load_balance"`             // This is the mean useful time over MaxUseful.
	Communication Ratio `json:"communication_efficiency"` // This is MaxUseful over Runtime.
	// Serialisation and Transfer are the factors of Communication. They compare
	// with a replay in which calls only wait and never take time, so only
	// [Trace.Analyze] knows them.
	Serialisation Ratio `json:"serialisation_efficiency"`
	Transfer      Ratio `json:"transfer_efficiency"`

	HybridFactors
	DeviceFactors

	// Instructions and Cycles are sums over useful time. They are 0 unless nine
	// tenths of it have readings.
	Instructions float64 `json:"useful_instructions,omitempty"`
	Cycles       float64 `json:"useful_cycles,omitempty"`

	Warnings []perfwarp.Warning `json:"-"`

	doubts          []string // These are the reasons for what is unknown or in doubt.
	noMPI, noOpenMP bool     // The trace shows nothing of that model.
	mostOnDevice    float64  // One device computes for so many seconds at most.
	untied          bool     // Devices may wait for other ranks, in exchanges whose partners the trace lacks.
}

// HybridFactors divide the efficiencies of a run whose ranks have several threads or a device.
type HybridFactors struct {
	// These are the efficiencies of the ranks, with all time outside MPI taken for useful.
	MPIParallel      Ratio `json:"mpi_parallel_efficiency"`
	MPILoadBalance   Ratio `json:"mpi_load_balance"`
	MPICommunication Ratio `json:"mpi_communication_efficiency"`
	MPISerialisation Ratio `json:"mpi_serialisation_efficiency"`
	MPITransfer      Ratio `json:"mpi_transfer_efficiency"`
	// Each of these is the run's efficiency over MPI's, so it may exceed 1.
	OpenMPParallel      Ratio `json:"openmp_parallel_efficiency"`
	OpenMPLoadBalance   Ratio `json:"openmp_load_balance"`
	OpenMPCommunication Ratio `json:"openmp_communication_efficiency"`
	// These are 1 less the share of all thread time that is lost to code outside parallel
	// regions, and that is lost inside them. Their losses add up.
	SerialRegion Ratio `json:"serial_region_efficiency"`
	OpenMPRegion Ratio `json:"openmp_region_efficiency"`
}

// DeviceFactors are the efficiencies of a run with accelerators. A device computes while any
// of its streams does, and is busy while any computes or transfers.
type DeviceFactors struct {
	DeviceUseful        float64 `json:"device_useful_seconds,omitempty"` // This is the sum over all devices.
	Offload             Ratio   `json:"device_offload_efficiency"`       // This is the hosts' useful time over their time outside MPI.
	DeviceParallel      Ratio   `json:"device_parallel_efficiency"`      // This is the product of the next three.
	DeviceLoadBalance   Ratio   `json:"device_load_balance"`             // This is the mean time of computing over the greatest.
	DeviceCommunication Ratio   `json:"device_communication_efficiency"` // This is the greatest time of computing over the greatest of being busy.
	DeviceOrchestration Ratio   `json:"device_orchestration_efficiency"` // This is the greatest time of being busy over Runtime.
}

func unknownEfficiency() Efficiency {
	u := unknown
	return Efficiency{
		Parallel: u, LoadBalance: u, Communication: u, Serialisation: u, Transfer: u,
		HybridFactors: HybridFactors{u, u, u, u, u, u, u, u, u, u}, DeviceFactors: DeviceFactors{0, u, u, u, u, u},
	}
}

// lost returns the seconds by which the run would be shorter if its threads did nothing but compute, in equal shares.
func (e *Efficiency) lost() float64 { return max(e.Runtime-e.Useful/float64(max(e.Threads, 1)), 0) }

func (e *Efficiency) doubtf(format string, args ...any) {
	e.doubts = append(e.doubts, fmt.Sprintf(format, args...))
}

// A process is how the host threads of one rank spend a window.
type process struct {
	program, threads int
	main             usage
	traced           bool  // Its main thread has events.
	useful, most     int64 // These are the sum over its threads, and the greatest.
	mpi              int64 // This is the greatest of any thread.
	absent           int64 // The process has not started yet, or has ended.
}

// processes returns those of the programs that compute, and the number of their ranks.
func (r *recorder) processes(w span) (all []process, ranks int) {
	computes := make([]bool, len(r.header.Ranks))
	for i, t := range r.header.Threads {
		if i == 0 || t.Program != r.header.Threads[i-1].Program || t.Rank != r.header.Threads[i-1].Rank {
			all = append(all, process{program: t.Program})
		}
		if t.Device != "" {
			continue
		}
		p := &all[len(all)-1]
		p.threads++
		if r.logs == nil || r.logs[i] == nil {
			continue
		}
		l := r.logs[i]
		u := l.usage(w)
		if t.Index == 0 {
			p.main, p.traced = u, true
			if l.life.length() > 0 {
				p.absent = w.length() - w.cut(l.life).length()
			}
		}
		p.useful, p.most, p.mpi = p.useful+u.useful, max(p.most, u.useful), max(p.mpi, u.mpi)
		computes[t.Program] = computes[t.Program] || l.folded.useful > 0 || slices.ContainsFunc(l.bursts, func(b burst) bool { return b.length() > 0 })
	}
	idle := func(program int) bool { return !computes[program] && slices.Contains(computes, true) }
	for program, n := range r.header.Ranks {
		if !idle(program) {
			ranks += n
		}
	}
	return slices.DeleteFunc(all, func(p process) bool { return idle(p.program) }), ranks
}

// efficiency measures a window.
func (r *recorder) efficiency(w span) Efficiency {
	e := unknownEfficiency()
	processes, ranks := r.processes(w)
	var useful float64
	var most, untraced, traced int64
	off := w.length() // All ranks are untraced for this long.
	for _, p := range processes {
		e.Threads, useful, most = e.Threads+p.threads, useful+float64(p.useful), max(most, p.most)
		if p.traced {
			off, untraced, traced = min(off, p.main.untraced), untraced+p.main.untraced, traced+1
		}
	}
	off = min(off, untraced, w.length()-most)
	e.Name, e.Tasks, e.Begin, e.End = r.header.Name, ranks, seconds(w.begin), seconds(w.end)
	e.Runtime, e.Untraced, e.Useful, e.MaxUseful = seconds(w.length()-off), seconds(off), seconds(useful), seconds(most)
	e.noMPI = !r.uses(isOfMPI)
	e.noOpenMP = !r.uses(isOfOpenMP)
	e.addCounters(r.countsIn(w))
	if off > 0 {
		e.doubtf("Tracing is switched off for %s, which all figures leave out.", duration(e.Untraced))
	}
	uneven := ratio(seconds(untraced-traced*off), float64(traced)*e.Runtime)
	switch {
	case useful == 0:
		e.doubtf("The trace has no Running states, so the efficiencies and the clusters cannot be computed.")
	case ranks > 2*len(processes):
		e.doubtf("Most ranks are missing from the trace, so the efficiencies cannot be computed.")
	case r.neverMeet():
		e.doubtf("Ranks that communicate lie at different times in the trace, as when their clocks disagree, so the efficiencies cannot be computed. Assess one rank's file, or use hostdevice.")
	case uneven > 0.05:
		e.doubtf("Some ranks are not traced while others are, for %s of the time, so the efficiencies cannot be computed. Choose a window in which all are.", uneven)
	case r.isSummed() && !r.mpiSums && ranks > 1:
		e.doubtf("The trace was recorded in burst mode with no statistics of MPI, so the useful time between its bursts is unknown, and the efficiencies cannot be computed.")
	default:
		e.LoadBalance, e.Communication = ratio(e.Useful/float64(e.Threads), e.MaxUseful), ratio(e.MaxUseful, e.Runtime)
		e.Parallel = e.LoadBalance * e.Communication
	}
	e.addDevices(r, w)
	e.addHybrid(processes)
	return e
}

// uses reports whether any region of the trace passes a test.
func (r *recorder) uses(test func(*trace.Region) bool) bool {
	return slices.ContainsFunc(r.header.Regions, test)
}

// isOfMPI also takes the calls of an unknown library for those of MPI.
func isOfMPI(r *trace.Region) bool {
	return r.Model == trace.MPI || r.Model == trace.User && r.Role.IsCall()
}

func isOfOpenMP(r *trace.Region) bool { return r.Model == trace.OpenMP }

// isSummed reports whether enough of the run is recorded only in sums to matter.
func (r *recorder) isSummed() bool { return r.summed > r.header.End/100 }

func (e *Efficiency) addCounters(c counts) {
	// No processor of a cluster runs as slowly as this, in GHz.
	const slowest = 0.7
	if share := e.Useful / seconds(c.time); share < 0.99 { // Bursts that overlap have the same readings.
		c = counts{share * c.instructions, share * c.cycles, share * c.time}
	}
	switch {
	case seconds(c.time) >= 0.9*e.Useful && c.instructions > 0 && c.cycles > 0:
		e.Instructions, e.Cycles = c.instructions, c.cycles
	case e.Useful > 0 && c.time == 0:
		e.doubtf("The trace has no counts of instructions and cycles, so IPC and frequency cannot be computed.")
	case e.Useful > 0:
		e.doubtf("The trace lacks counts of instructions and cycles for over a tenth of its useful time, so IPC and frequency cannot be computed.")
	}
	if ghz := c.cycles / c.time; seconds(c.time) >= e.Useful/2 && ghz > 0 && ghz < slowest {
		text := fmt.Sprintf("the counters show %.2g GHz, so the threads are off their cores for most of their Running time, and the efficiencies are too high", ghz)
		e.doubtf("%s.", capital(text))
		e.Warnings = append(e.Warnings, perfwarp.Warning{Place: perfwarp.Place{File: e.Name}, Message: text, Count: 1})
	}
}

// addHybrid follows BasicAnalysis for the factors that multiply, and PyPOP for those that add up.
func (e *Efficiency) addHybrid(processes []process) {
	var outside, mostOutside, serial, inRegions float64
	forks := false
	for _, p := range processes {
		threads, own := float64(p.threads), max(e.Runtime-seconds(p.mpi+p.absent), seconds(p.most))
		alone := seconds(p.main.useful - p.main.forkedUseful)
		outside, mostOutside = outside+threads*own, max(mostOutside, own)
		serial, inRegions = serial+(threads-1)*alone, inRegions+max(threads*seconds(p.main.forked)-(seconds(p.useful)-alone), 0)
		forks = forks || p.main.forked > 0
	}
	if !e.Parallel.Known() {
		return
	}
	all := float64(e.Threads) * e.Runtime
	if forks {
		e.SerialRegion, e.OpenMPRegion = 1-ratio(serial, all), 1-ratio(inRegions, all)
	}
	if !e.noMPI && (e.Devices > 0 || e.Tasks > 1 && e.Threads > e.Tasks) {
		e.MPIParallel, e.MPICommunication = ratio(outside, all), ratio(mostOutside, e.Runtime)
		e.MPILoadBalance = e.MPIParallel / e.MPICommunication
	}
	switch {
	case e.Devices > 0 && e.noMPI:
		e.Offload = e.Parallel
	case e.Devices > 0:
		e.Offload = e.Parallel / e.MPIParallel
	default:
		e.OpenMPParallel, e.OpenMPLoadBalance, e.OpenMPCommunication = e.Parallel/e.MPIParallel, e.LoadBalance/e.MPILoadBalance, e.Communication/e.MPICommunication
	}
}

// finish measures the whole run, and adds the warnings of all that was read.
func (r *recorder) finish() Efficiency {
	whole := span{r.header.Begin, r.header.End}
	r.tellDevicesApart()
	e := r.efficiency(whole)
	processes, _ := r.processes(span{})
	counted := make([]bool, len(r.header.Ranks))
	for _, p := range processes {
		counted[p.program] = true
	}
	if program := slices.Index(counted, false); program >= 0 && e.Useful > 0 {
		r.warnf("application %d never computes, so its threads do not count in the efficiencies", program+1)
	}
	if empty := e.Tasks - len(processes); empty > 0 {
		r.warnf("%d of %d tasks have no threads, as after a failed merge; the results cover only the rest", empty, e.Tasks)
	}
	e.Warnings = slices.Concat(r.header.Warnings, r.warnings.List(), e.Warnings)
	return e
}
