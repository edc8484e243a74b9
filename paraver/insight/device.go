package insight

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A workload is what some streams do. Its spans may overlap, and are in no order.
type workload struct{ kernels, transfers, exchanges []span }

// workloads returns what the streams do within a window, summed up by a key.
func workloads[K comparable](r *recorder, w span, key func(trace.Thread) K) map[K]workload {
	all := make(map[K]workload)
	for i, t := range r.header.Threads {
		if t.Device == "" {
			continue
		}
		own := all[key(t)]
		if r.logs != nil && r.logs[i] != nil {
			l := r.logs[i]
			for _, b := range near(l.bursts, w) {
				own.kernels = append(own.kernels, b.span)
			}
			own.transfers, own.exchanges = append(own.transfers, near(l.transfers, w)...), append(own.exchanges, near(l.exchanges, w)...)
		}
		all[key(t)] = own
	}
	return all
}

// exposed returns, in the order of time, the parts of the exchanges with other ranks that no kernel hides.
func (d workload) exposed() (spans []span) {
	kernels := merged(d.kernels)
	for _, exchange := range merged(d.exchanges) {
		kernels = divide(kernels, exchange, func(s span) { spans = append(spans, s) }, func(*span, span) {})
	}
	return spans
}

func (e *Efficiency) addDevices(r *recorder, w span) {
	devices := workloads(r, w, func(t trace.Thread) string { return t.Device })
	if len(devices) == 0 {
		return
	}
	var useful, most, busiest, exposed int64
	for _, d := range devices {
		own := union(d.kernels, w)
		useful, most, busiest = useful+own, max(most, own), max(busiest, union(slices.Concat(d.kernels, d.transfers, d.exchanges), w))
		exposed = max(exposed, overlap(d.exposed(), w))
	}
	e.Devices, e.DeviceUseful, e.mostOnDevice = len(devices), seconds(useful), seconds(most)
	e.DeviceParallel, e.DeviceLoadBalance = ratio(e.DeviceUseful/float64(e.Devices), e.Runtime), ratio(e.DeviceUseful/float64(e.Devices), seconds(most))
	e.doubts = append(e.doubts, r.sharing...)
	e.untied = float64(exposed) > mostBlind*float64(busiest)
	if r.neverMeet() {
		e.DeviceParallel, e.untied = unknown, true
		return
	}
	if e.untied {
		e.doubtf("A device spends up to %s only in kernels that communicate, such as NCCL's, and the trace does not show how much of that is waiting for other ranks. "+
			"So the communication and orchestration of devices, serialisation, transfer, the critical path and lateness cannot be computed. "+
			"For PyTorch traces, hostdevice names the rank that lags.", duration(seconds(exposed)))
		return
	}
	e.DeviceCommunication, e.DeviceOrchestration = ratio(float64(most), float64(busiest)), ratio(seconds(busiest), e.Runtime)
}

// neverMeet reports whether the exchanges of one rank are over before another rank that has some has any record.
func (r *recorder) neverMeet() bool {
	born, done := make(map[[2]int]int64), make(map[[2]int]int64)
	for i, l := range r.logs {
		if l == nil {
			continue
		}
		p := processOf(r.header.Threads[i])
		if first, known := born[p]; !known || l.life.begin < first {
			born[p] = l.life.begin
		}
		if len(l.exchanges) > 0 {
			done[p] = max(done[p], l.life.end)
		}
	}
	lastBorn, firstDone := r.header.Begin, r.header.End
	for p, end := range done {
		lastBorn, firstDone = max(lastBorn, born[p]), min(firstDone, end)
	}
	return lastBorn > firstDone
}

// processOf returns the program and the rank of a thread.
func processOf(t trace.Thread) [2]int { return [2]int{t.Program, t.Rank} }

