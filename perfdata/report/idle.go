package report

import (
	"cmp"
	"time"

	"github.com/perfwarp/perfwarp/perfdata"
)

// idleThreads tells, by thread, which ones only stand by: launchers, and the service
// threads of MPI libraries and runtimes. In wall time each is as wide as a thread
// that works. An idle thread is blocked for most of its process's life, and runs for
// under a tenth of that time and of the busiest thread's. A process's first thread
// counts only if it has started another process. A process that starts MPI ranks is
// idle whatever it does.
func idleThreads(rec *perfdata.Recording) []bool {
	if rec == nil {
		return nil
	}
	type process struct {
		source string
		pid    int
	}
	var busiest time.Duration
	lives, parents, launchers := make(map[process]time.Duration), make(map[process]bool), make(map[process]bool)
	for _, t := range rec.Threads {
		own := process{t.Source, t.PID}
		busiest, lives[own] = max(busiest, t.OnCPU), max(lives[own], time.Duration(cmp.Or(t.End, rec.End)-max(t.Begin, rec.Begin)))
		if t.Parent != nil && t.Parent.PID != t.PID {
			parent := process{t.Source, t.Parent.PID}
			parents[parent], launchers[parent] = true, launchers[parent] || t.Label != "" && t.Parent.Label == ""
		}
	}
	idle := make([]bool, len(rec.Threads))
	for i, t := range rec.Threads {
		own := process{t.Source, t.PID}
		idle[i] = launchers[own] || t.Blocked > lives[own]/2 && t.OnCPU < min(t.Blocked, busiest)/10 && (t.TID != t.PID || parents[own])
	}
	return idle
}
