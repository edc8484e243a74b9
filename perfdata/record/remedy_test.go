package record

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	for _, c := range []struct {
		messages, paranoid, want string
		unavailable              bool
	}{
		{"Error:\nConsider adjusting /proc/sys/kernel/perf_event_paranoid", "4", "perf_event_paranoid=2", true},
		{"Error:\nConsider adjusting /proc/sys/kernel/perf_event_paranoid", "2", "CAP_PERFMON", true},
		{"WARNING: perf not found for kernel 6.8.0", "2", "linux-tools", true},
		{"  Error: unknown option `control=fd:3,4'", "2", "5.9", true},
		{"event syntax error: 'x\x1b'\n\n Usage: perf record", "2", `knows no event "x\x1b"`, false},
		{"event syntax error: 'sched:x'\nError:\tNo permissions to read /sys/kernel/tracing/events", "2", "may not read the tracepoints", true},
		{"out of\x1b luck\n\n Usage: perf record", "2", `out of\x1b luck`, false},
	} {
		err := explain(c.messages, c.paranoid, "exit status 255")
		if text := err.Error(); !strings.Contains(text, c.want) || strings.ContainsAny(text, "\n\x1b") || errors.Is(err, ErrUnavailable) != c.unavailable {
			t.Errorf("%q gave %q", c.messages, text)
		}
	}
}

func TestEvents(t *testing.T) {
	for _, c := range []struct {
		events      []string
		permissions permissions
		want        []string
	}{
		{nil, permissions{}, []string{"cpu-clock"}},
		{[]string{"cycles:u"}, permissions{kernel: true}, []string{"cycles:u", "cpu-clock", "context-switches/period=1/"}},
		{[]string{"task-clock", "sched:sched_switch"}, permissions{kernel: true, forkID: "7"}, []string{"task-clock", "sched:sched_switch", "tracepoint/config=7,period=1,name='sched:sched_process_fork'/"}},
	} {
		var got []string
		opts := Options{Events: c.events}
		args := opts.arguments([]member{{pid: 1}}, c.permissions)
		for _, e := range opts.extras(c.permissions) {
			args = append(args, e.argument)
		}
		for _, arg := range args {
			if event, ok := strings.CutPrefix(arg, "--event="); ok {
				got = append(got, event)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q under %+v gave %q, want %q", c.events, c.permissions, got, c.want)
		}
	}
}

func TestTheDefaultFrequencyFallsOnManyCPUs(t *testing.T) {
	dwarf := Options{CallGraph: "dwarf"}
	got := []int{dwarf.frequency(16), dwarf.frequency(128), Options{CallGraph: "fp"}.frequency(128), Options{Frequency: 5000}.frequency(128)}
	if want := []int{999, 125, 999, 5000}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRankIn(t *testing.T) {
	for environment, want := range map[string]int{
		"SLURM_PROCID=0 OMPI_COMM_WORLD_RANK=3":  3,
		"PMI_RANK=12":                            12,
		"SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8":  5,
		"SLURM_PROCID=0 SLURM_NTASKS=8 HOME=/me": -1,
	} {
		if got, ok := rankIn(strings.Fields(environment)); ok != (want >= 0) || ok && got != want {
			t.Errorf("%s gave %d, %v", environment, got, ok)
		}
	}
}
