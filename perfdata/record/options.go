package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Options adjust a recording. The zero value is the default.
type Options struct {
	// Frequency is the number of samples in a second on the CPU. The default is
	// 999, which does not fall in step with timers. If stacks are copied and more
	// than 16 CPUs may be used, it is less in proportion, so that perf keeps up.
	Frequency int
	// Events are sampled besides the clock, and spelled as for perf record -e.
	// The first is the recording's default event. One that this machine cannot
	// count is an error before the command runs.
	Events []string
	// CallGraph is the way to record stacks, as for perf record --call-graph. The
	// default, "dwarf", copies the top 16 kB of the stack, and is right for code as
	// it is usually built; "dwarf,BYTES" copies up to 65528. "fp" follows frame
	// pointers, which costs less.
	CallGraph string
	// Copy, if it is set, receives all that is read from the [Process]. That is a perf.data stream
	// in the pipe form.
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

var callGraphs = regexp.MustCompile(`^(|fp|dwarf(,\d{1,5})?)$`)

// program checks the options, and returns the path of perf.
func (o Options) program() (string, error) {
	switch {
	case !supported:
		return "", unavailablef("perf runs only on Linux; record there, and read the file here")
	case o.Frequency < 0:
		return "", fmt.Errorf("the frequency must be positive, not %d", o.Frequency)
	case !callGraphs.MatchString(o.CallGraph):
		return "", fmt.Errorf("the call graph must be dwarf, dwarf,BYTES or fp, not %q", o.CallGraph)
	case o.copiesStacks() && (o.stackBytes() == 0 || o.stackBytes() > 65528):
		return "", fmt.Errorf("the call graph %s must copy from 1 to 65528 bytes", o.CallGraph)
	}
	program, err := exec.LookPath(cmp.Or(o.Perf, "perf"))
	if err != nil {
		return "", unavailablef("perf was not found; %s", installRemedy)
	}
	return program, nil
}

func (o Options) callGraph() string {
	switch {
	case o.CallGraph == "" && runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64":
		return "fp" // Copied stacks cannot be unwound on other processors.
	case o.CallGraph == "", o.CallGraph == "dwarf":
		return "dwarf,16384"
	}
	return o.CallGraph
}

func (o Options) copiesStacks() bool { return strings.HasPrefix(o.callGraph(), "dwarf") }

// stackBytes returns how much of a stack is copied.
func (o Options) stackBytes() int {
	size, _ := strconv.Atoi(strings.TrimPrefix(o.callGraph(), "dwarf,")) // It is 0 for frame pointers.
	return size
}

func (o Options) frequency(cpus int) int {
	if o.Frequency == 0 && o.copiesStacks() {
		return min(999, max(16_000/cpus, 10)|1)
	}
	return cmp.Or(o.Frequency, 999)
}

// has reports whether the events mention one of some names.
func (o Options) has(names ...string) bool {
	all := strings.Join(o.Events, ",")
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(all, name) })
}

// common returns the start of perf's command line. It reads commands from
// descriptor 3 and answers on 4.
func (o Options) common(members []member) []string {
	pids := make([]string, len(members))
	for i, m := range members {
		pids[i] = strconv.Itoa(m.pid)
	}
	return []string{"record", "--output=-", "--control=fd:3,4", "--pid=" + strings.Join(pids, ","), "--no-bpf-event", "--call-graph=" + o.callGraph()}
}

func (o Options) arguments(members []member, p permissions) []string {
	args := append(o.common(members), "--switch-events", "--freq="+strconv.Itoa(o.frequency(runtime.NumCPU())))
	if !p.kernel {
		args = append(args, "--user-callchains") // The kernel may refuse a request for its own frames.
	}
	for _, e := range o.Events {
		args = append(args, "--event="+e)
	}
	if !o.has("cpu-clock", "task-clock") {
		args = append(args, "--event=cpu-clock")
	}
	if o.addsSwitches(p) {
		args = append(args, "--event="+switchEvent)
	}
	return args
}

func (o Options) addsSwitches(p permissions) bool {
	return p.kernel && !o.has("context-switches", "sched:sched_switch")
}

// spliceArguments make the streams of two perfs fit together.
var spliceArguments = []string{"--sample-identifier", monotonicClock}

const monotonicClock = "--clockid=CLOCK_MONOTONIC"

// switchArguments returns the command line of the second perf of a [session], which samples
// context switches. It also samples a slow clock, so that its stream advances when no thread
// switches.
func (o Options) switchArguments(members []member, p permissions) []string {
	return slices.Concat(o.common(members), spliceArguments, []string{
		"--event=" + switchEvent, "--event=cpu-clock/freq=50,call-graph=no/", "--synth=no", fmt.Sprintf("--mmap-pages=%dK", max(p.bufferBytes/2, 512<<10)>>10),
	})
}

// An optionalArgument improves a recording, but some versions of perf or of the kernel refuse it.
// Their error message then contains the word in topic.
type optionalArgument struct{ argument, topic string }

func (o Options) extras(p permissions) []optionalArgument {
	list := []optionalArgument{
		{"--buildid-mmap", "build"},
		{monotonicClock, "clock"}, // JIT compilers use this clock, and perf relates it to the date.
	}
	if o.copiesStacks() && p.bufferBytes > 512<<10 {
		list = append(list, optionalArgument{fmt.Sprintf("--mmap-pages=%dK", min(p.bufferBytes, 16<<20)>>10), "mmap"})
	}
	if p.forkID != "" && !o.has(forkEvent) {
		// Asked for by name, a tracepoint needs a perf with libtraceevent, and takes
		// no period of its own. Asked for by number, it has neither drawback.
		list = append(list, optionalArgument{fmt.Sprintf("--event=tracepoint/config=%s,period=1,name='%s'/", p.forkID, forkEvent), "trace"})
	}
	return list
}
