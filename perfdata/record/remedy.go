package record

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
)

const installRemedy = "install it (Debian: linux-perf; Ubuntu: linux-tools-generic; Fedora and SUSE: perf)"

var badEvent = regexp.MustCompile(`event syntax error: '(.*)'`)

// explain turns what perf wrote as it failed into one line, with the remedy if
// the cause is a known one.
func explain(messages, paranoid, exit string) error {
	has := func(text string) bool { return strings.Contains(messages, text) }
	switch level, err := strconv.Atoi(paranoid); {
	case has("perf not found for kernel"), has("is not installed"): // a distribution's wrapper
		return unavailablef("perf is missing for this kernel; %s", installRemedy)
	case has("unknown option"):
		return unavailablef("this perf is too old; install version 5.9 or later")
	case badEvent.MatchString(messages) && has("No permission"):
		return unavailablef("this user may not read the tracepoints in /sys/kernel/tracing; record as root, or choose another event")
	case badEvent.MatchString(messages):
		return fmt.Errorf("perf knows no event %.200q; perf list shows those that it does", badEvent.FindStringSubmatch(messages)[1])
	case has("perf_event_paranoid") && (err != nil || level > 2):
		return unavailablef("perf_event_paranoid forbids it; as root, run: sysctl kernel.perf_event_paranoid=2")
	case has("perf_event_paranoid"), has("No permission"), has("Operation not permitted"):
		return unavailablef("perf_event_paranoid (now %s) or a container forbids these events; as root, run: sysctl kernel.perf_event_paranoid=1, or give the container CAP_PERFMON", paranoid)
	case has("No support for perf_events"), has("Function not implemented"):
		return unavailablef("this kernel has no perf events")
	}
	return fmt.Errorf("perf failed (%s): %s", exit, briefMessage(messages))
}

// briefMessage returns perf's message as one short line, without its usage text.
func briefMessage(messages string) string {
	messages, _, _ = strings.Cut(messages, "Usage:")
	return plain.Line(fmt.Sprintf("%.300s", strings.Join(strings.Fields(messages), " ")))
}

// A boundedBuffer keeps the first 16 kB that are written to it.
type boundedBuffer struct{ strings.Builder }

func (p *boundedBuffer) Write(b []byte) (int, error) {
	const room = 16 << 10
	p.Builder.Write(b[:min(len(b), room-p.Len())])
	return len(b), nil
}