// tellDevicesApart decides whether ranks whose devices have one name share a device. Where that name is only a
// number, each rank may see a device of its own under it. Ranks that share one mostly take turns on it.
func (r *recorder) tellDevicesApart() {
	type use struct {
		device   string
		byNumber bool
		process  [2]int
	}
	whole := span{r.header.Begin, r.header.End}
	users := make(map[use][][]span) // It has the kernels of each process on a device.
	for u, d := range workloads(r, whole, func(t trace.Thread) use { return use{t.Device, t.DeviceByNumber, processOf(t)} }) {
		u.process = [2]int{}
		users[u] = append(users[u], d.kernels)
	}
	apart := make(map[string]bool)
	for u, kernels := range users {
		if len(kernels) < 2 {
			continue
		}
		var sum int64
		for _, own := range kernels {
			sum += union(own, whole)
		}
		note := "Some ranks share a device, as the names of their streams tell, and it computes while any of them has a kernel on it."
		if u.byNumber && sum-union(slices.Concat(kernels...), whole) > sum/100 {
			apart[u.device] = true
			note = "Ranks on one node have the same device number, but their kernels run at the same time. So each is taken to have its own device, " +
				"as under CUDA_VISIBLE_DEVICES. If they do share one, as under MPS, it is busier than the table says."
		} else if u.byNumber {
			note = "Ranks on one node have the same device number, and their kernels take turns. So they are taken to share a device. " +
				"If each has its own, as under CUDA_VISIBLE_DEVICES, the devices are less busy than the table says."
		}
		r.sharing = append(r.sharing, note)
	}
	r.sharing = slices.Compact(slices.Sorted(slices.Values(r.sharing)))
	for i, t := range r.header.Threads {
		if apart[t.Device] {
			r.header.Threads[i].Device = fmt.Sprintf("%s of task %d.%d", t.Device, t.Program+1, t.Rank+1)
		}
	}
}

// findHiddenWaits marks the calls in which a host waits for its device while that only communicates
// with other ranks. That part of the call is no wait for a kernel, and the trace does not show whom it is for.
func (t *Trace) findHiddenWaits() {
	if !t.uses(func(r *trace.Region) bool { return r.Remote }) {
		return
	}
	work := workloads(t.recorder, t.window, processOf)
	for team := range runs(t.lanes, func(l lane) *log { return l.main }) {
		exposed := work[[2]int{team[0].program, team[0].Rank}].exposed()
		for i := team[0].calls.first; i < team[len(team)-1].calls.end; i++ {
			if c := &t.calls[i]; c.awaits&trace.KernelEnd != 0 {
				c.wait -= overlap(exposed, span{c.begin, c.begin + c.wait})
				if 2*overlap(exposed, c.span) > c.own() {
					c.traits |= blind
				}
			}
		}
	}
}

// merged returns ordered spans that do not overlap, and cover what some others do. It sorts those.
func merged(spans []span) (all []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.begin, b.begin) })
	for _, s := range spans {
		if n := len(all); n > 0 && s.begin <= all[n-1].end {
			all[n-1].end = max(all[n-1].end, s.end)
		} else {
			all = append(all, s)
		}
	}
	return all
}

// idleDevices returns what each factor of the devices' efficiency loses.
func idleDevices(e *Efficiency) []Finding {
	if e.Devices == 0 {
		return nil
	}
	busiest, most, mean := float64(e.DeviceOrchestration)*e.Runtime, e.mostOnDevice, e.DeviceUseful/float64(e.Devices)
	uneven := Finding{Kind: DeviceTime, State: "Imbalance", Seconds: most - mean, Own: most, Others: mean}
	if e.untied {
		return []Finding{{Kind: DeviceTime, Unexplained: true, Seconds: e.Runtime - most}, uneven}
	}
	return []Finding{
		{Kind: DeviceTime, State: "Idle", state: trace.Idle, Seconds: e.Runtime - busiest},
		{Kind: DeviceTime, State: "Transfer", state: trace.Transfer, Seconds: busiest - most},
		uneven,
	}
}
