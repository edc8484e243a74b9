//go:build unix

package tune

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestATimeoutEndsAllThatTheCommandStarted(t *testing.T) {
	// The pipe ends when the last process that holds it does.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	held := testenv.Must(os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	defer held.Close()
	c := Command{Args: []string{"sh", "-c", `sleep 60 >"$0" 2>&1 & wait`, pipe}, Timeout: 200 * time.Millisecond}
	if run, err := c.Run(t.Context(), nil); err != nil || !run.Failed() {
		t.Fatalf("got %v, %v", run, err)
	}
	_ = held.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(held); err != nil {
		t.Errorf("a process is left: %v", err)
	}
}

func TestARebuiltProgramIsAnotherOrigin(t *testing.T) {
	program := filepath.Join(t.TempDir(), "solver")
	origin := func(content string) Origin {
		if err := os.WriteFile(program, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
		return Command{Args: []string{"env", "N={n}", program}}.Origin(Options{})
	}
	if old := origin("old"); old.Check(origin("old")) != nil || old.Check(origin("new")) == nil {
		t.Errorf("got %v", old)
	}
}
