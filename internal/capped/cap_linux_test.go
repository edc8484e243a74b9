package capped

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/perfwarp/perfwarp"
)

// A child process finds its trial and its input in these variables.
const (
	trialVariable = "PERFWARP_TRIAL"
	inputVariable = "PERFWARP_TRIAL_INPUT"
)

// A trial is an input, and the way that a reader must end on it.
type trial struct {
	name  string
	write writer
	read  reader
	want  string // a part of the error, which is ErrLimit if it starts with "Limits."; or accepted
}

const accepted = "accepted"

const (
	cpuSeconds = 10
	// tries is how often a trial may use up its time. Other work on the machine only
	// adds to CPU time, through the caches and fresh pages, so the least is the true one.
	tries = 3
)

func TestMain(m *testing.M) {
	for _, t := range trials {
		if t.name == os.Getenv(trialVariable) {
			outcome, _, _ := strings.Cut(t.underCap(os.Getenv(inputVariable)), "\n")
			status, _ := os.ReadFile("/proc/self/status") // the peak in its rusage includes the parent's
			fmt.Printf("%s\n%s", outcome, status)
			return
		}
	}
	m.Run()
}

// underCap reads in this process, which dies if it passes the cap. Go's heap can
// outgrow RLIMIT_DATA within the addresses that it has reserved, so the parent
// checks the peak as well.
func (t trial) underCap(path string) string {
	for resource, most := range map[int]uint64{syscall.RLIMIT_DATA: 1 << 30, syscall.RLIMIT_CPU: cpuSeconds} {
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most}); err != nil {
			return "no cap: " + err.Error()
		}
	}
	switch err := t.read(context.Background(), path); {
	case err == nil:
		return accepted
	case strings.HasPrefix(t.want, "Limits.") && !errors.Is(err, perfwarp.ErrLimit):
		return fmt.Sprintf("an error of another kind: %.40v", errors.Unwrap(err))
	default:
		return err.Error()
	}
}

func BenchmarkLimits(b *testing.B) {
	for _, t := range trials {
		b.Run(t.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "input")
			if err := t.write.create(path); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				t.inChild(b, path)
			}
		})
	}
}

// run returns the output of a child process, its CPU time in seconds, and how it ended.
func (t trial) run(b *testing.B, path string) (out []byte, cpu float64, err error) {
	child := exec.CommandContext(b.Context(), os.Args[0])
	child.Env = append(os.Environ(), trialVariable+"="+t.name, inputVariable+"="+path)
	out, err = child.CombinedOutput()
	if child.ProcessState == nil {
		b.Fatal(err)
	}
	return out, (child.ProcessState.UserTime() + child.ProcessState.SystemTime()).Seconds(), err
}

func (t trial) inChild(b *testing.B, path string) {
	out, cpu, err := t.run(b, path)
	for try := 1; err != nil && cpu > 0.95*cpuSeconds && try < tries; try++ { // The kernel counts the limit in ticks.
		b.Logf("try %d used up its time", try)
		out, cpu, err = t.run(b, path)
	}
	var peak float64
	_, kB, _ := strings.Cut(string(out), "VmHWM:")
	_, _ = fmt.Sscan(kB, &peak)
	peak *= 1024 / 1e6
	if got, _, _ := strings.Cut(string(out), "\n"); err != nil || peak == 0 || peak > 1000 || !strings.Contains(got, t.want) {
		b.Errorf("after %.1f s and %.0f MB: %.300q, %v; want %s", cpu, peak, got, err, t.want)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cpu, "cpu-s")
	b.ReportMetric(peak, "peak-MB")
}
