package record

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/perfdata"
)

// perf has no record with a time stamp for a process that never wakes, so only the notes tell of its wait.
func TestAProcessThatNeverWakesIsBlocked(t *testing.T) {
	skipIfShort(t)
	cmd := exec.Command("sleep", "600")
	if err := cmd.Start(); err != nil {
		t.Skip(err)
	}
	defer abort(cmd, func() {})
	for !strings.HasPrefix(readValue(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid), "State:"), "S") {
		time.Sleep(time.Millisecond)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p, err := Attach(ctx, cmd.Process.Pid, Options{})
	if errors.Is(err, ErrUnavailable) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	const duration = 100 * time.Millisecond
	time.AfterFunc(duration, cancel)
	r, err := perfdata.Read(t.Context(), p, perfdata.Options{})
	if err = errors.Join(err, p.Wait()); err != nil {
		t.Fatal(err)
	}
	if got := r.Threads[0].Blocked; got < duration {
		t.Errorf("the thread was blocked for %v, want at least %v", got, duration)
	}
}
