package bench

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

func processCPU() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // fails only on bad arguments
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// resetPeak lowers the peak to what is live now; see proc_pid_clear_refs(5).
func resetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // without it the peak is only too high
}

func processPeak() (bytes int64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, kB, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(kB, &bytes)
	return bytes << 10
}

func childPeak(s *os.ProcessState) int64 { return s.SysUsage().(*syscall.Rusage).Maxrss << 10 }
