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
		{"event syntax error: 'x\x1b'\n\n Usage: perf record", "2", `syntax error: 'x\x1b'`, false},
	} {
		err := explain(c.messages, c.paranoid, "exit status 255")
		if text := err.Error(); !strings.Contains(text, c.want) || strings.ContainsAny(text, "\n\x1b") || errors.Is(err, ErrUnavailable) != c.unavailable {
			t.Errorf("%q gave %q", c.messages, text)
		}
	}
}

func TestEvents(t *testing.T) {
	for _, c := range []struct {
		events []string
		permit permit
		want   []string
	}{
		{nil, permit{}, []string{"cpu-clock"}},
		{[]string{"cycles:u"}, permit{kernel: true}, []string{"cycles:u", "cpu-clock", "context-switches/period=1/"}},
		{[]string{"task-clock", "sched:sched_switch"}, permit{true, "7"}, []string{"task-clock", "sched:sched_switch", "tracepoint/config=7,period=1,name='sched:sched_process_fork'/"}},
	} {
		var got []string
		for _, arg := range (Options{Events: c.events}).arguments(1, c.permit) {
			if event, ok := strings.CutPrefix(arg, "--event="); ok {
				got = append(got, event)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q under %+v gave %q, want %q", c.events, c.permit, got, c.want)
		}
	}
}
