package record

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
)

const roleVariable = "PERFWARP_TEST_WORKLOAD"

// TestMain lets the test binary serve as the recorded program.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "threads":
		runThreads()
	case "endless":
		for {
			spin(10 * time.Millisecond)
			time.Sleep(10 * time.Millisecond)
		}
	case "failing":
		fmt.Fprint(os.Stdout, "out")
		fmt.Fprint(os.Stderr, "err")
		os.Exit(7)
	default:
		os.Exit(m.Run())
	}
}

// A truth is what a thread measured of itself.
type truth struct {
	TID int
	// Held is the time for which it had a CPU. Unlike CPU, that includes what the host of a
	// virtual machine and interrupts took meanwhile, which may be sampled or not.
	CPU, Held time.Duration
	Planned   time.Duration // for all its naps
	Naps      [][2]uint64   // the time before and after each
}

// startClock returns a function that tells for how long the calling thread has had a CPU
// since. With a counter of its own, a thread also no longer shares the sampling timer of
// its siblings, which would leave it to chance who gets a sample.
func startClock() func() time.Duration {
	attr := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_TASK_CLOCK, Bits: unix.PerfBitExcludeKernel}
	before, fd := cpuTime(), testenv.Must(unix.PerfEventOpen(&attr, 0, -1, -1, 0))
	return func() time.Duration {
		var count [8]byte
		testenv.Must(unix.Read(fd, count[:]))
		return before + time.Duration(binary.NativeEndian.Uint64(count[:]))
	}
}

func cpuTime() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &ts)
	return time.Duration(ts.Nano())
}

var sink int

//go:noinline
func spin(d time.Duration) {
	n := 0
	for end := cpuTime() + d; cpuTime() < end; {
		for i := range 500_000 {
			n += i * n
		}
	}
	if n == 1 {
		sink = n
	}
}

// nap sleeps on the caller's own thread, which time.Sleep would not.
//
//go:noinline
func nap(d time.Duration) [2]uint64 {
	start, left := monotonic(), syscall.NsecToTimespec(int64(d))
	for errors.Is(syscall.Nanosleep(&left, &left), syscall.EINTR) {
		continue
	}
	return [2]uint64{start, monotonic()}
}

// runThreads runs a busy, a sleeping and a mixed thread. Each ends with its work.
func runThreads() {
	runtime.LockOSThread() // keeps the work off the main thread
	plans := [][2]time.Duration{{60 * time.Millisecond, 0}, {0, 125 * time.Millisecond}, {50 * time.Millisecond, 100 * time.Millisecond}}
	truths := make([]truth, len(plans))
	var wg sync.WaitGroup
	for i, plan := range plans {
		wg.Go(func() {
			runtime.LockOSThread()
			t, held := truth{TID: syscall.Gettid()}, startClock()
			for range 4 {
				if spin(plan[0]); plan[1] > 0 {
					t.Planned, t.Naps = t.Planned+plan[1], append(t.Naps, nap(plan[1]))
				}
			}
			t.CPU, t.Held = cpuTime(), held()
			truths[i] = t
		})
	}
	wg.Wait()
	_ = json.NewEncoder(os.Stdout).Encode(truths)
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("runs perf, and is not short")
	}
}

