package report

import (
	"strconv"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/perfdata"
)

// A thread is how the page names one.
type thread struct {
	// ID stands for the thread in the address. It is the kernel's id, and a count if
	// an earlier thread had that too.
	ID   string `json:"id"`
	Name string `json:"name"` // with its rank, if it has one
	TID  int    `json:"tid"`
	// Idle says that the first view leaves the thread out.
	Idle bool `json:"idle,omitempty"`
	// Counterpart indexes the thread of the base that has the same job, or is -1.
	Counterpart int `json:"counterpart"`
}

// listThreads returns those of a recording, which may be nil.
func listThreads(rec *perfdata.Recording) []thread {
	if rec == nil {
		return nil
	}
	threads, idle, uses := make([]thread, len(rec.Threads)), idleThreads(rec), make(map[int]int)
	for i, t := range rec.Threads {
		threads[i] = thread{ID: strconv.Itoa(t.TID), Name: plain.Line(t.Name()), TID: t.TID, Idle: idle[i], Counterpart: -1}
		if uses[t.TID]++; uses[t.TID] > 1 {
			threads[i].ID += "." + strconv.Itoa(uses[t.TID])
		}
		if t.Label != "" {
			threads[i].Name = plain.Line(t.Label) + ": " + threads[i].Name
		}
	}
	return threads
}

// pairThreads finds the counterparts of the threads of two recordings that align has
// made. Those of one rank and name pair up in the order in which they began. A pair is
// idle only if both are, or else a thread that stopped working would seem to have vanished.
func pairThreads(own, old []thread, run, base *perfdata.Recording) {
	type job struct{ label, name string }
	waiting := make(map[job][]int)
	for i, t := range base.Threads {
		waiting[job{t.Label, t.Name()}] = append(waiting[job{t.Label, t.Name()}], i)
	}
	for i, t := range run.Threads {
		if queue := waiting[job{t.Label, t.Name()}]; len(queue) > 0 {
			j := queue[0]
			waiting[job{t.Label, t.Name()}], own[i].Counterpart = queue[1:], j
			idle := own[i].Idle && old[j].Idle
			own[i].Idle, old[j].Idle = idle, idle
		}
	}
}

// rootsAreThreads reports whether a tree has the names of a recording's threads for its
// roots, as the folded stacks and the pprof profile of an earlier run have. Threads come and
// go between runs, so one such root is enough, as long as every root has frames below it.
func rootsAreThreads(t *calltree.Tree, rec *perfdata.Recording) bool {
	names := make(map[string]bool)
	for _, thread := range rec.Threads {
		names[thread.Name()] = true
	}
	found := false
	for root := 0; root < t.Len(); root = t.End(root) {
		if t.End(root) == root+1 {
			return false
		}
		found = found || names[t.Name(root)]
	}
	return found
}
