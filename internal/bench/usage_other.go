//go:build !linux

package bench

import (
	"os"
	"runtime"
	"runtime/metrics"
	"time"
)

// processCPU returns the runtime's estimate, which a collection brings up to date.
func processCPU() time.Duration {
	runtime.GC()
	s := []metrics.Sample{{Name: "/cpu/classes/total:cpu-seconds"}, {Name: "/cpu/classes/idle:cpu-seconds"}}
	metrics.Read(s)
	return time.Duration((s[0].Value.Float64() - s[1].Value.Float64()) * 1e9)
}

func resetPeak()                       {}
func processPeak() int64               { return 0 }
func childPeak(*os.ProcessState) int64 { return 0 }
