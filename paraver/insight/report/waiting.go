package report

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A wait is the time that all threads together spend in one kind of waiting.
type wait struct {
	Name string `json:"name"`
	Time int64  `json:"time"`
}

// waitsOf returns the kinds that occur, the longest first.
func waitsOf(k insight.WaitKinds) []wait {
	waits := []wait{
		{"for late senders", nanos(k.LateSender)},
		{"for late receivers", nanos(k.LateReceiver)},
		{"for partners to make progress", nanos(k.Progress)},
		{"in collectives without a root", nanos(k.Collective)},
		{"in collectives with a root", nanos(k.Rooted)},
		{"in MPI_Init", nanos(k.StartUp)},
		{"in barriers of threads", nanos(k.TeamBarrier)},
		{"as idle workers", nanos(k.Idle)},
		{"for devices", nanos(k.Device)},
		{"for locks, tasks or windows", nanos(k.Other)},
	}
	slices.SortStableFunc(waits, func(a, b wait) int { return cmp.Compare(b.Time, a.Time) })
	return slices.DeleteFunc(waits, func(w wait) bool { return w.Time == 0 })
}
