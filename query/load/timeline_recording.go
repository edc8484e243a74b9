package load

import (
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/perfdata"
)

// recordingSlices gives each thread a track of waits and one of stacks. Times
// count from the start of the recording.
func recordingSlices(rec *perfdata.Recording) slicer {
	return func(emit func(trace.Slice) bool) error {
		event := slices.IndexFunc(rec.Events, func(e perfdata.Event) bool { return e.Name == rec.DefaultEvent() })
		programs := make(map[int]string)
		for _, t := range rec.Threads {
			if t.TID == t.PID || programs[t.PID] == "" {
				programs[t.PID] = fmt.Sprint(t.Name(), " ", t.PID)
			}
		}
		for _, t := range rec.Threads {
			wanted := true
			on := func(track string) func(name string, begin, end uint64) {
				track = fmt.Sprint(t.Name(), " ", t.TID, " ", track)
				return func(name string, begin, end uint64) {
					wanted = wanted && emit(trace.Slice{Process: programs[t.PID], Track: track, Name: name, Begin: int64(begin - rec.Begin), End: int64(end - rec.Begin)})
				}
			}
			addWait := on("waits")
			for _, w := range t.Waits {
				addWait(w.State.String(), w.Begin, w.End)
			}
			if event >= 0 {
				flameChart(t.Costs, event, rec.Events[event].Unit == "ns", rec.Begin, on("stacks"))
			}
			if !wanted {
				break
			}
		}
		return nil
	}
}

// flameChart draws the samples of one event. A sample stands for the time before it:
// its weight if that is a time, and else the median gap between samples, but no
// further back than the last sample. Frames that follow without a gap are one slice.
func flameChart(costs []perfdata.Cost, event int, timed bool, start uint64, add func(name string, begin, end uint64)) {
	samples := slices.DeleteFunc(slices.Clone(costs), func(c perfdata.Cost) bool {
		return c.State != perfdata.Running || int(c.Event) != event || c.Time < max(start, 1)
	})
	var (
		names  []string // of the open frames
		begins []uint64
		last   = start
	)
	closeFrom := func(depth int) {
		for i := depth; i < len(names); i++ {
			add(names[i], begins[i], last)
		}
		names, begins = names[:depth], begins[:depth]
	}
	length := medianGap(samples)
	for _, c := range samples {
		if timed {
			length = c.Weight
		}
		stack, shared, begin := c.Stack.Names(), 0, last
		if gap := c.Time - last; gap > length+length/2 { // beyond the timer's jitter
			begin = c.Time - length
		}
		for begin == last && shared < min(len(names), len(stack)) && names[shared] == stack[shared] {
			shared++
		}
		closeFrom(shared)
		for _, name := range stack[shared:] {
			names, begins = append(names, name), append(begins, begin)
		}
		last = c.Time
	}
	closeFrom(0)
}

func medianGap(samples []perfdata.Cost) uint64 {
	if len(samples) < 2 {
		return 0
	}
	gaps := make([]uint64, len(samples)-1)
	for i := range gaps {
		gaps[i] = samples[i+1].Time - samples[i].Time
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}
