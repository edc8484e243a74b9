package insight

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// WaitKinds divide some waiting by its kind, in seconds.
type WaitKinds struct {
	LateSender   float64 `json:"late_sender_seconds"`   // It is for a send to begin.
	LateReceiver float64 `json:"late_receiver_seconds"` // A send, or the wait for one, lasts until its receive is posted.
	Progress     float64 `json:"progress_seconds"`      // It is for the partner in a large message to come back to MPI.
	Collective   float64 `json:"collective_seconds"`    // It is in a barrier, an all-to-all or any other collective with no root.
	Rooted       float64 `json:"rooted_seconds"`        // It is in a broadcast, scatter, reduction, gather or scan.
	StartUp      float64 `json:"start_up_seconds"`      // It is in MPI_Init, for processes that start later.
	TeamBarrier  float64 `json:"team_barrier_seconds"`  // It is in a barrier or a join of threads.
	Idle         float64 `json:"idle_seconds"`          // A worker or a stream waits for its next work.
	Device       float64 `json:"device_seconds"`        // A host waits for kernels.
	Other        float64 `json:"other_seconds"`         // It is for a lock, a task or a window.
}

// A reason is what a call needs another for.
type reason uint8

const (
	forSender reason = iota
	forReceiver
	forProgress
	forAll
	forRooted
	forSignal
)

func reasonOf(collective trace.Role) reason {
	if collective == trace.AllToAll || collective == trace.Loose {
		return forAll
	}
	return forRooted
}

// addCall adds the wait of a call. One that also needs a message waits for a late sender until that is sent.
func (w *WaitKinds) addCall(t *Trace, i int32) {
	c, forSends := &t.calls[i], int64(0)
	if c.reason == forReceiver || c.reason == forProgress {
		for send := range t.senders(i) {
			forSends = max(forSends, min(t.calls[send].begin-c.begin, c.wait))
		}
	}
	w.LateSender += seconds(forSends)
	*w.of(t, c) += seconds(c.wait - forSends)
}

// of returns the field for a call's wait.
func (w *WaitKinds) of(t *Trace, c *call) *float64 {
	switch {
	case c.role == idling:
		return &w.Idle
	case c.role == trace.TeamBarrier:
		return &w.TeamBarrier
	case t.lanes[t.calls[c.cause].lane].isStream():
		return &w.Device
	case c.role == trace.Loose && strings.HasPrefix(strings.ToLower(t.names.values[c.name]), "mpi_init"):
		return &w.StartUp
	}
	return [...]*float64{
		forSender: &w.LateSender, forReceiver: &w.LateReceiver, forProgress: &w.Progress, forAll: &w.Collective, forRooted: &w.Rooted, forSignal: &w.Other,
	}[c.reason]
}

func (w *WaitKinds) add(more WaitKinds) {
	w.LateSender, w.LateReceiver, w.Progress = w.LateSender+more.LateSender, w.LateReceiver+more.LateReceiver, w.Progress+more.Progress
	w.Collective, w.Rooted, w.StartUp = w.Collective+more.Collective, w.Rooted+more.Rooted, w.StartUp+more.StartUp
	w.TeamBarrier, w.Idle, w.Device, w.Other = w.TeamBarrier+more.TeamBarrier, w.Idle+more.Idle, w.Device+more.Device, w.Other+more.Other
}

// largest describes the few kinds that have at least so many seconds, the largest first.
func (w WaitKinds) largest(least float64) []string {
	const most = 4
	type kind struct {
		seconds float64
		text    string
	}
	kinds := []kind{
		{w.LateSender, "for late senders"}, {w.LateReceiver, "for late receivers"}, {w.Progress, "for partners to make progress"},
		{w.Collective, "in collectives without a root"}, {w.Rooted, "in collectives with a root"}, {w.StartUp, "in MPI_Init"},
		{w.TeamBarrier, "in barriers of threads"}, {w.Idle, "of idle workers"}, {w.Device, "for devices"}, {w.Other, "for locks, tasks or windows"},
	}
	slices.SortStableFunc(kinds, func(a, b kind) int { return cmp.Compare(b.seconds, a.seconds) })
	var texts []string
	for _, k := range kinds[:most] {
		if k.seconds > 0 && k.seconds >= least {
			texts = append(texts, duration(k.seconds)+" "+k.text)
		}
	}
	return texts
}