func workload(t *testing.T, role string) *exec.Cmd {
	t.Helper()
	skipIfShort(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GOMAXPROCS=8", "GODEBUG=asyncpreemptoff=1", "GOGC=off", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func start(ctx context.Context, t *testing.T, cmd *exec.Cmd, opts Options) *Process {
	t.Helper()
	testenv.CheckGoroutines(t)
	s, err := Start(ctx, cmd, opts)
	if errors.Is(err, ErrUnavailable) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestLiveTimes(t *testing.T) {
	for _, callGraph := range []string{"dwarf", "fp"} {
		t.Run(callGraph, func(t *testing.T) {
			r, truths := recordThreads(t, callGraph)
			if !timesAgree(t, r, truths) {
				t.Error("a time is off by more than a tenth")
			}
			// The Go runtime switches in bursts, in which not every stack can be copied.
			waits := testenv.Must(r.Stacks(perfdata.View{Event: perfdata.BlockedTime}))
			stackless := slices.IndexFunc(waits, func(s perfdata.StackTotal) bool { return s.Stack == nil })
			if readPermissions().kernel && stackless >= 0 && (callGraph == "fp" || len(waits) == 1) {
				t.Errorf("%d waits have no stack", waits[stackless].Count)
			}
		})
	}
}

func recordThreads(t *testing.T, callGraph string) (r *perfdata.Recording, truths []truth) {
	var out, kept bytes.Buffer
	cmd := workload(t, "threads")
	cmd.Stdout = &out
	s := start(t.Context(), t, cmd, Options{Copy: &kept, CallGraph: callGraph})
	r, err := perfdata.Read(t.Context(), s, perfdata.Options{})
	if err = errors.Join(err, s.Wait()); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &truths); err != nil {
		t.Fatalf("the command's output is %q: %v", &out, err)
	}
	again, err := perfdata.Read(t.Context(), &kept, perfdata.Options{})
	if err != nil || !slices.Equal(again.Events, r.Events) {
		t.Errorf("the copy has other events: %v", err)
	}
	t.Logf("%+v", r.Quality)
	return r, truths
}

func timesAgree(t *testing.T, r *perfdata.Recording, truths []truth) bool {
	agree := true
	within := func(what string, got, least, most time.Duration) {
		t.Logf("%s: recorded %v, known to be from %v to %v", what, got, least, most)
		agree = agree && (least < 100*time.Millisecond || least*9/10 <= got && got <= most*11/10)
	}
	for i, want := range truths {
		at := slices.IndexFunc(r.Threads, func(th *perfdata.Thread) bool { return th.TID == want.TID })
		if at < 0 {
			t.Fatalf("thread %d was not recorded", want.TID)
		}
		th := r.Threads[at]
		within(fmt.Sprintf("CPU time of thread %d", i), th.OnCPU, want.CPU, max(want.CPU, want.Held))
		// What the thread measured around a nap includes any preemption there.
		blocked, asleep := blockedDuring(th, want.Naps)
		within(fmt.Sprintf("sleep of thread %d", i), blocked, want.Planned, asleep)
		if readPermissions().forkID != "" && th.Spawn == nil {
			t.Errorf("thread %d has no spawning stack", i)
		}
	}
	return agree
}

// blockedDuring returns the whole length of the blocked stretches that touch some naps, and
// that of the naps. On a busy machine the Go runtime adds waits of its own between them.
func blockedDuring(th *perfdata.Thread, naps [][2]uint64) (blocked, asleep time.Duration) {
	for _, nap := range naps {
		asleep += time.Duration(nap[1] - nap[0])
		for _, w := range th.Waits {
			if w.State == perfdata.Blocked && w.Begin < nap[1] && w.End > nap[0] {
				blocked += time.Duration(w.End - w.Begin)
			}
		}
	}
	return blocked, asleep
}

func TestSnapshotsComeWhileTheCommandRuns(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s := start(ctx, t, workload(t, "endless"), Options{Frequency: 99})
	var seen uint64
	r, err := perfdata.Follow(t.Context(), s, 10*time.Millisecond, func(r *perfdata.Recording) {
		if seen = r.Events[0].Samples; seen > 0 {
			cancel()
		}
	}, perfdata.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("Wait gave %v, want the cancellation", err)
	}
	if seen == 0 || r.Events[0].Samples < seen {
		t.Errorf("a snapshot had %d samples, and the whole has %d", seen, r.Events[0].Samples)
	}
}

func TestCommandKeepsItsOutputsAndStatus(t *testing.T) {
	var stdout, stderr strings.Builder
	cmd := workload(t, "failing")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := start(t.Context(), t, cmd, Options{}).Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 7 {
		t.Errorf("Wait gave %v, want exit status 7", err)
	}
	if stdout.String() != "out" || stderr.String() != "err" {
		t.Errorf("the command wrote %q and %q", &stdout, &stderr)
	}
}

func TestCommandDoesNotRunIfPerfFails(t *testing.T) {
	refusing := filepath.Join(t.TempDir(), "perf")
	if err := os.WriteFile(refusing, []byte("#!/bin/sh\nprintf 'Error:\\nConsider adjusting perf_event_paranoid\\n' >&2\nexit 255\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		opts Options
		want string
	}{
		"missing":   {Options{Perf: filepath.Join(t.TempDir(), "perf")}, "linux-perf"},
		"forbidden": {Options{Perf: refusing}, "sysctl kernel.perf_event_paranoid="},
		"bad graph": {Options{CallGraph: "dwarf,lots"}, "dwarf,BYTES"},
		"bad event": {Options{Events: []string{"no-such-event"}}, "no-such-event"},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.CheckGoroutines(t)
			var stdout strings.Builder
			cmd := workload(t, "failing")
			cmd.Stdout = &stdout
			_, err := Start(t.Context(), cmd, c.opts)
			if errors.Is(err, ErrUnavailable) && (c.opts.Perf == "" || strings.Contains(err.Error(), "ptrace")) {
				t.Skip(err)
			}
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %q, want one line with %q", err, c.want)
			}
			if stdout.Len() > 0 {
				t.Error("the command ran")
			}
		})
	}
}

func TestPerfThatRefusesTracepointsStillRecords(t *testing.T) {
	skipIfShort(t)
	if _, err := exec.LookPath("perf"); err != nil || readPermissions().forkID == "" {
		t.Skip("needs perf, and the right to use tracepoints")
	}
	refusing := filepath.Join(t.TempDir(), "perf")
	const script = "#!/bin/sh\ncase \"$*\" in *sched*) echo unsupported tracepoint >&2; exit 129; esac\nexec perf \"$@\"\n"
	if err := os.WriteFile(refusing, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	s := start(t.Context(), t, exec.Command("true"), Options{Perf: refusing})
	r, err := perfdata.Read(t.Context(), s, perfdata.Options{})
	if err = errors.Join(err, s.Wait()); err != nil || len(r.Threads) == 0 {
		t.Errorf("nothing was recorded: %v", err)
	}
}
