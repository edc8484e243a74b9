package insight

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// latestSteps returns, for each call that opens a step, the latest one that it
// could open without moving a meeting or the end. It is 0 for other calls.
func (o *order) latestSteps() []int32 {
	latest := scratch.Make[int32](o.space, len(o.calls))
	needed := scratch.Repeat[int32](o.space, math.MaxInt32, len(o.calls)) // A send is needed by this step.
	defer scratch.Free(o.space, needed)
	bounds := make([]int32, len(o.lanes))
	for _, m := range slices.Backward(o.moves) {
		c := &o.calls[m.call]
		bound := &bounds[c.lane]
		if m.leaves {
			if c.meeting >= 0 || c.role == exit {
				*bound = o.steps[m.call]
			}
			for send := range o.senders(m.call) {
				needed[send] = min(needed[send], *bound)
			}
			continue
		}
		*bound = min(*bound, needed[m.call])
		if m.opens {
			latest[m.call] = *bound
			*bound--
		}
	}
	return latest
}

// fitInTime returns for each call with slack the step that the calls without
// slack reach nearest in time to it, or nil if that moves none.
func (o *order) fitInTime() []int32 {
	latest := o.latestSteps()
	defer scratch.Free(o.space, latest)
	var floors []int32
	for program := range runs(o.lanes, func(l lane) int { return l.program }) {
		calls := interval{program[0].calls.first, program[len(program)-1].calls.end}
		times := o.stepTimes(calls, latest)
		for i := calls.first; i < calls.end; i++ {
			c, first, last := &o.calls[i], o.arrivals[i], min(latest[i], int32(len(times))-1)
			if last <= first || c.meeting >= 0 || c.role == exit {
				continue
			}
			if step := first + nearest(times[first:last+1], c.begin); step > first {
				if floors == nil {
					floors = scratch.Make[int32](o.space, len(o.calls))
				}
				floors[i] = step
			}
		}
	}
	return floors
}

// stepTimes returns when each step is first opened by a call without slack. The
// times never fall.
func (o *order) stepTimes(calls interval, latest []int32) []int64 {
	var times []int64
	for i := calls.first; i < calls.end; i++ {
		if step := o.arrivals[i]; latest[i] == step {
			for len(times) <= int(step) {
				times = scratch.Push(o.space, times, -1)
			}
			if times[step] < 0 || o.calls[i].begin < times[step] {
				times[step] = o.calls[i].begin
			}
		}
	}
	for step := 1; step < len(times); step++ {
		times[step] = max(times[step], times[step-1])
	}
	return times
}

// nearest returns the first index of the sorted value that is nearest to time.
func nearest(times []int64, time int64) int32 {
	i, _ := slices.BinarySearch(times, time)
	if i == len(times) || i > 0 && time-times[i-1] <= times[i]-time {
		i, _ = slices.BinarySearch(times, times[i-1])
	}
	return int32(i)
}
