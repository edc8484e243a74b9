package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/snprof"
)

// advise says what to look at next.
func advise(d snprof.Diagnosis, run *tally, device Device) string {
	if d.Verdict == snprof.DeviceBound {
		return deviceAdvice(run, device)
	}
	advice := hostAdvice(d.HostSteps[0], run)
	if run.exposed > run.host || run.copying > run.host {
		advice += " " + strings.Replace(deviceAdvice(run, device), "Start with", "You may gain more from", 1)
	}
	return advice
}

func hostAdvice(top snprof.Cost, run *tally) string {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(top.Step, part) })
	}
	start := func(advice string) string {
		return fmt.Sprintf("Start with %s, for which the device waits %s (%.3g%% of the run): %s.", shorten(top.Step), duration(top.Seconds), top.Percent, advice)
	}
	leads := top.PercentOfHost >= 25 || 2*run.briefHost <= run.host
	switch {
	case leads && isLoader(top.Step):
		return start("load with more workers, pin the memory, and prepare the data ahead")
	case leads && isOptimizer(top.Step):
		return start("use the optimizer's fused or foreach form")
	case leads && has("Malloc", "Free", "HostAlloc"):
		return start("profile after a warm-up, reuse buffers, and do not empty the allocator's cache")
	case leads && has("Synchronize", "Memcpy"):
		return start("copy from pinned memory without blocking, and read results back less often")
	case top.Step == unknownLaunch:
		return "Look at the host's time in a flame graph, recorded with ProfilerActivity.CPU: the trace does not tell which calls end the device's idle time."
	case 2*run.briefHost > run.host:
		return fmt.Sprintf("Launch fewer and larger kernels, with a larger batch, torch.compile or CUDA graphs: "+
			"the device waits %s (%.3g%% of the run) in short gaps while the host dispatches operators.",
			duration(run.briefHost/1e9), percent(run.briefHost, run.total))
	case top.Step == betweenOperators:
		return fmt.Sprintf("Start with the host's code between operators, for which the device waits %s (%.3g%% of the run): "+
			"record with with_stack=True, and look at the host's time in a flame graph.", duration(top.Seconds), top.Percent)
	case has("Launch"):
		return start("a first launch loads its module, so profile after a warm-up")
	case ofCUDAOrHIP.MatchString(top.Step):
		return start("an early call may have to start the runtime, so profile after a warm-up")
	}
	return start("look at what it does in a flame graph of the host's time")
}

func deviceAdvice(run *tally, device Device) string {
	start := func(what string, time float64, advice string) string {
		return fmt.Sprintf("Start with %s, %s (%.3g%% of the run): %s.", what, duration(time/1e9), percent(time, run.total), advice)
	}
	queued := run.total - run.host - run.compute - run.exposed - run.copying
	i := slices.IndexFunc(device.Kernels, func(k Kernel) bool { return !k.Communicates })
	// Time that the device loses is easier to win back than computation, so it leads from a quarter of that on.
	switch most := max(run.exposed, run.copying, queued); {
	case i >= 0 && 4*most < run.compute:
		k := device.Kernels[i]
		return fmt.Sprintf("Start with the kernel %s, launched by %s, which has %.3g%% of the kernels' time.",
			shorten(k.Name), shorten(cmp.Or(k.Operator, k.Call, "an unrecorded call")), k.Percent)
	case most == run.exposed && most > 0:
		return start("the communication that no computation hides", most, "overlap it with computation, send less, or even out the ranks")
	case most == run.copying && len(device.Transfers) > 0:
		return start("the transfers that no kernel hides", most,
			"copy less, from pinned memory and on a stream of their own; the longest are "+shorten(device.Transfers[0].Name))
	case most == queued && most > 0:
		return start("the gaps before work that was queued already", most,
			"if they are short, fuse kernels; if not, look for waits on events, other users of the device, and unrecorded kernels in graphs")
	}
	return "Look at the top kernels: the device works all the time."
}

func (l *Lag) sentence() string {
	cause := ""
	switch {
	case 2*l.Host >= l.Seconds && l.Host >= l.Compute:
		cause = fmt.Sprintf(", as its device waits %s longer for the host", duration(l.Host))
	case 2*l.Compute >= l.Seconds:
		cause = fmt.Sprintf(", as it computes %s longer", duration(l.Compute))
	}
	others := ""
	switch n := len(l.AsSlow); {
	case n == 1:
		others = fmt.Sprintf("Rank %d is about as slow. ", l.AsSlow[0])
	case n > 1:
		others = fmt.Sprintf("Rank %d and %d more are about as slow. ", l.AsSlow[0], n-1)
	}
	return fmt.Sprintf("Rank %d lags by %s%s. %s", l.Rank, duration(l.Seconds), cause, others)
}

// turnTaking returns a sentence and a space if a device is idle for long while another of its process works, and else "".
func turnTaking(ranks []*summary) string {
	const (
		long = 0.2  // This is a share of the rank's window.
		used = 0.01 // A device that has less of the computation is only touched, as by a stray tensor.
	)
	var sentence string
	most := long
	for _, r := range ranks {
		for _, u := range r.Devices {
			idle := u.Idle - r.GPU.Idle
			if u.Compute > used*r.GPU.Compute && idle > most*r.GPU.Window {
				most = idle / r.GPU.Window
				sentence = fmt.Sprintf("Device %s is idle for %s (%.3g%% of the time) while another device of its process works: "+
					"split the work evenly, and let the devices work at once. ", shorten(u.Device), duration(idle), 100*most)
			}
		}
	}
	return sentence
}

// absentRanks returns a space and a sentence if the ranks may spend long waiting for one that is not in the trace, and else "".
func absentRanks(ranks []*summary, run *tally) string {
	const long = 0.1 // This is a share of the run.
	size := ranks[0].info.Ranks
	if len(ranks) >= size || run.exposed < long*run.total {
		return ""
	}
	return fmt.Sprintf(" This is only %d of the run's %d ranks, so its communication may be a wait for another: name a folder that has them all.", len(ranks), size)
}
