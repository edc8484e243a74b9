package record

import (
	"math/bits"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// permissions says what the kernel lets this process record.
type permissions struct {
	// privileged says that it may record the processes of other users.
	privileged bool
	kernel     bool
	// forkID is the number of the tracepoint for new threads, or "" if this user may not use it.
	forkID string
	// bufferBytes is what can be locked in memory for each CPU, or 0 if unknown.
	bufferBytes uint64
}

const (
	paranoidFile = "/proc/sys/kernel/perf_event_paranoid"
	switchEvent  = "context-switches/period=1/"
	forkEvent    = "sched:sched_process_fork"
)

func readPermissions() permissions {
	const ipcLock, sysAdmin, perfmon = 1 << 14, 1 << 21, 1 << 38
	level, err := strconv.Atoi(readValue(paranoidFile, ""))
	capabilities, _ := strconv.ParseUint(readValue("/proc/self/status", "CapEff:"), 16, 64)
	// Capabilities count only outside a user namespace, where all ids map to themselves.
	if !strings.HasSuffix(readValue("/proc/self/uid_map", ""), " 4294967295") {
		capabilities = 0
	}
	privileged := capabilities&(sysAdmin|perfmon) != 0
	p := permissions{privileged: privileged, kernel: privileged || err == nil && level <= 1, bufferBytes: bufferBytes(capabilities&ipcLock != 0 || err == nil && level < 0)}
	if privileged || err == nil && level < 0 {
		p.forkID = readValue("/sys/kernel/tracing/events/sched/sched_process_fork/id", "")
	}
	return p
}

// bufferBytes returns the size of perf's buffer for each CPU, as a power of two. perf's default of
// half a megabyte holds only 30 copies of a stack, so the kernel would drop samples whenever perf
// has to wait for a CPU.
func bufferBytes(unlimited bool) uint64 {
	const mostEach, mostInAll = 64 << 20, 256 << 20
	cpus, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*")
	n := uint64(max(len(cpus), 1))
	size := min(mostEach, mostInAll/n)
	own, _, _ := strings.Cut(readValue("/proc/self/limits", "Max locked memory"), " ")
	if lockable, err := strconv.ParseUint(own, 10, 64); err == nil && !unlimited {
		free, _ := strconv.ParseUint(readValue("/proc/sys/kernel/perf_event_mlock_kb", ""), 10, 64)
		page := uint64(os.Getpagesize()) // the header of a buffer
		size = min(size, max(free<<10+lockable/n, page)-page)
	}
	return 1 << bits.Len64(size) >> 1
}

// readValue returns what follows a key on its line of a file, or "".
func readValue(file, key string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, key); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
