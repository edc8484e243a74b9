package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Options adjust a recording. The zero value is the default.
type Options struct {
	// Frequency is the number of samples in a second on the CPU. The default is
	// 999, which does not fall in step with timers.
	Frequency int
	// Events are sampled besides the clock, and spelled as for perf record -e.
	// The first is the recording's default event.
	Events []string
	// Copy gets all that is read from the process. It is a perf.data stream in
	// the pipe form.
	Copy io.Writer
	// Perf is the program to run. The default is perf on the PATH.
	Perf string
}

// ErrUnavailable means that perf cannot record on this system. The error that
// wraps it gives the remedy, in one line.
var ErrUnavailable = errors.New("cannot record")

func unavailablef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnavailable, fmt.Sprintf(format, args...))
}

// A permit says what the kernel lets this process record.
type permit struct {
	kernel bool
	// forkID is the number of the tracepoint for new threads, or "" if that is
	// out of reach.
	forkID string
}

const (
	paranoidFile = "/proc/sys/kernel/perf_event_paranoid"
	forkEvent    = "sched:sched_process_fork"
)

func readPermit() permit {
	const sysAdmin, perfmon = 1 << 21, 1 << 38
	level, err := strconv.Atoi(readValue(paranoidFile, ""))
	capabilities, _ := strconv.ParseUint(readValue("/proc/self/status", "CapEff:"), 16, 64)
	// Capabilities count only outside a user namespace, where all ids map to themselves.
	privileged := capabilities&(sysAdmin|perfmon) != 0 && strings.HasSuffix(readValue("/proc/self/uid_map", ""), " 4294967295")
	p := permit{kernel: privileged || err == nil && level <= 1}
	if privileged || err == nil && level < 0 {
		p.forkID = readValue("/sys/kernel/tracing/events/sched/sched_process_fork/id", "")
	}
	return p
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

// arguments returns perf's command line. It reads commands from descriptor 3
// and answers on 4.
func (o Options) arguments(pid int, p permit) []string {
	events := slices.Clone(o.Events)
	ensure := func(event string, alike ...string) {
		for _, name := range alike {
			if slices.ContainsFunc(o.Events, func(e string) bool { return strings.Contains(e, name) }) {
				return
			}
		}
		events = append(events, event)
	}
	ensure("cpu-clock", "cpu-clock", "task-clock")
	if p.kernel {
		ensure("context-switches/period=1/", "context-switches", "sched:sched_switch")
	}
	if p.forkID != "" {
		// Asked for by name, a tracepoint needs a perf with libtraceevent, and takes
		// no period of its own. Asked for by number, it has neither drawback.
		ensure(fmt.Sprintf("tracepoint/config=%s,period=1,name='%s'/", p.forkID, forkEvent), forkEvent)
	}
	args := []string{
		"record", "--output=-", "--control=fd:3,4", "--pid=" + strconv.Itoa(pid), "--no-bpf-event",
		"--call-graph=fp", "--switch-events", "--freq=" + strconv.Itoa(cmp.Or(o.Frequency, 999)),
	}
	if !p.kernel {
		args = append(args, "--user-callchains") // a kernel may refuse to be asked for its frames
	}
	for _, e := range events {
		args = append(args, "--event="+e)
	}
	return args
}
